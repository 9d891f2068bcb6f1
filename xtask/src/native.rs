//! Building the native library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;
use crate::process::{cargo, step, Run};
use crate::tools::{self, windows};

/// Set when the debug library has been built with the whole workspace. On its own it gets other features of a few
/// dependencies, so most of it would be compiled again.
pub const IS_BUILT: &str = "MOORING_TEST_LIBRARY_IS_BUILT";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    /// The name of its folder under `target`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Release => "release",
        }
    }

    fn arguments(self) -> [&'static str; 4] {
        ["--package", "mooring", "--profile", if self == Self::Debug { "dev" } else { "release" }]
    }

    fn library(self) -> PathBuf {
        files::target().join(self.name()).join(file_name())
    }
}

pub fn file_name() -> String {
    format!("{DLL_PREFIX}mooring{DLL_SUFFIX}")
}

/// This machine's .NET runtime identifier.
pub fn platform() -> String {
    let system = if cfg!(windows) { "win" } else { std::env::consts::OS };
    format!("{system}-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" })
}

/// The library for this machine.
pub fn for_host(profile: Profile) -> Result<PathBuf> {
    if profile == Profile::Release || std::env::var_os(IS_BUILT).is_none() {
        step(&format!("Building the native library ({})", profile.name()));
        cargo().arg("build").args(profile.arguments()).run_aside()?;
    }
    Ok(profile.library())
}

/// The library of another checkout, for this machine. Its builds stay in that checkout's own `target`.
pub fn of_checkout(root: &Path, profile: Profile) -> Result<PathBuf> {
    let target = root.join("target");
    let mut command = cargo();
    command.current_dir(root).args(["build", "--locked"]).args(profile.arguments());
    command.arg("--target-dir").arg(&target).run_aside()?;
    Ok(target.join(profile.name()).join(file_name()))
}

/// The library for this kind of machine. On Linux a release is linked against an old glibc, if one can be had.
pub fn for_shipping(profile: Profile) -> Result<PathBuf> {
    let sysroot = if profile == Profile::Release { tools::old_glibc()? } else { None };
    let Some(sysroot) = sysroot else { return for_host(profile) };
    step("Building the native library (release, for older systems)");
    cargo()
        .args(["rustc", "--lib"])
        .args(profile.arguments())
        .arg("--")
        .arg(format!("-Clink-arg=--sysroot={}", sysroot.display()))
        .arg(format!("-Lnative={}", sysroot.join("usr/lib64").display()))
        .run_aside()?;
    Ok(profile.library())
}

/// The Windows library, built on Linux.
pub fn for_windows(profile: Profile) -> Result<PathBuf> {
    step(&format!("Building the Windows library ({})", profile.name()));
    windows::cargo_build()?.args(profile.arguments()).run_aside()?;
    Ok(files::target().join(windows::TARGET).join(profile.name()).join("mooring.dll"))
}

/// The newest glibc 2.x whose symbols a Linux library asks for.
pub fn glibc_floor(library: &Path) -> Result<Option<u32>> {
    let contents = std::fs::read(library)?;
    let names = contents.split(|&byte| byte == 0).filter_map(|name| name.strip_prefix(b"GLIBC_2."));
    Ok(names.filter_map(|version| std::str::from_utf8(version).ok()?.split('.').next()?.parse().ok()).max())
}
