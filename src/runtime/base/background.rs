//! Native threads for work that cannot be sliced, such as a compile or a module load.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::error::{Error, Kind, Result};
use super::gate;
use super::wait::{Continuation, Wait};

/// NVRTC recurses deeply on nested source.
const STACK_BYTES: usize = 64 << 20;

type Outcome<T> = Mutex<Option<Result<T>>>;

struct Job<T>(Arc<Outcome<T>>);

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
    wait_for(wait, |outcome| start(outcome, work))
}

/// Whether an earlier slice has left work that gives a `T`, which the next [`run`] would wait for.
pub fn is_running<T: Send + 'static>(wait: &Wait) -> bool {
    wait.continuation.as_deref().is_some_and(|left| (left as &dyn Any).is::<Job<T>>())
}

/// Runs `work` on a thread of its own, and waits for nothing. If no thread can start, it is only dropped.
pub fn detach(work: impl FnOnce() -> Result<()> + Send + 'static) {
    start(Weak::new(), work);
}

fn wait_for<T: Send + 'static>(wait: &mut Wait, begin: impl FnOnce(Weak<Outcome<T>>)) -> Result<T> {
    let job = wait.resume().unwrap_or_else(|| {
        let job = Job(Arc::default());
        begin(Arc::downgrade(&job.0));
        job
    });
    match wait.deadline().poll(|| Ok(job.0.lock().take()))? {
        Some(result) => result,
        None => Err(wait.suspend(job)),
    }
}

fn start<T: Send + 'static>(outcome: Weak<Outcome<T>>, work: impl FnOnce() -> Result<T> + Send + 'static) {
    let report = move |result| {
        if let Some(outcome) = outcome.upgrade() {
            *outcome.lock() = Some(result);
        }
    };
    let started = gate::enter().and_then(|pass| {
        let (passes, report) = ((pass, gate::enter_unattended()), report.clone());
        let body = move || {
            report(
                catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(panic))),
            );
            drop(passes);
        };
        let thread = std::thread::Builder::new().name("mooring-job".into()).stack_size(STACK_BYTES);
        thread
            .spawn(body)
            .map_err(|error| Error::new(Kind::Cuda, format!("Could not start a thread: {error}.")))
    });
    if let Err(error) = started {
        report(Err(error));
    }
}

/// Lets only so many jobs run at once. The others wait in order, without a thread.
pub struct Line {
    most: usize,
    state: Mutex<(usize, VecDeque<Waiting>)>,
}

/// A job's outcome, which is gone once its caller has given up, and what starts the job.
type Waiting = (Weak<dyn Any + Send + Sync>, Box<dyn FnOnce(Permit) + Send>);

/// Counts a job as running. Dropping it starts the next.
pub struct Permit(&'static Line);

impl Line {
    pub const fn new(most: usize) -> Self {
        Self { most, state: Mutex::new((0, VecDeque::new())) }
    }

    /// [`run`], in turn. If the caller gives up before that, `work` never runs.
    pub fn run<T: Send + 'static>(
        &'static self,
        wait: &mut Wait,
        work: impl FnOnce(Permit) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        wait_for(wait, |outcome| {
            let wanted = outcome.clone();
            let begin = |permit| start(outcome, || work(permit));
            let mut state = self.state.lock();
            if state.0 == self.most {
                return state.1.push_back((wanted, Box::new(begin)));
            }
            state.0 += 1;
            drop(state);
            begin(Permit(self));
        })
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        // At exit no job can start, and each would pass its permit on from within this drop.
        let may_start = gate::check().is_ok();
        let next =
            std::iter::from_fn(|| state.1.pop_front()).find(|next| may_start && next.0.strong_count() > 0);
        state.0 -= usize::from(next.is_none());
        drop(state);
        if let Some((_, begin)) = next {
            begin(Permit(self.0));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::{Kind, Line, Wait};

    #[test]
    fn jobs_beyond_the_bound_start_in_order_and_those_that_were_given_up_never_do() {
        static LINE: Line = Line::new(1);
        let ((let_go, held), (report, started)) = (channel(), channel());
        let mut held = Some(held);
        let mut waits = [0, 1, 2, 3].map(|number| {
            let (mut wait, report, held) = (Wait::new(Some(0)), report.clone(), held.take());
            let work = move |_permit| {
                held.into_iter().for_each(|held| held.recv().unwrap());
                report.send(number).unwrap();
                Ok(number)
            };
            assert!(LINE.run(&mut wait, work).is_err_and(|error| error.kind() == Kind::Pending));
            wait.continuation
        });
        waits[2] = None;
        let_go.send(()).unwrap();
        drop(report);
        assert_eq!(started.iter().collect::<Vec<_>>(), [0, 1, 3]);

        let mut wait = Wait::unbounded();
        wait.continuation = waits[3].take();
        assert_eq!(LINE.run(&mut wait, |_| Ok(9)).unwrap(), 3);
    }
}
