//! The state that turns coordinates into texels, and texels into a result.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    Point,
    Linear,
}

/// What lies outside the texture along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Address {
    /// Acts as `Clamp` unless coordinates are normalized.
    Wrap,
    #[default]
    Clamp,
    /// Acts as `Clamp` unless coordinates are normalized.
    Mirror,
    Border,
}

/// A texture object's settings, as `CUDA_TEXTURE_DESC` has them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sampling {
    pub address: [Address; 3],
    pub filter: Filter,
    pub normalized_coordinates: bool,
    /// Whether 8- and 16-bit integers stay integers, instead of becoming floats in [0, 1] or [-1, 1].
    pub read_as_integer: bool,
    pub srgb: bool,
    pub border: [f32; 4],
    pub mip_filter: Filter,
    pub mip_bias: f32,
    /// The lowest and the highest level of detail that is read.
    pub mip_clamp: [f32; 2],
}
