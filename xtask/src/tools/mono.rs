//! Mono, which gives real AppDomains where there is no .NET Framework.

use std::path::{Path, PathBuf};

use anyhow::{ensure, Result};

use super::install;
use crate::process::which;

const REFERENCE_ASSEMBLIES: &str = "lib/mono/4.7.2-api";

pub fn set_up() -> Result<()> {
    if cfg!(windows) || installed().is_some() {
        return Ok(());
    }
    if install::can_use_apt() || install::conda_program().is_none() {
        install::apt(&["mono-devel"])?;
    } else {
        install::once("mono", "Mono", |prefix| install::conda(prefix, &["mono"]))?;
    }
    ensure!(installed().is_some(), "Mono was installed, but `mono` is not on PATH");
    Ok(())
}

pub(super) fn installed() -> Option<PathBuf> {
    let own = install::installed("mono").map(|prefix| prefix.join("bin/mono"));
    own.or(which("mono")).filter(|mono| !cfg!(windows) && references(mono).is_dir())
}

/// The folder that has Mono's `bin` and `lib`.
pub fn prefix(mono: &Path) -> PathBuf {
    mono.canonicalize().unwrap_or_default().ancestors().nth(2).map(PathBuf::from).unwrap_or_default()
}

/// Mono's net472 reference assemblies.
pub(super) fn references(mono: &Path) -> PathBuf {
    prefix(mono).join(REFERENCE_ASSEMBLIES)
}
