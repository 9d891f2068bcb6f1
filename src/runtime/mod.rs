//! Everything that Mooring owns, and the rules by which it is ordered and released.
//!
//! The folders are floors, and each imports only those below it. From the top, they are [`features`], [`memory`],
//! [`order`], [`device`] and [`base`]. docs/architecture.md has a glossary, and follows a buffer through them.
//!
//! Objects are `Arc`s, and hold what they depend on. No `Drop` here waits for the device: it hands its handle to a
//! pool, or to [`order::release`].

pub mod base;
pub mod device;
pub mod features;
pub mod memory;
pub mod order;
