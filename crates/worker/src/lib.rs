//! The function tables of a device that is driven by another process, the *worker*.
//!
//! To the runtime, a [`Worker`] is a driver whose objects survive a fault. The application holds the device memory and
//! a journal of every object, and gives both to the next process when one ends. Each process is one [`Session`]. A
//! thread [visits](Visit) a session, and its calls of [`tables`] then go there.
//!
//! | Module | Is |
//! | --- | --- |
//! | `wire` | What both ends agree on: frames, the ring in shared memory, and how each row's arguments travel |
//! | `client` | The application's end |
//! | `server` | The worker's end |
//! | `system` | Starting the process, and the channel that carries handles and replies |

// Rows keep their libraries' names.
#![allow(non_snake_case, non_camel_case_types)]

mod client;
mod server;
mod system;
mod wire;

pub use client::{ending_of_a_visit, Ending, Owner, Session, Settings, Site, Visit, Why, Worker};
pub use server::main;
pub use wire::rows as tables;

/// The result of a call whose worker has ended. No library has this code.
pub const ENDED: mooring_driver::Code = 0x4d00_0000;
