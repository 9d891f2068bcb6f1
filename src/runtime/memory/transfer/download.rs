//! Device to host. The data lands in native memory, and is handed over only during a call.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use super::staging::{Need, Slot};
use super::{
    check_size, chunk_bytes, copy_on_device, crew, host_copy, scratch_if_room, Direction, Endpoint, Linear,
    Packing, Place,
};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::wait::{may_go_on, Continuation, Deadline, Wait};
use crate::runtime::base::Raw;
use crate::runtime::device::Scope;
use crate::runtime::order::{Copying, Mark, OnStream, Stream, TakenStream, Timeline};

/// A download of up to this size is enqueued whole, if there are slots.
const MOST_AT_ONCE: usize = 4 << 20;
/// Pieces in flight beyond one for each thread.
const READ_AHEAD: usize = 4;

struct Download {
    from: Box<dyn Endpoint>,
    packing: Option<Packing>,
    /// The caller's stream, and the generation in which the download began there.
    origin: (&'static Timeline, u64),
    timeline: &'static Timeline,
    /// Keeps `timeline` from being pooled or destroyed while pieces are still to be enqueued.
    holder: Option<Box<dyn Send + Sync>>,
    /// More pieces take slots only after this, so that a long kernel does not tie the slots up.
    ready: Option<Mark>,
    /// For a slot, when it has none.
    need: Need,
    pieces: Mutex<Pieces>,
    landed: AtomicUsize,
}

#[derive(Default)]
struct Pieces {
    enqueued: usize,
    flying: VecDeque<Piece>,
}

struct Piece {
    slot: Slot,
    range: Range<usize>,
    mark: Mark,
}

pub fn download(
    scope: &Scope,
    stream: &Arc<Stream>,
    from: impl Endpoint,
    to: &mut [u8],
    wait: &mut Wait,
) -> Result<()> {
    download_rows(scope, stream, from, to, None, wait)
}

/// [`download`] to memory that may have a `packing`, whose rows must make up `from`.
pub fn download_rows(
    scope: &Scope,
    stream: &Arc<Stream>,
    from: impl Endpoint,
    to: &mut [u8],
    packing: Option<Packing>,
    wait: &mut Wait,
) -> Result<()> {
    if let Some(download) = wait.resume::<Download>() {
        return Box::new(download).finish(to, wait);
    }
    check_size(&from, to.len(), packing.as_ref())?;
    from.storage().usage().check(scope)?;
    let on = stream.live(scope, "A download to the caller's memory")?;

    on.timeline.report_loss()?;
    let origin = (on.timeline, on.generation());
    begin(on, stream, Download::new(Box::new(from), packing, on), to, wait)
        .inspect_err(|error| note_failure(origin, error))
}

/// A download is a wait on its stream.
fn note_failure((timeline, generation): (&Timeline, u64), error: &Error) {
    if error.generation().is_some_and(|ended| ended >= generation) {
        timeline.note_report(generation);
    }
}

fn begin(
    on: OnStream,
    stream: &Arc<Stream>,
    mut download: Download,
    to: &mut [u8],
    wait: &mut Wait,
) -> Result<()> {
    let (scope, total) = (on.scope, download.from.bytes());
    if total <= MOST_AT_ONCE {
        download.enqueue(scope, &mut download.pieces.lock(), usize::MAX, false)?;
    }
    wait.detached = download.pieces.get_mut().enqueued == total;
    if !wait.detached {
        if let Some(copy) = if wait.detach { snapshot(on, &*download.from)? } else { None } {
            // Later work may now change the original.
            download = Download::new(Box::new(copy), download.packing, on);
            download.need = Need::Detached;
            wait.detached = true;
        }
        download.ready = Some(on.run(Copying(&[&**download.from.storage()]), |_| Ok(()))?);
        // Later work must not delay the reading of a copy, and a borrowed stream may be gone by the next slice.
        download.holder = Some(if wait.detached || on.timeline.is_foreign() {
            let own = TakenStream::take(scope)?;
            download.timeline = own.timeline;
            Box::new(own)
        } else {
            Box::new(stream.clone())
        });
    }
    download.step(scope, to, wait)
}

/// A copy of `from` on the device, or `None` if there is no room for one.
fn snapshot(on: OnStream, from: &dyn Endpoint) -> Result<Option<Linear>> {
    let Some(copy) = scratch_if_room(on, from.bytes())? else { return Ok(None) };
    copy_on_device(on, from, Direction::Out, &copy).map(|()| Some(copy))
}

impl Download {
    fn new(from: Box<dyn Endpoint>, packing: Option<Packing>, on: OnStream) -> Self {
        Self {
            from,
            packing,
            origin: (on.timeline, on.generation()),
            timeline: on.timeline,
            holder: None,
            ready: None,
            need: Need::Blocking,
            pieces: Mutex::default(),
            landed: AtomicUsize::new(0),
        }
    }

    /// Enqueues pieces until `depth` are in flight, or the slots run out.
    fn enqueue(&self, scope: &Scope, pieces: &mut Pieces, depth: usize, is_ready: bool) -> Result<()> {
        let (from, on) = (&*self.from, self.timeline.within(scope));
        let (total, chunk) = (from.bytes(), chunk_bytes(from, Direction::Out));
        while pieces.enqueued < total && pieces.flying.len() < depth {
            let range = pieces.enqueued..total.min(pieces.enqueued + chunk);
            let need = if is_ready && pieces.flying.is_empty() { self.need } else { Need::Ahead };
            // A copy to memory that is not pinned would wait here for the stream's earlier work.
            let slot = Slot::take(on, chunk.min(total), need)?.filter(|slot| is_ready || slot.is_pinned());
            let Some(mut slot) = slot else { break };
            let mark = slot.fill_with(on, |start| {
                // SAFETY: the slot is ours alone, holds a whole piece, and is kept until the copy has ended.
                let copy = |on: OnStream| unsafe {
                    from.copy(on, Direction::Out, range.clone(), Place::Host(start))
                };
                on.run(Copying(&[&**from.storage()]), copy)
            })?;
            pieces.enqueued = range.end;
            pieces.flying.push_back(Piece { slot, range, mark });
        }
        Ok(())
    }

    /// What must end before anything more can be handed over.
    fn next_mark(&self) -> Option<Mark> {
        self.ready
            .filter(|mark| !mark.is_done())
            .or_else(|| self.pieces.lock().flying.front().map(|piece| piece.mark))
    }

    fn poll(&self, mark: Option<Mark>) -> Result<bool> {
        let Some(scope) = self.timeline.context.enter_unless_starting()? else { return Ok(true) };
        mark.map_or(Ok(true), |mark| mark.poll(&scope))
    }

    fn step(mut self, scope: &Scope, to: &mut [u8], wait: &mut Wait) -> Result<()> {
        let (total, host) = (self.from.bytes(), Raw(to.as_mut_ptr()));
        let deadline = wait.deadline();
        while *self.landed.get_mut() < total {
            // One thread is enough to do the waiting.
            let next = self.next_mark();
            if deadline.holds(|| self.poll(next))? {
                let size = crew::size_for(total - *self.landed.get_mut(), Direction::Out);
                crew::run(scope, size, deadline, |scope, deadline| {
                    self.land(scope, host, size + READ_AHEAD, deadline)
                })?;
            }
            if *self.landed.get_mut() < total && deadline.has_passed() {
                return Err(wait.suspend(self));
            }
            may_go_on()?;
        }
        Ok(())
    }

    /// Hands pieces over, and keeps `depth` more in flight, until there are none left to take.
    fn land(&self, scope: &Scope, host: Raw<*mut u8>, depth: usize, deadline: Deadline) -> Result<()> {
        let total = self.from.bytes();
        loop {
            let taken = deadline.poll(|| {
                // Spinning costs less than being put to sleep for the few microseconds that this is held.
                let Some(mut pieces) = self.pieces.try_lock() else { return Ok(None) };
                self.enqueue(scope, &mut pieces, depth, true)?;
                match pieces.flying.front() {
                    Some(piece) => Ok(piece.mark.poll(scope)?.then(|| pieces.flying.pop_front())),
                    None => Ok((pieces.enqueued == total).then_some(None)),
                }
            })?;
            let Some(Piece { slot, range, .. }) = taken.flatten() else { return Ok(()) };
            // SAFETY: the slot's copy has ended, and the caller's memory was checked in this call.
            unsafe {
                match &self.packing {
                    None => {
                        host_copy::from_slot(slot.start(), host.get().add(range.start), range.len(), total)
                    }
                    Some(packing) => packing.unpack(slot.start(), range.clone(), host.get()),
                }
            }
            self.landed.fetch_add(range.len(), Ordering::Relaxed);
            if deadline.has_passed() {
                return Ok(());
            }
        }
    }
}

impl Continuation for Download {
    fn is_ready(&self) -> bool {
        self.poll(self.next_mark()).unwrap_or(true)
    }

    fn finish(self: Box<Self>, host: &mut [u8], wait: &mut Wait) -> Result<()> {
        check_size(&*self.from, host.len(), self.packing.as_ref())?;
        let (context, origin) = (self.timeline.context, self.origin);
        // Lost pieces count as done, and their slots have anything in them.
        let stepped = match context.enter_unless_starting()?.filter(|scope| scope.generation() == origin.1) {
            Some(scope) => self.step(&scope, host, wait),
            None => Err(context.interruption()),
        };
        stepped.inspect_err(|error| note_failure(origin, error))
    }
}
