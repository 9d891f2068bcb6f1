//! Copies: within the device, and between it and the caller's memory.
//!
//! The device never touches the caller's memory. Data goes through pinned staging slots, and the caller's
//! side is copied only while its call is running. So a caller that gives up may free its memory at once.

mod across;
mod boxes;
mod conversion;
mod crew;
mod download;
mod host_copy;
mod linear;
mod packing;
mod pieces;
mod rows;
mod staging;
mod upload;

use std::ops::Range;
use std::sync::Arc;

pub use across::copy;
pub use boxes::{copy_box, copy_packed, Corner, Pitched, LONGEST_UNIT};
pub use conversion::Conversion;
pub use download::{download, download_rows};
pub use linear::{clear, copy_bytes, fill, fill_bytes, zero, Linear};
pub use packing::{copy_on_host, Packing};
pub use rows::Rows;
pub use upload::{upload, upload_rows};

use crate::runtime::base::error::{require, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Filling, OnStream, Tracked};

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
    /// Host memory. If it is not pinned, the driver uses it during the call.
    Host(*mut u8),
    Device(u64),
}

impl Place {
    pub fn moved(self, bytes: usize) -> Self {
        match self {
            Self::Host(start) => Self::Host(start.wrapping_add(bytes)),
            Self::Device(start) => Self::Device(start + bytes as u64),
        }
    }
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

    /// Mends the damage that has been overwritten, once all of the region has.
    fn note_overwritten(&self);

    /// Enqueues a copy between `range`, which is not empty, and `place`. It neither orders nor notes it.
    ///
    /// # Safety
    /// `place` must have `range.len()` bytes until the copy ends.
    unsafe fn copy(
        &self,
        on: OnStream,
        direction: Direction,
        range: Range<usize>,
        place: Place,
    ) -> Result<()>;
}

/// Checks that `bytes` from `offset` are inside a `what` of `size` bytes.
pub fn check_range(offset: u64, bytes: u64, size: usize, what: &str) -> Result<()> {
    let size = size as u64;
    require!(
        offset <= size && bytes <= size - offset,
        "{bytes} bytes at offset {offset} do not fit a {what} of {size} bytes."
    );
    Ok(())
}

/// Checks that the caller's memory has the transfer's bytes, or with a `packing`, its rows.
fn check_size(endpoint: &dyn Endpoint, host_bytes: usize, packing: Option<&Packing>) -> Result<()> {
    if let Some(Packing { rows, .. }) = packing {
        let end = rows.span().end;
        require!(
            end <= host_bytes,
            "The host memory has {host_bytes} bytes, but its rows reach to byte {end}."
        );
        return Ok(());
    }
    let bytes = endpoint.bytes();
    require!(host_bytes == bytes, "The host memory has {host_bytes} bytes, but the transfer is of {bytes}.");
    Ok(())
}

/// Temporary device memory, unless finding room would mean waiting.
pub fn scratch_if_room(on: OnStream, bytes: usize) -> Result<Option<Linear>> {
    match Allocation::scratch(on, bytes, &mut Wait::new(Some(0))) {
        Err(error) if matches!(error.kind(), Kind::OutOfMemory | Kind::Pending) => Ok(None),
        allocated => Ok(Some(Linear::all_of(allocated?))),
    }
}

/// Copies all of `endpoint` from or to `scratch`, which has its size.
fn copy_on_device(
    on: OnStream,
    endpoint: &dyn Endpoint,
    direction: Direction,
    scratch: &Linear,
) -> Result<()> {
    // SAFETY: the sizes are equal, and both uses are noted.
    let copy = |on: OnStream| unsafe {
        endpoint.copy(on, direction, 0..scratch.bytes, Place::Device(scratch.address))
    };
    let (own, other) = (&**endpoint.storage(), &*scratch.storage);
    on.run(
        if direction == Direction::In { Filling(own, Some(other)) } else { Filling(other, Some(own)) },
        copy,
    )
    .map(drop)
}

/// The size of a transfer's pieces: small enough that the host's copy of one overlaps the device's copy of
/// another, and large enough that the driver's calls do not count.
fn chunk_bytes(endpoint: &dyn Endpoint, direction: Direction) -> usize {
    // An upload's threads share each piece, so a larger one does not make them wait longer.
    let most = if direction == Direction::In { staging::LARGEST_SLOT } else { staging::LARGEST_SLOT / 2 };
    let wanted = (endpoint.bytes() / 8).clamp(256 << 10, most).next_power_of_two();
    let unit = endpoint.unit().max(1);
    (wanted / unit).max(1) * unit
}
