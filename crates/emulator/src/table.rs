//! The emulator's driver table.

use mooring_driver::{code, Code, Driver};

use crate::{
    context::*, copy::*, event::*, graph::*, host::*, memory::*, properties::*, stream::*, texture::*,
};

/// The driver whose devices are emulated.
pub fn driver() -> &'static Driver {
    &DRIVER
}

static DRIVER: Driver = Driver {
    cuInit,
    cuDriverGetVersion,
    cuGetErrorName,
    cuGetErrorString,
    cuDeviceGetCount,
    cuDeviceGet,
    cuDeviceGetName,
    cuDeviceTotalMem_v2,
    cuDeviceGetAttribute,
    cuDevicePrimaryCtxRetain,
    cuDevicePrimaryCtxRelease_v2,
    cuDevicePrimaryCtxGetState,
    cuCtxCreate_v2,
    cuCtxDestroy_v2,
    cuCtxGetCurrent,
    cuCtxPushCurrent_v2,
    cuCtxPopCurrent_v2,
    cuCtxGetId,
    cuMemGetInfo_v2,
    cuMemAlloc_v2,
    cuMemFree_v2,
    cuMemGetAddressRange_v2,
    cuPointerGetAttribute,
    cuMemHostRegister_v2,
    cuMemHostUnregister,
    cuMemcpyHtoDAsync_v2,
    cuMemcpyDtoHAsync_v2,
    cuMemcpyDtoDAsync_v2,
    cuMemcpyPeerAsync,
    cuMemcpy3DAsync_v2,
    cuMemsetD8Async,
    cuStreamCreate,
    cuStreamDestroy_v2,
    cuStreamGetCtx,
    cuStreamSynchronize,
    cuStreamWaitEvent,
    cuEventCreate,
    cuEventDestroy_v2,
    cuEventRecord,
    cuEventQuery,
    cuEventSynchronize,
    cuEventElapsedTime,
    cuStreamBeginCapture_v2,
    cuStreamEndCapture,
    cuGraphInstantiateWithFlags,
    cuGraphDestroy,
    cuGraphLaunch,
    cuGraphExecDestroy,
    cuModuleLoadDataEx: absent5,
    cuModuleUnload: absent1,
    cuModuleGetFunction: absent3,
    cuModuleGetGlobal_v2: absent4,
    cuFuncGetAttribute: absent3,
    cuFuncSetAttribute: absent3,
    cuOccupancyMaxActiveBlocksPerMultiprocessor: absent4,
    cuLaunchKernel: absent11,
    cuArray3DCreate_v2,
    cuArrayDestroy,
    cuMipmappedArrayCreate,
    cuMipmappedArrayGetLevel,
    cuMipmappedArrayDestroy,
    cuTexObjectCreate,
    cuTexObjectDestroy,
    cuSurfObjectCreate,
    cuSurfObjectDestroy,
    cuModuleGetFunctionCount: absent2,
    cuModuleEnumerateFunctions: absent3,
    cuFuncGetName: absent2,
    cuFuncGetParamInfo: absent4,
};

extern "C" fn absent1<A>(_: A) -> Code {
    code::NOT_SUPPORTED
}

extern "C" fn absent2<A, B>(_: A, _: B) -> Code {
    code::NOT_SUPPORTED
}

extern "C" fn absent3<A, B, C>(_: A, _: B, _: C) -> Code {
    code::NOT_SUPPORTED
}

extern "C" fn absent4<A, B, C, D>(_: A, _: B, _: C, _: D) -> Code {
    code::NOT_SUPPORTED
}

extern "C" fn absent5<A, B, C, D, E>(_: A, _: B, _: C, _: D, _: E) -> Code {
    code::NOT_SUPPORTED
}

extern "C" fn absent11<A, B, C, D, E, F, G, H, I, J, K>(
    _: A,
    _: B,
    _: C,
    _: D,
    _: E,
    _: F,
    _: G,
    _: H,
    _: I,
    _: J,
    _: K,
) -> Code {
    code::NOT_SUPPORTED
}
