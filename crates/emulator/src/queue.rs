//! Work that runs later, in order. A queue has a thread of its own while it has work, so a long kernel
//! holds up no other queue, and an idle queue costs nothing.

use std::collections::VecDeque;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::time::Duration;

use mooring_driver::sys::CUresult::*;
use mooring_driver::Code;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::call::Result;
use crate::context::Context;

/// How long a queue keeps its thread after its last work.
const LINGER: Duration = Duration::from_millis(100);

/// What a test can hold back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkKind {
    /// Copies, in any direction.
    Copy,
    /// Kernels, fills, BLAS and FFT.
    Compute,
}

/// What went wrong in queued work. It is sticky.
pub(crate) struct Fault {
    pub code: Code,
    pub detail: String,
}

impl Fault {
    pub fn illegal_address(detail: String) -> Self {
        Self { code: CUDA_ERROR_ILLEGAL_ADDRESS as Code, detail }
    }
}

pub(crate) type Outcome = std::result::Result<(), Fault>;

/// Work that can run any number of times, as a graph needs. It gets the stream's context.
pub(crate) type Work = Arc<dyn Fn(&Context) -> Outcome + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Step {
    Run(WorkKind, Work),
    /// Bookkeeping, which no hold stops.
    Note(Arc<dyn Fn() + Send + Sync>),
    Await(Position),
}

/// A point in a queue: all that was enqueued before it.
#[derive(Clone)]
pub(crate) struct Position {
    queue: Arc<Queue>,
    steps: u64,
}

impl Position {
    pub fn is_reached(&self) -> bool {
        self.queue.state.lock().finished >= self.steps
    }

    pub fn wait(&self) {
        self.queue.progressed.wait_while(&mut self.queue.state.lock(), |state| state.finished < self.steps);
    }
}

#[derive(Default)]
struct State {
    steps: VecDeque<Step>,
    enqueued: u64,
    finished: u64,
    has_thread: bool,
}

pub(crate) struct Queue {
    context: Weak<Context>,
    state: Mutex<State>,
    arrived: Condvar,
    progressed: Condvar,
}

impl Queue {
    pub fn new(context: Weak<Context>) -> Arc<Self> {
        Arc::new(Self {
            context,
            state: Mutex::default(),
            arrived: Condvar::new(),
            progressed: Condvar::new(),
        })
    }

    pub fn end(self: &Arc<Self>) -> Position {
        Position { queue: self.clone(), steps: self.state.lock().enqueued }
    }

    /// Enqueues `steps` with nothing between them.
    pub fn push(self: &Arc<Self>, steps: impl IntoIterator<Item = Step>) -> Result {
        let mut state = self.state.lock();
        if !state.has_thread {
            let queue = self.clone();
            let thread = std::thread::Builder::new().name("emulated stream".into());
            thread.spawn(move || queue.serve()).map_err(|_| CUDA_ERROR_OUT_OF_MEMORY)?;
            state.has_thread = true;
        }
        for step in steps {
            state.steps.push_back(step);
            state.enqueued += 1;
        }
        self.arrived.notify_one();
        Ok(())
    }

    fn serve(&self) {
        let mut state = self.state.lock();
        loop {
            self.arrived.wait_while_for(&mut state, |state| state.steps.is_empty(), LINGER);
            let Some(step) = state.steps.pop_front() else { break };
            MutexGuard::unlocked(&mut state, || self.run(step));
            state.finished += 1;
            self.progressed.notify_all();
        }
        state.has_thread = false;
    }

    fn run(&self, step: Step) {
        let Some(context) = self.context.upgrade().filter(|context| !context.is_abandoned()) else { return };
        match step {
            Step::Await(position) => position.wait(),
            Step::Note(note) => note(),
            Step::Run(kind, work) => {
                context.device.interference.before_work(kind, || context.is_abandoned());
                let _running = context.running.read();
                if context.is_abandoned() {
                    return;
                }
                let outcome = catch_unwind(AssertUnwindSafe(|| work(&context))).unwrap_or_else(|_| {
                    Err(Fault {
                        code: CUDA_ERROR_LAUNCH_FAILED as Code,
                        detail: "the emulator panicked".into(),
                    })
                });
                // Work that a context's destruction cut short is not the device's fault.
                if let (Err(fault), false) = (outcome, context.is_abandoned()) {
                    context.device.latch(fault);
                }
            }
        }
    }
}
