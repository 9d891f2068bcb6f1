//! The linters that do not come with Rust or .NET.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::install;
use crate::process::which;

/// `ruff` or `mypy`.
pub fn python(linter: &str) -> Result<Command> {
    if let Some(program) = which(linter) {
        return Ok(Command::new(program));
    }
    let folder = install::once("linters", "ruff and mypy", |folder| {
        install::pip(folder, &["ruff==0.17.*", "mypy==2.5.*"])
    })?;
    let mut command = install::python()?;
    command.env("PYTHONPATH", folder).args(["-m", linter]);
    Ok(command)
}

/// `None` when it is not installed and there is no conda to install it with.
pub fn actionlint() -> Result<Option<PathBuf>> {
    if which("actionlint").is_some() || install::conda_program().is_none() {
        return Ok(which("actionlint"));
    }
    let prefix = install::once("actionlint", "actionlint", |prefix| {
        install::conda(prefix, &["--no-deps", "actionlint"])
    })?;
    Ok(Some(prefix.join("bin/actionlint")))
}
