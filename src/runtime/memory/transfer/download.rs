//! Device to host. The data lands in native memory, and is handed over only during a call.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use super::staging::Lease;
use super::{
    check_size, chunk_bytes, copy_on_device, crew, host_copy, scratch_if_room, Direction, Endpoint, Linear,
    Place, Staging,
};
use crate::runtime::base::error::Result;
use crate::runtime::base::gate;
use crate::runtime::base::wait::{Continuation, Deadline, Wait};
use crate::runtime::base::Raw;
use crate::runtime::device::context::Scope;
use crate::runtime::order::stream::Stream;
use crate::runtime::order::stream_pool::TakenStream;
use crate::runtime::order::timeline::{Mark, Timeline};

/// A download of up to this size is enqueued whole, if there are slots.
const MOST_AT_ONCE: usize = 4 << 20;
/// Pieces in flight beyond one for each thread.
const READ_AHEAD: usize = 4;

struct Download {
    from: Box<dyn Endpoint>,
    timeline: &'static Timeline,
    /// Keeps `timeline` from being pooled or destroyed while pieces are still to be enqueued.
    _holder: Box<dyn Send + Sync>,
    /// More pieces take slots only after this, so that a long kernel does not tie the slots up.
    ready: Option<Mark>,
    pieces: Mutex<Pieces>,
    landed: AtomicUsize,
}

#[derive(Default)]
struct Pieces {
    enqueued: usize,
    flying: VecDeque<Piece>,
}

struct Piece {
    lease: Lease,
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
    if let Some(download) = wait.resume::<Download>() {
        return Box::new(download).finish(to, wait);
    }
    check_size(&from, to.len())?;
    from.storage().usage().check(scope)?;
    let timeline = stream.live(scope, "A download to the caller's memory")?;
    let mut download = Download::new(Box::new(from), timeline, Box::new(stream.clone()));
    if to.len() <= MOST_AT_ONCE {
        download.enqueue(&mut download.pieces.lock(), usize::MAX, false)?;
    }
    wait.detached = download.pieces.get_mut().enqueued == to.len();
    if !wait.detached {
        if let Some(copy) = if wait.detach { snapshot(scope, timeline, &*download.from)? } else { None } {
            // Later work may now change the original. The copy is read on a stream that it cannot delay.
            let own = TakenStream::take(scope)?;
            download = Download::new(Box::new(copy), own.0, Box::new(own));
            wait.detached = true;
        }
        download.ready = Some(download.timeline.run_exclusive(&[&**download.from.storage()], |_| Ok(()))?);
    }
    download.step(to, wait)
}

/// A copy of `from` on the device, or `None` if there is no room for one.
fn snapshot(scope: &Scope, timeline: &'static Timeline, from: &dyn Endpoint) -> Result<Option<Linear>> {
    let Some(copy) = scratch_if_room(scope, timeline, from.bytes())? else { return Ok(None) };
    copy_on_device(timeline, from, Direction::Out, &copy).map(|()| Some(copy))
}

impl Download {
    fn new(from: Box<dyn Endpoint>, timeline: &'static Timeline, holder: Box<dyn Send + Sync>) -> Self {
        Self {
            from,
            timeline,
            _holder: holder,
            ready: None,
            pieces: Mutex::default(),
            landed: AtomicUsize::new(0),
        }
    }

    /// Enqueues pieces until `depth` are in flight, or the slots run out.
    fn enqueue(&self, pieces: &mut Pieces, depth: usize, is_ready: bool) -> Result<()> {
        let (from, timeline) = (&*self.from, self.timeline);
        let (total, chunk) = (from.bytes(), chunk_bytes(from));
        while pieces.enqueued < total && pieces.flying.len() < depth {
            let range = pieces.enqueued..total.min(pieces.enqueued + chunk);
            let needy = is_ready && pieces.flying.is_empty();
            let Some(mut lease) = Staging::lease(timeline, chunk.min(total), needy)? else { break };
            let mark = lease.fill_with(timeline, |slot| {
                // SAFETY: the slot is ours alone, holds a whole piece, and is kept until the copy has ended.
                let copy =
                    |_| unsafe { from.copy(timeline, Direction::Out, range.clone(), Place::Host(slot)) };
                timeline.run_exclusive(&[&**from.storage()], copy)
            })?;
            pieces.enqueued = range.end;
            pieces.flying.push_back(Piece { lease, range, mark });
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
        let _scope = self.timeline.context.enter()?;
        mark.map_or(Ok(true), Mark::poll)
    }

    fn step(mut self, to: &mut [u8], wait: &mut Wait) -> Result<()> {
        let (total, host) = (to.len(), Raw(to.as_mut_ptr()));
        let deadline = wait.deadline();
        while *self.landed.get_mut() < total {
            // One thread is enough to do the waiting.
            let next = self.next_mark();
            if deadline.holds(|| self.poll(next))? {
                let size = crew::size_for(total - *self.landed.get_mut());
                crew::run(self.timeline.context, size, deadline, |deadline| {
                    self.land(host, size + READ_AHEAD, deadline)
                })?;
            }
            if *self.landed.get_mut() < total && deadline.has_passed() {
                return Err(wait.suspend(self));
            }
            gate::check()?;
        }
        Ok(())
    }

    /// Hands pieces over, and keeps `depth` more in flight, until there are none left to take.
    fn land(&self, host: Raw<*mut u8>, depth: usize, deadline: Deadline) -> Result<()> {
        let total = self.from.bytes();
        loop {
            let taken = deadline.poll(|| {
                // Spinning costs less than being put to sleep for the few microseconds that this is held.
                let Some(mut pieces) = self.pieces.try_lock() else { return Ok(None) };
                self.enqueue(&mut pieces, depth, true)?;
                match pieces.flying.front() {
                    Some(piece) => Ok(piece.mark.poll()?.then(|| pieces.flying.pop_front())),
                    None => Ok((pieces.enqueued == total).then_some(None)),
                }
            })?;
            let Some(Piece { lease, range, .. }) = taken.flatten() else { return Ok(()) };
            // SAFETY: the slot's copy has ended, and the caller's memory has `total` bytes during this call.
            unsafe { host_copy::from_slot(lease.start(), host.get().add(range.start), range.len(), total) };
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
        check_size(&*self.from, host.len())?;
        let _scope = self.timeline.context.enter()?;
        self.step(host, wait)
    }
}
