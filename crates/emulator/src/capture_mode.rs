//! Capture modes: which calls a thread may make while a stream capture is open anywhere in the process.
//!
//! A graph cannot replay an allocation or a wait, so the driver treats such calls as a likely mistake. It
//! fails them and spoils the capture, unless the capture's mode or the calling thread's says otherwise.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use mooring_driver::sys::CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
use mooring_driver::sys::CUstreamCaptureMode::{self, *};
use mooring_driver::Code;
use parking_lot::RwLock;

use crate::call::{on_device, require, status, Result};
use crate::context;
use crate::graph::Capture;

/// The starts of the names of the rows that CUDA calls potentially unsafe. NVIDIA publishes no list, so this
/// has every row that allocates, frees or asks about work.
const UNSAFE_ROWS: &[&str] = &[
    "cuMemAlloc",
    "cuMemFree",
    "cuMemHost",
    "cuEventQuery",
    "cuEventSynchronize",
    "cuStreamSynchronize",
    "cuArray",
    "cuMipmappedArrayCreate",
    "cuMipmappedArrayDestroy",
    "cuTexObject",
    "cuSurfObject",
    "cuGraphics",
    "cuModuleLoad",
    "cuModuleUnload",
    "cublasCreate",
    "cublasDestroy",
    "cufftMakePlan",
    "cufftDestroy",
    "cusolverDnCreate",
    "cusolverDnDestroy",
];

/// The captures that were begun in a mode other than the relaxed one.
static STRICT: RwLock<Vec<Weak<Capture>>> = RwLock::new(Vec::new());

thread_local! {
    // These have no destructor, so they still work in an exit handler.
    static MODE: Cell<CUstreamCaptureMode> = const { Cell::new(CU_STREAM_CAPTURE_MODE_GLOBAL) };
    static THREAD: Cell<u64> = const { Cell::new(0) };
}

fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if THREAD.get() == 0 {
        THREAD.set(NEXT.fetch_add(1, Relaxed));
    }
    THREAD.get()
}

/// The mode that a capture was begun in, and the thread that began it.
pub(crate) struct Beginning {
    mode: CUstreamCaptureMode,
    thread: u64,
}

impl Beginning {
    pub fn here(mode: CUstreamCaptureMode) -> Self {
        Self { mode, thread: this_thread() }
    }

    pub fn may_end_here(&self) -> bool {
        self.mode == CU_STREAM_CAPTURE_MODE_RELAXED || self.thread == this_thread()
    }

    /// Whether a strict capture that began so forbids this thread's unsafe calls.
    fn binds_this_thread(&self) -> bool {
        let is_own = self.thread == this_thread();
        match MODE.get() {
            CU_STREAM_CAPTURE_MODE_GLOBAL => is_own || self.mode == CU_STREAM_CAPTURE_MODE_GLOBAL,
            CU_STREAM_CAPTURE_MODE_THREAD_LOCAL => is_own,
            CU_STREAM_CAPTURE_MODE_RELAXED => false,
        }
    }
}

fn open(capture: &Weak<Capture>) -> Option<Arc<Capture>> {
    capture.upgrade().filter(|capture| !capture.has_ended())
}

/// Applies a new capture's mode to all calls until it ends.
pub(crate) fn watch(capture: &Arc<Capture>) {
    if capture.began.mode != CU_STREAM_CAPTURE_MODE_RELAXED {
        let mut strict = STRICT.write();
        strict.retain(|other| open(other).is_some());
        strict.push(Arc::downgrade(capture));
    }
}

/// Fails if an open capture forbids this thread the row `name`, and spoils each one that does.
pub(crate) fn admit(name: &str) -> Result {
    let mut verdict = Ok(());
    for capture in STRICT.read().iter().filter_map(open) {
        if capture.began.binds_this_thread() && UNSAFE_ROWS.iter().any(|row| name.starts_with(row)) {
            verdict = Err(capture.spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
        }
    }
    verdict
}

pub(crate) unsafe extern "C" fn cuThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode) -> Code {
    status(on_device(context::current().0, "cuThreadExchangeStreamCaptureMode", || {
        require(!mode.is_null())?;
        // SAFETY: the row's argument, which is read and then written.
        unsafe { mode.write(MODE.replace(mode.read())) };
        Ok(())
    }))
}
