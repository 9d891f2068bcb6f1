//! The two events around a launch, and reading the time between them without waiting for the device.

use std::ptr;

use mooring_driver::code;
use smallvec::SmallVec;

use crate::runtime::base::error::Result;
use crate::runtime::device::Scope;
use crate::runtime::order::{DriverEvent, OnStream, Timeline};

pub struct Bracket {
    pub start: DriverEvent,
    pub end: DriverEvent,
    /// Where the events were last recorded, and in which of a worker's processes.
    timeline: &'static Timeline,
    generation: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Unfinished,
    Nanoseconds(u64),
    /// There will be no time: the work has faulted or was lost, or the driver has refused.
    Unknown,
}

impl Reading {
    fn of(milliseconds: f32) -> Self {
        match milliseconds.is_finite() {
            true => Self::Nanoseconds((f64::from(milliseconds) * 1e6).round() as u64),
            false => Self::Unknown,
        }
    }
}

impl Bracket {
    /// Records the first event. It takes the events of `spare` if they are of this context.
    pub fn open(on: OnStream, spare: Option<Self>) -> Result<Self> {
        let (start, end) = match spare.filter(|spare| ptr::eq(spare.timeline.context, on.context)) {
            Some(spare) => (spare.start, spare.end),
            None => (DriverEvent::new(on.scope, true)?, DriverEvent::new(on.scope, true)?),
        };
        start.record(on)?;
        Ok(Self { start, end, timeline: on.timeline, generation: on.generation() })
    }

    /// A failure is left for the calls that own the work to report.
    fn read(&self, scope: &Scope) -> Reading {
        let (driver, mut milliseconds) = (scope.driver(), 0.0);
        // SAFETY: the output is valid, and both events are ours and recorded.
        match unsafe { (driver.cuEventElapsedTime)(&mut milliseconds, self.start.raw.0, self.end.raw.0) } {
            code::SUCCESS => Reading::of(milliseconds),
            code::NOT_READY if scope.checker().is_some() => Reading::Unfinished,
            // A query makes Windows' driver send what it has batched. A checking emulator would take it for a wait.
            // SAFETY: as above.
            code::NOT_READY => match unsafe { (driver.cuEventQuery)(self.end.raw.0) } {
                code::SUCCESS | code::NOT_READY => Reading::Unfinished,
                _ => Reading::Unknown,
            },
            _ => Reading::Unknown,
        }
    }
}

/// Reads closed brackets of one instance, which are in the order of their launches on each stream.
pub fn read_all(brackets: &[&Bracket]) -> Vec<Reading> {
    let mut readings = vec![Reading::Unknown; brackets.len()];
    // Any other context of the instance has been lost.
    let context = brackets.first().and_then(|bracket| bracket.timeline.context.lineage.context());
    let Some(Ok(Some(scope))) = context.map(|context| context.enter_unless_starting()) else {
        return readings;
    };

    let (mut busy, mut passed) = (SmallVec::<[*const Timeline; 8]>::new(), Vec::new());
    for (at, bracket) in brackets.iter().enumerate() {
        if !ptr::eq(bracket.timeline.context, scope.context) || bracket.generation != scope.generation() {
            continue;
        }
        if busy.contains(&ptr::from_ref(bracket.timeline)) {
            readings[at] = Reading::Unfinished;
            continue;
        }
        match scope.session() {
            None => readings[at] = bracket.read(&scope),
            Some(session) if session.has_passed(bracket.end.raw.0.addr()) => passed.push(at),
            Some(_) => readings[at] = Reading::Unfinished,
        }
        if readings[at] == Reading::Unfinished {
            busy.push(bracket.timeline);
        }
    }

    // A question to a worker queues behind the launches, so one for each launch would never catch up.
    if let Some(session) = scope.session().filter(|_| !passed.is_empty()) {
        let events = |&at: &usize| [brackets[at].start.raw.0.addr(), brackets[at].end.raw.0.addr()];
        let times = session.elapsed_times(passed.iter().map(events)).unwrap_or_default();
        passed.into_iter().zip(times).for_each(|(at, time)| readings[at] = Reading::of(time));
    }
    readings
}
