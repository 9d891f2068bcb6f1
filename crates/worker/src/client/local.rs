//! The rows that the application answers itself, and shared host pages.

use std::cell::Cell;
use std::sync::Arc;

use mooring_driver::sys::CUstreamCaptureMode::*;
use mooring_driver::sys::*;
use mooring_driver::{code, Code};
use mooring_pages::Handle;

use super::heap::about;
use super::journal::Entry;
use super::{visit, Session};
use crate::wire::bytes::{Reader, Writer, GARBLED};
use crate::wire::{request, Id};
use crate::ENDED;

/// What the driver's own allocations have.
const ALIGNMENT: u64 = 512;

thread_local! {
    static MODE: Cell<CUstreamCaptureMode> = const { Cell::new(CU_STREAM_CAPTURE_MODE_GLOBAL) };
}

#[inline]
pub fn is_relaxed() -> bool {
    MODE.get() == CU_STREAM_CAPTURE_MODE_RELAXED
}

fn answer(row: impl FnOnce(&Session) -> Result<(), Code>) -> Code {
    // SAFETY: the session is used only here.
    row(unsafe { visit::current() }).err().unwrap_or(code::SUCCESS)
}

pub unsafe extern "C" fn cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode) -> Code {
    // SAFETY: the row's input and output.
    unsafe { *mode = MODE.replace(*mode) };
    code::SUCCESS
}

pub unsafe extern "C" fn cuEventQuery(event: CUevent) -> Code {
    answer(|session| match session.has_passed(event.addr()) {
        true => Ok(()),
        false => Err(if session.process.cause().is_some() { ENDED } else { code::NOT_READY }),
    })
}

pub unsafe extern "C" fn cuMemAlloc_v2(output: *mut CUdeviceptr, bytes: usize) -> Code {
    // SAFETY: the row's output.
    answer(|session| session.allocate(bytes, false).map(|address| unsafe { *output = address }))
}

pub unsafe extern "C" fn cuMemFree_v2(address: CUdeviceptr) -> Code {
    answer(|session| {
        let (place, claim) =
            session.worker.heap.lock().buffers.remove(&address).ok_or(code::INVALID_VALUE)?;
        claim.map_or(Ok(()), |id| session.end(id, &Writer::body(request::UNCLAIM).with(id).0))?;
        session.give_back(place);
        Ok(())
    })
}

/// With 0 `levels`, the array is a plain one.
fn make_array(session: &Session, array: CUDA_ARRAY3D_DESCRIPTOR, levels: u32) -> Result<usize, Code> {
    let measure = || {
        let reply = session.ask(Writer::body(request::MEASURE_ARRAY).with(array).with(levels))?;
        let mut reply = Reader(&reply.bytes);
        match (reply.get()?, reply.get::<u64>()?) {
            (bytes @ 1.., alignment) if alignment.is_power_of_two() => {
                session.take_place(bytes, Some(alignment), true)
            }
            _ => Err(GARBLED),
        }
    };
    let place = match session.facts.keeps_textures.then(measure).transpose() {
        // Only a mipmapped array can be laid over shared memory, and a plain one may be larger than any of those.
        Err(code::INVALID_VALUE) if levels == 0 => None,
        measured => measured?,
    };
    let (chunk, offset) = place.as_ref().map_or((0, 0), |place| (place.chunk, place.range.start));
    let made = session.make(|id| {
        Entry::of(Writer::body(request::LAY_ARRAY).with(id).with(array).with(levels).with(chunk).with(offset))
    });
    match (made, place) {
        (Ok(id), Some(place)) => _ = session.worker.heap.lock().arrays.insert(id, place),
        (Err(_), Some(place)) => session.give_back(place),
        (_, None) => {}
    }
    made.map(|id| id as usize)
}

fn end_array(id: Id) -> Code {
    answer(|session| {
        let place = session.worker.heap.lock().arrays.remove(&id);
        session.end(id, &Writer::body(request::END_ARRAY).with(id).0)?;
        place.into_iter().for_each(|place| session.give_back(place));
        Ok(())
    })
}

pub unsafe extern "C" fn cuArray3DCreate_v2(
    array: *mut CUarray,
    descriptor: *const CUDA_ARRAY3D_DESCRIPTOR,
) -> Code {
    // SAFETY: the row's input and output.
    answer(|session| unsafe { make_array(session, *descriptor, 0).map(|id| *array = id as _) })
}

pub unsafe extern "C" fn cuMipmappedArrayCreate(
    array: *mut CUmipmappedArray,
    descriptor: *const CUDA_ARRAY3D_DESCRIPTOR,
    levels: u32,
) -> Code {
    // SAFETY: the row's input and output.
    answer(|session| unsafe { make_array(session, *descriptor, levels).map(|id| *array = id as _) })
}

pub unsafe extern "C" fn cuArrayDestroy(array: CUarray) -> Code {
    end_array(array.addr() as Id)
}

pub unsafe extern "C" fn cuMipmappedArrayDestroy(array: CUmipmappedArray) -> Code {
    end_array(array.addr() as Id)
}

impl Session {
    /// Memory that `cuMemFree` frees. If it `is_alone` in its chunk, it can be [sealed](Self::seal).
    pub fn allocate(&self, bytes: usize, is_alone: bool) -> Result<u64, Code> {
        let place = self.take_place(bytes as u64, (!is_alone).then_some(ALIGNMENT), false)?;
        let address = place.address;
        let claim =
            |id| Entry { is_eager: true, ..Entry::of(about(request::CLAIM, id, address, bytes as u64)) };
        match self.worker.site.is_emulator.then(|| self.make(claim)).transpose() {
            Ok(claim) => _ = self.worker.heap.lock().buffers.insert(address, (place, claim)),
            Err(result) => {
                self.give_back(place);
                return Err(result);
            }
        }
        Ok(address)
    }

    /// Lets copies use the pages of `handle`, which are mapped here at `start`. Gives whether they are pinned.
    pub fn share(&self, handle: Arc<Handle>, start: usize, bytes: usize) -> Result<bool, Code> {
        let id = self.make(|id| {
            let mut entry = Entry::of(Writer::body(request::MAP_PAGES).with(id).with(bytes));
            entry.handle = Some(handle);
            entry
        })?;
        self.worker.pages.write().insert(start, (id, bytes));
        let reply = self.ask(Writer::body(request::ARE_PAGES_PINNED).with(id));
        Ok(reply.is_ok_and(|reply| reply.bytes == [1]))
    }

    pub fn unshare(&self, start: usize) -> Result<(), Code> {
        let pages = self.worker.pages.write().remove(&start);
        pages.map_or(Ok(()), |(id, _)| self.end(id, &Writer::body(request::END_PAGES).with(id).0))
    }
}
