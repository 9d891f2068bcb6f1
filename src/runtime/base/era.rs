//! Eras: how a thread learns that what it has looked up and checked may no longer hold.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

static CURRENT: AtomicU64 = AtomicU64::new(0);

/// A time in which no id is retired, no context is lost, no device faults, the gate does not close, and no instance
/// changes how its work is watched or sent. Read it before whatever it is to vouch for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Era(pub u64);

impl Era {
    #[inline(always)]
    pub fn now() -> Self {
        Self(CURRENT.load(SeqCst))
    }

    #[inline(always)]
    pub fn lasts(self) -> bool {
        self == Self::now()
    }

    /// Call this after such a change, and before anything is released because of it.
    pub fn end() {
        CURRENT.fetch_add(1, SeqCst);
    }
}
