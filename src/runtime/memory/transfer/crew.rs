//! The threads that copy the host's side of a large transfer. One thread cannot keep up with the bus.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;
use std::sync::Arc;
use std::time::Duration;

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Direction;
use crate::runtime::base::door::Door;
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::wait::Deadline;
use crate::runtime::device::Scope;

/// For one transfer. A download's threads read from the cache, so fewer keep up.
const MOST_UPLOADING: usize = 12;
const MOST_DOWNLOADING: usize = 8;
/// Waking a thread takes about as long as copying this.
const BYTES_PER_THREAD: usize = 512 << 10;
/// The crew is shared, so no transfer keeps it for longer at a time.
const SHIFT: Duration = Duration::from_millis(20);

static CORES: Lazy<usize> = Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The callers' helpers, for an upload and a download at once. Without threads to be had, callers work alone.
static POOL: Lazy<Option<ThreadPool>> = Lazy::new(|| {
    let helpers = CORES.clamp(2, 16) - 1;
    ThreadPoolBuilder::new().num_threads(helpers).thread_name(|_| "mooring-copy".into()).build().ok()
});

/// How many threads, the caller's included, should share `bytes`.
pub fn size_for(bytes: usize, direction: Direction) -> usize {
    let most = if direction == Direction::In { MOST_UPLOADING } else { MOST_DOWNLOADING };
    match bytes / BYTES_PER_THREAD {
        0 | 1 => 1,
        wanted => wanted.min((*CORES * 3 / 4).clamp(2, most)),
    }
}

type Work<'a> = dyn Fn() -> Result<()> + Sync + 'a;

/// Work that helpers may join until its caller has finished. Unlike a scope, it does not wait for helpers that
/// have not woken yet, which would often take longer than the work.
struct Shift {
    /// It borrows from the caller's frame, and may be used only by a helper that is inside `door`.
    work: *const Work<'static>,
    door: Door,
    failure: Mutex<Result<()>>,
}

// SAFETY: the work is `Sync`, and the rest is `Send` and `Sync`.
unsafe impl Send for Shift {}
// SAFETY: as above.
unsafe impl Sync for Shift {}

impl Shift {
    /// Each helper wakes two more, so that the caller pays for one wake-up only.
    fn call(self: Arc<Self>, pool: &'static ThreadPool, helpers: usize) {
        if helpers == 0 {
            return;
        }
        pool.spawn(move || {
            let Ok(_inside) = self.door.enter() else { return };
            self.clone().call(pool, helpers / 2);
            self.clone().call(pool, (helpers - 1) / 2);
            // SAFETY: this helper is inside, so the caller's frame is still there.
            let worked = catch_unwind(AssertUnwindSafe(|| unsafe { (*self.work)() }));
            if let Err(error) = worked.unwrap_or_else(|panic| Err(Error::from_panic(panic))) {
                *self.failure.lock() = Err(error);
            }
        });
    }
}

/// Sends later helpers away and waits for the present ones, even during a panic.
struct Closing<'a>(&'a Shift);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.door.close(1);
        while !self.0.door.is_empty() {
            std::thread::yield_now();
        }
    }
}

/// Runs `work` on this thread, and meanwhile on up to `size - 1` others. Each is to stop at the deadline that
/// it is given. When this returns, no thread is running `work` or ever will.
pub fn run(
    scope: &Scope,
    size: usize,
    deadline: Deadline,
    work: impl Fn(&Scope, Deadline) -> Result<()> + Sync,
) -> Result<()> {
    let deadline = deadline.at_most(SHIFT);
    let Some(pool) = (size > 1).then(|| POOL.as_ref()).flatten() else { return work(scope, deadline) };
    let context = scope.context;
    // A worker's next process waits for this thread, so a helper must not wait for that one.
    let help: &Work = &|| context.enter_unless_starting()?.map_or(Ok(()), |scope| work(&scope, deadline));
    // SAFETY: only the lifetime changes, and `Closing` outlasts every use.
    let help = unsafe { std::mem::transmute::<&Work, *const Work<'static>>(help) };
    let shift = Arc::new(Shift { work: help, door: Door(AtomicUsize::new(0)), failure: Mutex::new(Ok(())) });
    let closing = Closing(&shift);
    shift.clone().call(pool, size - 1);
    work(scope, deadline)?;
    drop(closing);
    let failure = shift.failure.lock().clone();
    failure
}
