//! Host memory that Mooring owns, for transfers at bus speed.
//!
//! The host and the device take turns: the host gets the memory only once its transfers have ended, and
//! no transfer starts while the host has it.

use std::ptr;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use crate::runtime::base::background;
use crate::runtime::base::error::{require, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::context::{Lineage, Scope};
use crate::runtime::memory::account::{Charge, Purpose};
use crate::runtime::memory::pages::{Pages, Registration};
use crate::runtime::memory::transfer::{check_range, Direction, Endpoint, Place};
use crate::runtime::order::stream::Stream;
use crate::runtime::order::timeline::{poll_all, Timeline};
use crate::runtime::order::usage::{Access, Tracked};

pub struct Pinned {
    pub bytes: usize,
    pages: Arc<Pages>,
    state: Mutex<State>,
    _charge: Charge,
}

struct State {
    registration: Arc<Registration>,
    /// The threads that have the memory now.
    hosts: Vec<ThreadId>,
    /// Transfers that are being enqueued, and so are not in the usage yet.
    admitted: usize,
}

impl Pinned {
    /// Pinning takes about half a second for each GiB, so a worker does it.
    pub fn allocate(lineage: &'static Lineage, bytes: usize, wait: &mut Wait) -> Result<Self> {
        background::run(wait, move || {
            let pages = Pages::new(bytes)?;
            let registration = Registration::new(&lineage.enter()?, pages.clone())?;
            Ok(Self {
                bytes,
                pages,
                _charge: Charge::new(Purpose::Pinned, bytes),
                state: Mutex::new(State { registration, hosts: Vec::new(), admitted: 0 }),
            })
        })
    }

    /// Waits for the buffer's transfers, and gives the memory to the host.
    pub fn open(self: Arc<Self>, wait: &mut Wait) -> Result<HostAccess> {
        let thread = thread::current().id();
        wait.until(|| {
            let mut state = self.state.lock();
            let usage = state.registration.usage();
            let quiet = match usage.context.enter().and_then(|_scope| poll_all(&usage.marks())) {
                // The transfers went with the context, and the pages are still the host's.
                Err(error) if error.kind() == Kind::DeviceLost => true,
                polled => polled?,
            };
            Ok((quiet && state.admitted == 0).then(|| state.hosts.push(thread)))
        })?;
        Ok(HostAccess { pinned: self, thread })
    }

    /// Waits until the host has let go, and keeps it away while a transfer is enqueued.
    pub fn admit(&self, wait: &mut Wait) -> Result<Admission<'_>> {
        wait.until(|| {
            let mut state = self.state.lock();
            require!(
                !state.hosts.contains(&thread::current().id()),
                "A pinned buffer cannot be transferred from inside its own access scope."
            );
            Ok(state.hosts.is_empty().then(|| state.admitted += 1))
        })?;
        Ok(Admission(self))
    }

    fn registration(&self, scope: &Scope) -> Result<Arc<Registration>> {
        let mut state = self.state.lock();
        if !ptr::eq(state.registration.usage().context, scope.context) {
            state.registration = Registration::new(scope, self.pages.clone())?;
        }
        Ok(state.registration.clone())
    }

    /// Enqueues a copy between `device` and the bytes from `offset`.
    pub fn transfer(
        self: &Arc<Self>,
        stream: &Stream,
        direction: Direction,
        offset: u64,
        device: impl Endpoint,
        wait: &mut Wait,
    ) -> Result<()> {
        let bytes = device.bytes();
        check_range(offset, bytes as u64, self.bytes, "pinned buffer")?;
        let scope = stream.lineage.enter()?;
        let uses = [device.storage().clone(), self.registration(&scope)?];
        let pages = self.pages.clone();
        let enqueue = move |timeline: &'static Timeline| match bytes {
            0 => Ok(()),
            // SAFETY: the range is inside the pages, which stay pinned until the copy has ended.
            _ => unsafe {
                device.copy(timeline, direction, 0..bytes, Place::Host(pages.start().add(offset as usize)))
            },
        };
        if let Some(recorder) = &stream.recorder {
            return recorder
                .record(&scope, Access::Exclusive, &uses, Box::new(enqueue), |held| held.add_pinned(self));
        }
        let _admission = self.admit(wait)?;
        stream.submit(&scope, Access::Exclusive, &uses, enqueue)?;
        stream.timeline(&scope)?.latest().fence_early();
        Ok(())
    }
}

pub struct Admission<'a>(&'a Pinned);

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        self.0.state.lock().admitted -= 1;
    }
}

/// The host's turn. It keeps the pages mapped, even past the buffer's release.
pub struct HostAccess {
    pinned: Arc<Pinned>,
    thread: ThreadId,
}

impl HostAccess {
    pub fn start(&self) -> *mut u8 {
        self.pinned.pages.start()
    }
}

impl Drop for HostAccess {
    fn drop(&mut self) {
        let hosts = &mut self.pinned.state.lock().hosts;
        if let Some(at) = hosts.iter().position(|&thread| thread == self.thread) {
            hosts.swap_remove(at);
        }
    }
}
