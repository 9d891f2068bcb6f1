//! cuBLAS in software. A routine checks its arguments when it is called, and computes when its stream gets to it.
//!
//! Factors are read from the host and reductions are written to the device. The other two combinations of
//! cuBLAS's pointer mode are refused: one of them blocks, and Mooring uses neither.

pub(crate) mod dense;
mod gemm;
mod handle;
pub(crate) mod lu;
mod matrices;
pub(crate) mod number;
mod packed;
pub(crate) mod vectors;

use mooring_driver::blas::{Common, Routines};
use mooring_driver::Blas;
use rustfft::num_complex::Complex;

use {gemm::*, handle::*, lu::*, matrices::*, number::Number, packed::*, vectors::*};

/// The cuBLAS of the emulated devices.
pub fn blas() -> &'static Blas {
    &BLAS
}

static BLAS: Blas = Blas {
    common: Common {
        cublasCreate_v2,
        cublasDestroy_v2,
        cublasSetStream_v2,
        cublasSetWorkspace_v2,
        cublasSetPointerMode_v2,
        cublasSetMathMode,
        cublasGemmEx_64,
        cublasGemmStridedBatchedEx_64,
    },
    typed: [routines::<f32>(), routines::<f64>(), routines::<Complex<f32>>(), routines::<Complex<f64>>()],
};

const fn routines<T: Number>() -> Routines {
    Routines {
        axpy: axpy::<T>,
        scal: scal::<T>,
        copy: copy::<T>,
        swap: swap::<T>,
        dotu: dot::<T, false>,
        dotc: dot::<T, true>,
        nrm2: nrm2::<T>,
        asum: asum::<T>,
        iamax: iamax::<T>,
        gemv: gemv::<T>,
        geru: geru::<T>,
        symv: symv::<T>,
        trsv: trsv::<T>,
        gemm: gemm::<T>,
        symm: symm::<T>,
        syrk: syrk::<T>,
        trsm: trsm::<T>,
        geam: geam::<T>,
        trttp: trttp::<T>,
        tpttr: tpttr::<T>,
        getrf: getrf::<T>,
        getrs: getrs::<T>,
    }
}
