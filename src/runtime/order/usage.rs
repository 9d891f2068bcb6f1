//! Which streams have used a resource: what orders copies, and what a release waits for.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::runtime::base::error::{Error, Result};
use crate::runtime::device::context::Context;
use crate::runtime::order::timeline::{Mark, Marks, Timeline};

/// Device-side storage that work can use. Holding it keeps it from being released.
pub trait Tracked: Send + Sync {
    fn usage(&self) -> &Usage;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A kernel or library call. It follows exclusive uses, but not other streams' shared ones.
    Shared,
    /// A copy or a fill. It follows every earlier use on any stream, and every later one follows it.
    Exclusive,
}

/// What a piece of work uses, and how.
pub trait Uses {
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()>;
}

impl<'a, I: Iterator<Item = (&'a dyn Tracked, Access)> + Clone> Uses for I {
    #[inline]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.clone().try_for_each(|(used, access)| visit(used.usage(), access))
    }
}

pub struct Usage {
    pub context: &'static Context,
    /// Each is a timeline's last mark, if no other timeline has an exclusive use under way. Repeated launches
    /// match theirs, and so take no lock and write nothing.
    hints: [AtomicU64; 8],
    uses: Mutex<SmallVec<[Use; 2]>>,
}

struct Use {
    timeline: &'static Timeline,
    last: u64,
    last_exclusive: u64,
    /// While there are any, whatever is on the timeline may be foreign code's exclusive use.
    loans: u32,
}

impl Use {
    fn on<'a>(timeline: &'static Timeline, uses: &'a mut SmallVec<[Use; 2]>) -> &'a mut Self {
        let at = uses.iter().position(|other| ptr::eq(other.timeline, timeline)).unwrap_or_else(|| {
            uses.push(Use { timeline, last: 0, last_exclusive: 0, loans: 0 });
            uses.len() - 1
        });
        &mut uses[at]
    }

    fn mark_before(&self, access: Access) -> Mark {
        if self.loans > 0 {
            return self.timeline.mark();
        }
        let epoch = if access == Access::Exclusive { self.last } else { self.last_exclusive };
        Mark { timeline: self.timeline, epoch }
    }
}

/// A timeline would take years of fences to outgrow these bits.
const EPOCH_BITS: u32 = 44;

fn hint_for(mark: Mark) -> u64 {
    u64::from(mark.timeline.index) << EPOCH_BITS | mark.epoch
}

impl Usage {
    pub fn new(context: &'static Context) -> Self {
        Self { context, hints: Default::default(), uses: Mutex::default() }
    }

    /// Refuses a resource that is not in `context`. Its address may be another allocation's there.
    #[inline]
    pub fn check(&self, context: &Context) -> Result<()> {
        if ptr::eq(self.context, context) {
            Ok(())
        } else if self.context.is_lost() {
            Err(self.context.lost_error())
        } else {
            Err(Error::argument(format!("The resource is in another context, on {}.", self.context.device)))
        }
    }

    #[inline]
    fn hint(&self, timeline: &Timeline) -> &AtomicU64 {
        &self.hints[timeline.index as usize % self.hints.len()]
    }

    /// Whether a shared use at `mark` has been noted already, and has nothing to wait for.
    #[inline(always)]
    pub fn has_noted(&self, mark: Mark) -> bool {
        self.hint(mark.timeline).load(Ordering::Acquire) == hint_for(mark)
            && ptr::eq(self.context, mark.timeline.context)
    }

    fn clear_hints(&self) {
        self.hints.iter().for_each(|hint| hint.store(0, Ordering::Release));
    }

    /// Makes `timeline` wait for the uses that `access` must follow.
    #[inline]
    pub(super) fn order(&self, timeline: &'static Timeline, access: Access) -> Result<()> {
        let hinted = self.hint(timeline).load(Ordering::Acquire) >> EPOCH_BITS == u64::from(timeline.index);
        if hinted && access == Access::Shared && ptr::eq(self.context, timeline.context) {
            return Ok(());
        }
        self.order_locked(timeline, access)
    }

    #[inline(never)]
    fn order_locked(&self, timeline: &'static Timeline, access: Access) -> Result<()> {
        self.check(timeline.context)?;
        self.marks_before(access).into_iter().try_for_each(|mark| timeline.wait_for(mark))
    }

    #[inline]
    pub fn note(&self, mark: Mark, access: Access) {
        if access == Access::Exclusive || !self.has_noted(mark) {
            self.note_locked(mark, access);
        }
    }

    #[inline(never)]
    fn note_locked(&self, mark: Mark, access: Access) {
        let mut uses = self.uses.lock();
        let is_own = |other: &Use| ptr::eq(other.timeline, mark.timeline);
        uses.retain(|other| !other.mark_before(Access::Exclusive).is_done());
        let own = Use::on(mark.timeline, &mut uses);
        own.last = own.last.max(mark.epoch);
        if access == Access::Exclusive {
            own.last_exclusive = own.last_exclusive.max(mark.epoch);
            self.clear_hints();
        }
        let clear = uses.iter().all(|other| is_own(other) || other.mark_before(Access::Shared).is_done());
        self.hint(mark.timeline).store(if clear { hint_for(mark) } else { 0 }, Ordering::Release);
    }

    /// Until [`Self::take_back`], every use elsewhere follows all the work on `timeline`, whoever enqueued it.
    pub fn lend(&self, timeline: &'static Timeline) {
        let mut uses = self.uses.lock();
        Use::on(timeline, &mut uses).loans += 1;
        self.clear_hints();
    }

    /// Ends a loan, and gives the mark that later uses follow.
    pub fn take_back(&self, timeline: &'static Timeline) -> Mark {
        let mut uses = self.uses.lock();
        let (own, mark) = (Use::on(timeline, &mut uses), timeline.mark());
        (own.last, own.last_exclusive, own.loans) = (mark.epoch, mark.epoch, own.loans - 1);
        mark
    }

    fn marks_before(&self, access: Access) -> Marks {
        self.uses
            .lock()
            .iter()
            .map(|other| other.mark_before(access))
            .filter(|mark| !mark.is_done())
            .collect()
    }

    /// Every use that is not known to have ended.
    pub fn marks(&self) -> Marks {
        self.marks_before(Access::Exclusive)
    }
}
