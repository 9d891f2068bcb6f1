//! Host memory that Mooring owns, for transfers at bus speed.
//!
//! The host and the device take turns: the host gets the memory only once its transfers have ended, and
//! no transfer starts while the host has it.

mod turns;

use std::ptr;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::runtime::base::background;
use crate::runtime::base::error::{Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::{Lineage, Scope};
use crate::runtime::memory::account::{Charge, Purpose};
use crate::runtime::memory::pages::{Pages, Registration};
use crate::runtime::memory::transfer::{check_range, Direction, Endpoint, Place};
use crate::runtime::order::recording::Needs;
use crate::runtime::order::{poll_all, Access, OnStream, Recordable, Stream, Tracked, Usage, Uses, Using};
use turns::{Side, Turn, Turns};

pub struct Pinned {
    bytes: usize,
    pages: Arc<Pages>,
    /// Replaced after a lost context.
    registration: Mutex<Arc<Registration>>,
    turns: Arc<Turns>,
    _charge: Charge,
}

impl Pinned {
    /// Pinning takes about half a second for each GiB, so it is done in the background.
    pub fn allocate(lineage: &'static Lineage, bytes: usize, wait: &mut Wait) -> Result<Self> {
        background::run(wait, move || {
            let pages = Pages::new(bytes)?;
            let registration = Mutex::new(Registration::new(&lineage.enter()?, pages.clone())?);
            Ok(Self {
                bytes,
                pages,
                registration,
                turns: Arc::default(),
                _charge: Charge::new(Purpose::Collectable, bytes),
            })
        })
    }

    /// Waits for the buffer's transfers, and gives the memory to the host.
    pub fn open(self: Arc<Self>, wait: &mut Wait) -> Result<HostAccess> {
        let turn = self.turns.take(Side::Host, wait, || {
            let registration = self.registration.lock().clone();
            let usage = registration.usage();
            match usage.context.enter().and_then(|scope| poll_all(&scope, &usage.marks())) {
                // The transfers went with the context, and the pages are still the host's.
                Err(error) if error.kind() == Kind::DeviceLost => Ok(true),
                polled => polled,
            }
        })?;
        Ok(HostAccess { pinned: self, _turn: turn })
    }

    /// Waits until the host has let go, and keeps it away while a transfer is enqueued.
    pub fn admit(&self, wait: &mut Wait) -> Result<Turn> {
        self.turns.take(Side::Device, wait, || Ok(true))
    }

    fn registration(&self, scope: &Scope) -> Result<Arc<Registration>> {
        let mut registration = self.registration.lock();
        if !ptr::eq(registration.usage().context, scope.context) {
            *registration = Registration::new(scope, self.pages.clone())?;
        }
        Ok(registration.clone())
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
        let ends = [device.storage().clone(), self.registration(&scope)?];
        let pages = self.pages.clone();
        let enqueue = move |on: OnStream| match bytes {
            0 => Ok(()),
            // SAFETY: the range is inside the pages, which stay registered until the copy has ended.
            _ => unsafe {
                device.copy(on, direction, 0..bytes, Place::Host(pages.start().add(offset as usize)))
            },
        };
        let uses = Transfer { pinned: self, ends: Using(Access::Exclusive, &ends), wait, turn: None };
        stream.submit(&scope, uses, enqueue)
    }
}

struct Transfer<'a> {
    pinned: &'a Arc<Pinned>,
    ends: Using<'a>,
    wait: &'a mut Wait,
    turn: Option<Turn>,
}

impl Uses for Transfer<'_> {
    const IS_AWAITED: bool = true;

    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.ends.each(visit)
    }
}

impl Recordable for Transfer<'_> {
    fn add_to(&self, needs: &mut Needs) {
        self.ends.add_to(needs);
        needs.add_party(self.pinned.clone());
    }

    fn admit(&mut self) -> Result<()> {
        self.pinned.admit(self.wait).map(|turn| self.turn = Some(turn))
    }
}

/// The host's turn. It keeps the pages mapped, even past the buffer's release.
pub struct HostAccess {
    pinned: Arc<Pinned>,
    _turn: Turn,
}

impl HostAccess {
    pub fn start(&self) -> *mut u8 {
        self.pinned.pages.start()
    }
}
