//! The runtime's hand-written atomics under loom, which tries every interleaving and every stale read.

#![allow(dead_code, reason = "the included files have more than their protocols")]

#[path = "../src/runtime/base/door.rs"]
mod door;
#[path = "../src/runtime/order/epochs.rs"]
mod epochs;

/// Where those files look for their atomics.
mod runtime {
    pub mod base {
        pub mod atomic {
            use loom::sync::atomic::fence;
            pub use loom::sync::atomic::{AtomicUsize, Ordering};

            /// loom takes a `SeqCst` load for an `Acquire` one, and models that order only in fences.
            pub struct AtomicU64(loom::sync::atomic::AtomicU64);

            impl AtomicU64 {
                pub fn new(value: u64) -> Self {
                    Self(value.into())
                }

                pub fn load(&self, order: Ordering) -> u64 {
                    if order == Ordering::SeqCst {
                        fence(order);
                    }
                    self.0.load(order)
                }
            }

            impl std::ops::Deref for AtomicU64 {
                type Target = loom::sync::atomic::AtomicU64;

                fn deref(&self) -> &Self::Target {
                    &self.0
                }
            }
        }
    }
}

use door::Door;
use epochs::Epochs;
use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicUsize;
use loom::sync::{Arc, Mutex};
use loom::thread;

#[derive(Debug, PartialEq)]
enum Command {
    Work,
    Fence(u64),
}

/// A timeline's epochs, and its driver stream.
#[derive(Default)]
struct Timeline {
    epochs: Epochs,
    stream: Mutex<Vec<Command>>,
}

impl Timeline {
    fn enqueue(&self, command: Command) {
        self.stream.lock().unwrap().push(command);
    }

    fn fence(&self) {
        let epoch = self.epochs.close();
        while self.epochs.is_held(epoch) {
            thread::yield_now();
        }
        self.enqueue(Command::Fence(epoch));
    }

    /// Runs `launch`, which gives its work's epoch, against two fences.
    fn check(launch: fn(&Self) -> Option<u64>) {
        loom::model(move || {
            let timeline = Arc::new(Self::default());
            let other = timeline.clone();
            let fencer = thread::spawn(move || (0..2).for_each(|_| other.fence()));
            let epoch = launch(&timeline);
            fencer.join().unwrap();

            let stream = timeline.stream.lock().unwrap();
            let mut before = stream.iter().take_while(|&command| *command != Command::Work);
            let is_missed =
                |epoch| before.any(|command| matches!(*command, Command::Fence(of) if of >= epoch));
            assert!(!epoch.is_some_and(is_missed), "work of epoch {epoch:?} is behind its fence: {stream:?}");
        });
    }
}

#[test]
fn work_is_ahead_of_the_fence_of_the_epoch_that_it_reads_afterwards() {
    Timeline::check(|timeline| {
        timeline.enqueue(Command::Work);
        let epoch = timeline.epochs.mark();
        assert_eq!(timeline.epochs.latest(), epoch);
        Some(epoch)
    });
}

#[test]
fn work_is_ahead_of_the_fence_of_the_epoch_that_it_holds() {
    Timeline::check(|timeline| {
        let hold = timeline.epochs.hold()?;
        timeline.enqueue(Command::Work);
        Some(hold.epoch)
    });
}

/// Memory that loom watches: it fails a model in which two accesses are not ordered.
#[derive(Default)]
struct Watched(UnsafeCell<u32>);

impl Watched {
    fn increase(&self) -> u32 {
        // SAFETY: loom runs one thread at a time.
        self.0.with_mut(|value| unsafe { std::ptr::replace(value, *value + 1) })
    }
}

#[test]
fn one_thread_at_a_time_holds_an_epoch() {
    loom::model(|| {
        let shared = Arc::new((Epochs::default(), Watched::default()));
        let launch = |shared: Arc<(Epochs, Watched)>| {
            move || shared.0.hold().map(|_hold| shared.1.increase()).is_some()
        };
        let other = thread::spawn(launch(shared.clone()));
        assert!(launch(shared)() | other.join().unwrap());
    });
}

#[test]
fn whoever_sees_an_epoch_ended_sees_what_came_before() {
    loom::model(|| {
        let shared = Arc::new((Epochs::default(), Watched::default()));
        let other = shared.clone();
        let poller = thread::spawn(move || {
            other.1.increase();
            other.0.note_end(1);
        });
        assert!(!shared.0.has_ended(1) || shared.1.increase() == 1);
        poller.join().unwrap();
    });
}

#[test]
fn once_a_closed_door_is_empty_nobody_is_inside_or_gets_in() {
    loom::model(|| {
        let shared = Arc::new((Door(AtomicUsize::new(0)), [Watched::default(), Watched::default()]));
        let visitors = [0, 1].map(|own| {
            let shared = shared.clone();
            thread::spawn(move || shared.0.enter().map(|_inside| shared.1[own].increase()).is_ok())
        });
        assert_eq!(shared.0.close(1), 0);
        let visits = shared.0.is_empty().then(|| shared.1.each_ref().map(|own| own.increase() == 1));
        let entered = visitors.map(|visitor| visitor.join().unwrap());
        assert!(visits.is_none_or(|visits| visits == entered));
        assert!(shared.0.is_empty());
    });
}
