//! Arrays, copies to and from them, and the texture and surface objects that kernels use.

mod array;
mod copy;
mod objects;

pub(crate) use self::{array::*, copy::*, objects::*};
