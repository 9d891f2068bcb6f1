//! The threads that serve one device's queues. They start when there is work, and end soon after it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::queue::Queue;

/// How many queues run at once. It is the hardware's limit on concurrent kernels.
const MOST_THREADS: usize = 128;
/// How long a thread stays after its last work.
const LINGER: Duration = Duration::from_millis(100);

struct State {
    ready: VecDeque<Arc<Queue>>,
    threads: usize,
    /// The threads that are inside a queue. Each of the others is about to take one that is ready.
    serving: usize,
}

pub(crate) struct Crew {
    state: Mutex<State>,
    arrived: Condvar,
}

impl Crew {
    pub const fn new() -> Self {
        let state = State { ready: VecDeque::new(), threads: 0, serving: 0 };
        Self { state: Mutex::new(state), arrived: Condvar::new() }
    }

    /// Has a thread serve `queue`. Up to the limit, a long kernel on another queue does not delay it.
    pub fn serve(&'static self, queue: Arc<Queue>) {
        let mut state = self.state.lock();
        if state.threads < MOST_THREADS.min(state.serving + state.ready.len() + 1) {
            let thread = std::thread::Builder::new().name("emulated stream".into());
            state.threads += usize::from(thread.spawn(|| self.work()).is_ok());
        }
        if state.threads == 0 {
            // The system has no thread to give, so the caller does the work.
            drop(state);
            return queue.run();
        }
        state.ready.push_back(queue);
        self.arrived.notify_one();
    }

    fn work(&self) {
        let mut state = self.state.lock();
        loop {
            self.arrived.wait_while_for(&mut state, |state| state.ready.is_empty(), LINGER);
            let Some(queue) = state.ready.pop_front() else { break };
            state.serving += 1;
            MutexGuard::unlocked(&mut state, || queue.run());
            state.serving -= 1;
        }
        state.threads -= 1;
        if state.threads == 0 {
            state.ready.shrink_to_fit();
        }
    }
}
