//! Creating and describing textures.

use std::sync::Arc;

use interoptopus::{ffi_constant, ffi_function, ffi_type};
use mooring_compiler::Geometry::{self, *};
use mooring_compiler::Type;
use mooring_driver::sys::{CUaddress_mode::*, CUfilter_mode::*};

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, check_flags, nth, optional, sized, Out, SizedOut};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use crate::runtime::base::error::{require, Result};
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::instance::Instance;
use crate::runtime::features::resource::{Resource, View};
use crate::runtime::features::texture::{Settings, Shape, Texture};

impl Object for Texture {
    const NOUN: &'static str = "a texture";
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringTextureKind {
    Texture1D = 0,
    Texture2D = 1,
    Texture3D = 2,
    Layered1D = 3,
    Layered2D = 4,
    Cubemap = 5,
    LayeredCubemap = 6,
}

/// In the order of `MooringTextureKind`.
const KINDS: [Geometry; 7] = [D1, D2, D3, Layered1D, Layered2D, Cubemap, LayeredCubemap];

/// Each size is at least 1.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringTextureShape {
    /// A `MooringTextureKind`.
    pub kind: u32,
    pub width: u32,
    pub height: u32,
    /// A volume's depth, the layers, or six faces for each cube.
    pub depth: u32,
    pub levels: u32,
}

impl MooringTextureShape {
    pub(super) fn read(self) -> Result<Shape> {
        let size = [self.width, self.height, self.depth].map(|side| side as usize);
        Ok(Shape { geometry: *nth(&KINDS, self.kind, "texture kind")?, size, levels: self.levels as usize })
    }
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringTextureAddress {
    Clamp = 0,
    Wrap = 1,
    Mirror = 2,
    Border = 3,
}

/// Blends between texels.
#[ffi_constant]
pub const MOORING_TEXTURE_LINEAR: u32 = 1;
/// Blends between mipmap levels.
#[ffi_constant]
pub const MOORING_TEXTURE_LINEAR_MIPMAPS: u32 = 2;
/// Coordinates run from 0 to 1.
#[ffi_constant]
pub const MOORING_TEXTURE_NORMALIZED_COORDINATES: u32 = 4;
/// 8- and 16-bit integers are read as floats from 0 or -1 to 1.
#[ffi_constant]
pub const MOORING_TEXTURE_NORMALIZED_VALUES: u32 = 8;
#[ffi_constant]
pub const MOORING_TEXTURE_SRGB: u32 = 16;
/// `max_level` applies.
#[ffi_constant]
pub const MOORING_TEXTURE_MAX_LEVEL: u32 = 32;
/// Kernels may use it as a surface too.
#[ffi_constant]
pub const MOORING_TEXTURE_SURFACE: u32 = 64;
/// It keeps a host copy, and comes back after a lost context.
#[ffi_constant]
pub const MOORING_TEXTURE_RESTORABLE: u32 = 128;
/// Skips the zeroing of a new texture.
#[ffi_constant]
pub const MOORING_TEXTURE_UNINITIALIZED: u32 = 256;

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringTextureOptions {
    pub size: u32,
    /// `MOORING_TEXTURE_` flags.
    pub flags: u32,
    /// A `MooringTextureAddress` for each axis.
    pub address_x: u32,
    pub address_y: u32,
    pub address_z: u32,
    pub border_x: f32,
    pub border_y: f32,
    pub border_z: f32,
    pub border_w: f32,
    pub mipmap_bias: f32,
    pub min_level: f32,
    pub max_level: f32,
}

impl MooringTextureOptions {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub(super) fn read(&self) -> Result<Settings> {
        check_flags(self.flags, MOORING_TEXTURE_UNINITIALIZED, "options.flags")?;
        let modes = [
            CU_TR_ADDRESS_MODE_CLAMP,
            CU_TR_ADDRESS_MODE_WRAP,
            CU_TR_ADDRESS_MODE_MIRROR,
            CU_TR_ADDRESS_MODE_BORDER,
        ];
        let address = |mode| nth(&modes, mode, "address mode").copied();
        let filter = |flag| if self.has(flag) { CU_TR_FILTER_MODE_LINEAR } else { CU_TR_FILTER_MODE_POINT };
        Ok(Settings {
            address: [address(self.address_x)?, address(self.address_y)?, address(self.address_z)?],
            filter: filter(MOORING_TEXTURE_LINEAR),
            normalized_coordinates: self.has(MOORING_TEXTURE_NORMALIZED_COORDINATES),
            normalized_values: self.has(MOORING_TEXTURE_NORMALIZED_VALUES),
            srgb: self.has(MOORING_TEXTURE_SRGB),
            border: [self.border_x, self.border_y, self.border_z, self.border_w],
            mip_filter: filter(MOORING_TEXTURE_LINEAR_MIPMAPS),
            mip_bias: self.mipmap_bias,
            mip_clamp: [
                self.min_level,
                if self.has(MOORING_TEXTURE_MAX_LEVEL) { self.max_level } else { f32::INFINITY },
            ],
            is_surface: self.has(MOORING_TEXTURE_SURFACE),
            is_restorable: self.has(MOORING_TEXTURE_RESTORABLE),
        })
    }
}

/// Creates a texture with storage of its own, zeroed in the stream's order. `options` may be null.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_create(
    instance: MooringId,
    element: MooringElement,
    shape: *const MooringTextureShape,
    options: *const MooringTextureOptions,
    stream: MooringId,
    texture: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (out, element, options) =
            (Out::new(texture, "texture")?, element.read()?, sized(options, "options")?);
        let shape = array(shape, 1, "shape")?[0].read()?;
        let (settings, (instance, stream, owner)) =
            (options.read()?, table::with_stream::<Instance>(instance, "instance", stream)?);
        let is_zeroed = !options.has(MOORING_TEXTURE_UNINITIALIZED);
        let texture = waiting(wait, owner, |wait| {
            Texture::create(&stream, &instance.limit, element, shape, &settings, is_zeroed, wait)
        })?;
        out.set(table::insert_resource(owner, Arc::new(texture))?)
    })
}

/// Creates a texture that reads `bytes` of a buffer in place, and keeps the buffer alive. With a `shape`, which
/// must be 2D, its rows are `pitch` bytes apart. With null it is read by index, with `tex1Dfetch`.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_over_buffer(
    buffer: MooringId,
    offset: u64,
    bytes: u64,
    element: MooringElement,
    shape: *const MooringTextureShape,
    pitch: u64,
    options: *const MooringTextureOptions,
    texture: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (out, settings, shape) = unsafe {
            (Out::new(texture, "texture")?, sized(options, "options")?.read()?, optional(shape, "shape")?)
        };
        require!(
            shape.is_none_or(|shape| (shape.kind, shape.depth, shape.levels)
                == (MooringTextureKind::Texture2D as u32, 1, 1)),
            "A texture over rows of a buffer must be 2D, without mipmaps."
        );
        let rows = shape.map(|shape| ([shape.width as usize, shape.height as usize], pitch as usize));
        let (buffer, owner) = table::get::<Buffer>(buffer, "buffer")?;
        let instance = table::read().instance(owner)?;
        let texture = Texture::over(
            &instance.lineage.enter()?,
            buffer.range(offset, bytes)?,
            element.read()?,
            rows,
            &settings,
        )?;
        out.set(table::insert_resource(owner, Arc::new(texture))?)
    })
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringTextureInfo {
    pub size: u32,
    pub element: MooringElement,
    pub shape: MooringTextureShape,
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_info(
    texture: MooringId,
    info: *mut MooringTextureInfo,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::new(info, "info") }?;
        let (texture, _) = table::get::<Texture>(texture, "texture")?;
        let Shape { geometry, size, levels } = texture.shape;
        let kind = KINDS.iter().take_while(|&&kind| kind != geometry).count() as u32;
        let [width, height, depth] = size.map(|side| side as u32);
        let shape = MooringTextureShape { kind, width, height, depth, levels: levels as u32 };
        out.set(MooringTextureInfo { size: 0, element: MooringElement::of(texture.element()), shape })
    })
}

/// Gives the `cudaTextureObject_t`, or with `is_surface` the `cudaSurfaceObject_t` of `level`, for storing in
/// a struct or a constant. A launch that reaches it that way must name the texture too.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_texture_object(
    texture: MooringId,
    is_surface: u32,
    level: u32,
    object: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(object, "object") }?;
        let (texture, owner) = table::get::<Texture>(texture, "texture")?;
        let view = if is_surface == 0 { View::Texture } else { View::Surface(level as usize) };
        let instance = table::read().instance(owner)?;
        out.set(texture.resolve(&instance.lineage.enter()?, view, &Type::Word)?.word)
    })
}

super::exports! {
    functions: mooring_texture_create, mooring_texture_over_buffer, mooring_texture_info, mooring_texture_object;
    constants: MOORING_TEXTURE_LINEAR, MOORING_TEXTURE_LINEAR_MIPMAPS, MOORING_TEXTURE_NORMALIZED_COORDINATES,
        MOORING_TEXTURE_NORMALIZED_VALUES, MOORING_TEXTURE_SRGB, MOORING_TEXTURE_MAX_LEVEL, MOORING_TEXTURE_SURFACE,
        MOORING_TEXTURE_RESTORABLE, MOORING_TEXTURE_UNINITIALIZED;
    types: MooringTextureKind, MooringTextureAddress;
}
