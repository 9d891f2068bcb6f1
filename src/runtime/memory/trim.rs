//! Giving idle memory back to the driver: on request, and when an allocation fails.

use crate::runtime::base::error::{Kind, Result};
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::device::context::{Context, Lineage, Scope};
use crate::runtime::device::Device;
use crate::runtime::order::release;

/// One release can set off the next: graph, module, texture, buffer. Other threads may keep adding more.
const MOST_ROUNDS: u32 = 8;

struct Draining {
    round: u32,
    ticket: u64,
}

impl Continuation for Draining {
    fn is_ready(&self) -> bool {
        release::has_passed(self.ticket)
    }
}

/// Empties the device's pools, and waits for pending releases.
pub fn trim(device: &Device, wait: &mut Wait) -> Result<()> {
    drain(wait, || device.lineages().filter_map(Lineage::context).for_each(Context::empty_pools))
}

fn drain(wait: &mut Wait, empty: impl Fn()) -> Result<()> {
    let begin = |round| {
        empty();
        Draining { round, ticket: release::hurry() }
    };
    let mut state = wait.resume().unwrap_or_else(|| begin(1));
    loop {
        if !wait.deadline().holds(|| Ok(state.is_ready()))? {
            return Err(wait.suspend(state));
        }
        let next = begin(state.round + 1);
        if next.ticket == state.ticket || next.round > MOST_ROUNDS {
            return Ok(());
        }
        state = next;
    }
}

/// Calls `allocate`. If the device is out of memory, gives back what is pooled or pending and calls it again.
pub fn allocate_or_reclaim<T>(
    scope: &Scope,
    bytes: usize,
    wait: &mut Wait,
    mut allocate: impl FnMut() -> Result<T>,
) -> Result<T> {
    let is_exhausted =
        |result: &Result<T>| result.as_ref().is_err_and(|error| error.kind() == Kind::OutOfMemory);
    let mut result = allocate();
    if is_exhausted(&result) && bytes <= scope.device.total_bytes {
        trim(scope.device, wait)?;
        result = allocate();
    }
    if !is_exhausted(&result) {
        return result;
    }
    let (free, total) = scope.memory_info()?;
    let message = format!(
        "Out of memory on {}: asked for {bytes} bytes, and {free} of {total} are free.",
        scope.device
    );
    result.map_err(|error| error.reworded(message))
}
