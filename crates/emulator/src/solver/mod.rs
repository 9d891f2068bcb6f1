//! cuSOLVER in software. Like the emulated cuBLAS, a routine checks its arguments when it is called, and computes when
//! its stream gets to it.

mod arithmetic;
mod handle;
mod routines;

use mooring_driver::solver::{Common, Routines};
use mooring_driver::Solver;
use nalgebra::Complex;

use crate::blas::number::Number;
use {handle::*, routines::*};

/// The cuSOLVER of the emulated devices.
pub fn solver() -> &'static Solver {
    &SOLVER
}

static SOLVER: Solver = Solver {
    common: Common { cusolverDnCreate, cusolverDnDestroy, cusolverDnSetStream },
    typed: [routines::<f32>(), routines::<f64>(), routines::<Complex<f32>>(), routines::<Complex<f64>>()],
};

const fn routines<T: Number>() -> Routines {
    Routines {
        getrf_size: matrix_size,
        getrf: getrf::<T>,
        getrs: getrs::<T>,
        potrf_size,
        potrf: potrf::<T>,
        geqrf_size: matrix_size,
        geqrf: geqrf::<T>,
        ormqr_size,
        ormqr: ormqr::<T>,
        gesvd_size,
        gesvd: gesvd::<T>,
        syevd_size,
        syevd: syevd::<T>,
    }
}
