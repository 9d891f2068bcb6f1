//! A module's `__constant__` and `__device__` variables. `first` and `count` are in the caller's elements.

use std::ffi::c_void;

use interoptopus::ffi_function;

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, array_mut, text, CChar, Out};
use super::operation::{is_first_slice, waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId, Table};
use crate::runtime::features::module::Module;
use crate::runtime::order::Stream;

/// Makes `attempt` while the id table is locked, which saves counting references, and gives whether that was all.
#[inline(always)]
fn quickly(
    module: MooringId,
    stream: MooringId,
    attempt: impl FnOnce(&Table, InstanceKey, &Module, &Stream) -> Option<()>,
) -> bool {
    let table = table::read();
    let found = table.peek::<Module>(module);
    found
        .and_then(|(module, owner)| attempt(&table, owner, module, table.peek_stream(owner, stream)?))
        .is_some()
}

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
        let write = |_: &Table, _, module: &Module, stream: &Stream| {
            module.write_quickly(stream, name, element, first as usize, host)
        };
        if is_first_slice(wait) && quickly(module, stream, write) {
            return Ok(());
        }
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
        let is_bound = |table: &Table, owner, module: &Module, stream: &Stream| {
            let resource = table.owned_resource(owner, resource, "resource").ok()?;
            module.has_bound(stream, name, resource, view).then_some(())
        };
        if is_first_slice(wait) && quickly(module, stream, is_bound) {
            return Ok(());
        }
        let (module, stream, owner) = table::with_stream::<Module>(module, "module", stream)?;
        let resource = table::read().owned_resource(owner, resource, "resource")?.clone();
        waiting(wait, owner, |wait| module.bind(&stream, name, resource, view, wait))
    })
}

super::exports! {
    functions: mooring_variable_write, mooring_variable_read, mooring_variable_bytes, mooring_variable_bind;
}
