//! Events: points on a stream that callers wait for and time.

use smallvec::smallvec;

use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::cuda;
use crate::runtime::order::{synchronize, DriverEvent, Mark, Stream};

/// A point on a stream, with the time at which the device passed it.
pub struct Event {
    mark: Mark,
    /// Earlier work on the stream, whose loss no wait had reported.
    lost: Option<Mark>,
    timer: DriverEvent,
    generation: u64,
}

impl Event {
    pub fn record(stream: &Stream) -> Result<Self> {
        let scope = stream.lineage.enter()?;
        let on = stream.live(&scope, "An event")?;
        let timer = DriverEvent::new(&scope, true)?;
        let mark = on.run((), |on| timer.record(on))?;
        mark.fence(&scope)?;
        Ok(Self { mark, lost: on.timeline.unreported_loss(), timer, generation: scope.generation() })
    }

    fn marks(&self) -> impl Iterator<Item = Mark> {
        self.lost.into_iter().chain([self.mark])
    }

    /// Makes later work on `stream` wait for this event.
    pub fn precede(&self, stream: &Stream) -> Result<()> {
        let scope = stream.lineage.enter()?;
        self.marks().find_map(Mark::loss).map_or(Ok(()), Err)?;
        stream.live(&scope, "A wait for an event")?.run((), |on| on.wait_for(self.mark)).map(drop)
    }

    pub fn synchronize(&self, wait: &mut Wait) -> Result<()> {
        synchronize(|| self.mark.timeline.context.enter(), None, wait, |_| Ok(self.marks().collect()))
    }

    /// Waits for both events, and gives the milliseconds from `start` to this one.
    pub fn milliseconds_since(&self, start: &Self, wait: &mut Wait) -> Result<f32> {
        // If either context is lost, entering it says so. Otherwise they are the same.
        start.mark.timeline.context.enter()?;
        synchronize(
            || self.mark.timeline.context.enter(),
            None,
            wait,
            |_| Ok(smallvec![start.mark, self.mark]),
        )?;
        let scope = self.mark.timeline.context.enter()?;
        if [start, self].iter().any(|event| event.generation != scope.generation()) {
            return Err(scope.interruption().about("An event's time has ended with its worker"));
        }
        let mut milliseconds = 0.0;
        // SAFETY: the output is valid, and both events have been passed.
        unsafe { cuda!(scope, cuEventElapsedTime(&mut milliseconds, start.timer.raw.0, self.timer.raw.0)) }?;
        Ok(milliseconds)
    }
}
