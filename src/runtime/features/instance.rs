//! An instance: the unit of ownership. The id table knows what it owns.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::runtime::base::error::{require, Result};
use crate::runtime::base::gate;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::{Context, Lineage, Sizes, Tenancy, WorkerChoice};
use crate::runtime::features::emulator::Held;
use crate::runtime::features::kept::Catalogue;
use crate::runtime::features::profiling;
use crate::runtime::memory::account::Limit;
use crate::runtime::memory::trim::{create_or_reclaim, take_stream};
use crate::runtime::order::{backlog, poll_all, synchronize, Roster, Stream};

pub struct Instance {
    pub lineage: &'static Lineage,
    /// For operations that name no stream.
    pub stream: Arc<Stream>,
    pub limit: Limit,
    pub roster: Arc<Roster>,
    tenancy: Mutex<Option<Tenancy>>,
    held: Held,
}

impl Instance {
    pub fn open(
        held: Held,
        private: bool,
        memory_limit: Option<usize>,
        worker: Option<WorkerChoice>,
        sizes: Sizes,
    ) -> Result<Self> {
        gate::guard_main_thread();
        let device = held.device;
        require!(
            worker.is_none() || !device.is_created(),
            "A created emulator keeps its faults to itself, and takes no worker. Leave InstanceOptions.Worker out."
        );
        let (lineage, tenancy) = worker
            .or_else(|| WorkerChoice::of_the_tests().filter(|_| !device.is_created()))
            .map_or_else(|| (device.lineage(private), None), |choice| device.worker(choice, sizes));
        let roster =
            Arc::new(held.berth.clone().map_or_else(Roster::default, |berth| Roster::holding(berth)));
        let taken = loop {
            let scope = lineage.enter()?;
            let sized = create_or_reclaim(&scope, &mut Wait::unbounded(), || scope.require_sizes(sizes));
            match sized.and_then(|()| take_stream(&scope)) {
                // The instance has no work yet that a worker's end could lose.
                Err(error) if error.is_recovered() => {}
                taken => break taken?,
            }
        };
        profiling::review(&roster, false);
        let stream = Arc::new(Stream::new(taken, roster.clone()));
        Ok(Self {
            lineage,
            stream,
            limit: Limit::new(memory_limit),
            roster,
            tenancy: Mutex::new(tenancy),
            held,
        })
    }

    /// Gives up a worker that the instance has to itself, with what is kept there. Calls may still be under way.
    pub fn close(&self) {
        self.held.review_kept();
        if let Some(tenancy) = self.tenancy.lock().take() {
            Catalogue::of(self.lineage.device).forget_all_in(self.lineage);
            drop(tenancy);
        }
    }

    pub fn create_stream(&self) -> Result<Stream> {
        Ok(Stream::new(take_stream(&self.lineage.enter()?)?, self.roster.clone()))
    }

    /// A stream that records a graph.
    pub fn begin_recording(&self) -> Result<Stream> {
        take_stream(&self.lineage.enter()?).map(Stream::recording)
    }

    /// Fails if the device has faulted, or the worker cannot start. It asks the driver about all of Mooring's work
    /// there, but does not wait for it.
    pub fn check(&self) -> Result<()> {
        if let Some(worker) = self.lineage.worker {
            return worker.failure().map_or(Ok(()), |failure| Err((&failure).into()));
        }
        for scope in
            self.lineage.device.contexts().filter(|context| context.worker.is_none()).flat_map(Context::enter)
        {
            _ = poll_all(&scope, &backlog(&scope));
        }
        self.lineage.device.fault.get().map_or(Ok(()), Err)
    }

    /// Waits for the work that is on the instance's streams now, disposed ones included.
    pub fn synchronize(&self, wait: &mut Wait) -> Result<()> {
        synchronize(|| self.lineage.enter(), Some(&self.roster), wait, |scope| Ok(self.roster.marks(scope)))
    }
}
