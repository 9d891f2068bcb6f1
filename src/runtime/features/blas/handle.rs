//! One cuBLAS handle and workspace per driver stream.
//!
//! It is attached to the stream's timeline, so it is pooled with the stream and outlives instances. A graph keeps
//! the stream that it was captured on, and so has a workspace to itself. Nothing that a caller can choose is a
//! setting of the handle: precision is an argument of each product.

use std::sync::Arc;

use mooring_driver::blas::sys::{cublasContext, cublasHandle_t, cublasPointerMode_t::*, cublasStatus_t::*};
use mooring_driver::{Blas, Code};
use parking_lot::{Mutex, MutexGuard};
use smallvec::smallvec;

use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::Result;
use crate::runtime::base::Raw;
use crate::runtime::features::library::{Attempt, Bare, Maker, Statuses};
use crate::runtime::memory::transfer::fill_bytes;
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Copying, OnStream, Release, Timeline};

static STATUSES: Statuses = Statuses {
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

const MOST_SPARE: usize = 64;

/// Calls a row of cuBLAS's `common` table, or of its `typed` one for a number, and checks the result.
macro_rules! cublas {
    ($session:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $session.check(($session.table.common.$name)($session.raw.0, $($argument),*), stringify!($name))
    };
    ($session:expr, $number:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $session.check(($session.table.typed[$number as usize].$name)($session.raw.0, $($argument),*), stringify!($name))
    };
}

pub(crate) use cublas;

/// What is attached to a timeline.
#[derive(Default)]
struct Attached(Mutex<Option<Arc<Handle>>>);

impl Attachment for Attached {
    fn clear(&self) {
        *self.0.lock() = None;
    }
}

pub struct Handle {
    pub table: &'static Blas,
    pub raw: Raw<cublasHandle_t>,
    timeline: &'static Timeline,
    /// The device address of the 64-bit integer 1.
    pub one: u64,
    /// Owns `raw`.
    bare: Option<Bare<cublasContext, MOST_SPARE>>,
    workspace: Arc<Allocation>,
    turn: Mutex<()>,
}

/// One caller's turn with a handle. Several kernels of one routine pass data through the workspace, and a
/// reduction changes the pointer mode, so calls must not interleave.
pub struct Session<'a> {
    handle: &'a Handle,
    pub on: OnStream<'a>,
    _turn: MutexGuard<'a, ()>,
}

impl std::ops::Deref for Session<'_> {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        self.handle
    }
}

impl Session<'_> {
    #[inline]
    pub fn check(&self, status: Code, call: &str) -> Result<()> {
        STATUSES.check(self.on.scope, status, call)
    }

    /// Has `reduce` write its result to the device. With a host pointer, cuBLAS would block.
    pub fn with_results_on_device(&self, reduce: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: no pointer is passed.
        let set = |mode| unsafe { cublas!(self, cublasSetPointerMode_v2(mode)) };
        set(CUBLAS_POINTER_MODE_DEVICE)?;
        // In the wrong mode, the next caller's factors would be read as device addresses.
        reduce().and(set(CUBLAS_POINTER_MODE_HOST).or_else(|_| set(CUBLAS_POINTER_MODE_HOST)))
    }
}

impl Handle {
    /// The handle of the attempt's stream.
    #[inline]
    pub fn of(attempt: &mut Attempt) -> Result<Arc<Self>> {
        let attached = &attempt.on()?.timeline.attachments.get::<Attached>().0;
        if let Some(handle) = &*attached.lock() {
            return Ok(handle.clone());
        }
        let created = Arc::new(Self::create(attempt)?);
        Ok(attached.lock().get_or_insert(created).clone())
    }

    #[cold]
    fn create(attempt: &mut Attempt) -> Result<Self> {
        attempt.wait.allow_slow()?;
        let (scope, on) = (attempt.scope, attempt.on()?);
        let table = scope.blas()?;
        // NVIDIA's advice: Hopper's kernels want more than earlier ones.
        let bytes = if scope.device.target.compute >= 90 { 32 << 20 } else { 4 << 20 };
        let workspace = Allocation::scratch(on, bytes + size_of::<i64>(), &mut attempt.wait)?;
        let one = workspace.address + bytes as u64;
        let maker = Maker {
            statuses: &STATUSES,
            create: (table.common.cublasCreate_v2, "cublasCreate"),
            destroy: (table.common.cublasDestroy_v2, "cublasDestroy"),
        };
        // SAFETY: the fills are inside the buffer, and the handle keeps the workspace
        // and lives no longer than the stream's work.
        unsafe {
            on.run(Copying(&[&*workspace]), |on| {
                fill_bytes(on, one, 0, size_of::<i64>())?;
                fill_bytes(on, one, 1, 1)
            })?;
            let bare = Bare::take(scope, maker, &mut attempt.wait)?;
            let handle = Self {
                table,
                raw: bare.raw,
                bare: Some(bare),
                timeline: on.timeline,
                one,
                workspace,
                turn: Mutex::new(()),
            };
            let session = handle.lock(on);
            cublas!(session, cublasSetPointerMode_v2(CUBLAS_POINTER_MODE_HOST))?;
            cublas!(session, cublasSetStream_v2(on.raw().cast()))?;
            cublas!(session, cublasSetWorkspace_v2(handle.workspace.address as *mut _, bytes))?;
            drop(session);
            Ok(handle)
        }
    }

    #[inline]
    pub fn lock<'a>(&'a self, on: OnStream<'a>) -> Session<'a> {
        Session { handle: self, on, _turn: self.turn.lock() }
    }

    #[inline(always)]
    pub fn try_lock<'a>(&'a self, on: OnStream<'a>) -> Option<Session<'a>> {
        Some(Session { handle: self, on, _turn: self.turn.try_lock()? })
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
