//! The package managers that set-up can use.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{bail, Context, Result};

use crate::files;
use crate::process::{step, which, Run};

/// Whether [`once`] has filled this folder of `.tools`.
pub fn installed(name: &str) -> Option<PathBuf> {
    let folder = super::folder(name);
    folder.join(".complete").exists().then_some(folder)
}

/// Fills a folder of `.tools`, unless that has been done. An interrupted attempt starts over.
pub fn once(name: &str, what: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    if let Some(folder) = installed(name) {
        return Ok(folder);
    }
    step(&format!("Installing {what} into .tools/{name}"));
    let folder = files::fresh(super::folder(name))?;
    // Conda refuses a folder that it did not make.
    std::fs::remove_dir(&folder)?;
    fill(&folder).with_context(|| format!("cannot install {what}"))?;
    files::write(&folder.join(".complete"), "")?;
    Ok(folder)
}

pub fn conda_program() -> Option<PathBuf> {
    ["micromamba", "mamba", "conda"].into_iter().find_map(which)
}

/// Creates a conda-forge environment. `arguments` are the packages, and any options.
pub fn conda(prefix: &Path, arguments: &[&str]) -> Result<()> {
    let program = conda_program().context("this needs micromamba, mamba or conda on PATH")?;
    Command::new(program)
        .args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(prefix)
        .args(arguments)
        .run_aside()
}

pub fn python() -> Result<Command> {
    let names = if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] };
    if let Some(program) = names.into_iter().find_map(which) {
        return Ok(Command::new(program));
    }
    conda_program().context("this needs conda or Python: run `sudo apt-get install python3-pip`")?;
    let prefix = once("python", "Python", |prefix| conda(prefix, &["python=3.12", "pip"]))?;
    Ok(Command::new(prefix.join(if cfg!(windows) { "python" } else { "bin/python" })))
}

/// Unpacks wheels into `folder`.
pub fn pip(folder: &Path, requirements: &[&str]) -> Result<()> {
    python()?
        .args(["-m", "pip", "install", "--only-binary=:all:", "--target"])
        .arg(folder)
        .args(requirements)
        .run_aside()
}

/// Whether system packages can be installed without asking for a password.
pub fn can_use_apt() -> bool {
    which("apt-get").is_some() && Command::new("id").arg("-u").read().is_ok_and(|id| id.trim() == "0")
}

/// Installs system packages, or fails with the command that would.
pub fn apt(packages: &[&str]) -> Result<()> {
    let list = packages.join(" ");
    if !can_use_apt() {
        bail!("a system package is missing. On Debian or Ubuntu, run `sudo apt-get install {list}`");
    }
    step(&format!("Installing {list}"));
    Command::new("apt-get").args(["update", "-qq"]).run_aside()?;
    Command::new("apt-get")
        .args(["install", "-qq", "--yes", "--no-install-recommends"])
        .args(packages)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run_aside()
}

/// Whether the system's loader knows a library whose name starts with `prefix`.
pub fn system_has_library(prefix: &str) -> bool {
    let known = Command::new(which("ldconfig").unwrap_or("/sbin/ldconfig".into())).arg("-p").read();
    known.is_ok_and(|known| known.lines().any(|line| line.trim_start().starts_with(prefix)))
}

/// Whether `folder` has a file whose name starts with `prefix`.
pub fn holds(folder: &Path, prefix: &str) -> bool {
    files::children(folder).iter().any(|path| files::name(path).starts_with(prefix))
}
