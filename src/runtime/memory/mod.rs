//! Device and host memory: where it comes from, how it is counted, and how it is copied.

pub mod account;
pub mod pages;
pub mod pool;
pub mod transfer;
pub mod trim;
