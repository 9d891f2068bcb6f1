//! Streams as callers see them: they survive a lost context, and can record instead of run.

use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::runtime::base::error::{require, Result};
use crate::runtime::device::context::{Lineage, Scope};
use crate::runtime::features::graph::Recorder;
use crate::runtime::order::stream_pool::TakenStream;
use crate::runtime::order::timeline::{Mark, Marks, Timeline};
use crate::runtime::order::usage::{Access, Tracked};

pub struct Stream {
    pub lineage: &'static Lineage,
    /// `lease`'s timeline, to read without a lock.
    timeline: AtomicPtr<Timeline>,
    lease: Mutex<TakenStream>,
    roster: Arc<Roster>,
    /// Foreign code may enqueue here too.
    shared: AtomicBool,
    pub recorder: Option<Recorder>,
}

impl Stream {
    pub fn new(scope: &Scope, roster: Arc<Roster>) -> Result<Self> {
        Ok(Self::around(TakenStream::take(scope)?, roster))
    }

    pub fn around(lease: TakenStream, roster: Arc<Roster>) -> Self {
        let timeline = lease.0;
        roster.0.lock().live.push((timeline, false));
        let stream = Self {
            lineage: timeline.context.lineage,
            timeline: AtomicPtr::new(ptr::from_ref(timeline).cast_mut()),
            lease: Mutex::new(lease),
            roster,
            shared: AtomicBool::new(false),
            recorder: None,
        };
        if timeline.foreign.load(Ordering::Relaxed) {
            stream.share();
        }
        stream
    }

    /// The timeline that it last had, whose context may be lost.
    #[inline]
    pub fn last_timeline(&self) -> &'static Timeline {
        // SAFETY: the pointer is always a leaked `Timeline`.
        unsafe { &*self.timeline.load(Ordering::Acquire) }
    }

    /// The timeline in `scope`'s context. For a recording, it is the one that the graph is captured on.
    #[inline]
    pub fn timeline(&self, scope: &Scope) -> Result<&'static Timeline> {
        let timeline = self.last_timeline();
        if ptr::eq(timeline.context, scope.context) {
            Ok(timeline)
        } else {
            self.replace_timeline(scope)
        }
    }

    #[cold]
    fn replace_timeline(&self, scope: &Scope) -> Result<&'static Timeline> {
        let mut lease = self.lease.lock();
        let old = lease.0;
        if ptr::eq(old.context, scope.context) {
            return Ok(old);
        }
        if scope.is_lost() || old.foreign.load(Ordering::Relaxed) || self.recorder.is_some() {
            return Err(old.context.lost_error());
        }
        *lease = TakenStream::take(scope)?;
        self.roster.0.lock().entry(old).into_iter().for_each(|entry| entry.0 = lease.0);
        self.timeline.store(ptr::from_ref(lease.0).cast_mut(), Ordering::Release);
        Ok(lease.0)
    }

    /// The timeline for an operation that cannot be recorded. `what` names the operation.
    pub fn live(&self, scope: &Scope, what: &str) -> Result<&'static Timeline> {
        require!(
            self.recorder.is_none(),
            "{what} cannot be recorded in a graph. Do it before or between replays."
        );
        self.timeline(scope)
    }

    /// Runs `enqueue` now, ordered by `uses`, or records it for a graph, which then keeps `uses` alive.
    pub fn submit(
        &self,
        scope: &Scope,
        access: Access,
        uses: &[Arc<dyn Tracked>],
        enqueue: impl Fn(&'static Timeline) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let timeline = self.timeline(scope)?;
        match &self.recorder {
            Some(recorder) => recorder.record(scope, access, uses, Box::new(enqueue), |_| ()),
            None => timeline.run(uses.iter().map(|used| (&**used, access)), |_| enqueue(timeline)).map(drop),
        }
    }

    /// Notes that foreign code can enqueue here, so that waits cover its work too.
    pub fn share(&self) {
        let lease = self.lease.lock();
        self.shared.store(true, Ordering::Release);
        self.roster.0.lock().entry(lease.0).into_iter().for_each(|entry| entry.1 = true);
    }

    /// A mark after all the work on the stream.
    pub fn end(&self, scope: &Scope) -> Result<Mark> {
        Ok(end_of(self.live(scope, "A synchronisation")?, self.shared.load(Ordering::Acquire)))
    }
}

fn end_of(timeline: &'static Timeline, shared: bool) -> Mark {
    if shared {
        timeline.mark()
    } else {
        timeline.latest()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let timeline = self.last_timeline();
        let lent = *self.shared.get_mut() && !timeline.foreign.load(Ordering::Relaxed);
        let mut lists = self.roster.0.lock();
        lists.live.retain(|entry| !ptr::eq(entry.0, timeline));
        lists.disposed.retain(|mark| !mark.is_done() && !ptr::eq(mark.timeline, timeline));
        lists.disposed.push(end_of(timeline, lent));
    }
}

/// An instance's streams.
#[derive(Default)]
pub struct Roster(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    /// Each with whether it is shared with foreign code.
    live: Vec<(&'static Timeline, bool)>,
    /// The last work of streams that are gone.
    disposed: Marks,
}

impl Lists {
    fn entry(&mut self, timeline: &Timeline) -> Option<&mut (&'static Timeline, bool)> {
        self.live.iter_mut().find(|entry| ptr::eq(entry.0, timeline))
    }
}

impl Roster {
    pub fn marks(&self, scope: &Scope) -> Marks {
        let lists = self.0.lock();
        let ends = lists.live.iter().map(|&(timeline, shared)| end_of(timeline, shared));
        let marks = ends.chain(lists.disposed.iter().copied());
        marks.filter(|mark| ptr::eq(mark.timeline.context, scope.context) && !mark.is_done()).collect()
    }
}
