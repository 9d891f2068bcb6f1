//! cuFFT plans, and what surrounds every row.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::Arc;

use mooring_driver::fft::sys::{cudaStream_t, cufftHandle, cufftResult_t::*, cufftType};
use mooring_driver::sys::CUresult::*;
use mooring_driver::Code;
use parking_lot::Mutex;
use rustfft::num_complex::Complex;

use crate::call::{put, require, try_in_context, Result};
use crate::context::Context;
use crate::library::Binding;
use crate::object::Object;

#[derive(Default)]
struct Plan(Mutex<Settings>);

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub binding: Binding,
    pub needs_work_area: bool,
    pub shape: Option<Shape>,
}

#[derive(Clone)]
pub(super) struct Shape {
    pub kind: cufftType,
    pub sizes: Vec<usize>,
    /// The values in all signals, and in all their half spectra.
    pub whole: i64,
    pub half: i64,
}

impl Object for Plan {
    const KIND: &'static str = "fft-plan";
}

/// A plan's handle is an `int`, which is too small for an object's. These are the last number given out, and
/// the objects' handles by number.
static NUMBERS: Mutex<(cufftHandle, BTreeMap<cufftHandle, u64>)> = Mutex::new((0, BTreeMap::new()));

impl Shape {
    /// The smallest transforms need none, as many of cuFFT's do not.
    pub fn work_bytes(&self) -> usize {
        if self.whole <= 2 {
            return 0;
        }
        self.whole as usize * size_of::<Complex<f32>>()
    }
}

fn row(name: &'static str, body: impl FnOnce(&Arc<Context>) -> Result) -> Code {
    let result = match try_in_context(name, body).map_err(|error| error.code) {
        Ok(()) => CUFFT_SUCCESS,
        Err(code) if code == CUDA_ERROR_INVALID_VALUE as Code => CUFFT_INVALID_VALUE,
        Err(code) if code == CUDA_ERROR_OUT_OF_MEMORY as Code => CUFFT_ALLOC_FAILED,
        Err(code) if code == CUDA_ERROR_INVALID_HANDLE as Code => CUFFT_INVALID_PLAN,
        // Only a test injects these: a library that cuFFT needs is missing, or has failed.
        Err(code @ 17..=19) => return code,
        Err(_) => CUFFT_EXEC_FAILED,
    };
    result as Code
}

pub(super) fn with_plan(
    name: &'static str,
    plan: cufftHandle,
    body: impl FnOnce(&Context, &mut Settings) -> Result,
) -> Code {
    row(name, |context| {
        let handle = NUMBERS.lock().1.get(&plan).copied().unwrap_or(0);
        body(context, &mut context.objects.get::<Plan>(handle)?.0.lock())
    })
}

pub(super) unsafe extern "C" fn cufftCreate(output: *mut cufftHandle) -> Code {
    row("cufftCreate", |context| {
        require(!output.is_null())?;
        let (last, handles) = &mut *NUMBERS.lock();
        *last = last.checked_add(1).ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
        handles.insert(*last, context.objects.insert::<Plan>(Plan::default()));
        // SAFETY: the row's output.
        unsafe { put(output, *last) }
    })
}

pub(super) extern "C" fn cufftDestroy(plan: cufftHandle) -> Code {
    row("cufftDestroy", |context| {
        let handle = NUMBERS.lock().1.remove(&plan).unwrap_or(0);
        context.objects.remove::<Plan>(handle)?;
        context.synchronize_device()
    })
}

pub(super) extern "C" fn cufftSetAutoAllocation(plan: cufftHandle, allocate: c_int) -> Code {
    with_plan("cufftSetAutoAllocation", plan, |_, settings| {
        settings.needs_work_area = allocate == 0;
        require(settings.shape.is_none())
    })
}

pub(super) extern "C" fn cufftSetWorkArea(plan: cufftHandle, work: *mut c_void) -> Code {
    with_plan("cufftSetWorkArea", plan, |_, settings| {
        settings.binding.workspace = Some(work as u64);
        require(settings.shape.is_some())
    })
}

pub(super) extern "C" fn cufftSetStream(plan: cufftHandle, stream: cudaStream_t) -> Code {
    with_plan("cufftSetStream", plan, |_, settings| {
        settings.binding.stream = stream as u64;
        Ok(())
    })
}

/// Without embeddings, cuFFT ignores the strides and distances.
pub(super) unsafe extern "C" fn cufftMakePlanMany64(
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
