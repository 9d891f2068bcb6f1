//! Running other programs.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{ensure, Context, Result};

/// Announces a step. Progress goes to standard error, so that standard output holds only results.
pub fn step(what: &str) {
    eprintln!("==> {what}");
}

/// Looks for a program on `PATH`.
pub fn which(program: &str) -> Option<PathBuf> {
    let file = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// Cargo, in the checkout.
pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(crate::files::root());
    // Some build scripts watch these, and would run again each time that xtask and the user take turns.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

/// Ways to run a command that treat a failure as an error.
pub trait Run {
    /// Runs it for its output, which the user sees.
    fn run(&mut self) -> Result<()>;

    /// Runs it for its effect: what it prints counts as progress.
    fn run_aside(&mut self) -> Result<()>;

    /// Returns its standard output. If it fails, the error holds all that it printed.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {}", describe(self)))?;
        ensure!(status.success(), "{} failed ({status})", describe(self));
        Ok(())
    }

    fn run_aside(&mut self) -> Result<()> {
        self.stdout(std::io::stderr()).run()
    }

    fn read(&mut self) -> Result<String> {
        let output =
            self.stdin(Stdio::null()).output().with_context(|| format!("cannot start {}", describe(self)))?;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{} failed ({})\n{printed}{errors}", describe(self), output.status);
        Ok(printed)
    }
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}
