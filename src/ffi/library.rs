//! The library as a whole: its version, releasing ids, and the counts of losses and faults.

use interoptopus::{ffi_constant, ffi_function};

use super::guard::{guard, ungated};
use super::marshal::{give, CChar, Out};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::gate;
use crate::runtime::device::fault::INCIDENTS;
use crate::runtime::device::LOSSES;
use crate::runtime::features::graphics::{self, Occasion};

/// Grows when exports are added. A library serves every caller that needs no more than its version.
#[ffi_constant]
pub const MOORING_ABI_VERSION: u32 = 2;

/// The loaded library's `MOORING_ABI_VERSION`.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_abi_version() -> u32 {
    // Every managed host calls this first, so the library is pinned before any of them can unload it.
    static PIN: std::sync::Once = std::sync::Once::new();
    if cfg!(windows) {
        PIN.call_once(gate::arm);
    }
    MOORING_ABI_VERSION
}

/// The release number, such as "1.2.0".
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_version(version: *mut *const CChar) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    ungated(|| unsafe { Out::new(version, "version") }?.set(give([env!("CARGO_PKG_VERSION")])[0]))
}

/// Retires any id, and for an instance all that it owns. It does not wait: each resource is freed later,
/// once the work that uses it has ended.
///
/// Graphics resources are the exception. On its own thread, a Direct3D resource is unregistered at once, which waits for
/// running kernels. `Cuda` says that an unmap or an unregistration has failed on this thread, in this call or in an
/// earlier one. The id is retired all the same.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_release(id: MooringId) -> MooringStatus {
    guard(|| {
        table::remove(id)?;
        graphics::catch_up_after_release(Occasion::Dispose);
        graphics::report_failure()
    })
}

/// `mooring_release` for a moment that the program has not chosen, as in a finalizer or at an unload. It leaves Direct3D
/// alone, and reports no failed unmap.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_abandon(id: MooringId) -> MooringStatus {
    guard(|| table::remove(id).map(|()| graphics::catch_up_after_release(Occasion::AnyCall)))
}

/// The address of a count of the contexts that this process has lost. It is valid for good, and may be read
/// at any time. When it changes, `mooring_instance_info` tells which instances were hit.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_loss_counter(counter: *mut *const u32) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    ungated(|| unsafe { Out::new(counter, "counter") }?.set(LOSSES.as_ptr()))
}

/// Like `mooring_loss_counter`, but this count also rises when a device faults. `mooring_instance_check` tells
/// which instances were hit by that.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_incident_counter(counter: *mut *const u32) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    ungated(|| unsafe { Out::new(counter, "counter") }?.set(INCIDENTS.as_ptr()))
}

/// Says that the process is about to exit. It waits up to five seconds for Mooring's own threads to leave the
/// driver, and they stay out. Calls still work, but nothing is freed any more. This is for Windows, which ends
/// other threads wherever they are.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_exit_notice() -> MooringStatus {
    guard(|| {
        gate::give_notice();
        Ok(())
    })
}

super::exports! {
    functions: mooring_abi_version, mooring_version, mooring_release, mooring_abandon, mooring_loss_counter,
        mooring_incident_counter, mooring_exit_notice;
    constants: MOORING_ABI_VERSION;
}
