//! The handles of a context's objects. A handle is never used twice, so a stale one is always noticed.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use mooring_driver::sys::CUresult::CUDA_ERROR_INVALID_HANDLE;
use parking_lot::{Mutex, RwLock};

use crate::call::{Error, Result};
use crate::context::{self, Context};

/// Something that a handle names.
pub(crate) trait Object: Any + Send + Sync {
    /// Its name in the ledger and in the misuse log.
    const KIND: &'static str;

    /// The device memory that it holds, for the ledger.
    fn bytes(&self) -> usize {
        0
    }
}

struct Entry {
    kind: &'static str,
    bytes: usize,
    object: Arc<dyn Any + Send + Sync>,
}

#[derive(Default)]
pub(crate) struct Objects(RwLock<BTreeMap<u64, Entry>>, Mutex<Numbers>);

/// The numbers of texture and surface objects, where they are handed out as on the hardware.
#[derive(Default)]
struct Numbers {
    issued: u64,
    free: BTreeSet<u64>,
}

/// Such numbers lie above this, apart from all other handles.
const NUMBERS: u64 = 1 << 48;

static REUSES_NUMBERS: AtomicBool = AtomicBool::new(false);

/// Gives each new texture or surface object the lowest free number, as the hardware does. A worker relies on that,
/// but it hides the use of a stale one.
pub fn reuse_texture_numbers() {
    REUSES_NUMBERS.store(true, Relaxed);
}

impl Objects {
    /// Gives `object` a handle.
    pub fn insert<T: Object>(&self, object: impl Into<Arc<T>>) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0x100);
        let (handle, object) = (NEXT.fetch_add(1, Relaxed), object.into());
        self.0.write().insert(handle, Entry { kind: T::KIND, bytes: object.bytes(), object });
        handle
    }

    /// [`Objects::insert`] for a texture or surface object.
    pub fn insert_numbered<T: Object>(&self, object: T) -> u64 {
        if !REUSES_NUMBERS.load(Relaxed) {
            return self.insert(object);
        }
        let Numbers { issued, free } = &mut *self.1.lock();
        let handle = free.pop_first().unwrap_or_else(|| {
            *issued += 1;
            NUMBERS + *issued
        });
        self.0.write().insert(handle, Entry { kind: T::KIND, bytes: 0, object: Arc::new(object) });
        handle
    }

    /// The object, if `handle` names a live `T` of this context.
    pub fn find<T: Object>(&self, handle: u64) -> Option<Arc<T>> {
        self.0.read().get(&handle)?.object.clone().downcast().ok()
    }

    /// Every live `T` of this context, oldest first.
    pub fn all<T: Object>(&self) -> Vec<Arc<T>> {
        self.0.read().values().filter_map(|entry| entry.object.clone().downcast().ok()).collect()
    }

    /// Like [`Objects::find`], but any other handle is a misuse.
    pub fn get<T: Object>(&self, handle: u64) -> Result<Arc<T>> {
        self.find(handle).ok_or_else(|| refusal::<T>(handle))
    }

    /// Ends a handle. Work that holds the object keeps it.
    pub fn remove<T: Object>(&self, handle: u64) -> Result<Arc<T>> {
        let object = self.get(handle)?;
        let entry = self.0.write().remove(&handle);
        if entry.is_some() && handle > NUMBERS {
            self.1.lock().free.insert(handle);
        }
        entry.map(|_| object).ok_or_else(|| refusal::<T>(handle))
    }

    pub fn clear(&self) {
        let entries = std::mem::take(&mut *self.0.write());
        drop(entries);
    }

    pub fn list(&self, visit: &mut impl FnMut(&'static str, usize)) {
        self.0.read().values().for_each(|entry| visit(entry.kind, entry.bytes));
    }
}

/// The object and its context, for the few rows that take a handle of any context.
pub(crate) fn anywhere<T: Object>(handle: u64) -> Result<(Arc<Context>, Arc<T>)> {
    search(handle).ok_or_else(|| refusal::<T>(handle))
}

pub(crate) fn search<T: Object>(handle: u64) -> Option<(Arc<Context>, Arc<T>)> {
    let mut contexts = context::current().1.into_iter().chain(context::all());
    contexts.find_map(|context| context.objects.find(handle).map(|object| (context, object)))
}

fn refusal<T: Object>(handle: u64) -> Error {
    let why = if search::<T>(handle).is_some() { "belongs to another context" } else { "is not alive" };
    Error::misuse(CUDA_ERROR_INVALID_HANDLE, format!("{} {handle:#x} {why}", T::KIND))
}
