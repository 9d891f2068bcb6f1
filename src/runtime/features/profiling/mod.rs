//! Watching launches: a range around each for a profiler, and the device's time of each for timers.
//!
//! An instance that is watched makes no quick launches, so those know nothing of this.

mod clock;
mod measure;
mod timer;

use std::sync::{Arc, OnceLock};

use mooring_driver::nvtx::Profiler;

use crate::runtime::base::error::Result;
use crate::runtime::base::gate;
use crate::runtime::order::recent::Name;
use crate::runtime::order::{OnStream, Roster, Stream};
use clock::Clock;
pub use timer::Timer;

fn profiler() -> Option<&'static Profiler> {
    static PROFILER: OnceLock<Option<Profiler>> = OnceLock::new();
    // The gate goes ahead of the profiler's exit handlers, so no range begins or ends after them.
    PROFILER.get_or_init(|| Profiler::attach().inspect(|_| gate::arm())).as_ref()
}

/// Has an instance's launches watched if there is a profiler, or if they are `timed`.
pub fn review(roster: &Roster, timed: bool) {
    roster.set_watched(timed || profiler().is_some());
}

/// What watches the launches on one stream.
pub struct Watch(Option<Arc<Clock>>);

impl Watch {
    #[inline(always)]
    pub fn of(stream: &Stream) -> Option<Self> {
        stream.roster_if_watched().map(|roster| Self(Clock::of(roster)))
    }

    /// Calls `launch`, which enqueues one kernel or one replay.
    #[cold]
    pub fn around(&self, on: OnStream, name: Name, launch: &dyn Fn() -> Result<()>) -> Result<()> {
        // The range is the inner one, so that it holds none of the clock's driver calls.
        let in_a_range = || {
            let _range = profiler().map(|profiler| profiler.begin(name.text()));
            launch()
        };
        match &self.0 {
            Some(clock) => clock.time(on, name, in_a_range),
            None => in_a_range(),
        }
    }
}
