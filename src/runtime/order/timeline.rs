//! A driver stream, and how far its work has got.
//!
//! Work is counted in epochs. Enqueuing costs no event and no lock: it reads the current epoch afterwards.
//! Only when someone must know whether that work has ended is a fence recorded, which closes the epoch.
//! Work that read epoch `n` was enqueued before the fence of `n` was recorded, so that fence covers it.

use std::collections::VecDeque;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering};

use mooring_driver::{code, sys};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::runtime::base::attachments::Attachments;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Context};
use crate::runtime::order::recent::RecentLaunches;
use crate::runtime::order::usage::{Access, Tracked, Uses};

/// Never freed, so that a [`Mark`] is a plain value. It is reused, and its epochs only grow.
pub struct Timeline {
    pub context: &'static Context,
    /// Unique within the context, and never zero.
    pub index: u32,
    pub(super) raw: AtomicPtr<sys::CUstream_st>,
    /// A foreign stream may be destroyed as soon as it is given back, so its work is fenced at once.
    pub foreign: AtomicBool,
    epoch: AtomicU64,
    /// The epoch that an [`OpenEpoch`] holds, or 0.
    held: AtomicU64,
    /// The latest epoch that has work.
    used: AtomicU64,
    completed: AtomicU64,
    fences: Mutex<Fences>,
    /// Held through a query, which takes over a microsecond and slows the driver's other calls. So one
    /// thread asks at a time, and none that is enqueuing waits for it.
    asking: Mutex<()>,
    pub recent: RecentLaunches,
    /// These stay with the driver stream when it goes back to the pool.
    pub attachments: Attachments,
}

#[derive(Default)]
struct Fences {
    recorded: VecDeque<(u64, Raw<sys::CUevent>)>,
    spare: Vec<Raw<sys::CUevent>>,
}

/// A point on a timeline.
#[derive(Clone, Copy)]
pub struct Mark {
    pub timeline: &'static Timeline,
    pub epoch: u64,
}

pub type Marks = SmallVec<[Mark; 2]>;

/// Keeps an epoch's fence from being recorded, so that work enqueued meanwhile is covered by the epoch's marks.
pub struct OpenEpoch {
    pub mark: Mark,
}

impl Drop for OpenEpoch {
    #[inline(always)]
    fn drop(&mut self) {
        self.mark.timeline.held.store(0, Ordering::Release);
    }
}

impl Timeline {
    pub(super) fn new(context: &'static Context, index: u32) -> Self {
        Self {
            context,
            index,
            raw: AtomicPtr::default(),
            foreign: AtomicBool::new(false),
            epoch: AtomicU64::new(1),
            held: AtomicU64::new(0),
            used: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            fences: Mutex::default(),
            asking: Mutex::default(),
            recent: RecentLaunches::default(),
            attachments: Attachments::default(),
        }
    }

    #[inline]
    pub fn raw(&self) -> sys::CUstream {
        self.raw.load(Ordering::Acquire)
    }

    /// Enqueues work that uses `uses`: orders it, calls `enqueue`, and notes the use. The context must be
    /// current. The use is noted even if `enqueue` fails, since it may have got part of the way.
    #[inline(always)]
    pub fn run(
        &'static self,
        uses: impl Uses,
        enqueue: impl FnOnce(sys::CUstream) -> Result<()>,
    ) -> Result<Mark> {
        uses.each(&mut |usage, access| usage.order(self, access))?;
        let enqueued = enqueue(self.raw());
        let mark = self.mark();
        uses.each(&mut |usage, access| {
            usage.note(mark, access);
            Ok(())
        })?;
        if self.foreign.load(Ordering::Relaxed) {
            mark.fence()?;
        }
        enqueued.map(|()| mark)
    }

    /// [`Self::run`] for a copy or a fill: ordered with every use of `resources`, and fenced at once.
    pub fn run_exclusive(
        &'static self,
        resources: &[&dyn Tracked],
        enqueue: impl FnOnce(sys::CUstream) -> Result<()>,
    ) -> Result<Mark> {
        let uses = resources.iter().map(|&resource| (resource, Access::Exclusive));
        self.run(uses, enqueue).inspect(|mark| mark.fence_early())
    }

    /// Holds the current epoch open, unless another thread is doing so or is closing it. The holder must not
    /// record a fence here.
    #[inline(always)]
    pub fn hold_epoch(&'static self) -> Option<OpenEpoch> {
        let epoch = self.epoch.load(Ordering::Relaxed);
        self.held.compare_exchange(0, epoch, Ordering::SeqCst, Ordering::Relaxed).ok()?;
        let open = OpenEpoch { mark: Mark { timeline: self, epoch } };
        // Either this sees the epoch closed, or `close_epoch` sees it held.
        (self.epoch.load(Ordering::SeqCst) == epoch && !self.foreign.load(Ordering::Relaxed)).then_some(open)
    }

    /// Starts a new epoch, and gives the old one once nothing more can be enqueued in it.
    pub fn close_epoch(&self) -> Result<u64> {
        let epoch = self.epoch.fetch_add(1, Ordering::SeqCst);
        if self.is_held(epoch) {
            Wait::unbounded().deadline().holds(|| Ok(!self.is_held(epoch)))?;
        }
        Ok(epoch)
    }

    #[inline]
    fn is_held(&self, epoch: u64) -> bool {
        (1..=epoch).contains(&self.held.load(Ordering::SeqCst))
    }

    /// A mark after everything enqueued so far, by anyone.
    #[inline]
    pub fn mark(&'static self) -> Mark {
        let epoch = self.epoch.load(Ordering::SeqCst);
        if self.used.load(Ordering::Relaxed) < epoch {
            self.used.fetch_max(epoch, Ordering::AcqRel);
        }
        Mark { timeline: self, epoch }
    }

    /// A mark after everything that Mooring has enqueued. On an idle stream it is already done.
    pub fn latest(&'static self) -> Mark {
        Mark { timeline: self, epoch: self.used.load(Ordering::Acquire) }
    }

    /// Makes later work here wait for `mark`, which may be in another context. This one must be current.
    pub fn wait_for(&'static self, mark: Mark) -> Result<()> {
        if ptr::eq(self, mark.timeline) || mark.is_done() {
            return Ok(());
        }
        let other = mark.timeline.context;
        let scope = if ptr::eq(other, self.context) { None } else { Some(other.enter()?) };
        if mark.poll()? {
            return Ok(());
        }
        let mut fences = mark.timeline.fences.lock();
        let Some((_, event)) = mark.find_fence(&mut fences)? else { return Ok(()) };
        drop(scope);
        // SAFETY: the stream is live, and the lock keeps the event from being recorded again meanwhile.
        unsafe { cuda!(self.context, cuStreamWaitEvent(self.raw(), event.0, 0)) }?;
        drop(fences);
        self.mark();
        Ok(())
    }

    /// Takes the events that no fence is using, for the caller to destroy.
    pub(super) fn take_spare_events(&self) -> Vec<Raw<sys::CUevent>> {
        let _no_query = self.asking.lock();
        std::mem::take(&mut self.fences.lock().spare)
    }

    fn record_fence(&self, fences: &mut Fences) -> Result<(u64, Raw<sys::CUevent>)> {
        let epoch = self.close_epoch()?;
        let event = match fences.spare.pop() {
            Some(event) => event,
            None => {
                let (mut event, flags) = (null_mut(), sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
                // SAFETY: the output is valid.
                unsafe { cuda!(self.context, cuEventCreate(&mut event, flags)) }?;
                Raw(event)
            }
        };
        // SAFETY: the event is ours, and a stream with unfinished marks is not destroyed.
        unsafe { cuda!(self.context, cuEventRecord(event.0, self.raw())) }
            .inspect_err(|_| fences.spare.push(event))?;
        fences.recorded.push_back((epoch, event));
        Ok((epoch, event))
    }

    /// The caller holds `asking`.
    fn query(&self, (epoch, event): (u64, Raw<sys::CUevent>)) -> Result<bool> {
        // SAFETY: the event is ours and recorded.
        match unsafe { (self.context.driver.cuEventQuery)(event.0) } {
            code::NOT_READY => return Ok(false),
            result => self.context.check(result, "cuEventQuery")?,
        }
        if self.context.prints.load(Ordering::Relaxed) {
            // SAFETY: as above. It returns at once, and unlike a query it flushes device `printf`.
            unsafe { cuda!(self.context, cuEventSynchronize(event.0)) }?;
        }
        let fences = &mut *self.fences.lock();
        let ended = fences.recorded.partition_point(|fence| fence.0 <= epoch);
        fences.spare.extend(fences.recorded.drain(..ended).map(|fence| fence.1));
        self.completed.store(epoch, Ordering::Release);
        Ok(true)
    }
}

impl Mark {
    /// Whether the work is already known to have ended. This calls no driver.
    #[inline]
    pub fn is_done(self) -> bool {
        self.timeline.completed.load(Ordering::Acquire) >= self.epoch
    }

    /// Whether what is enqueued on `timeline` now follows the work with no wait. A launch that holds the
    /// epoch open belongs to the work, and may not be on the stream yet.
    #[inline]
    pub fn precedes(self, timeline: &Timeline) -> bool {
        self.is_done() || (ptr::eq(self.timeline, timeline) && !timeline.is_held(self.epoch))
    }

    /// Asks the driver whether the work has ended. The mark's context must be current. While another thread
    /// is asking about the same stream, the answer may lag.
    pub fn poll(self) -> Result<bool> {
        if self.is_done() {
            return Ok(true);
        }
        let Some(_asking) = self.timeline.asking.try_lock() else { return Ok(false) };
        let fence = self.find_fence(&mut self.timeline.fences.lock())?;
        fence.map_or(Ok(true), |fence| self.timeline.query(fence))
    }

    /// Records the mark's fence now, so that later work stays out of it.
    pub fn fence(self) -> Result<()> {
        /// Fences that nobody polls are reaped at this many.
        const MOST_UNREAD: usize = 64;
        let mut fences = self.timeline.fences.lock();
        self.find_fence(&mut fences)?;
        if fences.spare.is_empty() && fences.recorded.len() >= MOST_UNREAD {
            let old = Mark { epoch: fences.recorded[MOST_UNREAD / 2].0, ..self };
            drop(fences);
            old.poll()?;
        }
        Ok(())
    }

    /// Fences work that has been enqueued, so that whoever waits for it does not also wait for later work. A
    /// failure is not the call's: a missing fence is recorded when it is needed.
    pub fn fence_early(self) {
        _ = self.fence();
    }

    /// The first fence that covers this mark, or `None` if the mark is done.
    fn find_fence(self, fences: &mut Fences) -> Result<Option<(u64, Raw<sys::CUevent>)>> {
        if self.is_done() {
            return Ok(None);
        }
        match fences.recorded.get(fences.recorded.partition_point(|fence| fence.0 < self.epoch)) {
            Some(&fence) => Ok(Some(fence)),
            None => self.timeline.record_fence(fences).map(Some),
        }
    }
}

/// Whether all of `marks` have ended. Their context must be current.
pub fn poll_all(marks: &[Mark]) -> Result<bool> {
    marks.iter().try_fold(true, |all, mark| Ok(mark.poll()? && all))
}

/// Polls many marks, without asking again about work behind a mark that was found unfinished.
#[derive(Default)]
pub struct Poller {
    unfinished: SmallVec<[Mark; 4]>,
}

impl Poller {
    pub fn poll(&mut self, mark: Mark) -> Result<bool> {
        let behind = |known: &Mark| ptr::eq(known.timeline, mark.timeline) && known.epoch <= mark.epoch;
        if !mark.is_done() && self.unfinished.iter().any(behind) {
            return Ok(false);
        }
        let done = mark.poll()?;
        if !done {
            self.unfinished.push(mark);
        }
        Ok(done)
    }
}
