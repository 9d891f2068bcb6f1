//! CUDA's versions, and which of them a driver and a GPU can run.

use std::fmt;

use crate::search::NEWEST;
use crate::{code, driver, sys};

/// A CUDA version as the driver and the libraries give it, 1000 × major + 10 × minor. It prints as `12.4`.
pub struct Version(pub u32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 1000, self.0 % 1000 / 10)
    }
}

/// The newest major version of CUDA that works with a driver and a GPU of this compute capability.
pub fn newest_major(driver_version: u32, compute: u32) -> u32 {
    // CUDA 13 dropped everything before Turing.
    let by_gpu = if compute < 75 { 12 } else { NEWEST };
    by_gpu.min(driver_version / 1000)
}

pub(crate) fn newest_runnable() -> u32 {
    let Ok(driver) = driver() else { return NEWEST };
    let (mut version, mut count) = (0, 0);
    // SAFETY: both outputs are valid. Before `cuInit` the count stays 0.
    unsafe {
        (driver.cuDriverGetVersion)(&mut version);
        (driver.cuDeviceGetCount)(&mut count);
    }
    let compute_of = |ordinal| {
        use sys::CUdevice_attribute::*;
        let (mut device, mut major, mut minor) = (0, 0, 0);
        // SAFETY: the outputs are valid, and the driver checks the ordinal and the device.
        let codes = unsafe {
            [
                (driver.cuDeviceGet)(&mut device, ordinal),
                (driver.cuDeviceGetAttribute)(
                    &mut major,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                    device,
                ),
                (driver.cuDeviceGetAttribute)(
                    &mut minor,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                    device,
                ),
            ]
        };
        (codes == [code::SUCCESS; 3]).then_some((10 * major + minor) as u32)
    };
    // An old display card must not hold back a new compute card beside it.
    newest_major(version as u32, (0..count).filter_map(compute_of).max().unwrap_or(u32::MAX))
}
