//! A context's staging memory: slots of pinned host memory, at most 224 MiB, pinned as they are needed.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::{require, Result};
use crate::runtime::device::Scope;
use crate::runtime::memory::account::{Charge, Purpose};
use crate::runtime::memory::pages::{Pages, Registration};
use crate::runtime::order::{Access, Mark, Marks, OnStream, Tracked};

pub const LARGEST_SLOT: usize = 4 << 20;
/// Each class's slot size and most slots.
const CLASSES: [(usize, usize); 4] =
    [(16 << 10, 512), (512 << 10, 48), (LARGEST_SLOT / 2, 48), (LARGEST_SLOT, 24)];

/// Memory is pinned in slabs of at least this.
const LEAST_SLAB: usize = 2 << 20;

/// How badly a transfer needs a slot. The value is the eighths of a class that may be in use when it gets one.
///
/// Slots can be stuck behind a long kernel, or in a download that nobody goes on with. The last ones are for
/// transfers that will give them back without anybody's help.
#[derive(Clone, Copy)]
pub enum Need {
    /// It could do without, or its copy may have to wait for earlier work.
    Ahead = 6,
    /// It cannot move without, but its caller may leave it unfinished for any length of time.
    Detached = 7,
    /// It cannot move without, and its caller is waiting.
    Blocking = 8,
}

#[derive(Default)]
struct Staging([Mutex<Class>; CLASSES.len()]);

#[derive(Default)]
struct Class {
    free: Vec<Part>,
    /// Given back, with a copy that may still be running. Oldest first.
    busy: Vec<(Part, Mark)>,
    /// Free, busy, taken, or being pinned.
    slots: usize,
}

struct Slab {
    memory: Arc<Registration>,
    _charge: Charge,
}

/// Where a slot lies.
#[derive(Clone)]
struct Part {
    slab: Arc<Slab>,
    offset: usize,
}

/// The sole use of a part of a slab. Dropping it gives the part back, for after its copy.
pub struct Slot {
    part: Part,
    class: &'static Mutex<Class>,
    copy: Option<Mark>,
}

impl Slot {
    /// A slot of at least `bytes`, or `None` for now. The copies of one stream hold at most half of a class.
    pub fn take(on: OnStream, bytes: usize, need: Need) -> Result<Option<Self>> {
        require!(bytes <= LARGEST_SLOT, "A row of {bytes} bytes is longer than the limit of {LARGEST_SLOT}.");
        let index = CLASSES.partition_point(|&(size, _)| size < bytes);
        let ((size, most), class) =
            (CLASSES[index], &on.timeline.context.attachments.get::<Staging>().0[index]);
        let slab_bytes = size.max(LEAST_SLAB);
        let slot = |part| Ok(Some(Self { part, class, copy: None }));

        let mut state = class.lock();
        if state.free.is_empty() || state.slots - state.free.len() >= most / 2 {
            Class::reclaim(&mut state, on.scope)?;
        }
        let taken = state.slots - state.free.len();
        if taken >= most / 2 {
            let own = state.busy.iter().filter(|(_, mark)| mark.is_on(on.timeline)).count();
            let need = if own > 0 { Need::Ahead } else { need };
            if own >= most / 2 || taken >= most / 8 * need as usize {
                return Ok(None);
            }
        }
        if let Some(part) = state.free.pop() {
            return slot(part);
        }
        if state.slots >= most {
            return Ok(None);
        }
        state.slots += slab_bytes / size;
        drop(state);

        let memory = Pages::new(on.lineage, slab_bytes).and_then(|pages| Registration::new(on.scope, pages));
        let mut state = class.lock();
        let memory = memory.inspect_err(|_| state.slots -= slab_bytes / size)?;
        let slab = Arc::new(Slab { memory, _charge: Charge::new(Purpose::Staging, slab_bytes) });
        state.free.extend((size..slab_bytes).step_by(size).map(|offset| Part { slab: slab.clone(), offset }));
        slot(Part { slab, offset: 0 })
    }

    pub fn start(&self) -> *mut u8 {
        self.part.slab.memory.pages.start().wrapping_add(self.part.offset)
    }

    pub fn is_pinned(&self) -> bool {
        self.part.slab.memory.is_pinned
    }

    /// Runs `enqueue`, and keeps the slot from being reused until its work on the stream has ended.
    pub fn fill_with(&mut self, on: OnStream, enqueue: impl FnOnce(*mut u8) -> Result<Mark>) -> Result<Mark> {
        let enqueued = enqueue(self.start());
        // A failed copy may have been enqueued in part.
        self.copy = Some(enqueued.as_ref().copied().unwrap_or_else(|_| on.timeline.latest()));
        enqueued
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut class = self.class.lock();
        match self.copy.filter(|mark| !mark.is_done()) {
            Some(mark) => class.busy.push((self.part.clone(), mark)),
            None => class.free.push(self.part.clone()),
        }
        drop(class);
        let context = self.part.slab.memory.usage().context;
        if context.is_lost() {
            context.attachments.get::<Staging>().clear();
        }
    }
}

impl Attachment for Staging {
    /// Releases every slab that has no slot taken.
    fn clear(&self) {
        for (class, (size, _)) in self.0.iter().zip(CLASSES) {
            let Class { free, busy, slots } = &mut *class.lock();
            let parts = free.iter().chain(busy.iter().map(|entry| &entry.0));
            let slabs: Vec<_> = parts.map(|part| Arc::as_ptr(&part.slab)).collect();
            let is_whole = |part: &Part| {
                slabs.iter().filter(|&&slab| slab == Arc::as_ptr(&part.slab)).count()
                    == size.max(LEAST_SLAB) / size
            };
            for (part, mark) in busy.iter() {
                part.slab.memory.usage().note(*mark, Access::Shared);
            }
            free.retain(|part| !is_whole(part));
            busy.retain(|(part, _)| !is_whole(part));
            *slots -= slabs.len() - free.len() - busy.len();
        }
    }
}

impl Class {
    /// Frees the slots whose copies are known to have ended. If there are none, asks the driver.
    fn reclaim(state: &mut MutexGuard<Self>, scope: &Scope) -> Result<()> {
        if state.collect() {
            return Ok(());
        }
        // A late mark frees many slots for one question. Failing that, each stream's first may free one.
        let mut marks: Marks =
            state.busy.get(state.busy.len().max(8) / 2).map(|entry| entry.1).into_iter().collect();
        let late = marks.len();
        for &(_, mark) in &state.busy {
            if marks[late..].iter().all(|first| !first.is_on(mark.timeline)) {
                marks.push(mark);
            }
        }
        MutexGuard::unlocked(state, || marks.iter().try_for_each(|mark| mark.poll(scope).map(drop)))?;
        state.collect();
        Ok(())
    }

    fn collect(&mut self) -> bool {
        let before = self.free.len();
        self.free.extend(self.busy.extract_if(.., |(_, mark)| mark.is_done()).map(|entry| entry.0));
        self.free.len() > before
    }
}
