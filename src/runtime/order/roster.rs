//! An instance's streams, so that it can wait for all of them.

use std::ptr;

use parking_lot::Mutex;
use slotmap::{DefaultKey, DenseSlotMap};

use super::marks::{MarkSet, Marks};
use super::timeline::{Mark, Timeline};
use crate::runtime::device::Context;

#[derive(Default)]
pub struct Roster(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    live: DenseSlotMap<DefaultKey, Member>,
    /// The last work of streams that are gone.
    disposed: MarkSet,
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
    pub(super) fn join(&self, member: Member) -> DefaultKey {
        self.0.lock().live.insert(member)
    }

    pub(super) fn update(&self, key: DefaultKey, member: Member) {
        self.0.lock().live[key] = member;
    }

    /// After this, the roster makes no new mark on the stream.
    pub(super) fn leave(&self, key: DefaultKey) {
        let mut lists = self.0.lock();
        if let Some(Member { timeline, is_shared }) = lists.live.remove(key) {
            // What a borrowed stream's owner has put on it is no longer the instance's concern.
            lists.disposed.add(Member { timeline, is_shared: is_shared && !timeline.is_foreign() }.end());
        }
    }

    /// Marks after all the unfinished work in `context`, that of disposed streams included.
    pub fn marks(&self, context: &Context) -> Marks {
        let Lists { live, disposed } = &mut *self.0.lock();
        let marks = live.values().map(|member| member.end()).chain(disposed.unfinished().iter().copied());
        marks.filter(|mark| ptr::eq(mark.timeline.context, context) && !mark.is_done()).collect()
    }
}
