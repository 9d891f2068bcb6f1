//! A module's `__constant__` and `__device__` variables. `first` and `count` are in the caller's elements.

use std::ffi::c_void;

use interoptopus::ffi_function;

use super::element::MooringElement;
use super::guard::{guard, guard_unless_repeated};
use super::launch::view_of;
use super::marshal::{array, array_mut, text, CChar, Out};
use super::operation::{is_first_slice, waiting, MooringWait};
use super::repeated_set::Given;
use super::repeats::Repeated;
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::Result;
use crate::runtime::features::module::Module;
use crate::runtime::features::resource::View;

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
    unsafe {
        let given = Given::write((module, name, stream), element, first, count);
        guard_unless_repeated(
            #[inline(always)]
            || if is_first_slice(wait) { given.repeat_write(host) } else { Repeated::Missed(None) },
            |keep| {
                let (name, element) = (text(name, "name")?, element.read()?);
                let host = array(host.cast(), element.bytes_of(count)? as u64, "host")?;
                write(module, name, (element, first as usize, host), stream, keep.map(|_| &given), wait)
            },
        )
    }
}

/// # Safety
/// The ABI's rule for pointers, for `wait`.
#[inline(never)]
unsafe fn write(
    id: MooringId,
    name: &str,
    value @ (element, first, host): (Element, usize, &[u8]),
    stream: MooringId,
    keep: Option<&Given>,
    wait: *mut MooringWait,
) -> Result<()> {
    // While the table is locked, no references need be counted.
    let quickly = || {
        let table = table::read();
        let (module, owner) = table.peek::<Module>(id)?;
        let counted = keep.and_then(|_| table.owned(owner, id, "").ok());
        module.write_quickly(table.peek_stream(owner, stream)?, name, value, counted.as_ref())
    };
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(kept) = is_first_slice(wait).then(quickly).flatten() {
            keep.into_iter().zip(kept).for_each(|(given, kept)| given.keep_write(kept));
            return Ok(());
        }
        let (module, stream, owner) = table::with_stream::<Module>(id, "module", stream)?;
        waiting(wait, owner, |wait| module.write(&stream, name, element, first, host, wait))
    }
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
    unsafe {
        let given = Given::binding((module, name, stream), resource, view);
        guard_unless_repeated(
            #[inline(always)]
            || if is_first_slice(wait) { given.repeat_binding() } else { Repeated::Missed(None) },
            |keep| {
                let name = text(name, "name")?;
                let view = (view != 0).then(|| view_of(view & 0xff, (view >> 8).into())).transpose()?;
                bind(module, name, (resource, view), stream, keep.map(|_| &given), wait)
            },
        )
    }
}

/// # Safety
/// The ABI's rule for pointers, for `wait`.
#[inline(never)]
unsafe fn bind(
    module: MooringId,
    name: &str,
    (resource, view): (MooringId, Option<View>),
    stream: MooringId,
    keep: Option<&Given>,
    wait: *mut MooringWait,
) -> Result<()> {
    let table = table::read();
    let is_bound = || {
        let (module, owner) = table.peek::<Module>(module)?;
        let resource = table.owned_resource(owner, resource, "resource").ok()?;
        Some(module.has_bound(table.peek_stream(owner, stream)?, name, (resource, view)))
    };
    // SAFETY: the caller's promise.
    let is_bound = unsafe { is_first_slice(wait) } && is_bound() == Some(true);
    if is_bound && keep.is_none() {
        return Ok(());
    }
    let (module, owner) = table.get::<Module>(module, "module")?;
    let stream = table.stream(owner, stream)?;
    let resource = table.owned_resource(owner, resource, "resource")?.clone();
    drop(table);
    if !is_bound {
        // SAFETY: the caller's promise.
        unsafe { waiting(wait, owner, |wait| module.bind(&stream, name, resource.clone(), view, wait)) }?;
    }
    if let Some(given) = keep {
        module
            .keep_binding(&stream, name, (&resource, view))
            .into_iter()
            .for_each(|it| given.keep_binding(it));
    }
    Ok(())
}

super::exports! {
    functions: mooring_variable_write, mooring_variable_read, mooring_variable_bytes, mooring_variable_bind;
}
