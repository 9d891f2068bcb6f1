//! Building and starting the C# programs. All are optimised, so that objects die as early as they do for users.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::files;
use crate::native::Profile;
use crate::process::{step, Run};
use crate::tools::Tools;

pub const MODERN: &str = "net10.0";
pub const NET8: &str = "net8.0";
pub const FRAMEWORK: &str = "net472";
pub const FRAMEWORKS: [&str; 3] = [MODERN, NET8, FRAMEWORK];

pub const LIBRARY: &str = "dotnet/Mooring.Cuda/Mooring.Cuda.csproj";
pub const GENERATOR: &str = "dotnet/Mooring.Cuda.Generator/Mooring.Cuda.Generator.csproj";
pub const ALGORITHMS: &str = "dotnet/Mooring.Cuda.Algorithms/Mooring.Cuda.Algorithms.csproj";
pub const HOSTING: &str = "dotnet/Mooring.Cuda.Hosting/Mooring.Cuda.Hosting.csproj";
pub const HOSTING_SUITE: &str = "tests/Mooring.Cuda.Hosting.Tests/Mooring.Cuda.Hosting.Tests.csproj";
pub const SERVICE: &str = "examples/Service/Service.csproj";
pub const SUITE: &str = "tests/Mooring.Cuda.Tests/Mooring.Cuda.Tests.csproj";
pub const DEMO: &str = "examples/Demo/Host/Demo.Host.csproj";
pub const BENCH: &str = "tests/bench/Mooring.Bench.csproj";

/// A project, built for one target framework.
#[derive(Clone)]
pub struct Program {
    pub project: PathBuf,
    pub framework: &'static str,
}

impl Program {
    /// `project` is absolute, or a path in the checkout.
    pub fn new(project: impl AsRef<Path>, framework: &'static str) -> Self {
        Self { project: files::root().join(project), framework }
    }

    /// Each program under `folder`, once for each of its frameworks.
    pub fn all_under(folder: &Path) -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        for project in files::under(folder, "csproj") {
            let text = files::read(&project)?;
            if text.contains("<OutputType>Exe<") {
                let targeted =
                    |name: &&str| [";", "<"].iter().any(|end| text.contains(&format!("{name}{end}")));
                programs
                    .extend(FRAMEWORKS.into_iter().filter(targeted).map(|name| Self::new(&project, name)));
            }
        }
        Ok(programs)
    }

    pub fn name(&self) -> String {
        files::name(&self.project.with_extension(""))
    }

    pub fn folder(&self) -> PathBuf {
        self.project.with_file_name("bin").join("Release").join(self.framework)
    }

    pub fn assembly(&self) -> PathBuf {
        self.folder().join(self.name() + if self.framework == FRAMEWORK { ".exe" } else { ".dll" })
    }

    pub fn command(&self, tools: &Tools) -> Command {
        let mut command = match (self.framework, &tools.mono) {
            (FRAMEWORK, None) => return tools.command(self.assembly()),
            (FRAMEWORK, Some(mono)) => tools.command(mono),
            (NET8, _) => tools.command(tools.net8_root.join("dotnet")),
            _ if self.needs_aspnet() => tools.command(tools.aspnet_root.join("dotnet")),
            _ => tools.dotnet(),
        };
        command.arg(self.assembly());
        command
    }

    /// The build notes this, also where it comes from a reference.
    fn needs_aspnet(&self) -> bool {
        let settings = files::read(&self.assembly().with_extension("runtimeconfig.json"));
        settings.is_ok_and(|text| text.contains("Microsoft.AspNetCore.App"))
    }

    /// Builds it, with the native library as last built.
    pub fn build(&self, tools: &Tools, native: Profile) -> Result<()> {
        step(&format!("Building {} for {}", self.name(), self.framework));
        in_checkout(tools, "build", &self.project, native).args(["--framework", self.framework]).run_aside()
    }
}

/// Builds every project of the checkout, with the native library as last built.
pub fn build_all(tools: &Tools, native: Profile) -> Result<()> {
    step("Building the C# projects");
    let projects = files::under(&files::root(), "csproj").into_iter().filter(|path| !is_template(path));
    let entries: String =
        projects.map(|path| format!("  <Project Path=\"{}\" />\n", path.display())).collect();
    let solution = files::target().join("Mooring.slnx");
    files::write(&solution, &format!("<Solution>\n{entries}</Solution>\n"))?;
    in_checkout(tools, "build", &solution, native).run_aside()
}

/// Projects in `tests/package` are built only in copies outside the checkout.
fn is_template(project: &Path) -> bool {
    project.starts_with(files::root().join("tests/package"))
}

/// `dotnet build`, `pack` or `publish`.
pub fn msbuild(tools: &Tools, verb: &str, project: &Path) -> Command {
    let mut command = tools.dotnet();
    // Worker nodes would outlive the command, and hold its output open.
    command.arg(verb).arg(project).args(["-c", "Release", "-v:quiet", "-tl:off", "-nodeReuse:false"]);
    command
}

/// [`msbuild`] for a project of the checkout, which is not to run cargo itself.
pub fn in_checkout(tools: &Tools, verb: &str, project: &Path, native: Profile) -> Command {
    let mut command = msbuild(tools, verb, project);
    command.arg("-p:MooringBuildNative=false").arg(format!("-p:MooringNativeProfile={}", native.name()));
    command
}
