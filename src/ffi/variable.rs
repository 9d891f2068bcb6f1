//! A module's `__constant__` and `__device__` variables. `first` and `count` are in the caller's elements.

use std::ffi::c_void;

use interoptopus::ffi_function;

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, array_mut, text, CChar, Out};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::features::module::Module;

/// Sets a variable or part of one. Launches that are already enqueued, on any stream, keep the old value.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_variable_write(
    module: MooringId,
    name: *const CChar,
    element: MooringElement,
    first: u64,
    host: *const c_void,
    count: u64,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (name, element) = (text(name, "name")?, element.read()?);
        let host = array(host.cast(), element.bytes_of(count)? as u64, "host")?;
        let (module, stream, owner) = table::with_stream::<Module>(module, "module", stream)?;
        waiting(wait, owner, |wait| module.write(&stream, name, element, first as usize, host, wait))
    })
}

/// Reads a variable or part of one, after every earlier launch of the module.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_variable_read(
    module: MooringId,
    name: *const CChar,
    element: MooringElement,
    first: u64,
    host: *mut c_void,
    count: u64,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (name, element) = (text(name, "name")?, element.read()?);
        let host = array_mut(host.cast(), element.bytes_of(count)? as u64, "host")?;
        let (module, stream, owner) = table::with_stream::<Module>(module, "module", stream)?;
        waiting(wait, owner, |wait| module.read(&stream, name, element, first as usize, host, wait))
    })
}

/// A variable's size.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_variable_bytes(
    module: MooringId,
    name: *const CChar,
    bytes: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (name, out) = (text(name, "name")?, Out::new(bytes, "bytes")?);
        let (module, owner) = table::get::<Module>(module, "module")?;
        out.set(waiting(wait, owner, |wait| module.variable_bytes(name, wait))? as u64)
    })
}

/// Binds a texture to a `texture<>` or `surface<>` reference or to an object variable, or a buffer to a
/// pointer variable. The module keeps the resource alive. `view` is a `MooringArgumentKind`: `Surface` for a
/// `cudaSurfaceObject_t`, plus 256 times its mipmap level, or 0 to go by the variable's type.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_variable_bind(
    module: MooringId,
    name: *const CChar,
    resource: MooringId,
    view: u32,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let name = text(name, "name")?;
        let view =
            (view != 0).then(|| super::launch::view_of(view & 0xff, (view >> 8).into())).transpose()?;
        let (module, stream, owner) = table::with_stream::<Module>(module, "module", stream)?;
        let resource = table::read().owned_resource(owner, resource, "resource")?;
        waiting(wait, owner, |wait| module.bind(&stream, name, resource, view, wait))
    })
}

super::exports! {
    functions: mooring_variable_write, mooring_variable_read, mooring_variable_bytes, mooring_variable_bind;
}
