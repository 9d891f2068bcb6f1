//! An instance's streams, so that it can wait for all of them, and watch their launches.

use std::any::Any;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use slotmap::{DefaultKey, DenseSlotMap};

use super::marks::{MarkSet, Marks};
use super::timeline::{Mark, Timeline};
use crate::runtime::base::era::Era;
use crate::runtime::base::error::Result;
use crate::runtime::device::Context;

#[derive(Default)]
pub struct Roster {
    lists: Mutex<Lists>,
    /// Whether launches must go the full way, because they are watched or recorded.
    is_diverted: AtomicBool,
    is_exposed: AtomicBool,
    prepared: OnceCell<()>,
    /// What times the launches. It belongs to a higher floor.
    pub clock: OnceLock<Arc<dyn Any + Send + Sync>>,
}

#[derive(Default)]
struct Lists {
    live: DenseSlotMap<DefaultKey, Member>,
    /// The last work of streams that are gone.
    disposed: MarkSet,
    /// In a worker: the last work of such streams, until it has ended or its loss has been reported.
    doubtful: Vec<Mark>,
    _held: Option<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub timeline: &'static Timeline,
    /// Foreign code may enqueue there too.
    pub is_shared: bool,
}

impl Member {
    /// A mark after all the work on the stream.
    pub fn end(self) -> Mark {
        if self.is_shared {
            self.timeline.mark()
        } else {
            self.timeline.latest()
        }
    }
}

impl Roster {
    /// One that keeps `held` for as long as any of its streams can take work.
    pub fn holding(held: Arc<dyn Any + Send + Sync>) -> Self {
        Self { lists: Mutex::new(Lists { _held: Some(held), ..Lists::default() }), ..Self::default() }
    }

    /// For a stream that records, which is alone on its roster.
    pub(super) fn of_a_recording() -> Self {
        Self { is_diverted: AtomicBool::new(true), ..Self::default() }
    }

    pub fn set_watched(&self, is_watched: bool) {
        if self.is_diverted.swap(is_watched, Relaxed) != is_watched {
            Era::end();
        }
    }

    /// Notes that other code has the handle of one of the streams, and so can capture it. `prepare` runs after that,
    /// until it has once succeeded.
    pub fn expose(&self, prepare: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.is_exposed.swap(true, Relaxed) {
            Era::end();
        }
        self.prepared.get_or_try_init(prepare).copied()
    }

    #[inline(always)]
    pub(super) fn is_exposed(&self) -> bool {
        self.is_exposed.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn is_diverted(&self) -> bool {
        self.is_diverted.load(Relaxed)
    }

    pub(super) fn join(&self, member: Member) -> DefaultKey {
        self.lists.lock().live.insert(member)
    }

    pub(super) fn update(&self, key: DefaultKey, member: Member) {
        self.lists.lock().live[key] = member;
    }

    /// After this, the roster makes no new mark on the stream.
    pub(super) fn leave(&self, key: DefaultKey) {
        let mut lists = self.lists.lock();
        if let Some(Member { timeline, is_shared }) = lists.live.remove(key) {
            // What a borrowed stream's owner has put on it is no longer the instance's concern.
            let end = Member { timeline, is_shared: is_shared && !timeline.is_foreign() }.end();
            if timeline.context.worker.is_none() {
                return lists.disposed.add(end);
            }
            // One lost mark is enough for the report.
            let mut has_lost = false;
            lists.doubtful.extend(timeline.unreported_loss().or(Some(end)));
            lists.doubtful.retain(|mark| {
                !mark.is_done() || (mark.loss().is_some() && !std::mem::replace(&mut has_lost, true))
            });
        }
    }

    /// Forgets the lost work of disposed streams, once a wait has reported a loss.
    pub(super) fn note_report(&self) {
        self.lists.lock().doubtful.retain(|mark| !mark.is_done());
    }

    /// Marks after all the unfinished or lost work in `context`, that of disposed streams included.
    pub fn marks(&self, context: &Context) -> Marks {
        let Lists { live, disposed, doubtful, .. } = &mut *self.lists.lock();
        if context.worker.is_some() {
            let end = |member: &Member| member.timeline.unreported_loss().unwrap_or_else(|| member.end());
            doubtful.retain(|mark| !mark.is_done() || mark.loss().is_some());
            return live.values().map(end).chain(doubtful.iter().copied()).collect();
        }
        let marks = live.values().map(|member| member.end()).chain(disposed.unfinished().iter().copied());
        marks.filter(|mark| ptr::eq(mark.timeline.context, context) && !mark.is_done()).collect()
    }
}
