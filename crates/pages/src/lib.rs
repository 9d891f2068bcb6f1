//! Host memory that several processes can map. It has no name: only who is given its [`Handle`] can reach it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{borrow_raw, create, hand_over, into_raw, raw, take_raw, Handle, View};
