//! Waiting in bounded slices.
//!
//! A call that runs out of time leaves a [`Continuation`] in its [`Wait`] and returns `Pending`. The
//! caller repeats the call, which takes the continuation back. In between, a managed thread can be
//! interrupted, aborted or cancelled, and dropping the continuation is always safe.

use std::any::Any;
use std::time::{Duration, Instant};

use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::gate;

/// The state of a call between two slices.
pub trait Continuation: Any + Send {
    /// Whether the next slice would get further, or fail.
    fn is_ready(&self) -> bool {
        true
    }

    /// Goes on without the call's other arguments, as synchronisations and downloads can.
    fn finish(self: Box<Self>, _host: &mut [u8], _wait: &mut Wait) -> Result<()> {
        Err(Error::argument("This operation goes on by repeating the call that began it."))
    }
}

/// How long a call may wait, and where it left off.
#[derive(Default)]
pub struct Wait {
    microseconds: Option<u32>,
    /// Set on first need, so that a call that never waits never reads the clock.
    deadline: Option<Instant>,
    /// When the first slice ended, if this is a later one.
    pub since: Option<Instant>,
    /// The caller would like to enqueue more work before it finishes this call.
    pub detach: bool,
    /// The call is fully ordered on its stream, so the caller may.
    pub detached: bool,
    pub continuation: Option<Box<dyn Continuation>>,
}

impl Wait {
    /// With no slice, it waits for as long as it takes, unless the process exits.
    #[inline]
    pub fn new(microseconds: Option<u32>) -> Self {
        Self { microseconds, ..Self::default() }
    }

    pub fn unbounded() -> Self {
        Self::new(None)
    }

    pub fn deadline(&mut self) -> Deadline {
        let slice = self.microseconds.map(|microseconds| Duration::from_micros(microseconds.into()));
        let end = slice.map(|slice| *self.deadline.get_or_insert_with(|| Instant::now() + slice));
        Deadline { end, since: self.since }
    }

    /// Call this before a step that may take long and cannot be sliced. It fits no slice, however long.
    pub fn allow_slow(&self) -> Result<()> {
        self.microseconds.map_or(Ok(()), |_| Err(Error::slice_ended()))
    }

    /// Takes back what [`Self::suspend`] left, if it is a `T`.
    pub fn resume<T: Continuation>(&mut self) -> Option<T> {
        self.resume_if(|_| true)
    }

    /// [`Self::resume`], for a call that may wait for several `T`s in turn.
    pub fn resume_if<T: Continuation>(&mut self, is_own: impl Fn(&T) -> bool) -> Option<T> {
        let left: Box<dyn Any> =
            self.continuation.take_if(|left| (&**left as &dyn Any).downcast_ref().is_some_and(is_own))?;
        left.downcast().ok().map(|state| *state)
    }

    /// Leaves `state` for the next slice, and gives the error to return.
    pub fn suspend(&mut self, state: impl Continuation) -> Error {
        self.continuation = Some(Box::new(state));
        Error::slice_ended()
    }

    /// Polls until `poll` gives a value, or returns `Pending` with no state.
    pub fn until<T>(&mut self, poll: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        self.deadline().poll(poll)?.ok_or_else(Error::slice_ended)
    }
}

/// The end of a slice, or none.
#[derive(Clone, Copy)]
pub struct Deadline {
    end: Option<Instant>,
    since: Option<Instant>,
}

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.end.is_some_and(|end| Instant::now() >= end)
    }

    /// This deadline, or `limit` from now if that is sooner, for waits that are expected to be short.
    pub fn at_most(self, limit: Duration) -> Self {
        let other = Instant::now() + limit;
        Self { end: Some(self.end.map_or(other, |end| end.min(other))), since: None }
    }

    /// Polls at least once, and gives `None` if the deadline comes first.
    ///
    /// Short waits spin, because a sleep costs more than they do. After that the delay stays a small share
    /// of the time waited.
    pub fn poll<T>(self, mut poll: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
        const SPIN: Duration = Duration::from_micros(50);
        const YIELD: Duration = Duration::from_millis(1);
        const LONGEST_SLEEP: Duration = Duration::from_millis(1);

        let mut start = self.since;
        loop {
            if let Some(value) = poll()? {
                return Ok(Some(value));
            }
            let now = Instant::now();
            if self.end.is_some_and(|end| now >= end) {
                return Ok(None);
            }
            may_go_on()?;
            match now - *start.get_or_insert(now) {
                waited if waited < SPIN => std::hint::spin_loop(),
                waited if waited < YIELD => std::thread::yield_now(),
                waited => nap((waited / 128).min(LONGEST_SLEEP)),
            }
        }
    }

    /// [`Self::poll`] for a condition.
    pub fn holds(self, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
        Ok(self.poll(|| Ok(condition()?.then_some(())))?.is_some())
    }
}

/// Fails if the thread must stop waiting: at exit, or when it holds up the restart of a worker that it is inside.
pub fn may_go_on() -> Result<()> {
    gate::check()?;
    mooring_worker::ending_of_a_visit().map_or(Ok(()), |ending| Err(Error::from(&ending)))
}

/// Sleeps for at most about `duration`, on a thread that may be the host's.
///
/// `std::thread::sleep` goes on after a signal with what Linux says is left, which includes the timer's slack.
/// Under frequent signals it therefore never ends, and Mono's exit sends them until each call has returned.
pub fn nap(duration: Duration) {
    #[cfg(unix)]
    {
        let time =
            libc::timespec { tv_sec: duration.as_secs() as _, tv_nsec: duration.subsec_nanos().into() };
        // SAFETY: the time is valid, and the remainder may be null.
        unsafe { libc::nanosleep(&time, std::ptr::null_mut()) };
    }
    #[cfg(not(unix))]
    std::thread::sleep(duration);
}
