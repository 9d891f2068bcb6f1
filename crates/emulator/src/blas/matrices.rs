//! Levels 2 and 3, but for the general product.

use mooring_driver::blas::sys::{
    cublasDiagType_t as Diagonal, cublasFillMode_t as Fill, cublasHandle_t as Handle,
    cublasOperation_t as Op, cublasSideMode_t as Side,
};
use mooring_driver::sys::CUresult::CUDA_ERROR_INVALID_VALUE;
use mooring_driver::Code;

use super::dense::{in_triangle, Dense};
use super::handle::routine;
use super::number::Number;
use super::vectors::{In, Out};
use crate::call::{require, Error};
use crate::context::Context;

const LEFT: Side = Side::CUBLAS_SIDE_LEFT;

pub(crate) unsafe extern "C" fn gemv<T: Number>(
    handle: Handle,
    op: Op,
    m: i64,
    n: i64,
    alpha: In,
    a: In,
    lda: i64,
    x: In,
    incx: i64,
    beta: In,
    y: Out,
    incy: i64,
) -> Code {
    routine("cublasGemv", handle, |call| {
        // SAFETY: the row's factors.
        let (alpha, beta): (T, T) = unsafe { (call.factor(alpha)?, call.factor(beta)?) };
        let [rows, columns] = if op == Op::CUBLAS_OP_N { [m, n] } else { [n, m] };
        let a = call.operand(op, a, [rows, columns], lda)?;
        let (x, y) = (call.vector(x, columns, incx)?, call.vector(y, rows, incy)?);
        Ok(move |_: &Context| {
            // BLAS leaves y alone when x is empty, whatever beta is.
            if columns == 0 {
                return Ok(());
            }
            let mut result = y.dense()?.transposed();
            result.accumulate(alpha, &a.dense()?.apply(op), &x.dense()?.transposed(), beta);
            y.store(&result.values)
        })
    })
}

pub(crate) unsafe extern "C" fn geru<T: Number>(
    handle: Handle,
    m: i64,
    n: i64,
    alpha: In,
    x: In,
    incx: i64,
    y: In,
    incy: i64,
    a: Out,
    lda: i64,
) -> Code {
    routine("cublasGer", handle, |call| {
        // SAFETY: the row's factor.
        let alpha: T = unsafe { call.factor(alpha) }?;
        let (x, y, a) = (call.vector(x, m, incx)?, call.vector(y, n, incy)?, call.matrix(a, [m, n], lda)?);
        Ok(move |_: &Context| {
            let mut result = a.dense()?;
            result.accumulate(alpha, &x.dense()?.transposed(), &y.dense()?, T::one());
            a.store(&result.values)
        })
    })
}

/// A strided vector is a row, and `y = a·x` is `yᵀ = xᵀ·a` for a symmetric `a`.
pub(crate) unsafe extern "C" fn symv<T: Number>(
    handle: Handle,
    fill: Fill,
    n: i64,
    alpha: In,
    a: In,
    lda: i64,
    x: In,
    incx: i64,
    beta: In,
    y: Out,
    incy: i64,
) -> Code {
    // SAFETY: the same contract.
    unsafe { symm::<T>(handle, Side::CUBLAS_SIDE_RIGHT, fill, 1, n, alpha, a, lda, x, incx, beta, y, incy) }
}

pub(crate) unsafe extern "C" fn symm<T: Number>(
    handle: Handle,
    side: Side,
    fill: Fill,
    m: i64,
    n: i64,
    alpha: In,
    a: In,
    lda: i64,
    b: In,
    ldb: i64,
    beta: In,
    c: Out,
    ldc: i64,
) -> Code {
    routine("cublasSymm", handle, |call| {
        // SAFETY: the row's factors.
        let (alpha, beta): (T, T) = unsafe { (call.factor(alpha)?, call.factor(beta)?) };
        let a = call.matrix(a, [if side == LEFT { m } else { n }; 2], lda)?;
        let (b, c) = (call.matrix(b, [m, n], ldb)?, call.matrix(c, [m, n], ldc)?);
        Ok(move |_: &Context| {
            let (a, b, mut result) = (a.dense()?.mirrored(fill), b.dense()?, c.dense()?);
            let (left, right) = if side == LEFT { (&a, &b) } else { (&b, &a) };
            result.accumulate(alpha, left, right, beta);
            c.store(&result.values)
        })
    })
}

pub(crate) unsafe extern "C" fn syrk<T: Number>(
    handle: Handle,
    fill: Fill,
    op: Op,
    n: i64,
    k: i64,
    alpha: In,
    a: In,
    lda: i64,
    beta: In,
    c: Out,
    ldc: i64,
) -> Code {
    routine("cublasSyrk", handle, |call| {
        require(op != Op::CUBLAS_OP_C)?;
        // SAFETY: the row's factors.
        let (alpha, beta): (T, T) = unsafe { (call.factor(alpha)?, call.factor(beta)?) };
        let (a, c) = (call.operand(op, a, [n, k], lda)?, call.matrix(c, [n, n], ldc)?);
        Ok(move |_: &Context| {
            let (a, mut result) = (a.dense()?.apply(op), c.dense()?);
            result.accumulate(alpha, &a, &a.clone().transposed(), beta);
            c.store_where(&result.values, |row, column| in_triangle(fill, row, column))
        })
    })
}

/// Whether the triangle is the lower one once `op` is applied.
fn is_lower(fill: Fill, op: Op) -> bool {
    in_triangle(fill, 1, 0) == (op == Op::CUBLAS_OP_N)
}

pub(crate) extern "C" fn trsv<T: Number>(
    handle: Handle,
    fill: Fill,
    op: Op,
    diagonal: Diagonal,
    n: i64,
    a: In,
    lda: i64,
    x: Out,
    incx: i64,
) -> Code {
    routine("cublasTrsv", handle, |call| {
        let (a, x) = (call.operand::<T>(op, a, [n, n], lda)?, call.vector(x, n, incx)?);
        Ok(move |_: &Context| {
            let mut result = x.dense()?.transposed();
            result.substitute(&a.dense()?.apply(op), is_lower(fill, op), diagonal);
            x.store(&result.values)
        })
    })
}

/// `factor·value`, where a factor of zero does not read the value.
fn scaled<T: Number>(factor: T, value: impl FnOnce() -> T) -> T {
    if factor.is_zero() {
        factor
    } else {
        factor * value()
    }
}

pub(crate) unsafe extern "C" fn trsm<T: Number>(
    handle: Handle,
    side: Side,
    fill: Fill,
    op: Op,
    diagonal: Diagonal,
    m: i64,
    n: i64,
    alpha: In,
    a: In,
    lda: i64,
    b: Out,
    ldb: i64,
) -> Code {
    routine("cublasTrsm", handle, |call| {
        // SAFETY: the row's factor.
        let alpha: T = unsafe { call.factor(alpha) }?;
        let a = call.operand(op, a, [if side == LEFT { m } else { n }; 2], lda)?;
        let b = call.matrix::<T>(b, [m, n], ldb)?;
        Ok(move |_: &Context| {
            let (mut a, mut result) = (a.dense()?.apply(op), b.dense()?);
            if side != LEFT {
                (a, result) = (a.transposed(), result.transposed());
            }
            result.substitute(&a, is_lower(fill, op) == (side == LEFT), diagonal);
            b.store(&result.values.into_iter().map(|value| scaled(alpha, || value)).collect::<Vec<_>>())
        })
    })
}

pub(crate) unsafe extern "C" fn geam<T: Number>(
    handle: Handle,
    op_a: Op,
    op_b: Op,
    m: i64,
    n: i64,
    alpha: In,
    a: In,
    lda: i64,
    beta: In,
    b: In,
    ldb: i64,
    c: Out,
    ldc: i64,
) -> Code {
    routine("cublasGeam", handle, |call| {
        // SAFETY: the row's factors.
        let (alpha, beta): (T, T) = unsafe { (call.factor(alpha)?, call.factor(beta)?) };
        for (op, input, leading) in [(op_a, a, lda), (op_b, b, ldb)] {
            if input == c && (op != Op::CUBLAS_OP_N || leading != ldc) {
                return Err(Error::misuse(
                    CUDA_ERROR_INVALID_VALUE,
                    "it works in place only as c is laid out".into(),
                ));
            }
        }
        let (a, b) = (call.operand(op_a, a, [m, n], lda)?, call.operand(op_b, b, [m, n], ldb)?);
        let c = call.matrix(c, [m, n], ldc)?;
        Ok(move |_: &Context| {
            let (a, b) = (a.dense()?.apply(op_a), b.dense()?.apply(op_b));
            let sum = |i, j| scaled(alpha, || a[[i, j]]) + scaled(beta, || b[[i, j]]);
            c.store(&Dense::from_fn(a.rows, a.columns, sum).values)
        })
    })
}
