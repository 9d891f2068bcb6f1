//! Failures, stalls and holds that a test has asked for.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use mooring_driver::Code;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::queue::WorkKind;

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
    fn fires(self, nth: u64) -> bool {
        match self {
            Self::Always => true,
            Self::Nth(chosen) => nth == chosen,
            Self::Random { seed, one_in } => mix(mix(seed) ^ nth).is_multiple_of(one_in),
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
    waiting: usize,
    calls: BTreeMap<&'static str, u64>,
}

pub(crate) struct Interference {
    state: Mutex<State>,
    changed: Condvar,
}

impl Interference {
    pub const fn new() -> Self {
        let state = State {
            rules: Vec::new(),
            fired: (0, ""),
            clearings: 0,
            held: Vec::new(),
            waiting: 0,
            calls: BTreeMap::new(),
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Counts a call, stalls it if asked to, and gives the code that it must fail with.
    pub fn before_call(&self, name: &'static str) -> Option<Code> {
        let mut state = self.state.lock();
        *state.calls.entry(name).or_default() += 1;
        self.apply(&mut state, name, true)
    }

    /// Stalls and holds a stream's next work, unless it has been `abandoned`.
    pub fn before_work(&self, kind: WorkKind, abandoned: impl Fn() -> bool) {
        let name = match kind {
            WorkKind::Copy => "work:copy",
            WorkKind::Compute => "work:compute",
        };
        let mut state = self.state.lock();
        self.apply(&mut state, name, false);
        state.waiting += 1;
        self.changed.wait_while(&mut state, |state| state.held.contains(&kind) && !abandoned());
        state.waiting -= 1;
    }

    fn apply(&self, state: &mut MutexGuard<State>, name: &'static str, can_fail: bool) -> Option<Code> {
        let (mut failure, mut stall) = (None, Duration::ZERO);
        let State { rules, fired, .. } = &mut **state;
        for (rule, matched) in rules {
            if !name.starts_with(&rule.prefix) || (!can_fail && matches!(rule.effect, Effect::Fail(_))) {
                continue;
            }
            *matched += 1;
            if rule.trigger.fires(*matched) {
                *fired = (fired.0 + 1, name);
                match rule.effect {
                    Effect::Fail(code) => failure = Some(code),
                    Effect::Stall(time) => stall = stall.max(time),
                }
            }
        }
        if !stall.is_zero() {
            let clearings = state.clearings;
            state.waiting += 1;
            self.changed.wait_while_until(
                state,
                |state| state.clearings == clearings,
                Instant::now() + stall,
            );
            state.waiting -= 1;
        }
        failure
    }

    /// Makes held work ask again whether it has been abandoned.
    pub fn wake(&self) {
        let _state = self.state.lock();
        self.changed.notify_all();
    }

    pub fn add(&self, rule: Rule) {
        self.state.lock().rules.push((rule, 0));
    }

    pub fn hold(&self, kind: WorkKind) {
        self.state.lock().held.push(kind);
    }

    pub fn resume(&self) {
        self.state.lock().held.clear();
        self.changed.notify_all();
    }

    pub fn clear(&self) {
        let mut state = self.state.lock();
        state.rules.clear();
        state.held.clear();
        state.fired = (0, "");
        state.clearings += 1;
        self.changed.notify_all();
    }

    pub fn fired(&self) -> (u64, &'static str) {
        self.state.lock().fired
    }

    pub fn waiting(&self) -> usize {
        self.state.lock().waiting
    }

    pub fn calls(&self) -> BTreeMap<&'static str, u64> {
        self.state.lock().calls.clone()
    }
}
