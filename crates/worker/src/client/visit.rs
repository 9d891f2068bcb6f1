//! Which session a thread's calls go to.
//!
//! The next session begins only when the last visit to the old one has ended. So no visitor ever sees two.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::Arc;
use std::time::Duration;

use super::{Ending, Session, Worker};

const MOST_NESTED: usize = 16;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static VISITED: [Cell<*const Session>; MOST_NESTED] = const { [const { Cell::new(ptr::null()) }; MOST_NESTED] };
}

/// While it lasts, this thread's calls go to its session. Visits end in reverse order.
pub struct Visit(Arc<Session>, PhantomData<*const ()>);

/// This thread's sessions, the latest first. Each is valid until its visit ends.
#[inline]
fn visited() -> impl Iterator<Item = *const Session> {
    (0..DEPTH.get()).rev().map(|at| VISITED.with(|all| all[at].get()))
}

/// # Safety
/// The result is not used past the call of a row.
#[inline]
pub(super) unsafe fn current<'a>() -> &'a Session {
    // SAFETY: a visit holds the session.
    unsafe { &*visited().next().expect("a worker's row was called outside a visit") }
}

/// A thread must not go on waiting for anything once a session that it visits is over.
pub fn ending_of_a_visit() -> Option<Ending> {
    // SAFETY: a visit holds the session.
    visited().find_map(|session| unsafe { &*session }.ending().cloned())
}

impl Worker {
    /// Visits the live session, or the one that this thread is visiting already.
    #[inline]
    pub fn try_visit(&self) -> Option<Visit> {
        // SAFETY: a visit holds each session, in an `Arc`.
        let session = unsafe {
            match visited().find(|&session| ptr::eq((*session).worker, self)) {
                Some(session) => {
                    Arc::increment_strong_count(session);
                    Arc::from_raw(session)
                }
                None => self.current.read().as_ref().filter(|session| session.ending().is_none())?.clone(),
            }
        };
        Some(Visit::new(session))
    }

    /// Visits a session that is over, if no other is on its way. Only calls that destroy something succeed there.
    pub fn visit_at_rest(&self) -> Option<Visit> {
        self.resting.read().clone().map(Visit::new)
    }

    /// Asks for a process, and waits up to `patience` for it. Fails if none can start.
    pub fn wait_for_a_start(&self, patience: Duration) -> Result<(), Ending> {
        let mut failure = self.failure.lock();
        if !self.is_wanted.swap(true, SeqCst) {
            self.changed.notify_all();
        }
        if failure.is_none() && self.process_id().is_none() {
            self.changed.wait_for(&mut failure, patience);
        }
        failure.clone().map_or(Ok(()), Err)
    }
}

impl Visit {
    #[inline]
    fn new(session: Arc<Session>) -> Self {
        VISITED.with(|all| all[DEPTH.get()].set(Arc::as_ptr(&session)));
        DEPTH.set(DEPTH.get() + 1);
        Self(session, PhantomData)
    }
}

impl Deref for Visit {
    type Target = Session;

    #[inline]
    fn deref(&self) -> &Session {
        &self.0
    }
}

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        let (own, depth) = (Arc::as_ptr(&self.0), DEPTH.get());
        VISITED.with(|all| {
            let at = (0..depth).rfind(|&at| all[at].get() == own).unwrap_or(depth - 1);
            (at..depth - 1).for_each(|at| all[at].set(all[at + 1].get()));
        });
        DEPTH.set(depth - 1);
    }
}
