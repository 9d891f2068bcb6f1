//! cuSOLVER handles, work areas, and what surrounds every routine.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use mooring_driver::solver::sys::{cudaStream_t, cusolverStatus_t::*};
use mooring_driver::solver::{Fill, Handle, Op, Side, Vectors};
use mooring_driver::sys::CUresult::*;
use mooring_driver::Code;

use crate::blas::vectors::{In, Out};
use crate::call::{put, require, try_in_context, Error, Result};
use crate::context::Context;
use crate::library::{Binding, Runs};
use crate::object::Object;
use crate::queue::Fault;

/// What every routine asks for as its work area, in elements. It only holds a mark.
pub(super) const WORK: c_int = 64;

#[derive(Default)]
struct Settings {
    stream: AtomicU64,
}

impl Object for Settings {
    const KIND: &'static str = "solver-handle";
}

fn row(name: &'static str, body: impl FnOnce(&Arc<Context>) -> Result) -> Code {
    let Err(Error { code, .. }) = try_in_context(name, body) else { return CUSOLVER_STATUS_SUCCESS as Code };
    let statuses = [
        (CUDA_ERROR_INVALID_VALUE, CUSOLVER_STATUS_INVALID_VALUE),
        (CUDA_ERROR_OUT_OF_MEMORY, CUSOLVER_STATUS_ALLOC_FAILED),
        (CUDA_ERROR_INVALID_HANDLE, CUSOLVER_STATUS_NOT_INITIALIZED),
        (CUDA_ERROR_INVALID_CONTEXT, CUSOLVER_STATUS_NOT_INITIALIZED),
    ];
    statuses
        .iter()
        .find(|pair| pair.0 as Code == code)
        .map_or(CUSOLVER_STATUS_EXECUTION_FAILED, |pair| pair.1) as Code
}

/// What every routine takes.
pub(super) struct Common {
    pub handle: Handle,
    /// The work area and its number of elements.
    pub work: Option<(Out, c_int)>,
    pub info: *mut c_int,
    /// Whether the call returns only once its stream has run it.
    pub waits: bool,
}

/// Runs the routine `name` for elements of `T`: `prepare` checks its arguments, and returns the work, which gives `info`.
pub(super) fn routine<T, W: Fn() -> std::result::Result<c_int, Fault> + Send + Sync + 'static>(
    name: &'static str,
    Common { handle, work, info, waits }: Common,
    prepare: impl FnOnce(&Context) -> Result<W>,
) -> Code {
    row(name, |context| {
        let stream = context.objects.get::<Settings>(handle as u64)?.stream.load(Relaxed);
        require(work.is_none_or(|(_, size)| size >= WORK))?;
        let (compute, info) = (prepare(context)?, Runs::contiguous(context, info as u64, 1)?);
        let binding = Binding { stream, workspace: work.map(|(address, _)| address as u64) };
        binding.enqueue(context, WORK as usize * size_of::<T>(), move |_| info.store(&[compute()?]))?;
        if waits {
            context.stream(stream as _)?.synchronize()?;
        }
        Ok(())
    })
}

pub(super) unsafe extern "C" fn cusolverDnCreate(output: *mut Handle) -> Code {
    row("cusolverDnCreate", |context| {
        require(!output.is_null())?;
        // SAFETY: the row's output.
        unsafe { put(output, context.objects.insert::<Settings>(Settings::default()) as Handle) }
    })
}

pub(super) extern "C" fn cusolverDnDestroy(handle: Handle) -> Code {
    row("cusolverDnDestroy", |context| {
        context.objects.remove::<Settings>(handle as u64)?;
        context.synchronize_device()
    })
}

pub(super) extern "C" fn cusolverDnSetStream(handle: Handle, stream: cudaStream_t) -> Code {
    row("cusolverDnSetStream", |context| {
        context.objects.get::<Settings>(handle as u64).map(|found| found.stream.store(stream as u64, Relaxed))
    })
}

/// Defines rows that give the size of a work area.
macro_rules! sizes {
    ($($name:ident($($ty:ty),*);)*) => {$(
        pub(super) unsafe extern "C" fn $name(handle: Handle, $(_: $ty,)* size: *mut c_int) -> Code {
            row("cusolverDnBufferSize", |context| {
                context.objects.get::<Settings>(handle as u64)?;
                // SAFETY: the row's output.
                unsafe { put(size, WORK) }
            })
        }
    )*};
}

sizes! {
    matrix_size(c_int, c_int, Out, c_int);
    potrf_size(Fill, c_int, Out, c_int);
    ormqr_size(Side, Op, c_int, c_int, c_int, In, c_int, In, In, c_int);
    gesvd_size(c_int, c_int);
    syevd_size(Vectors, Fill, c_int, In, c_int, In);
}
