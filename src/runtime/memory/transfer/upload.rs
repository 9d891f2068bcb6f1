//! Host to device. An upload returns once its source is staged.

use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::{
    check_size, chunk_bytes, copy_on_device, crew, host_copy, scratch_if_room, Direction, Endpoint, Linear,
    Place, Staging,
};
use crate::runtime::base::error::Result;
use crate::runtime::base::gate;
use crate::runtime::base::wait::{Continuation, Deadline, Wait};
use crate::runtime::device::context::Scope;
use crate::runtime::order::stream_pool::TakenStream;
use crate::runtime::order::timeline::{poll_all, Timeline};

/// A detached upload of more than this does not wait for slots behind a busy stream's work.
const MOST_WITHOUT_DETOUR: usize = 16 << 10;

#[derive(Default)]
struct Upload {
    staged: usize,
    /// Device memory that takes the data first, on a stream that no kernel holds up.
    detour: Option<(Linear, TakenStream)>,
}

impl Continuation for Upload {}

pub fn upload(
    scope: &Scope,
    timeline: &'static Timeline,
    to: &dyn Endpoint,
    from: &[u8],
    wait: &mut Wait,
) -> Result<()> {
    check_size(to, from.len())?;
    to.storage().usage().check(scope)?;
    if wait.continuation.is_none() && fits_in_a_command(timeline, to) {
        return upload_in_a_command(timeline, to, from);
    }
    let mut state = match wait.resume() {
        Some(state) => state,
        None if wait.detach => Upload { staged: 0, detour: detour(scope, timeline, to)? },
        None => Upload::default(),
    };
    state.staged = match &state.detour {
        Some((scratch, own)) => stage(own.0, scratch, from, state.staged, wait.deadline())?,
        None => stage(timeline, to, from, state.staged, wait.deadline())?,
    };
    if state.staged < from.len() {
        return Err(wait.suspend(state));
    }
    state.detour.map_or(Ok(()), |(scratch, _)| copy_on_device(timeline, to, Direction::In, &scratch))
}

fn detour(
    scope: &Scope,
    timeline: &'static Timeline,
    to: &dyn Endpoint,
) -> Result<Option<(Linear, TakenStream)>> {
    if to.bytes() <= MOST_WITHOUT_DETOUR
        || (timeline.latest().poll()? && poll_all(&to.storage().usage().marks())?)
    {
        return Ok(None);
    }
    let own = TakenStream::take(scope)?;
    Ok(scratch_if_room(scope, own.0, to.bytes())?.map(|scratch| (scratch, own)))
}

/// Stages `from`, starting at byte `staged`, until it ends or the deadline comes. Gives how far it got.
fn stage(
    timeline: &'static Timeline,
    to: &dyn Endpoint,
    from: &[u8],
    staged: usize,
    deadline: Deadline,
) -> Result<usize> {
    let (context, total, chunk) = (timeline.context, from.len(), chunk_bytes(to));
    let staged = AtomicUsize::new(staged);
    let remaining = || total.saturating_sub(staged.load(Ordering::Relaxed));

    let work = |deadline: Deadline| {
        // A piece is claimed only with a slot in hand, so whatever is claimed gets staged.
        while remaining() > 0 {
            let lease = deadline.poll(|| match remaining() {
                0 => Ok(Some(None)),
                _ => Ok(Staging::lease(timeline, chunk.min(total), true)?.map(Some)),
            })?;
            let Some(mut lease) = lease.flatten() else { break };
            let start = staged.fetch_add(chunk, Ordering::Relaxed).min(total);
            let range = start..total.min(start + chunk);
            if range.is_empty() {
                break;
            }
            // SAFETY: the slot is ours alone, holds a whole piece, and is kept until the copy has ended.
            lease.fill_with(timeline, |slot| unsafe {
                host_copy::to_slot(&from[range.clone()], slot);
                timeline.run_exclusive(&[&**to.storage()], |_| {
                    to.copy(timeline, Direction::In, range, Place::Host(slot))
                })
            })?;
            if deadline.has_passed() {
                break;
            }
        }
        Ok(())
    };

    let mut size = crew::size_for(remaining());
    while remaining() > 0 {
        let before = remaining();
        crew::run(context, size, deadline, work)?;
        if deadline.has_passed() {
            break;
        }
        gate::check()?;
        // Behind a long kernel, one thread is enough to do the waiting.
        size = if remaining() < before { crew::size_for(remaining()) } else { 1 };
    }
    Ok(total - remaining())
}

/// The driver puts a small copy from ordinary memory into its command buffer, which is quicker than having
/// the device fetch it. A full buffer would block the call, so all but the smallest need an idle stream.
fn fits_in_a_command(timeline: &'static Timeline, to: &dyn Endpoint) -> bool {
    const ALWAYS: usize = 512;
    const WHEN_IDLE: usize = 32 << 10;
    let is_idle = || timeline.latest().is_done() && to.storage().usage().marks().is_empty();
    to.is_linear() && to.bytes() > 0 && (to.bytes() <= ALWAYS || (to.bytes() <= WHEN_IDLE && is_idle()))
}

fn upload_in_a_command(timeline: &'static Timeline, to: &dyn Endpoint, from: &[u8]) -> Result<()> {
    // The caller's own memory may be pinned by other code, and then the device would read it later.
    let mut own = SmallVec::<[u8; 512]>::from_slice(from);
    // SAFETY: the driver reads ordinary memory before it returns.
    let enqueue =
        |_| unsafe { to.copy(timeline, Direction::In, 0..from.len(), Place::Host(own.as_mut_ptr())) };
    timeline.run_exclusive(&[&**to.storage()], enqueue).map(drop)
}
