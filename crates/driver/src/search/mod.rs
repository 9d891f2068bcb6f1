//! Finds and loads CUDA's libraries at run time.
//!
//! A library is never unloaded, because other threads may be inside it at any time. A failure is never
//! remembered, so a library that is installed while the process runs is found by the next call.

mod places;
mod system;

use std::fmt::{self, Write};
use std::path::{Path, PathBuf};

use libloading::Library;
use once_cell::sync::OnceCell;

use crate::{code, sys, Driver};
pub use places::include_directories;
use places::Places;

/// The CUDA major versions that Mooring can use, newest first.
const MAJORS: [u32; 2] = [13, 12];

/// A library that could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    /// The library's everyday name.
    pub piece: &'static str,
    /// The file names that would have done.
    pub files: Vec<&'static str>,
    /// Files that were there but could not be used, each with the reason.
    pub rejected: Vec<String>,
    pub places: Vec<String>,
    pub remedy: &'static str,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was not found ({}). {}", self.piece, self.files.join(" or "), self.remedy)?;
        for reason in &self.rejected {
            write!(f, "\n  Not usable: {reason}")?;
        }
        match self.places.as_slice() {
            [] => {
                write!(f, "\n  Looked nowhere: MOORING_CUDA_SEARCH is `only` and MOORING_CUDA_PATH is empty")
            }
            places => write!(f, "\n  Looked in: {}", places.join(", ")),
        }
    }
}

impl std::error::Error for Missing {}

/// A library's files in one major version of CUDA.
#[derive(Clone, Copy)]
pub struct Files {
    pub library: &'static str,
    /// How the names start of files that must lie beside the library. They are loaded before it.
    pub companions: &'static [&'static str],
}

impl Files {
    /// The one of `linux` and `windows` that applies here.
    pub const fn of(linux: Self, windows: Self) -> Self {
        if cfg!(windows) {
            windows
        } else {
            linux
        }
    }
}

/// What to look for.
pub struct Piece<T> {
    pub name: &'static str,
    /// A sentence that says how to get the library.
    pub remedy: &'static str,
    /// The library's folder under `nvidia/` in a CUDA 12 wheel. The driver has none.
    pub wheel: Option<&'static str>,
    pub cuda13: Files,
    pub cuda12: Files,
    /// Any function that the library exports.
    pub function: &'static str,
    /// The table's `load`.
    pub load: unsafe fn(&'static Library) -> Result<T, &'static str>,
}

/// A loaded library.
pub struct Found<T> {
    pub table: T,
    pub path: PathBuf,
}

/// A library, sought on first use. Keep it in a `static`.
pub struct Sought<T> {
    piece: Piece<T>,
    /// By the newest major version that the caller accepts, in the order of `MAJORS`.
    found: [OnceCell<Found<T>>; 2],
}

impl<T> Sought<T> {
    /// # Safety
    /// A library with one of the piece's file names must meet the contract of the piece's `load`.
    pub const unsafe fn new(piece: Piece<T>) -> Self {
        Self { piece, found: [OnceCell::new(), OnceCell::new()] }
    }

    /// The library, in a version that the installed driver and its GPUs can run.
    pub fn get(&self) -> Result<&T, Missing> {
        let found = match self.loaded() {
            Some(found) => found,
            None => self.up_to(newest_runnable())?,
        };
        Ok(&found.table)
    }

    /// The library, from CUDA `newest` or an earlier major version.
    pub fn up_to(&self, newest: u32) -> Result<&Found<T>, Missing> {
        self.slot(newest).get_or_try_init(|| self.seek(&Places::current(), newest))
    }

    /// The file that [`Self::up_to`] has loaded or would most likely load. This loads nothing.
    pub fn locate(&self, newest: u32) -> Option<PathBuf> {
        if let Some(found) = self.slot(newest).get() {
            return Some(found.path.clone());
        }
        let places = Places::current();
        let whole =
            |(path, major): &(PathBuf, u32)| *major <= newest && companions(path, self.files(*major)).is_ok();
        let first = |roots| self.candidates(roots).into_iter().find(whole);
        first(&places.named).or_else(|| first(self.usual(&places))).map(|(path, _)| path)
    }

    fn slot(&self, newest: u32) -> &OnceCell<Found<T>> {
        &self.found[usize::from(newest < MAJORS[0])]
    }

    fn loaded(&self) -> Option<&Found<T>> {
        self.found.iter().find_map(OnceCell::get)
    }

    fn files(&self, major: u32) -> Files {
        if major == MAJORS[0] {
            self.piece.cuda13
        } else {
            self.piece.cuda12
        }
    }

    fn seek(&self, places: &Places, newest: u32) -> Result<Found<T>, Missing> {
        let newest = newest.max(MAJORS[1]);
        let mut usable: Vec<Files> =
            MAJORS.iter().filter(|&&m| m <= newest).map(|&m| self.files(m)).collect();
        usable.dedup_by_key(|files| files.library);
        let mut rejected = Vec::new();

        let in_roots = |roots: &[PathBuf], rejected: &mut Vec<String>| {
            for (path, major) in self.candidates(roots) {
                let files = self.files(major);
                let outcome = if major > newest {
                    Err(format!("it is from CUDA {major}, and this driver or GPU needs CUDA {newest}"))
                } else if let Some(library) = system::already_loaded(files.library).filter(|_| !places.only) {
                    // A second copy would bind to the first one's companions, which may be of another version.
                    self.fill(library, files)
                } else {
                    open_companions(&path, files)
                        .and_then(|()| system::open(&path))
                        .and_then(|library| self.fill(library, files))
                };
                match outcome {
                    Ok(found) => return Some(found),
                    Err(reason) => rejected.push(format!("{}: {reason}", path.display())),
                }
            }
            None
        };
        let by_name = |open: fn(&str) -> Option<&'static Library>, rejected: &mut Vec<String>| {
            usable.iter().find_map(|&files| {
                self.fill(open(files.library)?, files)
                    .map_err(|reason| rejected.push(format!("{}: {reason}", files.library)))
                    .ok()
            })
        };

        let mut found = in_roots(&places.named, &mut rejected);
        if !places.only {
            found = found
                .or_else(|| by_name(system::already_loaded, &mut rejected))
                .or_else(|| in_roots(self.usual(places), &mut rejected))
                .or_else(|| by_name(system::open_by_name, &mut rejected));
        }
        found.ok_or_else(|| Missing {
            piece: self.piece.name,
            files: usable.iter().map(|files| files.library).collect(),
            rejected,
            places: self.describe_places(places),
            remedy: self.piece.remedy,
        })
    }

    /// A toolkit's folders may hold a stub or a mismatched copy of the driver, so only the system finds that.
    fn usual<'a>(&self, places: &'a Places) -> &'a [PathBuf] {
        match self.piece.wheel {
            Some(_) => &places.usual,
            None => &[],
        }
    }

    /// The files under `roots` that have one of the library's names, best first.
    fn candidates(&self, roots: &[PathBuf]) -> Vec<(PathBuf, u32)> {
        let mut candidates = Vec::new();
        for root in roots {
            let folders = places::folders_under(root, self.piece.wheel);
            for major in MAJORS {
                for path in folders.iter().map(|folder| folder.join(self.files(major).library)) {
                    if path.is_file() && !candidates.iter().any(|(seen, _)| *seen == path) {
                        candidates.push((path, major));
                    }
                }
            }
        }
        candidates
    }

    fn fill(&self, library: &'static Library, files: Files) -> Result<Found<T>, String> {
        // SAFETY: whoever called `new` vouched for libraries of this name.
        let table = unsafe { (self.piece.load)(library) }
            .map_err(|function| format!("it has no {function}, so it is older than CUDA 12"))?;
        let path = system::path_of(library, self.piece.function).unwrap_or_else(|| files.library.into());
        // Whoever opened the library may not have needed its companions yet.
        if path.is_absolute() && !files.companions.iter().all(|name| system::already_loaded(name).is_some()) {
            open_companions(&path, files)?;
        }
        Ok(Found { table, path })
    }

    fn describe_places(&self, places: &Places) -> Vec<String> {
        let roots = places.named.iter().chain(self.usual(places)).map(|root| root.display().to_string());
        roots.chain((!places.only).then(|| "the system's library path".to_owned())).collect()
    }

    /// Loads nothing, because a report must not decide which copy a neighbour gets later.
    fn report(&self, places: &Places, out: &mut String) {
        let roots = [&places.named, self.usual(places)].concat();
        let state = match (self.loaded(), self.candidates(&roots).first()) {
            (Some(found), _) => format!("loaded from {}", found.path.display()),
            (None, Some((path, _))) => format!("not loaded yet, found at {}", path.display()),
            (None, None) => "not found".to_owned(),
        };
        let places = self.describe_places(places).join(", ");
        let _ = writeln!(out, "{}: {state}\n  Sought in: {places}", self.piece.name);
    }
}

/// Wheels and application folders are on no search path, so the library would not find its companions itself.
fn open_companions(path: &Path, files: Files) -> Result<(), String> {
    companions(path, files)?.iter().try_for_each(|companion| system::open(companion).map(drop))
}

fn companions(path: &Path, files: Files) -> Result<Vec<PathBuf>, String> {
    let mut all = Vec::new();
    for start in files.companions {
        match places::starting_with(path.parent().unwrap_or(path), start) {
            found if found.is_empty() => return Err(format!("{start}* is missing from its folder")),
            found => all.extend(found),
        }
    }
    Ok(all)
}

const DRIVER_FILES: Files = Files::of(
    Files { library: "libcuda.so.1", companions: &[] },
    Files { library: "nvcuda.dll", companions: &[] },
);

// SAFETY: these are the names of NVIDIA's driver, whose signatures the table is checked against.
static DRIVER: Sought<Driver> = unsafe {
    Sought::new(Piece {
        name: "The NVIDIA driver",
        remedy: "Install an NVIDIA driver for CUDA 12 or later (525 or newer), or give the container a GPU. \
                 Without a GPU, open CudaDevice.Emulator or set MOORING_DEVICE=emulator.",
        wheel: None,
        cuda13: DRIVER_FILES,
        cuda12: DRIVER_FILES,
        function: "cuInit",
        load: Driver::load,
    })
};

/// The installed driver. It is not initialised.
pub fn driver() -> Result<&'static Driver, Missing> {
    Ok(&DRIVER.up_to(MAJORS[0])?.table)
}

/// The newest major version of CUDA that works with a driver and a GPU of this compute capability.
pub fn newest_major(driver_version: u32, compute: u32) -> u32 {
    // CUDA 13 dropped everything before Turing.
    let by_gpu = if compute < 75 { 12 } else { MAJORS[0] };
    by_gpu.min(driver_version / 1000)
}

fn newest_runnable() -> u32 {
    let Ok(driver) = driver() else { return MAJORS[0] };
    let (mut version, mut count) = (0, 0);
    // SAFETY: both outputs are valid. Before `cuInit` the count stays 0.
    unsafe {
        (driver.cuDriverGetVersion)(&mut version);
        (driver.cuDeviceGetCount)(&mut count);
    }
    let compute_of = |ordinal| {
        use sys::CUdevice_attribute::*;
        let (mut device, mut major, mut minor) = (0, 0, 0);
        // SAFETY: the outputs are valid, and the driver checks the ordinal and the device.
        let codes = unsafe {
            [
                (driver.cuDeviceGet)(&mut device, ordinal),
                (driver.cuDeviceGetAttribute)(
                    &mut major,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                    device,
                ),
                (driver.cuDeviceGetAttribute)(
                    &mut minor,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                    device,
                ),
            ]
        };
        (codes == [code::SUCCESS; 3]).then_some((10 * major + minor) as u32)
    };
    // An old display card must not hold back a new compute card beside it.
    newest_major(version as u32, (0..count).filter_map(compute_of).max().unwrap_or(u32::MAX))
}

/// Where each library is sought, and where it was found.
pub fn report() -> String {
    let _ = driver();
    let (places, mut out) = (Places::current(), String::new());
    DRIVER.report(&places, &mut out);
    crate::nvrtc::NVRTC.report(&places, &mut out);
    crate::blas::BLAS.report(&places, &mut out);
    crate::fft::FFT.report(&places, &mut out);
    out
}
