//! cuBLAS handles that no stream has. Destroying one synchronises the whole device, and invalidates any graph
//! capture that is open, a neighbour's too. So a context keeps them until it is trimmed.

use std::ptr::null_mut;

use mooring_driver::blas::sys::cublasHandle_t;
use mooring_driver::Blas;
use parking_lot::Mutex;

use super::handle::STATUSES;
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::Result;
use crate::runtime::base::store::Store;
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::{Context, Scope};
use crate::runtime::features::library::Variants;
use crate::runtime::memory::trim::create_or_reclaim;
use crate::runtime::order::Release;

const MOST_SPARE: usize = 64;

#[derive(Default)]
struct Shelf(Mutex<Store<(), Bare, MOST_SPARE>>);

impl Attachment for Shelf {
    fn clear(&self) {
        self.0.lock().clear();
    }
}

/// A handle with no work under way, whose settings mean nothing.
pub struct Bare {
    context: &'static Context,
    table: &'static Blas,
    pub raw: Raw<cublasHandle_t>,
}

impl Bare {
    pub fn take(scope: &Scope, table: &'static Blas, wait: &mut Wait) -> Result<Self> {
        static FIRST_HANDLES: Variants = Variants::new();
        if let Some(spare) = scope.attachments.get::<Shelf>().0.lock().take(&()) {
            return Ok(spare);
        }
        create_or_reclaim(scope, wait, || {
            let mut raw = null_mut();
            // SAFETY: the output is valid.
            let created = unsafe { (table.common.cublasCreate_v2)(&mut raw) };
            FIRST_HANDLES.get(scope, 0).note_use();
            STATUSES.check(scope, created, "cublasCreate")?;
            Ok(Self { context: scope.context, table, raw: Raw(raw) })
        })
    }

    pub fn shelve(self) {
        self.context.attachments.get::<Shelf>().0.lock().put((), self);
    }
}

impl Drop for Bare {
    fn drop(&mut self) {
        let (table, raw) = (self.table, self.raw);
        Release::now(self.context).stalling().run(move |scope| {
            // SAFETY: the handle is ours, and its work has ended.
            STATUSES.check(scope, unsafe { (table.common.cublasDestroy_v2)(raw.get()) }, "cublasDestroy")
        });
    }
}
