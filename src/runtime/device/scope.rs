//! The proof that a context is current, which is the only way to the driver's calls that need one.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::null_mut;

use mooring_driver::sys::{self, CUstreamCaptureMode};
use mooring_driver::{code, Code, Driver};
use mooring_worker::Visit;

use super::Context;
use crate::runtime::base::error::Result;

/// Calls a row of the driver's table and checks its result. It takes a [`Scope`], or a timeline within one.
macro_rules! cuda {
    ($scope:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $scope.check(($scope.driver().$name)($($argument),*), stringify!($name))
    };
}

pub(crate) use cuda;

/// A context that is alive, and current on this thread. Dropping it leaves the thread as it was found.
pub struct Scope {
    pub context: &'static Context,
    pushed: bool,
    /// In a worker, this takes the place of a current context.
    pub(super) visit: Option<Visit>,
    /// The thread's own capture mode, once it has been relaxed.
    mode: Cell<Option<CUstreamCaptureMode>>,
    on_this_thread: PhantomData<*const ()>,
}

impl Scope {
    /// # Safety
    /// The context must exist.
    #[inline(always)]
    pub(super) unsafe fn enter(context: &'static Context) -> Result<Self> {
        let mut current = null_mut();
        // SAFETY: the output is valid.
        context.ask("cuCtxGetCurrent", || unsafe { (context.driver.cuCtxGetCurrent)(&mut current) })?;
        let pushed = current != context.raw.0;
        if pushed {
            // SAFETY: the caller's promise.
            let push = || unsafe { (context.driver.cuCtxPushCurrent_v2)(context.raw.0) };
            context.ask("cuCtxPushCurrent", push)?;
        }
        Ok(Self { context, pushed, visit: None, mode: Cell::new(None), on_this_thread: PhantomData })
    }

    /// For [`Context::enqueue`], which is the one exception: the context is alive, but need not be current.
    #[inline(always)]
    pub(super) fn aside(context: &'static Context) -> Self {
        Self { context, pushed: false, visit: None, mode: Cell::new(None), on_this_thread: PhantomData }
    }

    #[inline(always)]
    pub(super) fn visiting(context: &'static Context, visit: Visit) -> Self {
        Self {
            context,
            pushed: false,
            visit: Some(visit),
            mode: Cell::new(None),
            on_this_thread: PhantomData,
        }
    }

    /// The driver, for any call.
    #[inline]
    pub fn driver(&self) -> &'static Driver {
        self.relax();
        self.context.driver
    }

    /// The driver, for a call that only enqueues work. That never disturbs another stream's capture.
    #[inline(always)]
    pub fn driver_for_enqueuing(&self) -> &'static Driver {
        self.context.driver
    }

    /// While a neighbour holds a graph capture in the global mode, an allocation, a free or even a query on any
    /// thread spoils it, unless that thread is relaxed. Call this before a library may make such calls.
    #[inline]
    pub fn relax(&self) {
        if self.mode.get().is_none() {
            let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            // SAFETY: the mode is valid, and is changed only on success.
            if insist(|| unsafe { (self.context.driver.cuThreadExchangeStreamCaptureMode)(&mut mode) }) {
                self.mode.set(Some(mode));
            }
        }
    }

    /// The device's free and total bytes, as the driver counts them.
    pub fn memory_info(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the outputs are valid.
        unsafe { cuda!(self, cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok((free, total))
    }

    /// A driver stream that ignores the default one.
    pub fn create_stream(&self) -> Result<sys::CUstream> {
        let (mut raw, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: the output is valid.
        unsafe { cuda!(self, cuStreamCreate(&mut raw, flags)) }.map(|()| raw)
    }
}

impl Deref for Scope {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        self.context
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        let driver = self.context.driver;
        if let Some(mut mode) = self.mode.get() {
            // SAFETY: the mode is one that the driver gave.
            insist(|| unsafe { (driver.cuThreadExchangeStreamCaptureMode)(&mut mode) });
        }
        if self.pushed {
            pop(driver);
        }
    }
}

#[inline]
pub(super) fn pop(driver: &Driver) {
    let mut popped = null_mut();
    // SAFETY: the output is valid, and the context on top is the one that Mooring put there.
    insist(|| unsafe { (driver.cuCtxPopCurrent_v2)(&mut popped) });
}

/// For a change to the thread's state, whose failure has no caller to tell: it is tried again.
#[inline]
fn insist(mut call: impl FnMut() -> Code) -> bool {
    (0..4).any(|_| call() == code::SUCCESS)
}
