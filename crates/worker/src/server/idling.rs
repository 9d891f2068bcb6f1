//! What the main thread does while the ring is empty: it spins, then yields, and then sleeps until the bell.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use super::{explain, stop, Server};
use crate::wire::tag;

const TRIES_BEFORE_YIELDING: u32 = 1000;
/// After a frame, the ring is watched for this long. Waking costs about as much as twenty launches.
const WATCH: Duration = Duration::from_millis(2);
/// A yield that takes this long has gone to another thread's turn. A sleeper would have been woken sooner, so for
/// [`CROWDED`] the thread then sleeps instead.
const SLOW_YIELD: Duration = Duration::from_micros(500);
const CROWDED: Duration = Duration::from_millis(100);
/// A sleeping worker looks for a fault every millisecond at first, and after this long every [`LONGEST_SLEEP`].
const ALERT: Duration = Duration::from_millis(500);
const LONGEST_SLEEP: Duration = Duration::from_millis(50);

pub struct Idling {
    since: Instant,
    crowded_until: Instant,
}

impl Idling {
    pub fn new() -> Self {
        Self { since: Instant::now(), crowded_until: Instant::now() }
    }

    /// `tries` counts from the last frame, and `head` is what the ring had at the last look.
    pub fn pass_time(&mut self, server: &Server, tries: u32, head: u64) {
        if tries < TRIES_BEFORE_YIELDING {
            return std::hint::spin_loop();
        }
        let now = Instant::now();
        if tries == TRIES_BEFORE_YIELDING {
            self.since = now;
        }
        let idle = now - self.since;
        if idle < WATCH && now >= self.crowded_until {
            thread::yield_now();
            if now.elapsed() > SLOW_YIELD {
                self.crowded_until = now + CROWDED;
            }
            return;
        }
        if let Some(Err(result)) = (idle >= WATCH).then(|| server.look_for_a_fault()) {
            let text = format!("the driver failed with {}", explain(server.mapper.driver, result));
            stop(server.channel, tag::FAILURE, result, &text);
        }
        server.board.asleep().store(1, SeqCst);
        if server.board.head().load(SeqCst) == head {
            thread::park_timeout(if idle < ALERT { Duration::from_millis(1) } else { LONGEST_SLEEP });
        }
        server.board.asleep().store(0, Relaxed);
    }
}
