//! Streams as callers see them: they survive a lost context, and can record instead of run.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;
use slotmap::DefaultKey;
use smallvec::smallvec;

use super::on_stream::OnStream;
use super::recording::Recorder;
use super::roster::{Member, Roster};
use super::stream_pool::TakenStream;
use super::synchronize::synchronize;
use super::timeline::{OpenEpoch, Timeline};
use super::uses::Recordable;
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::{Lineage, Scope};

pub struct Stream {
    pub lineage: &'static Lineage,
    /// `taken`'s timeline, to read without a lock.
    timeline: AtomicPtr<Timeline>,
    taken: Mutex<TakenStream>,
    roster: Arc<Roster>,
    membership: DefaultKey,
    /// Foreign code may enqueue here too.
    shared: AtomicBool,
    recorder: Option<Recorder>,
}

impl Stream {
    pub fn new(taken: TakenStream, roster: Arc<Roster>) -> Self {
        let timeline = taken.timeline;
        Self {
            lineage: timeline.context.lineage,
            timeline: AtomicPtr::new(ptr::from_ref(timeline).cast_mut()),
            taken: Mutex::new(taken),
            membership: roster.join(Member { timeline, is_shared: timeline.is_foreign() }),
            roster,
            shared: AtomicBool::new(timeline.is_foreign()),
            recorder: None,
        }
    }

    /// A stream that records its work. The graph is captured on `taken` in the end.
    pub fn recording(taken: TakenStream) -> Self {
        let mut stream = Self::new(taken, Arc::new(Roster::of_a_recording()));
        stream.recorder = Some(Recorder::default());
        stream
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    pub fn recorder(&self) -> Result<&Recorder> {
        self.recorder.as_ref().ok_or_else(|| Error::argument("The stream is not recording."))
    }

    /// The timeline that it last had, whose context may be lost.
    #[inline]
    fn last_timeline(&self) -> &'static Timeline {
        // SAFETY: the pointer is always a leaked `Timeline`.
        unsafe { &*self.timeline.load(Ordering::Acquire) }
    }

    /// The timeline in `scope`'s context. For a recording, it is the one that the graph is captured on.
    #[inline]
    pub fn on<'a>(&self, scope: &'a Scope) -> Result<OnStream<'a>> {
        let mut timeline = self.last_timeline();
        if !ptr::eq(timeline.context, scope.context) {
            timeline = self.replace_timeline(scope)?;
        }
        Ok(timeline.within(scope))
    }

    #[cold]
    fn replace_timeline(&self, scope: &Scope) -> Result<&'static Timeline> {
        let mut taken = self.taken.lock();
        let old = taken.timeline;
        if ptr::eq(old.context, scope.context) {
            return Ok(old);
        }
        if scope.is_lost() || old.is_foreign() || self.recorder.is_some() {
            return Err(old.context.lost_error());
        }
        *taken = TakenStream::take(scope)?;
        taken.timeline.shared.store(self.is_shared(), Ordering::Relaxed);
        self.roster.update(self.membership, self.member(taken.timeline));
        self.timeline.store(ptr::from_ref(taken.timeline).cast_mut(), Ordering::Release);
        Ok(taken.timeline)
    }

    fn member(&self, timeline: &'static Timeline) -> Member {
        Member { timeline, is_shared: self.is_shared() }
    }

    /// [`Self::on`] for an operation that cannot be recorded. `what` names the operation.
    pub fn live<'a>(&self, scope: &'a Scope, what: &str) -> Result<OnStream<'a>> {
        require!(
            self.recorder.is_none(),
            "{what} cannot be recorded in a graph. Do it before or between replays."
        );
        self.on(scope)
    }

    /// [`OnStream::run`], or for a stream that records, a step of the graph, which then keeps `uses` alive.
    #[inline(always)]
    pub fn submit(
        &self,
        scope: &Scope,
        mut uses: impl Recordable,
        enqueue: impl Fn(OnStream) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let on = self.on(scope)?;
        match &self.recorder {
            Some(recorder) => recorder.record(scope, &uses, Box::new(enqueue)),
            None => uses.admit().and_then(|()| on.run(uses, enqueue)).map(drop),
        }
    }

    /// For work whose uses are all noted in the current epoch already, so that [`Self::submit`] would add nothing.
    /// One flag tells both that the stream records and that it is watched, so watching costs other launches nothing.
    #[inline(always)]
    pub fn hold_epoch(&self) -> Option<OpenEpoch> {
        (!self.roster.is_diverted()).then(|| self.last_timeline().hold_epoch())?
    }

    /// The instance's roster, if a profiler or a timer watches the launches here.
    #[inline(always)]
    pub fn roster_if_watched(&self) -> Option<&Roster> {
        (self.roster.is_diverted() && self.recorder.is_none()).then_some(&self.roster)
    }

    fn is_shared(&self) -> bool {
        self.shared.load(Ordering::Acquire)
    }

    /// Notes that foreign code can enqueue here, so that waits cover its work too.
    pub fn share(&self) {
        let taken = self.taken.lock();
        self.shared.store(true, Ordering::Release);
        taken.timeline.shared.store(true, Ordering::Relaxed);
        self.roster.update(self.membership, self.member(taken.timeline));
    }

    /// Whether a launch on one of the instance's streams may be captured by other code, and then never run.
    #[inline(always)]
    pub fn may_be_captured(&self) -> bool {
        self.roster.is_exposed()
    }

    /// Waits for the work that is on the stream now.
    pub fn synchronize(&self, wait: &mut Wait) -> Result<()> {
        synchronize(
            || self.lineage.enter(),
            None,
            wait,
            |scope| {
                let timeline = self.live(scope, "A synchronisation")?.timeline;
                timeline.report_loss().map(|()| smallvec![self.member(timeline).end()])
            },
        )
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.roster.leave(self.membership);
    }
}
