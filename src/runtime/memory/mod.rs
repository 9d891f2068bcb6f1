//! Device and host memory: where it comes from, how it is counted, and how it is copied.

pub mod account;
mod allocation;
mod free;
pub mod pages;
mod pool;
mod read_only;
#[cfg(test)]
mod tests;
pub mod transfer;
pub mod trim;

pub use allocation::{Allocation, Keeper};
pub use free::free_after;
