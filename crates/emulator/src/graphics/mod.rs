//! Sharing with graphics APIs. The emulator can reach no real one, so tests give it a stand-in by commands.

mod external;
mod gl_contexts;
mod registered;
mod stand_in;

use mooring_driver::graphics::Graphics;
use mooring_driver::search::Missing;

pub(crate) use self::{external::*, registered::*, stand_in::command};

/// The emulator's side of what a driver offers to graphics APIs.
pub fn graphics() -> Result<&'static Graphics, Missing> {
    static GRAPHICS: Graphics = Graphics {
        gl_context: gl_contexts::gl_context,
        gl_devices: cuGLGetDevices_v2,
        register_gl_image: cuGraphicsGLRegisterImage,
        register_gl_buffer: cuGraphicsGLRegisterBuffer,
        register_d3d11: Some(cuGraphicsD3D11RegisterResource),
        watcher: |_| Ok(&PageWatcher),
    };
    Ok(&GRAPHICS)
}
