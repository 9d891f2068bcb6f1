//! The names and meanings of the driver's result codes.

use std::ffi::{c_char, CStr};

use mooring_driver::sys::CUresult::*;
use mooring_driver::Code;

use crate::call::{put, status, Result};
use crate::context;
use crate::device::Device;

macro_rules! errors {
    ($($code:ident: $text:literal,)*) => {
        [$(($code as Code, concat!(stringify!($code), "\0"), $text),)*]
    };
}

/// Each code that the emulator returns or that a test injects, its name and its meaning.
const ERRORS: &[(Code, &str, &CStr)] = &errors! {
    CUDA_SUCCESS: c"no error",
    CUDA_ERROR_INVALID_VALUE: c"an argument is out of range",
    CUDA_ERROR_OUT_OF_MEMORY: c"the device's memory is exhausted",
    CUDA_ERROR_INVALID_DEVICE: c"there is no such device",
    CUDA_ERROR_INVALID_IMAGE: c"the image is damaged",
    CUDA_ERROR_INVALID_CONTEXT: c"no valid context is current",
    CUDA_ERROR_ALREADY_MAPPED: c"the resource is mapped",
    CUDA_ERROR_NOT_MAPPED: c"the resource is not mapped",
    CUDA_ERROR_NOT_MAPPED_AS_ARRAY: c"the resource is not an image",
    CUDA_ERROR_NOT_MAPPED_AS_POINTER: c"the resource is not a buffer",
    CUDA_ERROR_INVALID_GRAPHICS_CONTEXT: c"no graphics context is current",
    CUDA_ERROR_NO_BINARY_FOR_GPU: c"the emulator runs PTX only",
    CUDA_ERROR_ECC_UNCORRECTABLE: c"the device's memory has an error that cannot be corrected",
    CUDA_ERROR_NVLINK_UNCORRECTABLE: c"the link to another device has an error that cannot be corrected",
    CUDA_ERROR_CONTAINED: c"the device contained an error of its own",
    CUDA_ERROR_INVALID_PTX: c"the emulator cannot run this PTX",
    CUDA_ERROR_INVALID_HANDLE: c"a handle is stale or belongs to another context",
    CUDA_ERROR_ILLEGAL_STATE: c"the object is not in a state that allows this",
    CUDA_ERROR_NOT_FOUND: c"there is nothing by that name or at that address",
    CUDA_ERROR_NOT_READY: c"the work has not finished",
    CUDA_ERROR_ILLEGAL_ADDRESS: c"work on the device used an address outside every allocation",
    CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: c"the launch has more arguments than its kernel takes",
    CUDA_ERROR_LAUNCH_TIMEOUT: c"a kernel ran for too long",
    CUDA_ERROR_CONTEXT_IS_DESTROYED: c"the context has been destroyed",
    CUDA_ERROR_ASSERT: c"an assertion in a kernel failed",
    CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED: c"the host memory is registered already",
    CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED: c"the host memory is not registered",
    CUDA_ERROR_HARDWARE_STACK_ERROR: c"a kernel overflowed its stack",
    CUDA_ERROR_ILLEGAL_INSTRUCTION: c"a kernel did something that is not allowed",
    CUDA_ERROR_MISALIGNED_ADDRESS: c"a kernel used a misaligned address",
    CUDA_ERROR_LAUNCH_FAILED: c"a kernel failed",
    CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: c"the grid has more blocks than run at once",
    CUDA_ERROR_TENSOR_MEMORY_LEAK: c"a kernel ended without freeing its tensor memory",
    CUDA_ERROR_NOT_SUPPORTED: c"the emulator does not support this",
    CUDA_ERROR_MPS_CLIENT_TERMINATED: c"the MPS server ended this client",
    CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED: c"a graph cannot record this",
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED: c"an earlier error spoiled the capture",
    CUDA_ERROR_STREAM_CAPTURE_MERGE: c"this would merge two captures",
    CUDA_ERROR_STREAM_CAPTURE_UNMATCHED: c"the capture began on another stream",
    CUDA_ERROR_STREAM_CAPTURE_ISOLATION: c"a capture cannot wait for work outside it",
    CUDA_ERROR_CAPTURED_EVENT: c"the event was recorded in a capture",
    CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD: c"the capture began on another thread",
    CUDA_ERROR_EXTERNAL_DEVICE: c"a device outside CUDA reported an error",
    CUDA_ERROR_UNKNOWN: c"the call failed for no known reason",
};

pub(crate) fn describe(code: Code) -> Result<(&'static str, &'static CStr)> {
    let &(_, name, text) = ERRORS.iter().find(|error| error.0 == code).ok_or(CUDA_ERROR_INVALID_VALUE)?;
    Ok((name, text))
}

pub(crate) unsafe extern "C" fn cuGetErrorName(code: Code, output: *mut *const c_char) -> Code {
    // SAFETY: the row's output.
    status(describe(code).and_then(|(name, _)| unsafe { put(output, name.as_ptr().cast()) }))
}

/// For a sticky code, this gives the fault's detail: that of the current device if it has one. A created
/// device's fault does not last as the text must, so there it is only in [`Device::finding`].
pub(crate) unsafe extern "C" fn cuGetErrorString(code: Code, output: *mut *const c_char) -> Code {
    let current = context::current().0;
    let devices = [current].into_iter().chain(Device::all());
    let fault =
        devices.filter(|_| !current.is_created()).filter_map(Device::fault).find(|fault| fault.code == code);
    let text = fault.as_ref().map_or_else(|| describe(code).map(|(_, text)| text), |fault| Ok(&fault.text));
    // SAFETY: the row's output.
    status(text.and_then(|text| unsafe { put(output, text.as_ptr()) }))
}
