//! Loaded code that no module is using. Loading and unloading wait for every running kernel; reuse does not.

use std::sync::Arc;

use mooring_compiler::Image;
use parking_lot::Mutex;

use super::code::Code;
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::Result;
use crate::runtime::base::store::Store;
use crate::runtime::order::{poll_all, OnStream, Tracked};

const MOST_LOADS: usize = 32;
/// Of all the loads' variables.
const MOST_BYTES: usize = 64 << 20;

/// By the digest of the code.
#[derive(Default)]
struct CodeCache(Mutex<Store<[u8; 32], Arc<Code>, MOST_LOADS>>);

impl Attachment for CodeCache {
    fn clear(&self) {
        self.0.lock().clear();
    }

    fn worker_ended(&self, _: &mooring_worker::Session) {
        self.clear();
    }
}

pub fn put(code: Arc<Code>) {
    let context = code.usage().context;
    if let Some(bytes) = code.reset_bytes().filter(|_| !context.is_lost() && !context.is_vacant()) {
        context.attachments.get::<CodeCache>().0.lock().put_weighed(
            code.image.digest,
            code,
            bytes,
            MOST_BYTES,
        );
    }
}

/// A load of `image`, with its variables set back to their initial values in the stream's order.
pub fn take(on: OnStream, image: &Image) -> Result<Option<Arc<Code>>> {
    take_best(on, image, true)
}

/// [`take`], unless the stream would have to wait for its last user's kernels.
pub fn take_idle(on: OnStream, image: &Image) -> Result<Option<Arc<Code>>> {
    take_best(on, image, false)
}

fn take_best(on: OnStream, image: &Image, may_be_busy: bool) -> Result<Option<Arc<Code>>> {
    let mut loads = on.attachments.get::<CodeCache>().0.lock();
    // A load that anything else still holds, such as an unfinished download, is not free yet.
    let is_free = |code: &Arc<Code>| {
        Arc::strong_count(code) == 1 && code.generation == on.generation() && code.has_symbols_of(image)
    };
    let mut chosen = None;
    for (at, code) in loads.under(&image.digest).filter(|(_, code)| is_free(code)) {
        if poll_all(on.scope, &code.usage().marks())? {
            chosen = Some(at);
            break;
        }
        chosen = may_be_busy.then_some(at);
    }
    let Some(code) = chosen.and_then(|at| loads.remove(at)) else { return Ok(None) };
    drop(loads);
    code.reset(on).map(|()| Some(code))
}
