//! Registered OpenGL and Direct3D 11 resources, and a device's identity to a graphics API.
//!
//! Registering and mapping need the resource's thread: the one where its OpenGL context is current, or for Direct3D
//! the one that registered it. Any thread may release. What that leaves to do is done in the resource's thread: for
//! OpenGL in its next call, and for Direct3D when it next registers, maps or trims.

use std::sync::Arc;

use interoptopus::{ffi_function, ffi_type};

use super::device::{find, MOORING_DEVICE_CREATED, MOORING_DEVICE_EMULATOR};
use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{nth, sized, Out, SizedOut};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use super::texture::MooringTextureOptions;
use crate::runtime::features::graphics::{self, Occasion, Registration, Source};
use crate::runtime::features::instance::Instance;

impl Object for Arc<Registration> {
    const NOUN: &'static str = "a graphics resource";
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringGraphicsKind {
    OpenGlTexture = 0,
    OpenGlBuffer = 1,
    Direct3D11Texture = 2,
    Direct3D11Buffer = 3,
}

/// Registers a resource of a `MooringGraphicsKind`. `object` is OpenGL's name for it, or its `ID3D11Resource`. Only
/// an OpenGL texture has a `target`, and only a texture has `options`, which may be null. This waits for running
/// kernels.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_graphics_register(
    instance: MooringId,
    kind: u32,
    object: u64,
    target: u32,
    element: MooringElement,
    options: *const MooringTextureOptions,
    resource: *mut u64,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers, which covers a Direct3D resource.
    guard(|| unsafe {
        let (out, element) = (Out::new(resource, "resource")?, element.read()?);
        let (name, address) = (u32::try_from(object).unwrap_or(0), object as usize);
        let kinds = [
            (Source::GlTexture { name, target }, true),
            (Source::GlBuffer { name }, false),
            (Source::Direct3D11 { address }, true),
            (Source::Direct3D11 { address }, false),
        ];
        let &(source, is_texture) = nth(&kinds, kind, "kind of graphics resource")?;
        let settings = is_texture.then(|| sized(options, "options")?.read()).transpose()?;
        let (_, stream, owner) = table::with_stream::<Instance>(instance, "instance", MooringId(0))?;
        // Direct3D refuses an object whose last registration has not ended.
        graphics::catch_up(Occasion::Finish);
        let id = Registration::new(stream, source, element, settings).and_then(|it| table::insert(owner, it));
        graphics::catch_up(Occasion::Finish);
        out.set(id?)
    })
}

/// Maps a registered resource, and gives it as a buffer or a texture. Releasing that id unmaps it, after all its work
/// on any stream. From then on every use of the view is refused, also through a binding, a graph or a lease.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_graphics_map(
    resource: MooringId,
    stream: MooringId,
    view: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(view, "view") }?;
        let (registration, stream, owner) =
            table::with_stream::<Arc<Registration>>(resource, "resource", stream)?;
        let mapped = Registration::map(Arc::clone(&registration), stream);
        let id = mapped.and_then(|(view, scope)| table::insert_view(owner, view, Some(Box::new(scope))));
        graphics::catch_up(Occasion::Map);
        out.set(id?)
    })
}

/// How graphics APIs know a device.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringDeviceIdentity {
    pub size: u32,
    pub reserved: u32,
    /// In memory, these two are the 16 bytes of Vulkan's `deviceUUID`.
    pub uuid_low: u64,
    pub uuid_high: u64,
    /// The adapter's `LUID`, or 0 where it has none, as on Linux.
    pub luid: u64,
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_device_identity(
    device: u32,
    identity: *mut MooringDeviceIdentity,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::new(identity, "identity") }?;
        // A created emulator has a device only while it has instances.
        let device =
            find(if device >= MOORING_DEVICE_CREATED { MOORING_DEVICE_EMULATOR } else { device })?.device;
        let (uuid, luid) =
            (u128::from_le_bytes(graphics::uuid_of(device)?), graphics::luid_of(device).unwrap_or(0));
        out.set(MooringDeviceIdentity {
            uuid_low: uuid as u64,
            uuid_high: (uuid >> 64) as u64,
            luid,
            ..Default::default()
        })
    })
}

super::exports! {
    functions: mooring_graphics_register, mooring_graphics_map, mooring_device_identity;
    types: MooringGraphicsKind;
}
