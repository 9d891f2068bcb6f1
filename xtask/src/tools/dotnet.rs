//! The .NET SDK, ASP.NET Core's runtime, and .NET 8's runtime and reference packs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::install;
use crate::files;
use crate::process::{which, Run};

/// Where a conda environment keeps the SDK.
const IN_CONDA: &str = if cfg!(windows) { "dotnet" } else { "lib/dotnet" };

/// The root of an installation that has SDK 10.
pub fn sdk() -> Result<PathBuf> {
    let on_path = || Some(resolve_links(which("dotnet")?).parent()?.to_path_buf());
    let mut candidates = env::var_os("DOTNET_ROOT").map(PathBuf::from).into_iter().chain(on_path());
    if let Some(root) = candidates.find(|root| install::holds(&root.join("sdk"), "10.")) {
        return Ok(root);
    }
    let prefix = install::once("dotnet", "the .NET 10 SDK", |prefix| match install::conda_program() {
        Some(_) => install::conda(prefix, &["dotnet-sdk=10"]),
        None => run_install_script(&prefix.join(IN_CONDA), &["-Channel", "10.0"]),
    })?;
    Ok(prefix.join(IN_CONDA))
}

/// Where an installation keeps its runtimes, each in a folder named for its version.
pub const RUNTIMES: &str = "shared/Microsoft.NETCore.App";

/// The root of an installation that has the .NET 8 runtime: the SDK's, if that does.
pub fn net8_runtime(sdk: &Path) -> Result<PathBuf> {
    if install::holds(&sdk.join(RUNTIMES), "8.") {
        return Ok(sdk.into());
    }
    let prefix = install::once("dotnet-8", "the .NET 8 runtime", |prefix| match install::conda_program() {
        Some(_) => install::conda(prefix, &["dotnet-runtime=8"]),
        None => run_install_script(&prefix.join(IN_CONDA), &["-Channel", "8.0", "-Runtime", "dotnet"]),
    })?;
    Ok(prefix.join(IN_CONDA))
}

/// Where an installation keeps ASP.NET Core's runtimes.
pub const ASPNET_RUNTIMES: &str = "shared/Microsoft.AspNetCore.App";

/// The root of an installation that has ASP.NET Core 10. Microsoft's SDK does, and conda-forge's does not.
pub fn aspnet_runtime(sdk: &Path) -> Result<PathBuf> {
    if install::holds(&sdk.join(ASPNET_RUNTIMES), "10.") {
        return Ok(sdk.into());
    }
    let prefix = install::once("aspnet", "ASP.NET Core 10", |prefix| match install::conda_program() {
        Some(_) => install::conda(prefix, &["dotnet-aspnetcore=10"]),
        None => run_install_script(&prefix.join(IN_CONDA), &["-Channel", "10.0", "-Runtime", "aspnetcore"]),
    })?;
    Ok(prefix.join(IN_CONDA))
}

fn resolve_links(path: PathBuf) -> PathBuf {
    // On Windows this would give a `\\?\` path, which MSBuild cannot use.
    if cfg!(windows) {
        return path;
    }
    path.canonicalize().unwrap_or(path)
}

fn run_install_script(root: &Path, product: &[&str]) -> Result<()> {
    let (script, shell, options): (_, _, &[_]) = if cfg!(windows) {
        ("dotnet-install.ps1", "powershell", &["-ExecutionPolicy", "Bypass", "-File"])
    } else {
        ("dotnet-install.sh", "bash", &[])
    };
    let saved = root.join(script);
    Command::new("curl")
        .args(["--fail", "--location", "--create-dirs", &format!("https://dot.net/v1/{script}"), "--output"])
        .arg(&saved)
        .run_aside()
        .context(
            "install it yourself, for example with `sudo apt-get install dotnet-sdk-10.0 dotnet-runtime-8.0`",
        )?;
    Command::new(shell)
        .args(options)
        .arg(saved)
        .args(product)
        .args(["-NoPath", "-InstallDir"])
        .arg(root)
        .run_aside()
}

/// The folder that lets a build do without a NuGet feed; `None` leaves the packs to NuGet.
pub fn net8_packs() -> Result<Option<PathBuf>> {
    const PACKS: [&str; 2] = ["Microsoft.NETCore.App.Ref", "Microsoft.AspNetCore.App.Ref"];
    let named = env::var_os("MOORING_NET8_PACKS").map(PathBuf::from);
    let mut candidates = named.into_iter().chain(install::installed("net8-packs"));
    if let Some(packs) = candidates.find(|packs| PACKS.iter().all(|pack| packs.join(pack).is_dir())) {
        return Ok(Some(packs));
    }
    let cache = env::home_dir().unwrap_or_default().join(".nuget/packages");
    let is_cached = PACKS.iter().all(|pack| install::holds(&cache.join(pack.to_lowercase()), "8."));
    if is_cached || install::conda_program().is_none() {
        return Ok(None);
    }
    if let Some(lacking) = install::installed("net8-packs") {
        files::fresh(lacking)?;
    }
    let packs = install::once("net8-packs", ".NET 8's reference packs", |packs| {
        let sdk = packs.join("sdk");
        install::conda(&sdk, &["--no-deps", "dotnet-sdk=8"])?;
        for pack in PACKS {
            files::copy(&sdk.join(IN_CONDA).join("packs").join(pack), &packs.join(pack))?;
        }
        Ok(std::fs::remove_dir_all(sdk)?)
    })?;
    Ok(Some(packs))
}

/// .NET on Linux refuses to start without ICU, unless it is told to do without cultures.
pub fn globalization(root: &Path) -> Vec<(&'static str, OsString)> {
    let from_conda = root.parent().is_some_and(|lib| install::holds(lib, "libicuuc"));
    if !cfg!(target_os = "linux") || from_conda || install::system_has_library("libicuuc") {
        return Vec::new();
    }
    vec![
        ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1".into()),
        ("DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY", "0".into()),
    ]
}
