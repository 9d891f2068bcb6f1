//! Finds and loads CUDA's libraries at run time.
//!
//! A library is never unloaded, because other threads may be inside it at any time. A failure is never
//! remembered, so a library that is installed while the process runs is found by the next call.

mod missing;
mod places;
pub(crate) mod system;

use std::path::{Path, PathBuf};

use libloading::Library;
use once_cell::sync::OnceCell;

pub use missing::Missing;
use places::Places;
pub use places::{assume_host, device_runtime, host, include_directories};

/// The CUDA major versions that Mooring can use, newest first.
const MAJORS: [u32; 2] = [NEWEST, 12];
pub(crate) const NEWEST: u32 = 13;

/// A library's files in one major version of CUDA.
#[derive(Clone, Copy)]
pub(crate) struct Files {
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
pub(crate) struct Piece<T> {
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
pub(crate) struct Sought<T> {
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

    /// The copy that is loaded, or else the one that [`Self::up_to`] finds for what `newest` gives.
    pub fn get(&self, newest: fn() -> u32) -> Result<&T, Missing> {
        let found = match self.loaded() {
            Some(found) => found,
            None => self.up_to(newest())?,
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
        &self.found[usize::from(newest < NEWEST)]
    }

    fn loaded(&self) -> Option<&Found<T>> {
        self.found.iter().find_map(OnceCell::get)
    }

    fn files(&self, major: u32) -> Files {
        if major == NEWEST {
            self.piece.cuda13
        } else {
            self.piece.cuda12
        }
    }

    fn seek(&self, places: &Places, newest: u32) -> Result<Found<T>, Missing> {
        let newest = newest.max(MAJORS[1]);
        let usable = self.usable(newest);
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
        found.ok_or_else(|| self.missing(newest, rejected))
    }

    fn usable(&self, newest: u32) -> Vec<Files> {
        let mut usable: Vec<_> = MAJORS.iter().filter(|&&m| m <= newest).map(|&m| self.files(m)).collect();
        usable.dedup_by_key(|files| files.library);
        usable
    }

    /// The error for a search that found nothing but the `rejected` files.
    pub fn missing(&self, newest: u32, rejected: Vec<String>) -> Missing {
        Missing {
            piece: self.piece.name,
            files: self.usable(newest).iter().map(|files| files.library).collect(),
            rejected,
            places: self.describe_places(&Places::current()),
            remedy: self.piece.remedy,
        }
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
    pub fn report(&self) -> String {
        let places = &Places::current();
        let roots = [&places.named, self.usual(places)].concat();
        let state = match (self.loaded(), self.candidates(&roots).first()) {
            (Some(found), _) => format!("loaded from {}", found.path.display()),
            (None, Some((path, _))) => format!("not loaded yet, found at {}", path.display()),
            (None, None) => "not found".to_owned(),
        };
        let places = self.describe_places(places).join(", ");
        format!("{}: {state}\n  Sought in: {places}\n", self.piece.name)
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
