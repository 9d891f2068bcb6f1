//! Device memory that is created and mapped in separate steps, so that it can be shared or made read-only.

use std::ffi::c_void;

use crate::sys::*;
use crate::{code, Code, Driver};

/// How this system names memory for another process.
pub const HANDLE_KIND: CUmemAllocationHandleType = if cfg!(windows) {
    CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_WIN32
} else {
    CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
};

/// Windows' `OBJECT_ATTRIBUTES` for an object with no name and the default security: its size, and then zeroes.
static UNNAMED: [usize; 6] = [48, 0, 0, 0, 0, 0];

/// A result code as a `Result`.
pub fn ok(result: Code) -> Result<(), Code> {
    if result == code::SUCCESS {
        Ok(())
    } else {
        Err(result)
    }
}

/// The calls that map one device's memory.
#[derive(Clone, Copy)]
pub struct Mapper {
    pub driver: &'static Driver,
    pub device: CUdevice,
    /// Whether the memory that it creates can be exported.
    pub shares: bool,
}

impl Mapper {
    fn location(self) -> CUmemLocation {
        CUmemLocation { type_: CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE, id: self.device }
    }

    fn properties(self) -> CUmemAllocationProp {
        let attributes =
            (cfg!(windows) && self.shares).then_some(UNNAMED.as_ptr().cast_mut().cast::<c_void>());
        CUmemAllocationProp {
            type_: CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: if self.shares {
                HANDLE_KIND
            } else {
                CUmemAllocationHandleType::CU_MEM_HANDLE_TYPE_NONE
            },
            location: self.location(),
            win32HandleMetaData: attributes.unwrap_or_default(),
            // SAFETY: these flags are plain integers.
            allocFlags: unsafe { std::mem::zeroed() },
        }
    }

    /// What all sizes and addresses here are multiples of.
    pub fn granularity(self) -> Result<usize, Code> {
        let (mut bytes, least) = (0, CUmemAllocationGranularity_flags::CU_MEM_ALLOC_GRANULARITY_MINIMUM);
        // SAFETY: the input and the output are valid.
        ok(unsafe { (self.driver.cuMemGetAllocationGranularity)(&mut bytes, &self.properties(), least) })?;
        Ok(bytes.max(1))
    }

    /// Addresses with nothing behind them: at `wanted`, if the driver can.
    pub fn reserve(self, bytes: usize, wanted: CUdeviceptr) -> Result<CUdeviceptr, Code> {
        let mut address = 0;
        // SAFETY: the output is valid.
        ok(unsafe { (self.driver.cuMemAddressReserve)(&mut address, bytes, 0, wanted, 0) }).map(|()| address)
    }

    /// Creates memory for `keep` to map or to export. Otherwise it is freed again.
    pub fn create<T>(
        self,
        bytes: usize,
        keep: impl FnOnce(CUmemGenericAllocationHandle) -> Result<T, Code>,
    ) -> Result<T, Code> {
        let mut memory = 0;
        // SAFETY: the input and the output are valid.
        ok(unsafe { (self.driver.cuMemCreate)(&mut memory, bytes, &self.properties(), 0) })?;
        let kept = keep(memory);
        // SAFETY: the handle is ours. A mapping or an export holds the memory by itself.
        unsafe { self.release(memory) };
        kept
    }

    /// A failure has no caller who could try again, so this does.
    ///
    /// # Safety
    /// The handle is the caller's, and is not used afterwards.
    pub unsafe fn release(self, memory: CUmemGenericAllocationHandle) {
        // SAFETY: the caller's promise.
        _ = (0..3).any(|_| unsafe { (self.driver.cuMemRelease)(memory) } == code::SUCCESS);
    }

    /// Maps `memory` for reading and writing.
    ///
    /// # Safety
    /// The memory has `bytes`, and the addresses are reserved and not mapped.
    pub unsafe fn map(
        self,
        address: CUdeviceptr,
        bytes: usize,
        memory: CUmemGenericAllocationHandle,
    ) -> Result<(), Code> {
        // SAFETY: the caller's promise.
        unsafe {
            ok((self.driver.cuMemMap)(address, bytes, 0, memory, 0))?;
            let allowed = self.allow(address, bytes, CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
            allowed.inspect_err(|_| _ = (self.driver.cuMemUnmap)(address, bytes))
        }
    }

    /// Makes a write to a mapping a fault.
    ///
    /// # Safety
    /// The range is a whole mapping, with no write under way.
    pub unsafe fn seal(self, address: CUdeviceptr, bytes: usize) -> Result<(), Code> {
        // SAFETY: the caller's promise.
        unsafe { self.allow(address, bytes, CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READ) }
    }

    unsafe fn allow(self, address: CUdeviceptr, bytes: usize, flags: CUmemAccess_flags) -> Result<(), Code> {
        let access = CUmemAccessDesc { location: self.location(), flags };
        // SAFETY: the callers' ranges are whole mappings.
        ok(unsafe { (self.driver.cuMemSetAccess)(address, bytes, &access, 1) })
    }
}
