//! Textures whose texels belong to a graphics API: in imported memory, or in a resource that is mapped.

use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::Arc;

use mooring_compiler::{Geometry, Scalar};
use mooring_driver::sys::*;

use super::{Array, Format, Settings, Shape, Storage, Texture};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::device::{cuda, Scope};
use crate::runtime::memory::Keeper;

impl Texture {
    /// A texture over the array that `lay` makes from a descriptor and its packed size. `keeper` outlasts the array.
    pub fn imported(
        scope: &Scope,
        element: Element,
        shape: Shape,
        settings: &Settings,
        keeper: Keeper,
        lay: impl FnOnce(CUDA_ARRAY3D_DESCRIPTOR, usize) -> Result<CUmipmappedArray>,
    ) -> Result<Self> {
        let format = Format::of(element)?;
        let array = Array::foreign(scope, format, &shape, settings)?;
        let mipmap = lay(array.descriptor, array.bytes)?;
        // SAFETY: the array was just made, with these levels.
        let storage = unsafe {
            Storage::imported(scope, mipmap, shape.levels, settings.is_surface, &array.sampling, keeper)
        }?;
        Ok(Self::new(shape, format, settings, Arc::new(storage), Some(array)))
    }

    /// The first level of a mapped resource. The driver lists a whole chain of levels, however many there are.
    ///
    /// # Safety
    /// `mipmap` is that of a resource that is mapped in `scope`'s context, and the texture is used only while it is.
    pub unsafe fn mapped(
        scope: &Scope,
        mipmap: CUmipmappedArray,
        element: Element,
        settings: &Settings,
    ) -> Result<Self> {
        let (format, mut level) = (Format::of(element)?, null_mut());
        // SAFETY: the caller's promise, and the output is valid.
        unsafe {
            cuda!(scope, cuMipmappedArrayGetLevel(&mut level, mipmap, 0))?;
            let (actual, shape) = describe(scope, level)?;
            require!(
                actual == format.element(),
                "The resource's texels are {actual}, but it was registered with {element}."
            );
            let array = Array::foreign(scope, format, &shape, settings)?;
            let storage = Storage::mapped(scope, level, settings.is_surface, &array.sampling)?;
            Ok(Self::new(shape, format, settings, Arc::new(storage), Some(array)))
        }
    }
}

impl Array {
    fn foreign(scope: &Scope, format: Format, shape: &Shape, settings: &Settings) -> Result<Self> {
        require!(
            !settings.is_restorable,
            "A graphics API's texture cannot be Restorable: its host copy would miss what that API writes."
        );
        Ok(Self {
            descriptor: shape.descriptor(scope.device, format, settings.is_surface)?,
            sampling: settings.descriptor(format, shape)?,
            bytes: format.element().bytes_of(shape.texels_before(shape.levels) as u64)?,
            host_copy: None,
            charge: None,
        })
    }
}

/// # Safety
/// The array is live in `scope`'s context.
unsafe fn describe(scope: &Scope, array: CUarray) -> Result<(Element, Shape)> {
    let mut output = MaybeUninit::<CUDA_ARRAY3D_DESCRIPTOR>::zeroed();
    let output = output.as_mut_ptr();
    // SAFETY: the caller's promise. The format is read as a number, since it may be one that the enum lacks.
    let (channel, channels, flags, size) = unsafe {
        cuda!(scope, cuArray3DGetDescriptor_v2(output, array))?;
        let channel = (&raw const (*output).Format).cast::<u32>().read();
        (
            channel,
            (*output).NumChannels,
            (*output).Flags,
            [(*output).Width, (*output).Height, (*output).Depth],
        )
    };
    let element = [
        Scalar::U8,
        Scalar::U16,
        Scalar::U32,
        Scalar::I8,
        Scalar::I16,
        Scalar::I32,
        Scalar::F16,
        Scalar::F32,
    ]
    .into_iter()
    .filter_map(|scalar| Format::of(Element::vector(scalar, channels as u8)).ok())
    .find(|format| format.channel as u32 == channel)
    .ok_or_else(|| {
        Error::argument(format!("The resource's format, CUarray_format {channel:#x}, is not supported."))
    })?
    .element();
    // The driver gives such an array one face, and refuses a copy of the others.
    require!(
        flags & CUDA_ARRAY3D_CUBEMAP == 0,
        "A cube map cannot be registered. Use an array of six layers."
    );
    let geometry = match (flags & CUDA_ARRAY3D_LAYERED != 0, size) {
        (true, [_, 0, _]) => Geometry::Layered1D,
        (true, _) => Geometry::Layered2D,
        (false, [_, 0, _]) => Geometry::D1,
        (false, [_, _, 0]) => Geometry::D2,
        (false, _) => Geometry::D3,
    };
    Ok((element, Shape { geometry, size: size.map(|side| side.max(1)), levels: 1 }))
}
