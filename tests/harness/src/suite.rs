//! The C# suite. Starting a runtime costs more than most tests, so each class runs in one process.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use xtask::process::Run;

/// The selected tests of one class, which the first of them runs for all.
struct Batch {
    names: Vec<String>,
    runner: Arc<dyn Fn() -> Command + Send + Sync>,
    report: OnceLock<Report>,
}

struct Report {
    printed: String,
    errors: String,
    ended_well: bool,
}

impl Batch {
    fn run(&self) -> Report {
        let output = (self.runner)()
            .arg("--exact")
            .args(&self.names)
            .output()
            .expect("the runner has listed its tests");
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        let errors = format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
        let failures = printed.lines().any(|line| line.starts_with("FAILED "));
        Report { printed, errors, ended_well: output.status.code() == Some(failures.into()) }
    }

    fn outcome(&self, name: &str) -> Result<Completion, Failed> {
        let Report { printed, errors, ended_well } = self.report.get_or_init(|| self.run());
        let after =
            |line: &str, verdict: &str| Some(line.strip_prefix(verdict)?.strip_prefix(name)?.to_string());
        let mut lines = printed.lines();
        while let Some(line) = lines.next() {
            if after(line, "FAILED ").is_some_and(|rest| rest.is_empty()) {
                let detail = lines.take_while(|line| line.starts_with("  "));
                return Err(detail.collect::<Vec<_>>().join("\n").into());
            }
            if let Some(reason) = after(line, "skipped ").as_deref().and_then(|rest| rest.strip_prefix(": "))
            {
                return Ok(Completion::ignored_with(reason));
            }
            // A crash on the way out is laid on the last test.
            let blamed = !ended_well && self.names.last().is_some_and(|last| last == name);
            if after(line, "ok ").is_some_and(|rest| rest.starts_with(" (")) && !blamed {
                return Ok(Completion::Completed);
            }
        }
        Err(format!("its process ended badly:\n{printed}{errors}").into())
    }
}

/// The tests that `runner` lists, named `prefix::Class.Method`. The classes in `left_out` are reported as skipped.
pub fn trials(
    prefix: &str,
    arguments: &Arguments,
    left_out: &[&str],
    runner: impl Fn() -> Command + Send + Sync + 'static,
) -> Result<Vec<Trial>> {
    let listed = runner().arg("--list").read()?;
    let full_name = |name: &str| format!("{prefix}::{name}");
    let selected = |name: &&str| !arguments.is_filtered_out(&Trial::test(full_name(name), || Ok(())));
    let mut classes = BTreeMap::<&str, Vec<String>>::new();
    for name in listed.lines().filter(selected) {
        classes.entry(name.split('.').next().unwrap_or(name)).or_default().push(name.into());
    }

    let runner = Arc::new(runner);
    let mut trials = Vec::new();
    for (class, names) in classes {
        if left_out.contains(&class) {
            let skip =
                || Ok(Completion::ignored_with("it is long, and runs under net10.0. Set MOORING_SOAK=1"));
            trials.extend(names.iter().map(|name| (true, Trial::ignorable_test(full_name(name), skip))));
            continue;
        }
        let batch = Arc::new(Batch { names: names.clone(), runner: runner.clone(), report: OnceLock::new() });
        for (index, name) in names.into_iter().enumerate() {
            let batch = batch.clone();
            trials.push((index > 0, Trial::ignorable_test(full_name(&name), move || batch.outcome(&name))));
        }
    }
    // With every class's first test in front, no thread sits waiting for another's batch.
    trials.sort_by_key(|(follows, _)| *follows);
    Ok(trials.into_iter().map(|(_, trial)| trial).collect())
}
