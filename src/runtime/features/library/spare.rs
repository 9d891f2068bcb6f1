//! Libraries' handles that nobody is using. Destroying one synchronises the whole device, and invalidates any graph
//! capture that is open, a neighbour's too. So a context keeps them until it is trimmed.

use std::ptr::null_mut;

use mooring_driver::Code;
use parking_lot::Mutex;

use super::{Statuses, Variants};
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::Result;
use crate::runtime::base::store::Store;
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::{Context, Scope};
use crate::runtime::memory::trim::create_or_reclaim;
use crate::runtime::order::Release;

/// How a library makes and destroys its handles, which point to a `T`.
pub struct Maker<T> {
    pub statuses: &'static Statuses,
    pub create: (unsafe extern "C" fn(*mut *mut T) -> Code, &'static str),
    pub destroy: (unsafe extern "C" fn(*mut T) -> Code, &'static str),
}

struct Shelf<T: 'static, const MOST: usize>(Mutex<Store<(), Bare<T, MOST>, MOST>>);

impl<T, const MOST: usize> Default for Shelf<T, MOST> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T, const MOST: usize> Attachment for Shelf<T, MOST> {
    fn clear(&self) {
        self.0.lock().clear();
    }
}

/// A handle with no work under way, whose settings mean nothing. A context keeps at most `MOST`.
pub struct Bare<T: 'static, const MOST: usize> {
    context: &'static Context,
    maker: Maker<T>,
    pub raw: Raw<*mut T>,
}

impl<T, const MOST: usize> Bare<T, MOST> {
    pub fn take(scope: &Scope, maker: Maker<T>, wait: &mut Wait) -> Result<Self> {
        static FIRST_HANDLES: Variants = Variants::new();
        if let Some(spare) = scope.attachments.get::<Shelf<T, MOST>>().0.lock().take(&()) {
            return Ok(spare);
        }
        let ((create, name), mut raw) = (maker.create, null_mut());
        create_or_reclaim(scope, wait, || {
            // SAFETY: the output is valid.
            let created = unsafe { create(&mut raw) };
            FIRST_HANDLES.get(scope, create as usize as u64).note_use();
            maker.statuses.check(scope, created, name)
        })?;
        Ok(Self { context: scope.context, maker, raw: Raw(raw) })
    }

    pub fn shelve(self) {
        self.context.attachments.get::<Shelf<T, MOST>>().0.lock().put((), self);
    }
}

impl<T, const MOST: usize> Drop for Bare<T, MOST> {
    fn drop(&mut self) {
        let (Maker { statuses, destroy: (destroy, name), .. }, raw) = (&self.maker, self.raw);
        let (statuses, destroy, name) = (*statuses, *destroy, *name);
        Release::now(self.context).stalling().run(move |scope| {
            // SAFETY: the handle is ours, and its work has ended.
            statuses.check(scope, unsafe { destroy(raw.get()) }, name)
        });
    }
}
