//! Memory that Mooring has only for a while, such as a graphics resource between a map and an unmap.
//!
//! Holding such memory does not keep it valid. So work takes a [`Pass`] before it is enqueued, and keeps it until its
//! use is noted. Whoever gives the memory back first ends the tenure, then waits until no pass is left, and only then
//! reads the uses.

use std::sync::atomic::AtomicUsize;
use std::sync::Arc;

use crate::runtime::base::door::{Door, Inside};
use crate::runtime::base::error::{Error, Kind, Result};

pub struct Tenure(Door);

/// Keeps the memory from being given back.
pub struct Pass {
    _inside: Inside<'static>,
    /// Has the door, and is dropped second.
    _tenure: Arc<Tenure>,
}

#[cold]
fn ended() -> Error {
    let message =
        "The buffer or texture is a view of a graphics resource, and the scope that mapped it has ended. \
                   Call Map again, and use the new view.";
    Error::new(Kind::Disposed, message)
}

impl Tenure {
    pub fn begin() -> Arc<Self> {
        Arc::new(Self(Door(AtomicUsize::new(0))))
    }

    pub fn end(&self) {
        self.0.close(1);
    }

    pub fn has_ended(&self) -> bool {
        self.0.flags() != 0
    }

    /// Once this holds after the end, every use has been noted.
    pub fn is_vacant(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.has_ended() {
            return Err(ended());
        }
        Ok(())
    }

    pub(super) fn pass(self: &Arc<Self>) -> Result<Pass> {
        // SAFETY: the pass holds the `Arc` for longer than it holds this reference.
        let door: &'static Door = unsafe { &*std::ptr::from_ref(&self.0) };
        Ok(Pass { _inside: door.enter().map_err(|_| ended())?, _tenure: self.clone() })
    }
}
