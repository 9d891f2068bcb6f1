//! Copies to and from textures. Texels are packed, and `bytes` must be exactly their size. A null region means
//! every level, one after another.

use std::ffi::c_void;

use interoptopus::{ffi_function, ffi_type};

use super::guard::guard;
use super::marshal::{array, array_mut, optional};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::error::Result;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::pinned::Pinned;
use crate::runtime::features::texture::{Region, Texture};
use crate::runtime::memory::transfer::{download, Direction};

/// A box of texels in one mipmap level. `z` counts depth, layers or faces.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringTextureRegion {
    pub x: u32,
    pub y: u32,
    pub z: u32,
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub level: u32,
}

/// # Safety
/// The ABI's rule for pointers.
unsafe fn read(region: *const MooringTextureRegion) -> Result<Option<Region>> {
    // SAFETY: the caller's promise.
    let region = unsafe { optional(region, "region") }?;
    Ok(region.map(|&MooringTextureRegion { x, y, z, width, height, depth, level }| {
        let [origin, size] = [[x, y, z], [width, height, depth]].map(|sides| sides.map(|side| side as usize));
        Region { level: level as usize, origin, size }
    }))
}

fn direction(into_texture: u32) -> Direction {
    if into_texture == 0 {
        Direction::Out
    } else {
        Direction::In
    }
}

/// Copies from the host. It returns once `host` has been read, which may be before the data arrives.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_write(
    texture: MooringId,
    region: *const MooringTextureRegion,
    host: *const c_void,
    bytes: u64,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (region, host) = (read(region)?, array(host.cast(), bytes, "host")?);
        let (texture, stream, owner) = table::with_stream::<Texture>(texture, "texture", stream)?;
        waiting(wait, owner, |wait| texture.upload(&stream, region, host, None, wait))
    })
}

/// Copies to the host, after every earlier use of the texture on any stream.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_read(
    texture: MooringId,
    region: *const MooringTextureRegion,
    host: *mut c_void,
    bytes: u64,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (region, host) = (read(region)?, array_mut(host.cast(), bytes, "host")?);
        let (texture, stream, owner) = table::with_stream::<Texture>(texture, "texture", stream)?;
        let scope = stream.lineage.enter()?;
        let texels = texture.texels(&scope, region, Direction::Out, host.len())?;
        waiting(wait, owner, |wait| download(&scope, &stream, texels, host, wait))
    })
}

/// Enqueues a copy from a texture to a device buffer, or back if `into_texture` is non-zero.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_copy(
    texture: MooringId,
    region: *const MooringTextureRegion,
    buffer: MooringId,
    offset: u64,
    bytes: u64,
    into_texture: u32,
    stream: MooringId,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let region = unsafe { read(region) }?;
        let (texture, stream, owner) = table::with_stream::<Texture>(texture, "texture", stream)?;
        let buffer = table::read().owned::<Buffer>(owner, buffer, "buffer")?;
        texture.copy(&stream, region, direction(into_texture), buffer.range(offset, bytes)?)
    })
}

/// Enqueues a copy from a texture to a pinned buffer, or back if `into_texture` is non-zero.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_transfer(
    texture: MooringId,
    region: *const MooringTextureRegion,
    pinned: MooringId,
    offset: u64,
    bytes: u64,
    into_texture: u32,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (texture, stream, owner) = table::with_stream::<Texture>(texture, "texture", stream)?;
        let (pinned, direction) =
            (table::read().owned::<Pinned>(owner, pinned, "pinned")?, direction(into_texture));
        let texels = texture.texels(&stream.lineage.enter()?, read(region)?, direction, bytes as usize)?;
        waiting(wait, owner, |wait| pinned.transfer(&stream, direction, offset, texels, wait))
    })
}

/// Enqueues computing every level after the first, each from the one before. It waits only while Mooring's kernel is
/// loaded, or room is made for a temporary copy of the texture.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_generate_mipmaps(
    texture: MooringId,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (texture, stream, owner) = table::with_stream::<Texture>(texture, "texture", stream)?;
        waiting(wait, owner, |wait| texture.generate_mipmaps(&stream, wait))
    })
}

super::exports! {
    functions: mooring_texture_write, mooring_texture_read, mooring_texture_copy, mooring_texture_transfer,
        mooring_texture_generate_mipmaps;
}
