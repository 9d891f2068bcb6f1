//! Batched LU factorisation and solution. The arrays of matrix addresses are in device memory.

use std::ffi::c_int;

use mooring_driver::blas::sys::{cublasDiagType_t::*, cublasHandle_t as Handle, cublasOperation_t as Op};
use mooring_driver::Code;

use super::dense::{largest, Dense};
use super::handle::routine;
use super::number::Number;
use super::vectors::{In, Out};
use crate::call::{put, require};
use crate::context::Context;
use crate::library::Runs;
use crate::queue::Fault;

/// The matrices whose addresses `list` holds when the work runs.
fn matrices<T: Number>(
    context: &Context,
    list: &Runs<u64>,
    sizes: [c_int; 3],
) -> Result<Vec<Runs<T>>, Fault> {
    let [rows, columns, leading] = sizes.map(i64::from);
    let matrix = |address| {
        Runs::new(context, address, rows, columns, leading)
            .map_err(|_| Fault::illegal_address(format!("a batch names a matrix at {address:#x}")))
    };
    list.load()?.into_iter().map(matrix).collect()
}

/// Factors `a` with row exchanges. Returns the first column without a pivot, counted from one, or zero.
pub(crate) fn factor<T: Number>(a: &mut Dense<T>, pivots: &mut Vec<c_int>) -> c_int {
    let (n, mut singular) = (a.rows, 0);
    for k in 0..n {
        let pivot = k + largest(&a.values[k * n + k..(k + 1) * n]);
        pivots.push(pivot as c_int + 1);
        if a[[pivot, k]].is_zero() {
            singular = if singular == 0 { k as c_int + 1 } else { singular };
            continue;
        }
        a.swap_rows(k, pivot);
        for i in k + 1..n {
            a[[i, k]] = a[[i, k]] / a[[k, k]];
            (k + 1..n).for_each(|j| a[[i, j]] = a[[i, j]] - a[[i, k]] * a[[k, j]]);
        }
    }
    singular
}

/// Replaces `x` with the solution for it, given what [`factor`] has left.
pub(crate) fn solve<T: Number>(op: Op, factors: Dense<T>, pivots: &[c_int], x: &mut Dense<T>) {
    let (factors, exchanges) =
        (factors.apply(op), pivots.iter().map(|&pivot| pivot as usize - 1).enumerate());
    if op == Op::CUBLAS_OP_N {
        exchanges.for_each(|(row, pivot)| x.swap_rows(row, pivot));
        x.substitute(&factors, true, CUBLAS_DIAG_UNIT);
        x.substitute(&factors, false, CUBLAS_DIAG_NON_UNIT);
    } else {
        x.substitute(&factors, true, CUBLAS_DIAG_NON_UNIT);
        x.substitute(&factors, false, CUBLAS_DIAG_UNIT);
        exchanges.rev().for_each(|(row, pivot)| x.swap_rows(row, pivot));
    }
}

pub(crate) extern "C" fn getrf<T: Number>(
    handle: Handle,
    n: c_int,
    a: *const Out,
    lda: c_int,
    pivots: *mut c_int,
    info: *mut c_int,
    count: c_int,
) -> Code {
    routine("cublasGetrf", handle, |call| {
        require(lda >= n.max(1))?;
        let pivots = call.vector(pivots.cast(), i64::from(n) * i64::from(count), 1)?;
        let (a, info) = (call.vector(a.cast(), count.into(), 1)?, call.vector(info.cast(), count.into(), 1)?);
        Ok(move |context: &Context| {
            let (mut exchanges, mut outcomes) = (Vec::new(), Vec::new());
            for a in matrices::<T>(context, &a, [n, n, lda])? {
                let mut factors = a.dense()?;
                outcomes.push(factor(&mut factors, &mut exchanges));
                a.store(&factors.values)?;
            }
            pivots.store(&exchanges)?;
            info.store(&outcomes)
        })
    })
}

pub(crate) unsafe extern "C" fn getrs<T: Number>(
    handle: Handle,
    op: Op,
    n: c_int,
    columns: c_int,
    a: *const In,
    lda: c_int,
    pivots: *const c_int,
    b: *const Out,
    ldb: c_int,
    host_info: *mut c_int,
    count: c_int,
) -> Code {
    routine("cublasGetrs", handle, |call| {
        require(n > 0 && lda >= n && ldb >= n && op != Op::CUBLAS_OP_CONJG)?;
        let pivots = call.vector::<c_int>(pivots.cast(), i64::from(n) * i64::from(count), 1)?;
        let (a, b) = (call.vector(a.cast(), count.into(), 1)?, call.vector(b.cast(), count.into(), 1)?);
        // SAFETY: the row's output, which is on the host.
        unsafe { put(host_info, 0) }?;
        Ok(move |context: &Context| {
            let (a, b) =
                (matrices::<T>(context, &a, [n, n, lda])?, matrices(context, &b, [n, columns, ldb])?);
            a.iter().zip(&b).zip(pivots.load()?.chunks(n as usize)).try_for_each(|((a, b), pivots)| {
                let mut x = b.dense()?;
                solve(op, a.dense()?, pivots, &mut x);
                b.store(&x.values)
            })
        })
    })
}
