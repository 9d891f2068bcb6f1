//! The routines' rows, in the forms that Mooring uses: square LU, Q from the left, and thin SVDs.

use std::ffi::{c_int, c_schar};

use mooring_driver::blas::sys::cublasOperation_t::CUBLAS_OP_N;
use mooring_driver::solver::{Fill, Handle, Op, Side, Vectors};
use mooring_driver::Code;
use rustfft::num_traits::{NumCast, ToPrimitive};

use super::arithmetic::{self, Matrix, Wide};
use super::handle::{routine, Common, WORK};
use crate::blas::lu;
use crate::blas::number::Number;
use crate::blas::vectors::{In, Out};
use crate::call::{require, Result};
use crate::context::Context;
use crate::library::Runs;
use crate::queue::{Fault, Outcome};

/// The `info` of an iteration that did not converge.
const DIVERGED: c_int = 1;

fn matrix<T: Copy + Default>(context: &Context, address: In, sizes: [c_int; 3]) -> Result<Runs<T>> {
    Runs::new(context, address as u64, sizes[0].into(), sizes[1].into(), sizes[2].into())
}

fn vector<T: Copy + Default>(context: &Context, address: In, length: c_int) -> Result<Runs<T>> {
    Runs::contiguous(context, address as u64, length.into())
}

impl<T: Number> Runs<T> {
    fn wide(&self) -> std::result::Result<Matrix, Fault> {
        let part = |part: T::Real| part.to_f64().unwrap_or(f64::NAN);
        let values = self.load()?.into_iter().map(|value| Wide::new(part(value.re()), part(value.im())));
        Ok(Matrix::from_vec(self.length, self.count, values.collect()))
    }

    /// [`Self::wide`], with the adjoint of an upper triangle, so that the lower one counts.
    fn wide_lower(&self, fill: Fill) -> std::result::Result<Matrix, Fault> {
        self.wide().map(|a| as_lower(fill, a))
    }

    fn narrow(&self, values: &[Wide]) -> Outcome {
        self.store(&values.iter().map(|value| T::of(value.re, value.im)).collect::<Vec<_>>())
    }
}

fn as_lower(fill: Fill, a: Matrix) -> Matrix {
    if fill == Fill::CUBLAS_FILL_MODE_LOWER {
        a
    } else {
        a.adjoint()
    }
}

fn store_reals<R: Copy + Default + NumCast>(to: &Runs<R>, values: &[f64]) -> Outcome {
    to.store(&values.iter().map(|&value| R::from(value).unwrap_or_default()).collect::<Vec<_>>())
}

pub(super) extern "C" fn getrf<T: Number>(
    handle: Handle,
    m: c_int,
    n: c_int,
    a: Out,
    lda: c_int,
    work: Out,
    pivots: *mut c_int,
    info: *mut c_int,
) -> Code {
    let common = Common { handle, work: Some((work, WORK)), info, waits: false };
    routine::<T, _>("cusolverDnGetrf", common, |context| {
        require(m == n)?;
        let (a, pivots) = (matrix::<T>(context, a, [n, n, lda])?, vector(context, pivots.cast(), n)?);
        Ok(move || {
            let (mut factors, mut exchanges) = (a.dense()?, Vec::new());
            let singular = lu::factor(&mut factors, &mut exchanges);
            a.store(&factors.values).and(pivots.store(&exchanges)).map(|()| singular)
        })
    })
}

pub(super) extern "C" fn getrs<T: Number>(
    handle: Handle,
    op: Op,
    n: c_int,
    columns: c_int,
    a: In,
    lda: c_int,
    pivots: *const c_int,
    b: Out,
    ldb: c_int,
    info: *mut c_int,
) -> Code {
    routine::<T, _>("cusolverDnGetrs", Common { handle, work: None, info, waits: false }, |context| {
        require(op == Op::CUBLAS_OP_N)?;
        let (a, b) = (matrix::<T>(context, a, [n, n, lda])?, matrix(context, b, [n, columns, ldb])?);
        let pivots = vector::<c_int>(context, pivots.cast(), n)?;
        Ok(move || {
            let (pivots, mut x) = (pivots.load()?, b.dense()?);
            if let Some(pivot) = pivots.iter().find(|pivot| !(1..=n).contains(pivot)) {
                return Err(Fault::illegal_address(format!("a pivot names row {pivot} of {n}")));
            }
            lu::solve(CUBLAS_OP_N, a.dense()?, &pivots, &mut x);
            b.store(&x.values).map(|()| 0)
        })
    })
}

pub(super) extern "C" fn potrf<T: Number>(
    handle: Handle,
    fill: Fill,
    n: c_int,
    a: Out,
    lda: c_int,
    work: Out,
    size: c_int,
    info: *mut c_int,
) -> Code {
    let common = Common { handle, work: Some((work, size)), info, waits: false };
    routine::<T, _>("cusolverDnPotrf", common, |context| {
        let a = matrix::<T>(context, a, [n, n, lda])?;
        Ok(move || match arithmetic::cholesky(&a.wide_lower(fill)?) {
            Ok(mut lower) => {
                // cuSOLVER promises nothing about the other triangle.
                lower.fill_upper_triangle(f64::NAN.into(), 1);
                a.narrow(as_lower(fill, lower).as_slice()).map(|()| 0)
            }
            Err(block) => Ok(block as c_int),
        })
    })
}

pub(super) extern "C" fn geqrf<T: Number>(
    handle: Handle,
    m: c_int,
    n: c_int,
    a: Out,
    lda: c_int,
    tau: Out,
    work: Out,
    size: c_int,
    info: *mut c_int,
) -> Code {
    let common = Common { handle, work: Some((work, size)), info, waits: false };
    routine::<T, _>("cusolverDnGeqrf", common, |context| {
        let (a, tau) = (matrix::<T>(context, a, [m, n, lda])?, vector::<T>(context, tau, m.min(n))?);
        Ok(move || {
            let mut wide = a.wide()?;
            tau.narrow(&arithmetic::qr(&mut wide)).and(a.narrow(wide.as_slice())).map(|()| 0)
        })
    })
}

pub(super) extern "C" fn ormqr<T: Number>(
    handle: Handle,
    side: Side,
    op: Op,
    m: c_int,
    n: c_int,
    k: c_int,
    a: In,
    lda: c_int,
    tau: In,
    c: Out,
    ldc: c_int,
    work: Out,
    size: c_int,
    info: *mut c_int,
) -> Code {
    let common = Common { handle, work: Some((work, size)), info, waits: false };
    routine::<T, _>("cusolverDnOrmqr", common, |context| {
        let adjoint = if size_of::<T>() == size_of::<T::Real>() { Op::CUBLAS_OP_T } else { Op::CUBLAS_OP_C };
        require(side == Side::CUBLAS_SIDE_LEFT && k <= m && [Op::CUBLAS_OP_N, adjoint].contains(&op))?;
        let (a, c) = (matrix::<T>(context, a, [m, k, lda])?, matrix::<T>(context, c, [m, n, ldc])?);
        let tau = vector::<T>(context, tau, k)?;
        Ok(move || {
            let mut product = c.wide()?;
            arithmetic::apply_q(&a.wide()?, tau.wide()?.as_slice(), op == adjoint, &mut product);
            c.narrow(product.as_slice()).map(|()| 0)
        })
    })
}

pub(super) extern "C" fn gesvd<T: Number>(
    handle: Handle,
    job_u: c_schar,
    job_v: c_schar,
    m: c_int,
    n: c_int,
    a: Out,
    lda: c_int,
    values: Out,
    u: Out,
    ldu: c_int,
    vh: Out,
    ldvh: c_int,
    work: Out,
    size: c_int,
    _real_work: Out,
    info: *mut c_int,
) -> Code {
    let common = Common { handle, work: Some((work, size)), info, waits: true };
    routine::<T, _>("cusolverDnGesvd", common, |context| {
        require(m >= n && job_u == job_v && b"NS".contains(&(job_u as u8)))?;
        let vectors = if job_u as u8 == b'S' { n } else { 0 };
        let (u, vh) =
            (matrix::<T>(context, u, [m, vectors, ldu])?, matrix::<T>(context, vh, [n, vectors, ldvh])?);
        let (a, values) = (matrix::<T>(context, a, [m, n, lda])?, vector::<T::Real>(context, values, n)?);
        Ok(move || {
            let Some((left, found, right)) = arithmetic::svd(&a.wide()?) else { return Ok(DIVERGED) };
            if vectors > 0 {
                u.narrow(left.as_slice()).and(vh.narrow(right.as_slice()))?;
            }
            store_reals(&values, &found).map(|()| 0)
        })
    })
}

pub(super) extern "C" fn syevd<T: Number>(
    handle: Handle,
    job: Vectors,
    fill: Fill,
    n: c_int,
    a: Out,
    lda: c_int,
    values: Out,
    work: Out,
    size: c_int,
    info: *mut c_int,
) -> Code {
    let common = Common { handle, work: Some((work, size)), info, waits: true };
    routine::<T, _>("cusolverDnSyevd", common, |context| {
        let (a, values) = (matrix::<T>(context, a, [n, n, lda])?, vector::<T::Real>(context, values, n)?);
        Ok(move || {
            let Some((found, vectors)) = arithmetic::eigen(a.wide_lower(fill)?) else { return Ok(DIVERGED) };
            if job == Vectors::CUSOLVER_EIG_MODE_VECTOR {
                a.narrow(vectors.as_slice())?;
            }
            store_reals(&values, &found).map(|()| 0)
        })
    })
}
