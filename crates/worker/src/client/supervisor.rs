//! The thread that starts a worker's processes, watches them, and replaces them.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::process::{Cause, Facts, Process, Why};
use super::{Ending, Owner, Session, Worker};

/// After a start that failed, the pause doubles from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(5)];

/// A vacant worker's process is stopped after this long.
const GRACE: Duration = Duration::from_secs(2);
/// A process that dies by itself sooner than this counts as one that could not start, from the third in a row on.
const SHORT_LIFE: Duration = Duration::from_secs(1);

/// The driver holds other processes up while it clears away a dead one, so a standby gets this long to take over first.
const HEAD_START: Duration = Duration::from_millis(100);

type Started = Result<(Arc<Process>, Facts), Cause>;

impl Worker {
    /// Starts the first process in the background. Call this once.
    pub fn supervise(&'static self, owner: impl Owner) {
        let thread = thread::Builder::new().name("mooring-worker".into());
        if let Err(error) = thread.spawn(move || self.serve(&owner)) {
            self.announce(Some(Cause::new(error.to_string())));
        }
    }

    fn serve(&'static self, owner: &dyn Owner) {
        let (mut standby, mut strikes, mut last, mut reaper) = (None, 0, None, None);
        loop {
            if !self.is_wanted.load(SeqCst) {
                self.rest(&last, || {
                    self.changed.wait_while(&mut self.failure.lock(), |_| !self.is_wanted.load(SeqCst))
                });
            }
            let ready = standby.take().and_then(|starting: JoinHandle<Started>| starting.join().ok()?.ok());
            let ready = ready.filter(|(process, _)| !process.has_exited());
            let session =
                match ready.map_or_else(|| self.starter()(), Ok).and_then(|started| self.begin(started)) {
                    Ok(session) => &*last.insert(session),
                    Err(cause) => {
                        strikes += 1;
                        owner.make_room();
                        self.back_off(&last, cause, strikes);
                        continue;
                    }
                };
            let start = Instant::now();
            let cause = self.watch(session, &mut standby, reaper.as_ref()).clone();
            reaper = self.retire(session, &cause, standby.is_some(), owner);
            let is_sound = cause.why != Why::Other
                || session.progress.lock().has_worked()
                || start.elapsed() > SHORT_LIFE;
            let is_of_another = self.has_changed_hands.swap(false, SeqCst);
            strikes = if is_sound || is_of_another { 0 } else { strikes + 1 };
            if let Some(Ok(Ok((standby, _)))) =
                standby.take_if(|_| cause.why == Why::Vacancy).map(JoinHandle::join)
            {
                standby.reap();
            }
            if strikes >= 3 {
                let text = format!("it keeps ending at once: {}", cause.text);
                self.back_off(&last, Cause { text, ..cause }, strikes);
            }
        }
    }

    /// Keeps the `last` session open to [`Self::visit_at_rest`] during `pause`.
    fn rest(&self, last: &Option<Arc<Session>>, pause: impl FnOnce()) {
        self.resting.write().clone_from(last);
        pause();
        *self.resting.write() = None;
        last.iter().for_each(wait_for_visitors);
    }

    fn back_off(&self, last: &Option<Arc<Session>>, cause: Cause, strikes: u32) {
        self.announce(Some(cause));
        self.rest(last, || thread::sleep((PAUSES[0] * (1 << strikes.min(16))).min(PAUSES[1])));
        if self.is_vacant() {
            self.is_wanted.store(false, SeqCst);
            self.announce(None);
        }
    }

    /// The process that it starts wakes this thread when it ends, whichever thread starts it.
    fn starter(&self) -> impl FnOnce() -> Started + Send {
        let (site, addresses, supervisor) =
            (self.site, self.heap.lock().wanted(self.site), thread::current());
        move || Process::start(site, addresses, supervisor)
    }

    fn announce(&self, failure: Option<Cause>) {
        *self.failure.lock() = failure.map(|Cause { text, code, .. }| Ending {
            text: format!("The worker process could not start: {}.", text.trim_end_matches('.')),
            code,
            why: Why::Other,
            is_recoverable: false,
            kernel: None,
            session: self.generation(),
        });
        self.changed.notify_all();
    }

    fn begin(&'static self, (process, facts): (Arc<Process>, Facts)) -> Result<Arc<Session>, Cause> {
        let session = Arc::new(Session::new(self, process.clone(), facts));
        if !self.heap.lock().adopt(self.site, facts.base) {
            process.end(Cause::new("the addresses of its buffers are taken"));
        }
        if let Err(result) = session.restore() {
            let cause = process
                .end(Cause::new(format!("its resources could not be restored (CUDA error {result})")))
                .clone();
            process.reap();
            return Err(cause);
        }
        let settings = self.settings.lock();
        session.limit_time(settings.time_limit);

        *self.current.write() = Some(session.clone());
        drop(settings);
        self.announce(None);
        Ok(session)
    }

    /// Returns when the session is over. The next standby starts once `reaper` has ended the process before.
    fn watch<'a>(
        &self,
        session: &'a Arc<Session>,
        standby: &mut Option<JoinHandle<Started>>,
        reaper: Option<&JoinHandle<()>>,
    ) -> &'a Cause {
        let (process, start) = (&session.process, Instant::now());
        loop {
            if let Some(cause) = process.cause() {
                return cause;
            }
            let settings = *self.settings.lock();

            if settings.standby && standby.is_none() && reaper.is_none_or(JoinHandle::is_finished) {
                *standby = thread::Builder::new().name("mooring-standby".into()).spawn(self.starter()).ok();
            }
            session.rest_between_rounds();
            self.round.fetch_add(1, Release);
            session.tick_all();
            process.has_exited();
            if let Some(limit) =
                settings.time_limit.filter(|&limit| session.progress.lock().is_overdue(process, limit))
            {
                let text = format!("work ran for longer than the time limit of {} ms", limit.as_millis());
                process.end(Cause { why: Why::TimeLimit, ..Cause::new(text) });
            }
            if self.is_vacant() && start.max(*self.vacated.lock()).elapsed() > GRACE {
                let mut current = self.current.write();
                if self.is_vacant() {
                    *current = None;
                    self.is_wanted.store(false, SeqCst);
                    process.end(Cause { why: Why::Vacancy, ..Cause::new("no instance had it") });
                }
            }
        }
    }

    /// Gives the thread that is still ending the process, if any.
    fn retire(
        &self,
        session: &Arc<Session>,
        cause: &Cause,
        has_standby: bool,
        owner: &dyn Owner,
    ) -> Option<JoinHandle<()>> {
        let process = session.process.clone();
        session.ending();
        *self.current.write() = None;
        // A process takes long to die, and after a fault a GPU runs nothing more of it anyway.
        let is_still = !self.site.is_emulator && cause.why == Why::Fault;
        let reap = move || {
            thread::sleep(if has_standby { HEAD_START } else { Duration::ZERO });
            process.reap();
        };
        let reaper = is_still.then(|| thread::Builder::new().spawn(reap).ok()).flatten();
        if reaper.is_none() {
            session.process.reap();
        }
        wait_for_visitors(session);
        self.generation.store(session.number + 1, Release);
        owner.settle(session);
        reaper
    }
}

fn wait_for_visitors(session: &Arc<Session>) {
    while Arc::strong_count(session) > 1 {
        thread::sleep(Duration::from_micros(200));
    }
    std::sync::atomic::fence(Acquire);
}
