//! Copies between the caller's memory and the device.
//!
//! The device never touches the caller's memory. Data goes through pinned staging slots, and the caller's
//! side is copied only while its call is running. So a caller that gives up may free its memory at once.

mod crew;
mod download;
mod host_copy;
mod staging;
mod upload;

use std::ops::Range;
use std::sync::Arc;

pub use download::download;
pub use staging::Staging;
pub use upload::upload;

use super::buffer::Buffer;
use super::context::{cuda, Scope};
use super::error::{require, Kind, Result};
use super::timeline::Timeline;
use super::usage::{Access, Tracked};
use super::wait::Wait;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// Into the endpoint.
    In,
    /// Out of the endpoint.
    Out,
}

/// Packed bytes at the other end of a copy.
#[derive(Clone, Copy)]
pub enum Place {
    /// Pinned host memory.
    Host(*mut u8),
    Device(u64),
}

/// A region of device storage, seen as packed bytes.
pub trait Endpoint: Send + Sync + 'static {
    fn storage(&self) -> &Arc<dyn Tracked>;

    fn bytes(&self) -> usize;

    /// Copies begin and end at multiples of this, such as a texture's row. It is at most 2 MiB.
    fn unit(&self) -> usize {
        1
    }

    /// Whether it is one run of device addresses.
    fn is_linear(&self) -> bool {
        false
    }

    /// Enqueues a copy between `range`, which is not empty, and `place`. It neither orders nor notes it.
    ///
    /// # Safety
    /// `place` must have `range.len()` bytes until the copy ends, and the context must be current.
    unsafe fn copy(
        &self,
        timeline: &Timeline,
        direction: Direction,
        range: Range<usize>,
        place: Place,
    ) -> Result<()>;
}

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
                (Direction::In, Place::Device(from)) => {
                    cuda!(context, cuMemcpyDtoDAsync_v2(own, from, bytes, raw))
                }
                (Direction::Out, Place::Device(to)) => {
                    cuda!(context, cuMemcpyDtoDAsync_v2(to, own, bytes, raw))
                }
            }
        }
    }
}

fn check_size(endpoint: &dyn Endpoint, host_bytes: usize) -> Result<()> {
    let bytes = endpoint.bytes();
    require!(host_bytes == bytes, "The host memory has {host_bytes} bytes, but the transfer is of {bytes}.");
    Ok(())
}

/// Temporary device memory, unless finding room would mean waiting.
fn scratch_if_room(scope: &Scope, timeline: &'static Timeline, bytes: usize) -> Result<Option<Linear>> {
    match Buffer::scratch(scope, timeline, bytes, &mut Wait::new(Some(0))) {
        Err(error) if matches!(error.kind(), Kind::OutOfMemory | Kind::Pending) => Ok(None),
        allocated => allocated?.range(0, bytes as u64).map(Some),
    }
}

/// Copies all of `endpoint` from or to `scratch`, which has its size.
fn copy_on_device(
    timeline: &'static Timeline,
    endpoint: &dyn Endpoint,
    direction: Direction,
    scratch: &Linear,
) -> Result<()> {
    // SAFETY: the sizes are equal, and both uses are noted.
    let copy =
        |_| unsafe { endpoint.copy(timeline, direction, 0..scratch.bytes, Place::Device(scratch.address)) };
    let uses = [&**endpoint.storage(), &*scratch.storage].map(|used| (used, Access::Exclusive));
    // The work is enqueued, so the call has succeeded. A missing fence is recorded when it is needed.
    timeline.run(uses.into_iter(), copy).map(|mark| _ = mark.fence())
}

/// The size of a transfer's pieces: small enough that the host's copy of one overlaps the device's copy of
/// another, and large enough that the driver's calls do not count.
fn chunk_bytes(endpoint: &dyn Endpoint) -> usize {
    let wanted = (endpoint.bytes() / 8).clamp(256 << 10, staging::LARGEST_SLOT).next_power_of_two();
    let unit = endpoint.unit().max(1);
    (wanted / unit).max(1) * unit
}
