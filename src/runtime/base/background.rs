//! Native threads for work that cannot be sliced, such as a compile or a module load.

use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::gate;
use crate::runtime::base::wait::{Continuation, Wait};

/// NVRTC recurses deeply on nested source.
const STACK_BYTES: usize = 64 << 20;

struct Job<T>(Arc<Mutex<Option<Result<T>>>>);

impl<T: Send + 'static> Continuation for Job<T> {
    fn is_ready(&self) -> bool {
        self.0.lock().is_some()
    }
}

/// Runs `work` on a thread of its own and waits a slice for it. A repeated call waits for the first
/// call's work and drops its own. If the caller gives up, the result is dropped when it comes.
pub fn run<T: Send + 'static>(
    wait: &mut Wait,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let job = match wait.resume::<Job<T>>() {
        Some(job) => job,
        None => start(work)?,
    };
    match wait.deadline().poll(|| Ok(job.0.lock().take()))? {
        Some(result) => result,
        None => Err(wait.suspend(job)),
    }
}

fn start<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<Job<T>> {
    let passes = (gate::enter()?, gate::enter_unattended());
    let outcome = Arc::new(Mutex::new(None));
    let job = Job(outcome.clone());
    let body = move || {
        let result =
            catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(panic)));
        *outcome.lock() = Some(result);
        drop((outcome, passes));
    };
    match std::thread::Builder::new().name("mooring-job".into()).stack_size(STACK_BYTES).spawn(body) {
        Ok(_) => Ok(job),
        Err(error) => Err(Error::new(Kind::Cuda, format!("Could not start a thread: {error}."))),
    }
}
