//! Exchanging buffers with array libraries, as DLPack tensors.

use std::ffi::c_void;
use std::sync::Arc;

use interoptopus::{ffi_constant, ffi_function};

use super::guard::guard;
use super::library::mooring_abandon;
use super::marshal::{array, check_flags, Out};
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId};
use crate::runtime::base::error::Result;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::instance::Instance;
use crate::runtime::features::interop::dlpack;

/// The tensor is a `DLManagedTensor`. Without this flag it is a `DLManagedTensorVersioned`.
#[ffi_constant]
pub const MOORING_DLPACK_LEGACY: u32 = 1;

fn is_versioned(flags: u32) -> Result<bool> {
    check_flags(flags, MOORING_DLPACK_LEGACY, "flags").map(|()| flags == 0)
}

/// An exported tensor's lease. Its deleter is an ordinary call, so at exit and after a fork it does nothing.
struct ExportedLease(MooringId);

impl Drop for ExportedLease {
    fn drop(&mut self) {
        mooring_abandon(self.0);
    }
}

/// Gives a DLPack tensor that shares the buffer's memory and keeps it alive until its deleter is called, on any
/// thread. `shape` counts scalars, row-major; with a rank of 0 it is the length, then the lanes if there are
/// several. `consumer_stream` is the `CUstream` that will use the tensor, or 0 for CUDA's default stream.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_dlpack_export(
    buffer: MooringId,
    shape: *const i64,
    rank: u32,
    consumer_stream: u64,
    flags: u32,
    tensor: *mut *mut c_void,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers, and the caller's promise of the stream.
    guard(|| unsafe {
        let (out, shape) = (Out::new(tensor, "tensor")?, array(shape, rank.into(), "shape")?);
        let (buffer, _) = table::get::<Buffer>(buffer, "buffer")?;
        let hold = |lease| Ok(ExportedLease(MooringId(table::insert(InstanceKey::none(), lease)?)));
        out.set(dlpack::export(buffer, shape, consumer_stream as usize, is_versioned(flags)?, hold)?)
    })
}

/// Makes a buffer of a contiguous, writable DLPack tensor that is ready on CUDA's default stream. On success the
/// tensor is Mooring's, and only `mooring_dlpack_collect` calls its deleter. On failure it stays the caller's.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_dlpack_import(
    instance: MooringId,
    tensor: *mut c_void,
    flags: u32,
    buffer: *mut u64,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let out = Out::new(buffer, "buffer")?;
        array(tensor.cast::<u64>(), 1, "tensor")?;
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        let register = |buffer| table::insert_resource(owner, Arc::new(buffer));
        let scope = instance.lineage.enter()?;
        scope.require_in_process("DLPack")?;
        out.set(dlpack::import(&scope, tensor, is_versioned(flags)?, register)?)
    })
}

/// Calls, on this thread, the deleters of imported tensors whose buffers are released and whose work has ended.
/// It does not wait. `held` gets the number of imported tensors that remain.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_dlpack_collect(held: *mut u64) -> MooringStatus {
    let mut finished = Vec::new();
    let status = guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(held, "held") }?;
        let remaining;
        (finished, remaining) = dlpack::collect();
        out.set(remaining as u64)
    });
    finished.into_iter().for_each(|tensor| tensor.delete());
    status
}

super::exports! {
    functions: mooring_dlpack_export, mooring_dlpack_import, mooring_dlpack_collect;
    constants: MOORING_DLPACK_LEGACY;
}
