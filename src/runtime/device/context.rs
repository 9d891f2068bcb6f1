//! Contexts: making one current for a call, and noticing that a neighbour has destroyed it.
//!
//! The driver hands out the same pointer and the same addresses again after a context is destroyed. So
//! each life of a context gets a [`Context`] of its own, which is never freed, and a resource is stale
//! exactly when its `Context` is lost.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering};

use mooring_driver::{code, sys, Code, Driver};
use parking_lot::{Mutex, RwLock};

use crate::runtime::base::attachments::Attachments;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::gate;
use crate::runtime::base::Raw;
use crate::runtime::device::{self, Device};
use crate::runtime::features::module::CodeCache;
use crate::runtime::memory::pool::Pool;
use crate::runtime::memory::transfer::Staging;
use crate::runtime::order::stream_pool::{self, StreamPool};

/// How many contexts the process has lost. Hosts read it through a pointer, since nothing calls them back.
pub static LOSSES: AtomicU32 = AtomicU32::new(0);

/// How many losses and faults the process has had. It is read in the same way.
pub static INCIDENTS: AtomicU32 = AtomicU32::new(0);

/// Calls a row of the driver's table and checks its result. The context must be current.
macro_rules! cuda {
    ($context:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $context.check(($context.driver.$name)($($argument),*), stringify!($name))
    };
}

pub(crate) use cuda;

/// A device's primary or private context, through all its lives.
pub struct Lineage {
    pub device: &'static Device,
    pub private: bool,
    losses: AtomicU32,
    current: AtomicPtr<Context>,
    creating: Mutex<()>,
}

impl Lineage {
    pub(super) fn new(device: &'static Device, private: bool) -> Self {
        Self {
            device,
            private,
            losses: AtomicU32::new(0),
            current: AtomicPtr::default(),
            creating: Mutex::new(()),
        }
    }

    pub fn losses(&self) -> u32 {
        self.losses.load(Ordering::Acquire)
    }

    /// The context, unless there is none yet or it is known to be lost.
    #[inline]
    pub fn context(&self) -> Option<&'static Context> {
        // SAFETY: the pointer is null or a leaked `Context`.
        unsafe { self.current.load(Ordering::Acquire).as_ref() }.filter(|context| !context.is_lost())
    }

    /// Makes the context current, replacing it first if it was lost.
    #[inline]
    pub fn enter(&'static self) -> Result<Scope> {
        match self.context().map(Context::enter) {
            Some(Err(error)) if error.kind() == Kind::DeviceLost => self.create()?.enter(),
            Some(entered) => entered,
            None => self.create()?.enter(),
        }
    }

    #[cold]
    fn create(&'static self) -> Result<&'static Context> {
        if let Some(fault) = self.device.fault.get() {
            return Err(fault.clone());
        }
        let _alone = self.creating.lock();
        if let Some(context) = self.context() {
            return Ok(context);
        }
        let (driver, device) = (self.device.backend.driver, self.device.raw);
        let (mut raw, mut id) = (null_mut(), 0);
        // SAFETY: the outputs are valid, and `raw` is used only once it is a live context.
        unsafe {
            if self.private {
                device::check(driver, (driver.cuCtxCreate_v2)(&mut raw, 0, device), "cuCtxCreate")?;
                pop(driver);
            } else {
                let retained = (driver.cuDevicePrimaryCtxRetain)(&mut raw, device);
                device::check(driver, retained, "cuDevicePrimaryCtxRetain")?;
            }
            if let Err(error) = device::check(driver, (driver.cuCtxGetId)(raw, &mut id), "cuCtxGetId") {
                if self.private {
                    (driver.cuCtxDestroy_v2)(raw);
                } else {
                    (driver.cuDevicePrimaryCtxRelease_v2)(device);
                }
                return Err(error);
            }
        }
        gate::arm();
        let context: &'static Context = Box::leak(Box::new(Context {
            driver,
            device: self.device,
            lineage: self,
            raw: Raw(raw),
            id,
            lost: AtomicBool::new(false),
            prints: AtomicBool::new(false),
            captures: RwLock::new(()),
            streams: StreamPool::default(),
            pool: Pool::default(),
            staging: Staging::default(),
            modules: CodeCache::default(),
            attachments: Attachments::default(),
        }));
        self.current.store(ptr::from_ref(context).cast_mut(), Ordering::Release);
        stream_pool::reserve(&context.enter()?);
        Ok(context)
    }
}

/// One life of a driver context, with its pools.
pub struct Context {
    pub driver: &'static Driver,
    pub device: &'static Device,
    pub lineage: &'static Lineage,
    pub raw: Raw<sys::CUcontext>,
    id: u64,
    lost: AtomicBool,
    /// Whether any code loaded here may call `printf`.
    pub prints: AtomicBool,
    /// Shared by graph captures, and taken alone by a stalling release, which would invalidate them.
    pub captures: RwLock<()>,
    pub streams: StreamPool,
    pub pool: Pool,
    pub staging: Staging,
    pub modules: CodeCache,
    pub attachments: Attachments,
}

impl Context {
    #[inline]
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    /// Makes this very context current, after checking that it still exists.
    #[inline(always)]
    pub fn enter(&'static self) -> Result<Scope> {
        if let Some(fault) = self.device.fault.get() {
            return Err(fault.clone());
        }
        if self.is_lost() || !(self.lineage.private || self.still_exists()?) {
            return Err(self.lose());
        }
        let mut current = null_mut();
        // SAFETY: the output is valid, and the context was just seen alive.
        unsafe {
            cuda!(self, cuCtxGetCurrent(&mut current))?;
            let pushed = current != self.raw.0;
            if pushed {
                cuda!(self, cuCtxPushCurrent_v2(self.raw.0))?;
            }
            Ok(Scope { context: self, pushed, on_this_thread: PhantomData })
        }
    }

    #[inline]
    fn still_exists(&'static self) -> Result<bool> {
        let (mut flags, mut active, mut id) = (0, 0, 0);
        // SAFETY: the outputs are valid, and the id is asked only of an active context.
        unsafe {
            cuda!(self, cuDevicePrimaryCtxGetState(self.device.raw, &mut flags, &mut active))?;
            if active == 0 {
                return Ok(false);
            }
            cuda!(self, cuCtxGetId(self.raw.0, &mut id))?;
        }
        Ok(id == self.id)
    }

    #[cold]
    fn lose(&'static self) -> Error {
        if !self.lost.swap(true, Ordering::AcqRel) {
            self.lineage.losses.fetch_add(1, Ordering::AcqRel);
            LOSSES.fetch_add(1, Ordering::AcqRel);
            INCIDENTS.fetch_add(1, Ordering::AcqRel);
            self.device.kept.forget_lost();
            self.empty_pools();
            self.streams.forget();
        }
        self.lost_error()
    }

    /// Hands what the pools hold to deferred release, which calls no driver for a lost context.
    pub fn empty_pools(&'static self) {
        self.attachments.clear();
        self.modules.clear();
        self.streams.clear();
        self.staging.clear();
        self.pool.clear(self);
    }

    /// The device's free and total bytes, as the driver counts them. The context must be current.
    pub fn memory_info(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the outputs are valid.
        unsafe { cuda!(self, cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok((free, total))
    }

    pub fn lost_error(&self) -> Error {
        let message = format!(
            "The context of {} was destroyed by other code in this process, and this memory or work was lost \
             with it. Create it again: the instance, its modules and its streams still work.",
            self.device
        );
        Error::new(Kind::DeviceLost, message)
    }

    /// Turns a driver result into an error, and latches a sticky one.
    #[inline]
    pub fn check(&self, result: Code, call: &str) -> Result<()> {
        if result == code::SUCCESS {
            Ok(())
        } else {
            self.fail(result, call)
        }
    }

    #[cold]
    fn fail(&self, result: Code, call: &str) -> Result<()> {
        if result == code::CONTEXT_IS_DESTROYED {
            // The next entry confirms it. The pools may be locked here.
            return Err(self.lost_error());
        }
        if !code::is_sticky(result) {
            return device::check(self.driver, result, call.trim_end_matches("_v2"));
        }
        let launches: Vec<_> = self
            .device
            .lineages()
            .filter_map(Lineage::context)
            .flat_map(|context| context.streams.recent_launches())
            .collect();
        let message = format!(
            "A kernel faulted on {}: {}. Recent launches, latest first: {}. CUDA cannot recover from this: \
             restart the process.",
            self.device,
            device::explain(self.driver, result),
            if launches.is_empty() { "none by Mooring".to_owned() } else { launches.join(", ") },
        );
        let fault = Error::new(Kind::DeviceFaulted, message).with_driver_code(result);
        if self.device.fault.set(fault.clone()).is_ok() {
            INCIDENTS.fetch_add(1, Ordering::AcqRel);
        }
        Err(self.device.fault.get().cloned().unwrap_or(fault))
    }
}

/// Proof that a context is alive and current. Dropping it restores the caller's.
pub struct Scope {
    pub context: &'static Context,
    pushed: bool,
    on_this_thread: PhantomData<*const ()>,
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
        if self.pushed {
            pop(self.driver);
        }
    }
}

/// A failed pop has no caller to tell, and would leave the wrong context current, so it is tried again.
#[inline]
fn pop(driver: &Driver) {
    let mut popped = null_mut();
    // SAFETY: the output is valid, and the context on top is the one that Mooring put there.
    _ = (0..4).any(|_| unsafe { (driver.cuCtxPopCurrent_v2)(&mut popped) } == code::SUCCESS);
}
