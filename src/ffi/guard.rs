//! What every export runs inside: the gate, the graphics thread's chores, the panic barrier, and the record of the last error.

use std::cell::RefCell;
use std::panic::{catch_unwind, AssertUnwindSafe};

use super::repeats::{Hash, Repeated};
use super::status::MooringStatus;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::gate;
use crate::runtime::features::graphics;

thread_local! {
    static LAST_ERROR: RefCell<Option<Error>> = const { RefCell::new(None) };
}

#[inline]
pub fn guard(body: impl FnOnce() -> Result<()>) -> MooringStatus {
    ungated(|| gated(body))
}

/// [`guard`] for a call that the thread may have [kept](super::repeats). If `repeat` misses, `body` runs, and is told
/// whether to keep the call.
#[inline(always)]
pub fn guard_unless_repeated(
    repeat: impl FnOnce() -> Repeated,
    body: impl FnOnce(Option<Hash>) -> Result<()>,
) -> MooringStatus {
    ungated(
        #[inline(always)]
        || match repeat() {
            Repeated::Done(result) => {
                if graphics::may_be_due() {
                    _ = gated(|| Ok(()));
                }
                result
            }
            Repeated::Missed(keep) => gated(|| body(keep)),
        },
    )
}

#[inline]
fn gated(body: impl FnOnce() -> Result<()>) -> Result<()> {
    let _pass = gate::enter()?;
    graphics::catch_up_if_due();
    body()
}

/// For the few exports that touch nothing shared, and so work during exit and after a fork.
#[inline]
pub fn ungated(body: impl FnOnce() -> Result<()>) -> MooringStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => MooringStatus::Ok,
        Ok(Err(error)) => report(error),
        Err(panic) => report(Error::from_panic(panic)),
    }
}

#[cold]
fn report(error: Error) -> MooringStatus {
    let kind = error.kind();
    if kind != Kind::Pending {
        // A thread that is ending may have lost its locals already. It still gets the status.
        _ = LAST_ERROR.try_with(|last| last.replace(Some(error)));
    }
    kind.into()
}

pub fn last_error() -> Option<Error> {
    LAST_ERROR.try_with(|last| last.borrow().clone()).ok().flatten()
}
