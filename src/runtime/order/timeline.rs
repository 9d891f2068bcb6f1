//! A driver stream, and how far its work has got.
//!
//! Work is counted in epochs, which costs no event and no lock. Only when someone must know whether work has ended
//! is a fence recorded.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering};

use mooring_driver::sys;
use parking_lot::Mutex;

use super::epochs::{Epochs, Hold};
use super::fences::Fences;
use super::losses::Losses;
use super::parting::PARTINGS;
use super::recent::RecentLaunches;
use crate::runtime::base::attachments::Attachments;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Context;

/// Never freed, so that a [`Mark`] is a plain value. It is reused, and its epochs only grow.
pub struct Timeline {
    pub context: &'static Context,
    /// Unique within the context, and never zero.
    pub(super) index: u32,
    pub(super) raw: AtomicPtr<sys::CUstream_st>,
    pub(super) foreign: AtomicBool,
    /// Whether its present holder lets other code enqueue here too.
    pub(super) shared: AtomicBool,
    pub(super) epochs: Epochs,
    pub(super) fences: Mutex<Fences>,
    /// Held through a query, which takes over a microsecond and slows the driver's other calls. So one
    /// thread asks at a time, and none that is enqueuing waits for it.
    pub(super) asking: Mutex<()>,
    pub(super) losses: Mutex<Losses>,
    /// The worker's round when work was last enqueued.
    pub(super) round: AtomicU64,
    /// How many more fences may be recorded that nobody has asked for.
    pub(super) partings: AtomicU32,
    pub recent: RecentLaunches,
    /// These stay with the driver stream when it goes back to the pool.
    pub attachments: Attachments,
}

/// A point on a timeline: the end of an epoch.
#[derive(Clone, Copy)]
pub struct Mark {
    pub timeline: &'static Timeline,
    pub(super) epoch: u64,
}

/// An epoch that is held open. Whatever has been noted at `mark` is not released or overwritten meanwhile.
pub struct OpenEpoch {
    pub mark: Mark,
    _hold: Hold<'static>,
}

impl Timeline {
    pub(super) fn new(context: &'static Context, index: u32) -> Self {
        Self {
            context,
            index,
            raw: AtomicPtr::default(),
            foreign: AtomicBool::new(false),
            shared: AtomicBool::new(false),
            epochs: Epochs::default(),
            fences: Mutex::default(),
            asking: Mutex::default(),
            losses: Mutex::default(),
            round: AtomicU64::new(0),
            partings: AtomicU32::new(PARTINGS),
            recent: RecentLaunches::default(),
            attachments: Attachments::default(),
        }
    }

    #[inline]
    pub fn raw(&self) -> sys::CUstream {
        self.raw.load(Ordering::Acquire)
    }

    /// A foreign stream may be destroyed as soon as it is given back, so its work is fenced at once.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        self.foreign.load(Ordering::Relaxed)
    }

    /// A mark after everything enqueued so far, by anyone.
    #[inline]
    pub fn mark(&'static self) -> Mark {
        Mark { timeline: self, epoch: self.epochs.mark() }
    }

    /// A mark after everything that Mooring has enqueued. On an idle stream it is already done.
    pub fn latest(&'static self) -> Mark {
        Mark { timeline: self, epoch: self.epochs.latest() }
    }

    /// Holds the current epoch open, if that takes no wait. The holder must not record a fence here.
    #[inline(always)]
    pub fn hold_epoch(&'static self) -> Option<OpenEpoch> {
        let hold = self.epochs.hold().filter(|_| !self.is_foreign() && !self.has_an_old_epoch())?;
        Some(OpenEpoch { mark: Mark { timeline: self, epoch: hold.epoch }, _hold: hold })
    }

    /// Starts a new epoch, and gives the old one once nothing more can be enqueued in it.
    pub(super) fn close_epoch(&self) -> Result<u64> {
        let epoch = self.epochs.close();
        if self.epochs.is_held(epoch) {
            Wait::unbounded().deadline().holds(|| Ok(!self.epochs.is_held(epoch)))?;
        }
        Ok(epoch)
    }
}

impl Mark {
    /// Whether the work is already known to have ended. This calls no driver.
    #[inline]
    pub fn is_done(self) -> bool {
        #[cfg(test)]
        super::tests::MARKS_SEEN.with(|seen| seen.set(seen.get() + 1));
        self.timeline.epochs.has_ended(self.epoch)
    }

    #[inline]
    pub fn is_on(self, timeline: &Timeline) -> bool {
        ptr::eq(self.timeline, timeline)
    }

    /// Whether what is enqueued on `timeline` now follows the work with no wait. A launch that holds the
    /// epoch open belongs to the work, and may not be on the stream yet.
    #[inline]
    pub fn precedes(self, timeline: &Timeline) -> bool {
        self.is_done() || (self.is_on(timeline) && !timeline.epochs.is_held(self.epoch))
    }
}
