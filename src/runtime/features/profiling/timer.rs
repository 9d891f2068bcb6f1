//! Timers: each adds up the device's times of an instance's launches, by name, for as long as it exists.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::clock::Clock;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::order::recent::Name;
use crate::runtime::order::Roster;

pub struct Timer {
    roster: Arc<Roster>,
    clock: Arc<Clock>,
    sheet: Arc<Sheet>,
}

/// The launches of one name. The times are nanoseconds, and are of the `count` launches that have one.
#[derive(Clone, Copy, Default)]
pub struct Row {
    pub name: &'static str,
    pub count: u64,
    pub untimed: u64,
    pub total: u64,
    pub least: u64,
    pub most: u64,
}

#[derive(Default)]
pub(super) struct Sheet(Mutex<Rows>);

/// A row keeps its place.
#[derive(Default)]
struct Rows {
    list: Vec<Row>,
    places: HashMap<&'static str, usize>,
}

impl Sheet {
    pub fn add(&self, name: Name, nanoseconds: Option<u64>) {
        let (Rows { list, places }, name) = (&mut *self.0.lock(), name.text());
        let at = *places.entry(name).or_insert_with(|| {
            list.push(Row { name, ..Row::default() });
            list.len() - 1
        });
        let row = &mut list[at];
        let Some(time) = nanoseconds else { return row.untimed += 1 };
        row.least = if row.count == 0 { time } else { row.least.min(time) };
        (row.count, row.total, row.most) =
            (row.count + 1, row.total.saturating_add(time), row.most.max(time));
    }
}

impl Timer {
    pub fn start(roster: Arc<Roster>) -> Self {
        let sheet = Arc::<Sheet>::default();
        Self { clock: Clock::add(&roster, sheet.clone()), roster, sheet }
    }

    /// Waits until each launch so far is in its row, with a time or without. It reports no fault.
    pub fn synchronize(&self, wait: &mut Wait) -> Result<()> {
        wait.resume().unwrap_or_else(|| Settling(self.clock.clone(), self.clock.latest())).go_on(wait)
    }

    pub fn with_rows<T>(&self, read: impl FnOnce(&[Row]) -> T) -> T {
        read(&self.sheet.0.lock().list)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.clock.remove(&self.roster, &self.sheet);
    }
}

/// A wait for the launches up to a number.
struct Settling(Arc<Clock>, u64);

impl Settling {
    fn go_on(self, wait: &mut Wait) -> Result<()> {
        wait.detached = true;
        match wait.deadline().holds(|| Ok(self.is_ready()))? {
            true => Ok(()),
            false => Err(wait.suspend(self)),
        }
    }
}

impl Continuation for Settling {
    fn is_ready(&self) -> bool {
        self.0.has_settled(self.1)
    }

    fn finish(self: Box<Self>, _host: &mut [u8], wait: &mut Wait) -> Result<()> {
        self.go_on(wait)
    }
}
