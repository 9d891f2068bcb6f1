//! Texture and surface access, as the hardware does it.
//!
//! An [`Image`] describes texels that someone else owns. A [`Texture`] reads one through a
//! [`Sampling`] state, and a [`Surface`] reads and writes its bytes. The rounding in here was
//! worked out from samples recorded on a GPU, and `tests/recordings` holds it to them.

mod axis;
mod cube;
mod fetch;
mod format;
mod image;
mod lod;
mod reading;
mod sampling;
mod srgb;
mod surface;
mod texture;

pub use fetch::{Coordinates, Fault, Fetch, Lod};
pub use format::{Channel, Format};
pub use image::{Geometry, Image, Level};
pub use sampling::{Address, Filter, Sampling};
pub use surface::{Boundary, Place, Surface};
pub use texture::Texture;
