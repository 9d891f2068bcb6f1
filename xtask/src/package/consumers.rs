//! Programs that use Mooring as a stranger's would: from outside the checkout, with none of its build settings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::files::{self, VERSION};
use crate::managed::{self, Program, ALGORITHMS, DEMO, GENERATOR, HOSTING, LIBRARY, MODERN, SERVICE};
use crate::process::Run;
use crate::tools::Tools;

pub enum Reference<'a> {
    /// The package in this folder.
    Package(&'a Path),
    /// The project in this clone.
    Source(&'a Path),
}

/// A temporary folder with copies of the demo, the service, the pricer and the README's example.
pub struct Consumers {
    pub folder: PathBuf,
}

impl Consumers {
    pub fn create(tools: &Tools, name: &str, reference: Reference) -> Result<Self> {
        let root = files::root();
        let folder =
            files::fresh(std::env::temp_dir().join(format!("mooring-{name}-{}", std::process::id())))?;
        let consumers = Self { folder };
        let folder = &consumers.folder;

        files::copy_sources(&root.join("tests/package"), folder)?;
        for shared in
            ["examples/Demo", "examples/MonteCarlo", "examples/Service", "examples/Common", "tests/kernels"]
        {
            files::copy_sources(&root.join(shared), &folder.join(shared))?;
        }
        files::copy(&root.join("dotnet/WithoutFeed.targets"), &folder.join("dotnet/WithoutFeed.targets"))?;
        let page = files::read(&root.join("README.md"))?;
        for (name, text) in crate::markdown::kernel_files(&page) {
            files::write(&folder.join("Readme").join(name), &text)?;
        }
        let readme = crate::markdown::csharp_blocks(&page);
        files::write(&folder.join("Readme/Program.cs"), readme.first().map_or("", |block| &block.code))?;

        let (Reference::Package(feed) | Reference::Source(feed)) = reference;
        let item = |library: &str| match reference {
            Reference::Package(_) => {
                let name = Program::new(library, MODERN).name();
                format!(r#"<PackageReference Include="{name}" Version="{VERSION}" />"#)
            }
            Reference::Source(clone) => {
                format!(r#"<ProjectReference Include="{}" />"#, clone.join(library).display())
            }
        };
        for project in files::under(folder, "csproj") {
            let text = files::read(&project)?;
            let lines = text.lines().map(|line| {
                [LIBRARY, ALGORITHMS, HOSTING]
                    .into_iter()
                    .find(|library| line.contains(library))
                    .map_or(line.into(), item)
            });
            files::write(&project, &lines.collect::<Vec<_>>().join("\n"))?;
        }
        if let Reference::Source(clone) = reference {
            let targets = clone.join(GENERATOR).with_file_name("FromSource.targets");
            let import = format!(r#"<Project><Import Project="{}" /></Project>"#, targets.display());
            files::write(&folder.join("Directory.Build.targets"), &import)?;
        }
        let others = if tools.needs_feed() { "" } else { "<clear />" };
        let sources = format!(r#"{others}<add key="mooring" value="{}" />"#, feed.display());
        files::write(
            &folder.join("NuGet.config"),
            &format!("<configuration><packageSources>{sources}</packageSources></configuration>"),
        )?;
        Ok(consumers)
    }

    pub fn demo(&self, framework: &'static str) -> Program {
        Program::new(self.folder.join(DEMO), framework)
    }

    pub fn service(&self) -> Program {
        Program::new(self.folder.join(SERVICE), MODERN)
    }

    pub fn pricer(&self) -> Program {
        Program::new(self.folder.join("examples/MonteCarlo/MonteCarlo.csproj"), MODERN)
    }

    pub fn readme(&self) -> Program {
        Program::new(self.folder.join("Readme/Readme.csproj"), MODERN)
    }

    /// The project whose kernels are built with it.
    pub fn typed(&self, framework: &'static str) -> Program {
        Program::new(self.folder.join("Typed/Typed.csproj"), framework)
    }

    /// `dotnet build` or `publish`.
    pub fn msbuild(&self, tools: &Tools, verb: &str, program: &Program) -> Command {
        let mut command = managed::msbuild(tools, verb, &program.project);
        // A cache of its own, or NuGet would keep using an earlier package of this version.
        command.current_dir(&self.folder).env("NUGET_PACKAGES", self.folder.join(".packages"));
        command.args(["--framework", program.framework]);
        command
    }

    pub fn build(&self, tools: &Tools, program: &Program) -> Result<()> {
        self.msbuild(tools, "build", program).read().map(drop)
    }
}

impl Drop for Consumers {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}
