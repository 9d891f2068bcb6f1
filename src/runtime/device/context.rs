//! One life of a driver context, and noticing that a neighbour has destroyed it.
//!
//! The driver hands out the same pointer and the same addresses again after a context is destroyed. So
//! each life of a context gets a [`Context`] of its own, which is never freed, and a resource is stale
//! exactly when its `Context` is lost.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use mooring_driver::{code, sys, Driver};
use mooring_worker::{tables, Worker};
use parking_lot::RwLock;

use super::fault::note_incident;
use super::{workers, Device, Lineage, Scope};
use crate::runtime::base::attachments::{Attachment, Attachments};
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::Raw;

/// How many contexts the process has lost. Hosts read it through a pointer, since nothing calls them back.
pub static LOSSES: AtomicU32 = AtomicU32::new(0);

pub struct Context {
    /// The floors above reach it only through a [`Scope`].
    pub(super) driver: &'static Driver,
    pub device: &'static Device,
    pub lineage: &'static Lineage,
    pub worker: Option<&'static Worker>,
    pub raw: Raw<sys::CUcontext>,
    pub(super) id: u64,
    lost: AtomicBool,
    /// Even for [`Self::enqueue`].
    must_be_current: AtomicBool,
    /// Whether any code loaded here may call `printf`.
    pub prints: AtomicBool,
    /// Shared by graph captures, and taken alone by a stalling release, which would invalidate them.
    pub captures: RwLock<()>,
    /// Its pools.
    pub attachments: Attachments,
}

impl Context {
    pub(super) fn new(lineage: &'static Lineage, raw: sys::CUcontext, id: u64) -> Self {
        Self {
            driver: lineage.worker.map_or(lineage.device.backend.driver, |_| &tables::DRIVER),
            worker: lineage.worker,
            device: lineage.device,
            lineage,
            raw: Raw(raw),
            id,
            lost: AtomicBool::new(false),
            must_be_current: AtomicBool::new(
                lineage.worker.is_some() || lineage.device.backend.version < 13_000,
            ),
            prints: AtomicBool::new(false),
            captures: RwLock::new(()),
            attachments: Attachments::default(),
        }
    }

    #[inline]
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    /// Makes this very context current, after checking that it still exists.
    #[inline(always)]
    pub fn enter(&'static self) -> Result<Scope> {
        if let Some(worker) = self.worker {
            return workers::visit(worker).map(|visit| Scope::visiting(self, visit));
        }
        if let Some(fault) = self.device.fault.get() {
            return Err(fault);
        }
        if self.is_lost() || !self.still_exists()? {
            return Err(self.lose());
        }
        // SAFETY: the context was just seen alive.
        unsafe { Scope::enter(self) }
    }

    /// [`Self::enter`], but `None` while a worker's process is starting.
    #[inline]
    pub fn enter_unless_starting(&'static self) -> Result<Option<Scope>> {
        let Some(worker) = self.worker else { return self.enter().map(Some) };
        match worker.try_visit() {
            Some(visit) => Ok(Some(Scope::visiting(self, visit))),
            None => worker
                .wait_for_a_start(Duration::ZERO)
                .map(|()| None)
                .map_err(|failure| Error::from(&failure)),
        }
    }

    /// [`Self::enter`] for a caller that must take no lock, and so leaves a loss for the next caller to deal with.
    #[inline(always)]
    pub fn enter_if_sound(&'static self) -> Option<Scope> {
        if let Some(worker) = self.worker {
            return worker.try_visit().map(|visit| Scope::visiting(self, visit));
        }
        // SAFETY: the context was just seen alive.
        self.is_sound().then(|| unsafe { Scope::enter(self) }.ok())?
    }

    /// Runs `work` as after [`Self::enter_if_sound`]. It may only repeat a launch, copy from the host and fill words,
    /// on a stream of Mooring's own. A newer driver takes the context from that stream, so it is not made current there.
    /// If the driver objects after all, this gives `None`, and makes it current from then on.
    #[inline(always)]
    pub fn enqueue(&'static self, work: impl FnOnce(&Scope) -> Option<Result<()>>) -> Option<Result<()>> {
        let is_current = self.must_be_current.load(Ordering::Relaxed);
        let scope =
            if is_current { self.enter_if_sound()? } else { self.is_sound().then(|| Scope::aside(self))? };
        match work(&scope)? {
            Err(error) if !is_current => self.explain(error),
            result => Some(result),
        }
    }

    #[cold]
    fn explain(&self, error: Error) -> Option<Result<()>> {
        match error.driver_code() {
            code::INVALID_CONTEXT | code::INVALID_HANDLE | code::INVALID_VALUE => {
                self.must_be_current.store(true, Ordering::Relaxed);
                None
            }
            _ => Some(Err(error)),
        }
    }

    /// Whether it exists, and its device has no fault. This takes no lock. It is not for a worker's.
    #[inline(always)]
    fn is_sound(&self) -> bool {
        !self.device.fault.is_set() && !self.is_lost() && self.still_exists().unwrap_or(false)
    }

    #[inline(always)]
    pub(super) fn still_exists(&self) -> Result<bool> {
        if self.lineage.private {
            return Ok(true);
        }
        let (mut flags, mut active, mut id) = (0, 0, 0);
        // SAFETY: the outputs are valid, and the id is asked only of an active context.
        unsafe {
            let get_state = self.driver.cuDevicePrimaryCtxGetState;
            self.ask("cuDevicePrimaryCtxGetState", || get_state(self.device.raw, &mut flags, &mut active))?;
            if active == 0 {
                return Ok(false);
            }
            self.ask("cuCtxGetId", || (self.driver.cuCtxGetId)(self.raw.0, &mut id))?;
        }
        Ok(id == self.id)
    }

    #[cold]
    fn lose(&self) -> Error {
        if !self.lost.swap(true, Ordering::AcqRel) {
            self.lineage.losses.fetch_add(1, Ordering::AcqRel);
            LOSSES.fetch_add(1, Ordering::AcqRel);
            note_incident();
            self.device.attachments.iter().chain(self.attachments.iter()).for_each(Attachment::context_lost);
        }
        self.lost_error()
    }

    pub fn lost_error(&self) -> Error {
        let message = format!(
            "The context of {} was destroyed by other code in this process, and this memory or work was lost \
             with it. Create it again: the instance, its modules and its streams still work.",
            self.device
        );
        Error::new(Kind::DeviceLost, message)
    }
}
