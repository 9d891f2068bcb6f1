//! A texture's format and sampling, with a refusal for whatever the hardware would silently ignore.

use mooring_compiler::Scalar;
use mooring_driver::sys::{CUaddress_mode::*, CUarray_format::*, CUfilter_mode::*, *};

use super::Shape;
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Error, Result};

#[derive(Clone, Copy)]
pub struct Format {
    pub scalar: Scalar,
    pub channel: CUarray_format,
    pub channels: u32,
}

impl Format {
    pub fn of(element: Element) -> Result<Self> {
        let refusal = || {
            Error::argument(format!("A texel has 1, 2 or 4 channels of half, float, or 8-, 16- or 32-bit integers, got {element}."))
        };
        let scalar = element.scalar.filter(|_| matches!(element.lanes, 1 | 2 | 4)).ok_or_else(refusal)?;
        let channel = match scalar {
            Scalar::U8 => CU_AD_FORMAT_UNSIGNED_INT8,
            Scalar::U16 => CU_AD_FORMAT_UNSIGNED_INT16,
            Scalar::U32 => CU_AD_FORMAT_UNSIGNED_INT32,
            Scalar::I8 => CU_AD_FORMAT_SIGNED_INT8,
            Scalar::I16 => CU_AD_FORMAT_SIGNED_INT16,
            Scalar::I32 => CU_AD_FORMAT_SIGNED_INT32,
            Scalar::F16 => CU_AD_FORMAT_HALF,
            Scalar::F32 => CU_AD_FORMAT_FLOAT,
            _ => return Err(refusal()),
        };
        Ok(Self { scalar, channel, channels: element.lanes.into() })
    }

    pub fn element(self) -> Element {
        Element::vector(self.scalar, self.channels as u8)
    }

    /// An integer texture takes its border's bits from the descriptor's floats, not their values.
    fn integer_border(self, colour: f32) -> Result<f32> {
        let (scalar, bits) = (self.scalar, 8 * self.scalar.size() as i32);
        let lowest = if matches!(scalar, Scalar::I8 | Scalar::I16 | Scalar::I32) {
            -(2f64.powi(bits - 1))
        } else {
            0.0
        };
        let fits = colour.fract() == 0.0 && (lowest..lowest + 2f64.powi(bits)).contains(&colour.into());
        require!(fits, "BorderColor: expected values that {scalar} can hold, got {colour}.");
        Ok(f32::from_bits(colour as i64 as u32))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Settings {
    pub address: [CUaddress_mode; 3],
    pub filter: CUfilter_mode,
    pub normalized_coordinates: bool,
    /// Whether 8- and 16-bit integers are read as floats from 0 or -1 to 1.
    pub normalized_values: bool,
    pub srgb: bool,
    pub border: [f32; 4],
    pub mip_filter: CUfilter_mode,
    pub mip_bias: f32,
    pub mip_clamp: [f32; 2],
    pub is_surface: bool,
    pub is_restorable: bool,
}

impl Settings {
    pub(super) fn descriptor(&self, format: Format, shape: &Shape) -> Result<CUDA_TEXTURE_DESC> {
        let (scalar, element) = (format.scalar, format.element());
        let is_small_integer = !scalar.is_float() && scalar.size() < 4;
        require!(
            !self.normalized_values || is_small_integer,
            "ReadMode: only 8- and 16-bit integers can be read as NormalizedFloat, got {element}."
        );
        require!(
            !self.srgb || (scalar == Scalar::U8 && self.normalized_values),
            "Srgb needs unsigned 8-bit channels and the NormalizedFloat read mode, got {element}."
        );
        let gives_integers = !scalar.is_float() && !self.normalized_values;
        let mip_filter = if shape.levels > 1 { self.mip_filter } else { CU_TR_FILTER_MODE_POINT };
        require!(
            !gives_integers || [self.filter, mip_filter] == [CU_TR_FILTER_MODE_POINT; 2],
            "Linear filtering needs floats, but {element} texels are read as integers. {}",
            if is_small_integer { "Set ReadMode to NormalizedFloat." } else { "Convert them to float." }
        );

        // The hardware samples a 1D texture at y = 0, and would blend a border in y into every result.
        let address = std::array::from_fn(|axis| {
            if axis < shape.axes() {
                self.address[axis]
            } else {
                CU_TR_ADDRESS_MODE_CLAMP
            }
        });
        let normalized = self.normalized_coordinates || shape.is_cube();
        require!(
            normalized
                || !address
                    .iter()
                    .any(|mode| matches!(mode, CU_TR_ADDRESS_MODE_WRAP | CU_TR_ADDRESS_MODE_MIRROR)),
            "The Wrap and Mirror address modes need NormalizedCoordinates: without them the hardware clamps."
        );
        require!(normalized || shape.levels == 1, "A mipmapped texture needs NormalizedCoordinates.");
        let [lowest, highest] = self.mip_clamp;
        require!(
            0.0 <= lowest && lowest <= highest,
            "Expected 0 <= MinLevel <= MaxLevel, got {lowest} and {highest}."
        );
        require!(
            (-15.0..=15.0).contains(&self.mip_bias),
            "MipmapBias: expected -15 to 15, got {}.",
            self.mip_bias
        );
        require!(
            !(self.is_restorable && self.is_surface),
            "A Restorable texture cannot be a surface: its host copy would miss what kernels write."
        );

        let mut border = self.border;
        if gives_integers {
            for colour in &mut border[..format.channels as usize] {
                *colour = format.integer_border(*colour)?;
            }
        }
        let last = (shape.levels - 1) as f32;
        Ok(CUDA_TEXTURE_DESC {
            addressMode: address,
            filterMode: self.filter,
            flags: (u32::from(gives_integers) * CU_TRSF_READ_AS_INTEGER)
                | (u32::from(normalized) * CU_TRSF_NORMALIZED_COORDINATES)
                | (u32::from(self.srgb) * CU_TRSF_SRGB)
                | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
            maxAnisotropy: 0,
            mipmapFilterMode: mip_filter,
            mipmapLevelBias: self.mip_bias,
            minMipmapLevelClamp: lowest.min(last),
            maxMipmapLevelClamp: highest.min(last),
            borderColor: border,
            reserved: [0; 12],
        })
    }

    /// Refuses what a texture over a buffer cannot do. A linear one is only ever read by index.
    pub(super) fn check_for_buffer(&self, is_linear: bool) -> Result<()> {
        require!(
            !self.is_surface && !self.is_restorable,
            "A texture over a buffer can be neither a surface nor Restorable."
        );
        let is_plain =
            self.filter == CU_TR_FILTER_MODE_POINT && !self.normalized_coordinates && self.border == [0.0; 4];
        require!(
            is_plain || !is_linear,
            "A linear texture is read by index with tex1Dfetch, so it has no Filter, NormalizedCoordinates or BorderColor."
        );
        Ok(())
    }
}
