//! The formatters and linters.

use anyhow::Result;

use crate::files;
use crate::managed::{DEMO, LIBRARY, SUITE};
use crate::process::{cargo, step, Run};
use crate::tools::{linters, Tools};

/// The C# analyzers are not here: they run in every build.
pub fn run(tools: &Tools) -> Result<()> {
    step("Checking Rust");
    cargo().args(["fmt", "--all", "--check"]).run()?;
    cargo().args(["clippy", "--workspace", "--all-targets", "--", "--deny", "warnings"]).run()?;

    step("Checking the layout of C#");
    for folder in ["dotnet", "examples", "tests", "unity"] {
        tools.dotnet().args(["format", "whitespace", folder, "--folder", "--verify-no-changes"]).run()?;
    }
    // A folder has no target framework, so the code under `#if NET` is seen only through its project.
    for project in [LIBRARY, SUITE, DEMO] {
        let arguments = ["format", "whitespace", project, "--verify-no-changes"];
        tools.dotnet().args(arguments).env("MooringBuildNative", "false").run()?;
    }

    step("Checking Python");
    let root = files::root();
    let mut scripts = files::under(&root, "py");
    scripts.retain(|path| !path.starts_with(root.join("bindings")));
    for (linter, options) in [("ruff", &["check"][..]), ("ruff", &["format", "--check"]), ("mypy", &[])] {
        linters::python(linter)?.current_dir(&root).args(options).args(&scripts).run()?;
    }

    step("Checking the workflows");
    match linters::actionlint()? {
        Some(actionlint) => tools.command(actionlint).args(files::under(&root.join(".github"), "yml")).run(),
        None => {
            eprintln!("skipped: actionlint is not installed");
            Ok(())
        }
    }
}
