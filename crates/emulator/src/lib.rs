//! A CUDA device in software, behind the driver's function tables.
//!
//! It is as strict as the hardware, and stricter where the hardware corrupts silently: a stale handle, a
//! wrong context or a double free is refused and noted in the device's misuse log. [`Device`] has the
//! controls with which tests fail calls, hold work and act as a neighbour.
//!
//! Every row has the safety contract of the driver function that it is named after.

// Rows keep the driver's names.
#![allow(non_snake_case)]

mod addresses;
mod blas;
mod call;
mod capture_mode;
mod command;
mod context;
mod copy;
mod created;
mod crew;
mod device;
mod errors;
mod event;
mod fft;
mod function;
mod graph;
mod graphics;
mod history;
mod host;
mod interference;
mod launch;
mod library;
mod limits;
mod mapping;
mod memory;
mod module;
mod object;
mod options;
mod primary;
mod properties;
mod queue;
mod reach;
mod solver;
mod storage;
mod stream;
mod table;
mod texture;

pub use blas::blas;
pub use created::Printed;
pub use device::{Device, Ledger, Tally};
pub use fft::fft;
pub use graphics::graphics;
pub use interference::mark_as_unheard;
pub use launch::with_slices;
pub use mapping::claim;
pub use mooring_interpreter::{Actor, Checks, Fault as Finding, FaultKind, Slice};
pub use object::reuse_texture_numbers;
pub use options::{serve_a_worker, Options};
pub use solver::solver;
pub use table::driver;
