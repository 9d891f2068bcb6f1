//! Host pages that the device can reach.
//!
//! Mooring allocates the pages itself and registers them, because the driver's own pinned allocations
//! would vanish with a destroyed context, perhaps under a thread that is reading them.

use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};
use mooring_pages::{Handle, View};

use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::device::{cuda, Lineage, Scope};
use crate::runtime::order::{Release, Tracked, Usage};

/// Zeroed memory whose pages are committed as they are written.
pub fn map_zeroed(bytes: usize) -> Result<MmapMut> {
    let map = MmapMut::map_anon(bytes.max(1)).map_err(|error| no_memory(bytes, error))?;
    // Only a hint: large pages pin and copy faster.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

/// Zeroed, page-aligned memory, straight from the system.
pub enum Pages {
    Private(MmapRaw),
    /// With a worker, and with their size.
    Shared(View, Arc<Handle>, usize),
}

impl Pages {
    pub fn new(lineage: &Lineage, bytes: usize) -> Result<Arc<Self>> {
        if lineage.worker.is_none() {
            return Ok(Arc::new(Self::Private(map_zeroed(bytes)?.into())));
        }
        let bytes = bytes.max(1);
        let shared =
            |handle: Handle| Ok(Arc::new(Self::Shared(View::new(&handle, bytes)?, Arc::new(handle), bytes)));
        mooring_pages::create(bytes).and_then(shared).map_err(|error| no_memory(bytes, error))
    }

    pub fn start(&self) -> *mut u8 {
        match self {
            Self::Private(map) => map.as_mut_ptr(),
            Self::Shared(view, ..) => view.start(),
        }
    }

    /// Gives whether they are pinned.
    fn register(&self, scope: &Scope) -> Result<bool> {
        match (self, scope.session()) {
            (Self::Shared(_, handle, bytes), Some(session)) => {
                scope.take(session.share(handle.clone(), self.start().addr(), *bytes), "Sharing host memory")
            }
            (Self::Private(map), None) => {
                // SAFETY: the range is mapped, and stays so until it has been unregistered.
                match unsafe { cuda!(scope, cuMemHostRegister_v2(self.start().cast(), map.len(), 0)) } {
                    Err(error) if matches!(error.kind(), Kind::OutOfMemory | Kind::Cuda) => Ok(false),
                    registered => registered.map(|()| true),
                }
            }
            _ => Err(Error::argument("The pinned buffer belongs to an instance in another process.")),
        }
    }
}

fn no_memory(bytes: usize, error: std::io::Error) -> Error {
    Error::new(Kind::OutOfMemory, format!("Could not allocate {bytes} bytes of host memory: {error}."))
}

/// Pages as one context knows them.
pub struct Registration {
    pub pages: Arc<Pages>,
    /// False if the driver refused, as it does past WSL2's quota. Copies then still work, but they are slower, and
    /// the call that enqueues one may wait for the stream.
    pub is_pinned: bool,
    usage: Usage,
}

impl Registration {
    pub fn new(scope: &Scope, pages: Arc<Pages>) -> Result<Arc<Self>> {
        let is_pinned = pages.register(scope)?;
        Ok(Arc::new(Self { pages, is_pinned, usage: Usage::new(scope.context) }))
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
        let release = Release::after(self.usage.context, self.usage.marks());
        if let Pages::Shared(..) = *pages {
            return release.stalling().run(move |scope| {
                scope.take(
                    scope.session().map_or(Ok(()), |session| session.unshare(pages.start().addr())),
                    "Freeing host memory",
                )
            });
        }
        if !self.is_pinned {
            return release.hold(pages);
        }
        // SAFETY: the pages are registered, and the copies that used them have ended.
        release
            .stalling()
            .run(move |scope| unsafe { cuda!(scope, cuMemHostUnregister(pages.start().cast())) });
    }
}
