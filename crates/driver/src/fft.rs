//! cuFFT's table.

use std::ffi::{c_int, c_void};

pub use cudarc::cufft::sys;
use sys::{cudaStream_t, cufftComplex, cufftDoubleComplex, cufftHandle, cufftType};

use crate::search::{Files, Missing, Piece, Sought};
use crate::table::table;

/// The `direction` of a forward complex transform: the sign of its exponent.
pub const FORWARD: c_int = -1;
/// The `direction` of an inverse complex transform.
pub const INVERSE: c_int = 1;

/// Gives the rows of [`Fft`] to the macro `$then`, after `$head`.
#[macro_export]
macro_rules! fft_rows {
    ($then:ident! { $($head:tt)* }) => {
        $then! {
            $($head)*
            required {
                cufftCreate(plan: *mut cufftHandle = New) = Makes;
                cufftDestroy(plan: cufftHandle = Object) = Ends;
                cufftSetAutoAllocation(plan: cufftHandle = Object, allocate: c_int) = Sets;
                cufftMakePlanMany64(
                    plan: cufftHandle = Object, rank: c_int, sizes: *mut i64 = List(rank),
                    input_embedding: *mut i64, input_stride: i64, input_distance: i64,
                    output_embedding: *mut i64, output_stride: i64, output_distance: i64,
                    kind: cufftType, count: i64, work_bytes: *mut usize = Output,
                ) = Sets;
                cufftSetWorkArea(plan: cufftHandle = Object, work: *mut c_void) = Switches;
                cufftSetStream(plan: cufftHandle = Object, stream: cudaStream_t = On) = Switches;
                cufftExecC2C(
                    plan: cufftHandle = Object, input: *mut cufftComplex, output: *mut cufftComplex, direction: c_int,
                ) = Runs;
                cufftExecR2C(plan: cufftHandle = Object, input: *mut f32, output: *mut cufftComplex) = Runs;
                cufftExecC2R(plan: cufftHandle = Object, input: *mut cufftComplex, output: *mut f32) = Runs;
                cufftExecZ2Z(
                    plan: cufftHandle = Object, input: *mut cufftDoubleComplex, output: *mut cufftDoubleComplex,
                    direction: c_int,
                ) = Runs;
                cufftExecD2Z(plan: cufftHandle = Object, input: *mut f64, output: *mut cufftDoubleComplex) = Runs;
                cufftExecZ2D(plan: cufftHandle = Object, input: *mut cufftDoubleComplex, output: *mut f64) = Runs;
            }
            optional {}
        }
    };
}

fft_rows!(table! {
    /// cuFFT.
    pub struct Fft in sys -> cufftResult, unsupported = sys::cufftResult::CUFFT_NOT_SUPPORTED as crate::Code;
});

// SAFETY: these are the names of NVIDIA's cuFFT, whose signatures the table is checked against.
pub(crate) static FFT: Sought<Fft> = unsafe {
    Sought::new(Piece {
        name: "cuFFT",
        remedy: "Install the CUDA toolkit, conda's libcufft or pip's nvidia-cufft (nvidia-cufft-cu12 for CUDA 12), \
                 or set MOORING_CUDA_PATH to its folder. Only Fft needs it.",
        wheel: Some("cufft"),
        cuda13: Files::of(
            Files { library: "libcufft.so.12", companions: &[] },
            Files { library: "cufft64_12.dll", companions: &[] },
        ),
        cuda12: Files::of(
            Files { library: "libcufft.so.11", companions: &[] },
            Files { library: "cufft64_11.dll", companions: &[] },
        ),
        function: "cufftCreate",
        load: Fft::load,
    })
};

/// The installed cuFFT. The first call loads it, which can take seconds.
pub fn fft() -> Result<&'static Fft, Missing> {
    FFT.get(crate::version::newest_runnable)
}
