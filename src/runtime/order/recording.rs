//! Collecting a graph's steps, and what they need kept alive.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::on_stream::OnStream;
use super::recent::Name;
use super::usage::{Access, Tracked};
use super::uses::Recordable;
use crate::runtime::base::error::{Error, Result};
use crate::runtime::device::Scope;

pub type Step = Box<dyn Fn(OnStream) -> Result<()> + Send + Sync>;

#[derive(Default)]
pub struct Recording {
    pub steps: Vec<Step>,
    pub needs: Needs,
}

/// What the steps need, each once, by address.
#[derive(Default)]
pub struct Needs {
    uses: BTreeMap<usize, (Arc<dyn Tracked>, Access)>,
    written: BTreeMap<usize, Arc<dyn Tracked>>,
    parties: BTreeMap<usize, Arc<dyn Any + Send + Sync>>,
    /// The first few kernels that differ, which give the graph its name.
    kernels: Vec<Name>,
}

/// How many kernels a graph's name lists.
const MOST_NAMED: usize = 3;

impl Needs {
    pub fn add_kernel(&mut self, name: Name) {
        if self.kernels.len() <= MOST_NAMED && self.kernels.iter().all(|other| other.text() != name.text()) {
            self.kernels.push(name);
        }
    }

    /// What a profiler or a timer calls the graph, such as `graph(blur, sharpen)`.
    pub fn name(&self) -> Name {
        let mut names: Vec<_> = self.kernels.iter().map(|name| name.text()).collect();
        names.iter_mut().skip(MOST_NAMED).for_each(|name| *name = "...");
        Name::of(&format!("graph({})", names.join(", ")))
    }

    pub fn add_use(&mut self, used: Arc<dyn Tracked>, access: Access) {
        let entry = self.uses.entry(Arc::as_ptr(&used).addr()).or_insert((used, access));
        if access == Access::Exclusive {
            entry.1 = access;
        }
    }

    pub fn add_write(&mut self, used: Arc<dyn Tracked>) {
        self.written.insert(Arc::as_ptr(&used).addr(), used);
    }

    pub fn written(&self) -> impl Iterator<Item = &Arc<dyn Tracked>> {
        self.written.values()
    }

    /// Adds something that has a say in each replay, such as a module, whose bindings may change in between.
    pub fn add_party(&mut self, party: Arc<dyn Any + Send + Sync>) {
        self.parties.insert(Arc::as_ptr(&party).addr(), party);
    }

    pub fn uses(&self) -> impl Iterator<Item = &(Arc<dyn Tracked>, Access)> {
        self.uses.values()
    }

    /// Those of one type, in address order, which is the order in which replays lock them.
    pub fn parties<T: Any + Send + Sync>(&self) -> Vec<Arc<T>> {
        self.parties.values().filter_map(|party| party.clone().downcast().ok()).collect()
    }
}

/// The part of a stream that records.
#[derive(Default)]
pub struct Recorder(Mutex<State>);

enum State {
    Open(Recording),
    /// With the recording, if no graph could be made of it yet.
    Ended(Option<Arc<Recording>>),
}

impl Default for State {
    fn default() -> Self {
        Self::Open(Recording::default())
    }
}

fn ended() -> Error {
    Error::argument("The recording has ended, and its stream takes no more work.")
}

impl Recorder {
    pub(super) fn record(&self, scope: &Scope, uses: &impl Recordable, step: Step) -> Result<()> {
        uses.each(&mut |usage, _| usage.check(scope))?;
        let State::Open(recording) = &mut *self.0.lock() else { return Err(ended()) };
        recording.steps.push(step);
        uses.add_to(&mut recording.needs);
        Ok(())
    }

    /// Ends the recording, and gives it to `build`. If that fails, this may be called again.
    pub fn finish<T>(&self, build: impl FnOnce(Arc<Recording>) -> Result<T>) -> Result<T> {
        let state = std::mem::replace(&mut *self.0.lock(), State::Ended(None));
        let recording = match state {
            State::Open(recording) => Arc::new(recording),
            State::Ended(left) => left.ok_or_else(ended)?,
        };
        build(recording.clone()).inspect_err(|_| *self.0.lock() = State::Ended(Some(recording)))
    }
}
