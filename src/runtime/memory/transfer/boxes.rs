//! Copies of boxes of bytes, between the driver's arrays and rows with a pitch.

use std::ops::Range;
use std::sync::Arc;

use mooring_driver::sys::CUarray;
use mooring_driver::texture::{copy_3d, Side};

use super::rows::Rows;
use super::{Direction, Endpoint, Linear, Place};
use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::device::cuda;
use crate::runtime::order::{OnStream, Tracked};

/// Longer rows are copied in parts, because a staging slot must hold a whole unit.
pub const LONGEST_UNIT: usize = 128 << 10;
/// The most that the driver takes, on every GPU so far.
const LONGEST_PITCH: usize = i32::MAX as usize;

/// The first byte of a box, and the way to the rest.
#[derive(Clone, Copy)]
pub enum Corner {
    /// A byte in a row, a row and a slice.
    Array(Raw<CUarray>, [usize; 3]),
    /// The row pitch is positive.
    Rows { is_host: bool, address: u64, pitch: [isize; 2] },
}

impl Corner {
    /// For rows that are not bottom-up, in the memory that starts at `place`.
    pub fn of(place: Place, rows: &Rows) -> Self {
        let (is_host, start) = match place {
            Place::Host(start) => (true, start as u64),
            Place::Device(start) => (false, start),
        };
        Self::Rows { is_host, address: start + rows.first as u64, pitch: rows.pitch }
    }

    fn moved(self, by: [usize; 3]) -> Self {
        match self {
            Self::Array(array, origin) => {
                Self::Array(array, std::array::from_fn(|axis| origin[axis] + by[axis]))
            }
            Self::Rows { is_host, address, pitch } => {
                let bytes = by[0] as isize + by[1] as isize * pitch[0] + by[2] as isize * pitch[1];
                Self::Rows { is_host, address: address.wrapping_add_signed(bytes as i64), pitch }
            }
        }
    }

    /// Whether one call of the driver can step through its rows, and through its slices too.
    fn is_regular(self) -> [bool; 2] {
        let Self::Rows { pitch: [row, slice], .. } = self else { return [true; 2] };
        let has_rows = row as usize <= LONGEST_PITCH;
        [has_rows, has_rows && slice > 0 && slice % row == 0]
    }

    /// As the driver takes it for a box of `extent`, with the rows from one slice to the next.
    fn side(self, [bytes, rows, slices]: [usize; 3]) -> (Side, usize) {
        match self {
            Self::Array(array, origin) => (Side::Array { array: array.0, origin }, rows),
            Self::Rows { is_host, address, pitch: [row, slice] } => {
                let pitch = if rows * slices == 1 { bytes } else { row as usize };
                let side = match is_host {
                    true => Side::Host { address: address as *mut u8, pitch },
                    false => Side::Device { address, pitch },
                };
                (side, if slices == 1 { rows } else { slice as usize / pitch })
            }
        }
    }
}

/// Enqueues a copy of a box that is not empty, and neither orders nor notes it.
///
/// # Safety
/// Both ends hold the box until the copy ends.
pub unsafe fn copy_box(on: OnStream, to: Corner, from: Corner, extent: [usize; 3]) -> Result<()> {
    let ([bytes, rows, slices], is_regular) =
        (extent, |at: usize| to.is_regular()[at] && from.is_regular()[at]);
    // SAFETY: each part lies inside the box.
    let part = |at: [usize; 3], extent| unsafe { copy_box(on, to.moved(at), from.moved(at), extent) };
    if slices > 1 && !is_regular(1) {
        (0..slices).try_for_each(|z| part([0, 0, z], [bytes, rows, 1]))
    } else if rows > 1 && !is_regular(0) {
        (0..rows).try_for_each(|y| part([0, y, 0], [bytes, 1, 1]))
    } else if bytes > LONGEST_PITCH {
        part([0; 3], [bytes / 2, 1, 1]).and_then(|()| part([bytes / 2, 0, 0], [bytes - bytes / 2, 1, 1]))
    } else {
        let [(to, to_rows), (from, from_rows)] = [to, from].map(|end| end.side(extent));
        let mut copy = copy_3d(to, from, extent);
        (copy.dstHeight, copy.srcHeight) = (to_rows, from_rows);
        // SAFETY: the caller's promise.
        unsafe { cuda!(on, cuMemcpy3DAsync_v2(&copy, on.raw())) }
    }
}

/// [`Endpoint::copy`] for the box of `extent` at `corner`.
///
/// # Safety
/// As for that, and `corner` holds the box.
pub unsafe fn copy_packed(
    on: OnStream,
    (corner, extent): (Corner, [usize; 3]),
    direction: Direction,
    range: Range<usize>,
    place: Place,
) -> Result<()> {
    split(extent, range.clone()).try_for_each(|(first, origin, part)| {
        let packed = Corner::of(place, &Rows { first: first - range.start, ..Rows::packed(part, 1) });
        let own = corner.moved(origin);
        let (to, from) = if direction == Direction::In { (own, packed) } else { (packed, own) };
        // SAFETY: the part is inside the box, and the caller vouches for the place.
        unsafe { copy_box(on, to, from, part) }
    })
}

/// Splits the bytes `range` of a packed box into boxes, each with the number of its first byte: part of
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

/// Rows in linear device memory, as the end of a transfer. They are not bottom-up.
pub struct Pitched {
    pub memory: Linear,
    pub rows: Rows,
}

impl Pitched {
    /// All of it as one range, if it has no gaps.
    fn as_linear(&self) -> Option<Linear> {
        self.rows.is_packed().then(|| self.memory.part(self.rows.span()))
    }
}

impl Endpoint for Pitched {
    fn storage(&self) -> &Arc<dyn Tracked> {
        &self.memory.storage
    }

    fn bytes(&self) -> usize {
        self.rows.bytes()
    }

    fn unit(&self) -> usize {
        Some(self.rows.extent()[0]).filter(|&row| row <= LONGEST_UNIT).unwrap_or(1)
    }

    fn is_linear(&self) -> bool {
        self.rows.is_packed()
    }

    fn note_overwritten(&self) {
        if self.rows.span().len() == self.rows.bytes() {
            self.memory.part(self.rows.span()).note_overwritten();
        }
    }

    unsafe fn copy(
        &self,
        on: OnStream,
        direction: Direction,
        range: Range<usize>,
        place: Place,
    ) -> Result<()> {
        let corner = Corner::of(Place::Device(self.memory.address), &self.rows);
        // SAFETY: the rows are inside the memory, and the caller vouches for the place.
        unsafe {
            match self.as_linear() {
                Some(linear) => linear.copy(on, direction, range, place),
                None => copy_packed(on, (corner, self.rows.extent()), direction, range, place),
            }
        }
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
