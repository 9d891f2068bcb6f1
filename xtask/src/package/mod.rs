//! The NuGet and Unity packages.

pub mod consumers;
mod notices;
pub mod nvrtc;
pub mod unity;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files::{self, VERSION};
use crate::managed::{self, Program, ALGORITHMS, GENERATOR, HOSTING, LIBRARY, NET8};
use crate::native::{self, Profile};
use crate::process::{step, Run};
use crate::tools::{windows, Tools};

/// A native library, and the .NET runtime identifier of its platform.
pub type Native = (String, PathBuf);

pub fn folder() -> PathBuf {
    files::target().join("package")
}

pub fn pack() -> Result<()> {
    let tools = Tools::for_building()?;
    let mut natives = vec![(native::platform(), native::for_shipping(Profile::Release)?)];
    if let Some(minor) = native::glibc_floor(&natives[0].1)? {
        eprintln!("The Linux library needs glibc 2.{minor} or later.");
    }
    if cfg!(windows) {
        eprintln!("Left out: linux-x64. Only a pack on Linux holds both libraries.");
    } else {
        match windows::missing_for_building() {
            None => natives.push(("win-x64".into(), native::for_windows(Profile::Release)?)),
            Some(command) => eprintln!("Left out: win-x64. To include it, run `{command}` and pack again."),
        }
    }
    let folder = folder();
    for package in nuget(&tools, &natives, Profile::Release, &folder)? {
        println!("{}", package.display());
    }
    println!("{}", unity::pack(&natives, &folder)?.display());
    Ok(())
}

/// Writes each .nupkg into `folder`. This machine's library of `profile`, as last built, compiles the algorithms'
/// kernels. With the debug one they get only PTX, which saves minutes.
pub fn nuget(tools: &Tools, natives: &[Native], profile: Profile, folder: &Path) -> Result<Vec<PathBuf>> {
    step("Packing");
    let extras = files::fresh(folder.join("extras"))?;
    for (platform, library) in natives {
        files::copy(
            library,
            &extras.join("runtimes").join(platform).join("native").join(files::name(library)),
        )?;
    }
    add_licences(&extras)?;
    Program::new(GENERATOR, NET8).build(tools, Profile::Debug)?;
    add_generator(&extras.join("tools"))?;

    let mut packages = Vec::new();
    for project in [LIBRARY, ALGORITHMS, HOSTING].map(|project| files::root().join(project)) {
        let package = folder.join(files::name(&project.with_extension(format!("{VERSION}.nupkg"))));
        // NuGet judges by dates alone whether a package is current.
        let _ = std::fs::remove_file(&package);
        managed::in_checkout(tools, "pack", &project, profile)
            .arg(format!("-p:MooringPackageExtras={}", extras.display()))
            .arg("--output")
            .arg(folder)
            .run_aside()?;
        packages.push(package);
    }
    std::fs::remove_dir_all(extras)?;
    Ok(packages)
}

/// Copies the generator's launcher, as last built.
fn add_generator(folder: &Path) -> Result<()> {
    let assembly = Program::new(GENERATOR, NET8).assembly();
    for file in [assembly.with_extension("runtimeconfig.json"), assembly] {
        files::copy(&file, &folder.join(files::name(&file)))?;
    }
    Ok(())
}

fn add_licences(folder: &Path) -> Result<()> {
    for licence in ["LICENSE-MIT", "LICENSE-APACHE"] {
        files::copy(&files::root().join(licence), &folder.join(format!("{licence}.txt")))?;
    }
    files::write(&folder.join("THIRD-PARTY-NOTICES.txt"), &notices::text()?)?;
    Ok(())
}
