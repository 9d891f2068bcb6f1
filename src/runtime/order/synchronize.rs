//! Waiting on the host for work to end.

use super::marks::{poll_all, Marks};
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::device::{Context, Scope};

/// Waits for the marks that `marks` gives on the first slice, so that later work cannot prolong the wait.
pub fn synchronize(scope: &Scope, wait: &mut Wait, marks: impl FnOnce() -> Result<Marks>) -> Result<()> {
    match wait.resume::<Synchronization>() {
        Some(state) => Box::new(state).finish(&mut [], wait),
        None => Synchronization { context: scope.context, marks: marks()? }.step(scope, wait),
    }
}

struct Synchronization {
    context: &'static Context,
    marks: Marks,
}

impl Synchronization {
    fn step(self, scope: &Scope, wait: &mut Wait) -> Result<()> {
        wait.detached = true;
        // Entering again for each poll notices a context that is destroyed during a long wait.
        if poll_all(scope, &self.marks)? || wait.deadline().holds(|| self.poll())? {
            Ok(())
        } else {
            Err(wait.suspend(self))
        }
    }

    fn poll(&self) -> Result<bool> {
        poll_all(&self.context.enter()?, &self.marks)
    }
}

impl Continuation for Synchronization {
    fn is_ready(&self) -> bool {
        self.poll().unwrap_or(true)
    }

    fn finish(self: Box<Self>, _host: &mut [u8], wait: &mut Wait) -> Result<()> {
        let scope = self.context.enter()?;
        self.step(&scope, wait)
    }
}
