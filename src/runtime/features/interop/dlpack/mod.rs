//! DLPack: the structs by which array libraries hand each other memory, in the legacy and the 1.x layout.

mod export;
mod import;

use std::ffi::c_void;

pub use export::export;
pub use import::{collect, import};
use mooring_compiler::Scalar::{self, *};

use crate::runtime::base::error::{require, Result};
use crate::runtime::device::context::Context;

const MAJOR_VERSION: u32 = 1;
const READ_ONLY: u64 = 1;
/// Far above any library's own limit.
const MOST_DIMENSIONS: usize = 64;
const COMPLEX: u8 = 5;
/// DLPack's type code for each scalar.
const CODES: [(Scalar, u8); 13] = [
    (I8, 0),
    (I16, 0),
    (I32, 0),
    (I64, 0),
    (U8, 1),
    (U16, 1),
    (U32, 1),
    (U64, 1),
    (F16, 2),
    (F32, 2),
    (F64, 2),
    (BF16, 4),
    (Bool, 6),
];

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Tensor {
    pub data: u64,
    pub device_type: i32,
    pub device_id: i32,
    pub rank: i32,
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
    pub shape: *const i64,
    /// In elements. Null means row-major without gaps.
    pub strides: *const i64,
    pub byte_offset: u64,
}

pub type Deleter = Option<unsafe extern "C" fn(*mut c_void)>;

/// `DLManagedTensor`.
#[repr(C)]
pub struct Legacy {
    pub tensor: Tensor,
    pub manager: *mut c_void,
    pub deleter: Deleter,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
pub struct Versioned {
    pub major: u32,
    pub minor: u32,
    pub manager: *mut c_void,
    pub deleter: Deleter,
    pub flags: u64,
    pub tensor: Tensor,
}

fn device_of(context: &Context) -> (i32, i32) {
    let device = context.device;
    (device.backend.dlpack_device, device.ordinal as i32)
}

/// The strides of `shape` in row-major order, and its number of elements.
fn compact(shape: &[i64]) -> Result<(Vec<i64>, u64)> {
    let (mut strides, mut count) = (vec![0; shape.len()], 1i64);
    for (stride, &extent) in strides.iter_mut().zip(shape).rev() {
        let next = count.checked_mul(extent).filter(|_| extent >= 0);
        require!(next.is_some(), "The shape {shape:?} has a negative extent, or overflows.");
        (*stride, count) = (count, next.unwrap_or_default());
    }
    Ok((strides, count as u64))
}
