//! Sharing memory, streams and the context with other CUDA code in the process.
//!
//! Code that knows nothing of streams works on CUDA's default stream, which Mooring's own streams ignore.
//! So wherever a caller names no stream, the hand-over is ordered with that one.

mod borrow;
mod current;
pub mod dlpack;
mod lease;

pub use borrow::{borrow_memory, borrow_stream};
pub use current::{pop_context, push_context};
pub use lease::Lease;

/// `CU_STREAM_LEGACY`: the default stream, however the caller was compiled.
const DEFAULT_STREAM: usize = 1;
/// `CU_STREAM_PER_THREAD`.
const PER_THREAD_STREAM: usize = 2;
