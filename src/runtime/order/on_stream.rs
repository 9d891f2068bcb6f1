//! Enqueuing: the one way that work gets onto a timeline.

use std::ops::Deref;
use std::ptr;

use mooring_driver::{sys, Driver};

use super::timeline::{Mark, OpenEpoch, Timeline};
use super::usage::Usage;
use super::uses::Uses;
use crate::runtime::base::error::Result;
use crate::runtime::device::{cuda, Scope};

/// A timeline whose context is current.
#[derive(Clone, Copy)]
#[allow(clippy::manual_non_exhaustive, reason = "only `within` may make one, in this crate too")]
pub struct OnStream<'a> {
    pub scope: &'a Scope,
    pub timeline: &'static Timeline,
    _checked: (),
}

impl Timeline {
    /// # Panics
    /// If `scope` is another context's.
    #[inline(always)]
    pub fn within<'a>(&'static self, scope: &'a Scope) -> OnStream<'a> {
        assert!(ptr::eq(self.context, scope.context), "a timeline was used in another context");
        OnStream { scope, timeline: self, _checked: () }
    }
}

impl OpenEpoch {
    /// Has `work` add to the epoch, within the limits of `Context::enqueue`.
    #[inline(always)]
    pub fn enqueue(&self, work: impl FnOnce(OnStream) -> Option<Result<()>>) -> Option<Result<()>> {
        let timeline = self.mark.timeline;
        timeline.context.enqueue(
            #[inline(always)]
            |scope| work(timeline.within(scope)),
        )
    }
}

impl Deref for OnStream<'_> {
    type Target = Scope;

    #[inline(always)]
    fn deref(&self) -> &Scope {
        self.scope
    }
}

impl OnStream<'_> {
    #[inline(always)]
    pub fn raw(self) -> sys::CUstream {
        self.timeline.raw()
    }

    /// For [`cuda!`], with calls that only enqueue.
    #[inline(always)]
    pub fn driver(self) -> &'static Driver {
        self.scope.driver_for_enqueuing()
    }

    /// Orders work after what its `uses` must follow, calls `enqueue`, and notes the uses. They are noted even if
    /// `enqueue` fails, since it may have got part of the way.
    #[inline(always)]
    pub fn run<U: Uses>(self, uses: U, enqueue: impl FnOnce(Self) -> Result<()>) -> Result<Mark> {
        if self.timeline.has_an_old_epoch() {
            self.timeline.end_the_old_epoch(self.scope)?;
        }
        let mut passes = Vec::new();
        uses.each(&mut |usage, access| usage.order(self, access, &mut passes))?;
        let is_in_a_worker = self.worker.is_some();
        if is_in_a_worker {
            uses.each_read(&mut Usage::check_intact)?;
        }
        let enqueued = enqueue(self);
        let mark = self.timeline.mark();
        uses.each(&mut |usage, access| {
            usage.note(mark, access);
            Ok(())
        })?;
        if is_in_a_worker {
            uses.each_written(&mut |usage| {
                usage.note_write(mark);
                _ = enqueued.as_ref().inspect_err(|error| usage.note_failed_write(error));
            });
        }
        if self.timeline.is_foreign() {
            mark.fence(self.scope)?;
        } else if U::IS_AWAITED && enqueued.is_ok() {
            // A failure is not the call's: a missing fence is recorded when it is needed.
            _ = mark.fence(self.scope);
        }
        enqueued.map(|()| mark)
    }

    /// Makes later work here follow `mark`, which may be in another context.
    pub fn wait_for(self, mark: Mark) -> Result<()> {
        if mark.precedes(self.timeline) {
            return Ok(());
        }
        if mark.is_on(self.timeline) {
            // A launch holds the mark's epoch open, and must get onto the stream first.
            return self.timeline.close_epoch().map(drop);
        }
        let context = mark.timeline.context;
        let other = if ptr::eq(context, self.context) { None } else { Some(context.enter()?) };
        let scope = other.as_ref().unwrap_or(self.scope);
        // To a checking emulator, an answer would order the work before all streams, and not only before this one.
        if context.checker().is_none() && mark.poll(scope)? {
            return Ok(());
        }
        let mut fences = mark.timeline.fences.lock();
        let Some((_, event)) = fences.covering(scope, mark)? else { return Ok(()) };
        drop(other);
        // SAFETY: the stream is live, and the lock keeps the event from being recorded again meanwhile.
        unsafe { cuda!(self, cuStreamWaitEvent(self.raw(), event.0, 0)) }?;
        drop(fences);
        self.timeline.mark();
        Ok(())
    }
}
