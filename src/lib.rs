//! CUDA for hosts that reload, unload and exit at any time.
//!
//! [`ffi`] is the C ABI and the only public interface. It turns ids into objects of `runtime`, which
//! owns every resource.

pub mod ffi;
mod runtime;
