//! Texture and surface objects. As on the hardware, destroying one waits for nothing, and one does not
//! keep its texels alive.

use std::any::Any;
use std::ffi::c_uint;
use std::sync::Arc;

use mooring_driver::sys::{CUdevice_attribute::*, CUresourcetype::*, CUresult::*, *};
use mooring_driver::Code;
use mooring_sampler::{Address, Channel, Filter, Format, Geometry, Image, Level, Sampling, Surface, Texture};

use super::array::{format, View};
use crate::call::{in_context, put, require, returning, Error, Result};
use crate::context::{about_device, Context};
use crate::memory::Range;
use crate::object::Object;
use crate::properties::attribute;

/// Keeps the texels of a [`Texture`] or [`Surface`] valid.
pub(crate) type Backing = Arc<dyn Any + Send + Sync>;

enum Source {
    Array(View),
    /// Linear memory is `D1`, and pitched memory `D2`.
    Memory {
        range: Range,
        format: Format,
        geometry: Geometry,
        size: [usize; 3],
        pitch: usize,
    },
}

fn limit(limit: CUdevice_attribute) -> usize {
    attribute(limit) as usize
}

/// The most texels in a texture over linear memory. The deprecated attribute overstates it for wide texels.
fn longest_linear(format: Format) -> usize {
    const MOST_BYTES: usize = 1 << 31;
    limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH).min(MOST_BYTES / format.bytes())
}

impl Source {
    /// # Safety
    /// `resource` is null, or readable with the member that its type names.
    unsafe fn new(context: &Context, resource: *const CUDA_RESOURCE_DESC) -> Result<Self> {
        let memory =
            |address: CUdeviceptr, format: Format, geometry, [width, height]: [usize; 2], pitch: usize| {
                require(address.is_multiple_of(limit(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) as u64))?;
                require(width > 0 && height > 0 && width * format.bytes() <= pitch)?;
                let range = context.memory.range(address, (height - 1) * pitch + width * format.bytes())?;
                Ok(Self::Memory { range, format, geometry, size: [width, height, 1], pitch })
            };
        // SAFETY: the caller's contract.
        unsafe {
            let CUDA_RESOURCE_DESC { resType: kind, res, flags } =
                *resource.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?;
            require(flags == 0)?;
            match kind {
                CU_RESOURCE_TYPE_ARRAY => View::of_array(context, res.array.hArray).map(Self::Array),
                CU_RESOURCE_TYPE_MIPMAPPED_ARRAY => {
                    View::of_mipmap(context, res.mipmap.hMipmappedArray).map(Self::Array)
                }
                CU_RESOURCE_TYPE_LINEAR => {
                    let (linear, format) = (res.linear, format(res.linear.format, res.linear.numChannels)?);
                    let width = linear.sizeInBytes / format.bytes();
                    require(width <= longest_linear(format))?;
                    memory(linear.devPtr, format, Geometry::D1, [width, 1], linear.sizeInBytes)
                }
                CU_RESOURCE_TYPE_PITCH2D => {
                    let (rows, pitch) = (res.pitch2D, res.pitch2D.pitchInBytes);
                    require(rows.width <= limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH))?;
                    require(rows.height <= limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT))?;
                    require(pitch <= limit(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH))?;
                    require(pitch % limit(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) == 0)?;
                    memory(
                        rows.devPtr,
                        format(rows.format, rows.numChannels)?,
                        Geometry::D2,
                        [rows.width, rows.height],
                        pitch,
                    )
                }
            }
        }
    }

    /// The texels, unless they have been freed.
    fn image(&self) -> Option<(Image, Backing)> {
        let (format, geometry, levels, owner): (_, _, _, Backing) = match *self {
            Self::Array(ref view) => {
                let texels = view.texels.upgrade()?;
                (
                    texels.format,
                    texels.geometry,
                    view.levels.clone().map(|level| texels.level(level)).collect(),
                    texels,
                )
            }
            Self::Memory { ref range, format, geometry, size, pitch } => {
                let mapped = range.map().ok()?;
                (format, geometry, vec![Level { data: mapped.as_ptr(), size, pitch }], Arc::new(mapped))
            }
        };
        // SAFETY: the levels were checked to lie in the storage of the owner, which goes with the image.
        Some((unsafe { Image::new(format, geometry, levels) }, owner))
    }
}

struct TextureObject(Source, Sampling);

impl Object for TextureObject {
    const KIND: &'static str = "texture object";
}

struct SurfaceObject(Source);

impl Object for SurfaceObject {
    const KIND: &'static str = "surface object";
}

/// What a kernel reads through `object`, for as long as it holds the owner.
pub(crate) fn texture(context: &Context, object: u64) -> Option<(Texture, Backing)> {
    let TextureObject(source, sampling) = &*context.objects.find(object)?;
    let (image, owner) = source.image()?;
    let is_linear = matches!(source, Source::Memory { geometry: Geometry::D1, .. });
    Some((if is_linear { Texture::over_linear_memory } else { Texture::new }(image, *sampling), owner))
}

/// What a kernel reads and writes through `object`, for as long as it holds the owner.
pub(crate) fn surface(context: &Context, object: u64) -> Option<(Surface, Backing)> {
    let (image, owner) = context.objects.find::<SurfaceObject>(object)?.0.image()?;
    Some((Surface::new(image), owner))
}

fn sampling(settings: &CUDA_TEXTURE_DESC, source: &Source) -> Result<Sampling> {
    let flag = |flag| settings.flags & flag != 0;
    if flag(CU_TRSF_SEAMLESS_CUBEMAP) || settings.maxAnisotropy > 1 {
        return Err(CUDA_ERROR_NOT_SUPPORTED.into());
    }
    let filter =
        |mode| if mode == CUfilter_mode::CU_TR_FILTER_MODE_LINEAR { Filter::Linear } else { Filter::Point };
    let sampling = Sampling {
        address: settings.addressMode.map(|mode| match mode {
            CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP => Address::Wrap,
            CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP => Address::Clamp,
            CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR => Address::Mirror,
            CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER => Address::Border,
        }),
        filter: filter(settings.filterMode),
        normalized_coordinates: flag(CU_TRSF_NORMALIZED_COORDINATES),
        read_as_integer: flag(CU_TRSF_READ_AS_INTEGER),
        srgb: flag(CU_TRSF_SRGB),
        border: settings.borderColor,
        mip_filter: filter(settings.mipmapFilterMode),
        mip_bias: settings.mipmapLevelBias,
        mip_clamp: [settings.minMipmapLevelClamp, settings.maxMipmapLevelClamp],
    };
    let (channel, levels) = match source {
        Source::Array(view) => (view.texels()?.format.channel, view.levels.len()),
        Source::Memory { format, .. } => (format.channel, 1),
    };
    // The driver accepts both of these, and kernels then read values that nothing documents.
    let integers =
        !channel.is_float() && (sampling.read_as_integer || matches!(channel, Channel::U32 | Channel::I32));
    if integers && [sampling.filter, sampling.mip_filter].contains(&Filter::Linear) {
        return Err(Error::misuse(CUDA_ERROR_INVALID_VALUE, "integers cannot be filtered".into()));
    }
    if levels > 1 && !sampling.normalized_coordinates {
        return Err(Error::misuse(CUDA_ERROR_INVALID_VALUE, "mipmaps need normalized coordinates".into()));
    }
    Ok(sampling)
}

pub(crate) unsafe extern "C" fn cuDeviceGetTexture1DLinearMaxWidth(
    texels: *mut usize,
    channel: CUarray_format,
    channels: c_uint,
    device: CUdevice,
) -> Code {
    about_device("cuDeviceGetTexture1DLinearMaxWidth", device, |_| {
        // SAFETY: the row's output.
        unsafe { put(texels, longest_linear(format(channel, channels)?)) }
    })
}

pub(crate) unsafe extern "C" fn cuTexObjectCreate(
    output: *mut CUtexObject,
    resource: *const CUDA_RESOURCE_DESC,
    settings: *const CUDA_TEXTURE_DESC,
    view: *const CUDA_RESOURCE_VIEW_DESC,
) -> Code {
    // SAFETY: the row's inputs and output.
    unsafe {
        returning("cuTexObjectCreate", output, |context| {
            if !view.is_null() {
                return Err(CUDA_ERROR_NOT_SUPPORTED.into());
            }
            let source = Source::new(context, resource)?;
            let sampling = sampling(settings.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?, &source)?;
            Ok(context.objects.insert_numbered(TextureObject(source, sampling)))
        })
    }
}

pub(crate) extern "C" fn cuTexObjectDestroy(object: CUtexObject) -> Code {
    in_context("cuTexObjectDestroy", |context| context.objects.remove::<TextureObject>(object).map(drop))
}

pub(crate) unsafe extern "C" fn cuSurfObjectCreate(
    output: *mut CUsurfObject,
    resource: *const CUDA_RESOURCE_DESC,
) -> Code {
    // SAFETY: the row's input and output.
    unsafe {
        returning("cuSurfObjectCreate", output, |context| {
            let source = Source::new(context, resource)?;
            let Source::Array(view) = &source else { return Err(CUDA_ERROR_INVALID_VALUE.into()) };
            require((*resource).resType == CU_RESOURCE_TYPE_ARRAY && view.texels()?.is_surface())?;
            Ok(context.objects.insert_numbered(SurfaceObject(source)))
        })
    }
}

pub(crate) extern "C" fn cuSurfObjectDestroy(object: CUsurfObject) -> Code {
    in_context("cuSurfObjectDestroy", |context| context.objects.remove::<SurfaceObject>(object).map(drop))
}
