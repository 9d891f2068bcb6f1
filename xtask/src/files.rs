//! Where things are in the checkout, and file operations whose errors name the path.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The checkout: the nearest one around the working directory, else the one this was built from.
pub fn root() -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let built = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut folders = here.ancestors().chain(built.ancestors());
    folders.find(|folder| folder.join("dotnet/Mooring.snk").is_file()).unwrap_or(built).to_path_buf()
}

pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The source files under `folder`, in a fixed order, without build output or hidden folders.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let is_source = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') || ["bin", "obj", "target", "__pycache__"].contains(&&*name))
    };
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_source).flatten();
    entries.filter(|entry| entry.path().is_file()).map(|entry| entry.into_path()).collect()
}

/// The [`sources`] with this extension.
pub fn under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    sources(folder)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// What `folder` holds directly, in order; nothing if it does not exist.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name();
    entries.into_iter().flatten().map(|entry| entry.into_path()).collect()
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes `text` unless the file holds it already, so that nothing is rebuilt in vain. Says whether it wrote.
pub fn write(path: &Path, text: &str) -> Result<bool> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(false);
    }
    make_parent(path)?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(true)
}

/// Copies a file, or a folder with all it holds. Links are followed.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        return children(from).iter().try_for_each(|child| copy(child, &to.join(name(child))));
    }
    make_parent(to)?;
    fs::copy(from, to).with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))?;
    Ok(())
}

/// Copies the [`sources`] of `from`.
pub fn copy_sources(from: &Path, to: &Path) -> Result<()> {
    sources(from).iter().try_for_each(|path| copy(path, &to.join(path.strip_prefix(from)?)))
}

/// Makes `folder` exist and be empty.
pub fn fresh(folder: PathBuf) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot empty {}", folder.display()))?;
    }
    make_folder(&folder)?;
    Ok(folder)
}

pub fn make_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), make_folder)
}
