//! Loaded code that no module is using. Loading and unloading wait for every running kernel; reuse does not.

use std::collections::VecDeque;
use std::sync::Arc;

use mooring_compiler::Image;
use parking_lot::Mutex;

use super::code::Code;
use crate::runtime::base::error::Result;
use crate::runtime::order::timeline::{poll_all, Timeline};
use crate::runtime::order::usage::Tracked;

const MOST_LOADS: usize = 32;

/// Oldest first.
#[derive(Default)]
pub struct CodeCache(Mutex<VecDeque<Arc<Code>>>);

impl CodeCache {
    pub(super) fn put(&self, code: Arc<Code>) {
        if code.can_reset() && !code.usage().context.is_lost() {
            let mut loads = self.0.lock();
            loads.push_back(code);
            if loads.len() > MOST_LOADS {
                loads.pop_front();
            }
        }
    }

    /// A load of `image`, with its variables set back to their initial values in `timeline`'s order.
    pub(super) fn take(&self, timeline: &'static Timeline, image: &Image) -> Result<Option<Arc<Code>>> {
        let mut loads = self.0.lock();
        // A load that anything else still holds, such as an unfinished download, is not free yet.
        let is_free = |code: &Arc<Code>| code.image.digest == image.digest && Arc::strong_count(code) == 1;
        let mut chosen = None;
        for (at, code) in
            loads.iter().enumerate().filter(|(_, code)| is_free(code) && code.has_symbols_of(image))
        {
            chosen = Some(at);
            if poll_all(&code.usage().marks())? {
                break;
            }
        }
        let Some(code) = chosen.and_then(|at| loads.remove(at)) else { return Ok(None) };
        drop(loads);
        // A quick launch of its last holder must not come after the reset.
        timeline.close_epoch()?;
        code.reset(timeline)?;
        Ok(Some(code))
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
