//! What the driver says about itself, its devices and its errors. The limits are those of compute
//! capability 7.5.

use std::ffi::{c_char, c_int, c_uint, CStr};

use mooring_driver::sys::{CUdevice, CUdevice_attribute, CUdevice_attribute::*, CUresult::*};
use mooring_driver::Code;

use crate::call::{put, require, status, Result};
use crate::context::{self, about_device};
use crate::device::Device;

const DRIVER_VERSION: c_int = 13_000;
const NAME: &CStr = c"Mooring emulator";

pub(crate) const MAX_BLOCK_THREADS: c_int = 1024;
pub(crate) const MAX_BLOCK: [c_int; 3] = [1024, 1024, 64];
pub(crate) const MAX_GRID: [c_int; 3] = [c_int::MAX, 65_535, 65_535];
/// A block's shared memory, unless its kernel has opted into more.
pub(crate) const DEFAULT_SHARED_BYTES: c_int = 48 << 10;
pub(crate) const MAX_SHARED_BYTES: c_int = 64 << 10;
pub(crate) const CONSTANT_BYTES: c_int = 64 << 10;
pub(crate) const MULTIPROCESSOR_BLOCKS: c_int = 16;
pub(crate) const MULTIPROCESSOR_THREADS: c_int = 1024;
pub(crate) const WARP_THREADS: c_int = 32;

/// The value of a device attribute. A feature that is not listed is absent.
pub(crate) fn attribute(attribute: CUdevice_attribute) -> c_int {
    match attribute {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => 7,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => 5,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => 4,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE => WARP_THREADS,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK => MAX_BLOCK_THREADS,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X => MAX_BLOCK[0],
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => MAX_BLOCK[1],
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => MAX_BLOCK[2],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => MAX_GRID[0],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y => MAX_GRID[1],
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => MAX_GRID[2],
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK => DEFAULT_SHARED_BYTES,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
        | CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR => MAX_SHARED_BYTES,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => MULTIPROCESSOR_THREADS,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR => MULTIPROCESSOR_BLOCKS,
        CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY => CONSTANT_BYTES,
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK
        | CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR => 64 << 10,
        CU_DEVICE_ATTRIBUTE_MAX_PITCH => c_int::MAX,
        CU_DEVICE_ATTRIBUTE_CLOCK_RATE | CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE => 1_000_000,
        CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH => 128,
        CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE => 1 << 20,
        CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT => 2,
        CU_DEVICE_ATTRIBUTE_GPU_OVERLAP
        | CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS
        | CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING
        | CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED => 1,
        CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT | CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT => 512,
        CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT => 32,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH => 1 << 28,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT => 65_000,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH => 2_097_120,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH => 131_072,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT => 65_536,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH => 32_768,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH => 16_384,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS => 2048,
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS
        | CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS => 2046,
        _ => 0,
    }
}

macro_rules! errors {
    ($($code:ident: $text:literal,)*) => {
        [$(($code as Code, concat!(stringify!($code), "\0"), $text),)*]
    };
}

/// Each code that the emulator returns, its name and its meaning.
const ERRORS: &[(Code, &str, &CStr)] = &errors! {
    CUDA_SUCCESS: c"no error",
    CUDA_ERROR_INVALID_VALUE: c"an argument is out of range",
    CUDA_ERROR_OUT_OF_MEMORY: c"the device's memory is exhausted",
    CUDA_ERROR_INVALID_DEVICE: c"there is no such device",
    CUDA_ERROR_INVALID_IMAGE: c"the image is damaged",
    CUDA_ERROR_INVALID_CONTEXT: c"no valid context is current",
    CUDA_ERROR_NO_BINARY_FOR_GPU: c"the emulator runs PTX only",
    CUDA_ERROR_INVALID_PTX: c"the emulator cannot run this PTX",
    CUDA_ERROR_INVALID_HANDLE: c"a handle is stale or belongs to another context",
    CUDA_ERROR_ILLEGAL_STATE: c"the object is not in a state that allows this",
    CUDA_ERROR_NOT_FOUND: c"there is nothing by that name or at that address",
    CUDA_ERROR_NOT_READY: c"the work has not finished",
    CUDA_ERROR_ILLEGAL_ADDRESS: c"work on the device used an address outside every allocation",
    CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: c"the launch has more arguments than its kernel takes",
    CUDA_ERROR_CONTEXT_IS_DESTROYED: c"the context has been destroyed",
    CUDA_ERROR_ASSERT: c"an assertion in a kernel failed",
    CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED: c"the host memory is registered already",
    CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED: c"the host memory is not registered",
    CUDA_ERROR_HARDWARE_STACK_ERROR: c"a kernel overflowed its stack",
    CUDA_ERROR_ILLEGAL_INSTRUCTION: c"a kernel did something that is not allowed",
    CUDA_ERROR_MISALIGNED_ADDRESS: c"a kernel used a misaligned address",
    CUDA_ERROR_LAUNCH_FAILED: c"a kernel failed",
    CUDA_ERROR_NOT_SUPPORTED: c"the emulator does not support this",
    CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED: c"a graph cannot record this",
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED: c"an earlier error spoiled the capture",
    CUDA_ERROR_STREAM_CAPTURE_MERGE: c"this would merge two captures",
    CUDA_ERROR_STREAM_CAPTURE_UNMATCHED: c"the capture began on another stream",
    CUDA_ERROR_STREAM_CAPTURE_ISOLATION: c"a capture cannot wait for work outside it",
    CUDA_ERROR_CAPTURED_EVENT: c"the event was recorded in a capture",
    CUDA_ERROR_UNKNOWN: c"the call failed for no known reason",
};

fn describe(code: Code) -> Result<(&'static str, &'static CStr)> {
    let &(_, name, text) = ERRORS.iter().find(|error| error.0 == code).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    Ok((name, text))
}

pub(crate) extern "C" fn cuInit(flags: c_uint) -> Code {
    status(require(flags == 0))
}

pub(crate) unsafe extern "C" fn cuDriverGetVersion(version: *mut c_int) -> Code {
    // SAFETY: the row's output.
    status(unsafe { put(version, DRIVER_VERSION) })
}

pub(crate) unsafe extern "C" fn cuGetErrorName(code: Code, output: *mut *const c_char) -> Code {
    // SAFETY: the row's output.
    status(describe(code).and_then(|(name, _)| unsafe { put(output, name.as_ptr().cast()) }))
}

/// For a sticky code, this gives the fault's detail: that of the current device if it has one.
pub(crate) unsafe extern "C" fn cuGetErrorString(code: Code, output: *mut *const c_char) -> Code {
    let devices = [context::current().0].into_iter().chain(Device::all());
    let fault = devices.filter_map(Device::fault).find(|fault| fault.0 == code);
    let text = fault.map_or_else(|| describe(code).map(|(_, text)| text), |(_, detail)| Ok(detail));
    // SAFETY: the row's output.
    status(text.and_then(|text| unsafe { put(output, text.as_ptr()) }))
}

pub(crate) unsafe extern "C" fn cuDeviceGetCount(count: *mut c_int) -> Code {
    // SAFETY: the row's output.
    status(unsafe { put(count, Device::COUNT as c_int) })
}

pub(crate) unsafe extern "C" fn cuDeviceGet(output: *mut CUdevice, ordinal: c_int) -> Code {
    // SAFETY: the row's output.
    about_device("cuDeviceGet", ordinal, |_| unsafe { put(output, ordinal) })
}

pub(crate) unsafe extern "C" fn cuDeviceGetName(
    name: *mut c_char,
    capacity: c_int,
    device: CUdevice,
) -> Code {
    about_device("cuDeviceGetName", device, |_| {
        require(!name.is_null() && capacity > 0)?;
        let length = NAME.count_bytes().min(capacity as usize - 1);
        // SAFETY: the caller's buffer holds `capacity` bytes.
        unsafe {
            name.copy_from(NAME.as_ptr(), length);
            put(name.add(length), 0)
        }
    })
}

pub(crate) unsafe extern "C" fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice) -> Code {
    // SAFETY: the row's output.
    about_device("cuDeviceTotalMem_v2", device, |device| unsafe { put(bytes, device.memory().1) })
}

pub(crate) unsafe extern "C" fn cuDeviceGetAttribute(
    value: *mut c_int,
    which: CUdevice_attribute,
    device: CUdevice,
) -> Code {
    // SAFETY: the row's output.
    about_device("cuDeviceGetAttribute", device, |_| unsafe { put(value, attribute(which)) })
}
