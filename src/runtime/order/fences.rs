//! Fences: the driver's events by which a timeline learns that an epoch has ended.

use std::collections::VecDeque;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;
use std::time::Duration;

use mooring_driver::{code, sys};

use super::on_stream::OnStream;
use super::parting::PARTINGS;
use super::release::Release;
use super::timeline::{Mark, Timeline};
use crate::runtime::base::error::Result;
use crate::runtime::base::store::Store;
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, fault, Context, Scope};

/// Past this many unfinished fences, the last one is moved to the stream's end instead. Its waiters then also wait
/// for the work in between.
const MOST_FENCES: usize = 1024;
/// Fences that nobody polls are reaped at this many.
const MOST_UNREAD: usize = 64;

#[derive(Default)]
pub(super) struct Fences {
    /// Oldest first, each with the epoch that it closed.
    recorded: VecDeque<(u64, DriverEvent)>,
    spare: Store<(), DriverEvent, MOST_FENCES>,
}

/// A `CUevent` of Mooring's own.
pub struct DriverEvent {
    context: &'static Context,
    pub raw: Raw<sys::CUevent>,
}

impl DriverEvent {
    pub fn new(scope: &Scope, is_timed: bool) -> Result<Self> {
        let flags = if is_timed { 0 } else { sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 };
        let mut raw = null_mut();
        // SAFETY: the output is valid.
        unsafe { cuda!(scope, cuEventCreate(&mut raw, flags)) }?;
        Ok(Self { context: scope.context, raw: Raw(raw) })
    }

    pub fn record(&self, on: OnStream) -> Result<()> {
        // SAFETY: the event is ours, and a stream with unfinished marks is not destroyed.
        unsafe { cuda!(on, cuEventRecord(self.raw.0, on.raw())) }
    }
}

impl Drop for DriverEvent {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: nothing uses the event again. The driver allows this before the event is passed.
        Release::now(self.context).run(move |scope| unsafe { cuda!(scope, cuEventDestroy_v2(raw.get())) });
    }
}

type Fence = (u64, Raw<sys::CUevent>);

impl Fences {
    /// The first fence that covers `mark`, which is recorded now if there is none. `None` if the mark is done.
    pub fn covering(&mut self, scope: &Scope, mark: Mark) -> Result<Option<Fence>> {
        if mark.is_done() {
            return Ok(None);
        }
        let at = self.recorded.partition_point(|fence| fence.0 < mark.epoch);
        if at == self.recorded.len() {
            self.record(mark.timeline.within(scope))?;
        }
        Ok(self.nth(at.min(self.recorded.len() - 1)))
    }

    /// Drops the fences of a worker's process that has ended, and gives the last epoch that it is known to have passed.
    pub fn forget(&mut self, session: &mooring_worker::Session) -> u64 {
        let passed = self
            .recorded
            .iter()
            .rfind(|(_, event)| session.has_passed(event.raw.0.addr()))
            .map_or(0, |fence| fence.0);
        self.recorded.drain(..).for_each(|(_, event)| self.spare.put((), event));
        passed
    }

    fn nth(&self, at: usize) -> Option<Fence> {
        self.recorded.get(at).map(|(epoch, event)| (*epoch, event.raw))
    }

    fn record(&mut self, on: OnStream) -> Result<()> {
        let epoch = on.timeline.close_epoch()?;
        on.timeline.partings.store(PARTINGS, Ordering::Relaxed);
        // Where code prints, a query goes on to wait for its event, which must therefore stay where it is.
        if let Some(last) =
            self.recorded.get_mut(MOST_FENCES - 1).filter(|_| !on.prints.load(Ordering::Relaxed))
        {
            return last.1.record(on).map(|()| last.0 = epoch);
        }
        let event = self.spare.take(&()).map_or_else(|| DriverEvent::new(on.scope, false), Ok)?;
        event.record(on).map(|()| self.recorded.push_back((epoch, event)))
    }
}

impl Timeline {
    /// Releases the events that no fence is using. A timeline whose fences are locked is skipped, since their holder
    /// may be waiting for room on a full stream.
    pub(super) fn release_spare_events(&self) {
        if let Some(mut fences) = self.fences.try_lock_for(Duration::from_millis(20)) {
            fences.spare.clear();
        }
    }

    /// The caller holds `asking`.
    fn query(&self, scope: &Scope, (epoch, event): Fence) -> Result<bool> {
        if !has_passed(scope, event)? {
            return Ok(false);
        }
        if scope.prints.load(Ordering::Relaxed) {
            // SAFETY: the event is ours. This returns at once, and unlike a query it flushes device `printf`.
            unsafe { cuda!(scope, cuEventSynchronize(event.0)) }?;
        }
        let Fences { recorded, spare } = &mut *self.fences.lock();
        let ended = recorded.partition_point(|fence| fence.0 <= epoch);
        recorded.drain(..ended).for_each(|(_, event)| spare.put((), event));
        self.epochs.note_end(epoch);
        Ok(true)
    }
}

/// Queries that keep failing are a fault, whatever the code, or else every wait behind them would last for good.
fn has_passed(scope: &Scope, event: Raw<sys::CUevent>) -> Result<bool> {
    let mut result = code::SUCCESS;
    for _ in 0..fault::TRIES {
        // SAFETY: the event is ours and recorded.
        result = unsafe { (scope.driver().cuEventQuery)(event.0) };
        if result == code::SUCCESS || result == code::NOT_READY {
            return Ok(result == code::SUCCESS);
        }
        if code::is_sticky(result) {
            break;
        }
    }
    // SAFETY: the event is ours. One that was never recorded counts as passed.
    let passes = |new: DriverEvent| unsafe { (scope.driver().cuEventQuery)(new.raw.0) } == code::SUCCESS;
    // An event that was recorded into a neighbour's capture, through a shared stream, is alone in failing.
    let others_work = || DriverEvent::new(scope, false).is_ok_and(passes);
    if code::is_sticky(result) || result == code::CONTEXT_IS_DESTROYED || others_work() {
        return scope.check(result, "cuEventQuery").map(|()| false);
    }
    Err(scope.fail_for_good(result))
}

impl Mark {
    /// Asks the driver whether the work has ended. While another thread is asking about the same stream, the
    /// answer may lag.
    pub fn poll(self, scope: &Scope) -> Result<bool> {
        if self.is_done() {
            return Ok(true);
        }
        let Some(_asking) = self.timeline.asking.try_lock() else { return Ok(false) };
        let mut fences = self.timeline.fences.lock();
        let Some(own) = fences.covering(scope, self)? else { return Ok(true) };
        // On a stream that stays busy, polls that find their own fence unfinished are all that can reap the others.
        let old = fences.nth(MOST_UNREAD).filter(|old| old.0 < own.0);
        drop(fences);
        let is_done = self.timeline.query(scope, own)?;
        old.filter(|_| !is_done).map(|old| self.timeline.query(scope, old)).transpose()?;
        Ok(is_done)
    }

    /// Records the mark's fence now, so that later work stays out of it.
    pub fn fence(self, scope: &Scope) -> Result<()> {
        let mut fences = self.timeline.fences.lock();
        fences.covering(scope, self)?;
        if fences.spare.is_empty() && fences.recorded.len() >= MOST_UNREAD {
            let old = Mark { epoch: fences.recorded[MOST_UNREAD / 2].0, ..self };
            drop(fences);
            old.poll(scope)?;
        }
        Ok(())
    }

    /// [`Self::fence`] for a `Drop`, on a stream whose owner may destroy it next. There is no later chance and no
    /// caller to tell, so a failure is tried again.
    pub fn fence_finally(self) {
        let fence = || self.timeline.context.enter().and_then(|scope| self.fence(&scope));
        _ = self.is_done() || (0..fault::TRIES).any(|_| fence().is_ok());
    }
}
