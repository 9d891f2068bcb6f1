//! Arrays and mipmapped arrays. Their texels are tightly packed, one level after another.

use std::ffi::c_uint;
use std::ops::Range;
use std::sync::{Arc, Weak};

use mooring_driver::sys::{CUarray_format::*, CUresult::*, *};
use mooring_driver::texture::size_limits;
use mooring_driver::Code;
use mooring_sampler::{Channel, Format, Geometry, Level};

use crate::call::{in_context, require, returning, Result};
use crate::context::Context;
use crate::mapping::External;
use crate::object::Object;
use crate::properties::attribute;
use crate::storage::Storage;

pub(super) fn format(format: CUarray_format, channels: c_uint) -> Result<Format> {
    require(matches!(channels, 1 | 2 | 4))?;
    let channel = match format {
        CU_AD_FORMAT_UNSIGNED_INT8 => Channel::U8,
        CU_AD_FORMAT_UNSIGNED_INT16 => Channel::U16,
        CU_AD_FORMAT_UNSIGNED_INT32 => Channel::U32,
        CU_AD_FORMAT_SIGNED_INT8 => Channel::I8,
        CU_AD_FORMAT_SIGNED_INT16 => Channel::I16,
        CU_AD_FORMAT_SIGNED_INT32 => Channel::I32,
        CU_AD_FORMAT_HALF => Channel::F16,
        CU_AD_FORMAT_FLOAT => Channel::F32,
        _ => return Err(CUDA_ERROR_NOT_SUPPORTED.into()),
    };
    Ok(Format { channel, channels: channels as usize })
}

fn geometry(array: &CUDA_ARRAY3D_DESCRIPTOR) -> Result<Geometry> {
    let (cube, layered) = (array.Flags & CUDA_ARRAY3D_CUBEMAP != 0, array.Flags & CUDA_ARRAY3D_LAYERED != 0);
    require(array.Width > 0 && (!cube || array.Width == array.Height))?;
    Ok(match (cube, layered, array.Height, array.Depth) {
        (false, false, 0, 0) => Geometry::D1,
        (false, false, 1.., 0) => Geometry::D2,
        (false, false, 1.., 1..) => Geometry::D3,
        (false, true, 0, 1..) => Geometry::Layered1D,
        (false, true, 1.., 1..) => Geometry::Layered2D,
        (true, false, _, 6) => Geometry::Cube,
        (true, true, _, faces @ 6..) if faces % 6 == 0 => Geometry::LayeredCube,
        _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
    })
}

pub(super) struct Texels {
    pub format: Format,
    pub geometry: Geometry,
    descriptor: CUDA_ARRAY3D_DESCRIPTOR,
    /// Where each level starts, and its size.
    levels: Vec<(usize, [usize; 3])>,
    storage: Storage,
}

/// An array without its memory.
struct Plan {
    format: Format,
    geometry: Geometry,
    descriptor: CUDA_ARRAY3D_DESCRIPTOR,
    levels: Vec<(usize, [usize; 3])>,
    bytes: usize,
}

impl Object for Plan {
    const KIND: &'static str = "deferred array";
}

impl Plan {
    /// # Safety
    /// `descriptor` is null or readable.
    unsafe fn new(descriptor: *const CUDA_ARRAY3D_DESCRIPTOR, levels: Option<c_uint>) -> Result<Self> {
        // SAFETY: the caller's contract.
        let array = unsafe { descriptor.as_ref() }.ok_or(CUDA_ERROR_INVALID_VALUE)?;
        let (format, geometry) = (format(array.Format, array.NumChannels)?, geometry(array)?);
        require(array.Flags & CUDA_ARRAY3D_TEXTURE_GATHER == 0 || geometry == Geometry::D2)?;
        let size = [array.Width, array.Height.max(1), array.Depth.max(1)];
        let limits = size_limits(array, levels.is_some());
        require(limits.into_iter().all(|(axis, limit)| size[axis] <= attribute(limit) as usize))?;
        // The driver clamps the number of levels to what the size allows.
        let most = size[..geometry.axes()].iter().fold(0, |most, side| side.ilog2().max(most)) + 1;
        let mut bytes = 0;
        let place = |level| {
            let (start, size) = (bytes, geometry.level_size(size, level as usize));
            bytes += size.iter().product::<usize>() * format.bytes();
            (start, size)
        };
        let levels = (0..levels.unwrap_or(1).clamp(1, most)).map(place).collect();
        Ok(Self { format, geometry, descriptor: *array, levels, bytes })
    }

    fn over(self, storage: impl FnOnce(usize) -> Result<Storage>) -> Result<Arc<Texels>> {
        let Self { format, geometry, descriptor, levels, bytes } = self;
        Ok(Arc::new(Texels { format, geometry, descriptor, levels, storage: storage(bytes)? }))
    }
}

impl Texels {
    pub fn is_surface(&self) -> bool {
        self.descriptor.Flags & CUDA_ARRAY3D_SURFACE_LDST != 0
    }

    pub fn level(&self, level: usize) -> Level {
        let (start, size) = self.levels[level];
        Level { data: self.storage.as_ptr().wrapping_add(start), size, pitch: size[0] * self.format.bytes() }
    }
}

/// Some levels of an array. It does not keep them alive, so that a use after their destruction is noticed.
#[derive(Clone)]
pub(super) struct View {
    pub texels: Weak<Texels>,
    pub levels: Range<usize>,
}

impl View {
    /// What a `CUarray` names: a plain array, or a level of a mipmapped one.
    pub fn of_array(context: &Context, array: CUarray) -> Result<Self> {
        match context.objects.find::<Self>(array as u64) {
            Some(level) => Ok(Self::clone(&level)),
            None => Ok(Self {
                texels: Arc::downgrade(&context.objects.get::<Array>(array as u64)?.0),
                levels: 0..1,
            }),
        }
    }

    pub fn of_mipmap(context: &Context, mipmap: CUmipmappedArray) -> Result<Self> {
        let mipmap = context.objects.get::<Mipmap>(mipmap as u64)?;
        Ok(Self { texels: Arc::downgrade(&mipmap.texels), levels: 0..mipmap.levels.len() })
    }

    /// For a call that has just looked the view up.
    pub fn texels(&self) -> Result<Arc<Texels>> {
        Ok(self.texels.upgrade().ok_or(CUDA_ERROR_INVALID_HANDLE)?)
    }
}

impl Object for View {
    const KIND: &'static str = "mipmap level";
}

struct Array(Arc<Texels>);

impl Object for Array {
    const KIND: &'static str = "array";

    fn bytes(&self) -> usize {
        self.0.storage.len()
    }
}

struct Mipmap {
    texels: Arc<Texels>,
    levels: Vec<u64>,
}

impl Object for Mipmap {
    const KIND: &'static str = "mipmapped array";

    fn bytes(&self) -> usize {
        self.texels.storage.len()
    }
}

/// The size and the flags of each of the context's arrays, and then of each mipmapped one.
pub(crate) fn arrays(context: &Context) -> Vec<([usize; 3], c_uint)> {
    let plain = context.objects.all::<Array>().into_iter().map(|array| array.0.clone());
    let mipmapped = context.objects.all::<Mipmap>().into_iter().map(|mipmap| mipmap.texels.clone());
    plain.chain(mipmapped).map(|texels| (texels.level(0).size, texels.descriptor.Flags)).collect()
}

pub(crate) unsafe extern "C" fn cuArray3DCreate_v2(
    output: *mut CUarray,
    descriptor: *const CUDA_ARRAY3D_DESCRIPTOR,
) -> Code {
    // SAFETY: the row's input and output.
    unsafe {
        returning("cuArray3DCreate_v2", output, |context| {
            let texels = Plan::new(descriptor, None)?.over(|bytes| Storage::new(context.device, bytes))?;
            Ok(context.objects.insert(Array(texels)) as CUarray)
        })
    }
}

pub(crate) extern "C" fn cuArrayDestroy(array: CUarray) -> Code {
    in_context("cuArrayDestroy", |context| {
        context.synchronize()?;
        context.objects.remove::<Array>(array as u64).map(drop)
    })
}

pub(crate) unsafe extern "C" fn cuMipmappedArrayCreate(
    output: *mut CUmipmappedArray,
    descriptor: *const CUDA_ARRAY3D_DESCRIPTOR,
    levels: c_uint,
) -> Code {
    let create = |context: &Arc<Context>| {
        // SAFETY: the row's input.
        let plan = unsafe { Plan::new(descriptor, Some(levels)) }?;
        if plan.descriptor.Flags & CUDA_ARRAY3D_DEFERRED_MAPPING != 0 {
            return Ok(context.objects.insert::<Plan>(plan) as CUmipmappedArray);
        }
        Ok(insert_mipmap(context, plan.over(|bytes| Storage::new(context.device, bytes))?))
    };
    // SAFETY: the row's output.
    unsafe { returning("cuMipmappedArrayCreate", output, create) }
}

fn insert_mipmap(context: &Context, texels: Arc<Texels>) -> CUmipmappedArray {
    let view =
        |level| context.objects.insert(View { texels: Arc::downgrade(&texels), levels: level..level + 1 });
    let levels = (0..texels.levels.len()).map(view).collect();
    context.objects.insert(Mipmap { texels, levels }) as CUmipmappedArray
}

pub(crate) unsafe extern "C" fn cuMipmappedArrayGetMemoryRequirements(
    output: *mut CUDA_ARRAY_MEMORY_REQUIREMENTS,
    array: CUmipmappedArray,
    _device: CUdevice,
) -> Code {
    let measure = |context: &Arc<Context>| {
        let size = context.objects.get::<Plan>(array as u64)?.bytes;
        Ok(CUDA_ARRAY_MEMORY_REQUIREMENTS { size, alignment: 512, reserved: [0; 4] })
    };
    // SAFETY: the row's output.
    unsafe { returning("cuMipmappedArrayGetMemoryRequirements", output, measure) }
}

pub(crate) unsafe extern "C" fn cuExternalMemoryGetMappedMipmappedArray(
    output: *mut CUmipmappedArray,
    memory: CUexternalMemory,
    descriptor: *const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC,
) -> Code {
    // SAFETY: the row's input and output.
    unsafe {
        returning("cuExternalMemoryGetMappedMipmappedArray", output, |context| {
            let place = descriptor.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?;
            let memory = context.objects.get::<External>(memory as u64)?;
            mipmap_over(context, &memory, place.offset as usize, &place.arrayDesc, place.numLevels)
        })
    }
}

pub(crate) fn mipmap_over(
    context: &Context,
    memory: &External,
    offset: usize,
    descriptor: &CUDA_ARRAY3D_DESCRIPTOR,
    levels: c_uint,
) -> Result<CUmipmappedArray> {
    // SAFETY: the descriptor is a reference.
    let plan = unsafe { Plan::new(descriptor, Some(levels)) }?;
    Ok(insert_mipmap(context, plan.over(|bytes| memory.part(context, offset, bytes))?))
}

pub(crate) unsafe extern "C" fn cuArray3DGetDescriptor_v2(
    output: *mut CUDA_ARRAY3D_DESCRIPTOR,
    array: CUarray,
) -> Code {
    let describe = |context: &Arc<Context>| {
        let view = View::of_array(context, array)?;
        let texels = view.texels()?;
        let ([width, height, depth], whole) = (texels.levels[view.levels.start].1, texels.descriptor);
        let (height, depth) = (height.min(whole.Height), depth.min(whole.Depth));
        Ok(CUDA_ARRAY3D_DESCRIPTOR { Width: width, Height: height, Depth: depth, ..whole })
    };
    // SAFETY: the row's output.
    unsafe { returning("cuArray3DGetDescriptor_v2", output, describe) }
}

pub(crate) unsafe extern "C" fn cuMipmappedArrayGetLevel(
    output: *mut CUarray,
    mipmap: CUmipmappedArray,
    level: c_uint,
) -> Code {
    let find = |context: &Arc<Context>| {
        let mipmap = context.objects.get::<Mipmap>(mipmap as u64)?;
        Ok(*mipmap.levels.get(level as usize).ok_or(CUDA_ERROR_INVALID_VALUE)? as CUarray)
    };
    // SAFETY: the row's output.
    unsafe { returning("cuMipmappedArrayGetLevel", output, find) }
}

pub(crate) extern "C" fn cuMipmappedArrayDestroy(mipmap: CUmipmappedArray) -> Code {
    in_context("cuMipmappedArrayDestroy", |context| {
        context.synchronize()?;
        if context.objects.find::<Plan>(mipmap as u64).is_some() {
            return context.objects.remove::<Plan>(mipmap as u64).map(drop);
        }
        remove_mipmap(context, mipmap)
    })
}

pub(crate) fn remove_mipmap(context: &Context, mipmap: CUmipmappedArray) -> Result {
    let mipmap = context.objects.remove::<Mipmap>(mipmap as u64)?;
    mipmap.levels.iter().try_for_each(|&level| context.objects.remove::<View>(level).map(drop))
}
