//! cuFFT in software, for packed data. A complex-to-real transform always spoils its input, as cuFFT's may.

mod plan;
mod transform;

use std::ffi::c_int;

use mooring_driver::fft::sys::{cufftHandle, cufftType, cufftType_t::*};
use mooring_driver::fft::{FORWARD, INVERSE};
use mooring_driver::sys::CUresult::*;
use mooring_driver::{Code, Fft};

use rustfft::num_complex::{Complex, Complex64};
use rustfft::num_traits::{AsPrimitive, Float};
use rustfft::FftDirection;

use crate::call::{require, Error, Result};
use crate::context::Context;
use crate::library::Runs;

use crate::queue::Outcome;
use plan::*;
use transform::{complete, halve, transform};

/// The cuFFT of the emulated devices.
pub fn fft() -> &'static Fft {
    &FFT
}

static FFT: Fft = Fft {
    cufftCreate,
    cufftDestroy,
    cufftSetAutoAllocation,
    cufftMakePlanMany64,
    cufftSetWorkArea,
    cufftSetStream,
    cufftExecC2C: complex::<f32, _>,
    cufftExecR2C: from_real::<f32, _>,
    cufftExecC2R: to_real::<f32, _>,
    cufftExecZ2Z: complex::<f64, _>,
    cufftExecD2Z: from_real::<f64, _>,
    cufftExecZ2D: to_real::<f64, _>,
};

trait Real: Float + Default + AsPrimitive<f64> + Send + Sync {
    /// The kinds of plan: complex, from real and to real.
    const KINDS: [cufftType; 3];

    fn nearest(value: f64) -> Self;
}

impl Real for f32 {
    const KINDS: [cufftType; 3] = [CUFFT_C2C, CUFFT_R2C, CUFFT_C2R];

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const KINDS: [cufftType; 3] = [CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D];

    fn nearest(value: f64) -> Self {
        value
    }
}

fn widen<R: Real>(values: Vec<Complex<R>>) -> Vec<Complex64> {
    values.into_iter().map(|z| Complex::new(z.re.as_(), z.im.as_())).collect()
}

fn narrow<R: Real>(values: Vec<Complex64>) -> Vec<Complex<R>> {
    values.into_iter().map(|z| Complex::new(R::nearest(z.re), R::nearest(z.im))).collect()
}

/// Checks a transform of `R`s at two addresses, and enqueues the work that `prepare` returns.
fn execute<R: Real, W: Fn(&Context) -> Outcome + Send + Sync + 'static>(
    plan: cufftHandle,
    kind: cufftType,
    addresses: [u64; 2],
    prepare: impl FnOnce(&Context, Shape) -> Result<W>,
) -> Code {
    with_plan("cufftExec", plan, |context, settings| {
        let shape =
            settings.shape.clone().filter(|shape| shape.kind == kind).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        // Real data too must be aligned as complex data is. Real transforms in place need padded rows.
        require(addresses.iter().all(|address| address.is_multiple_of(size_of::<Complex<R>>() as u64)))?;
        require(addresses[0] != addresses[1] || kind == R::KINDS[0])?;
        if settings.needs_work_area && shape.work_bytes() > 0 && settings.binding.workspace.is_none() {
            return Err(Error::misuse(CUDA_ERROR_INVALID_VALUE, "the plan has no work area".into()));
        }
        settings.binding.enqueue(context, shape.work_bytes(), prepare(context, shape)?)
    })
}

extern "C" fn complex<R: Real, C>(
    plan: cufftHandle,
    input: *mut C,
    output: *mut C,
    direction: c_int,
) -> Code {
    execute::<R, _>(plan, R::KINDS[0], [input as u64, output as u64], |context, shape| {
        require(direction == FORWARD || direction == INVERSE)?;
        let direction = if direction == FORWARD { FftDirection::Forward } else { FftDirection::Inverse };
        let input = Runs::contiguous(context, input as u64, shape.whole)?;
        let output = Runs::contiguous(context, output as u64, shape.whole)?;
        Ok(move |_: &Context| {
            let mut values = widen::<R>(input.load()?);
            transform(&mut values, &shape.sizes, direction);
            output.store(&narrow::<R>(values))
        })
    })
}

extern "C" fn from_real<R: Real, C>(plan: cufftHandle, input: *mut R, output: *mut C) -> Code {
    execute::<R, _>(plan, R::KINDS[1], [input as u64, output as u64], |context, shape| {
        let input = Runs::<R>::contiguous(context, input as u64, shape.whole)?;
        let output = Runs::contiguous(context, output as u64, shape.half)?;
        Ok(move |_: &Context| {
            let mut values: Vec<Complex64> = input.load()?.into_iter().map(|x| x.as_().into()).collect();
            transform(&mut values, &shape.sizes, FftDirection::Forward);
            output.store(&narrow::<R>(halve(&values, shape.sizes[shape.sizes.len() - 1])))
        })
    })
}

extern "C" fn to_real<R: Real, C>(plan: cufftHandle, input: *mut C, output: *mut R) -> Code {
    execute::<R, _>(plan, R::KINDS[2], [input as u64, output as u64], |context, shape| {
        let input = Runs::contiguous(context, input as u64, shape.half)?;
        let output = Runs::<R>::contiguous(context, output as u64, shape.whole)?;
        Ok(move |_: &Context| {
            let mut values = complete(&widen::<R>(input.load()?), &shape.sizes);
            transform(&mut values, &shape.sizes, FftDirection::Inverse);
            input.store(&vec![Complex::new(R::nan(), R::nan()); shape.half as usize])?;
            output.store(&values.into_iter().map(|z| R::nearest(z.re)).collect::<Vec<_>>())
        })
    })
}
