//! Whether lost work could have written to a resource. Only in a worker is this kept track of.

use std::ops::Range;

use super::marks::Marks;
use super::timeline::Mark;
use crate::runtime::base::error::Error;
use crate::runtime::device::Context;

#[derive(Default)]
pub(super) struct Damage {
    /// Each timeline's last write, until it is known to have ended or to be lost.
    writes: Marks,
    found: Option<Box<Found>>,
    /// The generation whose process has the contents, if they end with it.
    pub perishes_after: Option<u64>,
    /// Its contents are never in doubt: nothing can write to it, or Mooring restores it.
    pub is_immune: bool,
}

struct Found {
    cause: Error,
    /// What has been overwritten since, in order, with gaps in between.
    mended: Vec<Range<usize>>,
}

impl Damage {
    /// What has damaged the resource, if anything has.
    pub fn cause(&mut self, context: &Context) -> Option<&Error> {
        let mut cause = None;
        self.writes.retain(|mark| {
            let is_done = mark.is_done();
            cause = is_done.then(|| mark.loss()).flatten().or(cause.take());
            !is_done
        });
        let now = context.worker.map(|worker| worker.generation());
        if self.perishes_after.is_some() && self.perishes_after != now {
            (self.perishes_after, cause) = (now, Some(context.interruption()));
        }
        cause.into_iter().for_each(|cause| self.spoil(cause));
        self.found.as_ref().map(|found| &found.cause)
    }

    pub fn spoil(&mut self, cause: Error) {
        if !self.is_immune {
            self.found = Some(Box::new(Found { cause, mended: Vec::new() }));
        }
    }

    /// Gives whether the resource is damaged.
    pub fn note_write(&mut self, mark: Mark) -> bool {
        let is_damaged = self.cause(mark.timeline.context).is_some();
        match self.writes.iter_mut().find(|other| other.is_on(mark.timeline)) {
            Some(own) => own.epoch = own.epoch.max(mark.epoch),
            None => self.writes.push(mark),
        }
        is_damaged
    }

    /// Notes that `range` of a resource of `bytes` is sound again.
    pub fn mend(&mut self, context: &Context, mut range: Range<usize>, bytes: usize) {
        self.cause(context);
        let Some(Found { mended, .. }) = self.found.as_deref_mut() else { return };
        let touched = mended.partition_point(|other| other.end < range.start)
            ..mended.partition_point(|other| other.start <= range.end);
        for other in &mended[touched.clone()] {
            range = range.start.min(other.start)..range.end.max(other.end);
        }
        mended.splice(touched, [range.clone()]);
        self.found.take_if(|_| range.len() >= bytes);
    }
}
