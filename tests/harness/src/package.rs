//! The package and the source, as projects outside the checkout use them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{anyhow, ensure, Result};
use libtest_mimic::{Completion, Trial};
use xtask::files::{self, VERSION};
use xtask::managed::{Program, FRAMEWORK, HOSTING_SUITE, LIBRARY, MODERN};
use xtask::native;
use xtask::package::consumers::{Consumers, Reference};
use xtask::process::Run;

use crate::{in_workers, on_test_device, trial, Built};

type Scenario = fn(&Built, &Consumers) -> Result<()>;

pub fn trials(built: &'static Built) -> Vec<Trial> {
    let scenarios: [(&str, Scenario); 9] = [
        ("readme_example_runs_and_the_package_is_complete", readme_example),
        ("netstandard_plug_in_runs_against_the_net8_assembly", netstandard_plug_in),
        ("kernels_are_built_with_the_project", crate::kernels::built_with_the_project),
        ("published_output_runs", published_output),
        ("a_single_file_starts_its_worker", single_file),
        ("service_answers_from_the_hosting_package", service),
        ("pricer_runs_from_the_algorithms_package", pricer),
        ("net472_host_runs_under_shadow_copy", shadow_copy),
        ("old_style_project_gets_the_library_and_a_warning_about_32_bits", packages_config),
    ];
    let from_package = scenarios.into_iter().map(|(name, scenario)| {
        trial(&format!("package::{name}"), move || {
            scenario(built, &Consumers::create(&built.tools, name, Reference::Package(feed(built)?))?)
        })
    });
    let from_clone =
        Trial::ignorable_test("package::reference_to_a_fresh_clone_builds_the_native_library", || {
            if !crate::is_soak() {
                return Ok(Completion::ignored_with("it builds the library once more. Set MOORING_SOAK=1"));
            }
            if !files::root().join(".git").exists() {
                return Ok(Completion::ignored_with("this is not a git checkout"));
            }
            fresh_clone(built).map(|()| Completion::Completed).map_err(|error| format!("{error:#}").into())
        });
    let unity = trial("package::unity_package_describes_each_asset_and_its_sample_runs", || unity(built));
    let nvrtc = Trial::ignorable_test("package::nvrtc_package_is_the_whole_set_up", || {
        if !crate::is_soak() {
            return Ok(Completion::ignored_with("it downloads 170 MB. Set MOORING_SOAK=1"));
        }
        let outcome = feed(built).and_then(|feed| crate::nvrtc::is_the_whole_set_up(built, feed));
        outcome.map(|()| Completion::Completed).map_err(|error| format!("{error:#}").into())
    });
    [from_clone].into_iter().chain(from_package).chain([unity, nvrtc]).collect()
}

/// A folder with a package of the debug library for this machine.
fn feed(built: &Built) -> Result<&'static Path> {
    static FEED: OnceLock<Result<PathBuf>> = OnceLock::new();
    let packed = FEED.get_or_init(|| {
        let folder = files::target().join("test-package");
        let natives = [(native::platform(), built.library.clone())];
        xtask::package::nuget(&built.tools, &natives, native::Profile::Debug, &folder).map(|_| folder)
    });
    packed.as_deref().map_err(|error| anyhow!("{error:#}"))
}

fn readme_example(built: &Built, consumers: &Consumers) -> Result<()> {
    consumers.build(&built.tools, &consumers.readme())?;
    is_in_the_readme(&built.command(&consumers.readme()).read()?)?;

    let package = unpacked(consumers);
    for file in [
        "lib/net8.0/Mooring.Cuda.xml",
        "lib/netstandard2.0/Mooring.Cuda.xml",
        "buildTransitive/Mooring.Cuda.targets",
        "tools/Mooring.Cuda.Generator.dll",
        "include/mooring.h",
        "include/mooring_legacy_textures.cuh",
        "README.md",
        "LICENSE-MIT.txt",
        "LICENSE-APACHE.txt",
        "THIRD-PARTY-NOTICES.txt",
    ] {
        ensure!(package.join(file).is_file(), "the package lacks {file}");
    }
    let manifest = files::read(&package.join("mooring.cuda.nuspec"))?;
    ensure!(!manifest.contains("<dependency "), "the package depends on another:\n{manifest}");
    Ok(())
}

fn netstandard_plug_in(built: &Built, consumers: &Consumers) -> Result<()> {
    let host = consumers.demo(MODERN);
    consumers.build(&built.tools, &host)?;
    let net8 = unpacked(consumers).join("lib/net8.0/Mooring.Cuda.dll");
    ensure!(
        fs::read(host.folder().join("Mooring.Cuda.dll"))? == fs::read(net8)?,
        "the host did not get the net8.0 assembly"
    );
    main_job(built.command(&host))
}

fn published_output(built: &Built, consumers: &Consumers) -> Result<()> {
    let output = consumers.folder.join("publié");
    consumers
        .msbuild(&built.tools, "publish", &consumers.demo(MODERN))
        .arg("--output")
        .arg(&output)
        .read()?;
    for unneeded in [".packages", "examples"] {
        fs::remove_dir_all(consumers.folder.join(unneeded))?;
    }
    main_job(on_test_device(built.tools.command(output.join("Demo.Host"))))
}

/// The service names only the hosting package, which has to bring the core and its native library.
fn service(built: &Built, consumers: &Consumers) -> Result<()> {
    consumers.build(&built.tools, &consumers.service())?;
    let package = consumers.folder.join(".packages/mooring.cuda.hosting").join(VERSION);
    for file in ["lib/net8.0/Mooring.Cuda.Hosting.xml", "hosting.md", "LICENSE-MIT.txt", "LICENSE-APACHE.txt"]
    {
        ensure!(package.join(file).is_file(), "the package lacks {file}");
    }
    built
        .command(&Program::new(HOSTING_SUITE, MODERN))
        .args(["--exact", "ServiceTests.ItAnswersAndRefusesMalformedRequestsAndShutsDown"])
        .env("MOORING_TEST_SERVICE", consumers.service().assembly())
        .read()
        .map(drop)
}

/// The pricer names only the algorithms' package.
fn pricer(built: &Built, consumers: &Consumers) -> Result<()> {
    consumers.build(&built.tools, &consumers.pricer())?;
    let package = consumers.folder.join(".packages/mooring.cuda.algorithms").join(VERSION);
    for file in ["lib/netstandard2.0/Mooring.Cuda.Algorithms.xml", "algorithms.md", "LICENSE-MIT.txt"] {
        ensure!(package.join(file).is_file(), "the package lacks {file}");
    }
    built.command(&consumers.pricer()).arg("--small").read().map(drop)
}

/// The native library is inside the file too, and is unpacked at the start.
fn single_file(built: &Built, consumers: &Consumers) -> Result<()> {
    let (output, alone) = (consumers.folder.join("published"), consumers.folder.join("alone"));
    let mut publish = consumers.msbuild(&built.tools, "publish", &consumers.readme());
    publish.args(["--runtime", &native::platform(), "--no-self-contained", "--output"]).arg(&output);
    publish.arg(
        "-p:PublishSingleFile=true;IncludeNativeLibrariesForSelfExtract=true;EnableSingleFileAnalyzer=false",
    );
    publish.read()?;
    let program = alone.join(format!("Readme{}", std::env::consts::EXE_SUFFIX));
    files::copy(&output.join(files::name(&program)), &program)?;
    let mut command = in_workers(on_test_device(built.tools.command(program)));
    is_in_the_readme(
        &command.env("DOTNET_BUNDLE_EXTRACT_BASE_DIR", consumers.folder.join("unpacked")).read()?,
    )
}

fn is_in_the_readme(printed: &str) -> Result<()> {
    let readme = files::read(&files::root().join("README.md"))?;
    ensure!(
        !printed.is_empty() && printed.lines().all(|line| readme.contains(line)),
        "the README does not show:\n{printed}"
    );
    Ok(())
}

fn shadow_copy(built: &Built, consumers: &Consumers) -> Result<()> {
    let site = consumers.demo(FRAMEWORK);
    let server = Program::new(consumers.folder.join("ShadowCopy/ShadowCopy.csproj"), FRAMEWORK);
    consumers.build(&built.tools, &site)?;
    consumers.build(&built.tools, &server)?;
    let mut command = built.command(&server);
    command.arg(site.assembly()).arg(consumers.folder.join("shadow"));
    main_job(command)
}

fn packages_config(built: &Built, consumers: &Consumers) -> Result<()> {
    consumers.build(&built.tools, &consumers.readme())?;
    let program = Program::new(consumers.folder.join("PackagesConfig/PackagesConfig.csproj"), FRAMEWORK);
    let build = |prefer_32_bit: bool| {
        let mut command = built.tools.dotnet();
        command.arg("msbuild").arg(&program.project).args(["-target:Rebuild", "-nodeReuse:false"]);
        command.arg(format!("-p:Package={};Prefer32Bit={prefer_32_bit}", unpacked(consumers).display()));
        command
            .arg(format!("-p:FrameworkPathOverride={}", built.tools.framework_references().display()))
            .read()
    };
    ensure!(build(true)?.contains("MOORING1"), "\"Prefer 32-bit\" drew no warning");
    ensure!(!build(false)?.contains("MOORING1"), "a 64-bit program drew the warning");
    let printed = built.command(&program).read()?;
    ensure!(printed == "3 1 4", "the round trip gave {printed}");
    Ok(())
}

/// Where a consumer's restore has put the package.
fn unpacked(consumers: &Consumers) -> PathBuf {
    consumers.folder.join(".packages/mooring.cuda").join(VERSION)
}

fn fresh_clone(built: &Built) -> Result<()> {
    // In one place, so that cargo rebuilds only the clone's own crates on later runs.
    let clone = files::fresh(files::target().join("clone/source"))?;
    Command::new("git")
        .args(["clone", "--quiet", &format!("file://{}", files::root().display())])
        .arg(&clone)
        .read()?;
    let consumers = Consumers::create(&built.tools, "clone", Reference::Source(&clone))?;
    let host = consumers.demo(MODERN);
    // This command evaluates the library's project in a way of its own, with conditions ignored.
    built
        .tools
        .dotnet()
        .arg("add")
        .arg(consumers.readme().project)
        .arg("reference")
        .arg(clone.join(LIBRARY))
        .read()?;
    consumers
        .msbuild(&built.tools, "build", &host)
        .arg("-p:MooringNativeProfile=debug")
        .env("CARGO_TARGET_DIR", files::target().join("clone/target"))
        .read()?;
    main_job(built.command(&host))
}

/// Unity itself is not to be had: the sample is built against stand-ins for the few Unity types that it names.
fn unity(built: &Built) -> Result<()> {
    let consumers = Consumers::create(&built.tools, "unity", Reference::Package(feed(built)?))?;
    let tarball =
        xtask::package::unity::pack(&[(native::platform(), built.library.clone())], &consumers.folder)?;
    Command::new("tar").arg("-xzf").arg(tarball).arg("-C").arg(&consumers.folder).read()?;

    let package = consumers.folder.join("package");
    for asset in files::sources(&package) {
        let name = asset.to_string_lossy();
        let described = name.ends_with(".meta")
            || ["Samples~", "Tools~"].iter().any(|hidden| name.contains(hidden))
            || Path::new(&format!("{name}.meta")).exists();
        ensure!(described, "{name} has no .meta file");
    }
    let assembly = Program::new(LIBRARY, "netstandard2.0").assembly();
    ensure!(
        fs::read(package.join("Runtime/Mooring.Cuda.dll"))? == fs::read(assembly)?,
        "not the netstandard2.0 assembly"
    );

    let mut generate = built.tools.dotnet();
    generate.arg(package.join("Tools~/Mooring.Cuda.Generator.dll")).current_dir(&consumers.folder);
    generate.args(["--architectures=compute_75", "Typed/other.cu"]).read()?;
    ensure!(
        files::read(&consumers.folder.join("OtherModule.g.cs"))?.contains("void Negate("),
        "no class was made"
    );

    let editor = Program::new(consumers.folder.join("UnityEditor/UnityEditor.csproj"), FRAMEWORK);
    consumers.build(&built.tools, &editor)?;
    built.command(&editor).read().map(drop)
}

/// The demo compares each round with its reference, and fails if one differs.
pub fn main_job(mut demo: Command) -> Result<()> {
    demo.arg("--small").read().map(drop)
}
