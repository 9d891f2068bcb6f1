//! Host memory that stands in for device memory.

use std::alloc::{alloc_zeroed, dealloc, Layout};
use std::ptr::NonNull;
use std::sync::Arc;

use mooring_driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY;
use mooring_pages::View;

use crate::call::{require, Result};
use crate::device::{Device, Reservation};

/// What fresh memory holds. As a float it is about -6e18, and as an address it is invalid.
const GARBAGE: u8 = 0xde;
/// Fresh memory gets garbage this far in from each end. The middle of a larger block stays uncommitted.
const GARBAGE_REACH: usize = 8 << 20;
/// The widest access of a kernel. The allocator commits lazily only up to this alignment.
const ALIGNMENT: usize = 16;

/// Bytes that count against a device's memory. Streams and kernels race on them as they would on a GPU,
/// so they are reached through raw pointers only.
pub(crate) struct Storage {
    start: NonNull<u8>,
    layout: Layout,
    /// The shared pages that it lies in, unless it is an allocation of its own.
    shared: Option<Arc<View>>,
    _reservation: Reservation,
}

// SAFETY: it keeps its memory alive, and hands out no references to it.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

fn reserve(device: &'static Device, bytes: usize) -> Result<(Reservation, Layout)> {
    require(bytes > 0)?;
    Ok((
        device.reserve(bytes)?,
        Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| CUDA_ERROR_OUT_OF_MEMORY)?,
    ))
}

impl Storage {
    /// Allocates `bytes` of garbage, which must not be zero.
    pub fn new(device: &'static Device, bytes: usize) -> Result<Self> {
        let (_reservation, layout) = reserve(device, bytes)?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        let storage = Self { start, layout, shared: None, _reservation };
        storage.spoil();
        Ok(storage)
    }

    /// A part of shared pages, as they are.
    ///
    /// # Safety
    /// The range lies in the view.
    pub unsafe fn within(
        device: &'static Device,
        view: Arc<View>,
        offset: usize,
        bytes: usize,
    ) -> Result<Self> {
        let (_reservation, layout) = reserve(device, bytes)?;
        // SAFETY: the caller's promise.
        let start = unsafe { NonNull::new_unchecked(view.start().add(offset)) };
        Ok(Self { start, layout, shared: Some(view), _reservation })
    }

    /// Writes garbage over its ends.
    pub fn spoil(&self) {
        let head = self.len().min(GARBAGE_REACH);
        let tail = (self.len() - head).min(GARBAGE_REACH);
        // SAFETY: both ranges lie in the storage.
        unsafe {
            self.start.write_bytes(GARBAGE, head);
            self.start.add(self.len() - tail).write_bytes(GARBAGE, tail);
        }
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn len(&self) -> usize {
        self.layout.size()
    }

    /// Sets `count` bytes from `offset` to `value`. On Linux, zeroing a large range commits no pages.
    pub fn fill(&self, offset: usize, value: u8, count: usize) {
        assert!(offset <= self.len() && count <= self.len() - offset);
        let start = self.as_ptr().wrapping_add(offset);
        #[cfg(target_os = "linux")]
        if value == 0 && count > GARBAGE_REACH {
            const LARGEST_PAGE: usize = 64 << 10;
            let head = start.align_offset(LARGEST_PAGE);
            let pages = (count - head) / LARGEST_PAGE * LARGEST_PAGE;
            let advice = if self.shared.is_some() { libc::MADV_REMOVE } else { libc::MADV_DONTNEED };
            // SAFETY: these are whole pages of the range, which read as zero once dropped.
            unsafe {
                if libc::madvise(start.add(head).cast(), pages, advice) == 0 {
                    start.write_bytes(0, head);
                    return start.add(head + pages).write_bytes(0, count - head - pages);
                }
            }
        }
        // SAFETY: the range was checked above.
        unsafe { start.write_bytes(value, count) };
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if self.shared.is_none() {
            // SAFETY: `new` allocated it with this layout.
            unsafe { dealloc(self.start.as_ptr(), self.layout) };
        }
    }
}
