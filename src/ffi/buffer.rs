//! Device buffers. Offsets and sizes are in bytes.

use std::ffi::c_void;
use std::mem::offset_of;

use interoptopus::{ffi_constant, ffi_function, ffi_type};

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, array_mut, check_flags, Out, SizedOut};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use crate::runtime::features::buffer::{Buffer, Contents};
use crate::runtime::features::instance::Instance;
use crate::runtime::memory::transfer;
use crate::runtime::order::Tracked;

impl Object for Buffer {
    const NOUN: &'static str = "a buffer";
}

/// Skips the zeroing of a new buffer.
#[ffi_constant]
pub const MOORING_BUFFER_UNINITIALIZED: u32 = 1;

/// An uninitialised buffer for the steps of one operation, which a stream that records may allocate too. There it
/// never counts as damaged, so each replay must write it before reading it.
#[ffi_constant]
pub const MOORING_BUFFER_SCRATCH: u32 = 2;

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringBufferInfo {
    pub size: u32,
    pub element: MooringElement,
    /// In elements.
    pub length: u64,
    /// For storing in a struct or a constant. A launch that reaches it that way must name the buffer too.
    pub address: u64,
    /// 1 if it was made by `mooring_buffer_to_read_only`.
    pub is_read_only: u64,
}

/// Allocates `length` elements, in the stream's order. They may be used on any stream at once.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_allocate(
    instance: MooringId,
    element: MooringElement,
    length: u64,
    flags: u32,
    stream: MooringId,
    buffer: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (out, element) = (Out::new(buffer, "buffer")?, element.read()?);
        check_flags(flags, MOORING_BUFFER_UNINITIALIZED | MOORING_BUFFER_SCRATCH, "flags")?;
        let table = table::read();
        let (instance, owner) = table.look::<Instance>(instance, "instance")?;
        let (limit, stream) = (instance.limit.clone(), table.stream(owner, stream)?);
        drop(table);
        let contents = match flags {
            0 => Contents::Zeroed,
            MOORING_BUFFER_UNINITIALIZED => Contents::Uninitialized,
            _ => Contents::Scratch,
        };
        let buffer =
            waiting(wait, owner, |wait| Buffer::allocate(&stream, &limit, element, length, contents, wait))?;
        out.set(table::insert_resource(owner, buffer)?)
    })
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_info(
    buffer: MooringId,
    info: *mut MooringBufferInfo,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::grown(info, "info", offset_of!(MooringBufferInfo, is_read_only)) }?;
        let (buffer, _) = table::get::<Buffer>(buffer, "buffer")?;
        // The address of a lost buffer may be another's by now.
        buffer.usage().context.enter()?;
        let length = (buffer.bytes / buffer.element.size) as u64;
        out.set(MooringBufferInfo {
            size: 0,
            element: MooringElement::of(buffer.element),
            length,
            address: buffer.address,
            is_read_only: buffer.usage().is_read_only().into(),
        })
    })
}

/// Copies from the host. It returns once `host` has been read, which may be before the data arrives.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_write(
    buffer: MooringId,
    offset: u64,
    host: *const c_void,
    bytes: u64,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (buffer, stream, owner) = table::with_stream::<Buffer>(buffer, "buffer", stream)?;
        let host = array(host.cast(), bytes, "host")?;
        waiting(wait, owner, |wait| buffer.write(&stream, offset, host, wait))
    })
}

/// Copies to the host, after every earlier use of the buffer on any stream.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_read(
    buffer: MooringId,
    offset: u64,
    host: *mut c_void,
    bytes: u64,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (buffer, stream, owner) = table::with_stream::<Buffer>(buffer, "buffer", stream)?;
        let host = array_mut(host.cast(), bytes, "host")?;
        waiting(wait, owner, |wait| buffer.read(&stream, offset, host, wait))
    })
}

/// Copies between buffers, on one of the destination's streams. The source may be another instance's, on any
/// device. Between a GPU and the emulator the data goes through the host, and the call waits until it has been read.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_buffer_copy(
    destination: MooringId,
    destination_offset: u64,
    source: MooringId,
    source_offset: u64,
    bytes: u64,
    stream: MooringId,
) -> MooringStatus {
    guard(|| {
        let (destination, stream, _) = table::with_stream::<Buffer>(destination, "destination", stream)?;
        let (source, _) = table::get::<Buffer>(source, "source")?;
        transfer::copy(
            &stream,
            destination.range(destination_offset, bytes)?,
            source.range(source_offset, bytes)?,
        )
    })
}

/// Copies `length` elements from byte `offset` to a new buffer that nothing can write to, and waits for the copy.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_to_read_only(
    instance: MooringId,
    source: MooringId,
    offset: u64,
    length: u64,
    stream: MooringId,
    buffer: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (out, (source, _)) = (Out::new(buffer, "buffer")?, table::get::<Buffer>(source, "source")?);
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        let (stream, element) = (table::read().stream(owner, stream)?, source.element);
        let from = source.range(offset, element.bytes_of(length)? as u64)?;
        let copy = |wait: &mut _| Buffer::read_only(stream, instance.limit.clone(), element, from, wait);
        out.set(table::insert_resource(owner, waiting(wait, owner, copy)?)?)
    })
}

/// Gives an id for the same memory as other elements. The memory lasts until both ids are released.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_cast(
    buffer: MooringId,
    element: MooringElement,
    cast: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (out, element) = (unsafe { Out::new(cast, "cast") }?, element.read()?);
        let (buffer, owner) = table::get::<Buffer>(buffer, "buffer")?;
        out.set(table::insert_cast(owner, buffer.cast(element))?)
    })
}

/// Sets bytes to zero.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_buffer_clear(
    buffer: MooringId,
    offset: u64,
    bytes: u64,
    stream: MooringId,
) -> MooringStatus {
    guard(|| {
        let (buffer, stream, _) = table::with_stream::<Buffer>(buffer, "buffer", stream)?;
        transfer::clear(&stream, buffer.range(offset, bytes)?)
    })
}

/// Repeats the `value_bytes` at `value` through `bytes`, which must be a multiple of them.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_fill(
    buffer: MooringId,
    offset: u64,
    bytes: u64,
    value: *const c_void,
    value_bytes: u64,
    stream: MooringId,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let value = unsafe { array(value.cast(), value_bytes, "value") }?;
        let (buffer, stream, _) = table::with_stream::<Buffer>(buffer, "buffer", stream)?;
        transfer::fill(&stream, buffer.range(offset, bytes)?, value)
    })
}

super::exports! {
    functions: mooring_buffer_cast, mooring_buffer_allocate, mooring_buffer_info, mooring_buffer_write, mooring_buffer_read,
        mooring_buffer_copy, mooring_buffer_clear, mooring_buffer_fill, mooring_buffer_to_read_only;
    constants: MOORING_BUFFER_UNINITIALIZED, MOORING_BUFFER_SCRATCH;
}
