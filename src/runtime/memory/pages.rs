//! Host pages that the device can reach.
//!
//! Mooring allocates the pages itself and registers them, because the driver's own pinned allocations
//! would vanish with a destroyed context, perhaps under a thread that is reading them.

use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::device::context::{cuda, Scope};
use crate::runtime::order::release::Release;
use crate::runtime::order::usage::{Tracked, Usage};

/// Zeroed memory whose pages are committed as they are written.
pub fn map_zeroed(bytes: usize) -> Result<MmapMut> {
    let map = MmapMut::map_anon(bytes.max(1)).map_err(|error| {
        Error::new(Kind::OutOfMemory, format!("Could not allocate {bytes} bytes of host memory: {error}."))
    })?;
    // Only a hint: large pages pin and copy faster.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// Zeroed, page-aligned memory, straight from the system.
pub struct Pages(MmapRaw);

impl Pages {
    pub fn new(bytes: usize) -> Result<Arc<Self>> {
        Ok(Arc::new(Self(map_zeroed(bytes)?.into())))
    }

    pub fn start(&self) -> *mut u8 {
        self.0.as_mut_ptr()
    }
}

/// Pages that are pinned in one context.
pub struct Registration {
    pub pages: Arc<Pages>,
    usage: Usage,
}

impl Registration {
    pub fn new(scope: &Scope, pages: Arc<Pages>) -> Result<Arc<Self>> {
        // SAFETY: the range is mapped, and stays so until it has been unregistered.
        unsafe { cuda!(scope, cuMemHostRegister_v2(pages.start().cast(), pages.0.len(), 0)) }?;
        Ok(Arc::new(Self { pages, usage: Usage::new(scope.context) }))
    }
}

impl Tracked for Registration {
    fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let pages = self.pages.clone();
        let release = Release::after(self.usage.context, self.usage.marks()).stalling(0);
        // SAFETY: the pages are registered, and the copies that used them have ended.
        release.run(move |scope| unsafe { cuda!(scope, cuMemHostUnregister(pages.start().cast())) });
    }
}
