//! A count of the threads that are inside something, with flags that keep later ones out.

use crate::runtime::base::atomic::{AtomicUsize, Ordering};

/// The flags are the bits below this.
const ONE: usize = 4;

/// Zero is an open door with nobody inside.
pub struct Door(pub AtomicUsize);

/// A place inside, until it is dropped.
pub struct Inside<'a>(&'a Door);

impl Door {
    /// Fails with the flags if the door is closed.
    #[inline]
    pub fn enter(&self) -> Result<Inside<'_>, usize> {
        let flags = self.0.fetch_add(ONE, Ordering::AcqRel) % ONE;
        let inside = Inside(self);
        if flags == 0 {
            Ok(inside)
        } else {
            Err(flags)
        }
    }

    /// Sets `flag`, which is 1 or 2, and gives the flags from before.
    pub fn close(&self, flag: usize) -> usize {
        self.0.fetch_or(flag, Ordering::AcqRel) % ONE
    }

    #[inline]
    pub fn flags(&self) -> usize {
        self.0.load(Ordering::Relaxed) % ONE
    }

    /// Once this holds for a closed door, nobody gets in again, and all that was done inside can be seen.
    pub fn is_empty(&self) -> bool {
        self.0.load(Ordering::Acquire) < ONE
    }
}

impl Drop for Inside<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0 .0.fetch_sub(ONE, Ordering::Release);
    }
}
