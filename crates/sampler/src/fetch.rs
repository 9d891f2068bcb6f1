//! What a kernel asks of a texture, and how asking can go wrong.

use crate::Geometry;

/// A position in a texture. Entries past the geometry's own are ignored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    /// Addressed and filtered. For a cubemap, a direction.
    Float([f32; 3]),
    /// One texel, by its index.
    Integer([i32; 3]),
}

/// Which mipmap level to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lod {
    Base,
    Level(f32),
    /// How the coordinates change from one pixel to the next, in x and then in y.
    Gradient([f32; 3], [f32; 3]),
}

/// The operands of a `tex` or `tld4` instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fetch {
    pub geometry: Geometry,
    pub coordinates: Coordinates,
    /// Ignored unless the geometry is layered.
    pub layer: u32,
    pub lod: Lod,
    /// Whole texels added to the position.
    pub offset: [i32; 3],
}

/// An access that stops the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The hardware returns meaningless values here, and says nothing.
    #[error("a {asked} access to a {actual} texture or surface")]
    WrongGeometry { asked: Geometry, actual: Geometry },
    #[error("a texture over linear memory was sampled: read it with tex1Dfetch")]
    SampledLinearMemory,
    #[error("tex1Dfetch read a texture that is not over linear memory: sample it with tex1D")]
    IndexedArray,
    #[error("a surface access at byte {}, row {}, slice {} is out of range", .0[0], .0[1], .0[2])]
    OutOfRange([i64; 3]),
    #[error("a surface access of {bytes} bytes at byte {x} of its row is misaligned")]
    Misaligned { x: i32, bytes: usize },
}
