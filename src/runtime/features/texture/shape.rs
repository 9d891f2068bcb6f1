//! A texture's arrangement and size, and boxes within it.

use std::fmt;

use mooring_compiler::Geometry;
use mooring_driver::sys::{
    CUDA_ARRAY3D_CUBEMAP, CUDA_ARRAY3D_DESCRIPTOR, CUDA_ARRAY3D_LAYERED, CUDA_ARRAY3D_SURFACE_LDST,
    CUDA_ARRAY3D_TEXTURE_GATHER,
};
use mooring_driver::texture::size_limits;

use super::Format;
use crate::runtime::base::error::{require, Result};
use crate::runtime::device::Device;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub geometry: Geometry,
    /// Texels in a row, rows in a slice, and slices: depth, layers, or six faces for each cube.
    pub size: [usize; 3],
    pub levels: usize,
}

/// A box of texels in one level.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub level: usize,
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

struct Size([usize; 3]);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {} x {}", self.0[0], self.0[1], self.0[2])
    }
}

impl Region {
    pub fn texels(&self) -> usize {
        self.size.iter().product()
    }
}

impl Shape {
    /// How many axes are addressed and filtered, and shrink from one level to the next.
    pub fn axes(&self) -> usize {
        match self.geometry {
            Geometry::D1 | Geometry::Layered1D => 1,
            Geometry::D3 => 3,
            _ => 2,
        }
    }

    pub fn is_cube(&self) -> bool {
        matches!(self.geometry, Geometry::Cubemap | Geometry::LayeredCubemap)
    }

    fn is_layered(&self) -> bool {
        matches!(self.geometry, Geometry::Layered1D | Geometry::Layered2D | Geometry::LayeredCubemap)
    }

    /// All of one level.
    pub fn level(&self, level: usize) -> Region {
        let side = |axis: usize| {
            if axis < self.axes() {
                (self.size[axis] >> level).max(1)
            } else {
                self.size[axis]
            }
        };
        Region { level, origin: [0; 3], size: std::array::from_fn(side) }
    }

    /// The texels in all levels before `level`.
    pub fn texels_before(&self, level: usize) -> usize {
        (0..level).map(|level| self.level(level).texels()).sum()
    }

    pub fn check_level(&self, level: usize) -> Result<()> {
        require!(level < self.levels, "Expected a level from 0 to {}, got {level}.", self.levels - 1);
        Ok(())
    }

    pub fn check_region(&self, region: &Region) -> Result<()> {
        let Region { level, origin, size } = *region;
        self.check_level(level)?;
        let whole = self.level(level).size;
        require!(
            (0..3).all(|axis| origin[axis] <= whole[axis] && size[axis] <= whole[axis] - origin[axis]),
            "A region of {} texels at {origin:?} does not fit level {level}, which has {}.",
            Size(size),
            Size(whole)
        );
        Ok(())
    }

    /// The descriptor of an array of this shape, if `device` can make one.
    pub(super) fn descriptor(
        &self,
        device: &Device,
        format: Format,
        is_surface: bool,
    ) -> Result<CUDA_ARRAY3D_DESCRIPTOR> {
        let (Self { geometry, size, levels }, [width, height, slices]) = (*self, self.size);
        require!(!size.contains(&0), "A texture needs at least one texel, got {}.", Size(size));
        let fits = match geometry {
            Geometry::D1 => height == 1 && slices == 1,
            Geometry::D2 => slices == 1,
            Geometry::Layered1D => height == 1,
            Geometry::D3 | Geometry::Layered2D => true,
            Geometry::Cubemap => width == height && slices == 6,
            Geometry::LayeredCubemap => width == height && slices % 6 == 0,
        };
        require!(fits, "{} is not the size of a {geometry} texture.", Size(size));
        let most = size[..self.axes()].iter().fold(0, |most, side| side.ilog2().max(most)) as usize + 1;
        require!(
            (1..=most).contains(&levels),
            "A texture of {} has 1 to {most} levels, got {levels}.",
            Size(size)
        );

        let mut descriptor = CUDA_ARRAY3D_DESCRIPTOR {
            Width: width,
            Height: if self.axes() == 1 { 0 } else { height },
            Depth: if matches!(geometry, Geometry::D1 | Geometry::D2) { 0 } else { slices },
            Format: format.channel,
            NumChannels: format.channels,
            Flags: (u32::from(self.is_layered()) * CUDA_ARRAY3D_LAYERED)
                | (u32::from(self.is_cube()) * CUDA_ARRAY3D_CUBEMAP)
                | (u32::from(is_surface) * CUDA_ARRAY3D_SURFACE_LDST),
        };
        for (axis, limit) in size_limits(&descriptor, levels > 1) {
            let (most, side) = (device.attribute(limit)? as usize, ["width", "height", "depth"][axis]);
            require!(
                size[axis] <= most,
                "The {side} of this {geometry} texture is at most {most} on {device}, got {}.",
                size[axis]
            );
        }
        // `tex2Dgather` needs this flag, which only a smaller texture may have.
        if geometry == Geometry::D2 {
            let gathered = CUDA_ARRAY3D_DESCRIPTOR {
                Flags: descriptor.Flags | CUDA_ARRAY3D_TEXTURE_GATHER,
                ..descriptor
            };
            let fits = |fits, (axis, limit): (usize, _)| {
                device.attribute(limit).map(|most| fits && size[axis] <= most as usize)
            };
            if size_limits(&gathered, levels > 1).into_iter().try_fold(true, fits)? {
                descriptor = gathered;
            }
        }
        Ok(descriptor)
    }
}
