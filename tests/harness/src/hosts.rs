//! The C and Python hosts, which `tests/hosts/run.py` builds and runs.

use anyhow::Result;
use libtest_mimic::{Completion, Trial};
use xtask::files;
use xtask::process::{which, Run};

use crate::{on_test_device, Built};

const SKIPPED: i32 = 77;

pub fn trials(built: &'static Built) -> Result<Vec<Trial>> {
    if !cfg!(target_os = "linux") || which("python3").is_none() {
        let skip = || Ok(Completion::ignored_with("they need Linux and python3"));
        return Ok(vec![Trial::ignorable_test("hosts", skip)]);
    }
    let script = move |argument: &str| {
        let mut command = on_test_device(built.tools.command("python3"));
        command.arg(files::root().join("tests/hosts/run.py")).arg(&built.library).arg(argument);
        command
    };
    let trial = |name: &str| {
        let mut command = script(name);
        Trial::ignorable_test(format!("hosts::{name}"), move || {
            let ended = command.output()?;
            let report = String::from_utf8_lossy(&ended.stdout);
            match ended.status.code() {
                Some(0) => Ok(Completion::Completed),
                Some(SKIPPED) => {
                    Ok(Completion::ignored_with(report.trim().rsplit(": ").next().unwrap_or_default()))
                }
                _ => Err(format!("{report}{}", String::from_utf8_lossy(&ended.stderr)).into()),
            }
        })
    };
    Ok(script("--list").read()?.lines().map(trial).collect())
}
