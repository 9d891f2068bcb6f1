//! Host memory that stands in for device memory.

use std::alloc::{alloc_zeroed, dealloc, Layout};
use std::ptr::NonNull;

use mooring_driver::sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY;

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
    _reservation: Reservation,
}

// SAFETY: it owns its allocation, and hands out no references to it.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    /// Allocates `bytes` of garbage, which must not be zero.
    pub fn new(device: &'static Device, bytes: usize) -> Result<Self> {
        require(bytes > 0)?;
        let _reservation = device.reserve(bytes)?;
        let layout = Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| CUDA_ERROR_OUT_OF_MEMORY)?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        let head = bytes.min(GARBAGE_REACH);
        let tail = (bytes - head).min(GARBAGE_REACH);
        // SAFETY: both ranges lie in the new allocation.
        unsafe {
            start.write_bytes(GARBAGE, head);
            start.add(bytes - tail).write_bytes(GARBAGE, tail);
        }
        Ok(Self { start, layout, _reservation })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn len(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.start.as_ptr(), self.layout) };
    }
}

/// Sets `count` bytes to `value`. On Linux, zeroing a large range commits no pages.
///
/// # Safety
/// The range lies in a live [`Storage`].
pub(crate) unsafe fn fill(start: *mut u8, value: u8, count: usize) {
    #[cfg(target_os = "linux")]
    if value == 0 && count > GARBAGE_REACH {
        const LARGEST_PAGE: usize = 64 << 10;
        let head = start.align_offset(LARGEST_PAGE);
        let pages = (count - head) / LARGEST_PAGE * LARGEST_PAGE;
        // SAFETY: these are whole private anonymous pages of the range, which read as zero once dropped.
        unsafe {
            if libc::madvise(start.add(head).cast(), pages, libc::MADV_DONTNEED) == 0 {
                start.write_bytes(0, head);
                return start.add(head + pages).write_bytes(0, count - head - pages);
            }
        }
    }
    // SAFETY: the caller's contract.
    unsafe { start.write_bytes(value, count) };
}
