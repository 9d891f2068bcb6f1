//! Registered OpenGL and Direct3D 11 resources, as driver 580 treats OpenGL's.
//!
//! Every call needs some OpenGL context to be current, though not the resource's own. Registering and unregistering
//! wait for all running work, and mapping and unmapping for none. As NVIDIA documents, a Direct3D 11 resource can have
//! only one registration.

use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use mooring_driver::sys::{CUresult::*, *};
use mooring_driver::Code;

use super::gl_contexts::{self, Labels};
use super::stand_in::{self, Contents, Shared};
use crate::call::{in_context, put, require, returning, Error, Result};
use crate::context::Context;
use crate::object::Object;
use crate::queue::Step;
use crate::texture::{mipmap_over, remove_mipmap};

/// The ledger's name for a registered buffer's bytes.
const BUFFER: &str = "registered buffer";

struct Registered {
    shared: Arc<Shared>,
    /// `None` for Direct3D.
    gl_context: Option<Weak<Labels>>,
    is_mapped: AtomicBool,
    /// A buffer's address, or a texture's mipmapped array.
    view: u64,
}

impl Object for Registered {
    const KIND: &'static str = "graphics resource";
}

impl Drop for Registered {
    fn drop(&mut self) {
        if self.gl_context.is_none() {
            self.shared.is_registered_in_direct3d.store(false, SeqCst);
        }
    }
}

impl Registered {
    fn lacks_its_context(&self) -> bool {
        self.gl_context.is_some() && gl_contexts::gl_device().is_none()
    }

    /// After an unmap or an unregistration that failed in this way, the driver's next call can crash.
    fn require_its_context(&self) -> Result {
        if self.lacks_its_context() {
            return Err(Error::misuse(
                CUDA_ERROR_INVALID_GRAPHICS_CONTEXT,
                "no OpenGL context is current".into(),
            ));
        }
        self.refuse_destroyed_context()
    }

    fn refuse_destroyed_context(&self) -> Result {
        if self.gl_context.as_ref().is_some_and(|context| context.strong_count() == 0) {
            let why = "the resource's OpenGL context has been destroyed";
            return Err(Error::misuse(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT, why.into()));
        }
        Ok(())
    }

    fn is_buffer(&self) -> bool {
        matches!(self.shared.contents, Contents::Bytes)
    }
}

fn unless(is_wrong: bool, code: CUresult) -> Result {
    if is_wrong {
        return Err(code.into());
    }
    Ok(())
}

fn register(
    context: &Context,
    shared: Arc<Shared>,
    is_gl: bool,
    flags: c_uint,
) -> Result<CUgraphicsResource> {
    unless(shared.device != context.device.ordinal, CUDA_ERROR_INVALID_DEVICE)?;
    unless(!is_gl && shared.is_registered_in_direct3d.load(SeqCst), CUDA_ERROR_INVALID_HANDLE)?;
    context.synchronize()?;
    let view = match shared.contents {
        Contents::Bytes => {
            context.memory.insert(shared.memory.part(context, 0, shared.memory.bytes)?, BUFFER)?.address
        }
        Contents::Texels(descriptor) => {
            let mut descriptor = descriptor.ok_or(CUDA_ERROR_INVALID_VALUE)?;
            if flags & CUgraphicsRegisterFlags::CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST as c_uint != 0 {
                descriptor.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
            }
            mipmap_over(context, &shared.memory, 0, &descriptor, 1)? as u64
        }
    };
    shared.is_registered_in_direct3d.fetch_or(!is_gl, SeqCst);
    let gl_context = is_gl.then(gl_contexts::life);
    Ok(context.objects.insert(Registered { shared, gl_context, is_mapped: false.into(), view })
        as CUgraphicsResource)
}

fn register_gl(
    context: &Context,
    name: c_uint,
    is_buffer: bool,
    flags: c_uint,
) -> Result<CUgraphicsResource> {
    gl_contexts::gl_device().ok_or(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT)?;
    let shared =
        stand_in::find(name).filter(|shared| matches!(shared.contents, Contents::Bytes) == is_buffer);
    register(context, shared.ok_or(CUDA_ERROR_INVALID_HANDLE)?, true, flags)
}

pub(super) unsafe extern "C" fn cuGLGetDevices_v2(
    count: *mut c_uint,
    devices: *mut CUdevice,
    room: c_uint,
    _which: c_int,
) -> Code {
    in_context("cuGLGetDevices_v2", |_| {
        let device = gl_contexts::gl_device().ok_or(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT)?;
        // SAFETY: the row's outputs.
        require(room > 0).and_then(|()| unsafe { put(devices, device as CUdevice).and(put(count, 1)) })
    })
}

pub(super) unsafe extern "C" fn cuGraphicsGLRegisterImage(
    output: *mut CUgraphicsResource,
    name: c_uint,
    _target: c_uint,
    flags: c_uint,
) -> Code {
    // SAFETY: the row's output.
    unsafe {
        returning("cuGraphicsGLRegisterImage", output, |context| register_gl(context, name, false, flags))
    }
}

pub(super) unsafe extern "C" fn cuGraphicsGLRegisterBuffer(
    output: *mut CUgraphicsResource,
    name: c_uint,
    flags: c_uint,
) -> Code {
    // SAFETY: the row's output.
    unsafe {
        returning("cuGraphicsGLRegisterBuffer", output, |context| register_gl(context, name, true, flags))
    }
}

/// The stand-in's name of an object takes the place of a pointer to it.
pub(super) unsafe extern "C" fn cuGraphicsD3D11RegisterResource(
    output: *mut CUgraphicsResource,
    object: *mut c_void,
    flags: c_uint,
) -> Code {
    let find = |context: &Arc<Context>| {
        let shared = u32::try_from(object.addr()).ok().and_then(stand_in::find);
        register(context, shared.ok_or(CUDA_ERROR_INVALID_HANDLE)?, false, flags)
    };
    // SAFETY: the row's output.
    unsafe { returning("cuGraphicsD3D11RegisterResource", output, find) }
}

/// # Safety
/// `resources` is null or has `count` handles.
unsafe fn only(
    context: &Context,
    count: c_uint,
    resources: *mut CUgraphicsResource,
) -> Result<Arc<Registered>> {
    require(count == 1 && !resources.is_null())?;
    // SAFETY: the caller's promise.
    context.objects.get(unsafe { *resources } as u64)
}

pub(crate) unsafe extern "C" fn cuGraphicsMapResources(
    count: c_uint,
    resources: *mut CUgraphicsResource,
    stream: CUstream,
) -> Code {
    in_context("cuGraphicsMapResources", |context| {
        // SAFETY: the row's input.
        let registered = unsafe { only(context, count, resources) }?;
        context.stream(stream)?.refuse_capture()?;
        unless(registered.lacks_its_context(), CUDA_ERROR_INVALID_GRAPHICS_CONTEXT)?;
        registered.refuse_destroyed_context()?;
        unless(registered.is_mapped.swap(true, SeqCst), CUDA_ERROR_ALREADY_MAPPED)?;
        registered.shared.mappings.fetch_add(1, SeqCst);
        let earlier = registered.shared.returned.lock().clone();
        context.stream(stream)?.submit(earlier.map(Step::Await))
    })
}

pub(crate) unsafe extern "C" fn cuGraphicsUnmapResources(
    count: c_uint,
    resources: *mut CUgraphicsResource,
    stream: CUstream,
) -> Code {
    in_context("cuGraphicsUnmapResources", |context| {
        // SAFETY: the row's input.
        let (registered, stream) = (unsafe { only(context, count, resources) }?, context.stream(stream)?);
        registered.require_its_context()?;
        unless(!registered.is_mapped.swap(false, SeqCst), CUDA_ERROR_NOT_MAPPED)?;
        *registered.shared.returned.lock() = Some(stream.end());
        registered.shared.mappings.fetch_sub(1, SeqCst);
        Ok(())
    })
}

pub(crate) extern "C" fn cuGraphicsUnregisterResource(resource: CUgraphicsResource) -> Code {
    in_context("cuGraphicsUnregisterResource", |context| {
        let registered = context.objects.get::<Registered>(resource as u64)?;
        registered.require_its_context()?;
        unless(registered.is_mapped.load(SeqCst), CUDA_ERROR_ALREADY_MAPPED)?;
        context.synchronize()?;
        context.objects.remove::<Registered>(resource as u64)?;
        match registered.is_buffer() {
            true => context.memory.remove(registered.view, BUFFER),
            false => remove_mipmap(context, registered.view as CUmipmappedArray),
        }
    })
}

fn mapped(context: &Context, resource: CUgraphicsResource) -> Result<Arc<Registered>> {
    let registered = context.objects.get::<Registered>(resource as u64)?;
    unless(!registered.is_mapped.load(SeqCst), CUDA_ERROR_NOT_MAPPED).map(|()| registered)
}

pub(crate) unsafe extern "C" fn cuGraphicsResourceGetMappedPointer_v2(
    address: *mut CUdeviceptr,
    bytes: *mut usize,
    resource: CUgraphicsResource,
) -> Code {
    in_context("cuGraphicsResourceGetMappedPointer_v2", |context| {
        let registered = mapped(context, resource)?;
        unless(!registered.is_buffer(), CUDA_ERROR_NOT_MAPPED_AS_POINTER)?;
        let length = registered.shared.memory.bytes;
        context
            .memory
            .range(registered.view, length)?
            .map()
            .iter()
            .for_each(|all| all.note_written(0, length));
        // SAFETY: the row's outputs.
        unsafe { put(address, registered.view).and(put(bytes, length)) }
    })
}

pub(crate) unsafe extern "C" fn cuGraphicsResourceGetMappedMipmappedArray(
    output: *mut CUmipmappedArray,
    resource: CUgraphicsResource,
) -> Code {
    let find = |context: &Arc<Context>| {
        let registered = mapped(context, resource)?;
        unless(registered.is_buffer(), CUDA_ERROR_NOT_MAPPED_AS_ARRAY)
            .map(|()| registered.view as CUmipmappedArray)
    };
    // SAFETY: the row's output.
    unsafe { returning("cuGraphicsResourceGetMappedMipmappedArray", output, find) }
}
