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

/// Gives `import` the handle. Windows' drivers never take one over.
#[cfg(windows)]
pub fn hand_over<T>(handle: u64, import: impl FnOnce(usize) -> Result<T>) -> Result<T> {
    require!(
        handle != 0 && handle != u64::MAX,
        "The handle is {}, which is never a shared handle.",
        handle as i64
    );
    import(handle as usize)
}

/// Gives `import` a copy of the descriptor, which it owns if it succeeds.
///
/// After some failures the driver has closed the copy, and after others it has not. So the copy gets a high number,
/// which no other thread is given meanwhile, and is closed here if that number still names the same file.
#[cfg(unix)]
pub fn hand_over<T>(handle: u64, import: impl FnOnce(usize) -> Result<T>) -> Result<T> {
    const HIGH: i32 = 512;
    static ONE_AT_A_TIME: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

    let descriptor = i32::try_from(handle).unwrap_or(-1);
    let file = file_of(descriptor);
    require!(file.is_some(), "The handle is {}, which is not an open file descriptor.", handle as i64);
    let _turn = ONE_AT_A_TIME.lock();
    // SAFETY: no pointers are passed.
    let copy_from = |lowest: i32| Some(unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, lowest) });
    let copy_from = |lowest| copy_from(lowest).filter(|&copy| copy >= 0);
    let failure =
        || Error::new(Kind::OutOfMemory, "Out of file descriptors. Raise the process's limit (ulimit -n).");
    // Where that many are open already, the lowest free number is the one that other threads get too.
    let lowest = copy_from(0).ok_or_else(failure)?;
    let copy = copy_from(lowest + HIGH).inspect(|_| close(lowest)).unwrap_or(lowest);
    import(copy as usize).inspect_err(|_| {
        if file_of(copy) == file {
            close(copy);
        }
    })
}

#[cfg(unix)]
fn close(own: i32) {
    // SAFETY: the descriptor is a copy that was made here.
    unsafe { libc::close(own) };
}

/// The device and the inode of an open descriptor.
#[cfg(unix)]
fn file_of(descriptor: i32) -> Option<(libc::dev_t, libc::ino_t)> {
    // SAFETY: `stat` is plain numbers, and any descriptor may be asked about.
    unsafe {
        let mut status: libc::stat = std::mem::zeroed();
        (libc::fstat(descriptor, &mut status) == 0).then_some((status.st_dev, status.st_ino))
    }
}
