//! Regions of a texture as the end of a copy: packed bytes on one side, boxes on the other.

use std::ops::Range;
use std::sync::Arc;

use mooring_driver::sys::CUarray;

use super::storage::Storage;
use super::Region;
use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::memory::transfer::{copy_packed, Corner, Direction, Endpoint, Place, Rows, LONGEST_UNIT};
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Filling, OnStream, Tracked};

/// Regions, one after another.
pub struct Texels {
    /// Whether they are all of the texture.
    pub(super) is_whole: bool,
    storage: Arc<dyn Tracked>,
    regions: Vec<(Raw<CUarray>, Region)>,
    texel_bytes: usize,
}

impl Texels {
    /// The regions must lie within the storage's levels.
    pub(super) fn new(storage: Arc<Storage>, regions: &[Region], texel_bytes: usize) -> Self {
        let regions = regions.iter().map(|&region| (storage.handles.levels[region.level], region)).collect();
        Self { is_whole: false, storage, regions, texel_bytes }
    }

    /// Where one of the regions begins.
    pub fn corner(&self, region: usize) -> Corner {
        let (array, Region { origin: [x, y, z], .. }) = self.regions[region];
        Corner::Array(array, [x * self.texel_bytes, y, z])
    }

    /// Sets every texel to zero, from `zeros`: the driver has no fill for arrays.
    pub(super) fn clear(&self, on: OnStream, zeros: &Allocation) -> Result<()> {
        let (total, step) = (self.bytes(), zeros.bytes / self.unit() * self.unit());
        let copy = |start: usize| {
            // SAFETY: the buffer has `step` bytes, and its use is noted.
            unsafe {
                self.copy(on, Direction::In, start..total.min(start + step), Place::Device(zeros.address))
            }
        };
        let copy_all = |_| (0..total).step_by(step).try_for_each(copy);
        on.run(Filling(&*self.storage, Some(zeros)), copy_all).map(drop)
    }
}

impl Endpoint for Texels {
    fn note_overwritten(&self) {
        if self.is_whole {
            self.storage.usage().accept();
        }
    }

    fn storage(&self) -> &Arc<dyn Tracked> {
        &self.storage
    }

    fn bytes(&self) -> usize {
        self.regions.iter().map(|(_, region)| region.texels()).sum::<usize>() * self.texel_bytes
    }

    fn unit(&self) -> usize {
        let row = self.regions[0].1.size[0] * self.texel_bytes;
        if (1..=LONGEST_UNIT).contains(&row) {
            row
        } else {
            self.texel_bytes
        }
    }

    unsafe fn copy(
        &self,
        on: OnStream,
        direction: Direction,
        range: Range<usize>,
        place: Place,
    ) -> Result<()> {
        let mut before = 0;
        for (index, (_, region)) in self.regions.iter().enumerate() {
            let rows = Rows::packed(region.size, self.texel_bytes);
            let [start, end] =
                [range.start, range.end].map(|byte| byte.saturating_sub(before).min(rows.bytes()));
            let place = place.moved((before + start).saturating_sub(range.start));
            // SAFETY: the region is inside its array, and the caller vouches for the place.
            unsafe { copy_packed(on, (self.corner(index), rows.extent()), direction, start..end, place) }?;
            before += rows.bytes();
        }
        Ok(())
    }
}
