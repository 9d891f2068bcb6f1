//! Failures, stalls and holds that a test has asked for.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mooring_driver::Code;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::queue::{Queue, WorkKind};

thread_local! {
    static IS_UNHEARD: Cell<bool> = const { Cell::new(false) };
}

/// Says that this thread has no caller to tell of a failure. It is then spared by rules that fail every kind of call.
pub fn mark_as_unheard() {
    IS_UNHEARD.set(true);
}

/// Something to do to some calls.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    /// The start of the names of the rows that it matches: empty matches all. A stall also matches queued
    /// work, under the names `work:copy` and `work:compute`.
    pub prefix: String,
    pub trigger: Trigger,
    pub effect: Effect,
}

/// Which of the matching calls a rule fires on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Trigger {
    Always,
    /// Only this one, counting from 1.
    Nth(u64),
    /// One in `one_in`, on average.
    Random {
        seed: u64,
        one_in: u64,
    },
    /// Those that are made while the device has fewer free bytes than this.
    Below(usize),
}

/// What a rule does.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Effect {
    /// Does nothing, and returns this driver code.
    Fail(Code),
    /// Waits this long first, or until the rules are cleared.
    Stall(Duration),
}

impl Trigger {
    fn fires(self, nth: u64, free: usize) -> bool {
        match self {
            Self::Always => true,
            Self::Nth(chosen) => nth == chosen,
            Self::Random { seed, one_in } => mix(mix(seed) ^ nth).is_multiple_of(one_in),
            Self::Below(bytes) => free < bytes,
        }
    }
}

/// SplitMix64's output function.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

struct State {
    /// Each rule, with the number of calls that it has matched.
    rules: Vec<(Rule, u64)>,
    fired: (u64, &'static str),
    clearings: u64,
    held: Vec<WorkKind>,
    /// The queues that have come to held work.
    parked: Vec<Arc<Queue>>,
    stalled: usize,
    calls: BTreeMap<&'static str, u64>,
}

pub(crate) struct Interference {
    state: Mutex<State>,
    cleared: Condvar,
}

impl Interference {
    pub const fn new() -> Self {
        let state = State {
            rules: Vec::new(),
            fired: (0, ""),
            clearings: 0,
            held: Vec::new(),
            parked: Vec::new(),
            stalled: 0,
            calls: BTreeMap::new(),
        };
        Self { state: Mutex::new(state), cleared: Condvar::new() }
    }

    /// Counts a call, stalls it if asked to, and gives the code that it must fail with. `free` is the
    /// device's free memory.
    pub fn before_call(&self, name: &'static str, free: usize) -> Option<Code> {
        let mut state = self.state.lock();
        *state.calls.entry(name).or_default() += 1;
        self.apply(&mut state, name, free, true)
    }

    /// Stalls the next work of `queue` if asked to, and tells whether it may run. If the work is held and not
    /// `abandoned`, the queue is kept, to be woken later.
    pub fn before_work(&self, kind: WorkKind, queue: &Arc<Queue>, abandoned: impl Fn() -> bool) -> bool {
        let name = match kind {
            WorkKind::Copy => "work:copy",
            WorkKind::Compute => "work:compute",
        };
        let mut state = self.state.lock();
        if state.held.contains(&kind) && !abandoned() {
            state.parked.push(queue.clone());
            return false;
        }
        self.apply(&mut state, name, usize::MAX, false);
        true
    }

    fn apply(
        &self,
        state: &mut MutexGuard<State>,
        name: &'static str,
        free: usize,
        can_fail: bool,
    ) -> Option<Code> {
        let (mut failure, mut stall) = (None, Duration::ZERO);
        let State { rules, fired, .. } = &mut **state;
        for (rule, matched) in rules {
            let is_spared = !can_fail || (IS_UNHEARD.get() && "cu".starts_with(&rule.prefix));
            if !name.starts_with(&rule.prefix) || (is_spared && matches!(rule.effect, Effect::Fail(_))) {
                continue;
            }
            *matched += 1;
            if rule.trigger.fires(*matched, free) {
                *fired = (fired.0 + 1, name);
                match rule.effect {
                    Effect::Fail(code) => failure = Some(code),
                    Effect::Stall(time) => stall = stall.max(time),
                }
            }
        }
        if !stall.is_zero() {
            let clearings = state.clearings;
            state.stalled += 1;
            self.cleared.wait_while_until(
                state,
                |state| state.clearings == clearings,
                Instant::now() + stall,
            );
            state.stalled -= 1;
        }
        failure
    }

    /// Makes held work ask again whether it has been abandoned.
    pub fn wake(&self) {
        let parked = std::mem::take(&mut self.state.lock().parked);
        parked.into_iter().for_each(Queue::wake);
    }

    pub fn add(&self, rule: Rule) {
        self.state.lock().rules.push((rule, 0));
    }

    pub fn hold(&self, kind: WorkKind) {
        self.state.lock().held.push(kind);
    }

    pub fn is_holding(&self) -> bool {
        !self.state.lock().held.is_empty()
    }

    pub fn resume(&self) {
        self.state.lock().held.clear();
        self.wake();
    }

    pub fn clear(&self) {
        let mut state = self.state.lock();
        state.rules.clear();
        state.fired = (0, "");
        state.clearings += 1;
        self.cleared.notify_all();
        drop(state);
        self.resume();
    }

    pub fn fired(&self) -> (u64, &'static str) {
        self.state.lock().fired
    }

    pub fn waiting(&self) -> usize {
        let state = self.state.lock();
        state.parked.len() + state.stalled
    }

    pub fn calls(&self) -> BTreeMap<&'static str, u64> {
        self.state.lock().calls.clone()
    }
}
