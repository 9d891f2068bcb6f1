//! cuBLAS handles that no stream has. Destroying one synchronises the whole device, and invalidates any graph
//! capture that is open, a neighbour's too. So a context keeps them until it is trimmed.

use std::ptr::null_mut;

use mooring_driver::blas::sys::cublasHandle_t;
use mooring_driver::Blas;
use parking_lot::Mutex;

use super::handle::STATUSES;
use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{Context, Scope};
use crate::runtime::features::library::Variants;
use crate::runtime::order::release::Release;

const MOST_SPARE: usize = 64;

#[derive(Default)]
struct Shelf(Mutex<Vec<Bare>>);

/// A handle with no work under way, whose settings mean nothing.
pub struct Bare {
    context: &'static Context,
    table: &'static Blas,
    pub raw: Raw<cublasHandle_t>,
}

impl Bare {
    pub fn take(scope: &Scope, table: &'static Blas) -> Result<Self> {
        static FIRST_HANDLES: Variants = Variants::new();
        if let Some(spare) = scope.attachments.get::<Shelf>().0.lock().pop() {
            return Ok(spare);
        }
        let mut raw = null_mut();
        // SAFETY: the output is valid.
        let created = unsafe { (table.common.cublasCreate_v2)(&mut raw) };
        FIRST_HANDLES.get(scope, 0).note_use();
        STATUSES.check(scope, created, "cublasCreate")?;
        Ok(Self { context: scope.context, table, raw: Raw(raw) })
    }

    pub fn shelve(self) {
        let shelf = self.context.attachments.get::<Shelf>();
        let mut spares = shelf.0.lock();
        if spares.len() < MOST_SPARE {
            spares.push(self);
        }
    }
}

impl Drop for Bare {
    fn drop(&mut self) {
        let (table, raw) = (self.table, self.raw);
        Release::now(self.context).stalling(0).run(move |scope| {
            // SAFETY: the handle is ours, and its work has ended.
            STATUSES.check(scope, unsafe { (table.common.cublasDestroy_v2)(raw.get()) }, "cublasDestroy")
        });
    }
}
