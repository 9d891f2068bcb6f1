//! Textures that read a buffer in place.

use std::sync::Arc;

use mooring_compiler::Geometry;
use mooring_driver::sys::CUdevice_attribute::*;
use mooring_driver::texture::Resource;

use super::{Format, Settings, Shape, Storage, Texture};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Result};
use crate::runtime::device::{cuda, Scope};
use crate::runtime::memory::transfer::Linear;

impl Texture {
    /// A texture that reads `buffer` in place: by index, or as `rows`, which are a size and a pitch in bytes.
    pub fn over(
        scope: &Scope,
        buffer: Linear,
        element: Element,
        rows: Option<([usize; 2], usize)>,
        settings: &Settings,
    ) -> Result<Self> {
        buffer.storage.usage().check(scope)?;
        settings.check_for_buffer(rows.is_none())?;
        let (format, Linear { address, bytes, storage }) = (Format::of(element)?, buffer);
        let limit = |which| scope.device.attribute(which).map(|limit| limit as usize);
        let at_most = |what: &str, value: usize, most: usize| {
            require!(
                (1..=most).contains(&value),
                "The {what} of a texture over a buffer is 1 to {most}, got {value}."
            );
            Ok(())
        };
        let (channel, channels) = (format.channel, format.channels);
        let (geometry, [width, height], resource) = match rows {
            None => {
                let mut most = 0;
                // SAFETY: the output is valid.
                unsafe {
                    cuda!(
                        scope,
                        cuDeviceGetTexture1DLinearMaxWidth(&mut most, channel, channels, scope.device.raw)
                    )
                }?;
                at_most("length", bytes / element.size, most)?;
                (
                    Geometry::D1,
                    [bytes / element.size, 1],
                    Resource::Linear { address, format: channel, channels, bytes },
                )
            }
            Some((size @ [width, height], pitch)) => {
                at_most("width", width, limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH)?)?;
                at_most("height", height, limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT)?)?;
                at_most("pitch in bytes", pitch, limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH)?)?;
                let (row, step) = (width * element.size, limit(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)?);
                require!(
                    pitch >= row && pitch % step == 0,
                    "The pitch must hold a row and be a multiple of {step} bytes, such as {} elements, got {} elements. \
                     To keep the rows packed, copy the buffer to a texture of its own.",
                    row.next_multiple_of(step) / element.size,
                    pitch / element.size
                );
                let needed = (height - 1) * pitch + row;
                require!(
                    needed <= bytes,
                    "{height} rows of this pitch need {needed} bytes, but the buffer has {bytes}."
                );
                (Geometry::D2, size, Resource::Pitched { address, format: channel, channels, size, pitch })
            }
        };
        let alignment = limit(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT)? as u64;
        let excess = address % alignment;
        require!(excess == 0, "A texture starts at a multiple of {alignment} bytes, but this slice starts {excess} bytes after one.");
        let shape = Shape { geometry, size: [width, height, 1], levels: 1 };
        // SAFETY: the resource was just checked to lie within the buffer, in this context.
        let storage =
            unsafe { Storage::over(scope, storage, resource, &settings.descriptor(format, &shape)?) }?;
        Ok(Self::new(shape, format, settings, Arc::new(storage), None))
    }
}
