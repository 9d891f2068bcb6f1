//! Everything that Mooring owns, and the rules by which it is ordered and released.
//!
//! Objects are `Arc`s, and hold what they depend on. No `Drop` here waits or calls the driver: it hands
//! its handle to a pool, or to [`release`]. Work is enqueued through [`timeline::Timeline::run`], which
//! notes it in each resource's [`usage::Usage`]; that note orders copies and delays frees.

mod account;
mod attachments;
pub mod backend;
pub mod blas;
pub mod buffer;
pub mod context;
pub mod device;
pub mod element;
pub mod error;
pub mod event;
pub mod fft;
pub mod gate;
pub mod graph;
pub mod instance;
pub mod interop;
pub mod kept;
mod library;
pub mod module;
mod pages;
pub mod pinned;
mod pool;
mod recent;
pub mod release;
pub mod resource;
pub mod stream;
mod stream_pool;
pub mod texture;
mod timeline;
pub mod transfer;
pub mod trim;
pub mod usage;
pub mod wait;
mod worker;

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
