//! The thread that starts a worker's processes, watches them, and replaces them.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::process::{Cause, Facts, Process};
use super::{Ending, Session, Settle, Worker};

/// How often a live process is looked at.
const ROUND: Duration = Duration::from_millis(20);
/// After a start that failed, the pause doubles from the first of these to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(5)];

/// A vacant worker's process is stopped after this long with nothing to do.
const GRACE: Duration = Duration::from_secs(2);
/// A process that dies by itself sooner than this counts as one that could not start, from the third in a row on.
const SHORT_LIFE: Duration = Duration::from_secs(1);

type Started = Result<(Arc<Process>, Facts), Cause>;

impl Worker {
    /// Starts the first process in the background. Call this once.
    pub fn supervise(&'static self, settle: Settle) {
        let thread = thread::Builder::new().name("mooring-worker".into());
        if let Err(error) = thread.spawn(move || self.serve(&settle)) {
            self.announce(Some(Cause::new(error.to_string())));
        }
    }

    fn serve(&'static self, settle: &Settle) {
        let (mut standby, mut strikes) = (None, 0);
        loop {
            self.changed.wait_while(&mut self.failure.lock(), |_| !self.is_wanted.load(SeqCst));
            let ready = standby.take().and_then(|starting: JoinHandle<Started>| starting.join().ok()?.ok());
            let ready = ready.filter(|(process, _)| !process.has_exited());
            let session =
                match ready.map_or_else(|| self.starter()(), Ok).and_then(|started| self.begin(started)) {
                    Ok(session) => session,
                    Err(cause) => {
                        strikes += 1;
                        self.back_off(cause, strikes);
                        continue;
                    }
                };
            let (start, process) = (Instant::now(), session.process.clone());
            let is_stopped = self.watch(&session, &mut standby);
            let has_worked = session.progress.lock().has_worked;
            self.retire(session, is_stopped, settle);
            strikes = if is_stopped || has_worked || start.elapsed() > SHORT_LIFE { 0 } else { strikes + 1 };
            if let Some(cause) = process.cause().filter(|_| strikes >= 3) {
                self.back_off(
                    Cause { text: format!("it keeps ending at once: {}", cause.text), ..cause.clone() },
                    strikes,
                );
            }
            if let Some(Ok(Ok((standby, _)))) = standby.take_if(|_| is_stopped).map(JoinHandle::join) {
                standby.reap();
            }
        }
    }

    fn back_off(&self, cause: Cause, strikes: u32) {
        self.announce(Some(cause));
        thread::sleep((PAUSES[0] * (1 << strikes.min(16))).min(PAUSES[1]));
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

    /// Returns when the session is over, with whether it was stopped for want of use.
    fn watch(&self, session: &Arc<Session>, standby: &mut Option<JoinHandle<Started>>) -> bool {
        let (process, mut needed) = (&session.process, Instant::now());
        while process.cause().is_none() {
            thread::park_timeout(ROUND);
            let settings = *self.settings.lock();
            if settings.standby && standby.is_none() {
                *standby = thread::Builder::new().name("mooring-standby".into()).spawn(self.starter()).ok();
            }
            session.tick_all();
            process.has_exited();
            if let Some(limit) =
                settings.time_limit.filter(|&limit| session.progress.lock().is_overdue(process, limit))
            {
                process.end(Cause::new(format!(
                    "work ran for longer than the time limit of {} ms",
                    limit.as_millis()
                )));
            }
            if !self.is_vacant() || !session.is_all_idle() {
                needed = Instant::now();
            } else if needed.elapsed() > GRACE {
                let mut current = self.current.write();
                if Arc::strong_count(session) == 2 && self.is_vacant() {
                    *current = None;
                    self.is_wanted.store(false, SeqCst);
                    process.end(Cause::new("no instance had it"));
                    return true;
                }
            }
        }
        false
    }

    fn retire(&self, session: Arc<Session>, is_stopped: bool, settle: &Settle) {
        let process = session.process.clone();
        *self.current.write() = None;
        *self.last_ending.lock() = session.ending().cloned();
        // A process takes long to die, and after a fault a GPU runs nothing more of it anyway.
        let is_still = !self.site.is_emulator && process.cause().is_some_and(|cause| cause.is_fault);
        let reaper = is_still.then(|| thread::Builder::new().spawn(move || process.reap()).ok()).flatten();
        if reaper.is_none() {
            session.process.reap();
        }
        while Arc::strong_count(&session) > 1 {
            thread::sleep(Duration::from_micros(200));
        }
        std::sync::atomic::fence(Acquire);
        self.generation.store(session.number + 1, Release);
        self.faults.fetch_add(u64::from(!is_stopped), Release);
        settle(&session);
    }
}
