//! Whether lost work could have written to a resource. Only in a worker is this kept track of.

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::marks::Marks;
use super::timeline::Mark;
use super::usage::{hint_for, Usage};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::device::Context;

#[derive(Default)]
pub(super) struct Damage {
    /// Each timeline's last write, until it is known to have ended or to be lost.
    writes: Marks,
    found: Option<Box<Found>>,
    /// The generation whose process has the contents, if they end with it.
    perishes_after: Option<u64>,
    /// Its contents are never in doubt: nothing can write to it, or Mooring restores it.
    is_immune: bool,
}

struct Found {
    cause: Error,
    /// What has been overwritten since, in order, with gaps in between.
    mended: Vec<Range<usize>>,
}

impl Damage {
    /// What has damaged the resource, if anything has.
    fn cause(&mut self, context: &Context) -> Option<&Error> {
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

    fn spoil(&mut self, cause: Error) {
        if !self.is_immune {
            self.found = Some(Box::new(Found { cause, mended: Vec::new() }));
        }
    }

    /// Gives whether the resource is damaged.
    fn note_write(&mut self, mark: Mark) -> bool {
        let is_damaged = self.cause(mark.timeline.context).is_some();
        match self.writes.iter_mut().find(|other| other.is_on(mark.timeline)) {
            Some(own) => own.epoch = own.epoch.max(mark.epoch),
            None => self.writes.push(mark),
        }
        is_damaged
    }

    /// Notes that `range` of a resource of `bytes` is sound again.
    fn mend(&mut self, context: &Context, mut range: Range<usize>, bytes: usize) {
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

impl Usage {
    fn with_damage<T>(&self, look: impl FnOnce(&mut Damage) -> T) -> Option<T> {
        self.context.worker.map(|_| look(self.record.lock().damage.get_or_insert_default()))
    }

    pub(super) fn note_write(&self, mark: Mark) {
        if self.with_damage(|damage| damage.note_write(mark)) == Some(true) {
            // A launch that matched a hint would skip the check.
            self.clear_hints();
        }
        self.written.store(hint_for(mark), Ordering::Release);
    }

    /// Notes that a write has failed with `error`. If a worker's end cut it short, any part of it may have been made.
    pub fn note_failed_write(&self, error: &Error) {
        if error.is_recovered() {
            self.with_damage(|damage| damage.spoil(error.clone()));
            self.clear_hints();
        }
    }

    pub fn check_intact(&self) -> Result<()> {
        let Some(cause) = self.with_damage(|damage| damage.cause(self.context).cloned()).flatten() else {
            return Ok(());
        };
        Err(cause.about(
            "The memory is damaged, because lost work could write to it. Overwrite all of it from the host, \
             clear it, or call AcceptContents. The cause",
        ))
    }

    /// Notes that `range` of a resource of `bytes` has been overwritten.
    pub fn mend(&self, range: Range<usize>, bytes: usize) {
        self.with_damage(|damage| damage.mend(self.context, range, bytes));
    }

    /// Takes the contents as they are.
    pub fn accept(&self) {
        self.mend(0..0, 0);
    }

    /// For storage that Mooring restores by itself.
    pub fn make_immune(&self) {
        self.with_damage(|damage| damage.is_immune = true);
    }

    /// For storage whose contents end with the worker's process.
    pub fn perish_after(&self, generation: u64) {
        self.with_damage(|damage| damage.perishes_after = Some(generation));
    }

    pub fn make_read_only(&self) {
        self.make_immune();
        self.is_read_only.store(true, Ordering::Release);
    }

    #[inline]
    pub fn is_read_only(&self) -> bool {
        self.is_read_only.load(Ordering::Acquire)
    }

    #[inline]
    pub fn check_writable(&self) -> Result<()> {
        require!(!self.is_read_only(), "The destination is read-only: it was made by ToReadOnly.");
        Ok(())
    }
}
