//! Mono, which gives real AppDomains where there is no .NET Framework.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::install;
use crate::process::which;

const REFERENCE_ASSEMBLIES: &str = "lib/mono/4.7.2-api";

/// The `mono` program; `None` on Windows, which runs net472 programs itself.
pub fn program() -> Result<Option<PathBuf>> {
    if cfg!(windows) {
        return Ok(None);
    }
    if let Some(mono) = installed() {
        return Ok(Some(mono));
    }
    if install::can_use_apt() || install::conda_program().is_none() {
        install::apt(&["mono-devel"])?;
    } else {
        install::once("mono", "Mono", |prefix| install::conda(prefix, &["mono"]))?;
    }
    installed().map(Some).context("Mono was installed, but `mono` is not on PATH")
}

fn installed() -> Option<PathBuf> {
    let own = install::installed("mono").map(|prefix| prefix.join("bin/mono"));
    own.or(which("mono")).filter(|mono| prefix(mono).join(REFERENCE_ASSEMBLIES).is_dir())
}

/// The folder that has Mono's `bin` and `lib`.
pub fn prefix(mono: &std::path::Path) -> PathBuf {
    mono.canonicalize().unwrap_or_default().ancestors().nth(2).map(PathBuf::from).unwrap_or_default()
}

/// Mono's net472 reference assemblies, when they are not where the build looks by default.
pub(super) fn own_reference_assemblies() -> Option<PathBuf> {
    Some(prefix(&installed()?).join(REFERENCE_ASSEMBLIES)).filter(|folder| !folder.starts_with("/usr/lib"))
}
