//! What surrounds every row: the current context, the sticky fault, injected failures and the misuse log.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::Arc;

use mooring_driver::sys::CUresult::{self, *};
use mooring_driver::sys::CUstream;
use mooring_driver::{code, Code};

use crate::capture_mode;
use crate::context::{self, Context};
use crate::device::Device;
use crate::object;
use crate::stream::Stream;

/// Why a call failed.
#[derive(Debug)]
pub(crate) struct Error {
    pub code: Code,
    misuse: Option<String>,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// A mistake that a real driver may answer with a crash or with silent corruption.
    pub fn misuse(code: CUresult, what: String) -> Self {
        Self { code: code as Code, misuse: Some(what) }
    }
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        Self { code, misuse: None }
    }
}

impl From<CUresult> for Error {
    fn from(code: CUresult) -> Self {
        (code as Code).into()
    }
}

/// Fails with `CUDA_ERROR_INVALID_VALUE` unless `valid`.
pub(crate) fn require(valid: bool) -> Result {
    valid.then_some(()).ok_or(CUDA_ERROR_INVALID_VALUE.into())
}

/// The driver's code for `result`.
pub(crate) fn status(result: Result) -> Code {
    result.map_or_else(|error| error.code, |()| code::SUCCESS)
}

/// Runs the row `name`, which needs no context, on behalf of `device`.
pub(crate) fn on_device<T>(
    device: &Device,
    name: &'static str,
    body: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if let Some(code) = device.interference.before_call(name, device.memory().0) {
        return Err(code.into());
    }
    capture_mode::admit(name)?;
    let result = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(Error::misuse(CUDA_ERROR_UNKNOWN, "the emulator panicked".into())));
    if let Err(Error { misuse: Some(what), .. }) = &result {
        device.note_misuse(format!("{name}: {what}"));
    }
    result
}

/// Runs the row `name` in this thread's current context. For rows whose result is not a driver code.
pub(crate) fn try_in_context<T>(
    name: &'static str,
    body: impl FnOnce(&Arc<Context>) -> Result<T>,
) -> Result<T> {
    within(context::current(), name, body)
}

fn within<T>(
    (device, context): (&Device, Result<Arc<Context>>),
    name: &'static str,
    body: impl FnOnce(&Arc<Context>) -> Result<T>,
) -> Result<T> {
    on_device(device, name, || {
        let context = context?;
        context.check()?;
        body(&context)
    })
}

/// Runs the driver row `name` in this thread's current context.
pub(crate) fn in_context(name: &'static str, body: impl FnOnce(&Arc<Context>) -> Result) -> Code {
    status(try_in_context(name, body))
}

/// Like [`in_context`], for a row that goes by its stream's context, whichever is current.
pub(crate) fn in_context_of(
    name: &'static str,
    stream: CUstream,
    body: impl FnOnce(&Arc<Context>) -> Result,
) -> Code {
    let own = object::search::<Stream>(stream as u64).map(|(context, _)| (context.device, Ok(context)));
    status(within(own.unwrap_or_else(context::current), name, body))
}

/// Like [`in_context`], and writes what `body` returns to `output`.
///
/// # Safety
/// `output` is null or writable.
pub(crate) unsafe fn returning<T>(
    name: &'static str,
    output: *mut T,
    body: impl FnOnce(&Arc<Context>) -> Result<T>,
) -> Code {
    in_context(name, |context| {
        require(!output.is_null())?;
        // SAFETY: the caller's contract.
        unsafe { put(output, body(context)?) }
    })
}

/// Writes a row's output, and refuses a null pointer.
///
/// # Safety
/// `output` is null or writable.
pub(crate) unsafe fn put<T>(output: *mut T, value: T) -> Result {
    require(!output.is_null())?;
    // SAFETY: the caller's contract.
    unsafe { output.write_unaligned(value) };
    Ok(())
}

/// Writes an output that the caller may decline with a null pointer.
///
/// # Safety
/// `output` is null or writable.
pub(crate) unsafe fn offer<T>(output: *mut T, value: T) {
    // SAFETY: the caller's contract.
    let _ = unsafe { put(output, value) };
}
