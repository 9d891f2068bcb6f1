//! Sharing with other CUDA code: leases, borrowing and the current context.

use std::sync::Arc;

use interoptopus::ffi_function;

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::Out;
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId, Object};
use crate::runtime::base::error::Result;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::instance::Instance;
use crate::runtime::features::interop::{self, Lease};
use crate::runtime::features::module::{Kernel, Module};
use crate::runtime::order::{Stream, DEFAULT_STREAM};

impl Object for Lease {
    const NOUN: &'static str = "a lease";
}

/// Lends a buffer for use on a stream. The lease keeps the memory alive, past its instance, until it is released.
/// The stream follows the buffer's earlier uses, and later uses follow the foreign work on it. Stream 0 stands
/// for both the instance's own and CUDA's default stream.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_lend(
    buffer: MooringId,
    stream: MooringId,
    lease: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(lease, "lease") }?;
        let (buffer, named, _) = table::with_stream::<Buffer>(buffer, "buffer", stream)?;
        let lease = Lease::of_buffer(&named.lineage.enter()?, buffer, Some(named), stream.0 == 0)?;
        out.set(table::insert(InstanceKey::none(), lease)?)
    })
}

/// Lends a stream. The lease keeps it alive, past its instance, and waits on it cover foreign work from now on.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_stream_lend(
    instance: MooringId,
    stream: MooringId,
    lease: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(lease, "lease") }?;
        let (_, stream, owner) = table::with_stream::<Instance>(instance, "instance", stream)?;
        let lent = Lease::of_stream(stream)?;
        expose_a_stream(owner)?;
        out.set(table::insert(InstanceKey::none(), lent)?)
    })
}

/// An instance gathers no values once other code can capture one of its streams. This sends those from before.
fn expose_a_stream(owner: InstanceKey) -> Result<()> {
    let instance = table::read().instance(owner)?;
    instance.roster.expose(|| {
        let table = table::read();
        let of_kernels = table.all_owned::<Kernel>(owner).into_iter().map(|kernel| kernel.module.clone());
        let modules: Vec<_> = of_kernels.chain(table.all_owned::<Module>(owner)).collect();
        let mut streams = table.all_owned::<Stream>(owner);
        drop(table);
        streams.push(instance.stream.clone());
        modules.iter().try_for_each(|module| module.send_gathered(&streams))
    })
}

/// The lent buffer's device address, or the lent stream's `CUstream`.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_lease_value(lease: MooringId, value: *mut u64) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe { Out::new(value, "value") }?.set(table::get::<Lease>(lease, "lease")?.0.value()?))
}

/// Makes a buffer of foreign device memory, which Mooring never frees. The memory must outlast the work on it.
/// Its first use follows what is on CUDA's default stream now.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_buffer_borrow(
    instance: MooringId,
    address: u64,
    element: MooringElement,
    length: u64,
    buffer: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (out, element) = (unsafe { Out::new(buffer, "buffer") }?, element.read()?);
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        let buffer = interop::borrow_memory(&instance.lineage.enter()?, address, element, length, None)?;
        out.set(table::insert_resource(owner, Arc::new(buffer))?)
    })
}

/// Makes a stream of a foreign `CUstream`, or of CUDA's default stream for 0. Mooring never destroys it. It must
/// stay valid until the new id, and every lease that names it, is released.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_stream_borrow(
    instance: MooringId,
    handle: u64,
    stream: *mut u64,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers, and the caller's promise of the handle.
    guard(|| unsafe {
        let out = Out::new(stream, "stream")?;
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        let stream =
            interop::borrow_stream(&instance.lineage.enter()?, handle as usize, instance.roster.clone())?;
        // The default stream cannot be captured.
        if handle as usize > DEFAULT_STREAM {
            expose_a_stream(owner)?;
        }
        out.set(table::insert(owner, stream)?)
    })
}

/// Makes the instance's context current on this thread, until `mooring_context_pop`.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_context_push(instance: MooringId) -> MooringStatus {
    guard(|| interop::push_context(table::get::<Instance>(instance, "instance")?.0.lineage))
}

/// Undoes this thread's last `mooring_context_push`.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_context_pop() -> MooringStatus {
    guard(interop::pop_context)
}

super::exports! {
    functions: mooring_buffer_lend, mooring_stream_lend, mooring_lease_value, mooring_buffer_borrow,
        mooring_stream_borrow, mooring_context_push, mooring_context_pop;
}
