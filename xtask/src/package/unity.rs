//! The tarball for Unity's package manager.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::Native;
use crate::files::{self, VERSION};
use crate::managed::{Program, ALGORITHMS, LIBRARY};
use crate::process::Run;

/// Writes the tarball into `folder`. The managed libraries and the generator must have been built.
pub fn pack(natives: &[Native], folder: &Path) -> Result<PathBuf> {
    let staging = files::fresh(folder.join("unity"))?;
    let package = staging.join("package");
    files::copy_sources(&files::root().join("unity"), &package)?;
    let manifest = package.join("package.json");
    files::write(&manifest, &files::read(&manifest)?.replace("{version}", VERSION))?;
    super::add_licences(&package)?;
    // Unity ignores a folder whose name ends so.
    super::add_generator(&package.join("Tools~"))?;

    for assembly in [LIBRARY, ALGORITHMS].map(|project| Program::new(project, "netstandard2.0").assembly()) {
        for file in [assembly.with_extension("xml"), assembly] {
            files::copy(&file, &package.join("Runtime").join(files::name(&file)))?;
        }
    }
    for (platform, library) in natives.iter().filter(|(platform, _)| platform.ends_with("-x64")) {
        files::copy(library, &package.join("Runtime").join(platform).join(files::name(library)))?;
    }
    describe(&package, "")?;

    let tarball = folder.join(format!("dev.mooring.cuda-{VERSION}.tgz"));
    Command::new("tar").arg("-czf").arg(&tarball).arg("-C").arg(&staging).arg("package").run_aside()?;
    std::fs::remove_dir_all(staging)?;
    Ok(tarball)
}

/// Gives each asset the `.meta` file without which Unity ignores it in a package.
fn describe(folder: &Path, prefix: &str) -> Result<()> {
    for path in files::children(folder).iter().filter(|path| !files::name(path).ends_with('~')) {
        let asset = format!("{prefix}/{}", files::name(path));
        let importer = match files::name(path).as_str() {
            _ if path.is_dir() => "folderAsset: yes\nDefaultImporter:\n  userData:\n".to_string(),
            "Mooring.Cuda.dll" | "Mooring.Cuda.Algorithms.dll" => plugin("AnyOS", &["Win64", "Linux64"]),
            "mooring.dll" => plugin("Windows", &["Win64"]),
            "libmooring.so" => plugin("Linux", &["Linux64"]),
            "package.json" => "PackageManifestImporter:\n  userData:\n".to_string(),
            _ => "TextScriptImporter:\n  userData:\n".to_string(),
        };
        let meta = format!("fileFormatVersion: 2\nguid: {:032x}\n{importer}", guid(&asset));
        files::write(&folder.join(files::name(path) + ".meta"), &meta)?;
        describe(path, &asset)?;
    }
    Ok(())
}

/// Enables a plug-in for the editor on `system`, and for these players.
fn plugin(system: &str, players: &[&str]) -> String {
    let entry = |platform: &str, enabled: u8, settings: &str| {
        format!("  - first:\n      {platform}\n    second:\n      enabled: {enabled}\n      settings: {settings}\n")
    };
    let mut importer = "PluginImporter:\n  serializedVersion: 2\n  platformData:\n".to_string();
    importer += &entry("Any:", 0, "{}");
    importer +=
        &entry("Editor: Editor", 1, &format!("{{CPU: x86_64, DefaultValueInitialized: true, OS: {system}}}"));
    for player in players {
        importer += &entry(&format!("Standalone: {player}"), 1, "{CPU: x86_64}");
    }
    importer
}

/// FNV-1a. Projects refer to assets by these, so they must be the same in every release.
fn guid(asset: &str) -> u128 {
    let bytes = "dev.mooring.cuda".bytes().chain(asset.bytes());
    bytes.fold(0x6c62272e07bb014262b821756295c58d, |hash, byte| {
        (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b)
    })
}
