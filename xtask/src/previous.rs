//! The last release, taken unchanged from the history and built under `target`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::files;
use crate::managed::{Program, BENCH, MODERN, SUITE};
use crate::native::{self, Profile};
use crate::process::{step, Run};
use crate::tools::Tools;

pub const VERSION: &str = "0.1.0";
const COMMIT: &str = "3a201c440b89d4dde217899af7be1aa7e88893e1";

pub struct Previous {
    root: PathBuf,
}

impl Previous {
    /// Copies the release's files out of git, unless that has been done.
    pub fn export() -> Result<Self> {
        let root = files::target().join("previous").join(VERSION);
        let complete = root.join(".complete");
        if files::read(&complete).is_ok_and(|commit| commit == COMMIT) {
            return Ok(Self { root });
        }
        let archive = files::fresh(root.clone())?.join("source.tar");
        let mut git = Command::new("git");
        git.current_dir(files::root()).args(["archive", COMMIT, "--output"]).arg(&archive);
        git.read().with_context(|| {
            format!(
                "this needs release {VERSION} from the git history, and cannot read it. \
                 In a shallow clone, run `git fetch --unshallow` first"
            )
        })?;
        Command::new("tar").arg("-xf").arg(&archive).arg("-C").arg(&root).read()?;
        std::fs::remove_file(archive)?;
        files::write(&complete, COMMIT)?;
        Ok(Self { root })
    }

    /// The release's C# suite and assembly, with `library` in place of its own native library.
    pub fn suite(&self, tools: &Tools, framework: &'static str, library: &Path) -> Result<Program> {
        self.build(tools, SUITE, framework, library)
    }

    /// The release's benchmarks, with its own assembly and native library.
    pub fn bench(&self, tools: &Tools, profile: Profile) -> Result<Program> {
        step(&format!("Building the native library of release {VERSION} ({})", profile.name()));
        self.build(tools, BENCH, MODERN, &native::of_checkout(&self.root, profile)?)
    }

    fn build(
        &self,
        tools: &Tools,
        project: &str,
        framework: &'static str,
        library: &Path,
    ) -> Result<Program> {
        let program = Program::new(self.root.join(project), framework);
        // The build may copy a library of this profile to the output, where `library` then replaces it.
        program.build(tools, Profile::Debug)?;
        files::copy(library, &program.folder().join(native::file_name()))?;
        Ok(program)
    }
}
