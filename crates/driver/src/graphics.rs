//! What sharing with a graphics API takes beyond the driver's table. cudarc does not declare these rows, so they follow
//! `cudaGL.h` and `cudaD3D11.h`.

use std::ffi::{c_int, c_uint, c_void};

use libloading::Library;

use crate::cuda::driver_piece;
pub use crate::opengl::GlContext;
use crate::search::{system, Missing, Sought, NEWEST};
use crate::sys::{CUdevice, CUexternalSemaphoreHandleType, CUgraphicsResource};
use crate::{opengl, vulkan, Code};

/// `CU_GL_DEVICE_LIST_ALL`.
pub const ALL_GL_DEVICES: c_int = 1;

pub struct Graphics {
    /// The OpenGL context that is current on this thread.
    pub gl_context: fn() -> Option<GlContext>,
    pub gl_devices:
        unsafe extern "C" fn(count: *mut c_uint, devices: *mut CUdevice, room: c_uint, which: c_int) -> Code,
    pub register_gl_image: unsafe extern "C" fn(
        resource: *mut CUgraphicsResource,
        name: c_uint,
        target: c_uint,
        flags: c_uint,
    ) -> Code,
    pub register_gl_buffer:
        unsafe extern "C" fn(resource: *mut CUgraphicsResource, name: c_uint, flags: c_uint) -> Code,
    /// Only Windows' driver has it.
    pub register_d3d11: Option<
        unsafe extern "C" fn(resource: *mut CUgraphicsResource, object: *mut c_void, flags: c_uint) -> Code,
    >,
    /// The watcher for the device with this UUID, or why there is none. A first call may take long.
    pub watcher: fn(uuid: [u8; 16]) -> Result<&'static dyn Watcher, String>,
}

/// Lets the host read semaphores, which CUDA has no call for.
pub trait Watcher: Send + Sync {
    /// A file descriptor is the watcher's once this succeeds. An NT handle stays the caller's.
    ///
    /// # Safety
    /// The handle is open.
    unsafe fn watch(
        &'static self,
        kind: CUexternalSemaphoreHandleType,
        handle: usize,
    ) -> Result<Box<dyn Counter>, String>;
}

/// A timeline semaphore's or a fence's number.
pub trait Counter: Send + Sync {
    fn value(&self) -> Result<u64, String>;
}

impl Graphics {
    /// # Safety
    /// The library's symbols must have the signatures that the rows declare.
    unsafe fn load(library: &'static Library) -> Result<Self, &'static str> {
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Self {
                gl_context: opengl::current,
                gl_devices: system::function(library, "cuGLGetDevices_v2")?,
                register_gl_image: system::function(library, "cuGraphicsGLRegisterImage")?,
                register_gl_buffer: system::function(library, "cuGraphicsGLRegisterBuffer")?,
                register_d3d11: system::function(library, "cuGraphicsD3D11RegisterResource").ok(),
                watcher: vulkan::watcher,
            })
        }
    }
}

// SAFETY: these are the names of NVIDIA's driver, whose headers the rows follow.
static GRAPHICS: Sought<Graphics> = unsafe { Sought::new(driver_piece(Graphics::load)) };

/// The installed driver's.
pub fn graphics() -> Result<&'static Graphics, Missing> {
    Ok(&GRAPHICS.up_to(NEWEST)?.table)
}
