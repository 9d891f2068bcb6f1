//! cuFFT in software, for packed data. A complex-to-real transform always spoils its input, as cuFFT's may.

mod transform;

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::Arc;

use mooring_driver::fft::sys::{cudaStream_t, cufftHandle, cufftResult_t::*, cufftType, cufftType_t::*};
use mooring_driver::fft::{FORWARD, INVERSE};
use mooring_driver::sys::CUresult::*;
use mooring_driver::{Code, Fft};
use parking_lot::Mutex;
use rustfft::num_complex::{Complex, Complex64};
use rustfft::num_traits::{AsPrimitive, Float};
use rustfft::FftDirection;

use crate::call::{put, require, try_in_context, Error, Result};
use crate::context::Context;
use crate::library::{Binding, Runs};
use crate::object::Object;
use crate::queue::Outcome;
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

#[derive(Default)]
struct Plan(Mutex<Settings>);

#[derive(Clone, Default)]
struct Settings {
    binding: Binding,
    needs_work_area: bool,
    shape: Option<Shape>,
}

#[derive(Clone)]
struct Shape {
    kind: cufftType,
    sizes: Vec<usize>,
    /// The values in all signals, and in all their half spectra.
    whole: i64,
    half: i64,
}

impl Object for Plan {
    const KIND: &'static str = "fft-plan";
}

/// A plan's handle is an `int`, which is too small for an object's. These are the last number given out, and
/// the objects' handles by number.
static NUMBERS: Mutex<(cufftHandle, BTreeMap<cufftHandle, u64>)> = Mutex::new((0, BTreeMap::new()));

impl Shape {
    fn work_bytes(&self) -> usize {
        self.whole as usize * size_of::<Complex<f32>>()
    }
}

fn row(name: &'static str, body: impl FnOnce(&Arc<Context>) -> Result) -> Code {
    let result = match try_in_context(name, body).map_err(|error| error.code) {
        Ok(()) => CUFFT_SUCCESS,
        Err(code) if code == CUDA_ERROR_INVALID_VALUE as Code => CUFFT_INVALID_VALUE,
        Err(code) if code == CUDA_ERROR_OUT_OF_MEMORY as Code => CUFFT_ALLOC_FAILED,
        Err(code) if code == CUDA_ERROR_INVALID_HANDLE as Code => CUFFT_INVALID_PLAN,
        Err(_) => CUFFT_EXEC_FAILED,
    };
    result as Code
}

fn with_plan(
    name: &'static str,
    plan: cufftHandle,
    body: impl FnOnce(&Context, &mut Settings) -> Result,
) -> Code {
    row(name, |context| {
        let handle = NUMBERS.lock().1.get(&plan).copied().unwrap_or(0);
        body(context, &mut context.objects.get::<Plan>(handle)?.0.lock())
    })
}

unsafe extern "C" fn cufftCreate(output: *mut cufftHandle) -> Code {
    row("cufftCreate", |context| {
        require(!output.is_null())?;
        let (last, handles) = &mut *NUMBERS.lock();
        *last = last.checked_add(1).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        handles.insert(*last, context.objects.insert::<Plan>(Plan::default()));
        // SAFETY: the row's output.
        unsafe { put(output, *last) }
    })
}

extern "C" fn cufftDestroy(plan: cufftHandle) -> Code {
    row("cufftDestroy", |context| {
        let handle = NUMBERS.lock().1.remove(&plan).unwrap_or(0);
        context.objects.remove::<Plan>(handle)?;
        context.synchronize_device()
    })
}

extern "C" fn cufftSetAutoAllocation(plan: cufftHandle, allocate: c_int) -> Code {
    with_plan("cufftSetAutoAllocation", plan, |_, settings| {
        settings.needs_work_area = allocate == 0;
        require(settings.shape.is_none())
    })
}

extern "C" fn cufftSetWorkArea(plan: cufftHandle, work: *mut c_void) -> Code {
    with_plan("cufftSetWorkArea", plan, |_, settings| {
        settings.binding.workspace = Some(work as u64);
        require(settings.shape.is_some())
    })
}

extern "C" fn cufftSetStream(plan: cufftHandle, stream: cudaStream_t) -> Code {
    with_plan("cufftSetStream", plan, |_, settings| {
        settings.binding.stream = stream as u64;
        Ok(())
    })
}

/// Without embeddings, cuFFT ignores the strides and distances.
unsafe extern "C" fn cufftMakePlanMany64(
    plan: cufftHandle,
    rank: c_int,
    sizes: *mut i64,
    input_embedding: *mut i64,
    _: i64,
    _: i64,
    output_embedding: *mut i64,
    _: i64,
    _: i64,
    kind: cufftType,
    count: i64,
    work_bytes: *mut usize,
) -> Code {
    with_plan("cufftMakePlanMany64", plan, |_, settings| {
        require(settings.shape.is_none() && (1..=3).contains(&rank) && !sizes.is_null() && count > 0)?;
        require(input_embedding.is_null() && output_embedding.is_null())?;
        // SAFETY: the row's array of `rank` sizes.
        let sizes = unsafe { std::slice::from_raw_parts(sizes, rank as usize) };
        let whole = sizes.iter().try_fold(count, |total, &size| total.checked_mul(size).filter(|_| size > 0));
        let (whole, width) = (whole.ok_or(CUDA_ERROR_INVALID_VALUE)?, sizes[sizes.len() - 1]);
        let sizes = sizes.iter().map(|&size| size as usize).collect();
        let shape =
            settings.shape.insert(Shape { kind, sizes, whole, half: whole / width * (width / 2 + 1) });
        // SAFETY: the row's output.
        unsafe { put(work_bytes, shape.work_bytes()) }
    })
}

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
        if settings.needs_work_area && settings.binding.workspace.is_none() {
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
