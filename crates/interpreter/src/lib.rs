//! Runs PTX kernels on the CPU, a warp at a time.
//!
//! [`Program::load`] decodes a module once. The program holds no state, so any number of loads and
//! launches may share it: the caller owns the storage of its variables, and lends device memory and
//! textures to [`Program::run`] through a [`Device`].

mod device;
mod fault;
mod program;

pub use device::{Device, Region, RESERVED_ADDRESSES};
pub use fault::{Fault, FaultKind, LoadError};
pub use program::{Kernel, Launch, Parameter, Program, Variable};
