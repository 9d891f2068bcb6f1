//! Calls that wait in slices, and the ids that stand for them in between.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::Arc;
use std::time::Instant;

use interoptopus::{ffi_constant, ffi_function, ffi_type};
use parking_lot::Mutex;

use super::guard::guard;
use super::marshal::{array, array_mut, optional};
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId, Object};
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::base::wait::{Continuation, Wait};

/// Set by a caller that would rather not wait for earlier work. A download may then be finished later, after
/// more work has been enqueued, and an upload goes by way of spare device memory if its stream is busy.
#[ffi_constant]
pub const MOORING_WAIT_DETACH: u32 = 1;
/// Set by a download or synchronisation once later work cannot change its result.
#[ffi_constant]
pub const MOORING_WAIT_DETACHED: u32 = 2;

/// Bounds a call's wait. After `Pending`, repeat the call with the same struct, or release `operation` to
/// give up. Between the two, nothing touches the caller's memory.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringWait {
    /// How long this call may wait.
    pub microseconds: u32,
    pub flags: u32,
    /// Zero at first, and again once the call has ended. In between it may hold an id.
    pub operation: u64,
}

struct Operation {
    /// Empty while a slice is running.
    continuation: Mutex<Option<Box<dyn Continuation>>>,
    since: Instant,
}

impl Object for Operation {
    const NOUN: &'static str = "an operation";
    const COUNTED: bool = false;
}

/// Runs one slice of a call. What the slice leaves unfinished belongs to `owner`.
///
/// # Safety
/// `raw` is null, or valid for the call.
#[inline]
pub(super) unsafe fn waiting<T>(
    raw: *mut MooringWait,
    owner: InstanceKey,
    slice: impl FnOnce(&mut Wait) -> Result<T>,
) -> Result<T> {
    require!(raw.is_aligned(), "wait is not aligned to 8 bytes.");
    // SAFETY: the caller's promise.
    let mut raw = unsafe { raw.as_mut() };
    let mut wait = Wait::new(raw.as_ref().map(|raw| raw.microseconds));
    if let Some(raw) = raw.as_ref().filter(|raw| raw.operation != 0 || raw.flags != 0) {
        restore(raw, &mut wait)?;
    }
    let result = slice(&mut wait);
    if let Some(raw) = &mut raw {
        raw.flags |= if wait.detached { MOORING_WAIT_DETACHED } else { 0 };
        let is_pending = result.as_ref().is_err_and(|error| error.kind() == Kind::Pending);
        if is_pending || raw.operation != 0 {
            store(raw, owner, wait.continuation.filter(|_| is_pending))?;
        }
    }
    result
}

/// Whether a call has no operation to go on with, so that it may end without [`waiting`].
///
/// # Safety
/// As for [`waiting`].
#[inline(always)]
pub(super) unsafe fn is_first_slice(raw: *const MooringWait) -> bool {
    // SAFETY: the caller's promise.
    raw.is_null() || (raw.is_aligned() && unsafe { (*raw).operation } == 0)
}

fn pending(id: u64) -> Result<Arc<Operation>> {
    match table::get(MooringId(id), "wait.operation") {
        Err(error) if error.kind() == Kind::Disposed => Err(Error::new(
            Kind::Disposed,
            "The instance was closed or unloaded while this call was waiting, or the wait was given up.",
        )),
        found => Ok(found?.0),
    }
}

#[cold]
fn restore(raw: &MooringWait, wait: &mut Wait) -> Result<()> {
    wait.detach = raw.flags & MOORING_WAIT_DETACH != 0;
    if raw.operation != 0 {
        let operation = pending(raw.operation)?;
        (wait.continuation, wait.since) = (operation.continuation.lock().take(), Some(operation.since));
    }
    Ok(())
}

#[cold]
fn store(
    raw: &mut MooringWait,
    owner: InstanceKey,
    continuation: Option<Box<dyn Continuation>>,
) -> Result<()> {
    match (raw.operation, continuation) {
        (0, None) => {}
        (0, continuation) => {
            raw.operation = table::insert(
                owner,
                Operation { continuation: Mutex::new(continuation), since: Instant::now() },
            )?
        }
        // If the instance was closed meanwhile, the id has gone with it.
        (_, None) => _ = table::remove(MooringId(std::mem::take(&mut raw.operation))),
        (id, continuation) => *pending(id)?.continuation.lock() = continuation,
    }
    Ok(())
}

/// Goes on with a pending synchronisation or download, even if its stream or source has been released. For a
/// download, `host` is the whole destination; otherwise it is empty.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_operation_finish(
    host: *mut c_void,
    bytes: u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let host = array_mut(host.cast::<u8>(), bytes, "host")?;
        waiting(wait, InstanceKey::none(), |wait| {
            wait.continuation
                .take()
                .ok_or_else(|| Error::argument("wait has no pending operation."))?
                .finish(host, wait)
        })
    })
}

/// Waits until one of `operations` would get further or fail, for at most `microseconds`, and sets `ready`
/// to 0 or 1 for each. It also returns once another thread makes `*wake`, which may be null, non-zero.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_operations_wait(
    operations: *const u64,
    ready: *mut u8,
    count: u32,
    microseconds: u32,
    wake: *const u32,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers. `wake` is only read, atomically.
    guard(|| unsafe {
        let (ids, ready) =
            (array(operations, count.into(), "operations")?, array_mut(ready, count.into(), "ready")?);
        let wake = optional(wake.cast::<AtomicU32>(), "wake")?;
        let find = |id: u64| table::get::<Operation>(MooringId(id), "operation").ok().map(|found| found.0);
        let mut wait = Wait::new(Some(microseconds));
        wait.since = ids.iter().filter_map(|&id| find(id)).map(|operation| operation.since).max();
        wait.deadline().holds(|| {
            for (&id, ready) in ids.iter().zip(ready.iter_mut()) {
                let is_waiting = |operation: &Operation| {
                    operation.continuation.lock().as_ref().is_some_and(|state| !state.is_ready())
                };
                *ready = (!find(id).is_some_and(|operation| is_waiting(&operation))).into();
            }
            Ok(ready.contains(&1) || wake.is_some_and(|wake| wake.load(Ordering::Acquire) != 0))
        })?;
        Ok(())
    })
}

super::exports! {
    functions: mooring_operation_finish, mooring_operations_wait;
    constants: MOORING_WAIT_DETACH, MOORING_WAIT_DETACHED;
}
