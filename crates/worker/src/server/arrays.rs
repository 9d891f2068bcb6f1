//! Textures' arrays, laid over the application's memory so that their texels outlive the worker.

use std::collections::HashMap;
use std::ptr::null_mut;

use mooring_driver::mapping::{ok, Mapper};
use mooring_driver::sys::*;
use mooring_driver::texture::{copy_3d, Side};
use mooring_driver::Code;
use parking_lot::Mutex;

use super::memory::{export, import_for_arrays};
use super::Incoming;
use crate::wire::Id;

/// Past this many, those that were made only to be measured are destroyed at once.
const MOST_MEASURED: usize = 4096;

#[derive(Default)]
pub struct Arrays {
    /// The mipmapped array behind each array that is not the driver's own plain one.
    mipmaps: Mutex<HashMap<Id, usize>>,
    /// These hold no memory. Destroying one may wait for every kernel, so it is left until a texture is freed.
    measured: Mutex<Vec<usize>>,
}

fn lay_over(
    mapper: Mapper,
    memory: CUexternalMemory,
    offset: u64,
    array: CUDA_ARRAY3D_DESCRIPTOR,
    levels: u32,
) -> Result<CUmipmappedArray, Code> {
    let place = CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC {
        offset,
        arrayDesc: array,
        numLevels: levels,
        reserved: [0; 16],
    };
    let mut mipmap = null_mut();
    // SAFETY: the memory is live, and the input and the output are valid.
    ok(unsafe { (mapper.driver.cuExternalMemoryGetMappedMipmappedArray)(&mut mipmap, memory, &place) })
        .map(|()| mipmap)
}

fn first_level(mapper: Mapper, mipmap: CUmipmappedArray) -> Result<CUarray, Code> {
    let mut level = null_mut();
    // SAFETY: the array is live, and the output is valid.
    ok(unsafe { (mapper.driver.cuMipmappedArrayGetLevel)(&mut level, mipmap, 0) }).map(|()| level)
}

/// Whether texels that are written through one import of some memory can be read through the next. NVIDIA does not
/// promise that its own exported memory can be imported in this way.
pub fn survive(mapper: Mapper, granularity: usize) -> bool {
    const SIDE: usize = 64;
    let array = CUDA_ARRAY3D_DESCRIPTOR {
        Width: SIDE,
        Height: SIDE,
        Depth: 0,
        Format: CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
        NumChannels: 1,
        Flags: 0,
    };
    let Ok(handle) = export(mapper, granularity) else { return false };
    let driver = mapper.driver;
    let copy = |texels: &mut [u8], is_upload: bool| {
        let memory = import_for_arrays(mapper, &handle, granularity)?;
        // SAFETY: the texels fill the array, and each object is destroyed after its last use.
        unsafe {
            let copied = lay_over(mapper, memory, 0, array, 1).and_then(|mipmap| {
                let copied = first_level(mapper, mipmap).and_then(|array| {
                    let (own, host) = (
                        Side::Array { array, origin: [0; 3] },
                        Side::Host { address: texels.as_mut_ptr(), pitch: SIDE },
                    );
                    let (to, from) = if is_upload { (own, host) } else { (host, own) };
                    ok((driver.cuMemcpy3DAsync_v2)(&copy_3d(to, from, [SIDE, SIDE, 1]), null_mut()))?;
                    ok((driver.cuStreamSynchronize)(null_mut()))
                });
                (driver.cuMipmappedArrayDestroy)(mipmap);
                copied
            });
            (driver.cuDestroyExternalMemory)(memory);
            copied
        }
    };
    let (mut written, mut read) =
        (Vec::from_iter((0..SIDE * SIDE).map(|at| (at % 251) as u8)), vec![0; SIDE * SIDE]);
    copy(&mut written, true).and_then(|()| copy(&mut read, false)).is_ok() && read == written
}

/// Takes a descriptor, and its levels or 0 for a plain array.
fn shape(call: &mut Incoming) -> Result<(CUDA_ARRAY3D_DESCRIPTOR, u32), Code> {
    // SAFETY: the application wrote a descriptor.
    Ok((unsafe { call.body.trusted() }?, call.body.get()?))
}

fn destroy_measured(call: &Incoming) {
    let measured = std::mem::take(&mut *call.server.arrays.measured.lock());
    // SAFETY: nothing else knows these arrays.
    let destroy =
        |array: usize| ok(unsafe { (call.server.mapper.driver.cuMipmappedArrayDestroy)(array as _) });
    measured.into_iter().for_each(|array| _ = destroy(array).or_else(|_| destroy(array)));
}

/// Takes a shape, and replies with its size and alignment.
pub fn measure(call: &mut Incoming) -> Result<(), Code> {
    let ((mut array, levels), Mapper { driver, device, .. }) = (shape(call)?, call.server.mapper);
    if call.server.arrays.measured.lock().len() >= MOST_MEASURED {
        destroy_measured(call);
    }
    array.Flags |= CUDA_ARRAY3D_DEFERRED_MAPPING;
    let (mut mipmap, mut needs) =
        (null_mut(), CUDA_ARRAY_MEMORY_REQUIREMENTS { size: 0, alignment: 0, reserved: [0; 4] });
    // SAFETY: the input and the outputs are valid.
    unsafe {
        ok((driver.cuMipmappedArrayCreate)(&mut mipmap, &array, levels.max(1)))?;
        let measured = ok((driver.cuMipmappedArrayGetMemoryRequirements)(&mut needs, mipmap, device));
        // From here on, another thread may destroy it.
        call.server.arrays.measured.lock().push(mipmap as usize);
        measured?;
    }
    call.reply.put([needs.size, needs.alignment]);
    Ok(())
}

/// Takes a new id, a shape, and a chunk with an offset. With chunk 0, the array has memory of the worker's own.
pub fn lay(call: &mut Incoming) -> Result<(), Code> {
    let (id, (array, levels)) = (call.body.get()?, shape(call)?);
    let (chunk, offset, mapper) = (call.body.get::<Id>()?, call.body.get()?, call.server.mapper);
    let (driver, mut mipmap, mut plain) = (mapper.driver, null_mut(), null_mut());
    // SAFETY: the inputs and the outputs are valid, and an array is destroyed only before anything knows it.
    unsafe {
        match (chunk, levels) {
            (0, 0) => {
                return ok((driver.cuArray3DCreate_v2)(&mut plain, &array))
                    .map(|()| call.made(id, plain as u64))
            }
            (0, _) => ok((driver.cuMipmappedArrayCreate)(&mut mipmap, &array, levels))?,
            _ => mipmap = lay_over(mapper, call.resolve(chunk)? as _, offset, array, levels.max(1))?,
        }
        let handle = if levels == 0 {
            first_level(mapper, mipmap).map(|level| level as u64)
        } else {
            Ok(mipmap as u64)
        };
        call.made(id, handle.inspect_err(|_| _ = (driver.cuMipmappedArrayDestroy)(mipmap))?);
    }
    call.server.arrays.mipmaps.lock().insert(id, mipmap as usize);
    Ok(())
}

pub fn end(call: &mut Incoming) -> Result<(), Code> {
    let (id, driver, mipmaps) = (call.body.get()?, call.server.mapper.driver, &call.server.arrays.mipmaps);
    let mipmap = mipmaps.lock().get(&id).copied();
    // SAFETY: the array is live, and its work has ended.
    ok(unsafe {
        match mipmap {
            Some(mipmap) => (driver.cuMipmappedArrayDestroy)(mipmap as _),
            None => (driver.cuArrayDestroy)(call.resolve(id)? as _),
        }
    })?;
    mipmaps.lock().remove(&id);
    destroy_measured(call);
    Ok(())
}
