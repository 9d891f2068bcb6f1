//! Host memory that Mooring owns, for transfers at bus speed.
//!
//! The host and the device take turns: the host gets the memory only once its transfers have ended, and
//! no transfer starts while the host has it.

mod turns;

use std::ops::Range;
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
use crate::runtime::order::{
    poll_all, Access, OnStream, Overwriting, Recordable, Stream, Tracked, Usage, Uses,
};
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
            let pages = Pages::new(lineage, bytes)?;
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
        self.open_if(Usage::check_intact, wait)
    }

    /// [`Self::open`] for a caller that only writes, and so may have a damaged buffer.
    pub fn open_to_write(self: Arc<Self>, wait: &mut Wait) -> Result<HostAccess> {
        self.open_if(|_| Ok(()), wait)
    }

    fn open_if(self: Arc<Self>, check: fn(&Usage) -> Result<()>, wait: &mut Wait) -> Result<HostAccess> {
        let turn = self.turns.take(Side::Host, wait, || {
            let registration = self.registration.lock().clone();
            let usage = registration.usage();
            let poll = |scope: Scope| Ok(poll_all(&scope, &usage.marks())? && check(usage).map(|()| true)?);
            match usage.context.enter_unless_starting().and_then(|scope| scope.map_or(Ok(false), poll)) {
                // Once the worker's end is settled, the damage tells whether a transfer was lost.
                Err(error) if error.is_recovered() && check(usage).is_ok() => Ok(false),
                // The transfers went with the context, and the pages are still the host's.
                Err(error) if error.kind() == Kind::DeviceLost => Ok(true),
                polled => polled,
            }
        })?;
        Ok(HostAccess { pinned: self, _turn: turn })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn storage(&self) -> Arc<dyn Tracked> {
        self.registration.lock().clone()
    }

    /// False if the driver refused to pin the pages.
    pub fn is_pinned(&self) -> bool {
        self.registration.lock().is_pinned
    }

    /// Waits until the host has let go, and keeps it away while a transfer is enqueued.
    pub fn admit(&self, wait: &mut Wait) -> Result<Turn> {
        self.turns.take(Side::Device, wait, || Ok(true))
    }

    /// The pages as `scope`'s context knows them.
    pub fn registration(&self, scope: &Scope) -> Result<Arc<Registration>> {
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
        let mut ends = [device.storage().clone(), self.registration(&scope)?];
        if direction == Direction::Out {
            ends.reverse();
        }
        ends[0].usage().check_writable()?;
        let (pages, device) = (self.pages.clone(), Arc::new(device));
        let endpoint = device.clone();
        let enqueue = move |on: OnStream| match bytes {
            0 => Ok(()),
            // SAFETY: the range is inside the pages, which stay registered until the copy has ended.
            _ => unsafe {
                device.copy(on, direction, 0..bytes, Place::Host(pages.start().add(offset as usize)))
            },
        };
        self.submit(&scope, stream, Overwriting::first_of(&ends), enqueue, wait)?;
        match direction {
            _ if stream.is_recording() => {}
            Direction::In => endpoint.note_overwritten(),
            Direction::Out => ends[0].usage().mend(offset as usize..offset as usize + bytes, self.bytes),
        }
        Ok(())
    }

    /// [`Stream::submit`] for a copy that has this buffer at one of its `ends`, and so must take its turn.
    pub fn submit(
        self: &Arc<Self>,
        scope: &Scope,
        stream: &Stream,
        ends: impl Recordable,
        enqueue: impl Fn(OnStream) -> Result<()> + Send + Sync + 'static,
        wait: &mut Wait,
    ) -> Result<()> {
        stream.submit(scope, Transfer { pinned: self, ends, wait, turn: None }, enqueue)
    }
}

struct Transfer<'a, U> {
    pinned: &'a Arc<Pinned>,
    ends: U,
    wait: &'a mut Wait,
    turn: Option<Turn>,
}

impl<U: Uses> Uses for Transfer<'_, U> {
    const IS_AWAITED: bool = true;

    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.ends.each(visit)
    }

    fn each_read(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        self.ends.each_read(visit)
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.ends.each_written(visit);
    }
}

impl<U: Recordable> Recordable for Transfer<'_, U> {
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

    pub fn note_overwritten(&self, range: Range<usize>) {
        self.pinned.storage().usage().mend(range, self.pinned.bytes);
    }
}
