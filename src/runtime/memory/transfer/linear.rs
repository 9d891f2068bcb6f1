//! Ranges of linear device memory, and filling and copying them.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Direction, Endpoint, Place};
use crate::runtime::base::error::{require, Result};
use crate::runtime::device::cuda;
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Filling, OnStream, Overwriting, Stream, Tracked};

/// A range of a buffer or of a module's variable.
#[derive(Clone)]
pub struct Linear {
    pub address: u64,
    pub bytes: usize,
    pub storage: Arc<dyn Tracked>,
}

impl Linear {
    pub fn all_of(allocation: Arc<Allocation>) -> Self {
        Self { address: allocation.address, bytes: allocation.bytes, storage: allocation }
    }

    /// The bytes `range` of this one.
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(range.end <= self.bytes);
        Self { address: self.address + range.start as u64, bytes: range.len(), storage: self.storage.clone() }
    }
}

impl Endpoint for Linear {
    fn storage(&self) -> &Arc<dyn Tracked> {
        &self.storage
    }

    fn bytes(&self) -> usize {
        self.bytes
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn note_overwritten(&self) {
        self.storage.note_overwritten(self.address, self.bytes);
    }

    unsafe fn copy(
        &self,
        on: OnStream,
        direction: Direction,
        range: Range<usize>,
        place: Place,
    ) -> Result<()> {
        let raw = on.raw();
        let (own, bytes) = (self.address + range.start as u64, range.len());
        // SAFETY: the range is inside the storage, and the caller vouches for the place.
        unsafe {
            match (direction, place) {
                (Direction::In, Place::Host(from)) => {
                    cuda!(on, cuMemcpyHtoDAsync_v2(own, from.cast(), bytes, raw))
                }
                (Direction::Out, Place::Host(to)) => {
                    cuda!(on, cuMemcpyDtoHAsync_v2(to.cast(), own, bytes, raw))
                }
                (Direction::In, Place::Device(from)) => copy_bytes(on, own, from, bytes),
                (Direction::Out, Place::Device(to)) => copy_bytes(on, to, own, bytes),
            }
        }
    }
}

/// Sets every byte of `range` to zero.
pub fn clear(stream: &Stream, range: Linear) -> Result<()> {
    fill(stream, range, &[0])
}

/// Repeats `value` all through `range`.
pub fn fill(stream: &Stream, range: Linear, value: &[u8]) -> Result<()> {
    let Linear { address, bytes, ref storage } = range;
    require!(
        !value.is_empty() && bytes % value.len() == 0,
        "{bytes} bytes are not a whole number of values of {} bytes.",
        value.len()
    );
    let scope = stream.lineage.enter()?;
    storage.usage().check_writable()?;
    let value = SmallVec::<[u8; 16]>::from_slice(value);
    // SAFETY: the range is inside `storage`.
    let fill = move |on: OnStream| unsafe { repeat(on, address, &value, bytes) };
    stream.submit(&scope, Overwriting::first_of(std::slice::from_ref(storage)), fill)?;
    if !stream.is_recording() {
        range.note_overwritten();
    }
    Ok(())
}

/// The driver repeats only a byte or a word. Any other value is written once, a word at a time, and then doubled.
///
/// # Safety
/// As for [`fill_bytes`], and `bytes` is a multiple of the value's size.
unsafe fn repeat(on: OnStream, address: u64, value: &[u8], bytes: usize) -> Result<()> {
    let byte = |at: usize| value[at % value.len()];
    let repeats_after = |period: usize| (0..value.len()).all(|at| byte(at) == byte(at + period));
    // SAFETY: every part lies inside the caller's range, and words are aligned.
    unsafe {
        let words = |at: usize, count: usize| {
            let word = u32::from_le_bytes(std::array::from_fn(|index| byte(at + index)));
            cuda!(on, cuMemsetD32Async(address + at as u64, word, count, on.raw()))
        };
        if bytes == 0 || repeats_after(1) {
            return fill_bytes(on, address, value[0], bytes);
        }
        if repeats_after(4) && (address | bytes as u64).is_multiple_of(4) {
            return words(0, bytes / 4);
        }
        let mut filled = 0;
        while filled < value.len() {
            let at = address + filled as u64;
            filled += match at.is_multiple_of(4) && value.len() - filled >= 4 {
                true => words(filled, 1).map(|()| 4),
                false => fill_bytes(on, at, value[filled], 1).map(|()| 1),
            }?;
        }
        while filled < bytes {
            copy_bytes(on, address + filled as u64, address, filled.min(bytes - filled))?;
            filled *= 2;
        }
    }
    Ok(())
}

/// [`clear`] for new memory.
pub fn zero(on: OnStream, memory: &Allocation) -> Result<()> {
    if memory.bytes > 0 {
        // SAFETY: the range is the allocation's own.
        on.run(Filling(memory, None), |on| unsafe { fill_bytes(on, memory.address, 0, memory.bytes) })?;
    }
    Ok(())
}

/// Enqueues a fill, and neither orders nor notes it.
///
/// # Safety
/// The address has that many bytes until the fill ends.
pub unsafe fn fill_bytes(on: OnStream, address: u64, value: u8, bytes: usize) -> Result<()> {
    match bytes {
        0 => Ok(()),
        // SAFETY: the caller's promise.
        _ => unsafe { cuda!(on, cuMemsetD8Async(address, value, bytes, on.raw())) },
    }
}

/// Enqueues a copy, and neither orders nor notes it. A copy onto itself is left out.
///
/// # Safety
/// Both addresses have that many bytes until the copy ends.
pub unsafe fn copy_bytes(on: OnStream, to: u64, from: u64, bytes: usize) -> Result<()> {
    if bytes == 0 || to == from {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    unsafe { cuda!(on, cuMemcpyDtoDAsync_v2(to, from, bytes, on.raw())) }
}
