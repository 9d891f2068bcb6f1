//! The Windows library and .NET for Windows, under Wine.

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{anyhow, ensure, Result};
use libtest_mimic::{Arguments, Trial};
use xtask::files;
use xtask::managed::{Program, MODERN, SUITE};
use xtask::native::{self, Profile};
use xtask::package::consumers::{Consumers, Reference};
use xtask::process::Run;
use xtask::tools::wine::{Wine, NOT_ASCII};

use crate::{in_workers, kernels, package, suite, trial, Built};

pub fn trials(built: &'static Built, arguments: &Arguments) -> Result<Vec<Trial>> {
    let wine: &Wine = Box::leak(Box::new(Wine::set_up()?));
    let library = native::for_windows(Profile::Debug)?;

    let folder = files::fresh(files::target().join("wine").join(NOT_ASCII))?;
    let suite = Program::new(SUITE, MODERN);
    files::copy(&suite.folder(), &folder)?;
    files::copy(&library, &folder.join(files::name(&library)))?;
    let assembly = folder.join(files::name(&suite.assembly()));

    let consumers = move |name: &str| {
        let feed = files::target().join("wine/feed");
        static PACKED: OnceLock<Result<Vec<PathBuf>>> = OnceLock::new();
        let natives = [("win-x64".into(), library.clone()), (native::platform(), built.library.clone())];
        let packed =
            PACKED.get_or_init(|| xtask::package::nuget(&built.tools, &natives, Profile::Debug, &feed));
        packed.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        Consumers::create(&built.tools, name, Reference::Package(&feed))
    };
    let for_demo = consumers.clone();
    let mut trials = vec![
        trial("wine::main_job_runs_from_the_package", move || {
            let consumers = for_demo("wine")?;
            let host = consumers.demo(MODERN);
            consumers.build(&built.tools, &host)?;
            let mut demo = wine.dotnet(&built.tools, &host.assembly());
            demo.current_dir(&consumers.folder);
            package::main_job(demo)
        }),
        trial("wine::generated_classes_run_and_so_does_the_generator", move || {
            generator(built, wine, &consumers("wine-typed")?)
        }),
    ];
    let runner = move || wine.dotnet(&built.tools, &assembly);
    trials.extend(suite::trials("wine", arguments, &[], runner.clone())?);
    trials.extend(suite::trials("workers::wine", arguments, &[], move || in_workers(runner()))?);
    Ok(trials)
}

fn generator(built: &Built, wine: &Wine, consumers: &Consumers) -> Result<()> {
    let program = consumers.typed(MODERN);
    consumers.build(&built.tools, &program)?;
    kernels::runs_without_nvrtc(wine.dotnet(&built.tools, &program.assembly()))?;

    let tools = consumers.folder.join(".packages/mooring.cuda").join(files::VERSION).join("tools");
    let generate = || {
        let mut command = wine.dotnet(&built.tools, &tools.join("Mooring.Cuda.Generator.dll"));
        command.args(["--defines=COUNT=4", r"--include-directories=Typed\include", r"Typed\wave.cu"]);
        command.current_dir(&consumers.folder).read()
    };
    ensure!(generate()?.contains("wave.cu -> ") && generate()?.is_empty(), "it did not compile exactly once");
    let class = files::read(&consumers.folder.join("WaveModule.g.cs"))?;
    ensure!(
        class.contains("void Apply(") && class.contains(r#"(folder, "include")"#),
        "the class is incomplete"
    );
    Ok(())
}
