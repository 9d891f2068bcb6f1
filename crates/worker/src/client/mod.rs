//! The application's end.

mod call;
mod heap;
mod journal;
pub mod local;
mod process;
mod progress;
mod session;
mod supervisor;
mod visit;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mooring_driver::mapping::ok;
use mooring_driver::sys::{CUdevice, CUdevice_attribute::*};
use mooring_driver::{Code, Driver};
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};

pub use call::{call, Class, Outgoing};
pub use process::Why;
pub use session::Session;
pub use visit::{ending_of_a_visit, Visit};

use crate::wire::Id;

/// Which device a worker drives.
#[derive(Clone, Copy)]
pub struct Site {
    pub is_emulator: bool,
    pub ordinal: i32,
    pub total_bytes: usize,
    /// The PCI domain, bus and slot, which are the same in every process.
    pub bus: [i32; 3],
}

impl Site {
    /// A device's handle, and its place on the bus.
    pub fn find(driver: &Driver, ordinal: i32) -> Option<(CUdevice, [i32; 3])> {
        let (mut device, mut bus) = (0, [0; 3]);
        let parts = [
            CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID,
            CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
            CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID,
        ];
        // SAFETY: the outputs are valid.
        unsafe {
            ok((driver.cuDeviceGet)(&mut device, ordinal)).ok()?;
            bus.iter_mut()
                .zip(parts)
                .for_each(|(value, part)| _ = (driver.cuDeviceGetAttribute)(value, part, device));
        }
        Some((device, bus))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// The longest that one launch, copy or library call may run.
    pub time_limit: Option<Duration>,
    /// Whether to keep the next process ready.
    pub standby: bool,
}

/// Why a process ended, or could not start.
#[derive(Clone, Debug)]
pub struct Ending {
    /// One or more sentences.
    pub text: String,
    /// The driver's result, or 0.
    pub code: Code,
    /// The kernel, if no other launch was unfinished.
    pub kernel: Option<String>,
    pub why: Why,
    /// False if no process could be started.
    pub is_recoverable: bool,
    /// The [number](Session::number) of the session that ended.
    pub session: u64,
}

/// What the supervisor asks of the code that uses a worker.
pub trait Owner: Send + 'static {
    /// Between two sessions. The old one can run nothing more, and nobody visits it.
    fn settle(&self, session: &Session);

    /// A process could not start, perhaps for want of memory or handles that are idle.
    fn make_room(&self);
}

#[derive(Default)]
struct History {
    last: Option<Ending>,
    faults: u64,
}

/// A device that is driven by one process after another. It lasts as long as the application.
pub struct Worker {
    site: Site,
    settings: Mutex<Settings>,
    /// The latest session, which may be over.
    current: RwLock<Option<Arc<Session>>>,
    /// Why the last try to start one failed. Its lock goes with `changed`.
    failure: Mutex<Option<Ending>>,
    changed: Condvar,
    generation: AtomicU64,
    /// The last session, while no other is being started. Objects can be destroyed there, which takes no process.
    resting: RwLock<Option<Arc<Session>>>,
    is_vacant: AtomicBool,
    vacated: Mutex<Instant>,
    /// Whether it has been claimed since a process last ended.
    has_changed_hands: AtomicBool,
    round: AtomicU64,
    /// Whether anybody has waited for a process since the last one was stopped.
    is_wanted: AtomicBool,
    history: Mutex<History>,
    journal: Mutex<journal::Journal>,
    heap: Mutex<heap::Heap>,
    /// The id and size of each range of shared host pages, by its address.
    pages: RwLock<BTreeMap<usize, (Id, usize)>>,
}

impl Worker {
    /// A worker with no process yet. [`Self::supervise`] starts one.
    pub fn new(site: Site) -> Self {
        Self {
            site,
            settings: Mutex::default(),
            current: RwLock::default(),
            failure: Mutex::default(),
            changed: Condvar::new(),
            generation: AtomicU64::new(0),
            resting: RwLock::default(),
            vacated: Mutex::new(Instant::now()),
            has_changed_hands: AtomicBool::new(false),
            round: AtomicU64::new(0),
            is_vacant: AtomicBool::new(false),
            is_wanted: AtomicBool::new(true),
            history: Mutex::default(),
            journal: Mutex::default(),
            heap: Mutex::default(),
            pages: RwLock::default(),
        }
    }

    pub fn configure(&self, settings: Settings) {
        *self.settings.lock() = settings;
        self.current.read().iter().for_each(|session| session.limit_time(settings.time_limit));
    }

    /// How many of its processes have ended. It is also the number of the present or next session.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.generation.load(Acquire)
    }

    fn history(&self) -> MutexGuard<'_, History> {
        // An ending is entered when it is first looked at.
        self.process_id();
        self.history.lock()
    }

    /// How many have ended without being stopped for want of use.
    pub fn faults(&self) -> u64 {
        self.history().faults
    }

    /// Says that nobody needs a process. It is stopped a little later, whatever it runs, and restarted on demand.
    pub fn vacate(&self) {
        *self.vacated.lock() = Instant::now();
        self.is_vacant.store(true, SeqCst);
    }

    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.is_vacant.load(Relaxed)
    }

    /// Takes a vacant worker over, unless it is still running something or cannot start.
    pub fn claim(&self) -> bool {
        let can_start = self.failure().is_none();
        // The supervisor stops a vacant worker's process under this lock.
        let current = self.current.read();
        let is_claimed = can_start
            && current.as_ref().is_none_or(|session| session.is_all_idle())
            && self.is_vacant.swap(false, SeqCst);
        self.has_changed_hands.fetch_or(is_claimed, SeqCst);
        is_claimed
    }

    /// A clock that is cheap to read. It steps about every 20 ms while there is work.
    #[inline]
    pub fn round(&self) -> u64 {
        self.round.load(Relaxed)
    }

    pub fn last_ending(&self) -> Option<Ending> {
        self.history().last.clone()
    }

    /// Why it has no process, if the last try to start one failed.
    pub fn failure(&self) -> Option<Ending> {
        self.failure.lock().clone()
    }

    /// The id of the process that is serving now.
    pub fn process_id(&self) -> Option<u32> {
        self.current
            .read()
            .as_ref()
            .filter(|session| session.ending().is_none())
            .map(|session| session.process.id)
    }
}
