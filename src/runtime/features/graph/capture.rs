//! Turning recorded steps into the driver's graph.

use std::time::Duration;

use mooring_driver::{code, sys};

use super::recorder::Step;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Scope};
use crate::runtime::order::timeline::Timeline;

/// Runs `steps` into `source`, which the caller must destroy even after a failure.
pub fn capture(
    scope: &Scope,
    timeline: &'static Timeline,
    steps: &[Step],
    source: &mut Raw<sys::CUgraph>,
) -> Result<()> {
    const MOST_ATTEMPTS: u32 = 8;
    // With nothing unfinished on the timeline, no other thread records a fence into the capture.
    Wait::unbounded().until(|| Ok(timeline.latest().poll()?.then_some(())))?;
    for attempt in 0..MOST_ATTEMPTS {
        if try_capture(scope, timeline, steps, &mut source.0)? {
            return Ok(());
        }
        std::thread::sleep(Duration::from_micros(250 << attempt));
    }
    let message = format!(
        "The graph could not be built: other code in this process synchronised the whole device during each of \
         {MOST_ATTEMPTS} attempts. Record it while that code is idle, or use a private context."
    );
    Err(Error::new(Kind::Cuda, message))
}

/// False if the capture was invalidated, as a device-wide synchronisation on any thread does.
fn try_capture(
    scope: &Scope,
    timeline: &'static Timeline,
    steps: &[Step],
    graph: &mut sys::CUgraph,
) -> Result<bool> {
    let _no_stalling_release = scope.captures.read();
    let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the stream is live and private.
    unsafe { cuda!(scope, cuStreamBeginCapture_v2(timeline.raw(), mode)) }?;
    let stepped = steps.iter().try_for_each(|step| step(timeline));
    // SAFETY: as above, and the output is valid.
    let mut end = || match unsafe { (scope.driver.cuStreamEndCapture)(timeline.raw(), graph) } {
        code::CAPTURE_INVALIDATED => Ok(false),
        result => scope.check(result, "cuStreamEndCapture").map(|()| true),
    };
    // A stream that is left capturing would swallow its next holder's work.
    let is_valid = end().or_else(|error| end().map_err(|_| error))?;
    Ok(is_valid && stepped.map(|()| true)?)
}
