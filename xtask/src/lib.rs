//! The project's commands, and the set-up and builds that the test harness shares with them.

pub mod bundle;
pub mod commands;
pub mod compat;
pub mod files;
pub mod lint;
pub mod managed;
pub mod markdown;
pub mod native;
pub mod package;
pub mod previous;
pub mod process;
pub mod tools;
