//! Holds the README's figures to the runs that `docs/performance.md` publishes.
//!
//! A row has the published row's name. Its `Mooring` cell is the published one, and each other cell lists
//! baselines of its column: `2.26 GB/s (pageable)` under `C` stands for `C pageable: 2.26 GB/s`.

use anyhow::{ensure, Context, Result};
use libtest_mimic::Trial;
use regex::Regex;
use xtask::files;
use xtask::markdown::{tables, Table};

use crate::trial;

const RUN: &str = "<!-- results -->
NVIDIA H200; 16 cores.

| Work | Mooring | Against |
| --- | --- | --- |
| Upload | 24 GB/s | C pinned: 37 GB/s |
| Upload | 24 GB/s | ILGPU: 2 GB/s |
| Launch | 6 µs | C: 5 µs |";

const QUOTED: &str = "## Speed

On an H200:

| Work | Mooring | C | ILGPU |
| --- | --- | --- | --- |
| Upload | 24 GB/s | 37 GB/s (pinned) | 2 GB/s |";

/// Edits that make [`QUOTED`] wrong, with what the check must say of each.
const WRONG: [(&str, &str, &str); 8] = [
    ("24 GB/s", "25 GB/s", "Mooring's figure"),
    ("37 GB/s", "37 MB/s", "no baseline"),
    ("37 GB/s (pinned)", "37 GB/s", "no baseline"),
    ("| C | ILGPU |", "| ILGPU | C |", "no baseline"),
    ("| Upload |", "| Download |", "no published run"),
    ("H200", "H100", "another GPU"),
    ("On an", "It takes 3 µs. On an", "outside a table"),
    ("## Speed", "## Figures", "no section"),
];

pub fn trials() -> [Trial; 2] {
    [
        trial("figures::the_readmes_are_the_published_ones", || {
            let read = |page| files::read(&files::root().join(page));
            check(&read("README.md")?, &read("docs/performance.md")?)
        }),
        trial("figures::a_wrongly_quoted_one_fails", || {
            check(QUOTED, RUN)?;
            for (right, wrong, expected) in WRONG {
                let outcome = check(&QUOTED.replace(right, wrong), RUN).map_err(|error| format!("{error:#}"));
                ensure!(format!("{outcome:?}").contains(expected), "`{wrong}` gave {outcome:?}");
            }
            Ok(())
        }),
    ]
}

fn check(readme: &str, performance: &str) -> Result<()> {
    let section = readme.split("## ").find(|section| section.starts_with("Speed\n"));
    let section = section.context("the README has no section on speed")?;
    let number = Regex::new(r"\b\d")?;
    for line in section.lines().filter(|line| !line.starts_with('|')) {
        ensure!(!number.is_match(line), "a figure outside a table cannot be checked: {line}");
    }

    let mut runs = tables(performance);
    runs.retain(|table| table.caption.contains("results -->"));
    let quoted = tables(section);
    ensure!(quoted.iter().any(|table| !table.rows.is_empty()), "the README quotes no figure");
    for table in &quoted {
        for row in &table.rows {
            check_row(table, row, &runs).with_context(|| format!("the README's row '{}'", row[0]))?;
        }
    }
    Ok(())
}

fn check_row(table: &Table, row: &[&str], runs: &[Table]) -> Result<()> {
    let same_work = |published: &&Vec<&str>| published[0] == row[0];
    let run = runs.iter().find(|run| run.rows.iter().any(|published| same_work(&published)));
    let run = run.context("no published run has this work")?;
    let model = Regex::new(r"\b[A-Z]+\d+\b")?.find(table.caption).context("its table names no GPU")?;
    ensure!(run.caption.contains(model.as_str()), "it was measured on another GPU: {}", run.caption);

    let mut baselines = Vec::new();
    for published in run.rows.iter().filter(same_work) {
        ensure!(row[1] == published[1], "Mooring's figure is {}, not {}", published[1], row[1]);
        baselines.push(published[2]);
    }
    for (column, cell) in table.header.iter().zip(row).skip(2) {
        for item in cell.split("; ").filter(|item| !item.is_empty()) {
            let claim = match item.strip_suffix(')').and_then(|item| item.split_once(" (")) {
                Some((figure, kind)) => format!("{column} {kind}: {figure}"),
                None => format!("{column}: {item}"),
            };
            ensure!(
                baselines.iter().any(|baseline| baseline.eq_ignore_ascii_case(&claim)),
                "the run has no baseline '{claim}', but {baselines:?}"
            );
        }
    }
    Ok(())
}
