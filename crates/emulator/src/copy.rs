//! Copies and fills. Registered host memory is touched when the stream gets there; pageable memory is read
//! during the call, or written before the call returns.

use std::ffi::{c_uint, c_void};
use std::ptr;

use mooring_driver::sys::*;
use mooring_driver::Code;

use crate::call::{in_context_of, require, Result};
use crate::context::Context;
use crate::host;
use crate::memory::Range;
use crate::queue::WorkKind;
use crate::stream::Stream;

/// The host side of an upload, as queued work can hold it.
pub(crate) enum HostSource {
    Registered(usize),
    Staged(Box<[u8]>),
}

impl HostSource {
    /// # Safety
    /// `bytes` from `start` are readable: until the copy has run if they are registered, else for this call.
    pub unsafe fn new(start: *const c_void, bytes: usize, stream: &Stream) -> Result<Self> {
        require(!start.is_null())?;
        if host::is_registered(start as usize, bytes)? {
            return Ok(Self::Registered(start as usize));
        }
        stream.refuse_capture()?;
        // SAFETY: the caller's contract.
        Ok(Self::Staged(unsafe { std::slice::from_raw_parts(start.cast(), bytes) }.into()))
    }

    pub fn as_ptr(&self) -> *const u8 {
        match self {
            Self::Registered(address) => *address as *const u8,
            Self::Staged(bytes) => bytes.as_ptr(),
        }
    }
}

/// Calls `enqueue` for a download to `bytes` at `start`, and waits for it unless they are registered.
pub(crate) fn download(
    start: *mut c_void,
    bytes: usize,
    stream: &Stream,
    enqueue: impl FnOnce() -> Result,
) -> Result {
    require(!start.is_null())?;
    if host::is_registered(start as usize, bytes)? {
        return enqueue();
    }
    stream.refuse_capture()?;
    enqueue()?;
    stream.synchronize()
}

/// Runs a row that moves `bytes` on `stream`. Moving nothing succeeds whatever the addresses are.
fn transfer(
    name: &'static str,
    bytes: usize,
    stream: CUstream,
    body: impl FnOnce(&Context, &Stream) -> Result,
) -> Code {
    // A real driver is known to take the context from the stream only in these.
    let guide =
        if matches!(name, "cuMemcpyHtoDAsync_v2" | "cuMemsetD32Async") { stream } else { ptr::null_mut() };
    in_context_of(name, guide, |context| {
        let stream = context.stream(stream)?;
        if bytes == 0 {
            return Ok(());
        }
        body(context, &stream)
    })
}

fn between_devices(to: Range, from: Range, bytes: usize, stream: &Stream) -> Result {
    stream.enqueue(WorkKind::Copy, move |_| {
        let (to, from) = (to.map()?, from.map()?);
        // SAFETY: both ranges were checked to hold `bytes`.
        unsafe { ptr::copy(from.as_ptr(), to.as_ptr(), bytes) };
        to.note_copied(&from, bytes);
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn cuMemcpyHtoDAsync_v2(
    to: CUdeviceptr,
    from: *const c_void,
    bytes: usize,
    stream: CUstream,
) -> Code {
    transfer("cuMemcpyHtoDAsync_v2", bytes, stream, |context, stream| {
        let to = context.memory.range(to, bytes)?;
        // SAFETY: the row's contract is the same.
        let from = unsafe { HostSource::new(from, bytes, stream) }?;
        stream.enqueue(WorkKind::Copy, move |_| {
            let to = to.map()?;
            // SAFETY: both sides hold `bytes`.
            unsafe { ptr::copy(from.as_ptr(), to.as_ptr(), bytes) };
            to.note_written(0, bytes);
            Ok(())
        })
    })
}

pub(crate) unsafe extern "C" fn cuMemcpyDtoHAsync_v2(
    to: *mut c_void,
    from: CUdeviceptr,
    bytes: usize,
    stream: CUstream,
) -> Code {
    transfer("cuMemcpyDtoHAsync_v2", bytes, stream, |context, stream| {
        let (address, from) = (to as usize, context.memory.range(from, bytes)?);
        download(to, bytes, stream, || {
            stream.enqueue(WorkKind::Copy, move |_| {
                // SAFETY: the range holds `bytes`, and the row's caller keeps the host side until it has run.
                unsafe { ptr::copy(from.map()?.as_ptr(), address as *mut u8, bytes) };
                Ok(())
            })
        })
    })
}

pub(crate) extern "C" fn cuMemcpyDtoDAsync_v2(
    to: CUdeviceptr,
    from: CUdeviceptr,
    bytes: usize,
    stream: CUstream,
) -> Code {
    transfer("cuMemcpyDtoDAsync_v2", bytes, stream, |context, stream| {
        between_devices(context.memory.range(to, bytes)?, context.memory.range(from, bytes)?, bytes, stream)
    })
}

pub(crate) extern "C" fn cuMemcpyPeerAsync(
    to: CUdeviceptr,
    to_context: CUcontext,
    from: CUdeviceptr,
    from_context: CUcontext,
    bytes: usize,
    stream: CUstream,
) -> Code {
    transfer("cuMemcpyPeerAsync", bytes, stream, |_, stream| {
        stream.refuse_capture()?;
        let range = |context, address| Context::of(context)?.memory.range(address, bytes);
        between_devices(range(to_context, to)?, range(from_context, from)?, bytes, stream)
    })
}

pub(crate) extern "C" fn cuMemsetD8Async(
    address: CUdeviceptr,
    value: u8,
    count: usize,
    stream: CUstream,
) -> Code {
    transfer("cuMemsetD8Async", count, stream, |context, stream| {
        let range = context.memory.range(address, count)?;
        stream.enqueue(WorkKind::Compute, move |_| {
            range.map()?.fill(value, count);
            Ok(())
        })
    })
}

pub(crate) extern "C" fn cuMemsetD32Async(
    address: CUdeviceptr,
    value: c_uint,
    count: usize,
    stream: CUstream,
) -> Code {
    transfer("cuMemsetD32Async", count, stream, |context, stream| {
        require(address.is_multiple_of(4))?;
        let bytes = count.saturating_mul(4);
        let range = context.memory.range(address, bytes)?;
        stream.enqueue(WorkKind::Compute, move |_| {
            let to = range.map()?;
            // SAFETY: the range holds `count` words, and each copy doubles what has been written.
            unsafe {
                to.as_ptr().cast::<u32>().write_unaligned(value);
                for done in (2..usize::BITS).map(|power| 1 << power).take_while(|&done| done < bytes) {
                    ptr::copy(to.as_ptr(), to.as_ptr().add(done), done.min(bytes - done));
                }
            }
            to.note_written(0, bytes);
            Ok(())
        })
    })
}
