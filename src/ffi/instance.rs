//! Instances. `mooring_release` closes one.

use interoptopus::{ffi_function, ffi_type};

use super::guard::guard;
use super::marshal::{sized, Out, SizedOut};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use crate::runtime::features::event::synchronize;
use crate::runtime::features::instance::Instance;

impl Object for Instance {
    const NOUN: &'static str = "an instance";
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringInstanceOptions {
    pub size: u32,
    /// Non-zero for Mooring's own context, which other libraries neither share nor can reset.
    pub private_context: u32,
    /// The most device memory for the instance's buffers and textures, or 0 for no limit.
    pub memory_limit: u64,
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringInstanceInfo {
    pub size: u32,
    pub device: u32,
    /// How often the instance's context has been lost since the process began.
    pub losses: u32,
}

/// Opens an instance. `options` may be null.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_instance_open(
    device: u32,
    options: *const MooringInstanceOptions,
    instance: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (options, out) = unsafe { (sized(options, "options")?, Out::new(instance, "instance")?) };
        let limit = (options.memory_limit > 0).then_some(options.memory_limit as usize);
        out.set(table::insert_instance(Instance::open(
            super::device::find(device)?,
            options.private_context != 0,
            limit,
        )?)?)
    })
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_instance_info(
    instance: MooringId,
    info: *mut MooringInstanceInfo,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::new(info, "info") }?;
        let lineage = table::get::<Instance>(instance, "instance")?.0.lineage;
        out.set(MooringInstanceInfo {
            size: 0,
            device: super::device::number_of(lineage.device),
            losses: lineage.losses(),
        })
    })
}

/// Gives `DeviceFaulted` if the instance can do no more work. It asks about running work, but does not wait for it.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_instance_check(instance: MooringId) -> MooringStatus {
    guard(|| table::get::<Instance>(instance, "instance")?.0.check())
}

/// Waits for the work that is on any of the instance's streams now.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_instance_synchronize(
    instance: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        let scope = instance.lineage.enter()?;
        // SAFETY: the ABI's rule for pointers.
        unsafe { waiting(wait, owner, |wait| synchronize(&scope, wait, || Ok(instance.marks(&scope)))) }
    })
}

super::exports! {
    functions: mooring_instance_open, mooring_instance_info, mooring_instance_check, mooring_instance_synchronize;
}
