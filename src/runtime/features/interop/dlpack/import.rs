//! Taking a tensor from a DLPack producer.
//!
//! A foreign deleter may need an interpreter's lock, or an interpreter that is already shutting down. So no
//! thread of Mooring's calls one: finished tensors wait in a list until a host's thread collects them.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use mooring_compiler::Scalar;
use parking_lot::Mutex;

use super::{
    compact, device_of, Deleter, Legacy, Tensor, Versioned, CODES, COMPLEX, MAJOR_VERSION, MOST_DIMENSIONS,
    READ_ONLY,
};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::Raw;
use crate::runtime::device::context::{Context, Scope};
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::interop::borrow_memory;

/// A tensor that is Mooring's to delete.
pub struct Taken {
    managed: Raw<*mut c_void>,
    deleter: Deleter,
    context: &'static Context,
}

impl Taken {
    /// Calls the producer's deleter. The caller must hold no lock, and not be inside the gate.
    pub fn delete(self) {
        if let Some(deleter) = self.deleter {
            // SAFETY: the producer gave the tensor away, and this consumes Mooring's one record of it.
            unsafe { deleter(self.managed.0) }
        }
    }
}

static FINISHED: Mutex<Vec<Taken>> = Mutex::new(Vec::new());
/// Tensors that are taken and not yet collected.
static HELD: AtomicUsize = AtomicUsize::new(0);

/// A buffer's owner. It stays empty if the import fails, since the tensor is then still the caller's.
#[derive(Default)]
struct Owner(OnceLock<Taken>);

impl Drop for Owner {
    fn drop(&mut self) {
        FINISHED.lock().extend(self.0.take());
    }
}

/// Makes a buffer of a tensor, and takes the tensor if `register` accepts the buffer.
///
/// # Safety
/// `managed` must point to a valid tensor in the stated layout.
pub unsafe fn import<T>(
    scope: &Scope,
    managed: *mut c_void,
    versioned: bool,
    register: impl FnOnce(Buffer) -> Result<T>,
) -> Result<T> {
    // SAFETY: the caller's promise. Only the version is read before the layout is known.
    let (tensor, deleter) = unsafe {
        if versioned {
            let major = managed.cast::<u32>().read();
            require!(
                major == MAJOR_VERSION,
                "The tensor is DLPack {major}, and Mooring reads {MAJOR_VERSION}."
            );
            let header = &*managed.cast::<Versioned>();
            require!(header.flags & READ_ONLY == 0, "The tensor is read-only, and a buffer can be written.");
            (header.tensor, header.deleter)
        } else {
            let header = &*managed.cast::<Legacy>();
            (header.tensor, header.deleter)
        }
    };
    let (found, expected) = ((tensor.device_type, tensor.device_id), device_of(scope));
    require!(
        found == expected,
        "The tensor is on DLPack device {found:?}, but the instance's {} is {expected:?}.",
        scope.device
    );
    // SAFETY: the caller's promise.
    let (element, length) = (element_of(&tensor)?, unsafe { length_of(&tensor) }?);
    let (owner, address) = (Arc::new(Owner::default()), tensor.data.wrapping_add(tensor.byte_offset));
    let registered = register(borrow_memory(scope, address, element, length, Box::new(owner.clone()))?)?;
    HELD.fetch_add(1, Ordering::Relaxed);
    owner.0.get_or_init(|| Taken { managed: Raw(managed), deleter, context: scope.context });
    Ok(registered)
}

/// The tensors that Mooring has finished with, and how many others it holds.
///
/// One from a lost context is left out: its deleter would free an address that may be another's by now.
pub fn collect() -> (Vec<Taken>, usize) {
    let mut finished = std::mem::take(&mut *FINISHED.lock());
    let held = HELD.fetch_sub(finished.len(), Ordering::Relaxed) - finished.len();
    finished.retain(|taken| taken.context.enter().is_ok() || !taken.context.is_lost());
    (finished, held)
}

fn element_of(&Tensor { code, bits, lanes, .. }: &Tensor) -> Result<Element> {
    let found = match (code, bits, lanes) {
        (COMPLEX, 64, 1) => Some((Scalar::F32, 2)),
        (COMPLEX, 128, 1) => Some((Scalar::F64, 2)),
        (_, _, 1..=4) => CODES
            .iter()
            .find(|entry| entry.1 == code && 8 * entry.0.size() == usize::from(bits))
            .map(|entry| (entry.0, lanes as u8)),
        _ => None,
    };
    found.map(|(scalar, lanes)| Element::vector(scalar, lanes)).ok_or_else(|| {
        Error::argument(format!(
            "Mooring has no element for DLPack type {code} of {bits} bits and {lanes} lanes."
        ))
    })
}

/// # Safety
/// The tensor's shape and strides must be null, or have `rank` values.
unsafe fn length_of(tensor: &Tensor) -> Result<u64> {
    let rank = tensor.rank as usize;
    require!(
        rank <= MOST_DIMENSIONS,
        "The tensor's rank must be 0 to {MOST_DIMENSIONS}, but is {}.",
        tensor.rank
    );
    require!(rank == 0 || !tensor.shape.is_null(), "The tensor's shape is a null pointer.");
    // SAFETY: the caller's promise.
    let read =
        |values: *const i64| (!values.is_null()).then(|| unsafe { std::slice::from_raw_parts(values, rank) });
    let shape = read(tensor.shape).unwrap_or_default();
    let (expected, length) = compact(shape)?;
    let strides = read(tensor.strides).unwrap_or(&expected);
    require!(
        length == 0 || (0..rank).all(|axis| shape[axis] == 1 || strides[axis] == expected[axis]),
        "The tensor must be contiguous and row-major: for the shape {shape:?} the strides must be {expected:?}, \
         but are {strides:?}."
    );
    Ok(length)
}
