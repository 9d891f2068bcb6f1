//! What a thread keeps of a module between two calls.

use std::sync::atomic::{AtomicU64, Ordering::*};
use std::sync::{Arc, Weak};

use super::Module;

/// How often a module's state has been changed. It is counted and noted under the state's lock.
#[derive(Clone, Default)]
pub(super) struct Changes(Arc<AtomicU64>);

impl Changes {
    /// Call this before anything is released because of the change.
    #[inline]
    pub fn add(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    /// [`Self::add`] for a change that releases nothing. It saves a locked instruction.
    #[inline(always)]
    pub fn add_plainly(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Release);
    }

    #[inline(always)]
    pub fn count(&self) -> u64 {
        self.0.load(SeqCst)
    }
}

/// It tells without a lock that the module is as the thread last saw it, and does not keep the module alive.
pub(super) struct Link {
    module: Weak<Module>,
    changes: Changes,
    pub seen: Option<u64>,
}

impl Link {
    pub fn new(module: &Arc<Module>, seen: Option<u64>) -> Self {
        Self { module: Arc::downgrade(module), changes: module.changes.clone(), seen }
    }

    #[inline(always)]
    pub fn is_unchanged(&self) -> bool {
        self.seen == Some(self.changes.count())
    }

    #[inline(always)]
    pub fn module(&self) -> Option<Arc<Module>> {
        self.module.upgrade()
    }
}
