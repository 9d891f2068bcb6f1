//! The bundle's runtimes. Compressing them is most of the work and they seldom change, so the results are kept.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{compress, NAME};
use crate::files;
use crate::process::Run;
use crate::tools::{mono, Tools, ASPNET_RUNTIMES, RUNTIMES};

/// What Mono needs to run the suite, under its prefix.
const MONO_FILES: &[&str] = &[
    "bin/mono",
    "lib/libmono-native.so",
    "lib/libMonoPosixHelper.so",
    "lib/mono/4.5/Facades",
    "lib/mono/4.5/I18N.dll",
    "lib/mono/4.5/I18N.West.dll",
    "lib/mono/4.5/Mono.Security.dll",
    "lib/mono/4.5/mscorlib.dll",
    "lib/mono/4.5/System.dll",
    "lib/mono/4.5/System.Configuration.dll",
    "lib/mono/4.5/System.Core.dll",
    "lib/mono/4.5/System.IO.Compression.dll",
    "lib/mono/4.5/System.Numerics.dll",
    "lib/mono/4.5/System.Runtime.Serialization.dll",
    "lib/mono/4.5/System.Xml.dll",
];

/// How the names start of .NET 8's large files that the suite does not load. With them the bundle is too large.
const NOT_OF_NET8: &[&str] = &[
    "Microsoft.CSharp",
    "Microsoft.VisualBasic",
    "System.Data",
    "System.Linq.Parallel",
    "System.Net.Http",
    "System.Net.Mail",
    "System.Net.Quic",
    "System.Net.Requests",
    "System.Net.Security",
    "System.Private.DataContractSerialization",
    "System.Private.Xml",
    "System.Threading.Tasks.Dataflow",
    "System.Transactions",
    "libclrgc",
    "libcoreclrtraceptprovider",
    "libmscor",
];

/// The same for ASP.NET Core, and the hosting package's tests.
const NOT_OF_ASPNET: &[&str] = &[
    "Microsoft.AspNetCore.Components",
    "Microsoft.AspNetCore.DataProtection",
    "Microsoft.AspNetCore.Identity",
    "Microsoft.AspNetCore.Mvc",
    "Microsoft.AspNetCore.Razor",
    "Microsoft.AspNetCore.Server.HttpSys",
    "Microsoft.AspNetCore.SignalR",
    "Microsoft.Extensions.Identity",
    "System.Security.Cryptography",
];

pub fn modern_and_mono(tools: &Tools, work: &Path) -> Result<Vec<u8>> {
    let framework = newest(&tools.dotnet_root.join(RUNTIMES), 10)?;
    let mono = tools.mono.as_deref().context("no Mono")?;
    let mono_version = Command::new(mono).arg("--version").read()?;
    let contents = format!("{} {mono_version} {MONO_FILES:?}", files::name(&framework));
    kept(work.join("runtimes"), &contents, |into| {
        for part in [Path::new("dotnet"), Path::new("host"), framework.strip_prefix(&tools.dotnet_root)?] {
            files::copy(&tools.dotnet_root.join(part), &into.join("dotnet").join(part))?;
        }
        let prefix = mono::prefix(mono);
        for part in MONO_FILES.iter().filter(|part| prefix.join(part).exists()) {
            files::copy(&prefix.join(part), &into.join("mono").join(part))?;
        }
        let settings = Some(prefix.join("etc/mono")).filter(|own| own.is_dir()).unwrap_or("/etc/mono".into());
        for part in ["config", "4.5/machine.config"] {
            files::copy(&settings.join(part), &into.join("mono/etc/mono").join(part))?;
        }
        Ok(())
    })
}

/// It goes beside .NET 10, whose `dotnet` starts either.
pub fn net8(tools: &Tools, work: &Path) -> Result<Vec<u8>> {
    without(NOT_OF_NET8, &newest(&tools.net8_root.join(RUNTIMES), 8)?, RUNTIMES, work.join("net8"))
}

/// It runs on the bundle's .NET 10.
pub fn aspnet(tools: &Tools, work: &Path) -> Result<Vec<u8>> {
    let framework = newest(&tools.aspnet_root.join(ASPNET_RUNTIMES), 10)?;
    without(NOT_OF_ASPNET, &framework, ASPNET_RUNTIMES, work.join("aspnet"))
}

/// A framework less its `unneeded` files, in the folder `place` of the bundle's .NET.
fn without(unneeded: &[&str], framework: &Path, place: &str, staging: PathBuf) -> Result<Vec<u8>> {
    let version = files::name(framework);
    kept(staging, &format!("{version} {unneeded:?}"), |into| {
        for file in files::children(framework) {
            let name = files::name(&file);
            if !unneeded.iter().any(|start| name.starts_with(start)) {
                files::copy(&file, &into.join("dotnet").join(place).join(&version).join(name))?;
            }
        }
        Ok(())
    })
}

fn newest(versions: &Path, major: u32) -> Result<PathBuf> {
    let mut frameworks = files::children(versions).into_iter();
    let found = frameworks.rfind(|path| files::name(path).starts_with(&format!("{major}.")));
    found.with_context(|| format!("{} has no version {major}", versions.display()))
}

/// Compresses what `fill` puts in the bundle's `runtimes` folder, unless that has been done for these `contents`.
fn kept(staging: PathBuf, contents: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<Vec<u8>> {
    let (cache, key) = (staging.with_extension("xz"), staging.with_extension("txt"));
    if cache.exists() && files::read(&key).is_ok_and(|cached| cached == contents) {
        return Ok(fs::read(cache)?);
    }
    let staging = files::fresh(staging)?;
    fill(&staging.join(NAME).join("runtimes"))?;
    let compressed = compress(&staging, "-6", false)?;
    fs::write(cache, &compressed)?;
    files::write(&key, contents)?;
    fs::remove_dir_all(staging)?;
    Ok(compressed)
}
