//! The one account of memory. Whatever holds bytes holds a [`Charge`] for them, so no count can drift.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::Arc;

use crate::runtime::base::error::{Error, Kind, Result};

/// What bytes are held for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Callers' buffers and textures, whatever keeps them alive.
    Resource,
    /// What else is freed when a caller lets go: pinned buffers, and modules' variables, which are also scratch.
    Collectable,
    /// Device memory for Mooring's own use, such as a workspace.
    Scratch,
    /// Idle blocks.
    Pooled,
    /// Device memory that waits to be freed.
    Pending,
    /// Host memory for transfers.
    Staging,
}

/// By purpose, but the first includes the second, so that a host can read both in one word.
static BYTES: [AtomicU64; 6] = [const { AtomicU64::new(0) }; 6];

/// The bytes that callers' objects hold.
pub fn callers_bytes() -> &'static AtomicU64 {
    &BYTES[Purpose::Resource as usize]
}

/// The bytes that the process holds for `purpose`.
pub fn total(purpose: Purpose) -> u64 {
    let included = if purpose == Purpose::Resource { total(Purpose::Collectable) } else { 0 };
    BYTES[purpose as usize].load(Relaxed).saturating_sub(included)
}

/// Adding wraps, so a negative change subtracts.
#[inline]
fn change(purpose: Purpose, bytes: isize) {
    BYTES[purpose as usize].fetch_add(bytes as u64, Relaxed);
    if purpose == Purpose::Collectable {
        callers_bytes().fetch_add(bytes as u64, Relaxed);
    }
}

/// Bytes that are counted until this is dropped.
pub struct Charge {
    purpose: Purpose,
    bytes: usize,
    _share: Option<Share>,
}

impl Charge {
    #[inline]
    pub fn new(purpose: Purpose, bytes: usize) -> Self {
        change(purpose, bytes as isize);
        Self { purpose, bytes, _share: None }
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        change(self.purpose, -(self.bytes as isize));
    }
}

/// An instance's limit on its buffers and textures. The default is none.
#[derive(Clone, Default)]
pub struct Limit(Option<Arc<Balance>>);

struct Balance {
    most: usize,
    used: AtomicUsize,
}

/// Bytes that count against a limit until this is dropped.
struct Share(Arc<Balance>, usize);

/// Room within a limit, for an allocation that may still fail.
pub struct Room {
    bytes: usize,
    share: Option<Share>,
}

impl Limit {
    pub fn new(most: Option<usize>) -> Self {
        Self(most.map(|most| Arc::new(Balance { most, used: AtomicUsize::new(0) })))
    }

    pub fn reserve(&self, bytes: usize) -> Result<Room> {
        let Some(balance) = &self.0 else { return Ok(Room { bytes, share: None }) };
        let most = balance.most;
        let add = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= most);
        balance.used.fetch_update(Relaxed, Relaxed, add).map_err(|used| {
            let message = format!(
                "The instance's memory limit is {most} bytes: it holds {used}, and asked for {bytes} more."
            );
            Error::new(Kind::OutOfMemory, message)
        })?;
        Ok(Room { bytes, share: Some(Share(balance.clone(), bytes)) })
    }
}

impl Room {
    /// Call this once the memory is allocated.
    pub fn fill(self, purpose: Purpose) -> Charge {
        change(purpose, self.bytes as isize);
        Charge { purpose, bytes: self.bytes, _share: self.share }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.0.used.fetch_sub(self.1, Relaxed);
    }
}
