//! Lists and runs everything that needs .NET as tests of `cargo test`.
//!
//! They use the device that `MOORING_DEVICE` names, or else the emulator. With `MOORING_WINE=1`, which
//! `cargo xtask test --windows` sets, the Windows tests run in their place.

mod figures;
mod hosts;
mod kernels;
mod listings;
mod manual;
mod nvrtc;
mod package;
mod suite;
mod windows;

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{ensure, Result};
use libtest_mimic::{Arguments, Completion, Trial};
use xtask::files;
use xtask::managed::{self, Program, BENCH, FRAMEWORKS, HOSTING_SUITE, MODERN, SUITE};
use xtask::native::{self, Profile};
use xtask::process::Run;
use xtask::tools::Tools;

/// Long classes that test the native library, which is the same in every run of the suite. Only a soak repeats them.
const LONG: [&str; 5] =
    ["FailingWorkerTests", "GrowthTests", "LargeModuleTests", "ModuleSymbolTests", "StormTests"];

/// The tools, once everything in the checkout is built.
pub struct Built {
    pub tools: Tools,
    pub library: PathBuf,
}

impl Built {
    pub fn command(&self, program: &Program) -> Command {
        on_test_device(program.command(&self.tools))
    }
}

pub fn on_test_device(mut command: Command) -> Command {
    command.env("MOORING_DEVICE", std::env::var_os("MOORING_DEVICE").unwrap_or("emulator".into()));
    command.current_dir(std::env::temp_dir());
    command
}

/// Puts every instance of a program in a worker.
pub fn in_workers(mut command: Command) -> Command {
    command.env("MOORING_TEST_WORKER", "suite");
    command
}

fn is_soak() -> bool {
    std::env::var_os("MOORING_SOAK").is_some_and(|value| value == "1")
}

pub fn trial(name: &str, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
}

fn main() -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    // About a third of the tests' time is waiting, in which a core would be idle.
    arguments.test_threads.get_or_insert(std::thread::available_parallelism()?.get() + 1);
    let tools = Tools::with_framework()?.with_net8()?.with_aspnet()?;
    let library = native::for_host(Profile::Debug)?;
    managed::build_all(&tools, Profile::Debug)?;
    let built = Box::leak(Box::new(Built { tools, library }));

    let trials = match std::env::var_os("MOORING_WINE") {
        Some(_) => windows::trials(built, &arguments)?,
        None => trials(built, &arguments)?,
    };
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn trials(built: &'static Built, arguments: &Arguments) -> Result<Vec<Trial>> {
    let mut trials = package::trials(built);
    trials.extend(examples(built)?);
    trials.extend(hosts::trials(built)?);
    trials.extend(listings::trials(built));
    trials.extend(manual::trials(built));
    trials.extend(figures::trials());
    trials.push(trial("bench::a_comparison_gives_each_figure_a_ratio", || comparison(built)));
    let hosting = Program::new(HOSTING_SUITE, MODERN);
    trials.extend(suite::trials("hosting", arguments, &[], move || built.command(&hosting))?);
    let long: &[&str] = if is_soak() { &[] } else { &LONG };
    for framework in FRAMEWORKS {
        let suite = Program::new(SUITE, framework);
        let left_out = if framework == MODERN { &[] } else { long };
        trials.extend(suite::trials(framework, arguments, left_out, move || built.command(&suite))?);
        if framework == MODERN || is_soak() {
            let suite = Program::new(SUITE, framework);
            let runner = move || in_workers(built.command(&suite));
            trials.extend(suite::trials(&format!("workers::{framework}"), arguments, long, runner)?);
        }
    }
    Ok(trials)
}

/// The benchmarks take turns with themselves, so that this needs no history.
fn comparison(built: &Built) -> Result<()> {
    let bench = Program::new(BENCH, MODERN);
    let table = built
        .command(&bench)
        .args(["launch", "--small", "--seconds", "5", "--against"])
        .arg(bench.assembly())
        .read()?;
    let has_ratio = |line: &str| line.starts_with("| Enqueue a 4-argument launch") && line.contains(" ± ");
    ensure!(table.lines().any(has_ratio), "the launch has no ratio:\n{table}");
    Ok(())
}

/// Each example checks its own results, and says so in its exit code. One that cannot run here prints why.
fn examples(built: &'static Built) -> Result<Vec<Trial>> {
    let mut programs = Program::all_under(&files::root().join("examples"))?;
    programs.push(Program::new(BENCH, MODERN));
    let run = |program: Program| {
        let name = format!("example::{}::{}", program.name(), program.framework);
        Trial::ignorable_test(name, move || {
            let printed =
                built.command(&program).arg("--small").read().map_err(|error| format!("{error:#}"))?;
            Ok(printed
                .trim()
                .strip_prefix("skipped: ")
                .map_or(Completion::Completed, Completion::ignored_with))
        })
    };
    Ok(programs.into_iter().map(run).collect())
}
