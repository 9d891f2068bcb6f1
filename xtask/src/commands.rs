//! The commands that build something and run it.

use std::process::Command;

use anyhow::Result;

use crate::files;
use crate::managed::{Program, BENCH, DEMO, FRAMEWORK, MODERN};
use crate::native::{self, Profile};
use crate::previous::Previous;
use crate::process::{cargo, step, Run};
use crate::tools::{self, mono, Tools};

/// `arguments` go to the demo's host, and paths in them are the caller's.
pub fn demo(arguments: &[&str]) -> Result<()> {
    let framework = mono::set_up();
    let tools = Tools::for_running()?;
    native::for_host(Profile::Release)?;

    let run = |framework, unit: &str| {
        let host = Program::new(DEMO, framework);
        host.build(&tools, Profile::Release)?;
        step(&format!("Reloading the plug-in in {unit}"));
        let mut command = on_best_device(host.command(&tools));
        if !arguments.contains(&"--output") {
            command.arg("--output").arg(files::target().join("demo.png"));
        }
        command.args(arguments).current_dir(std::env::current_dir()?).run()
    };
    run(MODERN, "load contexts")?;
    match framework {
        Ok(()) => run(FRAMEWORK, "AppDomains"),
        Err(error) => {
            eprintln!("The AppDomain rounds were left out, because they need Mono: {error:#}");
            Ok(())
        }
    }
}

pub fn bench(arguments: &[&str]) -> Result<()> {
    let tools = Tools::for_running()?;
    native::for_host(Profile::Release)?;
    let harness = Program::new(BENCH, MODERN);
    harness.build(&tools, Profile::Release)?;
    let mut command = on_best_device(harness.command(&tools));
    for &argument in arguments {
        match argument {
            "--against-release" => {
                let theirs = Previous::export()?.bench(&tools, Profile::Release)?;
                command.arg("--against").arg(theirs.assembly())
            }
            _ => command.arg(argument),
        };
    }
    command.run()
}

fn on_best_device(mut command: Command) -> Command {
    if std::env::var_os("MOORING_DEVICE").is_none() && !tools::has_gpu() {
        eprintln!("No GPU was found, so this runs on the emulator.");
        command.env("MOORING_DEVICE", "emulator");
    }
    command
}

pub fn generate(only_csharp: bool) -> Result<()> {
    let features: &[&str] = if only_csharp { &["--no-default-features"] } else { &[] };
    cargo().args(["run", "--quiet", "--package", "mooring-bindings"]).args(features).run()
}

/// Rewrites the listings that the public API and the C ABI are held to.
pub fn accept() -> Result<()> {
    generate(false)?;
    harness().arg("listing::").env("MOORING_ACCEPT", "1").run()
}

pub fn test() -> Result<()> {
    let tools = Tools::with_framework()?.with_net8()?;
    crate::lint::run(&tools)?;
    step("Running the tests");
    tools.equip(&mut cargo()).args(["build", "--workspace", "--all-targets"]).run()?;
    let mut tests = cargo();
    tools.equip(&mut tests).env(native::IS_BUILT, "1").args(["test", "--workspace", "--no-fail-fast"]).run()
}

pub fn test_windows(filter: &[&str]) -> Result<()> {
    harness().env("MOORING_WINE", "1").args(filter).run()
}

fn harness() -> Command {
    let mut command = cargo();
    command.args(["test", "--package", "mooring-harness", "--test", "dotnet", "--"]);
    command
}
