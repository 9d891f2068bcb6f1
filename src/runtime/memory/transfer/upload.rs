//! Host to device. An upload returns once its source is staged.

use smallvec::SmallVec;

use super::pieces::{stage, Source};
use super::{check_size, copy_on_device, scratch_if_room, Direction, Endpoint, Linear, Packing, Place};
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::order::{poll_all, Filling, OnStream, TakenStream};

/// A detached upload of more than this does not wait for slots behind a busy stream's work.
const MOST_WITHOUT_DETOUR: usize = 16 << 10;

struct Upload {
    generation: u64,
    staged: usize,
    /// Device memory that takes the data first, on a stream that no kernel holds up.
    detour: Option<(Linear, TakenStream)>,
}

impl Continuation for Upload {}

pub fn upload(on: OnStream, to: &dyn Endpoint, from: &[u8], wait: &mut Wait) -> Result<()> {
    upload_rows(on, to, from, None, wait)
}

/// [`upload`] from memory that may have a `packing`, whose rows must make up `to`.
pub fn upload_rows(
    on: OnStream,
    to: &dyn Endpoint,
    from: &[u8],
    packing: Option<Packing>,
    wait: &mut Wait,
) -> Result<()> {
    check_size(to, from.len(), packing.as_ref())?;
    let from = &Source(from, packing);
    to.storage().usage().check(on.context)?;
    to.storage().usage().check_writable()?;
    if wait.continuation.is_none() && fits_in_a_command(on, to) {
        return upload_in_a_command(on, to, from).map(|()| to.note_overwritten());
    }
    upload_in_pieces(on, to, from, wait)
        .map(|()| to.note_overwritten())
        .inspect_err(|error| to.storage().usage().note_failed_write(error))
}

fn upload_in_pieces(on: OnStream, to: &dyn Endpoint, from: &Source, wait: &mut Wait) -> Result<()> {
    let mut state = match wait.resume() {
        Some(Upload { generation, .. }) if generation != on.generation() => return Err(on.interruption()),
        Some(state) => state,
        None => Upload {
            generation: on.generation(),
            staged: 0,
            detour: if wait.detach { detour(on, to)? } else { None },
        },
    };
    state.staged = match &state.detour {
        Some((scratch, own)) => stage(own.on(on.scope), scratch, from, state.staged, wait.deadline())?,
        None => stage(on, to, from, state.staged, wait.deadline())?,
    };
    if state.staged < to.bytes() {
        return Err(wait.suspend(state));
    }
    state.detour.map_or(Ok(()), |(scratch, _)| copy_on_device(on, to, Direction::In, &scratch))
}

fn detour(on: OnStream, to: &dyn Endpoint) -> Result<Option<(Linear, TakenStream)>> {
    if to.bytes() <= MOST_WITHOUT_DETOUR
        || (on.timeline.latest().poll(on.scope)? && poll_all(on.scope, &to.storage().usage().marks())?)
    {
        return Ok(None);
    }
    let own = TakenStream::take(on.scope)?;
    Ok(scratch_if_room(own.on(on.scope), to.bytes())?.map(|scratch| (scratch, own)))
}

/// The driver puts a small copy from ordinary memory into its command buffer, which is quicker than having
/// the device fetch it. A full buffer would block the call, so all but the smallest need an idle stream.
fn fits_in_a_command(on: OnStream, to: &dyn Endpoint) -> bool {
    const ALWAYS: usize = 512;
    const WHEN_IDLE: usize = 32 << 10;
    let is_idle = || on.timeline.latest().is_done() && to.storage().usage().marks().is_empty();
    to.is_linear() && to.bytes() > 0 && (to.bytes() <= ALWAYS || (to.bytes() <= WHEN_IDLE && is_idle()))
}

fn upload_in_a_command(on: OnStream, to: &dyn Endpoint, from: &Source) -> Result<()> {
    // The caller's own memory may be pinned by other code, and then the device would read it later.
    let mut own = SmallVec::<[u8; 512]>::new();
    match &from.1 {
        None => own.extend_from_slice(from.0),
        Some(_) => {
            own.resize(to.bytes(), 0);
            // SAFETY: it has the transfer's size.
            unsafe { from.read(0..own.len(), own.as_mut_ptr()) };
        }
    }
    // SAFETY: the driver reads ordinary memory before it returns.
    let enqueue =
        |on: OnStream| unsafe { to.copy(on, Direction::In, 0..own.len(), Place::Host(own.as_mut_ptr())) };
    on.run(Filling(&**to.storage(), None), enqueue).map(drop)
}
