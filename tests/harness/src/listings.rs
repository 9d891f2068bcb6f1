//! Holds the public C# API and the C ABI to the committed listings, one declaration a line.

use std::collections::BTreeSet;

use anyhow::{ensure, Result};
use libtest_mimic::Trial;
use regex::Regex;
use xtask::files;
use xtask::managed::{Program, ALGORITHMS, HOSTING, LIBRARY, MODERN};
use xtask::process::Run;

use crate::{trial, Built};

pub fn trials(built: &'static Built) -> [Trial; 5] {
    [
        trial("listing::public_api_is_as_listed", || hold_to("api.txt", marked_api(built, LIBRARY)?)),
        trial("listing::algorithms_api_is_as_listed", || {
            hold_to("algorithms.txt", marked_api(built, ALGORITHMS)?)
        }),
        trial("listing::net8_has_all_that_netstandard_has", || {
            for project in [LIBRARY, ALGORITHMS] {
                let lacking = &api(built, project, "netstandard2.0")? - &api(built, project, "net8.0")?;
                ensure!(
                    lacking.is_empty(),
                    "libraries built for netstandard2.0 would fail on net8.0, which lacks {lacking:#?}"
                );
            }
            Ok(())
        }),
        trial("listing::hosting_api_is_as_listed", || hold_to("hosting.txt", api(built, HOSTING, "net8.0")?)),
        trial("listing::c_abi_is_as_listed", || hold_to("abi.txt", abi()?)),
    ]
}

/// The API on .NET 8, with a mark on what netstandard2.0 lacks.
fn marked_api(built: &Built, project: &str) -> Result<BTreeSet<String>> {
    let portable = api(built, project, "netstandard2.0")?;
    let mark = |line: String| if portable.contains(&line) { line } else { format!("{line} [net8.0]") };
    Ok(api(built, project, "net8.0")?.into_iter().map(mark).collect())
}

fn api(built: &Built, project: &str, framework: &'static str) -> Result<BTreeSet<String>> {
    let lister = Program::new("tests/PublicApi/PublicApi.csproj", MODERN);
    let listing = built.command(&lister).arg(Program::new(project, framework).assembly()).read()?;
    Ok(listing.lines().map(String::from).collect())
}

/// The header's declarations. A field has its position and a variant its value, so that growth only adds lines.
fn abi() -> Result<BTreeSet<String>> {
    let header = files::read(&files::root().join("bindings/mooring.h"))?;
    let opening = Regex::new(r"^typedef (struct|enum|union) (\w+) \{")?;
    let mut declarations = BTreeSet::new();
    let mut inside = None;
    for line in header.lines().map(str::trim) {
        if let Some((_, [kind, name])) = opening.captures(line).map(|found| found.extract()) {
            inside = Some((kind, name, 0));
        } else if line.starts_with('}') {
            inside = None;
        } else if !line.starts_with("//") && line.ends_with([';', ','])
            || line.starts_with("#define MOORING_")
        {
            declarations.insert(match &mut inside {
                Some(("enum", name, _)) => format!("enum {name}: {line}"),
                Some((kind, name, position)) => {
                    *position += 1;
                    format!("{kind} {name}, field {position:02}: {line}")
                }
                None => line.to_string(),
            });
        }
    }
    Ok(declarations)
}

fn hold_to(listing: &str, actual: BTreeSet<String>) -> Result<()> {
    let path = files::root().join("tests/listings").join(listing);
    if std::env::var_os("MOORING_ACCEPT").is_some() {
        return files::write(&path, &actual.iter().map(|line| format!("{line}\n")).collect::<String>())
            .map(drop);
    }
    let listed: BTreeSet<String> = files::read(&path)?.lines().map(String::from).collect();
    let (gone, new) = (&listed - &actual, &actual - &listed);
    ensure!(gone.is_empty(), "this breaks existing users. Gone or changed: {gone:#?}\nNew: {new:#?}");
    ensure!(
        new.is_empty(),
        "these would be public for good. If that is meant, run `cargo xtask accept`: {new:#?}"
    );
    Ok(())
}
