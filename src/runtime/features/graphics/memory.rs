//! A graphics API's allocation, imported by its handle, and the buffers and textures that lie in it.

use std::ptr::null_mut;
use std::sync::Arc;

use mooring_driver::code;
use mooring_driver::sys::{CUexternalMemoryHandleType::*, *};

use super::handle::{explain_refusal, hand_over, require_windows};
use crate::runtime::base::element::{alignment_of, Element};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, Context, Scope};
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::texture::{Settings, Shape, Texture};
use crate::runtime::memory::transfer::check_range;
use crate::runtime::memory::{free_after, Allocation};
use crate::runtime::order::{Marks, Release};

/// The driver lays a texture at any offset, though no graphics API puts one between these.
const TEXTURE_ALIGNMENT: u64 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Vulkan,
    Direct3D12Heap,
    Direct3D12Resource,
    Direct3D11Resource,
    Direct3D11LegacyResource,
}

/// What the driver must be told about how the graphics API made the memory.
#[derive(Clone, Copy)]
pub struct MemoryTraits {
    pub bytes: u64,
    pub is_dedicated: bool,
    pub has_render_targets: bool,
}

/// What lies in it holds it.
pub struct ExternalMemory {
    context: &'static Context,
    raw: Raw<CUexternalMemory>,
    traits: MemoryTraits,
}

impl ExternalMemory {
    pub fn import(scope: &Scope, kind: MemoryKind, handle: u64, traits: MemoryTraits) -> Result<Self> {
        scope.require_in_process("Importing memory")?;
        require!(traits.bytes > 0, "The memory's size must be that of its allocation, but is 0.");
        let (type_, is_one_resource) = match kind {
            MemoryKind::Vulkan if cfg!(windows) => (CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32, false),
            MemoryKind::Vulkan => (CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, false),
            MemoryKind::Direct3D12Heap => (CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_HEAP, false),
            MemoryKind::Direct3D12Resource => (CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_RESOURCE, true),
            MemoryKind::Direct3D11Resource => (CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_RESOURCE, true),
            MemoryKind::Direct3D11LegacyResource => (CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D11_RESOURCE_KMT, true),
        };
        if kind != MemoryKind::Vulkan {
            require_windows(kind)?;
        }
        let mut raw = null_mut();
        hand_over(handle, |handle| {
            // A descriptor is the first half of a handle.
            let win32 = CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1__bindgen_ty_1 {
                handle: handle as _,
                name: null_mut(),
            };
            let descriptor = CUDA_EXTERNAL_MEMORY_HANDLE_DESC {
                type_,
                handle: CUDA_EXTERNAL_MEMORY_HANDLE_DESC_st__bindgen_ty_1 { win32 },
                size: traits.bytes,
                flags: u32::from(traits.is_dedicated || is_one_resource) * CUDA_EXTERNAL_MEMORY_DEDICATED,
                reserved: [0; 16],
            };
            // SAFETY: the input and the output are valid.
            unsafe { cuda!(scope, cuImportExternalMemory(&mut raw, &descriptor)) }
        })
        .map_err(|error| explain_refusal(error, &format!("{kind:?} memory"), scope.device))?;
        Ok(Self { context: scope.context, raw: Raw(raw), traits })
    }

    /// `length` elements from byte `offset`.
    pub fn buffer(self: Arc<Self>, offset: u64, element: Element, length: u64) -> Result<Buffer> {
        let (scope, bytes) = (self.context.enter()?, element.bytes_of(length)?);
        check_range(offset, bytes as u64, self.traits.bytes as usize, "shared allocation")?;
        let alignment = element.scalar.map_or(1, |_| alignment_of(element));
        require!(
            offset.is_multiple_of(alignment),
            "Offset {offset} is not aligned for {element}, which needs a multiple of {alignment} bytes."
        );
        let mut address = 0;
        if bytes > 0 {
            let range =
                CUDA_EXTERNAL_MEMORY_BUFFER_DESC { offset, size: bytes as u64, flags: 0, reserved: [0; 16] };
            // SAFETY: the memory is ours, and the input and the output are valid.
            unsafe { cuda!(scope, cuExternalMemoryGetMappedBuffer(&mut address, self.raw.0, &range)) }
                .map_err(|error| self.explain_misfit(error, offset, ""))?;
        }
        let keeper = Box::new(Addresses { start: address, memory: self });
        Ok(Buffer::new(Allocation::foreign(scope.context, address, bytes, Some(keeper)), element))
    }

    /// The image that the graphics API has at byte `offset`.
    pub fn texture(
        self: Arc<Self>,
        offset: u64,
        element: Element,
        shape: Shape,
        settings: &Settings,
    ) -> Result<Texture> {
        let scope = self.context.enter()?;
        require!(
            offset.is_multiple_of(TEXTURE_ALIGNMENT),
            "A texture starts at a multiple of {TEXTURE_ALIGNMENT} bytes, got offset {offset}."
        );
        Texture::imported(&scope, element, shape, settings, Box::new(self.clone()), |mut array, bytes| {
            check_range(offset, bytes as u64, self.traits.bytes as usize, "shared allocation")?;
            array.Flags |= u32::from(self.traits.has_render_targets) * CUDA_ARRAY3D_COLOR_ATTACHMENT;
            let place = CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC {
                offset,
                arrayDesc: array,
                numLevels: shape.levels as u32,
                reserved: [0; 16],
            };
            let mut mipmap = null_mut();
            // SAFETY: the memory is ours, and the input and the output are valid.
            unsafe { cuda!(scope, cuExternalMemoryGetMappedMipmappedArray(&mut mipmap, self.raw.0, &place)) }
                .map_err(|error| {
                    self.explain_misfit(error, offset, " A texture takes more room than its texels.")
                })?;
            Ok(mipmap)
        })
    }

    /// The driver takes any size at the import, and only now compares it with the allocation's.
    fn explain_misfit(&self, error: Error, offset: u64, advice: &str) -> Error {
        if error.driver_code() != code::INVALID_VALUE {
            return error;
        }
        let message = format!(
            "The range at offset {offset} does not fit the imported memory.{advice} Check that its allocation has the \
             {} bytes that it was imported with.",
            self.traits.bytes
        );
        Error::argument(message).with_driver_code(code::INVALID_VALUE)
    }
}

impl Drop for ExternalMemory {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: the memory is ours, and all that lay in it is gone.
        Release::now(self.context)
            .run(move |scope| unsafe { cuda!(scope, cuDestroyExternalMemory(raw.get())) });
    }
}

/// A buffer's mapping. It is dropped once the buffer's work has ended.
struct Addresses {
    /// Zero for an empty buffer.
    start: u64,
    memory: Arc<ExternalMemory>,
}

impl Drop for Addresses {
    fn drop(&mut self) {
        let (start, memory) = (self.start, self.memory.clone());
        if start != 0 {
            free_after(memory.context, Marks::new(), 0, move |scope| {
                let _until_now = &memory;
                // SAFETY: the mapping is ours, and nothing uses it.
                unsafe { cuda!(scope, cuMemFree_v2(start)) }
            });
        }
    }
}
