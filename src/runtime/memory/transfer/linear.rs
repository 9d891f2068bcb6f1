//! Ranges of linear device memory, and filling and copying them.

use std::ops::Range;
use std::sync::Arc;

use super::{Direction, Endpoint, Place};
use crate::runtime::base::error::Result;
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
    let scope = stream.lineage.enter()?;
    let Linear { address, bytes, ref storage } = range;
    storage.usage().check_writable()?;
    // SAFETY: the range is inside `storage`.
    let fill = move |on: OnStream| unsafe { fill_bytes(on, address, 0, bytes) };
    stream.submit(&scope, Overwriting::first_of(std::slice::from_ref(storage)), fill)?;
    if !stream.is_recording() {
        range.note_overwritten();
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
