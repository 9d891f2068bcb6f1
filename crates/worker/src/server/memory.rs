//! The application's memory in the worker: chunks of device memory, and host pages.

use std::collections::HashMap;
use std::ptr;

use mooring_driver::mapping::{ok, Mapper, HANDLE_KIND};
use mooring_driver::sys::{CUexternalMemory, CUexternalMemoryHandleType::*, *};
use mooring_driver::{code, Code};
use mooring_pages::{self as pages, Handle, View};
use parking_lot::Mutex;

use super::Incoming;
use crate::wire::bytes::GARBLED;
use crate::wire::Id;

/// The host pages that are mapped here, each with whether it is pinned.
#[derive(Default)]
pub struct Memory(Mutex<HashMap<Id, (View, bool)>>);

/// New device memory, which lives for as long as the handle does.
pub fn export(mapper: Mapper, bytes: usize) -> Result<Handle, Code> {
    mapper.create(bytes, |memory| {
        let mut raw = 0usize;
        // SAFETY: the output has room for either system's handle, which is new.
        unsafe {
            ok((mapper.driver.cuMemExportToShareableHandle)(
                ptr::from_mut(&mut raw).cast(),
                memory,
                HANDLE_KIND,
                0,
            ))?;
            Ok(pages::take_raw(raw))
        }
    })
}

/// Device memory as something that arrays can be laid over.
pub fn import_for_arrays(mapper: Mapper, handle: &Handle, bytes: usize) -> Result<CUexternalMemory, Code> {
    let import = |raw: usize| {
        // SAFETY: the union is plain data.
        let mut named: CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1 = unsafe { std::mem::zeroed() };
        let type_ = if cfg!(windows) {
            named.win32.handle = raw as _;
            CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32
        } else {
            named.fd = raw as _;
            CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD
        };
        let (size, mut memory) = (bytes as u64, ptr::null_mut());
        let descriptor =
            CUDA_EXTERNAL_MEMORY_HANDLE_DESC { type_, handle: named, size, flags: 0, reserved: [0; 16] };
        // SAFETY: the input and the output are valid.
        ok(unsafe { (mapper.driver.cuImportExternalMemory)(&mut memory, &descriptor) }).map(|()| memory)
    };
    // SAFETY: the handle is open.
    unsafe { pages::hand_over(pages::raw(handle), import) }.or(Err(code::OUT_OF_MEMORY))?
}

/// Takes a size, and replies with a handle.
pub fn create_chunk(call: &mut Incoming) -> Result<(), Code> {
    call.reply_handle = Some(export(call.server.mapper, call.body.get()?)?);
    Ok(())
}

/// Takes a chunk's id, its address or 0 if it is for arrays, and its size.
fn chunk(call: &mut Incoming) -> Result<(Id, u64, usize), Code> {
    Ok((call.body.get()?, call.body.get()?, call.body.get()?))
}

pub fn import_chunk(call: &mut Incoming) -> Result<(), Code> {
    let ((id, address, bytes), mapper) = (chunk(call)?, call.server.mapper);
    let handle = call.handle.ok_or(code::OUT_OF_MEMORY)?;
    if address == 0 {
        return import_for_arrays(mapper, handle, bytes).map(|memory| call.made(id, memory as u64));
    }
    let mut memory = 0;
    // SAFETY: the handle is open and has `bytes`, and the application hands out each reserved address once.
    unsafe {
        ok((mapper.driver.cuMemImportFromShareableHandle)(
            &mut memory,
            pages::raw(handle) as _,
            HANDLE_KIND,
        ))?;
        let mapped = mapper.map(address, bytes, memory);
        mapper.release(memory);
        mapped.map(|()| call.made(id, address))
    }
}

pub fn end_chunk(call: &mut Incoming) -> Result<(), Code> {
    let ((id, address, bytes), driver) = (chunk(call)?, call.server.mapper.driver);
    // SAFETY: the chunk is live, and nothing in it is used any more.
    ok(unsafe {
        if address == 0 {
            (driver.cuDestroyExternalMemory)(call.resolve(id)? as _)
        } else {
            (driver.cuMemUnmap)(address, bytes)
        }
    })
}

/// Tells the emulator of an allocation in a chunk. Only a new one has no draft.
pub fn claim(call: &mut Incoming) -> Result<(), Code> {
    let (id, address, bytes) = chunk(call)?;
    ok(mooring_emulator::claim(address, bytes, !call.is_of_a_draft())).map(|()| call.made(id, address))
}

pub fn unclaim(call: &mut Incoming) -> Result<(), Code> {
    let address = call.object()?;
    // SAFETY: the emulator checks the address.
    ok(unsafe { (call.server.mapper.driver.cuMemFree_v2)(address) })
}

/// Takes a new id for the seal, and a whole chunk's address and size.
pub fn seal(call: &mut Incoming) -> Result<(), Code> {
    let (id, address, bytes) = chunk(call)?;
    // SAFETY: the application has waited for the chunk's writes.
    unsafe { call.server.mapper.seal(address, bytes) }.map(|()| call.made(id, address))
}

/// Takes an id and a size. Copies work even if the driver refuses to pin the pages.
pub fn map_pages(call: &mut Incoming) -> Result<(), Code> {
    let (id, bytes) = (call.body.get()?, call.body.get()?);
    let view = call.handle.and_then(|handle| View::new(handle, bytes).ok()).ok_or(code::OUT_OF_MEMORY)?;
    // SAFETY: the view stays until it has been unregistered.
    let is_pinned =
        ok(unsafe { (call.server.mapper.driver.cuMemHostRegister_v2)(view.start().cast(), bytes, 0) })
            .is_ok();
    call.made(id, view.start() as u64);
    call.server.memory.0.lock().insert(id, (view, is_pinned));
    Ok(())
}

fn pinned(call: &mut Incoming) -> Result<(Id, u64, bool), Code> {
    let id = call.body.get()?;
    let start = call.resolve(id)?;
    Ok((id, start, call.server.memory.0.lock().get(&id).ok_or(GARBLED)?.1))
}

pub fn are_pages_pinned(call: &mut Incoming) -> Result<(), Code> {
    pinned(call).map(|(.., is_pinned)| call.reply.put(u8::from(is_pinned)))
}

pub fn end_pages(call: &mut Incoming) -> Result<(), Code> {
    let (id, start, is_pinned) = pinned(call)?;
    if is_pinned {
        // SAFETY: the pages are registered, and their copies have ended.
        ok(unsafe { (call.server.mapper.driver.cuMemHostUnregister)(start as _) })?;
    }
    let pages = call.server.memory.0.lock().remove(&id);
    drop(pages);
    Ok(())
}
