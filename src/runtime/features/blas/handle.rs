//! One cuBLAS handle and workspace per driver stream.
//!
//! It is attached to the stream's timeline, so it is pooled with the stream and outlives instances. A graph keeps
//! the stream that it was captured on, and so has a workspace to itself. Nothing that a caller can choose is a
//! setting of the handle: precision is an argument of each product.

use std::sync::{Arc, OnceLock};

use mooring_driver::blas::sys::{cublasHandle_t, cublasPointerMode_t::*, cublasStatus_t::*};
use mooring_driver::{Blas, Code};
use parking_lot::{Mutex, MutexGuard};
use smallvec::smallvec;

use super::spare::Bare;
use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::library::{Attempt, Statuses};
use crate::runtime::memory::transfer::fill_bytes;
use crate::runtime::order::release::Release;
use crate::runtime::order::timeline::Timeline;

pub(super) static STATUSES: Statuses = Statuses {
    library: "cuBLAS",
    out_of_memory: CUBLAS_STATUS_ALLOC_FAILED as Code,
    meanings: &[
        (CUBLAS_STATUS_NOT_INITIALIZED as Code, "it could not start"),
        (CUBLAS_STATUS_INVALID_VALUE as Code, "it refuses a size or a stride"),
        (CUBLAS_STATUS_ARCH_MISMATCH as Code, "this GPU lacks a feature that it needs"),
        (CUBLAS_STATUS_EXECUTION_FAILED as Code, "it could not launch its kernel"),
        (CUBLAS_STATUS_NOT_SUPPORTED as Code, "it does not support these types or sizes on this GPU"),
    ],
};

/// Calls a row of cuBLAS's `common` table, or of its `typed` one for a number, and checks the result.
macro_rules! cublas {
    ($handle:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $handle.check(($handle.table.common.$name)($handle.raw.0, $($argument),*), stringify!($name))
    };
    ($handle:expr, $number:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $handle.check(($handle.table.typed[$number as usize].$name)($handle.raw.0, $($argument),*), stringify!($name))
    };
}

pub(super) use cublas;

/// What is attached to a timeline.
#[derive(Default)]
pub struct Slot(OnceLock<Arc<Handle>>);

impl Slot {
    #[inline]
    pub fn handle(&self, attempt: &mut Attempt, timeline: &'static Timeline) -> Result<&Arc<Handle>> {
        match self.0.get() {
            Some(handle) => Ok(handle),
            None => Handle::create(attempt, timeline).map(|created| self.0.get_or_init(|| Arc::new(created))),
        }
    }
}

pub struct Handle {
    pub table: &'static Blas,
    pub raw: Raw<cublasHandle_t>,
    pub timeline: &'static Timeline,
    /// The device address of the 64-bit integer 1.
    pub one: u64,
    /// Owns `raw`.
    bare: Option<Bare>,
    workspace: Arc<Buffer>,
    turn: Mutex<()>,
}

/// One caller's turn with a handle. Several kernels of one routine pass data through the workspace, and a
/// reduction changes the pointer mode, so calls must not interleave.
pub struct Session<'a> {
    handle: &'a Handle,
    _turn: MutexGuard<'a, ()>,
}

impl std::ops::Deref for Session<'_> {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        self.handle
    }
}

impl Handle {
    #[cold]
    fn create(attempt: &mut Attempt, timeline: &'static Timeline) -> Result<Self> {
        attempt.slow()?;
        let scope = attempt.scope;
        let table = (scope.device.backend.blas)()?;
        // NVIDIA's advice: Hopper's kernels want more than earlier ones.
        let bytes = if scope.device.target.compute >= 90 { 32 << 20 } else { 4 << 20 };
        let workspace = Buffer::scratch(scope, timeline, bytes + size_of::<i64>(), &mut attempt.wait)?;
        let one = workspace.address + bytes as u64;
        // SAFETY: the fills are inside the buffer, and the handle keeps the workspace
        // and lives no longer than the stream's work.
        unsafe {
            timeline.run_exclusive(&[&*workspace], |_| {
                fill_bytes(timeline, one, 0, size_of::<i64>())?;
                fill_bytes(timeline, one, 1, 1)
            })?;
            let bare = Bare::take(scope, table)?;
            let handle = Self {
                table,
                raw: bare.raw,
                bare: Some(bare),
                timeline,
                one,
                workspace,
                turn: Mutex::new(()),
            };
            cublas!(handle, cublasSetPointerMode_v2(CUBLAS_POINTER_MODE_HOST))?;
            cublas!(handle, cublasSetStream_v2(timeline.raw().cast()))?;
            cublas!(handle, cublasSetWorkspace_v2(handle.workspace.address as *mut _, bytes))?;
            Ok(handle)
        }
    }

    #[inline]
    pub fn lock(&self) -> Session<'_> {
        Session { handle: self, _turn: self.turn.lock() }
    }

    #[inline]
    pub fn check(&self, status: Code, call: &str) -> Result<()> {
        STATUSES.check(self.timeline.context, status, call)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let (mut bare, workspace) = (self.bare.take(), self.workspace.clone());
        Release::after(self.timeline.context, smallvec![self.timeline.latest()]).run(move |_| {
            let _until_now = &workspace;
            bare.take().into_iter().for_each(Bare::shelve);
            Ok(())
        });
    }
}
