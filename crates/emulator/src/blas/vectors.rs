//! Level 1.

use std::ffi::c_void;

use mooring_driver::blas::sys::cublasHandle_t as Handle;
use mooring_driver::Code;
use rustfft::num_traits::{Float, NumCast, ToPrimitive};

use super::dense::largest;
use super::handle::routine;
use super::number::Number;
use crate::context::Context;
use crate::queue::Outcome;

pub(crate) type In = *const c_void;
pub(crate) type Out = *mut c_void;

pub(crate) unsafe extern "C" fn axpy<T: Number>(
    handle: Handle,
    n: i64,
    alpha: In,
    x: In,
    incx: i64,
    y: Out,
    incy: i64,
) -> Code {
    routine("cublasAxpy", handle, |call| {
        // SAFETY: the row's factor.
        let alpha: T = unsafe { call.factor(alpha) }?;
        let (x, y) = (call.vector::<T>(x, n, incx)?, call.vector::<T>(y, n, incy)?);
        Ok(move |_: &Context| {
            if alpha.is_zero() {
                return Ok(());
            }
            y.store(&x.load()?.into_iter().zip(y.load()?).map(|(x, y)| alpha * x + y).collect::<Vec<_>>())
        })
    })
}

pub(crate) unsafe extern "C" fn scal<T: Number>(
    handle: Handle,
    n: i64,
    alpha: In,
    x: Out,
    incx: i64,
) -> Code {
    routine("cublasScal", handle, |call| {
        // SAFETY: the row's factor.
        let alpha: T = unsafe { call.factor(alpha) }?;
        let x = call.vector::<T>(x, n, incx)?;
        Ok(move |_: &Context| x.store(&x.load()?.into_iter().map(|x| alpha * x).collect::<Vec<_>>()))
    })
}

pub(crate) extern "C" fn copy<T: Number>(
    handle: Handle,
    n: i64,
    x: In,
    incx: i64,
    y: Out,
    incy: i64,
) -> Code {
    routine("cublasCopy", handle, |call| {
        let (x, y) = (call.vector::<T>(x, n, incx)?, call.vector::<T>(y, n, incy)?);
        Ok(move |_: &Context| y.store(&x.load()?))
    })
}

pub(crate) extern "C" fn swap<T: Number>(
    handle: Handle,
    n: i64,
    x: Out,
    incx: i64,
    y: Out,
    incy: i64,
) -> Code {
    routine("cublasSwap", handle, |call| {
        let (x, y) = (call.vector::<T>(x, n, incx)?, call.vector::<T>(y, n, incy)?);
        Ok(move |_: &Context| {
            let old_x = x.load()?;
            x.store(&y.load()?)?;
            y.store(&old_x)
        })
    })
}

/// Adds in pairs, as a GPU does, so that the error grows with the logarithm of the length.
fn sum<T: Number>(values: &[T]) -> T {
    if values.len() <= 32 {
        return values.iter().fold(T::zero(), |sum, &value| sum + value);
    }
    let (left, right) = values.split_at(values.len() / 2);
    sum(left) + sum(right)
}

pub(crate) extern "C" fn dot<T: Number, const CONJUGATE: bool>(
    handle: Handle,
    n: i64,
    x: In,
    incx: i64,
    y: In,
    incy: i64,
    result: Out,
) -> Code {
    routine("cublasDot", handle, |call| {
        let (x, y, result) =
            (call.vector::<T>(x, n, incx)?, call.vector::<T>(y, n, incy)?, call.result(result)?);
        Ok(move |_: &Context| {
            let product = |(x, y): (T, T)| if CONJUGATE { x.conj() * y } else { x * y };
            result.store(&[sum(&x.load()?.into_iter().zip(y.load()?).map(product).collect::<Vec<_>>())])
        })
    })
}

fn reduce<T: Number, R: Copy + Default + 'static>(
    name: &'static str,
    handle: Handle,
    (n, x, incx): (i64, In, i64),
    result: Out,
    reduction: fn(&[T]) -> R,
) -> Code {
    routine(name, handle, |call| {
        let (x, result) = (call.vector::<T>(x, n, incx)?, call.result(result)?);
        Ok(move |_: &Context| -> Outcome { result.store(&[reduction(&x.load()?)]) })
    })
}

/// Folds the magnitudes of all real and imaginary parts, in double precision.
fn fold_parts<T: Number>(x: &[T], add: fn(f64, f64) -> f64) -> T::Real {
    let parts = x.iter().flat_map(|x| [x.re(), x.im()]);
    let total = parts.map(|part| part.to_f64().unwrap_or(f64::NAN).abs()).fold(0.0, add);
    NumCast::from(total).unwrap_or(T::Real::infinity())
}

pub(crate) extern "C" fn nrm2<T: Number>(handle: Handle, n: i64, x: In, incx: i64, result: Out) -> Code {
    reduce("cublasNrm2", handle, (n, x, incx), result, |x: &[T]| fold_parts(x, f64::hypot))
}

pub(crate) extern "C" fn asum<T: Number>(handle: Handle, n: i64, x: In, incx: i64, result: Out) -> Code {
    reduce("cublasAsum", handle, (n, x, incx), result, |x: &[T]| fold_parts(x, |sum, part| sum + part))
}

/// Counts from one, and gives zero for an empty vector.
pub(crate) extern "C" fn iamax<T: Number>(
    handle: Handle,
    n: i64,
    x: In,
    incx: i64,
    result: *mut i64,
) -> Code {
    reduce("cublasIamax", handle, (n, x, incx), result.cast(), |x: &[T]| (largest(x) + 1).min(x.len()) as i64)
}
