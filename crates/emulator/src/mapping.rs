//! Memory that is created, shared and mapped in separate steps.
//!
//! A mapping's owner divides it into allocations, which no driver hears of. The emulator has to, or it would miss
//! overruns. So a mapping can be reached only where it has been [claimed](claim), and only that counts as used.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use mooring_driver::sys::{CUresult::*, *};
use mooring_driver::{code, Code};
use mooring_pages::{self as pages, Handle, View};
use parking_lot::Mutex;

use crate::call::{in_context, put, require, returning, Error, Result};
use crate::context::Context;
use crate::memory::ALLOCATION;
use crate::object::Object;
use crate::storage::Storage;

const GRANULARITY: usize = 64 << 10;
/// Above every context's own addresses.
const FIRST_RESERVED: u64 = 0x6000_0000_0000;

struct Physical(Handle);

impl Object for Physical {
    const KIND: &'static str = "physical memory";
}

/// Memory that arrays can be laid over.
pub(crate) struct External {
    pub view: Arc<View>,
    pub bytes: usize,
}

impl Object for External {
    const KIND: &'static str = "external memory";
}

/// A context's mappings, by their first address.
#[derive(Default)]
pub(crate) struct Mappings(Mutex<BTreeMap<CUdeviceptr, External>>);

impl Mappings {
    pub fn list(&self, visit: &mut impl FnMut(&'static str, usize)) {
        self.0.lock().values().for_each(|mapping| visit("mapping", mapping.bytes));
    }

    fn whole(&self, address: CUdeviceptr, bytes: usize) -> Result<Range<CUdeviceptr>> {
        match self.0.lock().get(&address) {
            Some(mapping) if mapping.bytes == bytes => Ok(address..address + bytes as u64),
            _ => Err(misuse(format!("{bytes} bytes at {address:#x} are not a mapping"))),
        }
    }
}

fn misuse(what: String) -> Error {
    Error::misuse(CUDA_ERROR_INVALID_VALUE, what)
}

fn no_room(_: std::io::Error) -> Error {
    CUDA_ERROR_OUT_OF_MEMORY.into()
}

impl External {
    pub fn new(handle: &Handle, bytes: usize) -> Result<Self> {
        Ok(Self { view: Arc::new(View::new(handle, bytes).map_err(no_room)?), bytes })
    }

    /// As much of `bytes` as the handle has. The driver too accepts any size, and refuses only a part beyond the end.
    ///
    /// # Safety
    /// The handle is open.
    pub unsafe fn import(raw: usize, bytes: usize) -> Result<Self> {
        // SAFETY: the caller's promise.
        let file = std::fs::File::from(unsafe { pages::borrow_raw(raw) }.map_err(no_room)?);
        let length = if cfg!(unix) { file.metadata().map_err(no_room)?.len() as usize } else { bytes };
        if length == 0 {
            return Err(CUDA_ERROR_UNKNOWN.into());
        }
        Self::new(&file.into(), bytes.min(length))
    }

    /// Storage over `bytes` from `offset`.
    pub fn part(&self, context: &Context, offset: usize, bytes: usize) -> Result<Storage> {
        if offset > self.bytes || bytes > self.bytes - offset {
            return Err(misuse(format!("{bytes} bytes at {offset} do not fit memory of {}", self.bytes)));
        }
        // SAFETY: the range was just checked.
        unsafe { Storage::within(context.device, self.view.clone(), offset, bytes) }
    }
}

/// Makes a part of a mapping an allocation, which `cuMemFree` or the mapping's end frees. One that `is_new` is
/// filled with garbage. To tests' rules, this is a call of `cuMemAlloc`.
pub fn claim(address: CUdeviceptr, bytes: usize, is_new: bool) -> Code {
    in_context("cuMemAlloc_v2", |context| {
        let mappings = context.mappings.0.lock();
        let (start, mapping) = mappings.range(..=address).next_back().ok_or(CUDA_ERROR_INVALID_VALUE)?;
        let storage = mapping.part(context, (address - start) as usize, bytes)?;
        if is_new {
            storage.spoil();
        }
        let block = context.memory.insert_at(address, storage, ALLOCATION)?;
        if !is_new {
            block.note_written(0, bytes);
        }
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn cuMemGetAllocationGranularity(
    bytes: *mut usize,
    _properties: *const CUmemAllocationProp,
    _which: CUmemAllocationGranularity_flags,
) -> Code {
    // SAFETY: the row's output.
    unsafe { returning("cuMemGetAllocationGranularity", bytes, |_| Ok(GRANULARITY)) }
}

pub(crate) unsafe extern "C" fn cuMemCreate(
    output: *mut CUmemGenericAllocationHandle,
    bytes: usize,
    _properties: *const CUmemAllocationProp,
    _flags: u64,
) -> Code {
    let create = |context: &Arc<Context>| {
        require(bytes > 0 && bytes.is_multiple_of(GRANULARITY))?;
        Ok(context.objects.insert::<Physical>(Physical(pages::create(bytes).map_err(no_room)?)))
    };
    // SAFETY: the row's output.
    unsafe { returning("cuMemCreate", output, create) }
}

pub(crate) extern "C" fn cuMemRelease(memory: CUmemGenericAllocationHandle) -> Code {
    in_context("cuMemRelease", |context| context.objects.remove::<Physical>(memory).map(drop))
}

pub(crate) unsafe extern "C" fn cuMemExportToShareableHandle(
    output: *mut c_void,
    memory: CUmemGenericAllocationHandle,
    _kind: CUmemAllocationHandleType,
    _flags: u64,
) -> Code {
    in_context("cuMemExportToShareableHandle", |context| {
        let raw = pages::into_raw(context.objects.get::<Physical>(memory)?.0.try_clone().map_err(no_room)?);
        // SAFETY: the row's output, which is this system's kind of handle.
        unsafe {
            if cfg!(windows) {
                put(output.cast(), raw)
            } else {
                put(output.cast(), raw as i32)
            }
        }
    })
}

pub(crate) unsafe extern "C" fn cuMemImportFromShareableHandle(
    output: *mut CUmemGenericAllocationHandle,
    handle: *mut c_void,
    _kind: CUmemAllocationHandleType,
) -> Code {
    // SAFETY: the row's output, and its handle is open.
    unsafe {
        returning("cuMemImportFromShareableHandle", output, |context| {
            Ok(context
                .objects
                .insert::<Physical>(Physical(pages::borrow_raw(handle as usize).map_err(no_room)?)))
        })
    }
}

pub(crate) unsafe extern "C" fn cuMemAddressReserve(
    output: *mut CUdeviceptr,
    bytes: usize,
    _alignment: usize,
    wanted: CUdeviceptr,
    _flags: u64,
) -> Code {
    static NEXT: AtomicU64 = AtomicU64::new(FIRST_RESERVED);
    let reserve = |_: &Arc<Context>| {
        require(bytes > 0 && bytes.is_multiple_of(GRANULARITY))?;
        Ok(if wanted == 0 { NEXT.fetch_add(bytes as u64, Relaxed) } else { wanted })
    };
    // SAFETY: the row's output.
    unsafe { returning("cuMemAddressReserve", output, reserve) }
}

pub(crate) extern "C" fn cuMemAddressFree(address: CUdeviceptr, bytes: usize) -> Code {
    in_context("cuMemAddressFree", |context| {
        match context.mappings.0.lock().range(address..address + bytes as u64).next() {
            Some((start, _)) => Err(misuse(format!("{start:#x} is still mapped"))),
            None => Ok(()),
        }
    })
}

pub(crate) extern "C" fn cuMemMap(
    address: CUdeviceptr,
    bytes: usize,
    offset: usize,
    memory: CUmemGenericAllocationHandle,
    _flags: u64,
) -> Code {
    in_context("cuMemMap", |context| {
        require(offset == 0 && address.is_multiple_of(GRANULARITY as u64))?;
        let mut mappings = context.mappings.0.lock();
        let before = mappings.range(..address + bytes as u64).next_back();
        if before.is_some_and(|(start, other)| start + other.bytes as u64 > address) {
            return Err(misuse(format!("{address:#x} is mapped already")));
        }
        mappings.insert(address, External::new(&context.objects.get::<Physical>(memory)?.0, bytes)?);
        Ok(())
    })
}

/// It applies to what has been claimed by then.
pub(crate) unsafe extern "C" fn cuMemSetAccess(
    address: CUdeviceptr,
    bytes: usize,
    access: *const CUmemAccessDesc,
    count: usize,
) -> Code {
    in_context("cuMemSetAccess", |context| {
        require(count == 1 && !access.is_null())?;
        // SAFETY: the row's input.
        let is_writable = unsafe { (*access).flags } == CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
        let blocks = context.memory.blocks_in(context.mappings.whole(address, bytes)?);
        blocks.iter().for_each(|block| block.is_writable.store(is_writable, Relaxed));
        Ok(())
    })
}

pub(crate) extern "C" fn cuMemUnmap(address: CUdeviceptr, bytes: usize) -> Code {
    in_context("cuMemUnmap", |context| {
        let blocks = context.memory.blocks_in(context.mappings.whole(address, bytes)?);
        context.mappings.0.lock().remove(&address);
        blocks.iter().try_for_each(|block| context.memory.remove(block.address, ALLOCATION))
    })
}

pub(crate) unsafe extern "C" fn cuImportExternalMemory(
    output: *mut CUexternalMemory,
    descriptor: *const CUDA_EXTERNAL_MEMORY_HANDLE_DESC,
) -> Code {
    // SAFETY: the row's input and output. The driver closes a descriptor that it has imported or found to be no
    // memory, but never a handle.
    unsafe {
        returning("cuImportExternalMemory", output, |context| {
            let CUDA_EXTERNAL_MEMORY_HANDLE_DESC { handle, size, .. } =
                *descriptor.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?;
            let raw = if cfg!(windows) { handle.win32.handle as usize } else { handle.fd as usize };
            let memory = External::import(raw, size as usize);
            if cfg!(unix) && memory.as_ref().err().is_none_or(|error| error.code == code::UNKNOWN) {
                drop(pages::take_raw(raw));
            }
            Ok(context.objects.insert::<External>(memory?) as CUexternalMemory)
        })
    }
}

pub(crate) extern "C" fn cuDestroyExternalMemory(memory: CUexternalMemory) -> Code {
    in_context("cuDestroyExternalMemory", |context| {
        context.objects.remove::<External>(memory as u64).map(drop)
    })
}
