//! Views of texel storage.

use std::fmt;

use crate::Format;

/// How an image's texels are arranged, and how an instruction addresses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    D1,
    D2,
    D3,
    Layered1D,
    Layered2D,
    Cube,
    LayeredCube,
}

impl Geometry {
    /// The number of axes that are addressed and filtered within one layer or face.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Layered1D => 1,
            Self::D2 | Self::Layered2D | Self::Cube | Self::LayeredCube => 2,
            Self::D3 => 3,
        }
    }

    pub fn is_layered(self) -> bool {
        matches!(self, Self::Layered1D | Self::Layered2D | Self::LayeredCube)
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::LayeredCube)
    }

    /// The size of mipmap `level` of an image whose level 0 has `size`. Layers and faces don't shrink.
    pub fn level_size(self, size: [usize; 3], level: usize) -> [usize; 3] {
        std::array::from_fn(|axis| if axis < self.axes() { (size[axis] >> level).max(1) } else { size[axis] })
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::D1 => "1D",
            Self::D2 => "2D",
            Self::D3 => "3D",
            Self::Layered1D => "layered 1D",
            Self::Layered2D => "layered 2D",
            Self::Cube => "cubemap",
            Self::LayeredCube => "layered cubemap",
        })
    }
}

/// The storage of one mipmap level: rows that are `pitch` bytes apart, slice after slice.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub data: *mut u8,
    /// Texels in a row, rows in a slice, and slices (depth, layers, or six faces for each cube). None is 0.
    pub size: [usize; 3],
    pub pitch: usize,
}

/// Texels that someone else owns.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) format: Format,
    pub(crate) geometry: Geometry,
    levels: Vec<Level>,
}

// SAFETY: the levels stand for device memory, which any thread may use: `Image::new` asks that it
// stays valid, and it is only ever copied byte for byte, with no reference formed to it.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

impl Image {
    /// # Safety
    /// Whenever the image or a clone is accessed, each level's `data` must be valid for reads and
    /// writes of all the rows that its `size` and `pitch` describe, in texels of `format`.
    pub unsafe fn new(format: Format, geometry: Geometry, levels: Vec<Level>) -> Self {
        assert!(!levels.is_empty() && levels.iter().all(|level| !level.size.contains(&0)));
        Self { format, geometry, levels }
    }

    pub(crate) fn level_count(&self) -> usize {
        self.levels.len()
    }

    pub(crate) fn size(&self, level: usize) -> [usize; 3] {
        self.levels[level].size
    }

    /// The address of `bytes` bytes at byte `x` of a row. Panics unless they are inside the image.
    #[inline(always)]
    fn locate(&self, level: usize, [x, y, z]: [usize; 3], bytes: usize) -> *mut u8 {
        let Level { data, size, pitch } = self.levels[level];
        assert!(x + bytes <= size[0] * self.format.bytes() && y < size[1] && z < size[2]);
        data.wrapping_add((z * size[1] + y) * pitch + x)
    }

    pub(crate) fn read(&self, level: usize, at: [usize; 3], into: &mut [u8]) {
        let from = self.locate(level, at, into.len());
        // SAFETY: `locate` checked the range against the level, which `new`'s caller vouches for.
        unsafe { from.copy_to(into.as_mut_ptr(), into.len()) }
    }

    /// One channel of the texel at `[x, y, z]`, zero-extended.
    #[inline(always)]
    pub(crate) fn channel(&self, level: usize, [x, y, z]: [usize; 3], channel: usize) -> u32 {
        let bytes = self.format.channel.bytes();
        let from = self.locate(level, [(x * self.format.channels + channel) * bytes, y, z], bytes);
        // SAFETY: as in `read`.
        unsafe {
            match bytes {
                1 => from.read().into(),
                2 => from.cast::<u16>().read_unaligned().into(),
                _ => from.cast::<u32>().read_unaligned(),
            }
        }
    }

    /// One channel of the 2 by 2 texels from `[x, y]` in the first slice, row by row.
    #[inline(always)]
    pub(crate) fn square(&self, [x, y]: [usize; 2], channel: usize) -> [u32; 4] {
        let at = |x, y| self.channel(0, [x, y, 0], channel);
        [at(x, y), at(x + 1, y), at(x, y + 1), at(x + 1, y + 1)]
    }

    pub(crate) fn write(&self, at: [usize; 3], from: &[u8]) {
        let to = self.locate(0, at, from.len());
        // SAFETY: as in `read`.
        unsafe { to.copy_from(from.as_ptr(), from.len()) }
    }
}
