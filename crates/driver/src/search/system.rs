//! The operating system's loader. Every library opened here stays loaded.

use std::error::Error;
use std::path::{Path, PathBuf};

use libloading::Library;

/// The file that holds this code.
pub(super) fn own_path() -> Option<PathBuf> {
    os::path_of(own_path as *const _)
}

/// The file that `library` came from, found through one of its functions.
pub(super) fn path_of(library: &Library, function: &str) -> Option<PathBuf> {
    // SAFETY: the symbol is used as an address only.
    os::path_of(*unsafe { library.get(function) }.ok()?)
}

fn keep(library: impl Into<Library>) -> &'static Library {
    Box::leak(Box::new(library.into()))
}

/// Opens the file at an absolute path.
pub(super) fn open(path: &Path) -> Result<&'static Library, String> {
    os::open(path).map(keep).map_err(|error| error.source().unwrap_or(&error).to_string())
}

/// Lets the system find `name`.
pub(crate) fn open_by_name(name: &str) -> Option<&'static Library> {
    os::open_by_name(name).ok().map(keep)
}

/// The copy of `name` that the process already has.
pub(super) fn already_loaded(name: &str) -> Option<&'static Library> {
    os::already_loaded(name).ok().map(keep)
}

/// The function called `name`, or that name if the library lacks it.
///
/// # Safety
/// `F` is the function's type, and the library is never unloaded.
pub(crate) unsafe fn function<F: Copy>(library: &Library, name: &'static str) -> Result<F, &'static str> {
    // SAFETY: the caller's promise.
    unsafe { library.get::<F>(name) }.map(|symbol| *symbol).map_err(|_| name)
}

/// [`function`] in the copy of `library` that the process already has.
///
/// # Safety
/// `F` is the function's type.
pub(crate) unsafe fn loaded_function<F: Copy>(library: &str, name: &'static str) -> Option<F> {
    let library = std::mem::ManuallyDrop::new(Library::from(os::already_loaded(library).ok()?));
    // SAFETY: the caller vouches for the type, and this reference to the library is never given up.
    unsafe { function(&library, name) }.ok()
}

#[cfg(unix)]
mod os {
    use std::ffi::{c_void, CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    use libloading::os::unix::Library;
    use libloading::Error;

    use super::{Path, PathBuf};

    fn open_with(name: &Path, flags: i32) -> Result<Library, Error> {
        // SAFETY: only CUDA's and the graphics APIs' libraries are named, and their initialisers have no preconditions.
        unsafe { Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_LOCAL | libc::RTLD_NODELETE | flags) }
    }

    pub fn open(path: &Path) -> Result<Library, Error> {
        open_with(path, 0)
    }

    pub fn open_by_name(name: &str) -> Result<Library, Error> {
        open_with(name.as_ref(), 0)
    }

    pub fn already_loaded(name: &str) -> Result<Library, Error> {
        open_with(name.as_ref(), libc::RTLD_NOLOAD)
    }

    /// The file that holds `address`.
    pub fn path_of(address: *const c_void) -> Option<PathBuf> {
        // SAFETY: `Dl_info` is plain pointers, and `dladdr` sets the name to a C string that lives with the file.
        let name = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            if libc::dladdr(address, &mut info) == 0 || info.dli_fname.is_null() {
                return None;
            }
            CStr::from_ptr(info.dli_fname)
        };
        Some(OsStr::from_bytes(name.to_bytes()).into())
    }
}

#[cfg(windows)]
mod os {
    use std::ffi::{c_void, OsString};
    use std::os::windows::ffi::OsStringExt;

    use libloading::os::windows::{self, Library};
    use libloading::Error;

    use super::{Path, PathBuf};

    #[link(name = "kernel32")]
    extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const c_void, module: *mut isize) -> i32;
        fn GetModuleFileNameW(module: isize, name: *mut u16, capacity: u32) -> u32;
    }

    // None of these flags searches the current directory, for the library or for what it needs.
    fn open_with(name: &Path, flags: u32) -> Result<Library, Error> {
        // SAFETY: only CUDA's libraries are named, and their initialisers have no preconditions.
        unsafe { Library::load_with_flags(name, windows::LOAD_LIBRARY_SEARCH_SYSTEM32 | flags) }
    }

    pub fn open(path: &Path) -> Result<Library, Error> {
        open_with(path, windows::LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
    }

    pub fn open_by_name(name: &str) -> Result<Library, Error> {
        open_with(name.as_ref(), 0)
    }

    pub fn already_loaded(name: &str) -> Result<Library, Error> {
        Library::open_already_loaded(name)
    }

    /// The file that holds `address`.
    pub fn path_of(address: *const c_void) -> Option<PathBuf> {
        const FROM_ADDRESS_WITHOUT_A_REFERENCE: u32 = 4 | 2;
        let (mut module, mut name) = (0, vec![0; 32_768]);
        // SAFETY: the address is only compared, and `name` has the capacity that is passed.
        let length = unsafe {
            if GetModuleHandleExW(FROM_ADDRESS_WITHOUT_A_REFERENCE, address, &mut module) == 0 {
                return None;
            }
            GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32)
        };
        (length > 0).then(|| OsString::from_wide(&name[..length as usize]).into())
    }
}
