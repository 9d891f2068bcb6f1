//! One pass over queued releases: which can be made now, and what becomes of those that fail.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::time::{Duration, Instant};

use mooring_driver::code;

use super::Release;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::gate;
use crate::runtime::device::{fault, Context, Scope};
use crate::runtime::order::marks::Poller;
use crate::runtime::order::stream_pool;

/// A stalling free waits for an idle context, but for no longer than this.
const LONGEST_POSTPONEMENT: Duration = Duration::from_secs(1);
/// An item is given up once its tries have failed for this long.
const LONGEST_FAILURE: Duration = Duration::from_secs(1);

type Free = Box<dyn FnMut(&Scope) -> Result<()> + Send>;

pub struct Item {
    release: Release,
    free: Free,
    ticket: u64,
    since: Instant,
    /// How often `free` has been called.
    calls: usize,
    /// When the present run of failed tries began, and its length.
    failing: Option<(Instant, usize)>,
}

impl Item {
    pub fn new(release: Release, free: Free, ticket: u64) -> Self {
        Self { release, free, ticket, since: Instant::now(), calls: 0, failing: None }
    }

    /// Whether the item is finished, after a try that failed.
    fn gives_up(&mut self, error: Error) -> bool {
        if matches!(error.kind(), Kind::DeviceLost | Kind::DeviceFaulted) || self.calls >= fault::TRIES {
            return true;
        }
        let (since, tries) = self.failing.get_or_insert((Instant::now(), 0));
        *tries += 1;
        if *tries < fault::TRIES || since.elapsed() < LONGEST_FAILURE {
            return false;
        }
        if error.driver_code() == code::UNKNOWN {
            self.release.context.fail_for_good(code::UNKNOWN);
        } else {
            // The work may still be running, so what it uses is leaked.
            std::mem::forget(std::mem::replace(&mut self.free, Box::new(|_| Ok(()))));
        }
        true
    }
}

/// Finishes the items that can be, and calls `close` with each one's ticket.
pub fn sweep(items: &mut Vec<Item>, hurried: u64, close: impl Fn(u64)) {
    let mut sweep = Sweep { hurried, poller: Poller::default(), busy: Vec::new(), idle: None };
    let finished = items.extract_if(.., |item| {
        let may_go_on = gate::check().is_ok() && !gate::has_notice();
        may_go_on && catch_unwind(AssertUnwindSafe(|| sweep.finish(item))).unwrap_or(true)
    });
    for Item { free, ticket, .. } in finished {
        // What `free` holds may queue releases of its own, which a trim must see before this one ends.
        _ = catch_unwind(AssertUnwindSafe(|| drop(free)));
        close(ticket);
    }
}

/// What the pass has learnt so far.
struct Sweep {
    hurried: u64,
    poller: Poller,
    busy: Vec<&'static Context>,
    /// A context that was found idle, and until when that is believed.
    idle: Option<(&'static Context, Instant)>,
}

impl Sweep {
    fn finish(&mut self, item: &mut Item) -> bool {
        self.try_free(item).inspect(|_| item.failing = None).unwrap_or_else(|error| item.gives_up(error))
    }

    /// With very many streams the answer takes long, so it is trusted for a few times as long as it took.
    fn is_idle(&mut self, scope: &Scope) -> Result<bool> {
        let start = Instant::now();
        if self.idle.is_none_or(|(idle, until)| !std::ptr::eq(idle, scope.context) || start >= until) {
            self.idle = stream_pool::is_idle(scope)?.then(|| (scope.context, start + start.elapsed() * 8));
        }
        Ok(self.idle.is_some())
    }

    fn try_free(&mut self, item: &mut Item) -> Result<bool> {
        let Release { context, ref marks, stalls } = item.release;
        let patient = stalls && item.ticket > self.hurried && item.since.elapsed() < LONGEST_POSTPONEMENT;
        let is_busy = patient && self.busy.iter().any(|&busy| std::ptr::eq(busy, context));
        if is_busy || marks.iter().any(|&mark| self.poller.is_behind(mark)) {
            return Ok(false);
        }
        let scope = context.enter()?;
        for &mark in marks {
            if !self.poller.poll(&scope, mark)? {
                return Ok(false);
            }
        }
        if patient && !self.is_idle(&scope)? {
            self.busy.push(context);
            return Ok(false);
        }
        let alone = stalls.then(|| context.captures.try_write());
        if matches!(alone, Some(None)) {
            return Ok(false);
        }
        item.calls += 1;
        scope.relax();
        (item.free)(&scope).map(|()| true)
    }
}
