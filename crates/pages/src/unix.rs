//! Shared pages on Linux: files in memory.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::Mutex;

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{self, MemfdFlags, SealFlags};

/// Holds memory, on the host or on a device, for as long as it is open.
pub type Handle = OwnedFd;

/// Zeroed memory. Nobody can shrink it, which would make another process's access a crash.
pub fn create(bytes: usize) -> io::Result<Handle> {
    let file = fs::memfd_create("mooring", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
    fs::ftruncate(&file, bytes as u64)?;
    fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
    Ok(file)
}

/// The number by which C knows `handle`.
pub fn raw(handle: &Handle) -> usize {
    handle.as_raw_fd() as usize
}

/// [`raw`], for C code that will close it.
pub fn into_raw(handle: Handle) -> usize {
    handle.into_raw_fd() as usize
}

/// Gives `import` a copy of the descriptor, which it owns if it succeeds.
///
/// After some failures a driver has closed the copy, and after others it has not. So the copy gets a high number,
/// which no other thread is given meanwhile, and is closed here if that number still names the same file.
///
/// # Safety
/// The handle is open.
pub unsafe fn hand_over<T, E>(
    raw: usize,
    import: impl FnOnce(usize) -> Result<T, E>,
) -> io::Result<Result<T, E>> {
    const HIGH: i32 = 512;
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

    let file_of = |raw: usize| {
        // SAFETY: the descriptor is only asked about, which fails if it is closed.
        fs::fstat(unsafe { BorrowedFd::borrow_raw(raw as i32) }).map(|it| (it.st_dev, it.st_ino))
    };
    let _turn = ONE_AT_A_TIME.lock();
    // SAFETY: the caller's promise.
    let lowest = unsafe { borrow_raw(raw) }?;
    // Where that many are open already, the lowest free number is the one that other threads get too.
    let copy =
        into_raw(rustix::io::fcntl_dupfd_cloexec(&lowest, lowest.as_raw_fd() + HIGH).unwrap_or(lowest));
    let imported = import(copy);
    if imported.is_err() && file_of(copy) == file_of(raw) {
        // SAFETY: the copy is still open, and the driver has refused it.
        drop(unsafe { take_raw(copy) });
    }
    Ok(imported)
}

/// # Safety
/// The handle is open, and nothing else will close it.
pub unsafe fn take_raw(raw: usize) -> Handle {
    // SAFETY: the caller's promise.
    unsafe { Handle::from_raw_fd(raw as i32) }
}

/// A second handle to the same memory.
///
/// # Safety
/// The handle is open.
pub unsafe fn borrow_raw(raw: usize) -> io::Result<Handle> {
    // SAFETY: the caller's promise.
    unsafe { BorrowedFd::borrow_raw(raw as i32) }.try_clone_to_owned()
}

/// Shared memory as this process sees it. Another may write to it at any time.
pub struct View(MmapRaw);

impl View {
    /// Maps the first `bytes` of what [`create`] made.
    pub fn new(handle: &Handle, bytes: usize) -> io::Result<Self> {
        MmapOptions::new().len(bytes).map_raw(handle).map(Self)
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_mut_ptr()
    }
}
