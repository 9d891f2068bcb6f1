//! Sharing with OpenGL, Vulkan and Direct3D.
//!
//! There are two ways. Memory and semaphores are *imported* by a handle, and any thread may use and release them. A
//! resource is *registered* by its name, must be mapped for each use, and is bound to the graphics API's thread.

mod chores;
mod handle;
mod memory;
mod registration;
mod semaphore;
mod source;

pub use chores::{catch_up, catch_up_after_release, catch_up_if_due, may_be_due, report_failure, Occasion};
pub use memory::{ExternalMemory, MemoryKind, MemoryTraits};
pub use registration::Registration;
pub use semaphore::{Semaphore, SemaphoreKind};
pub use source::Source;

use mooring_driver::{code, sys};

use crate::runtime::base::error::Result;
use crate::runtime::device::fault::check;
use crate::runtime::device::Device;

/// What Vulkan calls `deviceUUID`.
pub fn uuid_of(device: &Device) -> Result<[u8; 16]> {
    let (driver, mut uuid) = (device.backend.driver, sys::CUuuid { bytes: [0; 16] });
    // SAFETY: the output is valid.
    check(driver, unsafe { (driver.cuDeviceGetUuid_v2)(&mut uuid, device.raw) }, "cuDeviceGetUuid")?;
    Ok(uuid.bytes.map(|byte| byte as u8))
}

/// The adapter's number on Windows, where a display driver runs the device.
pub fn luid_of(device: &Device) -> Option<u64> {
    let mut luid = 0u64;
    // SAFETY: the outputs are valid.
    let result =
        unsafe { (device.backend.driver.cuDeviceGetLuid)((&raw mut luid).cast(), &mut 0, device.raw) };
    (result == code::SUCCESS && luid != 0).then_some(luid)
}
