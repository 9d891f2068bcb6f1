//! One archive that runs everything on a Linux GPU machine that has no Rust, .NET or Mono.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{ensure, Context, Result};
use walkdir::WalkDir;

use crate::files;
use crate::managed::{self, Program, FRAMEWORK, MODERN};
use crate::native::{self, Profile};
use crate::package::consumers::{Consumers, Reference};
use crate::process::{step, Run};
use crate::tools::{mono, Tools};

const NAME: &str = "mooring-bundle";
const LIMIT: usize = 55 << 20;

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

pub fn write(profile: Profile, with_consumers: bool) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "a bundle can be made only on Linux");
    mono::set_up()?;
    let tools = Tools::for_building()?;
    let library = native::for_shipping(profile)?;
    managed::build_all(&tools, profile)?;

    let work = files::target().join("bundle");
    let staging = files::fresh(work.join("programs"))?.join(NAME);
    let root = files::root();
    files::copy_sources(&root, &staging)?;
    files::copy(&root.join("xtask/bundle/run"), &staging.join("run"))?;
    for program in
        [Program::all_under(&root.join("examples"))?, Program::all_under(&root.join("tests"))?].concat()
    {
        if program.folder().is_dir() {
            files::copy(&program.folder(), &staging.join(program.folder().strip_prefix(&root)?))?;
        }
    }
    if with_consumers {
        add_consumers(&tools, &library, &work.join("feed"), &staging.join("consumers"))?;
    }
    share_library(&library, &staging)?;

    step("Compressing");
    // xz streams can be joined, and so can tar archives once the first has lost its end marker.
    let archive = [runtimes(&tools, &work)?, compress(&work.join("programs"), "-3", true)?].concat();
    let megabytes = archive.len() as f64 / f64::from(1 << 20);
    ensure!(archive.len() < LIMIT, "the bundle has grown to {megabytes:.1} MiB");
    let path = files::target().join(format!("{NAME}.tar.xz"));
    fs::write(&path, archive)?;
    eprintln!("{megabytes:.1} MiB. On the GPU machine: tar -xf {NAME}.tar.xz && {NAME}/run");
    println!("{}", path.display());
    Ok(())
}

fn add_consumers(tools: &Tools, library: &Path, feed: &Path, into: &Path) -> Result<()> {
    crate::package::nuget(tools, &[(native::platform(), library.into())], feed)?;
    step("Building the package's consumers");
    let consumers = Consumers::create(tools, "bundle", Reference::Package(feed))?;
    let programs = [
        ("readme", consumers.readme()),
        ("modern", consumers.demo(MODERN)),
        ("framework", consumers.demo(FRAMEWORK)),
    ];
    for (name, program) in programs {
        consumers.build(tools, &program)?;
        files::copy(&program.folder(), &into.join(name))?;
    }
    Ok(())
}

/// Turns each program's copy of the library into a hard link, which tar stores once.
fn share_library(library: &Path, staging: &Path) -> Result<()> {
    let copies: Vec<PathBuf> =
        WalkDir::new(staging).into_iter().flatten().map(|entry| entry.into_path()).collect();
    let shared = staging.join(files::name(library));
    files::copy(library, &shared)?;
    for copy in copies.iter().filter(|path| path.file_name() == shared.file_name()) {
        fs::remove_file(copy)?;
        fs::hard_link(&shared, copy)?;
    }
    Ok(())
}

/// The compressed runtimes, which are most of the work and seldom change.
fn runtimes(tools: &Tools, work: &Path) -> Result<Vec<u8>> {
    let frameworks = files::children(&tools.dotnet_root.join("shared/Microsoft.NETCore.App"));
    let framework =
        frameworks.iter().rfind(|path| files::name(path).starts_with("10.")).context("no .NET 10 runtime")?;
    let mono = tools.mono.as_deref().context("no Mono")?;
    let mono_version = Command::new(mono).arg("--version").read()?;
    let contents = format!("{} {mono_version} {MONO_FILES:?}", files::name(framework));
    let (cache, key) = (work.join("runtimes.xz"), work.join("runtimes.txt"));
    if cache.exists() && files::read(&key).is_ok_and(|cached| cached == contents) {
        return Ok(fs::read(cache)?);
    }

    let staging = files::fresh(work.join("runtimes"))?;
    let into = staging.join(NAME).join("runtimes");
    let shared = framework.strip_prefix(&tools.dotnet_root)?;
    for part in [Path::new("dotnet"), Path::new("host"), shared] {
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

    let compressed = compress(&staging, "-6", false)?;
    fs::write(cache, &compressed)?;
    files::write(&key, &contents)?;
    fs::remove_dir_all(staging)?;
    Ok(compressed)
}

fn compress(parent: &Path, level: &str, is_last: bool) -> Result<Vec<u8>> {
    const END_MARKER: u64 = 1024;
    let tar = parent.with_extension("tar");
    Command::new("tar")
        .args(["--blocking-factor=1", "-cf"])
        .arg(&tar)
        .arg("-C")
        .arg(parent)
        .arg(NAME)
        .run_aside()?;
    if !is_last {
        let file = fs::File::options().write(true).open(&tar)?;
        file.set_len(file.metadata()?.len() - END_MARKER)?;
    }
    Command::new("xz").args([level, "--force", "--threads=0"]).arg(&tar).run_aside()?;
    Ok(fs::read(tar.with_extension("tar.xz"))?)
}
