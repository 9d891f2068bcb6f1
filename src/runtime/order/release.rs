//! Deferred release: one thread frees each resource once the work that uses it has ended.

use std::collections::BTreeSet;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::time::{Duration, Instant};

use mooring_driver::sys;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::runtime::base::error::{Kind, Result};
use crate::runtime::base::gate;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Context, Scope};
use crate::runtime::order::timeline::{Marks, Poller};

/// A stalling free waits for an idle context, but for no longer than this, and only while less than
/// `MOST_POSTPONED_BYTES` is pending.
const LONGEST_POSTPONEMENT: Duration = Duration::from_secs(1);
const MOST_POSTPONED_BYTES: usize = 1 << 30;
const MOST_ATTEMPTS: u32 = 8;

/// Describes a release. [`Self::run`] queues it.
#[must_use]
pub struct Release {
    context: &'static Context,
    marks: Marks,
    bytes: usize,
    stalls: bool,
}

impl Release {
    pub fn after(context: &'static Context, marks: Marks) -> Self {
        Self { context, marks, bytes: 0, stalls: false }
    }

    pub fn now(context: &'static Context) -> Self {
        Self::after(context, Marks::new())
    }

    /// The free is one that waits for every kernel on the device and holds up other threads' calls
    /// meanwhile, so it is best made when the context is idle. It gives back `device_bytes`.
    pub fn stalling(self, device_bytes: usize) -> Self {
        Self { stalls: true, bytes: device_bytes, ..self }
    }

    /// Queues `free`. It runs with the context current, and again if it fails. If the context is lost or
    /// the device has faulted it is only dropped, so what it captures outlives the work either way.
    pub fn run(self, free: impl FnMut(&Scope) -> Result<()> + Send + 'static) {
        let mut queue = QUEUE.lock();
        queue.issued += 1;
        let ticket = queue.issued;
        queue.open.insert(ticket);
        queue.bytes += self.bytes;
        queue.incoming.push(Item {
            release: self,
            free: Box::new(free),
            ticket,
            since: Instant::now(),
            attempts: 0,
        });
        if !queue.has_thread {
            // If this fails, the next release tries again.
            queue.has_thread =
                std::thread::Builder::new().name("mooring-release".into()).spawn(serve).is_ok();
        }
        drop(queue);
        WAKE.notify_one();
    }
}

/// Destroys an event that nothing will use again. The driver allows that before it is passed.
pub fn event(context: &'static Context, event: Raw<sys::CUevent>) {
    // SAFETY: the caller gives the event up.
    Release::now(context).run(move |scope| unsafe { cuda!(scope, cuEventDestroy_v2(event.get())) });
}

type Free = Box<dyn FnMut(&Scope) -> Result<()> + Send>;

struct Item {
    release: Release,
    free: Free,
    ticket: u64,
    since: Instant,
    attempts: u32,
}

struct Queue {
    incoming: Vec<Item>,
    /// The tickets of all unfinished items, wherever they are.
    open: BTreeSet<u64>,
    issued: u64,
    /// Items up to this ticket are not postponed.
    hurried: u64,
    bytes: usize,
    has_thread: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    incoming: Vec::new(),
    open: BTreeSet::new(),
    issued: 0,
    hurried: 0,
    bytes: 0,
    has_thread: false,
});
static WAKE: Condvar = Condvar::new();

/// How many releases are pending, and the device memory that they hold.
pub fn pending() -> (usize, usize) {
    let queue = QUEUE.lock();
    (queue.open.len(), queue.bytes)
}

/// Asks for every release so far to be made as soon as its work allows. Gives a ticket for [`has_passed`].
pub fn hurry() -> u64 {
    let mut queue = QUEUE.lock();
    if queue.hurried != queue.issued {
        queue.hurried = queue.issued;
        WAKE.notify_one();
    }
    queue.issued
}

pub fn has_passed(ticket: u64) -> bool {
    gate::has_notice() || QUEUE.lock().open.first().is_none_or(|&first| first > ticket)
}

fn serve() {
    const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
    const LONGEST_PAUSE: Duration = Duration::from_millis(10);

    let mut items = Vec::new();
    let mut pause = SHORTEST_PAUSE;
    let mut queue = QUEUE.lock();
    loop {
        if queue.incoming.is_empty() {
            if items.is_empty() {
                items.shrink_to(64);
                WAKE.wait(&mut queue);
            } else {
                WAKE.wait_for(&mut queue, pause);
            }
        }
        pause = if queue.incoming.is_empty() { (pause * 2).min(LONGEST_PAUSE) } else { SHORTEST_PAUSE };
        items.extend(std::mem::take(&mut queue.incoming));
        let hurried = if queue.bytes > MOST_POSTPONED_BYTES { u64::MAX } else { queue.hurried };
        let (Ok(_pass), Some(_unattended)) = (gate::enter(), gate::enter_unattended()) else {
            // The process is exiting, and nothing is freed then.
            return std::mem::forget(items);
        };
        MutexGuard::unlocked(&mut queue, || sweep(&mut items, hurried));
    }
}

fn sweep(items: &mut Vec<Item>, hurried: u64) {
    let mut sweep = Sweep { hurried, poller: Poller::default(), busy: Vec::new() };
    let finished = items.extract_if(.., |item| {
        gate::check().is_ok()
            && !gate::has_notice()
            && catch_unwind(AssertUnwindSafe(|| sweep.finish(item))).unwrap_or(true)
    });
    for Item { release, free, ticket, .. } in finished {
        // What `free` holds may queue releases of its own, which a drain must see before this one ends.
        _ = catch_unwind(AssertUnwindSafe(|| drop(free)));
        let mut queue = QUEUE.lock();
        queue.open.remove(&ticket);
        queue.bytes -= release.bytes;
    }
}

/// What one pass over the items has learnt.
struct Sweep {
    hurried: u64,
    poller: Poller,
    busy: Vec<&'static Context>,
}

impl Sweep {
    fn finish(&mut self, item: &mut Item) -> bool {
        match self.try_free(item) {
            Ok(freed) => freed,
            Err(error) => {
                matches!(error.kind(), Kind::DeviceLost | Kind::DeviceFaulted)
                    || item.attempts >= MOST_ATTEMPTS
            }
        }
    }

    fn try_free(&mut self, item: &mut Item) -> Result<bool> {
        let context = item.release.context;
        let patient =
            item.release.stalls && item.ticket > self.hurried && item.since.elapsed() < LONGEST_POSTPONEMENT;
        if patient && self.busy.iter().any(|&busy| std::ptr::eq(busy, context)) {
            return Ok(false);
        }
        let scope = context.enter()?;
        for &mark in &item.release.marks {
            if !self.poller.poll(mark)? {
                return Ok(false);
            }
        }
        if patient && !context.streams.is_idle()? {
            self.busy.push(context);
            return Ok(false);
        }
        let alone = item.release.stalls.then(|| context.captures.try_write());
        if matches!(alone, Some(None)) {
            return Ok(false);
        }
        item.attempts += 1;
        (item.free)(&scope).map(|()| true)
    }
}
