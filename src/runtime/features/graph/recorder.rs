//! Collecting a graph's steps, and what they need kept alive.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::runtime::base::error::{Error, Result};
use crate::runtime::device::context::Scope;
use crate::runtime::features::instance::Instance;
use crate::runtime::features::module::Module;
use crate::runtime::features::pinned::Pinned;
use crate::runtime::order::stream::Stream;
use crate::runtime::order::timeline::Timeline;
use crate::runtime::order::usage::{Access, Tracked};

pub type Step = Box<dyn Fn(&'static Timeline) -> Result<()> + Send + Sync>;

/// What a graph keeps alive, each once.
#[derive(Default)]
pub struct Held {
    pub(super) uses: Vec<(Arc<dyn Tracked>, Access)>,
    pub(super) modules: Vec<Arc<Module>>,
    pub(super) pinned: Vec<Arc<Pinned>>,
}

impl Held {
    pub fn add_module(&mut self, module: &Arc<Module>) {
        // In address order, which is the order in which replays lock them.
        if let Err(at) = self.modules.binary_search_by_key(&Arc::as_ptr(module), Arc::as_ptr) {
            self.modules.insert(at, module.clone());
        }
    }

    pub fn add_pinned(&mut self, pinned: &Arc<Pinned>) {
        if !self.pinned.iter().any(|other| Arc::ptr_eq(other, pinned)) {
            self.pinned.push(pinned.clone());
        }
    }

    fn add_use(&mut self, used: &Arc<dyn Tracked>, access: Access) {
        let address = |used: &Arc<dyn Tracked>| Arc::as_ptr(used).cast::<()>();
        match self.uses.binary_search_by_key(&address(used), |other| address(&other.0)) {
            Ok(at) if access == Access::Exclusive => self.uses[at].1 = access,
            Ok(_) => {}
            Err(at) => self.uses.insert(at, (used.clone(), access)),
        }
    }
}

/// The part of a stream that records. It is empty once the recording has ended.
pub struct Recorder(Mutex<Option<(Vec<Step>, Held)>>);

fn ended() -> Error {
    Error::argument("The recording has ended, and its stream takes no more work.")
}

impl Recorder {
    /// A stream that records.
    pub fn begin(instance: &Instance) -> Result<Stream> {
        let mut stream = Stream::new(&instance.lineage.enter()?, Arc::default())?;
        stream.recorder = Some(Self(Mutex::new(Some(Default::default()))));
        Ok(stream)
    }

    /// Adds a step. `hold` adds what else a replay needs.
    pub fn record(
        &self,
        scope: &Scope,
        access: Access,
        uses: &[Arc<dyn Tracked>],
        step: Step,
        hold: impl FnOnce(&mut Held),
    ) -> Result<()> {
        uses.iter().try_for_each(|used| used.usage().check(scope))?;
        let mut recording = self.0.lock();
        let (steps, held) = recording.as_mut().ok_or_else(ended)?;
        steps.push(step);
        uses.iter().for_each(|used| held.add_use(used, access));
        hold(held);
        Ok(())
    }

    /// Ends the recording.
    pub(super) fn finish(&self) -> Result<(Vec<Step>, Held)> {
        self.0.lock().take().ok_or_else(ended)
    }
}
