//! A texture's driver objects in one life of a context.

use std::ptr::{null, null_mut};
use std::sync::Arc;

use mooring_driver::sys::{
    CUarray, CUmipmappedArray, CUDA_ARRAY3D_DESCRIPTOR, CUDA_ARRAY3D_SURFACE_LDST, CUDA_TEXTURE_DESC,
};
use mooring_driver::texture::Resource;

use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, Scope};
use crate::runtime::memory::{free_after, Keeper};
use crate::runtime::order::{Release, Tracked, Usage};

pub struct Storage {
    backing: Backing,
    pub handles: Handles,
    device_bytes: usize,
}

#[allow(clippy::large_enum_variant, reason = "most are the large one, and a launch reads it")]
enum Backing {
    Own(Usage),
    /// The array is a graphics resource's, and only the objects over it are released.
    Mapped(Usage),
    /// A texture over a buffer is ordered with the buffer's copies, and keeps it alive.
    Buffer(Arc<dyn Tracked>),
}

/// Whatever has been created so far, so that a failure part of the way releases it too.
#[derive(Default)]
pub struct Handles {
    pub object: Option<u64>,
    /// One for each level, or none.
    pub surfaces: Vec<u64>,
    /// Each level's array. Those of a mipmap belong to it.
    pub levels: Vec<Raw<CUarray>>,
    mipmap: Option<Raw<CUmipmappedArray>>,
    /// The imported memory that the mipmap lies in.
    _keeper: Option<Keeper>,
}

impl Storage {
    /// Uninitialised texels.
    pub fn array(
        scope: &Scope,
        array: &CUDA_ARRAY3D_DESCRIPTOR,
        levels: usize,
        sampling: &CUDA_TEXTURE_DESC,
        device_bytes: usize,
    ) -> Result<Self> {
        let mut storage = Self {
            backing: Backing::Own(Usage::new(scope.context)),
            handles: Handles::default(),
            device_bytes: 0,
        };

        let (handles, mut level) = (&mut storage.handles, null_mut());
        // SAFETY: the descriptors and outputs are valid, and each handle is used only once it is created.
        unsafe {
            let resource = if levels == 1 {
                cuda!(scope, cuArray3DCreate_v2(&mut level, array))?;
                handles.levels.push(Raw(level));
                Resource::Array(level)
            } else {
                let mut mipmap = null_mut();
                cuda!(scope, cuMipmappedArrayCreate(&mut mipmap, array, levels as u32))?;
                handles.adopt_mipmap(scope, mipmap, levels)?;
                Resource::Mipmap(mipmap)
            };
            storage.device_bytes = device_bytes;
            handles.add_surfaces_if(scope, array.Flags & CUDA_ARRAY3D_SURFACE_LDST != 0)?;
            let array = handles.mipmap.map_or(level.addr(), |mipmap| mipmap.0.addr());
            if scope.session().is_some_and(|session| !session.keeps_texels(array)) {
                storage.usage().perish_after(scope.generation());
            }
            storage.sampled(scope, resource, sampling)
        }
    }

    /// # Safety
    /// `resource` must lie within `buffer`, which must be in `scope`'s context.
    pub unsafe fn over(
        scope: &Scope,
        buffer: Arc<dyn Tracked>,
        resource: Resource,
        sampling: &CUDA_TEXTURE_DESC,
    ) -> Result<Self> {
        let storage = Self { backing: Backing::Buffer(buffer), handles: Handles::default(), device_bytes: 0 };
        // SAFETY: the caller's contract.
        unsafe { storage.sampled(scope, resource, sampling) }
    }

    /// # Safety
    /// `mipmap` has these levels, is in `scope`'s context and in the memory of `keeper`, and is the result's to destroy.
    pub unsafe fn imported(
        scope: &Scope,
        mipmap: CUmipmappedArray,
        levels: usize,
        is_surface: bool,
        sampling: &CUDA_TEXTURE_DESC,
        keeper: Keeper,
    ) -> Result<Self> {
        let handles = Handles { _keeper: Some(keeper), ..Handles::default() };
        let mut storage = Self { backing: Backing::Own(Usage::new(scope.context)), handles, device_bytes: 0 };
        // SAFETY: the caller's contract.
        unsafe {
            storage.handles.adopt_mipmap(scope, mipmap, levels)?;
            storage.handles.add_surfaces_if(scope, is_surface)?;
            let first = Resource::Array(storage.handles.levels[0].0);
            storage.sampled(scope, if levels == 1 { first } else { Resource::Mipmap(mipmap) }, sampling)
        }
    }

    /// # Safety
    /// `array` is mapped in `scope`'s context, and the result is used only while it is.
    pub unsafe fn mapped(
        scope: &Scope,
        array: CUarray,
        is_surface: bool,
        sampling: &CUDA_TEXTURE_DESC,
    ) -> Result<Self> {
        let handles = Handles { levels: vec![Raw(array)], ..Handles::default() };
        let mut storage =
            Self { backing: Backing::Mapped(Usage::new(scope.context)), handles, device_bytes: 0 };
        storage.handles.add_surfaces_if(scope, is_surface)?;
        // SAFETY: the caller's contract.
        unsafe { storage.sampled(scope, Resource::Array(array), sampling) }
    }

    /// # Safety
    /// `resource` must be the memory that this storage keeps alive.
    unsafe fn sampled(
        mut self,
        scope: &Scope,
        resource: Resource,
        sampling: &CUDA_TEXTURE_DESC,
    ) -> Result<Self> {
        let mut object = 0;
        // SAFETY: the caller's contract, and the descriptors and the output are valid.
        unsafe { cuda!(scope, cuTexObjectCreate(&mut object, &resource.descriptor(), sampling, null())) }?;
        self.handles.object = Some(object);
        Ok(self)
    }
}

impl Tracked for Storage {
    #[inline]
    fn usage(&self) -> &Usage {
        match &self.backing {
            Backing::Own(usage) | Backing::Mapped(usage) => usage,
            Backing::Buffer(buffer) => buffer.usage(),
        }
    }

    fn is_borrowed(&self) -> bool {
        match &self.backing {
            Backing::Own(_) => false,
            Backing::Mapped(_) => true,
            Backing::Buffer(buffer) => buffer.is_borrowed(),
        }
    }
}

impl Handles {
    /// # Safety
    /// `mipmap` has these levels in `scope`'s context, and nothing else will destroy it.
    unsafe fn adopt_mipmap(&mut self, scope: &Scope, mipmap: CUmipmappedArray, levels: usize) -> Result<()> {
        self.mipmap = Some(Raw(mipmap));
        for index in 0..levels as u32 {
            let mut level = null_mut();
            // SAFETY: the caller's contract, and the output is valid.
            unsafe { cuda!(scope, cuMipmappedArrayGetLevel(&mut level, mipmap, index)) }?;
            self.levels.push(Raw(level));
        }
        Ok(())
    }

    fn add_surfaces_if(&mut self, scope: &Scope, is_surface: bool) -> Result<()> {
        for level in self.levels.iter().filter(|_| is_surface) {
            let mut surface = 0;
            // SAFETY: the level is live, and the descriptor and the output are valid.
            unsafe {
                cuda!(scope, cuSurfObjectCreate(&mut surface, &Resource::Array(level.0).descriptor()))
            }?;
            self.surfaces.push(surface);
        }
        Ok(())
    }

    /// Each handle is forgotten once it is destroyed, so a repeat after a failure destroys only the rest.
    fn destroy(&mut self, scope: &Scope) -> Result<()> {
        // SAFETY: the handles are ours, and the work that used them has ended.
        unsafe {
            if let Some(object) = self.object {
                cuda!(scope, cuTexObjectDestroy(object))?;
                self.object = None;
            }
            while let Some(&surface) = self.surfaces.last() {
                cuda!(scope, cuSurfObjectDestroy(surface))?;
                self.surfaces.pop();
            }
            match (self.mipmap, self.levels.first()) {
                (Some(mipmap), _) => cuda!(scope, cuMipmappedArrayDestroy(mipmap.0)),
                (None, Some(array)) => cuda!(scope, cuArrayDestroy(array.0)),
                (None, None) => Ok(()),
            }
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut handles = std::mem::take(&mut self.handles);
        let (context, marks) = (self.usage().context, self.usage().marks());
        match self.backing {
            Backing::Own(_) if handles.levels.is_empty() && handles.mipmap.is_none() => {}
            Backing::Own(_) => {
                free_after(context, marks, self.device_bytes, move |scope| handles.destroy(scope))
            }
            Backing::Mapped(_) | Backing::Buffer(_) => {
                handles.levels.clear();
                Release::after(context, marks).run(move |scope| handles.destroy(scope))
            }
        }
    }
}
