//! An emulated device for the runtime's own tests, one test at a time.

use std::ops::Deref;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::backend::Backend;
use super::Scope;
use crate::runtime::base::wait::Wait;

pub struct Rig {
    scope: Scope,
    _alone: MutexGuard<'static, ()>,
}

impl Rig {
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _alone = TURN.lock();
        Self { scope: Self::enter(0), _alone }
    }

    pub fn enter(ordinal: usize) -> Scope {
        Backend::emulator().unwrap().device(ordinal).unwrap().lineage(false).enter().unwrap()
    }

    fn emulator(&self) -> &'static mooring_emulator::Device {
        mooring_emulator::Device::get(0).unwrap()
    }

    pub fn command(&self, command: &str) {
        self.emulator().command(command).unwrap();
    }

    /// How often `work` calls a row of the driver's table.
    pub fn calls(&self, name: &str, work: impl FnOnce()) -> u64 {
        let count = || self.emulator().calls().get(name).copied().unwrap_or(0);
        let before = count();
        work();
        count() - before
    }
}

impl Deref for Rig {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.scope
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        let misuses = self.emulator().take_misuses().1;
        self.command("clear");
        assert!(misuses.is_empty() || std::thread::panicking(), "{misuses:?}");
    }
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Wait::unbounded().deadline().at_most(Duration::from_secs(30));
    assert!(deadline.holds(|| Ok(condition())).unwrap());
}
