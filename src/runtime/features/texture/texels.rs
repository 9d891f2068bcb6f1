//! Regions of a texture as the end of a copy: packed bytes on one side, boxes on the other.

use std::ops::Range;
use std::sync::Arc;

use mooring_driver::sys::CUarray;
use mooring_driver::texture::{copy_3d, Side};

use super::storage::Storage;
use super::Region;
use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::device::cuda;
use crate::runtime::memory::transfer::{Direction, Endpoint, Place};
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Filling, OnStream, Tracked};

/// Longer rows are copied in parts, because a staging slot must hold a whole unit.
const LONGEST_UNIT: usize = 128 << 10;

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

/// Splits the texels `range` of a packed box into boxes, each with the number of its first texel: part of
/// a row, rows, whole slices, rows, and part of a row.
fn split(
    [width, height, _]: [usize; 3],
    mut range: Range<usize>,
) -> impl Iterator<Item = (usize, [usize; 3], [usize; 3])> {
    std::iter::from_fn(move || {
        let (first, left) = (range.start, Some(range.len()).filter(|&left| left > 0)?);
        let origin = [first % width, first / width % height, first / width / height];
        let size = if origin[0] != 0 || left < width {
            [left.min(width - origin[0]), 1, 1]
        } else if origin[1] != 0 || left < width * height {
            [width, (left / width).min(height - origin[1]), 1]
        } else {
            [width, height, left / width / height]
        };
        range.start += size.iter().product::<usize>();
        Some((first, origin, size))
    })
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
        let (bytes, mut before) = (self.texel_bytes, 0);
        for (array, region) in &self.regions {
            let within = |byte: usize| (byte / bytes).saturating_sub(before).min(region.texels());
            for (first, origin, [width, rows, slices]) in
                split(region.size, within(range.start)..within(range.end))
            {
                let [x, y, z] = std::array::from_fn(|axis| region.origin[axis] + origin[axis]);
                let (offset, pitch) = ((before + first) * bytes - range.start, width * bytes);
                let own = Side::Array { array: array.0, origin: [x * bytes, y, z] };
                let other = match place {
                    Place::Host(start) => Side::Host { address: start.wrapping_add(offset), pitch },
                    Place::Device(start) => Side::Device { address: start + offset as u64, pitch },
                };
                let (to, from) = if direction == Direction::In { (own, other) } else { (other, own) };
                let copy = copy_3d(to, from, [pitch, rows, slices]);
                // SAFETY: the box is inside the array, and the caller vouches for the place.
                unsafe { cuda!(on, cuMemcpy3DAsync_v2(&copy, on.raw())) }?;
            }
            before += region.texels();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn every_range_of_a_box_splits_into_at_most_five_boxes_that_cover_it_in_order() {
        let size @ [width, height, depth] = [3, 4, 5];
        let total = width * height * depth;
        for range in (0..=total).flat_map(|start| (start..=total).map(move |end| start..end)) {
            let mut covered = vec![];
            for (first, [x, y, z], [w, h, d]) in split(size, range.clone()) {
                assert!(first == range.start + covered.len() && x + w <= width && y + h <= height);
                let rows = (z..z + d).flat_map(|z| (y..y + h).map(move |y| (z * height + y) * width));
                covered.extend(rows.flat_map(|row| row + x..row + x + w));
            }
            assert!(split(size, range.clone()).count() <= 5);
            assert_eq!(covered, range.collect::<Vec<_>>());
        }
    }
}
