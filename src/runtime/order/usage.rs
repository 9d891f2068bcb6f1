//! Which streams have used a resource: what orders copies, and what a release waits for.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::damage::Damage;
use super::marks::{MarkSet, Marks};
use super::on_stream::OnStream;
use super::tenure::{Pass, Tenure};
use super::timeline::{Mark, OpenEpoch, Timeline};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::device::Context;

/// Device-side storage that work can use. Holding it keeps it from being released.
pub trait Tracked: Send + Sync {
    fn usage(&self) -> &Usage;

    /// Whether other code may free it, even while it is held.
    fn is_borrowed(&self) -> bool {
        false
    }

    /// Mends the damage in a range of its addresses.
    fn note_overwritten(&self, _address: u64, _bytes: usize) {}
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A kernel or library call. It follows exclusive uses, but not other streams' shared ones.
    Shared,
    /// A copy or a fill. It follows every earlier use on any stream, and every later one follows it.
    Exclusive,
}

pub struct Usage {
    pub context: &'static Context,
    /// Each is a timeline's last mark, if no other timeline has an exclusive use under way. Repeated launches
    /// match theirs, and so take no lock and write nothing.
    hints: [AtomicU64; 8],
    /// In a worker, the hint of the last write.
    pub(super) written: AtomicU64,
    pub(super) is_read_only: AtomicBool,
    pub(super) record: Mutex<Record>,
    /// Memory that has one gets no hints, so that every use takes a pass.
    tenure: OnceLock<Arc<Tenure>>,
}

#[derive(Default)]
pub(super) struct Record {
    all: MarkSet,
    exclusive: MarkSet,
    /// Timelines on which any work may be foreign code's exclusive use, each with its number of loans.
    loans: Vec<(&'static Timeline, usize)>,
    /// Made on first need, which is only in a worker.
    pub(super) damage: Option<Box<Damage>>,
}

impl Record {
    #[inline]
    fn marks_before(&mut self, access: Access) -> Marks {
        let set = if access == Access::Exclusive { &mut self.all } else { &mut self.exclusive };
        let mut marks = Marks::from_slice(set.unfinished());
        self.loans.iter().for_each(|loan| marks.push(loan.0.mark()));
        marks
    }
}

/// After the hints are cleared because other streams must follow `timeline`. Waiting for a use closes its epoch, so this
/// finds only uses that have been noted since then.
#[inline]
fn void_tickets(uses: &mut MarkSet, timeline: &Timeline) {
    let others = uses.unfinished().iter().filter(|mark| !mark.is_on(timeline));
    others.for_each(|mark| mark.timeline.epochs.close_if_current(mark.epoch));
}

/// A timeline would take years of fences to outgrow these bits.
const EPOCH_BITS: u32 = 44;
/// A timeline's index has the rest of a hint.
pub(super) const MOST_TIMELINES: usize = (1 << (64 - EPOCH_BITS)) - 1;

pub(super) fn hint_for(mark: Mark) -> u64 {
    u64::from(mark.timeline.index) << EPOCH_BITS | mark.epoch
}

impl Usage {
    pub fn new(context: &'static Context) -> Self {
        Self {
            context,
            hints: Default::default(),
            written: AtomicU64::new(0),
            is_read_only: AtomicBool::new(false),
            record: Mutex::default(),
            tenure: OnceLock::new(),
        }
    }

    /// Refuses every use once `tenure` has ended. Call this before the first.
    pub fn limit_to(&self, tenure: Arc<Tenure>) {
        _ = self.tenure.set(tenure);
    }

    /// What work must hold from before it is enqueued until it is noted.
    pub fn pass(&self) -> Result<Option<Pass>> {
        self.tenure.get().map(Tenure::pass).transpose()
    }

    /// Refuses a resource that is not in `context`. Its address may be another allocation's there, as it may
    /// after its tenure.
    #[inline]
    pub fn check(&self, context: &Context) -> Result<()> {
        if ptr::eq(self.context, context) {
            self.tenure.get().map_or(Ok(()), |tenure| tenure.check())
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

    /// [`Self::has_noted`] for work that may also write.
    #[inline(always)]
    pub fn has_noted_use(&self, mark: Mark, writes: bool) -> bool {
        self.has_noted(mark)
            && (!writes
                || self.context.worker.is_none()
                || self.written.load(Ordering::Acquire) == hint_for(mark))
    }

    pub(super) fn clear_hints(&self) {
        self.hints.iter().for_each(|hint| hint.store(0, Ordering::Release));
    }

    /// Makes the stream wait for the uses that `access` must follow.
    #[inline]
    pub(super) fn order(&self, on: OnStream, access: Access, passes: &mut Vec<Pass>) -> Result<()> {
        let hinted =
            self.hint(on.timeline).load(Ordering::Acquire) >> EPOCH_BITS == u64::from(on.timeline.index);
        if hinted && access == Access::Shared && ptr::eq(self.context, on.context) {
            return Ok(());
        }
        self.order_locked(on, access, passes)
    }

    #[inline(never)]
    fn order_locked(&self, on: OnStream, access: Access, passes: &mut Vec<Pass>) -> Result<()> {
        self.check(on.context)?;
        passes.extend(self.pass()?);
        let marks = self.record.lock().marks_before(access);
        marks.into_iter().try_for_each(|mark| on.wait_for(mark))
    }

    #[inline]
    pub fn note(&self, mark: Mark, access: Access) {
        if access == Access::Exclusive || !self.has_noted(mark) {
            self.note_locked(mark, access);
        }
    }

    #[inline(never)]
    fn note_locked(&self, mark: Mark, access: Access) {
        let Record { all, exclusive, loans, .. } = &mut *self.record.lock();
        all.add(mark);
        if access == Access::Exclusive {
            exclusive.add(mark);
            self.clear_hints();
            void_tickets(all, mark.timeline);
        }
        let clear = exclusive.unfinished().iter().all(|other| other.is_on(mark.timeline))
            && loans.iter().all(|loan| mark.is_on(loan.0))
            && self.tenure.get().is_none();
        self.hint(mark.timeline).store(if clear { hint_for(mark) } else { 0 }, Ordering::Release);
    }

    /// Makes a shared use that is noted in an open epoch an exclusive one too, if no other stream has a use under way.
    /// The caller keeps other streams from starting one meanwhile.
    pub fn claim(&self, &OpenEpoch { mark, .. }: &OpenEpoch) -> bool {
        let Record { all, exclusive, loans, .. } = &mut *self.record.lock();
        let is_alone = self.has_noted(mark)
            && loans.is_empty()
            && all.unfinished().iter().all(|it| it.is_on(mark.timeline));
        if is_alone {
            exclusive.add(mark);
            self.clear_hints();
            self.hint(mark.timeline).store(hint_for(mark), Ordering::Release);
        }
        is_alone
    }

    /// Until [`Self::take_back`], every use elsewhere follows all the work on `timeline`, whoever enqueued it.
    pub fn lend(&self, timeline: &'static Timeline) {
        let Record { all, loans, .. } = &mut *self.record.lock();
        match loans.iter_mut().find(|loan| ptr::eq(loan.0, timeline)) {
            Some(loan) => loan.1 += 1,
            None => loans.push((timeline, 1)),
        }
        self.clear_hints();
        void_tickets(all, timeline);
    }

    /// Ends a loan, and gives the mark that later uses follow.
    pub fn take_back(&self, timeline: &'static Timeline) -> Mark {
        let Record { all, exclusive, loans, .. } = &mut *self.record.lock();
        loans.retain_mut(|loan| {
            loan.1 -= usize::from(ptr::eq(loan.0, timeline));
            loan.1 > 0
        });
        let mark = timeline.mark();
        all.add(mark);
        exclusive.add(mark);
        mark
    }

    /// Every use that is not known to have ended.
    pub fn marks(&self) -> Marks {
        self.record.lock().marks_before(Access::Exclusive)
    }

    /// [`Self::marks`] for a resource that is being dropped, which needs no lock.
    #[inline]
    pub fn last_marks(&mut self) -> Marks {
        self.record.get_mut().marks_before(Access::Exclusive)
    }
}
