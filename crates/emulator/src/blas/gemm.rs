//! The general product, in every combination of types that Mooring asks for.

use std::ffi::c_int;

use half::{bf16, f16};
use mooring_driver::blas::sys::{
    cublasComputeType_t as Compute, cublasComputeType_t::*, cublasGemmAlgo_t, cublasHandle_t as Handle,
    cublasOperation_t as Op, cudaDataType as Type, cudaDataType_t::*,
};
use mooring_driver::sys::CUresult::CUDA_ERROR_NOT_SUPPORTED;
use mooring_driver::Code;
use rustfft::num_complex::Complex;

use super::dense::Dense;
use super::handle::{routine, Call};
use super::number::Number;
use super::vectors::{In, Out};
use crate::call::{require, Result};
use crate::context::Context;
use crate::library::Runs;
use crate::queue::{Fault, Outcome};

/// A type in memory, for products computed in `T`.
trait Stored<T>: Copy + Default + 'static {
    fn widen(values: Vec<Self>) -> Vec<T>;
    fn narrow(values: Vec<T>) -> Vec<Self>;
}

impl<T: Number> Stored<T> for T {
    fn widen(values: Vec<T>) -> Vec<T> {
        values
    }

    fn narrow(values: Vec<T>) -> Vec<T> {
        values
    }
}

macro_rules! stored_as {
    ($($stored:ty: $computed:ty, $widen:expr, $narrow:expr;)*) => {$(
        impl Stored<$computed> for $stored {
            fn widen(values: Vec<Self>) -> Vec<$computed> {
                values.into_iter().map($widen).collect()
            }

            fn narrow(values: Vec<$computed>) -> Vec<Self> {
                values.into_iter().map($narrow).collect()
            }
        }
    )*};
}

/// A float of which a product sees only ten bits of the fraction.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
struct Tf32(f32);

impl Tf32 {
    fn rounded(self) -> f32 {
        if self.0.is_nan() {
            return self.0;
        }
        f32::from_bits((self.0.to_bits() + 0x1000) & !0x1fff)
    }
}

stored_as! {
    f16: f32, f16::to_f32, f16::from_f32;
    bf16: f32, bf16::to_f32, bf16::from_f32;
    Tf32: f32, Tf32::rounded, Tf32;
    [Tf32; 2]: Complex<f32>, |z| Complex::new(z[0].rounded(), z[1].rounded()), |z| [Tf32(z.re), Tf32(z.im)];
}

/// The matrices of one operand: the operation, the first address, the leading dimension and the step to the next.
struct Batch(Op, In, i64, i64);

struct Product {
    sizes: [i64; 4],
    alpha: In,
    beta: In,
    operands: [Batch; 3],
}

type Work = Box<dyn Fn(&Context) -> Outcome + Send + Sync>;

impl Batch {
    fn check<S: Copy + Default>(&self, call: &Call, sizes: [i64; 2], count: i64) -> Result<Vec<Runs<S>>> {
        let Self(op, first, leading, step) = *self;
        let address = |index: i64| {
            first.wrapping_byte_offset(index.wrapping_mul(step) as isize * size_of::<S>() as isize)
        };
        (0..count).map(|index| call.operand(op, address(index), sizes, leading)).collect()
    }
}

fn widened<T: Number, S: Stored<T>>(runs: &Runs<S>) -> std::result::Result<Dense<T>, Fault> {
    Ok(Dense::new(S::widen(runs.load()?), runs.length, runs.count))
}

/// # Safety
/// The factors point to `T`s.
unsafe fn prepare<T: Number, I: Stored<T>, O: Stored<T>>(call: &Call, product: &Product) -> Result<Work> {
    let Product { sizes: [m, n, k, count], operands: [ref a, ref b, ref c], .. } = *product;
    require(count >= 0)?;
    // SAFETY: the caller's contract.
    let (alpha, beta): (T, T) = unsafe { (call.factor(product.alpha)?, call.factor(product.beta)?) };
    let (op_a, op_b) = (a.0, b.0);
    let (a, b) = (a.check::<I>(call, [m, k], count)?, b.check::<I>(call, [k, n], count)?);
    let c = c.check::<O>(call, [m, n], count)?;
    Ok(Box::new(move |_| {
        a.iter().zip(&b).zip(&c).try_for_each(|((a, b), c)| {
            let mut result = widened(c)?;
            result.accumulate(alpha, &widened(a)?.apply(op_a), &widened(b)?.apply(op_b), beta);
            c.store(&O::narrow(result.values))
        })
    }))
}

pub(crate) unsafe extern "C" fn cublasGemmStridedBatchedEx_64(
    handle: Handle,
    op_a: Op,
    op_b: Op,
    m: i64,
    n: i64,
    k: i64,
    alpha: In,
    a: In,
    a_type: Type,
    lda: i64,
    a_step: i64,
    b: In,
    b_type: Type,
    ldb: i64,
    b_step: i64,
    beta: In,
    c: Out,
    c_type: Type,
    ldc: i64,
    c_step: i64,
    count: i64,
    compute: Compute,
    _: cublasGemmAlgo_t,
) -> Code {
    let operands =
        [Batch(op_a, a, lda, a_step), Batch(op_b, b, ldb, b_step), Batch(Op::CUBLAS_OP_N, c, ldc, c_step)];
    routine("cublasGemm", handle, |call| {
        let prepare = match (a_type, c_type, compute) {
            _ if a_type != b_type => return Err(CUDA_ERROR_NOT_SUPPORTED.into()),
            (CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F) => prepare::<f32, f32, f32>,
            (CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32) => prepare::<f32, Tf32, f32>,
            (CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F) => prepare::<f32, f16, f16>,
            (CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F) => prepare::<f32, f16, f32>,
            (CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F) => prepare::<f32, bf16, bf16>,
            (CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F) => prepare::<f32, bf16, f32>,
            (CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F) => prepare::<f64, f64, f64>,
            (CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F) => {
                prepare::<Complex<f32>, Complex<f32>, Complex<f32>>
            }
            (CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F_FAST_TF32) => {
                prepare::<Complex<f32>, [Tf32; 2], Complex<f32>>
            }
            (CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F) => {
                prepare::<Complex<f64>, Complex<f64>, Complex<f64>>
            }
            _ => return Err(CUDA_ERROR_NOT_SUPPORTED.into()),
        };
        // SAFETY: the row's factors have the type that the product is computed in.
        unsafe { prepare(call, &Product { sizes: [m, n, k, count], alpha, beta, operands }) }
    })
}

pub(crate) unsafe extern "C" fn cublasGemmEx_64(
    handle: Handle,
    op_a: Op,
    op_b: Op,
    m: i64,
    n: i64,
    k: i64,
    alpha: In,
    a: In,
    a_type: Type,
    lda: i64,
    b: In,
    b_type: Type,
    ldb: i64,
    beta: In,
    c: Out,
    c_type: Type,
    ldc: i64,
    compute: Compute,
    algorithm: cublasGemmAlgo_t,
) -> Code {
    // SAFETY: the same contract, for a batch of one.
    unsafe {
        cublasGemmStridedBatchedEx_64(
            handle, op_a, op_b, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type, ldc,
            0, 1, compute, algorithm,
        )
    }
}

pub(crate) unsafe extern "C" fn gemm<T: Number>(
    handle: Handle,
    op_a: Op,
    op_b: Op,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: In,
    a: In,
    lda: c_int,
    b: In,
    ldb: c_int,
    beta: In,
    c: Out,
    ldc: c_int,
) -> Code {
    let single = |op, address, leading: c_int| Batch(op, address, leading.into(), 0);
    let operands = [single(op_a, a, lda), single(op_b, b, ldb), single(Op::CUBLAS_OP_N, c, ldc)];
    let product = Product { sizes: [m, n, k, 1].map(i64::from), alpha, beta, operands };
    // SAFETY: the row's factors.
    routine("cublasGemm", handle, |call| unsafe { prepare::<T, T, T>(call, &product) })
}
