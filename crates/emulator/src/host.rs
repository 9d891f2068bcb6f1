//! Registered host memory. A registration serves every context, and ends with the one that made it.

use std::collections::BTreeMap;
use std::ffi::{c_uint, c_void};

use mooring_driver::sys::{CUdeviceptr, CUresult::*, CU_MEMHOSTREGISTER_DEVICEMAP};
use mooring_driver::Code;
use parking_lot::RwLock;

use crate::call::{in_context, require, returning, Error, Result};
use crate::context::{self, Context};

struct Registration {
    end: usize,
    context: u64,
    device: usize,
    /// Whether it was mapped for streams to write values to.
    is_for_signals: bool,
}

static REGISTERED: RwLock<BTreeMap<usize, Registration>> = RwLock::new(BTreeMap::new());

/// The last registered range that overlaps `start..end`.
fn overlap(registered: &BTreeMap<usize, Registration>, start: usize, end: usize) -> Option<(usize, usize)> {
    let (&first, last) = registered.range(..end).next_back()?;
    (last.end > start).then_some((first, last.end))
}

/// Whether a copy touches these bytes later, and not during its call. The driver refuses a range that only
/// partly lies in a registration.
pub(crate) fn is_registered(start: usize, bytes: usize) -> Result<bool> {
    let end = start.checked_add(bytes).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    match overlap(&REGISTERED.read(), start, end) {
        None => Ok(false),
        Some((first, last)) if first <= start && end <= last => Ok(true),
        Some(_) => Err(Error::misuse(CUDA_ERROR_INVALID_VALUE, "the host range is partly registered".into())),
    }
}

pub(crate) fn forget(context: &Context) {
    REGISTERED.write().retain(|_, registration| registration.context != context.id);
}

pub(crate) fn list(context: &Context, visit: &mut impl FnMut(&'static str, usize)) {
    for (start, registration) in REGISTERED.read().iter() {
        if registration.context == context.id {
            visit(
                if registration.is_for_signals { "signals" } else { "registration" },
                registration.end - start,
            );
        }
    }
}

pub(crate) unsafe extern "C" fn cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint) -> Code {
    in_context("cuMemHostRegister_v2", |context| {
        require(!host.is_null() && bytes > 0)?;
        let start = host as usize;
        let end = start.checked_add(bytes).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        let mut registered = REGISTERED.write();
        if overlap(&registered, start, end).is_some() {
            let what = format!("{host:?} is still registered");
            return Err(Error::misuse(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, what));
        }
        let device = context.device.ordinal;
        if let Some(quota) = context.device.pinning_quota() {
            let own = registered.iter().filter(|(_, other)| other.device == device && !other.is_for_signals);
            if bytes > quota.saturating_sub(own.map(|(start, other)| other.end - start).sum()) {
                return Err(CUDA_ERROR_OUT_OF_MEMORY.into());
            }
        }
        let is_for_signals = flags & CU_MEMHOSTREGISTER_DEVICEMAP != 0;
        registered.insert(start, Registration { end, context: context.id, device, is_for_signals });
        Ok(())
    })
}

pub(crate) extern "C" fn cuMemHostUnregister(host: *mut c_void) -> Code {
    in_context("cuMemHostUnregister", |context| {
        context::all_on(context.device).for_each(|context| context.streams.drain());
        context.check()?;
        let unknown =
            || Error::misuse(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, format!("{host:?} is not registered"));
        REGISTERED.write().remove(&(host as usize)).map(drop).ok_or_else(unknown)
    })
}

/// The address is the host's own, and only `cuStreamWriteValue32` takes it.
pub(crate) unsafe extern "C" fn cuMemHostGetDevicePointer_v2(
    output: *mut CUdeviceptr,
    host: *mut c_void,
    _flags: c_uint,
) -> Code {
    let find = |_: &_| require(is_registered(host as usize, 1)?).map(|()| host as CUdeviceptr);
    // SAFETY: the row's output.
    unsafe { returning("cuMemHostGetDevicePointer_v2", output, find) }
}
