//! Ranges of linear device memory, and the fills and copies that stay on the device.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use mooring_driver::sys;

use super::{Direction, Endpoint, Place};
use crate::runtime::base::error::{require, Result};
use crate::runtime::device::context::{cuda, Scope};
use crate::runtime::order::stream::Stream;
use crate::runtime::order::stream_pool::TakenStream;
use crate::runtime::order::timeline::Timeline;
use crate::runtime::order::usage::{Access, Tracked};

/// A range of a buffer or of a module's variable.
#[derive(Clone)]
pub struct Linear {
    pub address: u64,
    pub bytes: usize,
    pub storage: Arc<dyn Tracked>,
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

    unsafe fn copy(
        &self,
        timeline: &Timeline,
        direction: Direction,
        range: Range<usize>,
        place: Place,
    ) -> Result<()> {
        let (context, raw) = (timeline.context, timeline.raw());
        let (own, bytes) = (self.address + range.start as u64, range.len());
        // SAFETY: the range is inside the storage, and the caller vouches for the place.
        unsafe {
            match (direction, place) {
                (Direction::In, Place::Host(from)) => {
                    cuda!(context, cuMemcpyHtoDAsync_v2(own, from.cast(), bytes, raw))
                }
                (Direction::Out, Place::Host(to)) => {
                    cuda!(context, cuMemcpyDtoHAsync_v2(to.cast(), own, bytes, raw))
                }
                (Direction::In, Place::Device(from)) => copy_bytes(timeline, own, from, bytes),
                (Direction::Out, Place::Device(to)) => copy_bytes(timeline, to, own, bytes),
            }
        }
    }
}

/// Sets every byte of `range` to zero.
pub fn clear(stream: &Stream, range: Linear) -> Result<()> {
    let scope = stream.lineage.enter()?;
    let Linear { address, bytes, storage } = range;
    // SAFETY: the range is inside `storage`.
    let fill = move |timeline: &Timeline| unsafe { fill_bytes(timeline, address, 0, bytes) };
    stream.submit(&scope, Access::Exclusive, &[storage], fill)
}

/// Copies between two ranges of the same size. The source may be in another context.
pub fn copy(stream: &Stream, to: Linear, from: Linear) -> Result<()> {
    let scope = stream.lineage.enter()?;
    let (target, source, bytes) = (to.address, from.address, to.bytes);
    if !ptr::eq(from.storage.usage().context.lineage, scope.lineage) {
        return copy_between_contexts(
            &scope,
            stream.live(&scope, "A copy from another device or context")?,
            to,
            from,
        );
    }
    from.storage.usage().check(&scope)?;
    to.storage.usage().check(&scope)?;
    require!(
        target.abs_diff(source) >= bytes as u64,
        "The source and the destination overlap: they are {bytes} bytes long and {} apart.",
        target.abs_diff(source)
    );
    // SAFETY: both ranges are inside their storage.
    let copy = move |timeline: &Timeline| unsafe { copy_bytes(timeline, target, source, bytes) };
    stream.submit(&scope, Access::Exclusive, &[to.storage, from.storage], copy)
}

/// A resource's uses are all in its own context, so a stream there stands in for the copy.
fn copy_between_contexts(scope: &Scope, timeline: &'static Timeline, to: Linear, from: Linear) -> Result<()> {
    let source_scope = from.storage.usage().context.enter()?;
    let stand_in = TakenStream::take(&source_scope)?;
    let enqueue = |raw: sys::CUstream| match to.bytes {
        0 => Ok(()),
        // SAFETY: both ranges are inside their storage, and both contexts were just seen alive.
        bytes => unsafe {
            cuda!(
                scope,
                cuMemcpyPeerAsync(to.address, scope.raw.0, from.address, source_scope.raw.0, bytes, raw)
            )
        },
    };
    stand_in.0.run_exclusive(&[&*from.storage], |_| {
        let target_scope = scope.context.enter()?;
        timeline.wait_for(stand_in.0.mark())?;
        let copied = timeline.run_exclusive(&[&*to.storage], enqueue)?;
        drop(target_scope);
        stand_in.0.wait_for(copied)
    })?;
    Ok(())
}

/// Enqueues a fill, and neither orders nor notes it.
///
/// # Safety
/// The address has that many bytes until the fill ends, and the context is current.
pub unsafe fn fill_bytes(timeline: &Timeline, address: u64, value: u8, bytes: usize) -> Result<()> {
    match bytes {
        0 => Ok(()),
        // SAFETY: the caller's promise.
        _ => unsafe { cuda!(timeline.context, cuMemsetD8Async(address, value, bytes, timeline.raw())) },
    }
}

/// Enqueues a copy, and neither orders nor notes it. A copy onto itself is left out.
///
/// # Safety
/// Both addresses have that many bytes until the copy ends, and the context is current.
pub unsafe fn copy_bytes(timeline: &Timeline, to: u64, from: u64, bytes: usize) -> Result<()> {
    if bytes == 0 || to == from {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    unsafe { cuda!(timeline.context, cuMemcpyDtoDAsync_v2(to, from, bytes, timeline.raw())) }
}
