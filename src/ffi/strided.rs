//! Copies of images and volumes whose rows have a pitch. Every pitch here counts bytes.

use std::ffi::c_void;
use std::ptr;

use interoptopus::{ffi_function, ffi_type};

use super::buffer::MOORING_BUFFER_UNINITIALIZED;
use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, check_flags, sized, Out};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::features::buffer::{Buffer, Contents};
use crate::runtime::features::instance::Instance;
use crate::runtime::features::pinned::Pinned;
use crate::runtime::features::strided::{self, Memory, View};
use crate::runtime::features::texture::{Region, Texture};

/// One end of a strided copy: rows of pixels in host memory, a pinned buffer or a buffer, or a box in a texture.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MooringStridedView {
    pub size: u32,
    /// In pixels.
    pub width: u32,
    pub height: u32,
    pub depth: u32,
    pub pixel: MooringElement,
    /// The id of a buffer, a pinned buffer or a texture, or 0 for `host`.
    pub memory: u64,
    /// The lowest address of the caller's memory.
    pub host: *mut c_void,
    pub host_bytes: u64,
    /// The byte at which the first row starts. This and the pitches are ignored for a texture.
    pub offset: u64,
    /// From the start of one row to the start of the next. It may be negative.
    pub row_pitch_bytes: i64,
    pub slice_pitch_bytes: i64,
    /// The box's corner and mipmap level. These four are only for a texture.
    pub x: u32,
    pub y: u32,
    pub z: u32,
    pub level: u32,
}

/// # Safety
/// The ABI's rule for pointers, for `view` and for its `host`.
unsafe fn read(view: *const MooringStridedView, owner: InstanceKey, name: &str) -> Result<View> {
    require!(!view.is_null(), "{name} is a null pointer.");
    // SAFETY: the caller's promise, and any bytes make a view.
    let view = unsafe { sized(view, name) }?;
    let (id, size) = (MooringId(view.memory), [view.width, view.height, view.depth]);
    let table = table::read();
    let memory = if view.memory == 0 {
        // SAFETY: the caller's promise.
        let bytes = unsafe { array(view.host.cast::<u8>(), view.host_bytes, &format!("{name}.host")) }?.len();
        Memory::Host(ptr::slice_from_raw_parts_mut(view.host.cast(), bytes))
    } else if table.peek::<Pinned>(id).is_some() {
        Memory::Pinned(table.owned(owner, id, name)?)
    } else if table.peek::<Texture>(id).is_some() {
        let [origin, size] = [[view.x, view.y, view.z], size].map(|sides| sides.map(|side| side as usize));
        Memory::Texture(table.owned(owner, id, name)?, Region { level: view.level as usize, origin, size })
    } else {
        Memory::of(table.owned::<Buffer>(owner, id, name)?)?
    };
    drop(table);
    let pitch = [view.row_pitch_bytes, view.slice_pitch_bytes];
    View::new(memory, view.pixel.read()?, view.offset, pitch, size).map_err(|error: Error| error.about(name))
}

/// Copies between two views of one size, and leaves the bytes between their rows alone. The pixels are of one type, or
/// have three and four channels of one type. It waits as the packed copy between the same places does. For a download,
/// `mooring_operation_finish` takes the destination's `host` and `host_bytes`.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_strided_copy(
    instance: MooringId,
    destination: *const MooringStridedView,
    source: *const MooringStridedView,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (_, stream, owner) = table::with_stream::<Instance>(instance, "instance", stream)?;
        let (to, from) = (read(destination, owner, "destination")?, read(source, owner, "source")?);
        waiting(wait, owner, |wait| strided::copy(&stream, &to, &from, wait))
    })
}

/// `mooring_buffer_allocate` for `rows` rows of `width` elements, each padded by less than 512 bytes. The pitch is a whole
/// number of elements, and a multiple of 512 bytes if an element's size is a power of two.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_allocate_pitched(
    instance: MooringId,
    element: MooringElement,
    width: u64,
    rows: u64,
    flags: u32,
    stream: MooringId,
    buffer: *mut u64,
    row_pitch_bytes: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (out, pitch_out) = (Out::new(buffer, "buffer")?, Out::new(row_pitch_bytes, "row_pitch_bytes")?);
        check_flags(flags, MOORING_BUFFER_UNINITIALIZED, "flags")?;
        let (instance, stream, owner) = table::with_stream::<Instance>(instance, "instance", stream)?;
        let (element, contents) =
            (element.read()?, if flags == 0 { Contents::Zeroed } else { Contents::Uninitialized });
        let (pitch_bytes, length) = Buffer::pitched(element, width, rows)?;
        let allocate =
            |wait: &mut _| Buffer::allocate(&stream, &instance.limit, element, length, contents, wait);
        out.set(table::insert_resource(owner, waiting(wait, owner, allocate)?)?)?;
        pitch_out.set(pitch_bytes as u64)
    })
}

super::exports! {
    functions: mooring_strided_copy, mooring_buffer_allocate_pitched;
}
