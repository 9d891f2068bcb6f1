//! The CUDA driver's table. Every required row is in CUDA 12.0.

use std::ffi::{c_char, c_int, c_uint, c_void};

use cudarc::driver::sys::{self, *};

use crate::search::{Files, Missing, Piece, Sought, NEWEST};
use crate::table::{table, Code};

/// The driver's result codes that Mooring tells apart.
pub mod code {
    use super::{CUresult::*, Code};

    pub const SUCCESS: Code = CUDA_SUCCESS as Code;
    pub const INVALID_VALUE: Code = CUDA_ERROR_INVALID_VALUE as Code;
    pub const OUT_OF_MEMORY: Code = CUDA_ERROR_OUT_OF_MEMORY as Code;
    pub const NO_DEVICE: Code = CUDA_ERROR_NO_DEVICE as Code;
    pub const NOT_FOUND: Code = CUDA_ERROR_NOT_FOUND as Code;
    pub const NOT_READY: Code = CUDA_ERROR_NOT_READY as Code;
    pub const NOT_SUPPORTED: Code = CUDA_ERROR_NOT_SUPPORTED as Code;
    pub const LAUNCH_TIMEOUT: Code = CUDA_ERROR_LAUNCH_TIMEOUT as Code;
    pub const CONTEXT_IS_DESTROYED: Code = CUDA_ERROR_CONTEXT_IS_DESTROYED as Code;
    pub const CAPTURE_INVALIDATED: Code = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED as Code;
    pub const UNKNOWN: Code = CUDA_ERROR_UNKNOWN as Code;

    /// Whether `code` is a fault that every later call on the device repeats until the process ends.
    ///
    /// These are the codes that cuda.h calls permanent, and the two for uncorrectable hardware errors.
    /// [`UNKNOWN`] is not among them, though it can last too: only a second try tells.
    pub fn is_sticky(code: Code) -> bool {
        [
            CUDA_ERROR_ECC_UNCORRECTABLE,
            CUDA_ERROR_NVLINK_UNCORRECTABLE,
            CUDA_ERROR_CONTAINED,
            CUDA_ERROR_ILLEGAL_ADDRESS,
            CUDA_ERROR_LAUNCH_TIMEOUT,
            CUDA_ERROR_ASSERT,
            CUDA_ERROR_HARDWARE_STACK_ERROR,
            CUDA_ERROR_ILLEGAL_INSTRUCTION,
            CUDA_ERROR_MISALIGNED_ADDRESS,
            CUDA_ERROR_INVALID_ADDRESS_SPACE,
            CUDA_ERROR_INVALID_PC,
            CUDA_ERROR_LAUNCH_FAILED,
            CUDA_ERROR_TENSOR_MEMORY_LEAK,
            CUDA_ERROR_MPS_CLIENT_TERMINATED,
            CUDA_ERROR_EXTERNAL_DEVICE,
        ]
        .iter()
        .any(|&sticky| sticky as Code == code)
    }
}

table! {
    /// The CUDA driver API.
    pub struct Driver in sys -> CUresult, unsupported = code::NOT_SUPPORTED;
    required {
        cuInit(flags: c_uint);
        cuDriverGetVersion(version: *mut c_int);
        cuGetErrorName(code: Code as CUresult, name: *mut *const c_char);
        cuGetErrorString(code: Code as CUresult, text: *mut *const c_char);

        cuDeviceGetCount(count: *mut c_int);
        cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
        cuDeviceGetName(name: *mut c_char, capacity: c_int, device: CUdevice);
        cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
        cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
        cuDeviceGetTexture1DLinearMaxWidth(
            texels: *mut usize, format: CUarray_format, channels: c_uint, device: CUdevice,
        );

        cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
        cuDevicePrimaryCtxRelease_v2(device: CUdevice);
        cuDevicePrimaryCtxGetState(device: CUdevice, flags: *mut c_uint, active: *mut c_int);
        cuCtxCreate_v2(context: *mut CUcontext, flags: c_uint, device: CUdevice);
        cuCtxDestroy_v2(context: CUcontext);
        cuCtxGetCurrent(context: *mut CUcontext);
        cuCtxPushCurrent_v2(context: CUcontext);
        cuCtxPopCurrent_v2(context: *mut CUcontext);
        cuCtxGetId(context: CUcontext, id: *mut u64);

        cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
        cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
        cuMemFree_v2(address: CUdeviceptr);
        cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute, address: CUdeviceptr);
        cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint);
        cuMemHostUnregister(host: *mut c_void);
        cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
        cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
        cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
        cuMemcpyPeerAsync(
            to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr, from_context: CUcontext,
            bytes: usize, stream: CUstream,
        );
        cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D, stream: CUstream);
        cuMemsetD8Async(address: CUdeviceptr, value: u8, count: usize, stream: CUstream);

        cuStreamCreate(stream: *mut CUstream, flags: c_uint);
        cuStreamDestroy_v2(stream: CUstream);
        cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
        cuStreamSynchronize(stream: CUstream);
        cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
        cuEventCreate(event: *mut CUevent, flags: c_uint);
        cuEventDestroy_v2(event: CUevent);
        cuEventRecord(event: CUevent, stream: CUstream);
        cuEventQuery(event: CUevent);
        cuEventSynchronize(event: CUevent);
        cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

        cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode);
        cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
        cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
        cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
        cuGraphDestroy(graph: CUgraph);
        cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
        cuGraphExecDestroy(executable: CUgraphExec);

        cuModuleLoadDataEx(
            module: *mut CUmodule, image: *const c_void, option_count: c_uint,
            options: *mut CUjit_option, values: *mut *mut c_void,
        );
        cuModuleUnload(module: CUmodule);
        cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
        cuModuleGetGlobal_v2(address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, name: *const c_char);
        cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
        cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
        cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks: *mut c_int, function: CUfunction, block_threads: c_int, shared_bytes: usize,
        );
        cuLaunchKernel(
            function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
            block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
            stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void,
        );

        cuArray3DCreate_v2(array: *mut CUarray, descriptor: *const CUDA_ARRAY3D_DESCRIPTOR);
        cuArrayDestroy(array: CUarray);
        cuMipmappedArrayCreate(array: *mut CUmipmappedArray, descriptor: *const CUDA_ARRAY3D_DESCRIPTOR, levels: c_uint);
        cuMipmappedArrayGetLevel(level_array: *mut CUarray, array: CUmipmappedArray, level: c_uint);
        cuMipmappedArrayDestroy(array: CUmipmappedArray);
        cuTexObjectCreate(
            texture: *mut CUtexObject, resource: *const CUDA_RESOURCE_DESC,
            sampling: *const CUDA_TEXTURE_DESC, view: *const CUDA_RESOURCE_VIEW_DESC,
        );
        cuTexObjectDestroy(texture: CUtexObject);
        cuSurfObjectCreate(surface: *mut CUsurfObject, resource: *const CUDA_RESOURCE_DESC);
        cuSurfObjectDestroy(surface: CUsurfObject);
    }
    optional {
        cuFuncGetParamInfo(function: CUfunction, index: usize, offset: *mut usize, bytes: *mut usize);
    }
}

const DRIVER_FILES: Files = Files::of(
    Files { library: "libcuda.so.1", companions: &[] },
    Files { library: "nvcuda.dll", companions: &[] },
);

// SAFETY: these are the names of NVIDIA's driver, whose signatures the table is checked against.
pub(crate) static DRIVER: Sought<Driver> = unsafe {
    Sought::new(Piece {
        name: "The NVIDIA driver",
        remedy: "Install an NVIDIA driver for CUDA 12 or later (525 or newer), or give the container a GPU. \
                 Without a GPU, open CudaDevice.Emulator or set MOORING_DEVICE=emulator.",
        wheel: None,
        cuda13: DRIVER_FILES,
        cuda12: DRIVER_FILES,
        function: "cuInit",
        load: Driver::load,
    })
};

/// The installed driver. It is not initialised.
pub fn driver() -> Result<&'static Driver, Missing> {
    Ok(&DRIVER.up_to(NEWEST)?.table)
}
