//! Square systems: LU with row exchanges, and Cholesky.

use std::ffi::c_int;

use mooring_driver::blas::sys::cublasDiagType_t::CUBLAS_DIAG_NON_UNIT;
use mooring_driver::blas::sys::cublasOperation_t::{CUBLAS_OP_C, CUBLAS_OP_N};
use mooring_driver::blas::sys::cublasSideMode_t::CUBLAS_SIDE_LEFT;
use mooring_driver::solver::{Fill, Op};

use super::desk::{blas_fill, cusolver, sizes, Desk};
use super::{copy_lines, Answer};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::features::blas::{cublas, Matrix};

const INT: i64 = size_of::<c_int>() as i64;

pub(super) fn fill(desk: &Desk) -> Fill {
    if desk.call.request.upper {
        Fill::CUBLAS_FILL_MODE_UPPER
    } else {
        Fill::CUBLAS_FILL_MODE_LOWER
    }
}

/// The factors of `a`, and the pivots, which count from 1.
fn factor(desk: &mut Desk) -> Result<Answer> {
    let a = desk.take_in(desk.call.matrices[0], false)?;
    let (pivots, [n, _, lda]) = (desk.allocate(a.rows, 1, INT)?, sizes(a));
    let singular = cusolver!(desk, getrf_size(n, n, a.as_ptr(), lda), |work, _| {
        getrf(n, n, a.as_ptr(), lda, work, pivots.as_ptr().cast())
    })?;
    Ok(if singular == 0 { Ok(vec![a, pivots]) } else { Err(singular) })
}

fn substitute(desk: &mut Desk, factors: Matrix, pivots: Matrix, b: Matrix) -> Result<Answer> {
    let x = desk.copy(b, false)?;
    let (rows, handle, [n, _, lda], [_, columns, ldx]) =
        (desk.rows(), desk.handle(), sizes(factors), sizes(x));
    if columns > 0 {
        let (factors, pivots) = (factors.as_ptr(), pivots.as_ptr().cast());
        // SAFETY: all lie in the desk's memory and have these sizes, and each pivot is a row.
        desk.run("getrs", |info| unsafe {
            (rows.getrs)(handle, Op::CUBLAS_OP_N, n, columns, factors, lda, pivots, x.as_ptr(), ldx, info)
        })?;
    }
    Ok(Ok(vec![x]))
}

pub(super) fn solve(desk: &mut Desk) -> Result<Answer> {
    match factor(desk)? {
        Ok(parts) => substitute(desk, parts[0], parts[1], desk.call.matrices[1]),
        singular => Ok(singular),
    }
}

pub(super) fn lu(desk: &mut Desk) -> Result<Answer> {
    let answer = factor(desk)?;
    if let Ok(parts) = &answer {
        let rows = desk.read_ints(parts[1])?;
        desk.write_ints(parts[1], rows.into_iter().map(|row| row - 1))?;
    }
    Ok(answer)
}

pub(super) fn solve_lu(desk: &mut Desk) -> Result<Answer> {
    let [factors, given, b, _] = desk.call.matrices;
    let pivots = desk.allocate(given.rows, 1, INT)?;
    desk.enqueue(|on| copy_lines(on, &given, &pivots.packed(pivots.address, given.row_major)))?;
    // cuSOLVER would exchange rows wherever a pivot points.
    let (rows, n) = (desk.read_ints(pivots)?, given.rows);
    if let Some(at) = rows.iter().position(|&row| !(0..n).contains(&row.into())) {
        let row = rows[at];
        return Err(Error::argument(format!(
            "pivots: expected rows from 0 to {}, got {row} at index {at}.",
            n - 1
        )));
    }
    desk.write_ints(pivots, rows.into_iter().map(|row| row + 1))?;
    let factors = desk.copy(factors, false)?;
    substitute(desk, factors, pivots, b)
}

pub(super) fn cholesky(desk: &mut Desk) -> Result<Answer> {
    let a = desk.take_in(desk.call.matrices[0], true)?;
    let (fill, [n, _, lda]) = (fill(desk), sizes(a));
    match cusolver!(desk, potrf_size(fill, n, a.as_ptr(), lda), |work, size| {
        potrf(fill, n, a.as_ptr(), lda, work, size)
    })? {
        0 => desk.keep_triangle(a).map(|()| Ok(vec![a])),
        block => Ok(Err(block)),
    }
}

pub(super) fn solve_cholesky(desk: &mut Desk) -> Result<Answer> {
    let ([factor, b, ..], upper) = (desk.call.matrices, desk.call.request.upper);
    let (factor, x) = (desk.copy(factor, false)?, desk.copy(b, false)?);
    // The matrix is L·Lᴴ or Uᴴ·U.
    [upper, !upper].into_iter().try_for_each(|is_adjoint| divide(desk, factor, upper, is_adjoint, x))?;
    Ok(Ok(vec![x]))
}

/// Replaces `x` with the solution for it, given a triangle of `a` or the adjoint of that. Both are column-major.
pub(super) fn divide(desk: &Desk, a: Matrix, upper: bool, is_adjoint: bool, x: Matrix) -> Result<()> {
    let (number, op) = (desk.call.number, if is_adjoint { CUBLAS_OP_C } else { CUBLAS_OP_N });
    let (one, side, fill, diagonal) =
        (number.factor([1.0, 0.0]), CUBLAS_SIDE_LEFT, blas_fill(upper), CUBLAS_DIAG_NON_UNIT);
    let (m, n, pa, lda, px, ldx) = (x.rows, x.columns, a.as_ptr(), a.leading, x.as_ptr(), x.leading);
    // SAFETY: both lie in the desk's memory, and have these sizes.
    desk.blas(|session| unsafe {
        cublas!(session, number, trsm(side, fill, op, diagonal, m, n, one.as_ptr(), pa, lda, px, ldx))
    })
}
