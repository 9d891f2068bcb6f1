//! Device selection: the only place that tells the emulator from a GPU.

use std::ffi::c_void;
use std::path::Path;

use mooring_compiler::CodeKind;
use mooring_driver::graphics::Graphics;
use mooring_driver::{code, search, Blas, Driver, Fft, Solver};
use once_cell::sync::OnceCell;

use super::fault::check;
use super::{Device, WorkerChoice};
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::base::gate;

pub(super) type Loader<Table> = fn() -> std::result::Result<&'static Table, search::Missing>;

/// One implementation of the function tables.
pub struct Backend {
    pub driver: &'static Driver,
    pub graphics: Loader<Graphics>,
    /// These load their library on first use.
    pub blas: Loader<Blas>,
    pub fft: Loader<Fft>,
    pub solver: Loader<Solver>,
    /// DLPack's number for this kind of device.
    pub dlpack_device: i32,
    pub code: CodeKind,
    /// Whether a pooled block may serve a slightly smaller request. Slack would hide small overruns from
    /// the emulator's bounds check.
    pub allows_slack: bool,
    /// Whether the driver puts an allocation that the card has no room for in system memory, where it is slow.
    /// Those of Windows and WSL2 do.
    pub spills: bool,
    /// How many streams to have the driver make room for in a new context.
    pub reserved_streams: usize,
    /// As `cuDriverGetVersion` gives it.
    pub version: u32,
    devices: Vec<OnceCell<Device>>,
}

static GPUS: OnceCell<Backend> = OnceCell::new();
static EMULATOR: OnceCell<Backend> = OnceCell::new();

const DLPACK_CUDA: i32 = 2;
/// DLPack's type for private use. Real libraries refuse it, and so never touch an emulated address.
const DLPACK_EXTENSION: i32 = 12;

const WITHOUT_A_GPU: &str = "To run without a GPU, open CudaDevice.Emulator or set MOORING_DEVICE=emulator.";

impl Backend {
    pub fn gpus() -> Result<&'static Self> {
        GPUS.get_or_try_init(|| Self::start(mooring_driver::driver()?, false)).map_err(|error| {
            let hint = if error.to_string().contains("MOORING_DEVICE") { "" } else { WITHOUT_A_GPU };
            let message = format!("{error}\n{hint}");
            error.reworded(message.trim_end())
        })
    }

    pub fn emulator() -> Result<&'static Self> {
        EMULATOR.get_or_try_init(|| Self::start(mooring_emulator::driver(), true))
    }

    fn start(driver: &'static Driver, is_emulator: bool) -> Result<Self> {
        let (mut version, mut count) = (0, 0);
        // SAFETY: no pointers are passed.
        let started = unsafe { (driver.cuInit)(0) };
        gate::arm();
        if started == code::NO_DEVICE {
            return Err(Error::new(
                Kind::LibraryMissing,
                "The NVIDIA driver is installed, but it finds no device. Check nvidia-smi and \
                 CUDA_VISIBLE_DEVICES, and in a container, that the GPU is passed in.",
            )
            .with_driver_code(started));
        }
        check(driver, started, "cuInit")?;
        // SAFETY: both outputs are valid.
        unsafe {
            check(driver, (driver.cuDriverGetVersion)(&mut version), "cuDriverGetVersion")?;
            check(driver, (driver.cuDeviceGetCount)(&mut count), "cuDeviceGetCount")?;
        }
        Ok(Self {
            driver,
            graphics: if is_emulator {
                mooring_emulator::graphics
            } else {
                mooring_driver::graphics::graphics
            },
            blas: blas_loader(is_emulator),
            fft: if is_emulator { || Ok(mooring_emulator::fft()) } else { mooring_driver::fft },
            solver: if is_emulator { || Ok(mooring_emulator::solver()) } else { mooring_driver::solver },
            dlpack_device: if is_emulator { DLPACK_EXTENSION } else { DLPACK_CUDA },
            code: if is_emulator { CodeKind::Ptx } else { CodeKind::Native },
            allows_slack: !is_emulator,
            spills: !is_emulator && (cfg!(windows) || Path::new("/dev/dxg").exists()),
            reserved_streams: if is_emulator { 0 } else { 100 },
            version: version as u32,
            devices: (0..count).map(|_| OnceCell::new()).collect(),
        })
    }

    pub fn is_emulator(&self) -> bool {
        std::ptr::eq(self.driver, mooring_emulator::driver())
    }

    /// Says how much of a new mapping is used, so that the emulator's bounds check is exact.
    pub fn claim(&self, address: u64, bytes: usize) -> mooring_driver::Code {
        if self.is_emulator() {
            mooring_emulator::claim(address, bytes, true)
        } else {
            code::SUCCESS
        }
    }

    pub fn device_count(&self) -> usize {
        self.devices.len()
    }

    pub fn device(&'static self, ordinal: usize) -> Result<&'static Device> {
        let count = self.devices.len();
        require!(ordinal < count, "There is no device {ordinal}: the ordinal must be below {count}.");
        self.devices[ordinal].get_or_try_init(|| Device::query(self, ordinal))
    }
}

fn blas_loader(is_emulator: bool) -> Loader<Blas> {
    if is_emulator {
        || Ok(mooring_emulator::blas())
    } else {
        mooring_driver::blas
    }
}

/// The device that `MOORING_DEVICE` names, or GPU 0.
pub fn default_device() -> Result<&'static Device> {
    let setting = std::env::var_os("MOORING_DEVICE").unwrap_or_default();
    let setting = setting.to_string_lossy();
    let name = setting.trim().to_ascii_lowercase();
    let (emulated, ordinal) = match name.as_str() {
        "" => return Backend::gpus()?.device(0),
        "emulator" => (true, "0"),
        name => name.strip_prefix("emulator:").map_or((false, name), |ordinal| (true, ordinal)),
    };
    let subject = || format!("MOORING_DEVICE is \"{setting}\"");
    let ordinal = ordinal
        .parse()
        .map_err(|_| Error::new(Kind::Cuda, "expected a GPU's ordinal or \"emulator\".").about(subject()))?;
    let backend = if emulated { Backend::emulator() } else { Backend::gpus() }?;
    backend.device(ordinal).map_err(|error| Error::new(Kind::Cuda, error.to_string()).about(subject()))
}

/// The devices that have been asked for so far.
pub fn known_devices() -> impl Iterator<Item = &'static Device> {
    [&GPUS, &EMULATOR]
        .into_iter()
        .filter_map(OnceCell::get)
        .flat_map(|b| &b.devices)
        .filter_map(OnceCell::get)
        .chain(super::created::all())
}

/// For tests: a row of the driver's table or of cuBLAS's. It starts no backend, so that the test can go first.
pub fn table_row(is_emulator: bool, name: &str) -> Result<*const c_void> {
    let found = match name.starts_with("cublas") {
        true => blas_loader(is_emulator)()?.common.entry(name),
        false if is_emulator => mooring_emulator::driver().entry(name),
        false => mooring_driver::driver()?.entry(name),
    };
    found.ok_or_else(|| Error::argument(format!("No table has a row {name}.")))
}

/// For tests: gives an emulated device a command.
pub fn command_emulator(ordinal: usize, command: &str) -> std::result::Result<String, String> {
    if let Some(choice) = WorkerChoice::of_the_tests() {
        let device = Backend::emulator()
            .and_then(|backend| backend.device(ordinal))
            .map_err(|error| error.to_string())?;
        // The check after each test need not start a worker on every device.
        if device.contexts().any(|context| context.worker.is_some())
            || !["ledger", "misuses"].contains(&command)
        {
            let lineage = device.worker(choice, super::Sizes::default()).0;
            loop {
                let scope = lineage.enter().map_err(|error| error.to_string())?;
                match scope.session().and_then(|session| session.command(command)) {
                    Some(answer) => return answer,
                    None if command.starts_with("fault") || command.starts_with("scribble") => {
                        return Ok(String::new())
                    }
                    None => {}
                }
            }
        }
    }
    let device = mooring_emulator::Device::get(ordinal);
    device.ok_or_else(|| format!("there is no emulated device {ordinal}"))?.command(command)
}
