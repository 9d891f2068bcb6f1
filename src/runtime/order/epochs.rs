//! The counters by which a timeline knows its work without a lock.
//!
//! Enqueuing reads the current epoch afterwards. A fence closes the epoch before it is recorded. So work that read
//! epoch `n` was enqueued before the fence of `n`, and that fence covers it.

use crate::runtime::base::atomic::{AtomicU64, Ordering};

pub struct Epochs {
    current: AtomicU64,
    /// The epoch that a [`Hold`] has, or 0.
    held: AtomicU64,
    /// The latest epoch that has work.
    used: AtomicU64,
    ended: AtomicU64,
}

/// Keeps an epoch's fence from being recorded, so that work enqueued meanwhile belongs to the epoch.
pub struct Hold<'a> {
    epochs: &'a Epochs,
    pub epoch: u64,
}

impl Drop for Hold<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.epochs.held.store(0, Ordering::Release);
    }
}

impl Default for Epochs {
    fn default() -> Self {
        let [current, held, used, ended] = [1, 0, 0, 0].map(AtomicU64::new);
        Self { current, held, used, ended }
    }
}

impl Epochs {
    /// The epoch of everything enqueued so far, by anyone.
    #[inline]
    pub fn mark(&self) -> u64 {
        let epoch = self.current.load(Ordering::SeqCst);
        if self.used.load(Ordering::Relaxed) < epoch {
            self.used.fetch_max(epoch, Ordering::AcqRel);
        }
        epoch
    }

    /// The latest epoch that [`Self::mark`] has given.
    pub fn latest(&self) -> u64 {
        self.used.load(Ordering::Acquire)
    }

    /// Whether the current epoch has work.
    pub fn is_begun(&self) -> bool {
        self.latest() == self.current.load(Ordering::Relaxed)
    }

    /// Holds the current epoch open, unless another thread is doing so or is closing it.
    #[inline(always)]
    pub fn hold(&self) -> Option<Hold<'_>> {
        let epoch = self.current.load(Ordering::Relaxed);
        self.held.compare_exchange(0, epoch, Ordering::SeqCst, Ordering::Relaxed).ok()?;
        let hold = Hold { epochs: self, epoch };
        // Either this sees the epoch closed, or whoever closes it sees it held.
        (self.current.load(Ordering::SeqCst) == epoch).then_some(hold)
    }

    /// Starts a new epoch and gives the old one. Work may still join that one while it [is held](Self::is_held).
    pub fn close(&self) -> u64 {
        self.current.fetch_add(1, Ordering::SeqCst)
    }

    /// [`Self::close`], if `epoch` is still the current one.
    #[inline]
    pub fn close_if_current(&self, epoch: u64) {
        if self.current.load(Ordering::SeqCst) == epoch {
            self.close();
        }
    }

    /// Whether `epoch` or an earlier one is held open.
    #[inline]
    pub fn is_held(&self, epoch: u64) -> bool {
        (1..=epoch).contains(&self.held.load(Ordering::SeqCst))
    }

    #[inline]
    pub fn has_ended(&self, epoch: u64) -> bool {
        self.ended.load(Ordering::Acquire) >= epoch
    }

    pub fn ended(&self) -> u64 {
        self.ended.load(Ordering::Acquire)
    }

    /// Only one thread at a time may call this, with epochs that grow.
    pub fn note_end(&self, epoch: u64) {
        self.ended.store(epoch, Ordering::Release);
    }
}
