//! What can be registered, and the thread that it is bound to.

use std::fmt;
use std::ptr::null_mut;
use std::thread::{self, ThreadId};

use mooring_driver::code;
use mooring_driver::graphics::{GlContext, Graphics, ALL_GL_DEVICES};
use mooring_driver::sys::{
    CUgraphicsRegisterFlags::CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST, CUgraphicsResource,
};

use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::device::Scope;

/// `GL_TEXTURE_2D`, `_3D`, `_RECTANGLE`, `_CUBE_MAP` and `_2D_ARRAY`, and `GL_RENDERBUFFER`: all that the driver takes.
const GL_TARGETS: [u32; 6] = [0x0de1, 0x806f, 0x84f5, 0x8513, 0x8c1a, 0x8d41];

#[derive(Clone, Copy)]
pub enum Source {
    GlTexture {
        name: u32,
        target: u32,
    },
    GlBuffer {
        name: u32,
    },
    /// An `ID3D11Resource`.
    Direct3D11 {
        address: usize,
    },
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::GlTexture { name, .. } => write!(f, "OpenGL texture {name}"),
            Self::GlBuffer { name } => write!(f, "OpenGL buffer {name}"),
            Self::Direct3D11 { address } => write!(f, "Direct3D 11 resource {address:#x}"),
        }
    }
}

/// Where the driver may be called about a resource.
///
/// With no OpenGL context, an unmap or an unregistration fails half-way, and the driver's next call can crash. So
/// Mooring never lets the driver find that out.
#[derive(Clone, Copy)]
pub(super) enum Home {
    /// Whichever thread has this context current.
    Gl(GlContext),
    /// The driver uses Direct3D's immediate context, which is for one thread at a time.
    Thread(ThreadId),
}

impl Home {
    pub fn is_gl(self) -> bool {
        matches!(self, Self::Gl(_))
    }

    /// Whether the OpenGL context is gone, and a new one has its handle. Ask only while [`Self::is_here`].
    pub fn is_replaced(self) -> bool {
        matches!(self, Self::Gl(context) if context.is_replaced())
    }

    pub fn is_here(self) -> bool {
        match self {
            Self::Gl(context) => context.is_current(),
            Self::Thread(id) => thread::current().id() == id,
        }
    }

    pub fn require_here(self) -> Result<()> {
        let place = match self {
            Self::Gl(_) => "a thread where the OpenGL context that it was registered in is current",
            Self::Thread(_) => "the thread that registered it",
        };
        require!(
            self.is_here(),
            "The resource can be mapped only on {place}. After an await, code may be on another."
        );
        require!(
            !self.is_replaced(),
            "The OpenGL context that the resource was registered in has been destroyed. Register it in the new one."
        );
        Ok(())
    }
}

impl Source {
    /// This waits for every running kernel.
    ///
    /// # Safety
    /// A Direct3D address is that of a live resource.
    pub(super) unsafe fn register(
        self,
        scope: &Scope,
        is_surface: bool,
    ) -> Result<(CUgraphicsResource, Home)> {
        let (graphics, mut raw) = ((scope.device.backend.graphics)()?, null_mut());
        let flags = u32::from(is_surface) * CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST as u32;
        scope.relax();
        let _alone = scope.captures.write();
        // SAFETY: the output is valid, the driver checks OpenGL's names, and the caller vouches for an address.
        let (home, result) = unsafe {
            match self {
                Self::GlTexture { name, target } => {
                    require!(
                        GL_TARGETS.contains(&target),
                        "OpenGL's target {target:#x} cannot be registered."
                    );
                    (gl_home(scope, graphics)?, (graphics.register_gl_image)(&mut raw, name, target, flags))
                }
                Self::GlBuffer { name } => {
                    (gl_home(scope, graphics)?, (graphics.register_gl_buffer)(&mut raw, name, 0))
                }
                Self::Direct3D11 { address } => {
                    let refusal =
                        || Error::argument("A Direct3D 11 resource can be registered only on Windows.");
                    let register = graphics.register_d3d11.ok_or_else(refusal)?;
                    require!(address != 0, "The Direct3D 11 resource is a null pointer.");
                    (Home::Thread(thread::current().id()), register(&mut raw, address as _, flags))
                }
            }
        };
        scope.check(result, "Registering").map(|()| (raw, home)).map_err(|error| self.explain(error, scope))
    }

    fn explain(self, error: Error, scope: &Scope) -> Error {
        const FORMATS: &str =
            "CUDA takes 1, 2 or 4 channels of half, float, or 8-, 16- or 32-bit integers, and no \
                               depth, packed, compressed or multisampled format.";
        const DUPLICATE: &str = "registered already (dispose that registration on the thread that made it)";
        let message = match (self, error.driver_code()) {
            (_, code::INVALID_DEVICE) => {
                format!("The resource is another GPU's, and the instance is on {}.", scope.device)
            }
            (Self::GlTexture { name, .. }, code::INVALID_HANDLE) => {
                format!("The OpenGL context has no texture {name}.")
            }
            (Self::GlBuffer { name }, code::INVALID_HANDLE) => {
                format!("The OpenGL context has no buffer {name}.")
            }
            (Self::GlTexture { name, .. }, code::INVALID_VALUE) => {
                format!("OpenGL texture {name} has no storage yet, or an unsupported format. {FORMATS}")
            }
            (Self::GlBuffer { name }, code::OUT_OF_MEMORY) => {
                let message =
                    format!("OpenGL buffer {name} has no storage yet, or the device is out of memory.");
                return error.reworded(message);
            }
            (Self::Direct3D11 { .. }, code::INVALID_HANDLE) if scope.device.backend.is_emulator() => {
                format!("The Direct3D 11 resource is {DUPLICATE}, or it is a real one, which needs a GPU and not the emulator.")
            }
            (Self::Direct3D11 { .. }, code::INVALID_HANDLE | code::INVALID_VALUE) => {
                format!("The Direct3D 11 resource is {DUPLICATE}, or its kind or format is unsupported. {FORMATS}")
            }
            _ => return error,
        };
        Error::argument(message).with_driver_code(error.driver_code())
    }
}

fn gl_home(scope: &Scope, graphics: &Graphics) -> Result<Home> {
    let device = scope.device;
    let Some(context) = (graphics.gl_context)() else {
        require!(
            !device.backend.is_emulator(),
            "No OpenGL context is current for the emulator, which cannot use a real one. Open a GPU."
        );
        return Err(Error::argument("No OpenGL context is current on this thread."));
    };
    let (mut count, mut devices) = (0, [0; 16]);
    // SAFETY: the outputs are valid.
    let result = unsafe { (graphics.gl_devices)(&mut count, devices.as_mut_ptr(), 16, ALL_GL_DEVICES) };
    if code::is_sticky(result) {
        scope.check(result, "cuGLGetDevices")?;
    }
    let theirs = devices.get(..count as usize).filter(|_| result == code::SUCCESS).unwrap_or_default();
    require!(
        theirs.contains(&device.raw),
        "The OpenGL context is another GPU's: it runs on {}, and the instance is on {device}.",
        theirs.first().map_or("one that CUDA does not list".into(), |ordinal| format!("device {ordinal}"))
    );
    Ok(Home::Gl(context.marked()))
}
