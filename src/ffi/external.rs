//! Memory and semaphores that Vulkan or Direct3D exports.
//!
//! A handle is a file descriptor on Linux. It stays the caller's, after a success and after a failure, and may be
//! closed as soon as the import has returned.

use std::sync::Arc;

use interoptopus::{ffi_constant, ffi_function, ffi_type};

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, check_flags, nth, sized, Out};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use super::texture::{MooringTextureOptions, MooringTextureShape};
use crate::runtime::features::graphics::{
    ExternalMemory, MemoryKind, MemoryTraits, Semaphore, SemaphoreKind,
};
use crate::runtime::features::instance::Instance;

impl Object for ExternalMemory {
    const NOUN: &'static str = "imported memory";
}

impl Object for Semaphore {
    const NOUN: &'static str = "a semaphore";
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringExternalMemoryKind {
    Vulkan = 0,
    Direct3D12Heap = 1,
    Direct3D12Resource = 2,
    Direct3D11Resource = 3,
    Direct3D11LegacyResource = 4,
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringSemaphoreKind {
    VulkanTimeline = 0,
    VulkanBinary = 1,
    Direct3D12Fence = 2,
    Direct3D11Fence = 3,
}

/// Vulkan made the memory as a dedicated allocation.
#[ffi_constant]
pub const MOORING_EXTERNAL_DEDICATED: u32 = 1;
/// The graphics API may render to the images in it.
#[ffi_constant]
pub const MOORING_EXTERNAL_RENDER_TARGET: u32 = 2;

/// Imports an allocation of `bytes`, by a handle of a `MooringExternalMemoryKind`, with `MOORING_EXTERNAL_` flags.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_external_import(
    instance: MooringId,
    kind: u32,
    handle: u64,
    bytes: u64,
    flags: u32,
    memory: *mut u64,
) -> MooringStatus {
    use MemoryKind::*;
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(memory, "memory") }?;
        let kinds =
            [Vulkan, Direct3D12Heap, Direct3D12Resource, Direct3D11Resource, Direct3D11LegacyResource];
        let kind = *nth(&kinds, kind, "kind of memory handle")?;
        check_flags(flags, MOORING_EXTERNAL_RENDER_TARGET, "flags")?;
        let traits = MemoryTraits {
            bytes,
            is_dedicated: flags & MOORING_EXTERNAL_DEDICATED != 0,
            has_render_targets: flags & MOORING_EXTERNAL_RENDER_TARGET != 0,
        };
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        out.set(table::insert(
            owner,
            ExternalMemory::import(&instance.lineage.enter()?, kind, handle, traits)?,
        )?)
    })
}

/// Makes a buffer of `length` elements from byte `offset` of imported memory, which it keeps alive.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_external_buffer(
    memory: MooringId,
    offset: u64,
    element: MooringElement,
    length: u64,
    buffer: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (out, element) = (unsafe { Out::new(buffer, "buffer") }?, element.read()?);
        let (memory, owner) = table::get::<ExternalMemory>(memory, "memory")?;
        out.set(table::insert_resource(owner, Arc::new(memory.buffer(offset, element, length)?))?)
    })
}

/// Makes a texture of the image at byte `offset` of imported memory, which it keeps alive. `options` may be null.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_external_texture(
    memory: MooringId,
    offset: u64,
    element: MooringElement,
    shape: *const MooringTextureShape,
    options: *const MooringTextureOptions,
    texture: *mut u64,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let (out, element) = (Out::new(texture, "texture")?, element.read()?);
        let (shape, settings) = (array(shape, 1, "shape")?[0].read()?, sized(options, "options")?.read()?);
        let (memory, owner) = table::get::<ExternalMemory>(memory, "memory")?;
        out.set(table::insert_resource(owner, Arc::new(memory.texture(offset, element, shape, &settings)?))?)
    })
}

/// Imports a semaphore by a handle of a `MooringSemaphoreKind`. The first one on a device starts Vulkan.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_semaphore_import(
    instance: MooringId,
    kind: u32,
    handle: u64,
    semaphore: *mut u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    use SemaphoreKind::*;
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let out = Out::new(semaphore, "semaphore")?;
        let kinds = [VulkanTimeline, VulkanBinary, Direct3D12Fence, Direct3D11Fence];
        let kind = *nth(&kinds, kind, "kind of semaphore handle")?;
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        let imported = waiting(wait, owner, |wait| Semaphore::import(instance.lineage, kind, handle, wait))?;
        out.set(table::insert(owner, imported)?)
    })
}

/// Sets a semaphore to `value` once the stream's earlier work has ended. For a binary one, `value` is 0.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_semaphore_signal(
    semaphore: MooringId,
    value: u64,
    stream: MooringId,
) -> MooringStatus {
    guard(|| {
        let (semaphore, stream, _) = table::with_stream::<Semaphore>(semaphore, "semaphore", stream)?;
        semaphore.signal(&stream, value)
    })
}

/// Waits on the host until a semaphore has reached `value`. Giving the wait up leaves nothing on the device.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_semaphore_wait(
    semaphore: MooringId,
    value: u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (semaphore, owner) = table::get::<Semaphore>(semaphore, "semaphore")?;
        // SAFETY: the ABI's rule for pointers.
        unsafe { waiting(wait, owner, |wait| semaphore.wait_for(value, wait)) }
    })
}

/// The value that a semaphore has now.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_semaphore_value(semaphore: MooringId, value: *mut u64) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(value, "value") }?;
        out.set(table::get::<Semaphore>(semaphore, "semaphore")?.0.value()?)
    })
}

super::exports! {
    functions: mooring_external_import, mooring_external_buffer, mooring_external_texture, mooring_semaphore_import,
        mooring_semaphore_signal, mooring_semaphore_wait, mooring_semaphore_value;
    constants: MOORING_EXTERNAL_DEDICATED, MOORING_EXTERNAL_RENDER_TARGET;
    types: MooringExternalMemoryKind, MooringSemaphoreKind;
}
