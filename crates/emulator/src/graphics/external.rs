//! A device's identity, buffers in imported memory, and imported semaphores, which are a number in shared pages.

use std::ffi::{c_char, c_uint};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::Arc;

use mooring_driver::graphics::{Counter, Watcher};
use mooring_driver::sys::{CUresult::*, *};
use mooring_driver::Code;
use mooring_pages as pages;

use crate::call::{in_context, put, require, returning, Result};
use crate::context::{about_device, Context};
use crate::mapping::External;
use crate::memory::ALLOCATION;
use crate::object::Object;
use crate::queue::Step;

pub(crate) unsafe extern "C" fn cuDeviceGetUuid_v2(output: *mut CUuuid, device: CUdevice) -> Code {
    about_device("cuDeviceGetUuid_v2", device, |device| {
        let mut uuid = *b"Mooring emulator";
        uuid[7] = device.ordinal as u8;
        // SAFETY: the row's output.
        unsafe { put(output.cast(), uuid) }
    })
}

pub(crate) extern "C" fn cuDeviceGetLuid(
    _luid: *mut c_char,
    _node_mask: *mut c_uint,
    device: CUdevice,
) -> Code {
    about_device("cuDeviceGetLuid", device, |_| Err(CUDA_ERROR_NOT_SUPPORTED.into()))
}

pub(crate) unsafe extern "C" fn cuExternalMemoryGetMappedBuffer(
    output: *mut CUdeviceptr,
    memory: CUexternalMemory,
    range: *const CUDA_EXTERNAL_MEMORY_BUFFER_DESC,
) -> Code {
    let map = |context: &Arc<Context>| {
        // SAFETY: the row's input.
        let range = unsafe { range.as_ref() }.ok_or(CUDA_ERROR_INVALID_VALUE)?;
        let (memory, bytes) = (context.objects.get::<External>(memory as u64)?, range.size as usize);
        require(range.offset.saturating_add(range.size) <= memory.bytes as u64)?;
        let block = context.memory.insert(memory.part(context, range.offset as usize, bytes)?, ALLOCATION)?;
        block.note_written(0, bytes);
        Ok(block.address)
    };
    // SAFETY: the row's output.
    unsafe { returning("cuExternalMemoryGetMappedBuffer", output, map) }
}

struct Semaphore(External);

impl Object for Semaphore {
    const KIND: &'static str = "external semaphore";
}

impl Semaphore {
    /// # Safety
    /// The handle is open. A file descriptor is closed if this succeeds, as the driver and Vulkan do.
    unsafe fn import(raw: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        let memory = unsafe { External::import(raw, size_of::<u64>()) }?;
        require(memory.bytes == size_of::<u64>())?;
        if cfg!(unix) {
            // SAFETY: as above.
            drop(unsafe { pages::take_raw(raw) });
        }
        Ok(Self(memory))
    }

    fn number(&self) -> &AtomicU64 {
        // SAFETY: the view begins with a page, and lasts as long as this does.
        unsafe { AtomicU64::from_ptr(self.0.view.start().cast()) }
    }
}

impl Counter for Semaphore {
    fn value(&self) -> std::result::Result<u64, String> {
        Ok(self.number().load(SeqCst))
    }
}

pub(super) struct PageWatcher;

impl Watcher for PageWatcher {
    unsafe fn watch(
        &'static self,
        _kind: CUexternalSemaphoreHandleType,
        handle: usize,
    ) -> std::result::Result<Box<dyn Counter>, String> {
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe { Semaphore::import(handle) }.map_err(|_| "it is not shared pages")?))
    }
}

pub(crate) unsafe extern "C" fn cuImportExternalSemaphore(
    output: *mut CUexternalSemaphore,
    descriptor: *const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
) -> Code {
    // SAFETY: the row's input and output.
    unsafe {
        returning("cuImportExternalSemaphore", output, |context| {
            let handle = descriptor.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?.handle;
            let raw = if cfg!(windows) { handle.win32.handle as usize } else { handle.fd as usize };
            Ok(context.objects.insert(Semaphore::import(raw)?) as CUexternalSemaphore)
        })
    }
}

/// A binary semaphore, whose signals have no value, counts them.
pub(crate) unsafe extern "C" fn cuSignalExternalSemaphoresAsync(
    semaphores: *const CUexternalSemaphore,
    values: *const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS,
    count: c_uint,
    stream: CUstream,
) -> Code {
    in_context("cuSignalExternalSemaphoresAsync", |context| {
        require(count == 1 && !semaphores.is_null() && !values.is_null())?;
        // SAFETY: the row's inputs.
        let (semaphore, value) = unsafe { (*semaphores, (*values).params.fence.value) };
        let semaphore = context.objects.get::<Semaphore>(semaphore as u64)?;
        let signal = move || match value {
            0 => _ = semaphore.number().fetch_add(1, SeqCst),
            _ => semaphore.number().store(value, SeqCst),
        };
        context.stream(stream)?.submit([Step::Note(Arc::new(signal))])
    })
}

pub(crate) extern "C" fn cuDestroyExternalSemaphore(semaphore: CUexternalSemaphore) -> Code {
    in_context("cuDestroyExternalSemaphore", |context| {
        context.synchronize()?;
        context.objects.remove::<Semaphore>(semaphore as u64).map(drop)
    })
}
