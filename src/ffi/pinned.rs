//! Pinned host buffers. Offsets and sizes are in bytes.

use std::ffi::c_void;

use interoptopus::ffi_function;

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::Out;
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId, Object};
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::instance::Instance;
use crate::runtime::features::pinned::{HostAccess, Pinned};
use crate::runtime::memory::transfer::Direction;

impl Object for Pinned {
    const NOUN: &'static str = "a pinned buffer";
}

impl Object for HostAccess {
    const NOUN: &'static str = "an access to a pinned buffer";
}

/// Allocates `length` zeroed elements of pinned host memory.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_pinned_allocate(
    instance: MooringId,
    element: MooringElement,
    length: u64,
    pinned: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (out, bytes) = (Out::new(pinned, "pinned")?, element.read()?.bytes_of(length)?);
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        out.set(table::insert(
            owner,
            waiting(wait, owner, |wait| Pinned::allocate(instance.lineage, bytes, wait))?,
        )?)
    })
}

/// Waits for the buffer's transfers, and gives its memory to the host until `access` is released. Meanwhile
/// new transfers wait, and the memory stays valid even if the buffer is released or its instance closed.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_pinned_open(
    pinned: MooringId,
    memory: *mut *mut c_void,
    access: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (memory, out) = (Out::new(memory, "memory")?, Out::new(access, "access")?);
        let (pinned, owner) = table::get::<Pinned>(pinned, "pinned")?;
        let access = waiting(wait, owner, |wait| pinned.open(wait))?;
        let start = access.start().cast();
        out.set(table::insert(InstanceKey::none(), access)?)?;
        memory.set(start)
    })
}

/// Enqueues a copy from a pinned buffer to a device buffer, or back if `to_host` is non-zero.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_pinned_transfer(
    pinned: MooringId,
    pinned_offset: u64,
    buffer: MooringId,
    buffer_offset: u64,
    bytes: u64,
    to_host: u32,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (buffer, stream, owner) = table::with_stream::<Buffer>(buffer, "buffer", stream)?;
        let pinned = table::read().owned::<Pinned>(owner, pinned, "pinned")?;
        let (range, direction) =
            (buffer.range(buffer_offset, bytes)?, if to_host == 0 { Direction::In } else { Direction::Out });
        // SAFETY: the ABI's rule for pointers.
        unsafe {
            waiting(wait, owner, |wait| pinned.transfer(&stream, direction, pinned_offset, range, wait))
        }
    })
}

super::exports! {
    functions: mooring_pinned_allocate, mooring_pinned_open, mooring_pinned_transfer;
}
