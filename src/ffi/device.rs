//! Devices. A device is named by a GPU's ordinal, or by one of the constants.

use interoptopus::{ffi_constant, ffi_function, ffi_type};

use super::guard::guard;
use super::marshal::{give, CChar, Out, SizedOut};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::InstanceKey;
use crate::runtime::base::error::Result;
use crate::runtime::device::backend::{default_device, Backend};
use crate::runtime::device::Device;
use crate::runtime::features::emulator::{Emulator, Held};
use crate::runtime::features::graphics::{self, Occasion};
use crate::runtime::memory::trim;

/// GPU 0, or what the environment variable `MOORING_DEVICE` names.
#[ffi_constant]
pub const MOORING_DEVICE_DEFAULT: u32 = 65535;
/// The emulator. It has further devices, at the numbers that follow.
#[ffi_constant]
pub const MOORING_DEVICE_EMULATOR: u32 = 65536;
/// The emulators that `mooring_emulator_create` makes have the numbers from here up.
#[ffi_constant]
pub const MOORING_DEVICE_CREATED: u32 = 131072;

pub(super) fn find(device: u32) -> Result<Held> {
    match device {
        MOORING_DEVICE_CREATED.. => return Emulator::find(device - MOORING_DEVICE_CREATED)?.hold(),
        MOORING_DEVICE_DEFAULT => default_device(),
        MOORING_DEVICE_EMULATOR.. => Backend::emulator()?.device((device - MOORING_DEVICE_EMULATOR) as usize),
        _ => Backend::gpus()?.device(device as usize),
    }
    .map(Held::from)
}

pub(super) fn number_of(device: &Device) -> u32 {
    let first = if device.backend.is_emulator() { MOORING_DEVICE_EMULATOR } else { 0 };
    device.user().map_or(first + device.ordinal as u32, |user| MOORING_DEVICE_CREATED + user)
}

#[ffi_type]
#[repr(C)]
pub struct MooringDeviceInfo {
    pub size: u32,
    /// Never `MOORING_DEVICE_DEFAULT`: the device that it stands for.
    pub device: u32,
    pub name: *const CChar,
    pub total_bytes: u64,
    /// Compute capability, as 10 * major + minor.
    pub compute: u32,
    /// The driver's CUDA version, as 1000 * major + 10 * minor.
    pub driver_version: u32,
    pub multiprocessors: u32,
    /// The most shared memory that a block can have.
    pub shared_bytes: u32,
}

/// The number of GPUs, which is 0 without a driver.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_device_count(count: *mut u32) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        unsafe { Out::new(count, "count") }?.set(Backend::gpus().map_or(0, Backend::device_count) as u32)
    })
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_device_info(device: u32, info: *mut MooringDeviceInfo) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::new(info, "info") }?;
        // A created emulator is like the others but for its memory, and need not take a device to say so.
        let created = device.checked_sub(MOORING_DEVICE_CREATED).map(Emulator::find).transpose()?;
        let (number, device) =
            (device, find(if created.is_some() { MOORING_DEVICE_EMULATOR } else { device })?);
        out.set(MooringDeviceInfo {
            size: 0,
            device: if created.is_some() { number } else { number_of(&device) },
            name: give([&device.name])[0],
            total_bytes: created.map_or(device.total_bytes(), |created| created.terms.total_bytes) as u64,
            compute: device.target.compute,
            driver_version: device.backend.version,
            multiprocessors: device.multiprocessors,
            shared_bytes: device.limits.most_shared_bytes,
        })
    })
}

/// The device's free memory, as the driver counts it.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_device_free_bytes(device: u32, bytes: *mut u64) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        unsafe { Out::new(bytes, "bytes") }?.set(find(device)?.device.free_bytes()? as u64)
    })
}

/// Waits for pending releases, and gives back all that the device's pools hold idle. It also finishes the unmaps and
/// unregistrations that wait for this thread, and reports a failed one as `mooring_release` does.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_device_trim(device: u32, wait: *mut MooringWait) -> MooringStatus {
    guard(|| {
        // An unmap sets off releases, which the trim is to wait for.
        graphics::catch_up(Occasion::Map);
        // SAFETY: the ABI's rule for pointers.
        unsafe { waiting(wait, InstanceKey::none(), |wait| trim::trim(find(device)?.device, wait)) }?;
        graphics::catch_up(Occasion::Finish);
        graphics::report_failure()
    })
}

super::exports! {
    functions: mooring_device_count, mooring_device_info, mooring_device_free_bytes, mooring_device_trim;
    constants: MOORING_DEVICE_DEFAULT, MOORING_DEVICE_EMULATOR, MOORING_DEVICE_CREATED;
}
