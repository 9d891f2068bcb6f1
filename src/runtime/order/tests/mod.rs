//! The ordering core, on an emulated device whose work can be held back.

mod release;
mod timeline;
mod usage;

use std::cell::Cell;

use super::release::Queue;
use super::{Access, Mark, OnStream, TakenStream, Usage, Uses};
use crate::runtime::base::error::Result;
use crate::runtime::device::rig::{eventually, Rig};
use crate::runtime::device::{cuda, Scope};

thread_local! {
    /// How often this thread has asked whether a mark is done. That is the cost of a scan, which calls no driver.
    pub static MARKS_SEEN: Cell<usize> = const { Cell::new(0) };
}

impl Uses for (&Usage, Access) {
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        visit(self.0, self.1)
    }
}

pub fn streams<const N: usize>(scope: &Scope) -> [TakenStream; N] {
    std::array::from_fn(|_| TakenStream::take(scope).unwrap())
}

/// Enqueues a fill, which does not run while the device holds compute work.
pub fn work(on: OnStream, uses: impl Uses) -> Mark {
    let mut address = 0;
    // SAFETY: the output is valid, and the byte is never freed.
    let fill = |on: OnStream| unsafe {
        cuda!(on.scope, cuMemAlloc_v2(&mut address, 1))?;
        cuda!(on, cuMemsetD8Async(address, 0, 1, on.raw()))
    };
    on.run(uses, fill).unwrap()
}

/// A device whose release thread has nothing left from earlier tests.
pub fn quiet() -> Rig {
    let rig = Rig::new();
    while Queue::of(rig.device).pending() > 0 {
        drain(&rig);
    }
    rig
}

/// Waits for the releases that are queued.
fn drain(scope: &Scope) {
    let queue = Queue::of(scope.device);
    let ticket = queue.hurry();
    eventually(|| queue.has_passed(ticket));
}

#[track_caller]
pub fn finish(scope: &Scope, mark: Mark) {
    eventually(|| mark.poll(scope).unwrap());
}
