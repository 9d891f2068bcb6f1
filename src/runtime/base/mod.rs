//! What every floor uses, and what knows nothing of devices.

pub mod attachments;
pub mod background;
pub mod door;
pub mod element;
pub mod era;
pub mod error;
pub mod gate;
pub mod store;
pub mod wait;

/// The files that tests/atomics checks take their atomics from here, so that it can give them loom's.
pub use std::sync::atomic;

/// A driver handle that may cross threads.
#[derive(Clone, Copy, Debug)]
pub struct Raw<T>(pub T);

// SAFETY: CUDA's handles are opaque and never dereferenced here, and the driver is thread-safe.
unsafe impl<T> Send for Raw<*mut T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Raw<*mut T> {}

impl<T: Copy> Raw<T> {
    /// The handle. A closure that calls this captures the whole wrapper, and so stays `Send`.
    pub fn get(self) -> T {
        self.0
    }
}
