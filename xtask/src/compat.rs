//! Runs the last release's assembly and C# suite, unchanged, against this native library.
//!
//! A process keeps the first native library that it loads, so an old plug-in must work with a newer one.

use std::process::Command;

use anyhow::{ensure, Result};

use crate::files;
use crate::managed::{Program, FRAMEWORK, MODERN};
use crate::native::{self, Profile};
use crate::previous::{self, Previous};
use crate::process::{step, Run};
use crate::tools::Tools;

/// The frameworks that the release's suite is built for.
pub const FRAMEWORKS: [&str; 2] = [MODERN, FRAMEWORK];

/// Names the tests that are left out, each as `Class.Method: reason`. The bundle's `run` reads it too.
const CORRECTED: &str = "tests/compat/corrected.txt";

/// Runs the tests whose names contain one of `filters`, or all.
pub fn run(filters: &[&str]) -> Result<()> {
    let release = Previous::export()?;
    let tools = Tools::with_framework()?;
    let library = native::for_host(Profile::Debug)?;
    let suites = FRAMEWORKS.map(|framework| release.suite(&tools, framework, &library));
    let suites = suites.into_iter().collect::<Result<Vec<_>>>()?;
    let corrected = corrected(&tools, &suites)?;

    let (mut count, mut failed) = (0, Vec::new());
    for suite in &suites {
        step(&format!("Running the suite of release {} for {}", previous::VERSION, suite.framework));
        let listed = runner(&tools, suite).arg("--list").args(filters).read()?;
        let is_corrected = |test: &&str| corrected.iter().any(|(name, _)| name == test);
        let tests: Vec<&str> = listed.lines().filter(|test| !is_corrected(test)).collect();
        count += tests.len();
        // With no name at all, the runner would run everything.
        if !tests.is_empty() && !runner(&tools, suite).arg("--exact").args(tests).status()?.success() {
            failed.push(suite.framework);
        }
    }
    for (name, reason) in corrected {
        println!("left out {name}: {reason}");
    }
    ensure!(count > 0, "no other test matches {}", filters.join(" or "));
    ensure!(
        failed.is_empty(),
        "the suite of release {} fails for {}. If a test holds a fault that was corrected, name it in {CORRECTED}",
        previous::VERSION,
        failed.join(" and ")
    );
    Ok(())
}

fn corrected(tools: &Tools, suites: &[Program]) -> Result<Vec<(String, String)>> {
    let known = suites.iter().map(|suite| runner(tools, suite).arg("--list").read());
    let known = known.collect::<Result<String>>()?;
    let text = files::read(&files::root().join(CORRECTED))?;
    let mut entries = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, reason) = line.split_once(": ").unwrap_or((line, ""));
        ensure!(known.lines().any(|test| test == name), "{CORRECTED}: the release has no test {name}");
        ensure!(!reason.is_empty(), "{CORRECTED}: {name} has no reason");
        entries.push((name.into(), reason.into()));
    }
    Ok(entries)
}

fn runner(tools: &Tools, suite: &Program) -> Command {
    let mut command = suite.command(tools);
    command.env("MOORING_DEVICE", std::env::var_os("MOORING_DEVICE").unwrap_or("emulator".into()));
    // Without this, Mono can abort in the release's exit test, as docs/survival.md says.
    command.env("MONO_THREADS_SUSPEND", "preemptive").current_dir(std::env::temp_dir());
    // Each class gets a process, because some of the release's tests count what earlier ones left on other devices.
    command.args(["--jobs", "2"]);
    command
}
