//! Several marks: lists of them, sets that stay small, and polling them.

use std::collections::HashMap;
use std::ptr;

use smallvec::SmallVec;

use super::timeline::Mark;
use crate::runtime::base::error::Result;
use crate::runtime::device::Scope;

pub type Marks = SmallVec<[Mark; 2]>;

/// Whether all of `marks` have ended.
pub fn poll_all(scope: &Scope, marks: &[Mark]) -> Result<bool> {
    marks.iter().try_fold(true, |all, mark| Ok(mark.poll(scope)? && all))
}

/// The latest marks of any number of timelines. Adding one takes about the same time however many there are.
#[derive(Default)]
pub struct MarkSet {
    /// Between two tidyings, a timeline may have several.
    marks: Marks,
    len_when_tidy: usize,
}

impl MarkSet {
    /// How many of the newest marks are searched for one that can be moved on.
    const NEAR: usize = 8;

    pub fn add(&mut self, mark: Mark) {
        let mut near = self.marks.iter_mut().rev().take(Self::NEAR);
        if let Some(own) = near.find(|other| other.is_on(mark.timeline)) {
            own.epoch = own.epoch.max(mark.epoch);
            return;
        }
        if self.marks.len() >= 2 * self.len_when_tidy {
            self.marks.retain(|mark| !mark.is_done());
            self.marks.sort_unstable_by_key(|mark| (ptr::from_ref(mark.timeline), !mark.epoch));
            self.marks.dedup_by_key(|mark| ptr::from_ref(mark.timeline));
            self.len_when_tidy = self.marks.len();
        }
        self.marks.push(mark);
    }

    /// Those that are not known to be done.
    #[inline]
    pub fn unfinished(&mut self) -> &[Mark] {
        self.marks.retain(|mark| !mark.is_done());
        self.len_when_tidy = self.len_when_tidy.min(self.marks.len());
        &self.marks
    }
}

/// Polls many marks, without asking again about work behind a mark that was found unfinished.
#[derive(Default)]
pub struct Poller {
    /// By the timeline's address.
    unfinished: HashMap<usize, u64>,
}

impl Poller {
    pub fn is_behind(&self, mark: Mark) -> bool {
        let known = || self.unfinished.get(&ptr::from_ref(mark.timeline).addr());
        !mark.is_done() && known().is_some_and(|&epoch| epoch <= mark.epoch)
    }

    pub fn poll(&mut self, scope: &Scope, mark: Mark) -> Result<bool> {
        if self.is_behind(mark) {
            return Ok(false);
        }
        let done = mark.poll(scope)?;
        if !done {
            self.unfinished.insert(ptr::from_ref(mark.timeline).addr(), mark.epoch);
        }
        Ok(done)
    }
}
