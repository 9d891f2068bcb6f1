//! Where the rows of an image or a volume lie in linear memory.

use std::ops::Range;

use crate::runtime::base::error::{require, Result};

/// Rows that are known to lie inside their memory, and not to overlap each other.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The byte at which the first row starts.
    pub first: usize,
    /// The bytes from one row to the next, and from one slice to the next.
    pub pitch: [isize; 2],
    /// Pixels in a row, rows in a slice, and slices.
    pub size: [usize; 3],
    /// A pixel's bytes.
    pub pixel: usize,
}

impl Rows {
    /// Checks a caller's rows against a memory of `bytes`. The pitch of a single row or slice is ignored.
    pub fn within(bytes: usize, first: u64, pitch: [i64; 2], size: [u32; 3], pixel: usize) -> Result<Self> {
        // No product of these overflows 128 bits.
        let ([width, height, depth], [row_pitch, slice_pitch]) =
            (size.map(i128::from), pitch.map(i128::from));
        let size = size.map(|side| side as usize);
        if size.contains(&0) {
            return Ok(Self::packed([0; 3], pixel));
        }
        let row = width * pixel as i128;
        require!(
            height == 1 || row_pitch.abs() >= row,
            "a row pitch of {row_pitch} bytes is shorter than a row, which has {row} bytes ({width} pixels)."
        );
        let reach = [(height - 1) * row_pitch, (depth - 1) * slice_pitch];
        let slice = reach[0].abs() + row;
        require!(
            depth == 1 || slice_pitch.abs() >= slice,
            "a slice pitch of {slice_pitch} bytes is shorter than a slice, which has {slice} bytes ({height} rows)."
        );
        let start = i128::from(first) + reach[0].min(0) + reach[1].min(0);
        let end = start + reach[1].abs() + slice;
        require!(
            0 <= start && end <= bytes as i128,
            "the rows reach from byte {start} to byte {end}, but the memory has {bytes} bytes."
        );
        let row_pitch = if height == 1 { row } else { row_pitch };
        let slice_pitch = if depth == 1 { row * height } else { slice_pitch };
        Ok(Self { first: first as usize, pitch: [row_pitch as isize, slice_pitch as isize], size, pixel })
    }

    /// Rows without gaps, from byte 0.
    pub fn packed(size: [usize; 3], pixel: usize) -> Self {
        let row = (size[0] * pixel) as isize;
        Self { first: 0, pitch: [row, row * size[1] as isize], size, pixel }
    }

    /// The bytes in a row, the rows in a slice, and the slices.
    pub fn extent(&self) -> [usize; 3] {
        [self.size[0] * self.pixel, self.size[1], self.size[2]]
    }

    /// The pixels' bytes, without the gaps.
    pub fn bytes(&self) -> usize {
        self.extent().iter().product()
    }

    pub fn is_packed(&self) -> bool {
        self.pitch == Self::packed(self.size, self.pixel).pitch
    }

    pub fn is_bottom_up(&self) -> bool {
        self.pitch[0] < 0
    }

    /// The same pixels with the rows of each slice in the opposite order, if `flips`.
    pub fn flipped_if(self, flips: bool) -> Self {
        match flips && self.size[1] > 1 {
            true => Self {
                first: self.start_of(self.size[1] - 1),
                pitch: [-self.pitch[0], self.pitch[1]],
                ..self
            },
            false => self,
        }
    }

    /// The byte at which a row starts. Rows are counted through all slices.
    pub fn start_of(&self, row: usize) -> usize {
        let (y, z) = ((row % self.size[1]) as isize, (row / self.size[1]) as isize);
        self.first.wrapping_add_signed(y * self.pitch[0] + z * self.pitch[1])
    }

    /// [`Self::span`], if it has no gaps.
    pub fn gapless_span(&self) -> Option<Range<usize>> {
        Some(self.span()).filter(|span| span.len() == self.bytes())
    }

    /// From the lowest byte to the highest, with the gaps.
    pub fn span(&self) -> Range<usize> {
        let reach = [0, 1].map(|axis| self.size[axis + 1].saturating_sub(1) as isize * self.pitch[axis]);
        let start = self.first.wrapping_add_signed(reach[0].min(0) + reach[1].min(0));
        start..start + reach[0].unsigned_abs() + reach[1].unsigned_abs() + self.extent()[0]
    }
}
