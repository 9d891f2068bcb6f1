//! The project's commands, and the set-up and builds that the test harness shares with them.

pub mod files;
pub mod process;
pub mod tools;
