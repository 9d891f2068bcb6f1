//! Giving a buffer to a DLPack consumer.

use std::any::Any;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use mooring_compiler::Scalar;

use super::{compact, device_of, Legacy, Tensor, Versioned, CODES, MAJOR_VERSION, MOST_DIMENSIONS};
use crate::runtime::base::error::{require, Result};
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::interop::{borrow_stream, Lease, PER_THREAD_STREAM};
use crate::runtime::order::{Copying, Tracked};

/// The consumer gets a pointer to the first field, and hands it to [`delete`].
#[repr(C)]
struct Export<Header> {
    header: Header,
    /// What the header's pointers lead to.
    _parts: (Vec<i64>, Vec<i64>, Box<dyn Any>),
}

/// Describes `buffer` as a tensor of scalars. An empty `shape` stands for its length, then its lanes if there
/// are several. `hold` takes the lease, and its result is dropped by the deleter, on the consumer's thread.
///
/// # Safety
/// `consumer` must be one of CUDA's special streams, or a live one.
pub unsafe fn export<Held: Any + Send>(
    buffer: Arc<Buffer>,
    shape: &[i64],
    consumer: usize,
    versioned: bool,
    hold: impl FnOnce(Lease) -> Result<Held>,
) -> Result<*mut c_void> {
    let scope = buffer.usage().context.enter()?;
    scope.require_in_process("DLPack")?;
    require!(!scope.lineage.private, "DLPack cannot share memory that is in a private context.");
    require!(
        shape.len() <= MOST_DIMENSIONS,
        "rank must be at most {MOST_DIMENSIONS}, but is {}.",
        shape.len()
    );
    let scalar = buffer.element.scalar.unwrap_or(Scalar::U8);
    let (length, lanes) = (buffer.bytes / buffer.element.size, buffer.element.size / scalar.size());
    let shape = match (shape, lanes) {
        ([], 1) => vec![length as i64],
        ([], _) => vec![length as i64, lanes as i64],
        _ => shape.to_vec(),
    };
    let (strides, count) = compact(&shape)?;
    require!(
        count == (length * lanes) as u64,
        "The shape {shape:?} has {count} values, but the buffer has {} of {scalar}.",
        length * lanes
    );

    // The per-thread streams are ordered with the default one. Any other may be gone by the time of the deleter.
    let on_default = consumer <= PER_THREAD_STREAM;
    if !on_default {
        // SAFETY: the caller's promise.
        let stream = unsafe { borrow_stream(&scope, consumer, Arc::default()) }?;
        stream.on(&scope)?.run(Copying(&[&*buffer]), |_| Ok(()))?;
    }
    let (device_type, device_id) = device_of(&scope);
    let tensor = Tensor {
        data: buffer.address,
        device_type,
        device_id,
        rank: shape.len() as i32,
        code: CODES.iter().find(|entry| entry.0 == scalar).map_or(0, |entry| entry.1),
        bits: 8 * scalar.size() as u8,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let held: Box<dyn Any> = Box::new(hold(Lease::of_buffer(&scope, buffer, None, on_default)?)?);
    let (manager, _parts) = (null_mut(), (shape, strides, held));
    Ok(if versioned {
        let deleter = Some(delete::<Versioned> as _);
        let header = Versioned { major: MAJOR_VERSION, minor: 0, manager, deleter, flags: 0, tensor };
        Box::into_raw(Box::new(Export { header, _parts })).cast()
    } else {
        let header = Legacy { tensor, manager, deleter: Some(delete::<Legacy>) };
        Box::into_raw(Box::new(Export { header, _parts })).cast()
    })
}

unsafe extern "C" fn delete<Header>(tensor: *mut c_void) {
    if !tensor.is_null() {
        // SAFETY: DLPack has the consumer pass the pointer that `export` gave, once.
        drop(unsafe { Box::from_raw(tensor.cast::<Export<Header>>()) });
    }
}
