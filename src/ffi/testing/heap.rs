//! Counts the library's own host memory, so that the test suite can show that it stays flat. A managed
//! runtime shares the process's allocator, so no figure from outside could. Only debug builds pay for it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

/// The bytes of every allocation so far, freed or not. It measures work that calls no driver.
static TURNOVER: AtomicUsize = AtomicUsize::new(0);

impl Counting {
    fn count(&self, block: *mut u8, change: usize) -> *mut u8 {
        self.0.fetch_add(if block.is_null() { 0 } else { change }, Relaxed);
        TURNOVER.fetch_add((change as isize).max(0) as usize, Relaxed);
        block
    }
}

// SAFETY: every method hands its arguments, and so its caller's promises, to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        self.count(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        self.count(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        self.count(unsafe { System.realloc(block, layout, size) }, size.wrapping_sub(layout.size()))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[no_mangle]
pub extern "C" fn mooring_testing_heap_bytes() -> u64 {
    HEAP.0.load(Relaxed) as u64
}

#[no_mangle]
pub extern "C" fn mooring_testing_heap_turnover() -> u64 {
    TURNOVER.load(Relaxed) as u64
}
