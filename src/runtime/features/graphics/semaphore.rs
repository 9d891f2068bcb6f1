//! A graphics API's semaphores: streams signal them, and the host waits for them.
//!
//! The driver can make a stream wait too, but nothing takes such a wait back. Until the signal came, every free and
//! every module load in the context would wait with it, and hold up other threads' calls. So the host reads the
//! semaphore's number instead, through a [`Counter`], and a wait that is given up leaves nothing behind.

use std::ptr::null_mut;
use std::sync::{Arc, Weak};

use mooring_driver::graphics::{Counter, Watcher};
use mooring_driver::sys::{CUexternalSemaphoreHandleType::*, *};
use parking_lot::Mutex;

use super::handle::{explain_refusal, hand_over, require_windows};
use super::uuid_of;
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::base::{background, gate, Raw};
use crate::runtime::device::{cuda, Device, Lineage};
use crate::runtime::order::{poll_all, Copying, OnStream, Release, Stream, Tracked, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SemaphoreKind {
    VulkanTimeline,
    VulkanBinary,
    Direct3D12Fence,
    Direct3D11Fence,
}

pub struct Semaphore {
    kind: SemaphoreKind,
    imported: Arc<Imported>,
    /// The highest value that a stream has been told to signal. It is held while one is.
    signalled: Mutex<u64>,
}

struct Imported {
    raw: Raw<CUexternalSemaphore>,
    usage: Usage,
    /// A binary semaphore has none.
    counter: Option<Box<dyn Counter>>,
}

fn watcher_of(device: &'static Device) -> Result<&'static dyn Watcher> {
    let watcher = ((device.backend.graphics)()?.watcher)(uuid_of(device)?);
    gate::arm();
    watcher.map_err(|why| {
        let message = format!(
            "Mooring reads a shared semaphore through Vulkan, which does not start on {device}: {why}. Install the \
             Vulkan loader and NVIDIA's Vulkan driver."
        );
        Error::new(Kind::LibraryMissing, message)
    })
}

impl Semaphore {
    pub fn import(
        lineage: &'static Lineage,
        kind: SemaphoreKind,
        handle: u64,
        wait: &mut Wait,
    ) -> Result<Self> {
        let (scope, device) = (lineage.enter()?, lineage.device);
        scope.require_in_process("Importing a semaphore")?;
        let type_ = match (kind, cfg!(windows)) {
            (SemaphoreKind::VulkanTimeline, false) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD,
            (SemaphoreKind::VulkanTimeline, true) => {
                CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_WIN32
            }
            (SemaphoreKind::VulkanBinary, false) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD,
            (SemaphoreKind::VulkanBinary, true) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_WIN32,
            (SemaphoreKind::Direct3D12Fence, _) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D12_FENCE,
            (SemaphoreKind::Direct3D11Fence, _) => CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_D3D11_FENCE,
        };
        if matches!(kind, SemaphoreKind::Direct3D12Fence | SemaphoreKind::Direct3D11Fence) {
            require_windows(kind)?;
        }
        let counts = kind != SemaphoreKind::VulkanBinary;
        let watcher = counts.then(|| background::run(wait, move || watcher_of(device))).transpose()?;
        let explain = |error| explain_refusal(error, &format!("a {kind:?} semaphore"), device);
        let watch = |watcher: &'static dyn Watcher| {
            // SAFETY: the handle is open.
            let watch = |handle| unsafe { watcher.watch(type_, handle) };
            hand_over(handle, |handle| watch(handle).map_err(|why| Error::new(Kind::Cuda, format!("{why}."))))
        };
        let (counter, mut raw) = (watcher.map(watch).transpose().map_err(explain)?, null_mut());
        hand_over(handle, |handle| {
            // A descriptor is the first half of a handle.
            let win32 = CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1__bindgen_ty_1 {
                handle: handle as _,
                name: null_mut(),
            };
            let handle = CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC_st__bindgen_ty_1 { win32 };
            let descriptor =
                CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC { type_, handle, flags: 0, reserved: [0; 16] };
            // SAFETY: the input and the output are valid.
            unsafe { cuda!(scope, cuImportExternalSemaphore(&mut raw, &descriptor)) }
        })
        .map_err(explain)?;
        let imported = Arc::new(Imported { raw: Raw(raw), usage: Usage::new(scope.context), counter });
        Ok(Self { kind, imported, signalled: Mutex::new(0) })
    }

    /// Sets the semaphore to `value` once the stream's earlier work has ended.
    pub fn signal(&self, stream: &Stream, value: u64) -> Result<()> {
        let scope = stream.lineage.enter()?;
        let (on, mut signalled) = (stream.live(&scope, "A semaphore's signal")?, self.signalled.lock());
        self.imported.usage.check(&scope)?;
        match self.kind {
            SemaphoreKind::VulkanBinary => {
                require!(value == 0, "A binary semaphore has no value: pass 0, not {value}.")
            }
            // The driver would set the number back, under those who wait for it.
            SemaphoreKind::VulkanTimeline => {
                let reached = self.value()?.max(*signalled);
                require!(
                    value > reached,
                    "A timeline semaphore only rises: expected more than {reached}, got {value}."
                );
            }
            _ => {}
        }
        let raw = self.imported.raw;
        // SAFETY: the parameters are plain numbers, and the semaphore's use is noted.
        let enqueue = |on: OnStream| unsafe {
            let mut parameters: CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS = std::mem::zeroed();
            parameters.params.fence.value = value;
            cuda!(on, cuSignalExternalSemaphoresAsync(&raw.get(), &parameters, 1, on.raw()))
        };
        // As an exclusive use, it follows the signals on other streams.
        on.run(Copying(&[&*self.imported]), enqueue).map(|_| *signalled = value)
    }

    pub fn value(&self) -> Result<u64> {
        self.imported.usage.context.enter().and_then(|_| self.imported.value())
    }

    pub fn wait_for(self: Arc<Self>, value: u64, wait: &mut Wait) -> Result<()> {
        let awaited = Awaited { semaphore: Arc::downgrade(&self), value };
        drop(self);
        wait.detached = true;
        if wait.deadline().holds(|| awaited.poll())? {
            return Ok(());
        }
        Err(wait.suspend(awaited))
    }
}

impl Imported {
    fn value(&self) -> Result<u64> {
        let refusal = "A binary semaphore has no value to read or to wait for, so Mooring only signals one. \
                       Use a timeline semaphore, or wait for a VkFence.";
        let value = self.counter.as_ref().ok_or_else(|| Error::argument(refusal))?.value();
        value.map_err(|why| Error::new(Kind::Cuda, format!("The semaphore cannot be read: {why}.")))
    }
}

impl Tracked for Imported {
    fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl Drop for Imported {
    fn drop(&mut self) {
        let raw = self.raw;
        let release = Release::after(self.usage.context, self.usage.last_marks()).stalling();
        // SAFETY: the semaphore is ours, and its signals have been made.
        release.run(move |scope| unsafe { cuda!(scope, cuDestroyExternalSemaphore(raw.get())) });
    }
}

/// A wait, which ends when its semaphore is disposed.
struct Awaited {
    semaphore: Weak<Semaphore>,
    value: u64,
}

impl Awaited {
    fn poll(&self) -> Result<bool> {
        let disposed = || {
            Error::new(Kind::Disposed, "The semaphore was disposed, or its instance closed, during the wait.")
        };
        let imported = self.semaphore.upgrade().ok_or_else(disposed)?.imported.clone();
        let scope = imported.usage.context.enter()?;
        if imported.value()? >= self.value {
            return Ok(true);
        }
        // The other side may be waiting for a signal that a fault has cut off.
        poll_all(&scope, &imported.usage.marks()).map(|_| false)
    }
}

impl Continuation for Awaited {
    fn is_ready(&self) -> bool {
        self.poll().unwrap_or(true)
    }
}
