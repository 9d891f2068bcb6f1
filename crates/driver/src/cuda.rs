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
    pub const INVALID_DEVICE: Code = CUDA_ERROR_INVALID_DEVICE as Code;
    pub const NOT_MAPPED_AS_ARRAY: Code = CUDA_ERROR_NOT_MAPPED_AS_ARRAY as Code;
    pub const NOT_MAPPED_AS_POINTER: Code = CUDA_ERROR_NOT_MAPPED_AS_POINTER as Code;
    pub const INVALID_CONTEXT: Code = CUDA_ERROR_INVALID_CONTEXT as Code;
    pub const INVALID_HANDLE: Code = CUDA_ERROR_INVALID_HANDLE as Code;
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

/// Gives the rows of [`Driver`] to the macro `$then`, after `$head`.
#[macro_export]
macro_rules! driver_rows {
    ($then:ident! { $($head:tt)* }) => {
        $then! {
            $($head)*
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
                    texels: *mut usize = Output, format: CUarray_format, channels: c_uint, device: CUdevice = OwnDevice,
                ) = Asks;

                cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
                cuDevicePrimaryCtxRelease_v2(device: CUdevice);
                cuDevicePrimaryCtxGetState(device: CUdevice, flags: *mut c_uint, active: *mut c_int);
                cuCtxCreate_v2(context: *mut CUcontext, flags: c_uint, device: CUdevice);
                cuCtxDestroy_v2(context: CUcontext);
                cuCtxGetCurrent(context: *mut CUcontext);
                cuCtxPushCurrent_v2(context: CUcontext);
                cuCtxPopCurrent_v2(context: *mut CUcontext);
                cuCtxGetId(context: CUcontext, id: *mut u64);
                cuCtxGetLimit(bytes: *mut usize = Output, limit: CUlimit) = Asks;
                cuCtxSetLimit(limit: CUlimit = Setting, bytes: usize) = Configures;

                cuMemGetInfo_v2(free: *mut usize = Output, total: *mut usize = Output) = Asks;
                cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) = Local;
                cuMemFree_v2(address: CUdeviceptr) = Local;
                cuPointerGetAttribute(value: *mut c_void, attribute: CUpointer_attribute, address: CUdeviceptr);
                cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint);
                cuMemHostGetDevicePointer_v2(address: *mut CUdeviceptr, host: *mut c_void, flags: c_uint);
                cuMemHostUnregister(host: *mut c_void);
                cuMemcpyHtoDAsync_v2(
                    to: CUdeviceptr = Address, from: *const c_void = Source(bytes), bytes: usize, stream: CUstream = On,
                ) = Enqueues;
                cuMemcpyDtoHAsync_v2(
                    to: *mut c_void = Pinned, from: CUdeviceptr = Address, bytes: usize, stream: CUstream = On,
                ) = Enqueues;
                cuMemcpyDtoDAsync_v2(
                    to: CUdeviceptr = Address, from: CUdeviceptr = Address, bytes: usize, stream: CUstream = On,
                ) = Enqueues;
                cuMemcpyPeerAsync(
                    to: CUdeviceptr, to_context: CUcontext, from: CUdeviceptr, from_context: CUcontext, bytes: usize,
                    stream: CUstream,
                );
                cuMemcpy3DAsync_v2(copy: *const CUDA_MEMCPY3D = Input, stream: CUstream = On) = Enqueues;
                cuMemsetD8Async(address: CUdeviceptr = Address, value: u8, count: usize, stream: CUstream = On) = Enqueues;
                cuMemsetD32Async(address: CUdeviceptr = Address, value: c_uint, count: usize, stream: CUstream = On) = Enqueues;

                cuMemGetAllocationGranularity(
                    bytes: *mut usize, properties: *const CUmemAllocationProp, which: CUmemAllocationGranularity_flags,
                );
                cuMemCreate(
                    memory: *mut CUmemGenericAllocationHandle, bytes: usize, properties: *const CUmemAllocationProp,
                    flags: u64,
                );
                cuMemRelease(memory: CUmemGenericAllocationHandle);
                cuMemExportToShareableHandle(
                    handle: *mut c_void, memory: CUmemGenericAllocationHandle, kind: CUmemAllocationHandleType, flags: u64,
                );
                cuMemImportFromShareableHandle(
                    memory: *mut CUmemGenericAllocationHandle, handle: *mut c_void, kind: CUmemAllocationHandleType,
                );
                cuMemAddressReserve(
                    address: *mut CUdeviceptr, bytes: usize, alignment: usize, wanted: CUdeviceptr, flags: u64,
                );
                cuMemAddressFree(address: CUdeviceptr, bytes: usize);
                cuMemMap(
                    address: CUdeviceptr, bytes: usize, offset: usize, memory: CUmemGenericAllocationHandle, flags: u64,
                );
                cuMemSetAccess(address: CUdeviceptr, bytes: usize, access: *const CUmemAccessDesc, count: usize);
                cuMemUnmap(address: CUdeviceptr, bytes: usize);
                cuImportExternalMemory(memory: *mut CUexternalMemory, handle: *const CUDA_EXTERNAL_MEMORY_HANDLE_DESC);
                cuExternalMemoryGetMappedMipmappedArray(
                    array: *mut CUmipmappedArray, memory: CUexternalMemory,
                    descriptor: *const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC,
                );
                cuDestroyExternalMemory(memory: CUexternalMemory);

                cuStreamCreate(stream: *mut CUstream = NewStream, flags: c_uint) = Makes;
                cuStreamDestroy_v2(stream: CUstream = Object) = Ends;
                cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
                cuStreamQuery(stream: CUstream);
                cuStreamSynchronize(stream: CUstream);
                cuStreamWaitEvent(stream: CUstream = On, event: CUevent = Object, flags: c_uint) = Enqueues;
                cuStreamWriteValue32_v2(stream: CUstream, address: CUdeviceptr, value: u32, flags: c_uint);
                cuEventCreate(event: *mut CUevent = New, flags: c_uint) = Drafts;
                cuEventDestroy_v2(event: CUevent = Object) = Ends;
                cuEventRecord(event: CUevent = Object, stream: CUstream = On) = Records;
                cuEventQuery(event: CUevent) = Local;
                cuEventSynchronize(event: CUevent = Object) = Asks;
                cuEventElapsedTime(milliseconds: *mut f32 = Output, start: CUevent = Object, end: CUevent = Object) = Asks;

                cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode) = Local;
                cuStreamBeginCapture_v2(stream: CUstream = On, mode: CUstreamCaptureMode) = BeginsCapture;
                cuStreamEndCapture(stream: CUstream = On, graph: *mut CUgraph = New) = EndsCapture;
                cuGraphInstantiateWithFlags(executable: *mut CUgraphExec = New, graph: CUgraph = Object, flags: u64) = Builds;
                cuGraphDestroy(graph: CUgraph = Object) = Ends;
                cuGraphLaunch(executable: CUgraphExec = Object, stream: CUstream = On) = Runs;
                cuGraphExecDestroy(executable: CUgraphExec = Object) = Ends;

                // For a worker, the entry after the last of `values` is the size of the image.
                cuModuleLoadDataEx(
                    module: *mut CUmodule = New, image: *const c_void = Source(values.add(option_count as usize).read()),
                    option_count: c_uint, options: *mut CUjit_option = List(option_count),
                    values: *mut *mut c_void = ErrorLog,
                ) = Makes;
                cuModuleUnload(module: CUmodule = Object) = Ends;
                cuModuleGetFunction(
                    function: *mut CUfunction = New, module: CUmodule = Object, name: *const c_char = Name,
                ) = Finds;
                cuModuleGetGlobal_v2(
                    address: *mut CUdeviceptr = NewAddress, bytes: *mut usize = Output, module: CUmodule = Object,
                    name: *const c_char = Name,
                ) = Finds;
                cuFuncGetAttribute(
                    value: *mut c_int = Output, attribute: CUfunction_attribute, function: CUfunction = Object,
                ) = Asks;
                cuFuncSetAttribute(function: CUfunction = Object, attribute: CUfunction_attribute, value: c_int) = Sets;
                cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    blocks: *mut c_int = Output, function: CUfunction = Object, block_threads: c_int, shared_bytes: usize,
                ) = Asks;
                // For a worker, the values lie one after another, and `parameters` goes on with their end and a null.
                cuLaunchKernel(
                    function: CUfunction = Object, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint,
                    block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: CUstream = On,
                    parameters: *mut *mut c_void = Parameters, extra: *mut *mut c_void,
                ) = Runs;
                cuLaunchKernelEx(
                    launch: *const CUlaunchConfig, function: CUfunction, parameters: *mut *mut c_void,
                    extra: *mut *mut c_void,
                );
                cuLaunchCooperativeKernel(
                    function: CUfunction = Object, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint,
                    block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: CUstream = On,
                    parameters: *mut *mut c_void = Parameters,
                ) = Runs;

                cuArray3DCreate_v2(array: *mut CUarray, descriptor: *const CUDA_ARRAY3D_DESCRIPTOR) = Local;
                cuArrayDestroy(array: CUarray) = Local;
                cuMipmappedArrayCreate(
                    array: *mut CUmipmappedArray, descriptor: *const CUDA_ARRAY3D_DESCRIPTOR, levels: c_uint,
                ) = Local;
                cuMipmappedArrayGetMemoryRequirements(
                    needs: *mut CUDA_ARRAY_MEMORY_REQUIREMENTS, array: CUmipmappedArray, device: CUdevice,
                );
                cuMipmappedArrayGetLevel(
                    level_array: *mut CUarray = New, array: CUmipmappedArray = Object, level: c_uint,
                ) = Finds;
                cuMipmappedArrayDestroy(array: CUmipmappedArray) = Local;
                cuTexObjectCreate(
                    texture: *mut CUtexObject = TextureNumber, resource: *const CUDA_RESOURCE_DESC = Input,
                    sampling: *const CUDA_TEXTURE_DESC = Input, view: *const CUDA_RESOURCE_VIEW_DESC,
                ) = Makes;
                cuTexObjectDestroy(texture: CUtexObject = TextureNumber) = Ends;
                cuSurfObjectCreate(
                    surface: *mut CUsurfObject = SurfaceNumber, resource: *const CUDA_RESOURCE_DESC = Input,
                ) = Makes;
                cuSurfObjectDestroy(surface: CUsurfObject = SurfaceNumber) = Ends;
            }
            optional {
                cuFuncGetParamInfo(
                    function: CUfunction = Object, index: usize, offset: *mut usize = Output, bytes: *mut usize = Output,
                ) = Asks;

                cuDeviceGetUuid_v2(uuid: *mut CUuuid, device: CUdevice);
                cuDeviceGetLuid(luid: *mut c_char, node_mask: *mut c_uint, device: CUdevice);
                cuExternalMemoryGetMappedBuffer(
                    address: *mut CUdeviceptr, memory: CUexternalMemory, range: *const CUDA_EXTERNAL_MEMORY_BUFFER_DESC,
                );
                cuImportExternalSemaphore(
                    semaphore: *mut CUexternalSemaphore, handle: *const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC,
                );
                cuSignalExternalSemaphoresAsync(
                    semaphores: *const CUexternalSemaphore, values: *const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS,
                    count: c_uint, stream: CUstream,
                );
                cuDestroyExternalSemaphore(semaphore: CUexternalSemaphore);
                cuGraphicsMapResources(count: c_uint, resources: *mut CUgraphicsResource, stream: CUstream);
                cuGraphicsUnmapResources(count: c_uint, resources: *mut CUgraphicsResource, stream: CUstream);
                cuGraphicsUnregisterResource(resource: CUgraphicsResource);
                cuGraphicsResourceGetMappedPointer_v2(
                    address: *mut CUdeviceptr, bytes: *mut usize, resource: CUgraphicsResource,
                );
                cuGraphicsResourceGetMappedMipmappedArray(array: *mut CUmipmappedArray, resource: CUgraphicsResource);
                cuArray3DGetDescriptor_v2(descriptor: *mut CUDA_ARRAY3D_DESCRIPTOR, array: CUarray);
            }
        }
    };
}

driver_rows!(table! {
    /// The CUDA driver API.
    pub struct Driver in sys -> CUresult, unsupported = code::NOT_SUPPORTED;
});

const DRIVER_FILES: Files = Files::of(
    Files { library: "libcuda.so.1", companions: &[] },
    Files { library: "nvcuda.dll", companions: &[] },
);

/// The driver's library, as the source of a table.
pub(crate) const fn driver_piece<T>(
    load: unsafe fn(&'static libloading::Library) -> Result<T, &'static str>,
) -> Piece<T> {
    Piece {
        name: "The NVIDIA driver",
        remedy: "Install an NVIDIA driver for CUDA 12 or later (525 or newer), or give the container a GPU. \
                 Without a GPU, open CudaDevice.Emulator or set MOORING_DEVICE=emulator.",
        wheel: None,
        cuda13: DRIVER_FILES,
        cuda12: DRIVER_FILES,
        function: "cuInit",
        load,
    }
}

// SAFETY: these are the names of NVIDIA's driver, whose signatures the table is checked against.
pub(crate) static DRIVER: Sought<Driver> = unsafe { Sought::new(driver_piece(Driver::load)) };

/// The installed driver. It is not initialised.
pub fn driver() -> Result<&'static Driver, Missing> {
    Ok(&DRIVER.up_to(NEWEST)?.table)
}
