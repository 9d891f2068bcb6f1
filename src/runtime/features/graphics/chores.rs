//! Unmaps and unregistrations that wait for a call at their resource's home.
//!
//! Any call does OpenGL's. Direct3D's use the immediate context, which the host shares between threads, so only calls
//! that the host makes for that purpose do those.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use mooring_driver::graphics::GlContext;
use parking_lot::Mutex;

use super::registration::Registered;
use super::source::Home;
use crate::runtime::base::error::{Error, Result};

/// Asking which OpenGL context is current takes a system call, and a chore stays for good if its context is gone. So
/// every call asks only while a chore is younger than this many microseconds.
const EAGER_FOR: u64 = 1_000_000;
/// After that, a thread lets this many pass before it asks again.
const PAUSE: u64 = 50;

struct Chore {
    registered: Arc<Registered>,
    since: u64,
    /// It is Direct3D's, and a release at its home, which has not returned yet, has added it.
    is_fresh: bool,
}

static WAITING: Mutex<Vec<Chore>> = Mutex::new(Vec::new());
/// When the list's youngest OpenGL chore was added, or 0 if it has none. Every call reads it.
static YOUNGEST: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// When a call on this thread last looked for OpenGL's chores.
    static LOOKED: Cell<u64> = const { Cell::new(0) };
    /// Whether this thread may have a fresh chore.
    static HAS_FRESH: Cell<bool> = const { Cell::new(false) };
    /// The first failure of this thread's chores that no call has reported.
    static FAILURE: RefCell<Option<Error>> = const { RefCell::new(None) };
}

/// What the call is, which decides how much it does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// OpenGL's chores, except unregistrations that would wait for kernels.
    AnyCall,
    /// Also all that the call itself has released of Direct3D's, even if that waits.
    Dispose,
    /// Both APIs' chores, except unregistrations that would wait.
    Map,
    /// All, even if that waits.
    Finish,
}

/// In microseconds, and never 0.
fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_micros() as u64 + 1
}

pub(super) fn add(registered: &Arc<Registered>) {
    let is_fresh = !registered.home.is_gl() && registered.home.is_here();
    HAS_FRESH.set(HAS_FRESH.get() || is_fresh);
    list(Chore { registered: registered.clone(), since: now(), is_fresh });
}

fn list(chore: Chore) {
    let mut waiting = WAITING.lock();
    match waiting.iter_mut().find(|other| Arc::ptr_eq(&other.registered, &chore.registered)) {
        Some(same) => {
            (same.since, same.is_fresh) = (same.since.max(chore.since), same.is_fresh || chore.is_fresh)
        }
        None => waiting.push(chore),
    }
    publish(&waiting);
}

fn publish(waiting: &[Chore]) {
    let times = waiting.iter().filter(|chore| chore.registered.home.is_gl()).map(|chore| chore.since);
    YOUNGEST.store(times.max().unwrap_or(0), Ordering::Release);
}

/// For the start of every call.
#[inline(always)]
pub fn catch_up_if_due() {
    match YOUNGEST.load(Ordering::Acquire) {
        0 => {}
        youngest => look(youngest),
    }
}

/// Whether [`catch_up_if_due`] may have anything to do.
#[inline(always)]
pub fn may_be_due() -> bool {
    YOUNGEST.load(Ordering::Acquire) != 0
}

#[cold]
fn look(youngest: u64) {
    if is_due(youngest, LOOKED.get(), now()) {
        catch_up(Occasion::AnyCall);
        LOOKED.set(now());
    }
}

fn is_due(youngest: u64, looked: u64, now: u64) -> bool {
    now < youngest + EAGER_FOR || now >= looked + PAUSE
}

/// For the end of a release.
#[inline]
pub fn catch_up_after_release(occasion: Occasion) {
    if HAS_FRESH.get() {
        catch_up(occasion);
    } else {
        catch_up_if_due();
    }
}

/// Does the chores whose home is here.
pub fn catch_up(occasion: Occasion) {
    for chore in take(occasion) {
        let Registered { context, home, .. } = &*chore.registered;
        let may_wait = occasion == Occasion::Finish || (occasion == Occasion::Dispose && !home.is_gl());
        if !context.is_lost() && !chore.registered.settle(may_wait) {
            list(chore);
        }
    }
}

fn take(occasion: Occasion) -> Vec<Chore> {
    HAS_FRESH.set(false);
    // One answer serves all contexts of a window system.
    let mut asked: Option<(GlContext, usize)> = None;
    let mut is_ours = |chore: &mut Chore| match chore.registered.home {
        Home::Gl(context) => {
            asked.take_if(|(other, _)| !other.has_window_system_of(&context));
            asked.get_or_insert_with(|| (context, context.current_handle())).1 == context.handle()
        }
        home if !home.is_here() => false,
        _ => match (occasion, std::mem::take(&mut chore.is_fresh)) {
            (Occasion::AnyCall, _) => false,
            (Occasion::Dispose, is_fresh) => is_fresh,
            (Occasion::Map | Occasion::Finish, _) => true,
        },
    };
    let mut waiting = WAITING.lock();
    let taken =
        waiting.extract_if(.., |chore| chore.registered.context.is_lost() || is_ours(chore)).collect();
    publish(&waiting);
    taken
}

/// The call that does a chore may have nothing to do with it, and so must not fail for it.
pub(super) fn note_failure(error: Error) {
    _ = FAILURE.try_with(|failure| _ = failure.borrow_mut().get_or_insert(error));
}

/// Fails, once, if a chore on this thread has.
#[inline]
pub fn report_failure() -> Result<()> {
    FAILURE.try_with(RefCell::take).ok().flatten().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_call_looks_for_a_young_chore_and_few_for_an_old_one() {
        let looks_in_a_millisecond = |start: u64| {
            let mut looked = 0;
            (start..start + 1000)
                .filter(|&now| is_due(1, looked, now).then(|| looked = now).is_some())
                .count()
        };
        assert_eq!(looks_in_a_millisecond(500_000), 1000);
        assert_eq!(looks_in_a_millisecond(2_000_000), 20);
    }
}
