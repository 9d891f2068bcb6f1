//! Function tables for the CUDA driver, NVRTC, cuBLAS and cuFFT, and the search for them.
//!
//! A table is a struct of C function pointers. It is filled from a shared library, or by the emulator.

mod cuda;
mod table;

pub use cuda::{code, Driver};
/// CUDA's driver types and constants.
pub use cudarc::driver::sys;
pub use table::Code;
