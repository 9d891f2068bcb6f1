//! An instance: the unit of ownership. The id table knows what it owns.

use std::sync::Arc;

use crate::runtime::base::error::Result;
use crate::runtime::base::gate;
use crate::runtime::device::context::{Context, Lineage, Scope};
use crate::runtime::device::Device;
use crate::runtime::memory::account::Limit;
use crate::runtime::order::stream::{Roster, Stream};
use crate::runtime::order::timeline::{poll_all, Marks};

pub struct Instance {
    pub lineage: &'static Lineage,
    /// For operations that name no stream.
    pub stream: Arc<Stream>,
    pub limit: Limit,
    pub roster: Arc<Roster>,
}

impl Instance {
    pub fn open(device: &'static Device, private: bool, memory_limit: Option<usize>) -> Result<Self> {
        gate::guard_main_thread();
        let lineage = device.lineage(private);
        let roster = Arc::<Roster>::default();
        let stream = Arc::new(Stream::new(&lineage.enter()?, roster.clone())?);
        Ok(Self { lineage, stream, limit: Limit::new(memory_limit), roster })
    }

    pub fn create_stream(&self) -> Result<Stream> {
        Stream::new(&self.lineage.enter()?, self.roster.clone())
    }

    /// Fails if the device has faulted. It asks the driver about the instance's work, but does not wait for it.
    pub fn check(&self) -> Result<()> {
        if let Some(Ok(scope)) = self.lineage.context().map(Context::enter) {
            _ = poll_all(&self.marks(&scope));
        }
        self.lineage.device.fault.get().cloned().map_or(Ok(()), Err)
    }

    /// Marks after all the work on the instance's streams, disposed ones included.
    pub fn marks(&self, scope: &Scope) -> Marks {
        self.roster.marks(scope)
    }
}
