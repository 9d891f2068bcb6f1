//! Compiles the C# in the README and the docs.
//!
//! A block is statements, after its `using` directives and before any types. It may use `gpu` and `cancellation`.

use anyhow::{ensure, Result};
use regex::Regex;
use xtask::files;
use xtask::managed::{self, Program, LIBRARY};
use xtask::markdown::{csharp_blocks, Block};
use xtask::process::Run;

use crate::Built;

pub fn compile(built: &Built) -> Result<()> {
    let root = files::root();
    let folder = files::fresh(files::target().join("manual"))?;
    let mut count = 0;
    for page in files::under(&root, "md") {
        for block in csharp_blocks(&files::read(&page)?) {
            count += 1;
            files::write(
                &folder.join(format!("Block{count}.cs")),
                &wrap(count, &page.to_string_lossy(), &block)?,
            )?;
        }
    }
    ensure!(count > 0, "the manual has no C#");

    // Unused variables are natural in an excerpt, so warnings pass.
    let project = format!(
        r#"<Project Sdk="Microsoft.NET.Sdk">
             <PropertyGroup><TargetFramework>net10.0</TargetFramework><TreatWarningsAsErrors>false</TreatWarningsAsErrors></PropertyGroup>
             <ItemGroup><Reference Include="{}" /></ItemGroup>
           </Project>"#,
        Program::new(LIBRARY, "net8.0").assembly().display()
    );
    files::write(&folder.join("Manual.csproj"), &project)?;
    managed::msbuild(&built.tools, "build", &folder).arg("-clp:ErrorsOnly").read().map(drop)
}

/// Makes a file of a block, in which errors have the page's line numbers.
fn wrap(number: usize, page: &str, block: &Block) -> Result<String> {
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
             static CudaInstance gpu = null!;
             static CancellationToken cancellation;
             static async Task Run()
             {{
                 {statements}
             }}
         }}
         {types}"
    ))
}
