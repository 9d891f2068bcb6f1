//! Waiting on the host for work to end.

use std::sync::Arc;

use super::marks::{poll_all, Marks};
use super::roster::Roster;
use super::timeline::Mark;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::{Continuation, Wait};
use crate::runtime::device::{Context, Scope};

/// Waits for the marks that `marks` gives on the first slice, so that later work cannot prolong the wait. `roster` is
/// told if the wait reports lost work.
pub fn synchronize(
    enter: impl FnOnce() -> Result<Scope>,
    roster: Option<&Arc<Roster>>,
    wait: &mut Wait,
    marks: impl FnOnce(&Scope) -> Result<Marks>,
) -> Result<()> {
    if let Some(state) = wait.resume::<Synchronization>() {
        return state.go_on(wait);
    }
    let scope = enter()?;
    let roster = roster.filter(|_| scope.worker.is_some()).cloned();
    Synchronization { context: scope.context, marks: marks(&scope)?, roster }.step(Some(scope), wait)
}

struct Synchronization {
    context: &'static Context,
    marks: Marks,
    roster: Option<Arc<Roster>>,
}

impl Synchronization {
    fn go_on(self, wait: &mut Wait) -> Result<()> {
        let scope = self.context.worker.is_none().then(|| self.context.enter()).transpose()?;
        self.step(scope, wait)
    }

    fn step(self, scope: Option<Scope>, wait: &mut Wait) -> Result<()> {
        wait.detached = true;
        let has_ended = scope.as_ref().map_or(Ok(false), |scope| self.poll(scope))?;
        // A worker's next process starts only once this thread has left the last.
        let _current = scope.filter(|scope| scope.session().is_none());
        // Entering again for each poll notices a context that is destroyed during a long wait.
        if !has_ended && !wait.deadline().holds(|| self.enter_and_poll())? {
            return Err(wait.suspend(self));
        }
        let report = |mark: &Mark| {
            let loss = mark.loss()?;
            loss.generation().inspect(|&generation| mark.timeline.note_report(generation));
            Some(loss)
        };
        let Some(loss) = self.marks.iter().filter_map(report).reduce(|_, later| later) else { return Ok(()) };
        self.roster.iter().for_each(|roster| roster.note_report());
        Err(loss)
    }

    /// When a worker ends, it is only afterwards that the marks tell whether their work was lost.
    fn poll(&self, scope: &Scope) -> Result<bool> {
        poll_all(scope, &self.marks)
            .or_else(|error| if error.is_recovered() { Ok(false) } else { Err(error) })
    }

    fn enter_and_poll(&self) -> Result<bool> {
        if self.context.worker.is_some() && self.marks.iter().all(|mark| mark.is_done()) {
            return Ok(true);
        }
        self.context.enter_unless_starting()?.map_or(Ok(false), |scope| self.poll(&scope))
    }
}

impl Continuation for Synchronization {
    fn is_ready(&self) -> bool {
        self.enter_and_poll().unwrap_or(true)
    }

    fn finish(self: Box<Self>, _host: &mut [u8], wait: &mut Wait) -> Result<()> {
        self.go_on(wait)
    }
}
