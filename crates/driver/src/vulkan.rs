//! As much of Vulkan as it takes to read a shared semaphore. The declarations follow `vulkan_core.h`.
//!
//! Each GPU gets one Vulkan device, which lasts as long as the process and never has any work.

use std::ffi::{c_char, c_void, CStr};
use std::ptr::{self, null, null_mut};
use std::sync::{Mutex, PoisonError};

use crate::graphics::{Counter, Watcher};
use crate::search::system;
use crate::sys::CUexternalSemaphoreHandleType::{self, *};

const LOADER: &str = if cfg!(windows) { "vulkan-1.dll" } else { "libvulkan.so.1" };
const EXTENSION: &CStr =
    if cfg!(windows) { c"VK_KHR_external_semaphore_win32" } else { c"VK_KHR_external_semaphore_fd" };
const IMPORT: &CStr =
    if cfg!(windows) { c"vkImportSemaphoreWin32HandleKHR" } else { c"vkImportSemaphoreFdKHR" };
const VERSION_1_2: u32 = 1 << 22 | 2 << 12;

/// Values of `VkStructureType`.
mod tag {
    pub const APPLICATION: u32 = 0;
    pub const INSTANCE: u32 = 1;
    pub const QUEUE: u32 = 2;
    pub const DEVICE: u32 = 3;
    pub const SEMAPHORE: u32 = 9;
    pub const PROPERTIES: u32 = 1_000_059_001;
    pub const IDENTITY: u32 = 1_000_071_004;
    pub const IMPORT: u32 = if cfg!(windows) { 1_000_078_000 } else { 1_000_079_000 };
    pub const TIMELINE_FEATURE: u32 = 1_000_207_000;
    pub const SEMAPHORE_TYPE: u32 = 1_000_207_002;
}

type Handle = *mut c_void;
type Any = *const c_void;
type Create = unsafe extern "system" fn(parent: Handle, info: Any, allocator: Any, made: *mut Handle) -> i32;

/// A structure: its type, the next in its chain, and its own fields.
#[repr(C)]
struct Tagged<T>(u32, Any, T);

/// A count and an array.
#[repr(C)]
struct List(u32, Any);

const NONE: List = List(0, null());

fn any<T>(value: &T) -> Any {
    ptr::from_ref(value).cast()
}

fn ok(result: i32, call: &str) -> Result<(), String> {
    if result < 0 {
        return Err(format!("{call} failed with VkResult {result}"));
    }
    Ok(())
}

struct Instance {
    raw: Handle,
    find: unsafe extern "system" fn(instance: Handle, name: *const c_char) -> Any,
}

// SAFETY: an instance may be used on any thread.
unsafe impl Send for Instance {}

impl Instance {
    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F>(&self, name: &CStr) -> Result<F, String> {
        // SAFETY: the instance is live or null, and the caller vouches for the type.
        unsafe {
            let address = (self.find)(self.raw, name.as_ptr());
            let found = (!address.is_null()).then(|| std::mem::transmute_copy(&address));
            found.ok_or_else(|| format!("Vulkan has no {}", name.to_string_lossy()))
        }
    }

    fn create() -> Result<Self, String> {
        #[repr(C)]
        struct Application(Any, u32, Any, u32, u32);
        #[repr(C)]
        struct Info(u32, Any, List, List);

        let library = system::open_by_name(LOADER).ok_or_else(|| format!("{LOADER} was not found"))?;
        let application = Tagged(tag::APPLICATION, null(), Application(null(), 0, null(), 0, VERSION_1_2));
        let info = Tagged(tag::INSTANCE, null(), Info(0, any(&application), NONE, NONE));
        // SAFETY: the types and the structures are the header's.
        unsafe {
            let mut instance =
                Self { raw: null_mut(), find: system::function(library, "vkGetInstanceProcAddr")? };
            let create: unsafe extern "system" fn(Any, Any, *mut Handle) -> i32 =
                instance.function(c"vkCreateInstance")?;
            ok(create(any(&info), null(), &mut instance.raw), "vkCreateInstance").map(|()| instance)
        }
    }

    fn physical_device(&self, uuid: [u8; 16]) -> Result<Handle, String> {
        let (mut all, mut count) = ([null_mut(); 64], 64);
        // SAFETY: the types are the header's, and each output has more room than its structure takes.
        unsafe {
            let list: unsafe extern "system" fn(Handle, *mut u32, *mut Handle) -> i32 =
                self.function(c"vkEnumeratePhysicalDevices")?;
            let describe: unsafe extern "system" fn(Handle, *mut Tagged<[u64; 128]>) =
                self.function(c"vkGetPhysicalDeviceProperties2")?;
            ok(list(self.raw, &mut count, all.as_mut_ptr()), "vkEnumeratePhysicalDevices")?;
            let matches = |&physical: &Handle| {
                let mut identity = Tagged(tag::IDENTITY, null(), [[0u8; 16]; 4]);
                describe(physical, &mut Tagged(tag::PROPERTIES, (&raw mut identity).cast(), [0; 128]));
                identity.2[0] == uuid
            };
            all.into_iter().take(count as usize).find(matches).ok_or("Vulkan does not list this GPU".into())
        }
    }

    fn open(&self, uuid: [u8; 16]) -> Result<Device, String> {
        #[repr(C)]
        struct Queue(u32, u32, List);
        #[repr(C)]
        struct Info(u32, u32, Any, List, List, Any);

        let (priority, extension) = (0f32, EXTENSION.as_ptr());
        let queue = Tagged(tag::QUEUE, null(), Queue(0, 0, List(1, any(&priority))));
        let timelines = Tagged(tag::TIMELINE_FEATURE, null(), 1u32);
        let info = Tagged(
            tag::DEVICE,
            any(&timelines),
            Info(0, 1, any(&queue), NONE, List(1, any(&extension)), null()),
        );
        // SAFETY: the types and the structures are the header's.
        unsafe {
            let mut device = Device {
                uuid,
                raw: null_mut(),
                create: self.function(c"vkCreateSemaphore")?,
                destroy: self.function(c"vkDestroySemaphore")?,
                import: self.function(IMPORT)?,
                read: self.function(c"vkGetSemaphoreCounterValue")?,
            };
            let create: Create = self.function(c"vkCreateDevice")?;
            ok(create(self.physical_device(uuid)?, any(&info), null(), &mut device.raw), "vkCreateDevice")?;
            Ok(device)
        }
    }
}

struct Device {
    uuid: [u8; 16],
    raw: Handle,
    create: Create,
    destroy: unsafe extern "system" fn(device: Handle, semaphore: usize, allocator: Any),
    import: unsafe extern "system" fn(device: Handle, info: Any) -> i32,
    read: unsafe extern "system" fn(device: Handle, semaphore: usize, value: *mut u64) -> i32,
}

// SAFETY: none of these calls asks that the device be used by one thread at a time.
unsafe impl Send for Device {}
// SAFETY: as above.
unsafe impl Sync for Device {}

pub(crate) fn watcher(uuid: [u8; 16]) -> Result<&'static dyn Watcher, String> {
    static OPEN: Mutex<(Option<Instance>, Vec<&'static Device>)> = Mutex::new((None, Vec::new()));
    let (instance, devices) = &mut *OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&device) = devices.iter().find(|device| device.uuid == uuid) {
        return Ok(device);
    }
    let known = instance.take().map_or_else(Instance::create, Ok)?;
    let device = &*Box::leak(Box::new(instance.insert(known).open(uuid)?));
    devices.push(device);
    Ok(device)
}

impl Watcher for Device {
    unsafe fn watch(
        &'static self,
        kind: CUexternalSemaphoreHandleType,
        handle: usize,
    ) -> Result<Box<dyn Counter>, String> {
        #[repr(C)]
        struct Timeline(u32, u64);
        /// Windows' structure. Linux's ends with the first half of the handle.
        #[repr(C)]
        struct Import(usize, u32, u32, usize, Any);

        let handle_type = match kind {
            CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD => 1,
            CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32 => 2,
            // Vulkan has one type for the fences of both versions of Direct3D.
            _ => 8,
        };
        let (timeline, mut raw) = (Tagged(tag::SEMAPHORE_TYPE, null(), Timeline(1, 0)), null_mut());
        let info = Tagged(tag::SEMAPHORE, any(&timeline), 0u32);
        // SAFETY: the structures are the header's, and the caller vouches for the handle.
        unsafe {
            ok((self.create)(self.raw, any(&info), null(), &mut raw), "vkCreateSemaphore")?;
            let semaphore = Semaphore { device: self, raw: raw as usize };
            let import = Tagged(tag::IMPORT, null(), Import(semaphore.raw, 0, handle_type, handle, null()));
            ok((self.import)(self.raw, any(&import)), &IMPORT.to_string_lossy())?;
            Ok(Box::new(semaphore))
        }
    }
}

struct Semaphore {
    device: &'static Device,
    raw: usize,
}

impl Counter for Semaphore {
    fn value(&self) -> Result<u64, String> {
        let mut value = 0;
        // SAFETY: the semaphore is ours, and the output is valid.
        let result = unsafe { (self.device.read)(self.device.raw, self.raw, &mut value) };
        ok(result, "vkGetSemaphoreCounterValue").map(|()| value)
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        // SAFETY: the semaphore is ours, and no work was ever given it.
        unsafe { (self.device.destroy)(self.device.raw, self.raw, null()) };
    }
}
