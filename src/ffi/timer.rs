//! Timers, which add up the device's time of each launch and graph replay of an instance.

use interoptopus::{ffi_function, ffi_type};

use super::guard::guard;
use super::marshal::{give, nth, CChar, Out, SizedOut};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use crate::runtime::features::instance::Instance;
use crate::runtime::features::profiling::Timer;

impl Object for Timer {
    const NOUN: &'static str = "a timer";
}

/// The launches of one name.
#[ffi_type]
#[repr(C)]
pub struct MooringTimerRow {
    pub size: u32,
    /// A kernel's name as in the source, or a graph's, such as `graph(blur, sharpen)`.
    pub name: *const CChar,
    /// How many launches the times are of.
    pub count: u64,
    /// How many more have no time, such as those that a fault has hit.
    pub untimed: u64,
    pub total_nanoseconds: u64,
    pub least_nanoseconds: u64,
    pub most_nanoseconds: u64,
}

/// Times every launch on the instance's streams, from now until the timer is released. An instance may have several.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_timer_start(instance: MooringId, timer: *mut u64) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(timer, "timer") }?;
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        out.set(table::insert(owner, Timer::start(instance.roster.clone()))?)
    })
}

/// Waits until each launch so far is in its row. It succeeds after a fault or a lost context too.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_timer_synchronize(
    timer: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (timer, owner) = table::get::<Timer>(timer, "timer")?;
        // SAFETY: the ABI's rule for pointers.
        unsafe { waiting(wait, owner, |wait| timer.synchronize(wait)) }
    })
}

/// How many rows there are now. New rows come last, and a row keeps its index.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_timer_row_count(timer: MooringId, count: *mut u32) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(count, "count") }?;
        out.set(table::get::<Timer>(timer, "timer")?.0.with_rows(|rows| rows.len() as u32))
    })
}

/// A row as it is now. It does not wait.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_timer_row(
    timer: MooringId,
    index: u32,
    row: *mut MooringTimerRow,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { SizedOut::new(row, "row") }?;
        let row =
            table::get::<Timer>(timer, "timer")?.0.with_rows(|rows| nth(rows, index, "row").copied())?;
        out.set(MooringTimerRow {
            size: 0,
            name: give([row.name])[0],
            count: row.count,
            untimed: row.untimed,
            total_nanoseconds: row.total,
            least_nanoseconds: row.least,
            most_nanoseconds: row.most,
        })
    })
}

super::exports! {
    functions: mooring_timer_start, mooring_timer_synchronize, mooring_timer_row_count, mooring_timer_row;
}
