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

/// A CUDA version as the driver and the libraries give it, 1000 × major + 10 × minor. It prints as `12.4`.
pub struct Version(pub u32);

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}
