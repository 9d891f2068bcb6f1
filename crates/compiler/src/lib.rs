//! CUDA C++ and module images to loadable code with typed symbols.

mod image;
mod request;
mod types;

pub use image::{Diagnostic, Image, KernelInfo, Parameter, Severity, Space, VariableInfo};
pub use request::{CodeKind, Request, Source, Target};
pub use types::{Geometry, Scalar, Type};
