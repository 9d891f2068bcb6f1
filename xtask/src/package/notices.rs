//! The licences of the crates that are linked into the native library.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::files;
use crate::process::{cargo, Run};
use crate::tools::windows;

const PREAMBLE: &str = "\
Mooring's native library contains Rust's standard library (MIT OR Apache-2.0) and the crates below.
The Windows build also contains the start-up code of mingw-w64, and GCC's unwinder under the GCC Runtime
Library Exception. No NVIDIA software is included.
";

pub fn text() -> Result<String> {
    let tree = cargo()
        .args(["tree", "--package", "mooring", "--edges", "normal,no-proc-macro", "--prefix", "none"])
        .args(["--target", "x86_64-unknown-linux-gnu", "--target", windows::TARGET, "--format", "{p}|{l}|"])
        .read()?;
    let crates: BTreeSet<(&str, &str)> = tree
        .lines()
        .filter_map(|line| {
            line.split_once('|').and_then(|(name, rest)| Some((name, rest.split_once('|')?.0)))
        })
        .filter(|(name, _)| !name.starts_with("mooring"))
        .collect();

    let mut notices = format!("{PREAMBLE}\n");
    let mut users = BTreeMap::<String, Vec<&str>>::new();
    for (name, licence) in crates {
        writeln!(notices, "{name}: {licence}")?;
        for path in files::children(&source_of(name)?) {
            let file = files::name(&path).to_uppercase();
            if path.is_file() && ["LICEN", "COPYRIGHT", "NOTICE"].iter().any(|start| file.starts_with(start))
            {
                users.entry(files::read(&path)?.trim().to_string()).or_default().push(name);
            }
        }
    }
    for (licence, names) in users {
        writeln!(notices, "\n{}\n{}\n\n{licence}", "=".repeat(80), names.join(", "))?;
    }
    Ok(notices)
}

/// Where cargo has unpacked a crate, given as `name v1.2.3`.
fn source_of(name: &str) -> Result<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.unwrap_or(std::env::home_dir().unwrap_or_default().join(".cargo"));
    let registries = files::children(&home.join("registry/src"));
    let mut folders = registries.iter().map(|registry| registry.join(name.replace(" v", "-")));
    folders.find(|folder| folder.is_dir()).with_context(|| format!("cannot find the source of {name}"))
}
