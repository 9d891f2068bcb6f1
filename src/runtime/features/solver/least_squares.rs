//! Least squares, by a QR factorisation of the matrix, or of its adjoint if it is wide.

use mooring_driver::solver::{Op, Side};

use super::desk::{cusolver, sizes, Desk};
use super::systems::divide;
use super::Answer;
use crate::runtime::base::error::Result;
use crate::runtime::features::blas::Matrix;

/// R comes to the host in pieces of about this many numbers.
const PIECE: usize = 1 << 20;

pub(super) fn solve(desk: &mut Desk) -> Result<Answer> {
    let ([a, b, x, _], number) = (desk.call.matrices, desk.call.number);
    let is_wide = a.rows < a.columns;
    let adjoint = Matrix { conjugated: number.is_complex() && !a.conjugated, ..a.transposed() };
    let qr = desk.take_in(if is_wide { adjoint } else { a }, false)?;
    let (tau, [m, n, lda]) = (desk.allocate(qr.columns, 1, qr.size)?, sizes(qr));
    cusolver!(desk, geqrf_size(m, n, qr.as_ptr(), lda), |work, size| {
        geqrf(m, n, qr.as_ptr(), lda, tau.as_ptr(), work, size)
    })?;
    let r = Matrix { rows: qr.columns, ..qr };
    if let Some(column) = first_dependent_column(desk, r, qr.rows as f64)? {
        return Ok(Err(column + 1));
    }

    let sides = desk.zeros(Matrix { columns: b.columns, ..qr })?;
    let top = |rows| Matrix { rows, ..sides };
    if sides.is_empty() {
        return Ok(Ok(vec![top(x.rows)]));
    }
    desk.copy_to(b, top(b.rows))?;
    // Tall: x = R⁻¹·Qᴴ·b. Wide: x = Q·R⁻ᴴ·b, which is the shortest solution.
    let op = match (is_wide, number.is_complex()) {
        (true, _) => divide(desk, r, true, true, top(r.rows)).map(|()| Op::CUBLAS_OP_N)?,
        (false, true) => Op::CUBLAS_OP_C,
        (false, false) => Op::CUBLAS_OP_T,
    };
    let (side, [_, columns, ldc]) = (Side::CUBLAS_SIDE_LEFT, sizes(sides));
    let [q, tau, c] = [qr, tau, sides].map(|matrix| matrix.as_ptr());
    cusolver!(desk, ormqr_size(side, op, m, columns, n, q, lda, tau, c, ldc), |work, size| {
        ormqr(side, op, m, columns, n, q, lda, tau, c, ldc, work, size)
    })?;
    if !is_wide {
        divide(desk, r, true, false, top(r.rows))?;
    }
    Ok(Ok(vec![top(x.rows)]))
}

/// Q keeps lengths, so a column of R is as long as the matrix's, and its diagonal element is what that column adds.
fn first_dependent_column(desk: &mut Desk, r: Matrix, rows: f64) -> Result<Option<u32>> {
    let (packed, size) = (desk.pack(r, true)?, desk.real_size());
    // What rounding leaves of a dependent column grows with the rows. Its bound would refuse much in single precision.
    let noise =
        if size == 4 { (16.0 + rows.sqrt()) * f64::from(f32::EPSILON) } else { (16.0 + rows) * f64::EPSILON };
    let parts = (r.size / size) as usize;
    let (mut address, mut left) = (packed.address, packed.rows as usize * parts);
    let mut numbers = std::collections::VecDeque::new();
    for column in 0..r.rows as usize {
        let wanted = (column + 1) * parts;
        if numbers.len() < wanted {
            let count = left.min(PIECE.max(wanted));
            numbers.extend(desk.read_reals(address, count)?);
            (address, left) = (address + count as u64 * size as u64, left - count);
        }
        let added = numbers.range(wanted - parts..wanted).fold(0.0, |sum: f64, &part| sum.hypot(part));
        // Measured against the diagonal element, so that no square underflows where it matters.
        let length = numbers.drain(..wanted).map(|part| (part / added).powi(2)).sum::<f64>().sqrt();
        if added == 0.0 || length * noise >= 1.0 {
            return Ok(Some(column as u32));
        }
    }
    Ok(None)
}
