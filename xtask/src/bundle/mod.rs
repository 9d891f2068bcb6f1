//! One archive that runs everything on a Linux GPU machine that has no Rust, .NET or Mono.

mod runtimes;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{bail, ensure, Result};
use walkdir::WalkDir;

use crate::managed::{self, Program, FRAMEWORK, MODERN};
use crate::native::{self, Profile};
use crate::package::consumers::{Consumers, Reference};
use crate::previous::Previous;
use crate::process::{step, Run};
use crate::tools::{mono, Tools};
use crate::{compat, files};

const NAME: &str = "mooring-bundle";
const LIMIT: usize = 57 << 20;

/// Which build goes in, and which of the optional parts.
pub struct Options {
    profile: Profile,
    consumers: bool,
    net8: bool,
    release: bool,
    hosting: bool,
}

impl Options {
    pub fn parse(words: &[&str]) -> Result<Self> {
        let mut options =
            Self { profile: Profile::Release, consumers: true, net8: true, release: true, hosting: false };
        for &word in words {
            match word {
                "--debug" => options.profile = Profile::Debug,
                "--hosting" => options.hosting = true,
                "--no-consumers" => options.consumers = false,
                "--no-net8" => options.net8 = false,
                "--no-release" => options.release = false,
                _ => bail!("`{word}` is not an option of `bundle`; `cargo xtask help` lists them"),
            }
        }
        Ok(options)
    }
}

pub fn write(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "a bundle can be made only on Linux");
    let profile = options.profile;
    let release = options.release.then(Previous::export).transpose()?;
    mono::set_up()?;
    let mut tools = Tools::for_building()?;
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
    if options.consumers {
        add_consumers(&tools, &library, profile, &work.join("feed"), &staging.join("consumers"))?;
    }
    if let Some(release) = &release {
        for framework in compat::FRAMEWORKS {
            let suite = release.suite(&tools, framework, &library)?;
            files::copy(&suite.folder(), &staging.join("previous/suite").join(framework))?;
        }
    }
    share_library(&library, &staging)?;
    // This comes after the sharing, because it keeps the release's own library.
    if let Some(release) = &release {
        files::copy(&release.bench(&tools, profile)?.folder(), &staging.join("previous/bench"))?;
    }
    share_copies(&staging)?;

    step("Compressing");
    // xz streams can be joined, and so can tar archives once the first has lost its end marker.
    let mut archive = runtimes::modern_and_mono(&tools, &work)?;
    if options.hosting {
        tools = tools.with_aspnet()?;
        archive.extend(runtimes::aspnet(&tools, &work)?);
    }
    if options.net8 {
        archive.extend(runtimes::net8(&tools.with_net8()?, &work)?);
    }
    // The dictionary spans all the programs, so that both targets' assemblies share the algorithms' kernels.
    archive.extend(compress(&work.join("programs"), "--lzma2=preset=6,dict=64MiB", true)?);
    let megabytes = archive.len() as f64 / f64::from(1 << 20);
    ensure!(archive.len() < LIMIT, "the bundle has grown to {megabytes:.1} MiB; `--no-net8` makes room");
    let path = files::target().join(format!("{NAME}.tar.xz"));
    fs::write(&path, archive)?;
    eprintln!("{megabytes:.1} MiB. On the GPU machine: tar -xf {NAME}.tar.xz && {NAME}/run");
    println!("{}", path.display());
    Ok(())
}

fn add_consumers(tools: &Tools, library: &Path, profile: Profile, feed: &Path, into: &Path) -> Result<()> {
    crate::package::nuget(tools, &[(native::platform(), library.into())], profile, feed)?;
    step("Building the package's consumers");
    let consumers = Consumers::create(tools, "bundle", Reference::Package(feed))?;
    let programs = [
        ("readme", consumers.readme()),
        ("typed", consumers.typed(MODERN)),
        ("pricer", consumers.pricer()),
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

/// The same for the copies of every other large file.
fn share_copies(staging: &Path) -> Result<()> {
    const LARGE: u64 = 100_000;
    let mut firsts = HashMap::<Vec<u8>, PathBuf>::new();
    let entries: Vec<_> = WalkDir::new(staging).into_iter().collect::<Result<_, _>>()?;
    for entry in entries {
        if entry.file_type().is_file() && entry.metadata()?.len() >= LARGE {
            let copy = entry.into_path();
            let first = firsts.entry(fs::read(&copy)?).or_insert_with(|| copy.clone());
            if *first != copy {
                fs::remove_file(&copy)?;
                fs::hard_link(first, copy)?;
            }
        }
    }
    Ok(())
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
