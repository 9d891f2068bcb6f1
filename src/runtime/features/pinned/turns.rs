//! Whose turn it is with a pinned buffer: the host's or the device's.
//!
//! Any number of one side may have it at once. Nobody passes a waiter of the other side, so neither side starves.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::runtime::base::error::{require, Result};
use crate::runtime::base::wait::{Continuation, Wait};

/// A waiter passes the others once no turn has ended for this long, if the buffer is free for its side. They may be
/// waiting for a thread that is waiting for this one.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    /// For as long as a transfer is being enqueued. After that, the buffer's usage knows of it.
    Device,
}

#[derive(Default)]
pub struct Turns(Mutex<State>);

#[derive(Default)]
struct State {
    holders: Vec<(Side, ThreadId)>,
    line: VecDeque<(Side, u64)>,
    issued: u64,
    last_end: Option<Instant>,
}

/// One holder's turn, until it is dropped on any thread.
pub struct Turn {
    turns: Arc<Turns>,
    holder: (Side, ThreadId),
}

/// A place in the line, until it is dropped.
struct Place {
    turns: Arc<Turns>,
    ticket: u64,
    since: Instant,
}

impl Continuation for Place {}

impl Turns {
    /// Waits until the other side has let go and `is_ready` holds. No turn begins while that is asked.
    pub fn take(
        self: &Arc<Self>,
        side: Side,
        wait: &mut Wait,
        is_ready: impl Fn() -> Result<bool>,
    ) -> Result<Turn> {
        let thread = thread::current().id();
        let mut place = wait.resume_if(|place: &Place| Arc::ptr_eq(&place.turns, self));
        let taken = wait.deadline().holds(|| {
            let mut state = self.0.lock();
            let is_inside = state.holders.contains(&(Side::Host, thread));
            require!(
                side == Side::Host || !is_inside,
                "A pinned buffer cannot be transferred from inside its own access scope."
            );
            let ticket = place.as_ref().map_or(u64::MAX, |place| place.ticket);
            let is_behind = state.line.iter().any(|&(other, ahead)| other != side && ahead < ticket);
            let is_patient =
                |place: &Place| place.since.max(state.last_end.unwrap_or(place.since)).elapsed() < PATIENCE;
            let yields = is_behind && !is_inside && place.as_ref().is_none_or(is_patient);
            if !yields && state.holders.iter().all(|holder| holder.0 == side) && is_ready()? {
                state.holders.push((side, thread));
                return Ok(true);
            }
            if place.is_none() {
                state.issued += 1;
                let ticket = state.issued;
                state.line.push_back((side, ticket));
                place = Some(Place { turns: self.clone(), ticket, since: Instant::now() });
            }
            Ok(false)
        })?;
        match place.filter(|_| !taken) {
            Some(place) => Err(wait.suspend(place)),
            None => Ok(Turn { turns: self.clone(), holder: (side, thread) }),
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.turns.0.lock().line.retain(|waiter| waiter.1 != self.ticket);
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let State { holders, line, last_end, .. } = &mut *self.turns.0.lock();
        *last_end = (!line.is_empty()).then(Instant::now);
        if let Some(at) = holders.iter().position(|&holder| holder == self.holder) {
            holders.swap_remove(at);
        }
    }
}
