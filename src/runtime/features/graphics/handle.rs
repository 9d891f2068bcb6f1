//! The handles that name a graphics API's memory and semaphores. They stay their caller's, whatever happens.

use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::device::Device;

/// Refuses a kind of handle that only Windows has.
pub fn require_windows(kind: impl std::fmt::Debug) -> Result<()> {
    require!(
        cfg!(windows),
        "A {kind:?} handle exists only on Windows. Here, the handle is a Vulkan file descriptor."
    );
    Ok(())
}

/// The driver does not say why it refuses a handle.
pub fn explain_refusal(error: Error, what: &str, device: &Device) -> Error {
    if error.kind() != Kind::Cuda {
        return error;
    }
    let message = format!(
        "The handle is not {what} that {device} can import. It is a handle of another kind, or another GPU's: match \
         the adapter by CudaDevice.Uuid or Luid. {error}"
    );
    Error::argument(message).with_driver_code(error.driver_code())
}

/// Gives `import` the handle, or a copy of a descriptor, which it owns if it succeeds.
pub fn hand_over<T>(handle: u64, import: impl FnOnce(usize) -> Result<T>) -> Result<T> {
    require_open(handle)?;
    let message = "Out of file descriptors. Raise the process's limit (ulimit -n).";
    // SAFETY: the handle is open, as far as can be told.
    unsafe { mooring_pages::hand_over(handle as usize, import) }
        .map_err(|_| Error::new(Kind::OutOfMemory, message))?
}

#[cfg(windows)]
fn require_open(handle: u64) -> Result<()> {
    require!(
        handle != 0 && handle != u64::MAX,
        "The handle is {}, which is never a shared handle.",
        handle as i64
    );
    Ok(())
}

#[cfg(unix)]
fn require_open(handle: u64) -> Result<()> {
    // SAFETY: any number may be asked about.
    let is_open =
        i32::try_from(handle).is_ok_and(|descriptor| unsafe { libc::fcntl(descriptor, libc::F_GETFD) } >= 0);
    require!(is_open, "The handle is {}, which is not an open file descriptor.", handle as i64);
    Ok(())
}
