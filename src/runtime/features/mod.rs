//! What callers see. A feature may build on another, but never in a circle.

pub mod blas;
pub mod buffer;
pub mod emulator;
pub mod event;
pub mod fft;
pub mod graph;
pub mod graphics;
pub mod instance;
pub mod interop;
pub mod kept;
pub mod library;
pub mod module;
pub mod pinned;
pub mod profiling;
pub mod resource;
pub mod solver;
pub mod strided;
pub mod texture;
