//! A context's pinned staging memory: at most 128 MiB, pinned as it is needed.

use std::ptr;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::runtime::base::error::{require, Result};
use crate::runtime::memory::pages::{Pages, Registration};
use crate::runtime::order::timeline::{Mark, Marks, Timeline};
use crate::runtime::order::usage::{Access, Tracked};

pub const LARGEST_SLOT: usize = 2 << 20;
/// Memory is pinned in slabs of one largest slot.
const SLAB: usize = LARGEST_SLOT;
/// Each class's slot size and most slots.
const CLASSES: [(usize, usize); 3] = [(16 << 10, 512), (512 << 10, 48), (LARGEST_SLOT, 48)];

#[derive(Default)]
pub struct Staging([Mutex<Class>; 3]);

#[derive(Default)]
struct Class {
    free: Vec<Slot>,
    /// Given back, with a copy that may still be running. Oldest first.
    busy: Vec<(Slot, Mark)>,
    /// Free, busy, leased, or being pinned.
    slots: usize,
}

#[derive(Clone)]
struct Slot {
    slab: Arc<Registration>,
    offset: usize,
}

/// The sole use of a slot. Dropping it gives the slot back, for after its copy.
pub struct Lease {
    slot: Slot,
    class: &'static Mutex<Class>,
    copy: Option<Mark>,
}

impl Staging {
    /// A slot of at least `bytes`, or `None` for now.
    ///
    /// Slots can be stuck behind a long kernel. So one stream gets at most half of a class, and the last
    /// quarter is only for a transfer that is `needy`: it cannot move without this slot.
    pub fn lease(timeline: &Timeline, bytes: usize, needy: bool) -> Result<Option<Lease>> {
        require!(bytes <= LARGEST_SLOT, "A row of {bytes} bytes is longer than the limit of {LARGEST_SLOT}.");
        let index = CLASSES.partition_point(|&(size, _)| size < bytes);
        let ((size, most), class) = (CLASSES[index], &timeline.context.staging.0[index]);
        let lease = |slot| Ok(Some(Lease { slot, class, copy: None }));

        let mut state = class.lock();
        if state.free.is_empty() || state.slots - state.free.len() >= most / 2 {
            Class::reclaim(&mut state)?;
        }
        let taken = state.slots - state.free.len();
        if taken >= most / 2 {
            let own = state.busy.iter().filter(|(_, mark)| ptr::eq(mark.timeline, timeline)).count();
            if own >= most / 2 || (taken >= most / 4 * 3 && !(needy && own == 0)) {
                return Ok(None);
            }
        }
        if let Some(slot) = state.free.pop() {
            return lease(slot);
        }
        if state.slots >= most {
            return Ok(None);
        }
        state.slots += SLAB / size;
        drop(state);

        let slab = Pages::new(SLAB).and_then(|pages| Registration::new(&timeline.context.enter()?, pages));
        let mut state = class.lock();
        let slab = slab.inspect_err(|_| state.slots -= SLAB / size)?;
        state.free.extend((size..SLAB).step_by(size).map(|offset| Slot { slab: slab.clone(), offset }));
        lease(Slot { slab, offset: 0 })
    }

    /// Releases every slab that has no slot on lease.
    pub fn clear(&self) {
        for (class, (size, _)) in self.0.iter().zip(CLASSES) {
            let Class { free, busy, slots } = &mut *class.lock();
            let slabs: Vec<_> = free
                .iter()
                .chain(busy.iter().map(|entry| &entry.0))
                .map(|slot| Arc::as_ptr(&slot.slab))
                .collect();
            let is_whole = |slot: &Slot| {
                slabs.iter().filter(|&&slab| slab == Arc::as_ptr(&slot.slab)).count() == SLAB / size
            };
            for (slot, mark) in busy.iter() {
                slot.slab.usage().note(*mark, Access::Shared);
            }
            free.retain(|slot| !is_whole(slot));
            busy.retain(|(slot, _)| !is_whole(slot));
            *slots -= slabs.len() - free.len() - busy.len();
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().zip(CLASSES).map(|(class, (size, _))| class.lock().slots * size).sum()
    }
}

impl Class {
    /// Frees the slots whose copies are known to have ended. If there are none, asks the driver.
    fn reclaim(state: &mut MutexGuard<Self>) -> Result<()> {
        if state.collect() {
            return Ok(());
        }
        // A late mark frees many slots for one question. Failing that, each stream's first may free one.
        let mut marks: Marks =
            state.busy.get(state.busy.len().max(8) / 2).map(|entry| entry.1).into_iter().collect();
        let late = marks.len();
        for &(_, mark) in &state.busy {
            if marks[late..].iter().all(|first| !ptr::eq(first.timeline, mark.timeline)) {
                marks.push(mark);
            }
        }
        MutexGuard::unlocked(state, || marks.iter().try_for_each(|mark| mark.poll().map(drop)))?;
        state.collect();
        Ok(())
    }

    fn collect(&mut self) -> bool {
        let before = self.free.len();
        self.free.extend(self.busy.extract_if(.., |(_, mark)| mark.is_done()).map(|entry| entry.0));
        self.free.len() > before
    }
}

impl Lease {
    pub fn start(&self) -> *mut u8 {
        self.slot.slab.pages.start().wrapping_add(self.slot.offset)
    }

    /// Runs `enqueue`, and keeps the slot from being reused until its work on `timeline` has ended.
    pub fn fill_with(
        &mut self,
        timeline: &'static Timeline,
        enqueue: impl FnOnce(*mut u8) -> Result<Mark>,
    ) -> Result<Mark> {
        let enqueued = enqueue(self.start());
        // A failed copy may have been enqueued in part.
        self.copy = Some(enqueued.as_ref().copied().unwrap_or_else(|_| timeline.latest()));
        enqueued
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut class = self.class.lock();
        match self.copy.filter(|mark| !mark.is_done()) {
            Some(mark) => class.busy.push((self.slot.clone(), mark)),
            None => class.free.push(self.slot.clone()),
        }
        drop(class);
        let context = self.slot.slab.usage().context;
        if context.is_lost() {
            context.staging.clear();
        }
    }
}
