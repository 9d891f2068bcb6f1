//! A context's driver streams, which outlive the instances that use them.

use std::sync::atomic::Ordering;
use std::sync::Arc;

use mooring_driver::sys;
use parking_lot::Mutex;
use smallvec::smallvec;

use super::marks::Marks;
use super::on_stream::OnStream;
use super::release::Release;
use super::timeline::Timeline;
use super::usage::MOST_TIMELINES;
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::store::Store;
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, Context, Scope};

/// `CU_STREAM_LEGACY`: the default stream, however the caller was compiled.
pub const DEFAULT_STREAM: usize = 1;

/// Each idle stream may hold a library's handle and workspace.
const MOST_IDLE: usize = 16;

#[derive(Default)]
struct StreamPool {
    /// Locked on its own and never across a driver call, because a fault report reads it.
    all: Mutex<Vec<&'static Timeline>>,
    /// With a driver stream, and perhaps its last holder's work.
    idle: Mutex<Store<Origin, Idle, MOST_IDLE>>,
    /// Without a driver stream.
    vacant: Mutex<Vec<&'static Timeline>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Own,
    /// It is foreign, but lasts as long as its context.
    Default,
    Borrowed,
}

fn pool(context: &Context) -> &StreamPool {
    context.attachments.get()
}

/// The use of a timeline, until it is dropped.
pub struct TakenStream {
    pub timeline: &'static Timeline,
    origin: Origin,
}

impl TakenStream {
    /// A stream with no work on it.
    pub fn take(scope: &Scope) -> Result<Self> {
        let idle = &pool(scope).idle;
        let ends: Marks = idle.lock().under(&Origin::Own).rev().map(|(_, idle)| idle.0.latest()).collect();
        for end in ends {
            if end.poll(scope)? {
                let mut idle = idle.lock();
                let found =
                    idle.under(&Origin::Own).find(|(_, idle)| end.is_on(idle.0) && idle.0.latest().is_done());
                if let Some(taken) = found.map(|(at, _)| at).and_then(|at| idle.remove(at)) {
                    // What its last holder has lost is not the next one's concern.
                    _ = taken.0.report_loss();
                    return Ok(taken.wake(Origin::Own));
                }
            }
        }
        Self::around(scope, Origin::Own, || scope.create_stream())
    }

    /// A timeline for other code's stream, which is never destroyed here.
    pub fn borrow(scope: &Scope, raw: sys::CUstream) -> Result<Self> {
        let origin = if raw.addr() == DEFAULT_STREAM { Origin::Default } else { Origin::Borrowed };
        let idle = pool(scope).idle.lock().take(&origin);
        idle.map_or_else(|| Self::around(scope, origin, || Ok(raw)), |idle| Ok(idle.wake(origin)))
    }

    fn around(scope: &Scope, origin: Origin, raw: impl FnOnce() -> Result<sys::CUstream>) -> Result<Self> {
        let pool = pool(scope);
        let vacant = pool.vacant.lock().pop();
        let timeline = vacant.map_or_else(|| pool.add_timeline(scope.context), Ok)?;
        timeline.raw.store(raw().inspect_err(|_| pool.vacant.lock().push(timeline))?, Ordering::Release);
        timeline.foreign.store(origin != Origin::Own, Ordering::Relaxed);
        _ = timeline.report_loss();
        Ok(Self { timeline, origin })
    }

    pub fn on<'a>(&self, scope: &'a Scope) -> OnStream<'a> {
        self.timeline.within(scope)
    }
}

impl Drop for TakenStream {
    fn drop(&mut self) {
        self.timeline.shared.store(false, Ordering::Relaxed);
        let idle = Idle(self.timeline);
        if self.origin == Origin::Borrowed {
            // Its owner may destroy it next, so no mark may be left for a later fence.
            self.timeline.latest().fence_finally();
        } else if !self.timeline.context.is_lost() && !self.timeline.context.is_vacant() {
            pool(self.timeline.context).idle.lock().put(self.origin, idle);
        }
    }
}

/// A timeline that nobody holds. Dropping it gives its driver stream up, once its work has ended.
struct Idle(&'static Timeline);

impl Idle {
    fn wake(self, origin: Origin) -> TakenStream {
        TakenStream { timeline: std::mem::ManuallyDrop::new(self).0, origin }
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        let timeline = self.0;
        let own = (!timeline.is_foreign()).then(|| Raw(timeline.raw()));
        Release::after(timeline.context, smallvec![timeline.latest()]).run(move |scope| {
            if let Some(stream) = own {
                // SAFETY: the stream is ours, and its work has ended.
                unsafe { cuda!(scope, cuStreamDestroy_v2(stream.get())) }?;
            }
            timeline.attachments.clear();
            timeline.release_spare_events();
            pool(scope).vacant.lock().push(timeline);
            Ok(())
        });
    }
}

/// Marks after all of Mooring's unfinished work in the context.
pub fn backlog(context: &Context) -> Marks {
    pool(context).all.lock().iter().map(|timeline| timeline.latest()).filter(|end| !end.is_done()).collect()
}

pub(super) fn has_a_held_epoch(context: &Context) -> bool {
    pool(context).all.lock().iter().any(|timeline| timeline.epochs.is_held(u64::MAX))
}

impl StreamPool {
    fn timelines(&self) -> Vec<&'static Timeline> {
        self.all.lock().clone()
    }

    fn add_timeline(&self, context: &'static Context) -> Result<&'static Timeline> {
        let mut all = self.all.lock();
        if all.len() == MOST_TIMELINES {
            let message = format!("A context can have at most {MOST_TIMELINES} streams at once.");
            return Err(Error::new(Kind::OutOfMemory, message));
        }
        let timeline = &*Box::leak(Box::new(Timeline::new(context, all.len() as u32 + 1)));
        all.push(timeline);
        Ok(timeline)
    }
}

impl Attachment for StreamPool {
    fn clear(&self) {
        self.idle.lock().clear();
        self.timelines().into_iter().for_each(Timeline::release_spare_events);
    }

    fn context_lost(&self) {
        self.idle.lock().clear();
        self.timelines().into_iter().for_each(|timeline| timeline.attachments.clear());
    }

    fn worker_ended(&self, session: &mooring_worker::Session) {
        if let Some(error) = session.ending().map(|ending| Arc::new(Error::from(ending))) {
            self.timelines().into_iter().for_each(|timeline| timeline.settle(session, &error));
        }
    }

    /// Streams with unfinished work come first.
    fn suspects(&self) -> Vec<&'static str> {
        let mut timelines = self.timelines();
        timelines.sort_by_cached_key(|timeline| timeline.latest().is_done());
        timelines.into_iter().flat_map(|timeline| timeline.recent.names()).take(12).collect()
    }
}
