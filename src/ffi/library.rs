//! The library as a whole: its version, releasing ids, and diagnostics.

use std::fmt::Write;

use interoptopus::{ffi_constant, ffi_function, ffi_type};

use super::guard::{guard, ungated};
use super::marshal::{give, CChar, Out, SizedOut};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::backend::{known_devices, Backend};
use crate::runtime::context::{ContextSlot, LOSSES};
use crate::runtime::{gate, release};

/// Grows when exports are added. A library serves every caller that needs no more than its version.
#[ffi_constant]
pub const MOORING_ABI_VERSION: u32 = 1;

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
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_release(id: MooringId) -> MooringStatus {
    guard(|| table::remove(id))
}

/// The address of a count of the contexts that this process has lost. It is valid for good, and may be read
/// at any time. When it changes, `mooring_instance_info` tells which instances were hit.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_loss_counter(counter: *mut *const u32) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    ungated(|| unsafe { Out::new(counter, "counter") }?.set(LOSSES.as_ptr()))
}

/// What the process holds.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringSnapshot {
    pub size: u32,
    pub live_instances: u64,
    /// Ids of buffers, textures, modules, streams, events, graphs and leases.
    pub live_resources: u64,
    /// The device memory behind those ids.
    pub device_bytes: u64,
    /// Idle device memory that is kept for reuse.
    pub pooled_bytes: u64,
    /// Released resources that wait to be freed, and their device memory.
    pub pending_releases: u64,
    pub pending_bytes: u64,
    /// Pinned host memory for transfers.
    pub staging_bytes: u64,
    pub kept_resources: u64,
    pub kept_bytes: u64,
    /// Compilations that no cache could answer.
    pub compilations: u64,
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_snapshot(snapshot: *mut MooringSnapshot) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::new(snapshot, "snapshot") }?;
        let (census, (pending_releases, pending_bytes)) = (table::census(), release::pending());
        let contexts =
            || known_devices().flat_map(|device| device.used_slots()).filter_map(ContextSlot::context);
        let kept: Vec<_> = known_devices().flat_map(|device| device.kept.list()).collect();
        out.set(MooringSnapshot {
            size: 0,
            live_instances: census.instances as u64,
            live_resources: census.resources as u64,
            device_bytes: census.device_bytes as u64,
            pooled_bytes: contexts().map(|context| context.pool.bytes() as u64).sum(),
            pending_releases: pending_releases as u64,
            pending_bytes: pending_bytes as u64,
            staging_bytes: contexts().map(|context| context.staging.bytes() as u64).sum(),
            kept_resources: kept.len() as u64,
            kept_bytes: kept.iter().map(|(_, kept)| kept.resource.device_bytes() as u64).sum(),
            compilations: mooring_compiler::statistics().compiles,
        })
    })
}

/// A report for people: devices, versions, and where each library was sought and found.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_describe(report: *mut *const CChar) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe { Out::new(report, "report") }?.set(give([&describe()])[0]))
}

fn describe() -> String {
    let mut text = format!("Mooring {} (ABI {MOORING_ABI_VERSION})\n", env!("CARGO_PKG_VERSION"));
    match Backend::gpus() {
        Err(error) => _ = writeln!(text, "No GPU: {}", error.to_string().lines().next().unwrap_or_default()),
        Ok(backend) => {
            _ = writeln!(text, "Driver for CUDA {}.{}", backend.version / 1000, backend.version % 1000 / 10);
            for ordinal in 0..backend.device_count() {
                _ = match backend.device(ordinal) {
                    Ok(device) => writeln!(
                        text,
                        "GPU {ordinal}: {}, sm_{}, {} MiB",
                        device.name,
                        device.target.compute,
                        device.total_bytes >> 20
                    ),
                    Err(error) => writeln!(text, "GPU {ordinal}: {error}"),
                };
            }
        }
    }
    for fault in known_devices().filter_map(|device| device.fault.get()) {
        _ = writeln!(text, "{fault}");
    }
    text + &mooring_driver::search::report()
}

super::exports! {
    functions: mooring_abi_version, mooring_version, mooring_release, mooring_loss_counter, mooring_snapshot, mooring_describe;
    constants: MOORING_ABI_VERSION;
}
