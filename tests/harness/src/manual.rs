//! Compiles the C# in the README and the docs, and runs the blocks that state a result.
//!
//! A block is statements, after its `using` directives and before any types. It may use `gpu` and `cancellation`.
//! A comment that ends a line states a result if it is numbers (`// 1, 4, 9`) or quoted text (`// "done"`), with
//! or without a remark after a colon. That is what the line prints, or the value of the variable that it declares.

use std::sync::OnceLock;

use anyhow::{anyhow, bail, ensure, Result};
use libtest_mimic::Trial;
use regex::Regex;
use xtask::managed::{self, Program, ALGORITHMS, HOSTING, LIBRARY, MODERN, NET8};
use xtask::markdown::{csharp_blocks, kernel_files, Block};
use xtask::process::Run;
use xtask::{files, native};

use crate::{trial, Built};

/// Blocks whose results are stated wrongly, with what the check must say of each.
const WRONG: [(&str, &str); 4] = [
    ("Console.WriteLine(2 + 2);   // 5", "states 5, but the code gives 4"),
    ("int[] back = gpu.Upload(new[] { 1, 2 }).ToArray();   // 1, 2, 3", "but the code gives 1, 2"),
    ("double root = Math.Sqrt(17);   // 4.124: rounded wrongly", "but the code gives 4.1231"),
    ("if (gpu is null) {\nConsole.WriteLine(1);   // 1\n}", "0 of the block's 1 stated results"),
];

/// The program that has every block, and the numbers of those that it can run.
struct Manual {
    program: Program,
    stating: Vec<usize>,
}

pub fn trials(built: &'static Built) -> [Trial; 3] {
    [
        trial("manual::every_csharp_block_compiles", || manual(built).map(drop)),
        trial("manual::stated_results_are_what_the_code_gives", || {
            let stating = &manual(built)?.stating[WRONG.len()..];
            ensure!(!stating.is_empty(), "the manual states no result");
            let failures = stating.iter().filter_map(|&number| run(built, number).err());
            let failures: Vec<String> = failures.map(|error| format!("{error:#}")).collect();
            ensure!(failures.is_empty(), "{}", failures.join("\n"));
            Ok(())
        }),
        trial("manual::a_wrongly_stated_result_fails", || {
            manual(built)?;
            for (number, (code, expected)) in WRONG.iter().enumerate() {
                let outcome = format!("{:?}", run(built, number).map_err(|error| error.to_string()));
                ensure!(outcome.contains(expected), "`{code}` gave {outcome}");
            }
            Ok(())
        }),
    ]
}

fn run(built: &Built, number: usize) -> Result<()> {
    built.command(&manual(built)?.program).arg(format!("Block{number}")).read().map(drop)
}

fn manual(built: &Built) -> Result<&'static Manual> {
    static MANUAL: OnceLock<Result<Manual>> = OnceLock::new();
    MANUAL.get_or_init(|| compile(built)).as_ref().map_err(|error| anyhow!("{error:#}"))
}

fn compile(built: &Built) -> Result<Manual> {
    let root = files::root();
    let mut blocks = WRONG
        .map(|(code, _)| ("wrong.md".to_string(), Block { line: 1, code: code.into() }))
        .into_iter()
        .collect::<Vec<_>>();
    let folder = files::fresh(files::target().join("manual"))?;
    for page in files::under(&root, "md") {
        for (name, text) in kernel_files(&files::read(&page)?) {
            let path = folder.join(&name);
            ensure!(
                !path.exists() || files::read(&path)? == text,
                "two pages have different texts for {name}"
            );
            files::write(&path, &text)?;
        }
        let found = csharp_blocks(&files::read(&page)?).into_iter();
        blocks.extend(found.map(|block| (page.to_string_lossy().into_owned(), block)));
    }
    ensure!(blocks.len() > WRONG.len(), "the manual has no C#");

    let mut stating = Vec::new();
    for (number, (page, block)) in blocks.iter().enumerate() {
        let (block, results) = add_checks(page, block)?;
        stating.extend((results > 0).then_some(number));
        files::write(&folder.join(format!("Block{number}.cs")), &wrap(number, page, &block, results)?)?;
    }

    // Unused variables are natural in an excerpt, so warnings pass.
    let project = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup>
               <OutputType>Exe</OutputType><StartupObject>Stated</StartupObject><TargetFramework>{MODERN}</TargetFramework>
               <InvariantGlobalization>true</InvariantGlobalization><TreatWarningsAsErrors>false</TreatWarningsAsErrors>
             </PropertyGroup>
             <ItemGroup><Reference Include="{}" /><Compile Include="{}" /></ItemGroup>
             <ItemGroup><Reference Include="{}" /><FrameworkReference Include="Microsoft.AspNetCore.App" /></ItemGroup>
             <ItemGroup><Reference Include="{}" /></ItemGroup>
             <ItemGroup><CudaKernel Include="*.cu" Namespace="." /></ItemGroup>
           </Project>"#,
        Program::new(LIBRARY, NET8).assembly().display(),
        root.join("tests/harness/*.cs").display(),
        Program::new(HOSTING, NET8).assembly().display(),
        Program::new(ALGORITHMS, NET8).assembly().display()
    );
    let program = Program::new(folder.join("Manual.csproj"), MODERN);
    files::write(&program.project, &project)?;
    managed::in_checkout(&built.tools, "build", &folder, native::Profile::Debug)
        .arg("-clp:ErrorsOnly")
        .read()?;
    files::copy(&built.library, &program.folder().join(native::file_name()))?;
    Ok(Manual { program, stating })
}

/// Replaces each stated result with a call that checks it, on the same line, and counts them.
fn add_checks(page: &str, block: &Block) -> Result<(Block, usize)> {
    let number = r"-?\d+(?:\.\d+)?";
    let result = Regex::new(&format!(r#"^(.*;)\s*// ({number}(?:, {number})*|"[^"]*")(?:: .*)?\s*$"#))?;
    let declaration = Regex::new(r"^\s*\w[\w.<>\[\]?, ]* (\w+) = ")?;
    let (mut code, mut count, mut in_string) = (String::new(), 0, false);
    for (index, line) in block.code.lines().enumerate() {
        in_string ^= line.matches(r#"""""#).count() % 2 == 1;
        let Some((_, [statement, stated])) =
            result.captures(line).filter(|_| !in_string).map(|found| found.extract())
        else {
            code += &format!("{line}\n");
            continue;
        };
        let value = match declaration.captures(statement) {
            _ if statement.contains("Console.Write") => "Stated.LastLine",
            Some(found) => found.extract::<1>().1[0],
            None => bail!(
                "{page}:{}: this states a result, but neither prints nor declares one",
                block.line + index
            ),
        };
        code += &format!("{statement} Stated.Check({value}, @\"{}\");\n", stated.trim_matches('"'));
        count += 1;
    }
    Ok((Block { line: block.line, code }, count))
}

/// Makes a file of a block, in which errors have the page's line numbers.
fn wrap(number: usize, page: &str, block: &Block, results: usize) -> Result<String> {
    let directive = Regex::new(r"^using (static )?[\w.]+( = [\w.]+)?;")?;
    let type_start = Regex::new(
        r"^((public|internal|static|sealed|readonly|unsafe) )*(class|struct|record|enum|interface) ",
    )?;
    let lines: Vec<&str> = block.code.lines().collect();
    let first_statement =
        lines.iter().position(|line| !line.is_empty() && !directive.is_match(line)).unwrap_or(lines.len());
    let mut first_type = lines.iter().position(|line| type_start.is_match(line)).unwrap_or(lines.len());
    first_type -= lines[..first_type].iter().rev().take_while(|line| line.starts_with('[')).count();
    let [directives, statements, types] =
        [0..first_statement, first_statement..first_type, first_type..lines.len()]
            .map(|part| format!("#line {} \"{page}\"\n{}", block.line + part.start, lines[part].join("\n")));
    Ok(format!(
        "using Mooring.Cuda;
         namespace Block{number};
         {directives}
         static class Excerpt
         {{
             public const int Results = {results};
             static CudaInstance gpu = CudaInstance.Open();
             static CancellationToken cancellation;
             public static async Task Run()
             {{
                 {statements}
             }}
         }}
         {types}"
    ))
}
