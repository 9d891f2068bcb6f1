//! Textures and surfaces: over an array of their own, or over a buffer.

mod binding;
mod copies;
mod foreign;
mod mipmaps;
mod over_buffer;
mod settings;
mod shape;
mod storage;
mod texels;

use std::ptr;
use std::sync::Arc;

use memmap2::MmapMut;
use mooring_driver::sys::{CUDA_ARRAY3D_DESCRIPTOR, CUDA_TEXTURE_DESC};
use parking_lot::{Mutex, RwLock};

use settings::Format;
pub use settings::Settings;
pub use shape::{Region, Shape};
use storage::Storage;

use crate::runtime::base::element::Element;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::memory::account::{Charge, Limit, Purpose};
use crate::runtime::memory::pages::map_zeroed;
use crate::runtime::memory::transfer::{upload, zero};
use crate::runtime::memory::trim::{allocate_or_reclaim, take_stream};
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Stream, Tracked};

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
    charge: Option<Charge>,
}

impl Array {
    fn allocate(&self, scope: &Scope, shape: &Shape, wait: &mut Wait) -> Result<Arc<Storage>> {
        let allocate = || Storage::array(scope, &self.descriptor, shape.levels, &self.sampling, self.bytes);
        allocate_or_reclaim(scope, self.bytes, wait, allocate).map(Arc::new)
    }
}

impl Texture {
    /// A texture with an array of its own.
    pub fn create(
        stream: &Stream,
        limit: &Limit,
        element: Element,
        shape: Shape,
        settings: &Settings,
        is_zeroed: bool,
        wait: &mut Wait,
    ) -> Result<Self> {
        let scope = &stream.lineage.enter()?;
        let on = stream.live(scope, "An allocation")?;
        let format = Format::of(element)?;
        let descriptor = shape.descriptor(scope.device, format, settings.is_surface)?;
        let sampling = settings.descriptor(format, &shape)?;
        let bytes = element.bytes_of(shape.texels_before(shape.levels) as u64)?;
        let room = limit.reserve(bytes)?;
        let mut array = Array { descriptor, sampling, bytes, host_copy: None, charge: None };
        let zeros = is_zeroed.then(|| Allocation::scratch(on, bytes.min(MOST_ZEROS), wait)).transpose()?;
        let storage = array.allocate(scope, &shape, wait)?;
        array.charge = Some(room.fill(Purpose::Resource));
        array.host_copy = settings.is_restorable.then(|| map_zeroed(bytes).map(Mutex::new)).transpose()?;
        let texture = Self::new(shape, format, settings, storage.clone(), Some(array));
        if let Some(zeros) = zeros {
            zero(on, &zeros)?;
            texture.texels_in(storage, None).clear(on, &zeros)?;
        }
        Ok(texture)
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

    /// The storage in `scope`'s context, restored if it was lost or damaged and can be.
    #[inline]
    fn storage(&self, scope: &Scope) -> Result<Arc<Storage>> {
        let mut storage = self.storage.read().clone();
        let context = storage.usage().context;
        if !ptr::eq(context, scope.context) && ptr::eq(context.lineage, scope.lineage) {
            storage = self.restore(scope)?;
        }
        storage.usage().check(scope)?;
        if let Some(host_copy) = self.host_copy().filter(|_| storage.usage().check_intact().is_err()) {
            self.refill(scope, &storage, &host_copy.lock())?;
        }
        Ok(storage)
    }

    #[cold]
    fn refill(&self, scope: &Scope, storage: &Arc<Storage>, texels: &[u8]) -> Result<()> {
        upload(
            take_stream(scope)?.on(scope),
            &self.texels_in(storage.clone(), None),
            texels,
            &mut Wait::unbounded(),
        )
    }

    #[cold]
    fn restore(&self, scope: &Scope) -> Result<Arc<Storage>> {
        let Some((array, host_copy)) = self.array.as_ref().zip(self.host_copy()) else {
            return Ok(self.storage.read().clone());
        };
        let texels = host_copy.lock();
        if self.storage.read().usage().context.is_lost() {
            let storage = array.allocate(scope, &self.shape, &mut Wait::unbounded())?;
            self.refill(scope, &storage, &texels)?;
            *self.storage.write() = storage;
        }
        Ok(self.storage.read().clone())
    }
}
