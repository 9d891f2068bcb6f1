//! Textures and surfaces: over an array of their own, or over a buffer.

mod binding;
mod copies;
mod settings;
mod shape;
mod storage;
mod texels;

use std::ptr;
use std::sync::Arc;

use memmap2::MmapMut;
use mooring_compiler::Geometry;
use mooring_driver::sys::{CUdevice_attribute::*, CUDA_ARRAY3D_DESCRIPTOR, CUDA_TEXTURE_DESC};
use mooring_driver::texture::Resource;
use parking_lot::{Mutex, RwLock};

use settings::Format;
pub use settings::Settings;
pub use shape::{Region, Shape};
use storage::Storage;

use super::account::{Account, Charge};
use super::buffer::Buffer;
use super::context::Scope;
use super::element::Element;
use super::error::{require, Result};
use super::pages::map_zeroed;
use super::stream_pool::TimelineLease;
use super::timeline::Timeline;
use super::transfer::{upload, Linear};
use super::trim::allocate_or_reclaim;
use super::usage::Tracked;
use super::wait::Wait;

/// A new texture is cleared from this many zeros, again and again.
const MOST_ZEROS: usize = 8 << 20;

pub struct Texture {
    pub shape: Shape,
    format: Format,
    normalized_values: bool,
    /// Replaced only when a restorable texture comes back after a lost context.
    storage: RwLock<Arc<Storage>>,
    /// `None` over a buffer.
    array: Option<Array>,
}

/// How to make a texture's own storage.
struct Array {
    descriptor: CUDA_ARRAY3D_DESCRIPTOR,
    sampling: CUDA_TEXTURE_DESC,
    bytes: usize,
    /// A restorable texture's texels: every level, packed.
    host_copy: Option<Mutex<MmapMut>>,
    _charge: Charge,
}

impl Array {
    fn allocate(&self, scope: &Scope, shape: &Shape, wait: &mut Wait) -> Result<Arc<Storage>> {
        let allocate = || Storage::array(scope, &self.descriptor, shape.levels, &self.sampling, self.bytes);
        allocate_or_reclaim(scope, self.bytes, wait, allocate).map(Arc::new)
    }
}

impl Texture {
    /// A texture with an array of its own. With a timeline it is zeroed there, and else uninitialised.
    pub fn create(
        scope: &Scope,
        zero_on: Option<&'static Timeline>,
        account: &Account,
        element: Element,
        shape: Shape,
        settings: &Settings,
        wait: &mut Wait,
    ) -> Result<Self> {
        let format = Format::of(element)?;
        let descriptor = shape.descriptor(scope.device, format, settings.is_surface)?;
        let sampling = settings.descriptor(format, &shape)?;
        let bytes = element.bytes_of(shape.texels_before(shape.levels) as u64)?;
        let mut array =
            Array { descriptor, sampling, bytes, host_copy: None, _charge: account.charge(bytes)? };
        let zeros = zero_on
            .map(|timeline| Buffer::scratch(scope, timeline, bytes.min(MOST_ZEROS), wait))
            .transpose()?;
        let storage = array.allocate(scope, &shape, wait)?;
        array.host_copy = settings.is_restorable.then(|| map_zeroed(bytes).map(Mutex::new)).transpose()?;
        let texture = Self::new(shape, format, settings, storage.clone(), Some(array));
        if let Some((timeline, zeros)) = zero_on.zip(zeros) {
            zeros.zero(timeline)?;
            texture.texels_in(storage, None).clear(timeline, &zeros)?;
        }
        Ok(texture)
    }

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
        let at_most = |what: &str, value: usize, which| {
            let most = limit(which)?;
            require!(
                (1..=most).contains(&value),
                "The {what} of a texture over a buffer is 1 to {most}, got {value}."
            );
            Ok(())
        };
        let (channel, channels) = (format.channel, format.channels);
        let (geometry, [width, height], resource) = match rows {
            None => {
                at_most("length", bytes / element.size, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH)?;
                (
                    Geometry::D1,
                    [bytes / element.size, 1],
                    Resource::Linear { address, format: channel, channels, bytes },
                )
            }
            Some((size @ [width, height], pitch)) => {
                at_most("width", width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH)?;
                at_most("height", height, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT)?;
                at_most("pitch in bytes", pitch, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH)?;
                let (row, step) = (width * element.size, limit(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT)?);
                require!(
                    pitch >= row && pitch % step == 0,
                    "The pitch must hold a row and be a multiple of {step} bytes, such as {} elements, got {}. \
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

    fn new(
        shape: Shape,
        format: Format,
        settings: &Settings,
        storage: Arc<Storage>,
        array: Option<Array>,
    ) -> Self {
        Self {
            shape,
            format,
            normalized_values: settings.normalized_values,
            storage: RwLock::new(storage),
            array,
        }
    }

    fn host_copy(&self) -> Option<&Mutex<MmapMut>> {
        self.array.as_ref()?.host_copy.as_ref()
    }

    /// The storage in `scope`'s context, restored if it was lost and can be.
    #[inline]
    fn storage(&self, scope: &Scope) -> Result<Arc<Storage>> {
        let mut storage = self.storage.read().clone();
        let context = storage.usage().context;
        if !ptr::eq(context, scope.context) && ptr::eq(context.slot, scope.slot) {
            storage = self.restore(scope)?;
        }
        storage.usage().check(scope)?;
        Ok(storage)
    }

    #[cold]
    fn restore(&self, scope: &Scope) -> Result<Arc<Storage>> {
        let Some((array, host_copy)) = self.array.as_ref().zip(self.host_copy()) else {
            return Ok(self.storage.read().clone());
        };
        let texels = host_copy.lock();
        if self.storage.read().usage().context.is_lost() {
            let wait = &mut Wait::unbounded();
            let storage = array.allocate(scope, &self.shape, wait)?;
            upload(
                scope,
                TimelineLease::take(scope)?.0,
                &self.texels_in(storage.clone(), None),
                &texels,
                wait,
            )?;
            *self.storage.write() = storage;
        }
        Ok(self.storage.read().clone())
    }
}
