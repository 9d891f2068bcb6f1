//! Singular values and Hermitian eigenvalues, each with or without vectors.

use std::ffi::c_schar;

use mooring_driver::solver::Vectors;

use super::desk::{cusolver, sizes, Desk};
use super::systems::fill;
use super::Answer;
use crate::runtime::base::error::{Error, Kind, Result};

fn require_convergence(desk: &Desk, info: u32) -> Result<()> {
    let routine = desk.call.request.routine;
    match info {
        0 => Ok(()),
        _ => Err(Error::new(
            Kind::Cuda,
            format!("{routine:?}: the iteration did not converge for this matrix."),
        )),
    }
}

pub(super) fn svd(desk: &mut Desk) -> Result<Answer> {
    let [given, values, u, _] = desk.call.matrices;
    // cuSOLVER takes no wide matrix. If aᵀ = U·S·Vᴴ, then a = (Vᴴ)ᵀ·S·Uᵀ.
    let is_wide = given.rows < given.columns;
    let a = desk.take_in(if is_wide { given.transposed() } else { given }, false)?;
    let (job, vectors) = if u.is_empty() { (b'N' as c_schar, 0) } else { (b'S' as c_schar, a.columns) };
    let (left, right) = (desk.allocate(a.rows, vectors, a.size)?, desk.allocate(a.columns, vectors, a.size)?);
    let (values, unconverged) =
        (desk.allocate(a.columns, 1, values.size)?, desk.allocate(a.columns, 1, values.size)?);
    let [m, n, lda] = sizes(a);
    let [pa, s, u, vh, rest] = [a, values, left, right, unconverged].map(|matrix| matrix.as_ptr());
    let info = cusolver!(desk, gesvd_size(m, n), |work, size| {
        gesvd(job, job, m, n, pa, lda, s, u, m, vh, n, work, size, rest)
    })?;
    require_convergence(desk, info)?;
    Ok(Ok(if is_wide {
        vec![values, right.transposed(), left.transposed()]
    } else {
        vec![values, left, right]
    }))
}

pub(super) fn eigen(desk: &mut Desk) -> Result<Answer> {
    let [a, values, vectors, _] = desk.call.matrices;
    let (a, values) = (desk.take_in(a, true)?, desk.allocate(a.rows, 1, values.size)?);
    let job = if vectors.is_empty() {
        Vectors::CUSOLVER_EIG_MODE_NOVECTOR
    } else {
        Vectors::CUSOLVER_EIG_MODE_VECTOR
    };
    let (fill, [n, _, lda]) = (fill(desk), sizes(a));
    let info = cusolver!(desk, syevd_size(job, fill, n, a.as_ptr(), lda, values.as_ptr()), |work, size| {
        syevd(job, fill, n, a.as_ptr(), lda, values.as_ptr(), work, size)
    })?;
    require_convergence(desk, info)?;
    Ok(Ok(if vectors.is_empty() { vec![values] } else { vec![values, a] }))
}
