//! cuBLAS handles, and what surrounds every routine.

use std::ffi::c_void;
use std::sync::Arc;

use mooring_driver::blas::sys::{cublasPointerMode_t::*, cublasStatus_t::*, *};
use mooring_driver::sys::CUresult::*;
use mooring_driver::Code;
use parking_lot::Mutex;

use crate::call::{put, require, try_in_context, Error, Result};
use crate::context::Context;
use crate::library::{Binding, Runs};
use crate::object::Object;
use crate::queue::Outcome;

#[derive(Default)]
struct Handle(Mutex<Settings>);

#[derive(Clone, Default)]
struct Settings {
    binding: Binding,
    workspace_bytes: usize,
    scalars_on_device: bool,
}

impl Object for Handle {
    const KIND: &'static str = "blas-handle";
}

fn row(name: &'static str, body: impl FnOnce(&Arc<Context>) -> Result) -> Code {
    let Err(Error { code, .. }) = try_in_context(name, body) else { return CUBLAS_STATUS_SUCCESS as Code };
    let statuses = [
        (CUDA_ERROR_INVALID_VALUE, CUBLAS_STATUS_INVALID_VALUE),
        (CUDA_ERROR_OUT_OF_MEMORY, CUBLAS_STATUS_ALLOC_FAILED),
        (CUDA_ERROR_NOT_SUPPORTED, CUBLAS_STATUS_NOT_SUPPORTED),
        (CUDA_ERROR_INVALID_HANDLE, CUBLAS_STATUS_NOT_INITIALIZED),
        (CUDA_ERROR_INVALID_CONTEXT, CUBLAS_STATUS_NOT_INITIALIZED),
    ];
    statuses.iter().find(|pair| pair.0 as Code == code).map_or(CUBLAS_STATUS_EXECUTION_FAILED, |pair| pair.1)
        as Code
}

/// Checks the arguments of one routine.
pub(crate) struct Call<'a> {
    pub context: &'a Context,
    scalars_on_device: bool,
}

/// Runs the routine `name`: `prepare` checks its arguments, and returns the work to enqueue.
pub(crate) fn routine<W: Fn(&Context) -> Outcome + Send + Sync + 'static>(
    name: &'static str,
    handle: cublasHandle_t,
    prepare: impl FnOnce(&Call) -> Result<W>,
) -> Code {
    row(name, |context| {
        let settings = context.objects.get::<Handle>(handle as u64)?.0.lock().clone();
        let work = prepare(&Call { context, scalars_on_device: settings.scalars_on_device })?;
        settings.binding.enqueue(context, settings.workspace_bytes, work)
    })
}

impl Call<'_> {
    /// The matrix at `address` that has `sizes` once `op` is applied to it.
    pub fn operand<T: Copy + Default>(
        &self,
        op: cublasOperation_t,
        address: *const c_void,
        [rows, columns]: [i64; 2],
        leading: i64,
    ) -> Result<Runs<T>> {
        require(op != cublasOperation_t::CUBLAS_OP_CONJG)?;
        let plain = op == cublasOperation_t::CUBLAS_OP_N;
        self.matrix(address, if plain { [rows, columns] } else { [columns, rows] }, leading)
    }

    pub fn matrix<T: Copy + Default>(
        &self,
        address: *const c_void,
        sizes: [i64; 2],
        leading: i64,
    ) -> Result<Runs<T>> {
        Runs::new(self.context, address as u64, sizes[0], sizes[1], leading)
    }

    pub fn vector<T: Copy + Default>(
        &self,
        address: *const c_void,
        length: i64,
        step: i64,
    ) -> Result<Runs<T>> {
        self.matrix(address, [1, length], step)
    }

    /// Where a reduction goes.
    pub fn result<T: Copy + Default>(&self, address: *const c_void) -> Result<Runs<T>> {
        self.require_mode(true)?;
        self.vector(address, 1, 1)
    }

    /// Reads alpha or beta.
    ///
    /// # Safety
    /// In the host pointer mode, `factor` is null or points to a `T`.
    pub unsafe fn factor<T: Copy>(&self, factor: *const c_void) -> Result<T> {
        self.require_mode(false)?;
        require(!factor.is_null() && factor.addr().is_multiple_of(size_of::<T>()))?;
        // SAFETY: the caller's contract.
        Ok(unsafe { factor.cast::<T>().read() })
    }

    fn require_mode(&self, on_device: bool) -> Result {
        let wrong =
            || Error::misuse(CUDA_ERROR_NOT_SUPPORTED, "the handle is in the wrong pointer mode".into());
        (self.scalars_on_device == on_device).then_some(()).ok_or_else(wrong)
    }
}

fn change(name: &'static str, handle: cublasHandle_t, change: impl FnOnce(&mut Settings)) -> Code {
    row(name, |context| {
        context.objects.get::<Handle>(handle as u64).map(|handle| change(&mut handle.0.lock()))
    })
}

pub(crate) unsafe extern "C" fn cublasCreate_v2(output: *mut cublasHandle_t) -> Code {
    row("cublasCreate_v2", |context| {
        require(!output.is_null())?;
        // SAFETY: the row's output.
        unsafe { put(output, context.objects.insert::<Handle>(Handle::default()) as cublasHandle_t) }
    })
}

pub(crate) extern "C" fn cublasDestroy_v2(handle: cublasHandle_t) -> Code {
    row("cublasDestroy_v2", |context| {
        context.objects.remove::<Handle>(handle as u64)?;
        context.synchronize_device()
    })
}

/// As in cuBLAS, this also forgets the workspace.
pub(crate) extern "C" fn cublasSetStream_v2(handle: cublasHandle_t, stream: cudaStream_t) -> Code {
    change("cublasSetStream_v2", handle, |settings| {
        settings.binding = Binding { stream: stream as u64, workspace: None };
    })
}

pub(crate) extern "C" fn cublasSetWorkspace_v2(
    handle: cublasHandle_t,
    workspace: *mut c_void,
    bytes: usize,
) -> Code {
    change("cublasSetWorkspace_v2", handle, |settings| {
        settings.binding.workspace = (bytes > 0).then_some(workspace as u64);
        settings.workspace_bytes = bytes;
    })
}

pub(crate) extern "C" fn cublasSetPointerMode_v2(handle: cublasHandle_t, mode: cublasPointerMode_t) -> Code {
    change("cublasSetPointerMode_v2", handle, |settings| {
        settings.scalars_on_device = mode == CUBLAS_POINTER_MODE_DEVICE;
    })
}

/// A math mode only permits lower precision, which the emulator never needs.
pub(crate) extern "C" fn cublasSetMathMode(handle: cublasHandle_t, _mode: cublasMath_t) -> Code {
    change("cublasSetMathMode", handle, |_| ())
}
