//! Function tables for the CUDA driver, NVRTC, nvJitLink, cuBLAS, cuFFT and cuSOLVER, and the search for them.
//!
//! A table is a struct of C function pointers. It is filled from a shared library, or by the emulator.

pub mod blas;
mod cuda;
pub mod fft;
pub mod graphics;
pub mod jit_link;
pub mod mapping;
mod nvrtc;
pub mod nvtx;
mod opengl;
pub mod search;
pub mod solver;
mod table;
pub mod texture;
mod version;
mod vulkan;

pub use blas::{blas, Blas};
pub use cuda::{code, driver, Driver};
/// CUDA's driver types and constants.
pub use cudarc::driver::sys;
pub use cudarc::nvrtc::sys::nvrtcProgram as NvrtcProgram;
pub use fft::{fft, Fft};
pub use nvrtc::{locate_nvrtc, nvrtc, Nvrtc};
pub use solver::{solver, Solver};
pub use table::Code;
pub use version::{newest_major, Version};

/// Where each library is sought, and where it was found.
pub fn report() -> String {
    let _ = driver();
    [
        cuda::DRIVER.report(),
        nvrtc::NVRTC.report(),
        jit_link::JIT_LINK.report(),
        blas::BLAS.report(),
        fft::FFT.report(),
        solver::SOLVER.report(),
    ]
    .concat()
}
