//! Leaving Mooring's context current between calls, for foreign code that the caller runs.

use std::cell::RefCell;
use std::ptr::null_mut;

use mooring_driver::Driver;

use crate::runtime::base::error::{Error, Result};
use crate::runtime::device::fault::check;
use crate::runtime::device::Lineage;

thread_local! {
    /// Whose stack each of this thread's pushes went on. The emulator has its own.
    static PUSHED: RefCell<Vec<&'static Driver>> = const { RefCell::new(Vec::new()) };
}

/// Pushes even a context that is current already, so that the pop undoes a switch by the foreign code.
pub fn push_context(lineage: &'static Lineage) -> Result<()> {
    let context = lineage.enter()?.context;
    context.require_in_process("RunInContext")?;
    let driver = context.device.backend.driver;
    // SAFETY: the context was just seen alive.
    context.check(unsafe { (driver.cuCtxPushCurrent_v2)(context.raw.0) }, "cuCtxPushCurrent")?;
    PUSHED.with_borrow_mut(|pushed| pushed.push(driver));
    Ok(())
}

pub fn pop_context() -> Result<()> {
    let driver = PUSHED
        .with_borrow_mut(Vec::pop)
        .ok_or_else(|| Error::argument("This thread has no push of a context left to undo."))?;
    let mut popped = null_mut();
    // SAFETY: the output is valid.
    check(driver, unsafe { (driver.cuCtxPopCurrent_v2)(&mut popped) }, "cuCtxPopCurrent")
}
