//! Fourier transforms. Neither direction scales.

use interoptopus::{ffi_constant, ffi_function, ffi_type};

use super::marshal::{check_flags, sized};
use super::operation::{waiting, MooringWait};
use super::repeated_call::{Calls, Given};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::era::Era;
use crate::runtime::base::error::{require, Result};
use crate::runtime::features::fft::{self, Request, Shape, Signals};
use crate::runtime::features::instance::Instance;

/// The inverse transform, whose exponent is positive.
#[ffi_constant]
pub const MOORING_FFT_INVERSE: u32 = 1;

/// `count` signals without gaps. The buffers' elements say which transform it is: complex to complex, real to
/// complex (forward) or complex to real (inverse). The complex side of a real one is `width / 2 + 1` wide.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringFftCall {
    pub size: u32,
    pub flags: u32,
    /// Elements along the width are adjacent. A dimension that the signals lack is 1.
    pub width: u64,
    pub height: u64,
    pub depth: u64,
    pub count: u64,
    /// A buffer's id. Offsets and lengths are in elements.
    pub input: u64,
    pub input_offset: u64,
    pub input_length: u64,
    pub output: u64,
    pub output_offset: u64,
    pub output_length: u64,
}

/// Checks a transform and enqueues it. It waits only while a new shape is planned, or for memory. If the caller
/// gives up then, the transform may still be enqueued.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_fft(
    instance: MooringId,
    call: *const MooringFftCall,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    unsafe {
        Given { instance, stream, call: call.cast(), mask: &SAME, wait }.run(
            &CALLS,
            |kept| kept.run(),
            |keep| check_and_run(instance, call, stream, keep, wait),
        )
    }
}

const WORDS: usize = size_of::<MooringFftCall>() / 8;
const SAME: [u64; WORDS] = [u64::MAX; WORDS];

thread_local! {
    static CALLS: Calls<fft::Kept, WORDS> = const { Calls::new() };
}

/// # Safety
/// The ABI's rule for pointers.
#[inline(never)]
unsafe fn check_and_run(
    instance: MooringId,
    call: *const MooringFftCall,
    stream: MooringId,
    keep: Option<Era>,
    wait: *mut MooringWait,
) -> Result<Option<fft::Kept>> {
    // SAFETY: the caller's promise.
    unsafe {
        require!(!call.is_null(), "call is a null pointer.");
        let call = sized(call, "call")?;
        check_flags(call.flags, MOORING_FFT_INVERSE, "call.flags")?;
        let (_, stream, owner) = table::with_stream::<Instance>(instance, "instance", stream)?;
        let side = |id, offset, length, name| {
            table::read().owned(owner, MooringId(id), name).map(|buffer| Signals { buffer, offset, length })
        };
        let input = side(call.input, call.input_offset, call.input_length, "input")?;
        let output = side(call.output, call.output_offset, call.output_length, "output")?;
        let shape = Shape { sizes: [call.depth, call.height, call.width], count: call.count };
        let request = &Request { shape, inverse: call.flags == MOORING_FFT_INVERSE, input, output };
        waiting(wait, owner, |wait| fft::run(&stream, request, keep, wait))
    }
}

super::exports! {
    functions: mooring_fft;
    constants: MOORING_FFT_INVERSE;
}
