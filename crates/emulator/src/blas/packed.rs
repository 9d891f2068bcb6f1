//! Triangles that are stored column after column, with no gaps.

use std::ffi::c_int;

use mooring_driver::blas::sys::{cublasFillMode_t as Fill, cublasHandle_t as Handle};
use mooring_driver::Code;

use super::dense::in_triangle;
use super::handle::{routine, Call};
use super::number::Number;
use super::vectors::{In, Out};
use crate::call::Result;
use crate::context::Context;
use crate::library::Runs;

fn both_forms<T: Number>(call: &Call, n: c_int, a: In, lda: c_int, packed: In) -> Result<[Runs<T>; 2]> {
    let n = i64::from(n);
    Ok([call.matrix(a, [n, n], lda.into())?, call.vector(packed, n * (n + 1) / 2, 1)?])
}

/// The places of a triangle's elements among those of the whole matrix.
fn places(fill: Fill, n: c_int) -> impl Iterator<Item = usize> {
    let n = n as usize;
    (0..n * n).filter(move |at| in_triangle(fill, at % n, at / n))
}

pub(crate) extern "C" fn trttp<T: Number>(
    handle: Handle,
    fill: Fill,
    n: c_int,
    a: In,
    lda: c_int,
    packed: Out,
) -> Code {
    routine("cublasTrttp", handle, |call| {
        let [a, packed] = both_forms::<T>(call, n, a, lda, packed)?;
        Ok(move |_: &Context| {
            let whole = a.load()?;
            packed.store(&places(fill, n).map(|at| whole[at]).collect::<Vec<_>>())
        })
    })
}

pub(crate) extern "C" fn tpttr<T: Number>(
    handle: Handle,
    fill: Fill,
    n: c_int,
    packed: In,
    a: Out,
    lda: c_int,
) -> Code {
    routine("cublasTpttr", handle, |call| {
        let [a, packed] = both_forms::<T>(call, n, a, lda, packed)?;
        Ok(move |_: &Context| {
            let mut whole = vec![T::default(); a.length * a.count];
            places(fill, n).zip(packed.load()?).for_each(|(at, value)| whole[at] = value);
            a.store_where(&whole, |row, column| in_triangle(fill, row, column))
        })
    })
}
