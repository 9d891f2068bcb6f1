//! The threads that run requests with replies. There are as many as have ever been needed at once, since any of these
//! requests may wait for the device.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Server;

/// The driver's compiler recurses deeply.
const STACK_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Helpers {
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    requests: VecDeque<(u32, Vec<u8>)>,
    idle: usize,
}

impl Helpers {
    pub(super) fn hand(&'static self, server: &'static Server, ticket: u32, body: Vec<u8>) {
        let mut state = self.state.lock();
        state.requests.push_back((ticket, body));
        if state.requests.len() > state.idle {
            let thread = std::thread::Builder::new().name("mooring-helper".into()).stack_size(STACK_BYTES);
            thread.spawn(move || self.work(server)).expect("the worker could not start a thread");
            state.idle += 1;
        }
        self.arrived.notify_one();
    }

    fn work(&self, server: &'static Server) {
        // Only a test's rule makes this fail.
        while server.enter().is_err() {
            _ = server.look_for_a_fault();
            std::thread::yield_now();
        }
        let mut state = self.state.lock();
        loop {
            let Some((ticket, body)) = state.requests.pop_front() else {
                self.arrived.wait(&mut state);
                continue;
            };
            state.idle -= 1;
            MutexGuard::unlocked(&mut state, || server.answer(ticket, &body));
            state.idle += 1;
        }
    }
}
