//! Unmaps and unregistrations that wait for a call at their resource's home.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use parking_lot::Mutex;

use super::registration::Registered;

static WAITING: Mutex<Vec<Arc<Registered>>> = Mutex::new(Vec::new());
/// Whether the list has any, which every call asks.
static ARE_ANY: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether this thread has mapped a resource. Other threads' calls do not look at the list, which keeps an entry
    /// for good if its OpenGL context is gone.
    static ATTENDS: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn attend() {
    ATTENDS.set(true);
}

pub(super) fn add(registered: &Arc<Registered>) {
    let mut waiting = WAITING.lock();
    if !waiting.iter().any(|other| Arc::ptr_eq(other, registered)) {
        waiting.push(registered.clone());
    }
    ARE_ANY.store(true, Ordering::Release);
}

/// For the start of every call.
#[inline(always)]
pub fn catch_up_if_due() {
    if ARE_ANY.load(Ordering::Acquire) && ATTENDS.get() {
        settle();
    }
}

/// For the end of a call that may have released something.
#[inline]
pub fn catch_up() {
    if ARE_ANY.load(Ordering::Acquire) {
        settle();
    }
}

#[cold]
fn settle() {
    let mut waiting = WAITING.lock();
    let own: Vec<_> = waiting.extract_if(.., |it| it.context.is_lost() || it.home.is_here()).collect();
    ARE_ANY.store(!waiting.is_empty(), Ordering::Release);
    drop(waiting);
    for unsettled in own.iter().filter(|it| !it.context.is_lost() && !it.settle()) {
        attend();
        add(unsettled);
    }
}
