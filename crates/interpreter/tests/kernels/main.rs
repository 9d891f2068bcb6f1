//! Runs hand-written PTX. The C# suite's corpus covers what NVRTC emits, and compares it with a GPU.

mod faults;
mod host;
mod threads;
