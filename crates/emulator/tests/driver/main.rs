//! The emulator through its driver table: the hardware's measured behaviour, and the controls.

mod capture_modes;
mod contexts;
mod controls;
mod kernels;
mod memory;
mod session;
mod streams;
mod textures;
