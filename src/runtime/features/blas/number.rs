//! The element types that BLAS computes with.

use std::ffi::c_void;

use mooring_compiler::Scalar;
use mooring_driver::blas::sys::cublasComputeType_t::{self, *};
use mooring_driver::blas::sys::cudaDataType_t::{self, *};

use crate::runtime::base::element::Element;

/// The first four are in the order of cuBLAS's typed routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    F32,
    F64,
    C32,
    C64,
    F16,
    BF16,
}

/// Alpha or beta, as cuBLAS reads it.
#[repr(C, align(16))]
pub union Factor {
    single: [f32; 2],
    double: [f64; 2],
}

impl Factor {
    pub fn as_ptr(&self) -> *const c_void {
        std::ptr::from_ref(self).cast()
    }
}

impl Number {
    pub const COUNT: usize = Self::BF16 as usize + 1;

    pub fn of(element: Element) -> Option<Self> {
        Some(match (element.scalar?, element.lanes) {
            (Scalar::F32, 1) => Self::F32,
            (Scalar::F64, 1) => Self::F64,
            (Scalar::F32, 2) => Self::C32,
            (Scalar::F64, 2) => Self::C64,
            (Scalar::F16, 1) => Self::F16,
            (Scalar::BF16, 1) => Self::BF16,
            _ => return None,
        })
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// Whether only Gemm takes it.
    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    fn is_double(self) -> bool {
        matches!(self, Self::F64 | Self::C64)
    }

    pub fn factor(self, value: [f64; 2]) -> Factor {
        if self.is_double() {
            Factor { double: value }
        } else {
            Factor { single: value.map(|part| part as f32) }
        }
    }

    pub fn data_type(self) -> cudaDataType_t {
        [CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF][self as usize]
    }

    pub fn compute_type(self, tf32: bool) -> cublasComputeType_t {
        match self {
            Self::F64 | Self::C64 => CUBLAS_COMPUTE_64F,
            Self::F32 | Self::C32 if tf32 => CUBLAS_COMPUTE_32F_FAST_TF32,
            _ => CUBLAS_COMPUTE_32F,
        }
    }
}
