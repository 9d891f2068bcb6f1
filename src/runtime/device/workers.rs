//! A device's workers: which one an instance gets, and entering its context.

use std::ptr::null_mut;
use std::time::Duration;

use mooring_driver::{Blas, Fft, Solver};
use mooring_worker::tables::Library;
use mooring_worker::{tables, Owner, Session, Settings, Site, Visit, Worker};
use parking_lot::Mutex;

use super::backend::Loader;
use super::fault::note_incident;
use super::{Context, Device, Lineage, Scope, Sizes};
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait;

/// What an instance asks of its worker.
pub struct WorkerChoice {
    /// With none, the instance has a worker to itself.
    pub name: Option<String>,
    pub settings: Settings,
}

impl WorkerChoice {
    /// The test suite can put every instance into one worker.
    pub fn of_the_tests() -> Option<Self> {
        let name = std::env::var("MOORING_TEST_WORKER").ok().filter(|name| !name.is_empty())?;
        Some(Self { name: Some(name), settings: Settings::default() })
    }
}

/// Each lasts as long as the application. One with no name goes to another instance once it is vacant.
#[derive(Default)]
pub struct Workers(Mutex<Vec<(Option<String>, &'static Lineage)>>);

impl Workers {
    pub fn lineages(&self) -> Vec<&'static Lineage> {
        self.0.lock().iter().map(|entry| entry.1).collect()
    }
}

/// An instance's claim on a worker with no name.
pub struct Tenancy(&'static Lineage);

impl Drop for Tenancy {
    fn drop(&mut self) {
        self.0.worker.inspect(|worker| worker.vacate());
        self.0.context().inspect(|context| context.make_room());
    }
}

impl Owner for &'static Context {
    fn settle(&self, session: &Session) {
        self.attachments.iter().for_each(|attachment| attachment.worker_ended(session));
        note_incident();
    }

    fn make_room(&self) {
        // One pool may hand what it held to another.
        (0..2).for_each(|_| self.attachments.clear());
    }
}

impl Device {
    /// The lineage of the worker that `choice` asks for. Its process may still be starting.
    pub fn worker(&'static self, choice: WorkerChoice, sizes: Sizes) -> (&'static Lineage, Option<Tenancy>) {
        let mut all = self.workers.0.lock();
        // The kernels of a vacant worker's last instance may have fixed its sizes.
        let claim = |lineage: &Lineage| {
            lineage.sizes.try_lock().is_some_and(|own| *own == sizes)
                && lineage.worker.is_some_and(Worker::claim)
        };
        let suits = |(name, lineage): &&(_, &Lineage)| {
            *name == choice.name && (choice.name.is_some() || claim(lineage))
        };
        let known = all.iter().find(suits).map(|entry| entry.1);
        let lineage = known.unwrap_or_else(|| self.add_worker());
        all.extend(known.is_none().then(|| (choice.name.clone(), lineage)));
        lineage.worker.inspect(|worker| worker.configure(choice.settings));
        (lineage, choice.name.is_none().then(|| Tenancy(lineage)))
    }

    /// A line for each worker that is in use.
    pub fn describe_workers(&self) -> String {
        let all = self.workers.0.lock().clone();
        let describe = |(name, lineage): (Option<String>, &Lineage)| {
            let worker = lineage.worker.filter(|worker| !worker.is_vacant())?;
            let name = name.map_or_else(|| "A worker".to_owned(), |name| format!("The worker \"{name}\""));
            let process =
                worker.process_id().map_or_else(|| "no process".to_owned(), |id| format!("process {id}"));
            let last = worker
                .failure()
                .or_else(|| worker.last_ending())
                .map(|ending| ending.text)
                .unwrap_or_default();
            let line = format!("{name} on {self}: {process}, replaced {} times. {last}", worker.faults());
            Some(format!("{}\n", line.trim_end()))
        };
        all.into_iter().filter_map(describe).collect()
    }

    /// A worker answers if one is in use, since a context in this process would take memory itself.
    pub fn free_bytes(&'static self) -> Result<usize> {
        loop {
            let is_in_use = |lineage: &&Lineage| lineage.worker.is_some_and(|worker| !worker.is_vacant());
            let lineage =
                self.workers.lineages().into_iter().find(is_in_use).unwrap_or_else(|| self.lineage(false));
            match lineage.enter()?.memory_info() {
                Err(error) if error.is_recovered() => {}
                asked => return asked.map(|(free, _)| free),
            }
        }
    }

    fn add_worker(&'static self) -> &'static Lineage {
        let (ordinal, is_emulator) = (self.ordinal as i32, self.backend.is_emulator());
        let bus = Site::find(self.backend.driver, ordinal).map(|found| found.1).unwrap_or_default();
        let worker = Box::leak(Box::new(Worker::new(Site {
            is_emulator,
            ordinal,
            total_bytes: self.total_bytes(),
            bus,
        })));
        let lineage = &*Box::leak(Box::new(Lineage::new(self, true, Some(worker))));
        worker.supervise(lineage.adopt(null_mut(), 0));
        lineage
    }
}

/// Waits until the worker has a process.
pub(super) fn visit(worker: &Worker) -> Result<Visit> {
    loop {
        if let Some(visit) = worker.try_visit() {
            return Ok(visit);
        }
        wait::may_go_on()?;
        worker.wait_for_a_start(Duration::from_millis(20)).map_err(|failure| Error::from(&failure))?;
    }
}

impl Context {
    /// Refuses what needs the context to be in this process. `what` names the feature.
    pub fn require_in_process(&self, what: &str) -> Result<()> {
        let message = || format!("{what} does not work in a worker, whose context is in another process.");
        self.worker.map_or(Ok(()), |_| Err(Error::argument(message())))
    }

    /// [`Self::enter`] for calls that destroy something, which in a worker need no process. `None` while one is starting.
    pub fn enter_to_release(&'static self) -> Result<Option<Scope>> {
        let Some(worker) = self.worker else { return self.enter().map(Some) };
        Ok(worker.try_visit().or_else(|| worker.visit_at_rest()).map(|visit| Scope::visiting(self, visit)))
    }

    /// Whether it is a worker's that no instance has, so that nothing should be kept idle in it.
    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.worker.is_some_and(Worker::is_vacant)
    }

    /// The error for work that the end of the worker's last process has cut short.
    pub fn interruption(&self) -> Error {
        let ending = self.worker.and_then(Worker::last_ending);
        ending.as_ref().map_or_else(|| Error::new(Kind::DeviceFaulted, "The worker has ended."), Error::from)
    }
}

impl Scope {
    /// The process that this scope's calls go to, if it is a worker.
    #[inline]
    pub fn session(&self) -> Option<&Session> {
        self.visit.as_deref()
    }

    /// It changes when a worker's process is replaced, which resets modules' variables and destroys graphs.
    #[inline]
    pub fn generation(&self) -> u64 {
        self.session().map_or(0, |session| session.number)
    }

    pub fn blas(&self) -> Result<&'static Blas> {
        self.load(self.device.backend.blas, Library::Blas, &tables::BLAS)
    }

    pub fn fft(&self) -> Result<&'static Fft> {
        self.load(self.device.backend.fft, Library::Fft, &tables::FFT)
    }

    pub fn solver(&self) -> Result<&'static Solver> {
        self.load(self.device.backend.solver, Library::Solver, &tables::SOLVER)
    }

    /// What `here` loads, or in a worker the `table` whose calls go there.
    fn load<T>(&self, here: Loader<T>, library: Library, table: &'static T) -> Result<&'static T> {
        let Some(session) = self.session() else { return Ok(here()?) };
        let missing = self.take(session.load_library(library), "Loading a library")?;
        missing.map_or(Ok(table), |reason| Err(Error::new(Kind::LibraryMissing, reason)))
    }
}
