//! Staging an upload, piece by piece.
//!
//! Each of the device's copies costs about 3 µs beyond its bytes, so pieces should be large. But a thread that filled
//! one alone would keep the device waiting. So the crew fills one piece at a time, each thread a part of it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use super::staging::{Need, Slot};
use super::{chunk_bytes, crew, host_copy, Direction, Endpoint, Packing, Place};
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::{may_go_on, Deadline};
use crate::runtime::base::Raw;
use crate::runtime::device::Scope;
use crate::runtime::order::{Filling, OnStream};

const PART: usize = 256 << 10;

/// The caller's memory, and how it is arranged if it is not packed.
pub struct Source<'a>(pub &'a [u8], pub Option<Packing>);

impl Source<'_> {
    /// # Safety
    /// `range` is inside the transfer. `to` has room for it, and nothing else is using that.
    pub unsafe fn read(&self, range: Range<usize>, to: *mut u8) {
        // SAFETY: the caller's promise, and the rows were checked against the memory.
        unsafe {
            match &self.1 {
                None => host_copy::to_slot(self.0, range, to),
                Some(packing) => packing.pack(self.0.as_ptr(), range, to),
            }
        }
    }
}

/// What goes through one slot.
struct Piece {
    range: Range<usize>,
    /// Whoever fills the last part takes it.
    slot: Mutex<Option<Slot>>,
    start: Raw<*mut u8>,
    /// Where the next part begins.
    claimed: AtomicUsize,
    unfilled: AtomicUsize,
}

impl Piece {
    fn new(range: Range<usize>, slot: Slot) -> Self {
        let (claimed, unfilled) = (range.start.into(), range.len().into());
        Self { range, start: Raw(slot.start()), slot: Mutex::new(Some(slot)), claimed, unfilled }
    }

    fn has_parts_left(&self) -> bool {
        self.claimed.load(Ordering::Relaxed) < self.range.end
    }

    /// Fills parts until none is left. The thread that ends last enqueues the copy.
    fn fill(&self, on: OnStream, to: &dyn Endpoint, from: &Source) -> Result<()> {
        let Range { start: first, end } = self.range;
        loop {
            let start = self.claimed.fetch_add(PART, Ordering::Relaxed);
            if start >= end {
                return Ok(());
            }
            let bytes = PART.min(end - start);
            // SAFETY: the part is this thread's alone, and the slot is kept until every part is filled.
            unsafe { from.read(start..start + bytes, self.start.get().add(start - first)) };
            if self.unfilled.fetch_sub(bytes, Ordering::AcqRel) == bytes {
                let mut slot = self.slot.lock().take().expect("only one part is the last");
                // SAFETY: the slot holds the whole piece, and is kept until the copy has ended.
                let copy =
                    |on: OnStream, host| unsafe { to.copy(on, Direction::In, first..end, Place::Host(host)) };
                let enqueue = |host| on.run(Filling(&**to.storage(), None), |on| copy(on, host));
                return slot.fill_with(on, enqueue).map(drop);
            }
        }
    }
}

/// Stages `from`, starting at byte `staged`, until it ends or the deadline comes. Gives how far it got.
pub fn stage(
    on: OnStream,
    to: &dyn Endpoint,
    from: &Source,
    staged: usize,
    deadline: Deadline,
) -> Result<usize> {
    let (timeline, total, chunk) = (on.timeline, to.bytes(), chunk_bytes(to, Direction::In));
    let (begun, latest) = (AtomicUsize::new(staged), Mutex::new(None::<Arc<Piece>>));
    let remaining = || total - begun.load(Ordering::Relaxed);

    // The outer `None` is for now, and the inner one for good.
    let next_piece = |on: OnStream| {
        // Spinning costs less than being put to sleep for the few microseconds that this is held.
        let Some(mut latest) = latest.try_lock() else { return Ok(None) };
        if !latest.as_ref().is_some_and(|piece| piece.has_parts_left()) {
            let start = total - remaining();
            if start == total {
                return Ok(Some(None));
            }
            let Some(slot) = Slot::take(on, chunk.min(total), Need::Blocking)? else { return Ok(None) };
            let end = total.min(start + chunk);
            begun.store(end, Ordering::Relaxed);
            *latest = Some(Arc::new(Piece::new(start..end, slot)));
        }
        Ok(Some(latest.clone()))
    };
    // No thread leaves a piece that has parts left, so whatever is begun gets staged.
    let work = |scope: &Scope, deadline: Deadline| {
        let on = timeline.within(scope);
        while let Some(piece) = deadline.poll(|| next_piece(on))?.flatten() {
            piece.fill(on, to, from)?;
            if deadline.has_passed() {
                break;
            }
        }
        Ok(())
    };

    let mut size = crew::size_for(remaining(), Direction::In);
    while remaining() > 0 {
        let before = remaining();
        crew::run(on.scope, size, deadline, work)?;
        if deadline.has_passed() {
            break;
        }
        may_go_on()?;
        // Behind a long kernel, one thread is enough to do the waiting.
        size = if remaining() < before { crew::size_for(remaining(), Direction::In) } else { 1 };
    }
    Ok(total - remaining())
}
