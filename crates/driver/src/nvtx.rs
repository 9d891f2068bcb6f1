//! The application's side of NVTX 3, by which a profiler gets names for what a thread does.
//!
//! NVTX has no library of its own. A profiler names its library in an environment variable, and that library fills
//! tables of function pointers which the application lends it. NVIDIA's crate for this needs libclang at every build.

use std::ffi::{c_char, c_int, c_void, CString};
use std::ptr::{self, null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::Acquire};

use libloading::Library;

use crate::search::system::function;

/// Where a tool puts one of its functions.
type Slot = AtomicPtr<c_void>;

/// How many ids each of NVTX's modules has. Modules and ids both count from 1.
const SIZES: [u32; 6] = [16, 9, 15, 7, 16, 7];
const ROOM: usize = 16;
/// The module of the functions that take a domain, and the ids of three of them.
const CORE2: usize = 5;
const RANGE_PUSH: usize = 4;
const RANGE_POP: usize = 5;
const DOMAIN_CREATE: usize = 12;

static SLOTS: [[Slot; ROOM]; SIZES.len()] = [const { [const { Slot::new(null_mut()) }; ROOM] }; SIZES.len()];

/// What a tool is given: for each module, its slots' addresses by id, with a null at both ends.
static TABLES: [[Option<&Slot>; ROOM + 1]; SIZES.len()] = {
    let (mut tables, mut at) = ([[None; ROOM + 1]; SIZES.len()], 0);
    while at < SIZES.len() * ROOM {
        let (module, id) = (at / ROOM, at % ROOM);
        if id != 0 && id < SIZES[module] as usize {
            tables[module][id] = Some(&SLOTS[module][id]);
        }
        at += 1;
    }
    tables
};

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks(usize, extern "C" fn(u32, Option<&mut *const c_void>, Option<&mut u32>) -> c_int);

/// `NvtxExportTableVersionInfo`.
#[repr(C)]
struct VersionInfo(usize, u32, u32, extern "C" fn(u32));

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Attributes {
    version: u16,
    size: u16,
    /// The category, the colour and the payload.
    unset: [u32; 7],
    message_type: i32,
    message: *const c_char,
}

const VERSION: u16 = 3;
const TEXT_MESSAGE: i32 = 1;

extern "C" fn module_table(module: u32, table: Option<&mut *const c_void>, size: Option<&mut u32>) -> c_int {
    let at = (module as usize).wrapping_sub(1);
    let Some(found) = TABLES.get(at) else { return 0 };
    table.into_iter().for_each(|table| *table = found.as_ptr().cast());
    size.into_iter().for_each(|size| *size = SIZES[at]);
    1
}

extern "C" fn export_table(id: u32) -> *const c_void {
    extern "C" fn ignore_version(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks(size_of::<Callbacks>(), module_table);
    static VERSIONS: VersionInfo = VersionInfo(size_of::<VersionInfo>(), VERSION as u32, 0, ignore_version);
    match id {
        1 => ptr::from_ref(&CALLBACKS).cast(),
        3 => ptr::from_ref(&VERSIONS).cast(),
        _ => null(),
    }
}

/// # Safety
/// `F` is the type of the function with this id.
unsafe fn hooked<F>(id: usize) -> Option<F> {
    let address = SLOTS[CORE2 - 1][id].load(Acquire);
    // SAFETY: the caller's promise.
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}

/// A profiler that has attached itself, and Mooring's domain in it.
pub struct Profiler {
    domain: usize,
}

/// Ends when it is dropped, which must be on the thread that began it.
pub struct Range {
    domain: *mut c_void,
}

impl Profiler {
    /// Loads the library that `NVTX_INJECTION64_PATH` names, for good. Call this once. As in NVTX itself, a library
    /// that is missing or that declines is the same as none.
    pub fn attach() -> Option<Self> {
        type Initialize = unsafe extern "C" fn(extern "C" fn(u32) -> *const c_void) -> c_int;
        let path = std::env::var_os("NVTX_INJECTION64_PATH").filter(|path| !path.is_empty())?;
        // SAFETY: whoever sets the variable vouches for the library, and the types are NVTX's.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).ok()?));
            if function::<Initialize>(library, "InitializeInjectionNvtx2").ok()?(export_table) == 0 {
                return None;
            }
            let create = hooked::<unsafe extern "C" fn(*const c_char) -> *mut c_void>(DOMAIN_CREATE);
            Some(Self { domain: create.map_or(0, |create| create(c"Mooring".as_ptr()) as usize) })
        }
    }

    pub fn begin(&self, name: &str) -> Range {
        let (domain, name) = (self.domain as *mut c_void, CString::new(name).unwrap_or_default());
        let attributes = Attributes {
            version: VERSION,
            size: size_of::<Attributes>() as u16,
            unset: [0; 7],
            message_type: TEXT_MESSAGE,
            message: name.as_ptr(),
        };
        // SAFETY: the type is NVTX's, and a tool copies the text during the call.
        unsafe {
            hooked::<unsafe extern "C" fn(*mut c_void, &Attributes) -> c_int>(RANGE_PUSH)
                .map(|push| push(domain, &attributes))
        };
        Range { domain }
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: the type is NVTX's, and this thread has the range open.
        unsafe {
            hooked::<unsafe extern "C" fn(*mut c_void) -> c_int>(RANGE_POP).map(|pop| pop(self.domain))
        };
    }
}
