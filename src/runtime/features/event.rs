//! Events, and waiting on the host for work to end.

use std::ptr::null_mut;

use mooring_driver::sys;
use smallvec::smallvec;

use crate::runtime::base::error::Result;
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Context, Scope};
use crate::runtime::order::release;
use crate::runtime::order::stream::Stream;
use crate::runtime::order::timeline::{poll_all, Mark, Marks};

/// A point on a stream, with the time at which the device passed it.
pub struct Event {
    pub mark: Mark,
    timer: Raw<sys::CUevent>,
}

impl Event {
    pub fn record(stream: &Stream) -> Result<Self> {
        let scope = stream.lineage.enter()?;
        let timeline = stream.live(&scope, "An event")?;
        let mut timer = null_mut();
        // SAFETY: the output is valid.
        unsafe { cuda!(scope, cuEventCreate(&mut timer, 0)) }?;
        let mut event = Self { mark: timeline.latest(), timer: Raw(timer) };
        // SAFETY: both handles are live.
        event.mark =
            timeline.run(std::iter::empty(), |raw| unsafe { cuda!(scope, cuEventRecord(timer, raw)) })?;
        event.mark.fence()?;
        Ok(event)
    }

    /// Makes later work on `stream` wait for this event.
    pub fn precede(&self, stream: &Stream) -> Result<()> {
        let scope = stream.lineage.enter()?;
        let timeline = stream.live(&scope, "A wait for an event")?;
        timeline.run(std::iter::empty(), |_| timeline.wait_for(self.mark)).map(drop)
    }

    pub fn synchronize(&self, wait: &mut Wait) -> Result<()> {
        synchronize(&self.mark.timeline.context.enter()?, wait, || Ok(smallvec![self.mark]))
    }

    /// Waits for both events, and gives the milliseconds from `start` to this one.
    pub fn milliseconds_since(&self, start: &Self, wait: &mut Wait) -> Result<f32> {
        // If either context is lost, entering it says so. Otherwise they are the same.
        let _start_scope = start.mark.timeline.context.enter()?;
        let scope = self.mark.timeline.context.enter()?;
        synchronize(&scope, wait, || Ok(smallvec![start.mark, self.mark]))?;
        let mut milliseconds = 0.0;
        // SAFETY: the output is valid, and both events have been passed.
        unsafe { cuda!(scope, cuEventElapsedTime(&mut milliseconds, start.timer.0, self.timer.0)) }?;
        Ok(milliseconds)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        release::event(self.mark.timeline.context, self.timer);
    }
}

/// Waits for the marks that `marks` gives on the first slice, so that later work cannot prolong the wait.
pub fn synchronize(scope: &Scope, wait: &mut Wait, marks: impl FnOnce() -> Result<Marks>) -> Result<()> {
    match wait.resume::<Synchronization>() {
        Some(state) => Box::new(state).finish(&mut [], wait),
        None => Synchronization { context: scope.context, marks: marks()? }.step(wait),
    }
}

struct Synchronization {
    context: &'static Context,
    marks: Marks,
}

impl Synchronization {
    fn step(self, wait: &mut Wait) -> Result<()> {
        wait.detached = true;
        // Entering again for each poll notices a context that is destroyed during a long wait.
        if poll_all(&self.marks)? || wait.deadline().holds(|| self.poll())? {
            Ok(())
        } else {
            Err(wait.suspend(self))
        }
    }

    fn poll(&self) -> Result<bool> {
        let _scope = self.context.enter()?;
        poll_all(&self.marks)
    }
}

impl Continuation for Synchronization {
    fn is_ready(&self) -> bool {
        self.poll().unwrap_or(true)
    }

    fn finish(self: Box<Self>, _host: &mut [u8], wait: &mut Wait) -> Result<()> {
        let _scope = self.context.enter()?;
        self.step(wait)
    }
}
