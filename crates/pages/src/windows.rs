//! Shared pages on Windows: sections of the paging file.

use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, IntoRawHandle, OwnedHandle};
use std::ptr::null;

use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, MapViewOfFile, UnmapViewOfFile, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS,
    PAGE_READWRITE,
};

/// Holds memory, on the host or on a device, for as long as it is open.
pub type Handle = OwnedHandle;

/// Zeroed memory.
pub fn create(bytes: usize) -> io::Result<Handle> {
    let (high, low) = ((bytes >> 32) as u32, bytes as u32);
    // SAFETY: no pointers are passed.
    let section =
        unsafe { CreateFileMappingW(INVALID_HANDLE_VALUE, null(), PAGE_READWRITE, high, low, null()) };
    if section.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is new.
    Ok(unsafe { Handle::from_raw_handle(section) })
}

/// The number by which C knows `handle`.
pub fn raw(handle: &Handle) -> usize {
    handle.as_raw_handle() as usize
}

/// [`raw`], for C code that will close it.
pub fn into_raw(handle: Handle) -> usize {
    handle.into_raw_handle() as usize
}

/// Gives `import` the handle. Windows' drivers never take one over.
///
/// # Safety
/// The handle is open.
pub unsafe fn hand_over<T, E>(
    raw: usize,
    import: impl FnOnce(usize) -> Result<T, E>,
) -> io::Result<Result<T, E>> {
    Ok(import(raw))
}

/// # Safety
/// The handle is open, and nothing else will close it.
pub unsafe fn take_raw(raw: usize) -> Handle {
    // SAFETY: the caller's promise.
    unsafe { Handle::from_raw_handle(raw as _) }
}

/// A second handle to the same memory.
///
/// # Safety
/// The handle is open.
pub unsafe fn borrow_raw(raw: usize) -> io::Result<Handle> {
    // SAFETY: the caller's promise.
    unsafe { BorrowedHandle::borrow_raw(raw as _) }.try_clone_to_owned()
}

/// Shared memory as this process sees it. Another may write to it at any time.
pub struct View(usize);

impl View {
    /// Maps the first `bytes` of what [`create`] made.
    pub fn new(handle: &Handle, bytes: usize) -> io::Result<Self> {
        // SAFETY: the handle is open.
        match unsafe { MapViewOfFile(handle.as_raw_handle(), FILE_MAP_WRITE, 0, 0, bytes) }.Value as usize {
            0 => Err(io::Error::last_os_error()),
            start => Ok(Self(start)),
        }
    }

    pub fn start(&self) -> *mut u8 {
        self.0 as _
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the view is ours.
        unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: self.0 as _ }) };
    }
}
