//! Function tables for the CUDA driver, NVRTC, cuBLAS and cuFFT, and the search for them.
//!
//! A table is a struct of C function pointers. It is filled from a shared library, or by the emulator.

pub mod blas;
mod cuda;
pub mod fft;
mod nvrtc;
pub mod search;
mod table;
pub mod texture;

pub use blas::{blas, Blas};
pub use cuda::{code, Driver};
/// CUDA's driver types and constants.
pub use cudarc::driver::sys;
pub use cudarc::nvrtc::sys::nvrtcProgram as NvrtcProgram;
pub use fft::{fft, Fft};
pub use nvrtc::{locate_nvrtc, nvrtc, Nvrtc};
pub use table::Code;
