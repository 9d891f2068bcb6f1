//! cuBLAS's table. Every row is in CUDA 12.0, and every routine that has a 64-bit form is here in it.

use std::ffi::{c_int, c_void};

pub use cudarc::cublas::sys;
use sys::{
    cublasComputeType_t, cublasDiagType_t as Diagonal, cublasFillMode_t as Fill, cublasGemmAlgo_t,
    cublasHandle_t as Handle, cublasMath_t, cublasOperation_t as Op, cublasPointerMode_t,
    cublasSideMode_t as Side, cudaDataType, cudaStream_t,
};

use crate::search::{Files, Missing, Piece, Sought};
use crate::table::{table, typed_table};

/// cuBLAS.
pub struct Blas {
    /// The functions that have one form for all element types.
    pub common: Common,
    /// The routines for `f32`, `f64`, complex `f32` and complex `f64`, in that order.
    pub typed: [Routines; 4],
}

impl Blas {
    /// Fills the table from `library`, or names the first function that it lacks.
    ///
    /// # Safety
    /// The library must be cuBLAS.
    pub unsafe fn load(library: &'static libloading::Library) -> Result<Self, &'static str> {
        // SAFETY: the rows are checked against cuBLAS's declarations, and the caller vouches for the library.
        unsafe { Ok(Self { common: Common::load(library)?, typed: Routines::load(library)? }) }
    }
}

/// Gives the rows of [`Common`] to the macro `$then`, after `$head`.
#[macro_export]
macro_rules! blas_rows {
    ($then:ident! { $($head:tt)* }) => {
        $then! {
            $($head)*
            required {
                cublasCreate_v2(handle: *mut Handle = New) = Makes;
                cublasDestroy_v2(handle: Handle = Object) = Ends;
                cublasSetStream_v2(handle: Handle = Object, stream: cudaStream_t = On) = Switches;
                cublasSetWorkspace_v2(handle: Handle = Object, workspace: *mut c_void, bytes: usize) = Switches;
                cublasSetPointerMode_v2(handle: Handle = Object, mode: cublasPointerMode_t) = Switches;
                cublasSetMathMode(handle: Handle = Object, mode: cublasMath_t) = Switches;
                cublasGemmEx_64(
                    handle: Handle = Object, op_a: Op, op_b: Op, m: i64, n: i64, k: i64, alpha: *const c_void = Factor,
                    a: *const c_void, a_type: cudaDataType, lda: i64, b: *const c_void, b_type: cudaDataType, ldb: i64,
                    beta: *const c_void = Factor, c: *mut c_void, c_type: cudaDataType, ldc: i64,
                    compute: cublasComputeType_t, algorithm: cublasGemmAlgo_t,
                ) = Runs;
                cublasGemmStridedBatchedEx_64(
                    handle: Handle = Object, op_a: Op, op_b: Op, m: i64, n: i64, k: i64, alpha: *const c_void = Factor,
                    a: *const c_void, a_type: cudaDataType, lda: i64, a_step: i64,
                    b: *const c_void, b_type: cudaDataType, ldb: i64, b_step: i64, beta: *const c_void = Factor,
                    c: *mut c_void, c_type: cudaDataType, ldc: i64, c_step: i64, count: i64,
                    compute: cublasComputeType_t, algorithm: cublasGemmAlgo_t,
                ) = Runs;
            }
            optional {}
        }
    };
}

blas_rows!(table! {
    /// cuBLAS's handles and settings, and the products that are told their element types.
    pub struct Common in sys -> cublasStatus_t, unsupported = cublasStatus_t::CUBLAS_STATUS_NOT_SUPPORTED as Code;
});

/// Gives the rows of [`Routines`] to the macro `$then`, after `$head`.
#[macro_export]
macro_rules! routine_rows {
    ($then:ident! { $($head:tt)* }) => {
        $then! {
            $($head)*
            axpy = [cublasSaxpy_v2_64, cublasDaxpy_v2_64, cublasCaxpy_v2_64, cublasZaxpy_v2_64](
                n: i64, alpha: *const T = Factor, x: *const T, incx: i64, y: *mut T, incy: i64,
            );
            scal = [cublasSscal_v2_64, cublasDscal_v2_64, cublasCscal_v2_64, cublasZscal_v2_64](
                n: i64, alpha: *const T = Factor, x: *mut T, incx: i64,
            );
            copy = [cublasScopy_v2_64, cublasDcopy_v2_64, cublasCcopy_v2_64, cublasZcopy_v2_64](
                n: i64, x: *const T, incx: i64, y: *mut T, incy: i64,
            );
            swap = [cublasSswap_v2_64, cublasDswap_v2_64, cublasCswap_v2_64, cublasZswap_v2_64](
                n: i64, x: *mut T, incx: i64, y: *mut T, incy: i64,
            );
            dotu = [cublasSdot_v2_64, cublasDdot_v2_64, cublasCdotu_v2_64, cublasZdotu_v2_64](
                n: i64, x: *const T, incx: i64, y: *const T, incy: i64, result: *mut T,
            );
            dotc = [cublasSdot_v2_64, cublasDdot_v2_64, cublasCdotc_v2_64, cublasZdotc_v2_64](
                n: i64, x: *const T, incx: i64, y: *const T, incy: i64, result: *mut T,
            );
            nrm2 = [cublasSnrm2_v2_64, cublasDnrm2_v2_64, cublasScnrm2_v2_64, cublasDznrm2_v2_64](
                n: i64, x: *const T, incx: i64, result: *mut R,
            );
            asum = [cublasSasum_v2_64, cublasDasum_v2_64, cublasScasum_v2_64, cublasDzasum_v2_64](
                n: i64, x: *const T, incx: i64, result: *mut R,
            );
            iamax = [cublasIsamax_v2_64, cublasIdamax_v2_64, cublasIcamax_v2_64, cublasIzamax_v2_64](
                n: i64, x: *const T, incx: i64, result: *mut i64,
            );
            gemv = [cublasSgemv_v2_64, cublasDgemv_v2_64, cublasCgemv_v2_64, cublasZgemv_v2_64](
                op: Op, m: i64, n: i64, alpha: *const T = Factor, a: *const T, lda: i64, x: *const T, incx: i64,
                beta: *const T = Factor, y: *mut T, incy: i64,
            );
            geru = [cublasSger_v2_64, cublasDger_v2_64, cublasCgeru_v2_64, cublasZgeru_v2_64](
                m: i64, n: i64, alpha: *const T = Factor, x: *const T, incx: i64, y: *const T, incy: i64, a: *mut T,
                lda: i64,
            );
            symv = [cublasSsymv_v2_64, cublasDsymv_v2_64, cublasCsymv_v2_64, cublasZsymv_v2_64](
                fill: Fill, n: i64, alpha: *const T = Factor, a: *const T, lda: i64, x: *const T, incx: i64,
                beta: *const T = Factor, y: *mut T, incy: i64,
            );
            trsv = [cublasStrsv_v2_64, cublasDtrsv_v2_64, cublasCtrsv_v2_64, cublasZtrsv_v2_64](
                fill: Fill, op: Op, diagonal: Diagonal, n: i64, a: *const T, lda: i64, x: *mut T, incx: i64,
            );
            gemm = [cublasSgemm_v2, cublasDgemm_v2, cublasCgemm_v2, cublasZgemm_v2](
                op_a: Op, op_b: Op, m: c_int, n: c_int, k: c_int, alpha: *const T = Factor, a: *const T, lda: c_int,
                b: *const T, ldb: c_int, beta: *const T = Factor, c: *mut T, ldc: c_int,
            );
            symm = [cublasSsymm_v2_64, cublasDsymm_v2_64, cublasCsymm_v2_64, cublasZsymm_v2_64](
                side: Side, fill: Fill, m: i64, n: i64, alpha: *const T = Factor, a: *const T, lda: i64,
                b: *const T, ldb: i64, beta: *const T = Factor, c: *mut T, ldc: i64,
            );
            syrk = [cublasSsyrk_v2_64, cublasDsyrk_v2_64, cublasCsyrk_v2_64, cublasZsyrk_v2_64](
                fill: Fill, op: Op, n: i64, k: i64, alpha: *const T = Factor, a: *const T, lda: i64,
                beta: *const T = Factor, c: *mut T, ldc: i64,
            );
            trsm = [cublasStrsm_v2_64, cublasDtrsm_v2_64, cublasCtrsm_v2_64, cublasZtrsm_v2_64](
                side: Side, fill: Fill, op: Op, diagonal: Diagonal, m: i64, n: i64, alpha: *const T = Factor,
                a: *const T, lda: i64, b: *mut T, ldb: i64,
            );
            geam = [cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64](
                op_a: Op, op_b: Op, m: i64, n: i64, alpha: *const T = Factor, a: *const T, lda: i64,
                beta: *const T = Factor, b: *const T, ldb: i64, c: *mut T, ldc: i64,
            );
            trttp = [cublasStrttp, cublasDtrttp, cublasCtrttp, cublasZtrttp](
                fill: Fill, n: c_int, a: *const T, lda: c_int, packed: *mut T,
            );
            tpttr = [cublasStpttr, cublasDtpttr, cublasCtpttr, cublasZtpttr](
                fill: Fill, n: c_int, packed: *const T, a: *mut T, lda: c_int,
            );
            getrf = [cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched, cublasZgetrfBatched](
                n: c_int, a: *const *mut T, lda: c_int, pivots: *mut c_int, info: *mut c_int, count: c_int,
            );
            getrs = [cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched, cublasZgetrsBatched](
                op: Op, n: c_int, columns: c_int, a: *const *const T, lda: c_int, pivots: *const c_int,
                b: *const *mut T, ldb: c_int, host_info: *mut c_int = Output, count: c_int,
            );
        }
    };
}

routine_rows!(typed_table! {
    /// cuBLAS's routines for one element type.
    pub struct Routines -> cublasStatus_t;
});

// SAFETY: these are the names of NVIDIA's cuBLAS, whose signatures the table is checked against.
pub(crate) static BLAS: Sought<Blas> = unsafe {
    Sought::new(Piece {
        name: "cuBLAS",
        remedy: "Install the CUDA toolkit, conda's libcublas or pip's nvidia-cublas (nvidia-cublas-cu12 for CUDA 12), \
                 or set MOORING_CUDA_PATH to its folder. Only Blas and Solver need it.",
        wheel: Some("cublas"),
        cuda13: Files::of(
            Files { library: "libcublas.so.13", companions: &["libcublasLt.so.13"] },
            Files { library: "cublas64_13.dll", companions: &["cublasLt64_13"] },
        ),
        cuda12: Files::of(
            Files { library: "libcublas.so.12", companions: &["libcublasLt.so.12"] },
            Files { library: "cublas64_12.dll", companions: &["cublasLt64_12"] },
        ),
        function: "cublasCreate_v2",
        load: Blas::load,
    })
};

/// The installed cuBLAS. The first call loads it, which can take seconds.
pub fn blas() -> Result<&'static Blas, Missing> {
    BLAS.get(crate::version::newest_runnable)
}
