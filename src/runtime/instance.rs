//! An instance: the unit of ownership. The id table knows what it owns.

use std::sync::Arc;

use super::account::Account;
use super::context::{ContextSlot, Scope};
use super::device::Device;
use super::error::Result;
use super::gate;
use super::stream::{Roster, Stream};
use super::timeline::Marks;

pub struct Instance {
    pub slot: &'static ContextSlot,
    /// For operations that name no stream.
    pub stream: Arc<Stream>,
    pub account: Account,
    pub roster: Arc<Roster>,
}

impl Instance {
    pub fn open(device: &'static Device, private: bool, memory_limit: Option<usize>) -> Result<Self> {
        gate::guard_main_thread();
        let slot = device.slot(private);
        let roster = Arc::<Roster>::default();
        let stream = Arc::new(Stream::new(&slot.enter()?, roster.clone())?);
        Ok(Self { slot, stream, account: Account::new(memory_limit), roster })
    }

    pub fn create_stream(&self) -> Result<Stream> {
        Stream::new(&self.slot.enter()?, self.roster.clone())
    }

    /// Marks after all the work on the instance's streams, disposed ones included.
    pub fn marks(&self, scope: &Scope) -> Marks {
        self.roster.marks(scope)
    }
}
