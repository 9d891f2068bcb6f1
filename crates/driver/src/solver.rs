//! The table of cuSOLVER's dense routines. Every row is in CUDA 12.0.

use std::ffi::{c_int, c_schar};

pub use cudarc::cusolver::sys;
use sys::cudaStream_t;
pub use sys::{
    cublasFillMode_t as Fill, cublasOperation_t as Op, cublasSideMode_t as Side,
    cusolverDnHandle_t as Handle, cusolverEigMode_t as Vectors,
};

use crate::search::{Files, Missing, Piece, Sought};
use crate::table::{table, typed_table};

/// cuSOLVER.
pub struct Solver {
    pub common: Common,
    /// The routines for `f32`, `f64`, complex `f32` and complex `f64`, in that order.
    pub typed: [Routines; 4],
}

impl Solver {
    /// # Safety
    /// The library must be cuSOLVER.
    unsafe fn load(library: &'static libloading::Library) -> Result<Self, &'static str> {
        // SAFETY: the rows are checked against cuSOLVER's declarations, and the caller vouches for the library.
        unsafe { Ok(Self { common: Common::load(library)?, typed: Routines::load(library)? }) }
    }
}

/// Gives the rows of [`Common`] to the macro `$then`, after `$head`.
#[macro_export]
macro_rules! solver_rows {
    ($then:ident! { $($head:tt)* }) => {
        $then! {
            $($head)*
            required {
                cusolverDnCreate(handle: *mut Handle = New) = Makes;
                cusolverDnDestroy(handle: Handle = Object) = Ends;
                cusolverDnSetStream(handle: Handle = Object, stream: cudaStream_t = On) = Switches;
            }
            optional {}
        }
    };
}

solver_rows!(table! {
    /// cuSOLVER's handles.
    pub struct Common in sys -> cusolverStatus_t, unsupported = cusolverStatus_t::CUSOLVER_STATUS_NOT_SUPPORTED as Code;
});

/// Gives the rows of [`Routines`] to the macro `$then`, after `$head`. A row that ends in `_size` gives the number of
/// elements that its routine needs as `work`. Each `info` is on the device.
#[macro_export]
macro_rules! factorisation_rows {
    ($then:ident! { $($head:tt)* }) => {
        $then! {
            $($head)*
            getrf_size = [
                cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize, cusolverDnCgetrf_bufferSize,
                cusolverDnZgetrf_bufferSize
            ](m: c_int, n: c_int, a: *mut T, lda: c_int, size: *mut c_int = Output) = Asks;
            getrf = [cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf](
                m: c_int, n: c_int, a: *mut T, lda: c_int, work: *mut T, pivots: *mut c_int, info: *mut c_int,
            );
            getrs = [cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs, cusolverDnZgetrs](
                op: Op, n: c_int, columns: c_int, a: *const T, lda: c_int, pivots: *const c_int, b: *mut T, ldb: c_int,
                info: *mut c_int,
            );
            potrf_size = [
                cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize, cusolverDnCpotrf_bufferSize,
                cusolverDnZpotrf_bufferSize
            ](fill: Fill, n: c_int, a: *mut T, lda: c_int, size: *mut c_int = Output) = Asks;
            potrf = [cusolverDnSpotrf, cusolverDnDpotrf, cusolverDnCpotrf, cusolverDnZpotrf](
                fill: Fill, n: c_int, a: *mut T, lda: c_int, work: *mut T, size: c_int, info: *mut c_int,
            );
            geqrf_size = [
                cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize, cusolverDnCgeqrf_bufferSize,
                cusolverDnZgeqrf_bufferSize
            ](m: c_int, n: c_int, a: *mut T, lda: c_int, size: *mut c_int = Output) = Asks;
            geqrf = [cusolverDnSgeqrf, cusolverDnDgeqrf, cusolverDnCgeqrf, cusolverDnZgeqrf](
                m: c_int, n: c_int, a: *mut T, lda: c_int, tau: *mut T, work: *mut T, size: c_int, info: *mut c_int,
            );
            ormqr_size = [
                cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize, cusolverDnCunmqr_bufferSize,
                cusolverDnZunmqr_bufferSize
            ](
                side: Side, op: Op, m: c_int, n: c_int, k: c_int, a: *const T, lda: c_int, tau: *const T, c: *const T,
                ldc: c_int, size: *mut c_int = Output,
            ) = Asks;
            ormqr = [cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr](
                side: Side, op: Op, m: c_int, n: c_int, k: c_int, a: *const T, lda: c_int, tau: *const T, c: *mut T,
                ldc: c_int, work: *mut T, size: c_int, info: *mut c_int,
            );
            gesvd_size = [
                cusolverDnSgesvd_bufferSize, cusolverDnDgesvd_bufferSize, cusolverDnCgesvd_bufferSize,
                cusolverDnZgesvd_bufferSize
            ](m: c_int, n: c_int, size: *mut c_int = Output) = Asks;
            gesvd = [cusolverDnSgesvd, cusolverDnDgesvd, cusolverDnCgesvd, cusolverDnZgesvd](
                job_u: c_schar, job_v: c_schar, m: c_int, n: c_int, a: *mut T, lda: c_int, values: *mut R, u: *mut T,
                ldu: c_int, vh: *mut T, ldvh: c_int, work: *mut T, size: c_int, real_work: *mut R, info: *mut c_int,
            );
            syevd_size = [
                cusolverDnSsyevd_bufferSize, cusolverDnDsyevd_bufferSize, cusolverDnCheevd_bufferSize,
                cusolverDnZheevd_bufferSize
            ](
                job: Vectors, fill: Fill, n: c_int, a: *const T, lda: c_int, values: *const R, size: *mut c_int = Output,
            ) = Asks;
            syevd = [cusolverDnSsyevd, cusolverDnDsyevd, cusolverDnCheevd, cusolverDnZheevd](
                job: Vectors, fill: Fill, n: c_int, a: *mut T, lda: c_int, values: *mut R, work: *mut T, size: c_int,
                info: *mut c_int,
            );
        }
    };
}

factorisation_rows!(typed_table! {
    /// cuSOLVER's routines for one element type. `gesvd` and `syevd` wait for their stream.
    pub struct Routines -> cusolverStatus_t;
});

// SAFETY: these are the names of NVIDIA's cuSOLVER, whose signatures the table is checked against.
pub(crate) static SOLVER: Sought<Solver> = unsafe {
    Sought::new(Piece {
        name: "cuSOLVER",
        remedy: "Install the CUDA toolkit, conda's libcusolver or pip's nvidia-cusolver (nvidia-cusolver-cu12 for \
                 CUDA 12), or set MOORING_CUDA_PATH to its folder. It needs cuBLAS, cuSPARSE and nvJitLink beside it. \
                 Only Solver needs it.",
        wheel: Some("cusolver"),
        cuda13: Files::of(
            Files { library: "libcusolver.so.12", companions: &[] },
            Files { library: "cusolver64_12.dll", companions: &[] },
        ),
        cuda12: Files::of(
            Files { library: "libcusolver.so.11", companions: &[] },
            Files { library: "cusolver64_11.dll", companions: &[] },
        ),
        function: "cusolverDnCreate",
        load: Solver::load,
    })
};

/// The installed cuSOLVER. The first call loads it, which can take seconds.
pub fn solver() -> Result<&'static Solver, Missing> {
    SOLVER.get(crate::version::newest_runnable)
}
