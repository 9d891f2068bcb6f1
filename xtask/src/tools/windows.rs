//! What builds the Windows library on Linux: MinGW, and Rust's target or its source.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::install;
use crate::process::{cargo, which, Run};

pub const TARGET: &str = "x86_64-pc-windows-gnu";
pub(super) const COMPILER: &str = "x86_64-w64-mingw32-gcc";
pub(super) const COMPILER_PACKAGE: &str = "gcc-mingw-w64-x86-64";
const RUST_SOURCE: &str = "lib/rustlib/src/rust/library";

/// The command that would let [`cargo_build`] work, if it cannot now.
pub fn missing_for_building() -> Option<String> {
    if which(COMPILER).is_none() {
        return Some(format!("sudo apt-get install {COMPILER_PACKAGE}"));
    }
    let possible = has_target() || rust_has(RUST_SOURCE) || install::conda_program().is_some();
    (!possible).then(|| format!("rustup target add {TARGET}"))
}

fn has_target() -> bool {
    rust_has(&format!("lib/rustlib/{TARGET}"))
}

fn rust_has(folder: &str) -> bool {
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).read();
    sysroot.is_ok_and(|sysroot| Path::new(sysroot.trim()).join(folder).is_dir())
}

/// `cargo build` for Windows. Where that target is not installed, it builds the standard library too.
pub fn cargo_build() -> Result<Command> {
    let mut command = cargo();
    command.args(["build", "--target", TARGET]);
    if has_target() {
        return Ok(command);
    }
    command.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std");
    if !rust_has(RUST_SOURCE) {
        let version = Command::new("rustc").arg("--version").read()?;
        let version = version.split(' ').nth(1).context("rustc gave no version")?;
        let prefix = install::once(&format!("rust-src-{version}"), "Rust's source", |prefix| {
            install::conda(prefix, &["--no-deps", &format!("rust-src={version}")])
        })
        .with_context(|| format!("run `rustup target add {TARGET}`"))?;
        command.env("__CARGO_TESTS_ONLY_SRC_ROOT", prefix.join(RUST_SOURCE));
    }
    Ok(command)
}
