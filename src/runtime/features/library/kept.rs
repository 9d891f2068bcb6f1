//! A library call that can be made again without its checks.

use std::sync::{Arc, Weak};

use super::Attempt;
use crate::runtime::base::error::Result;
use crate::runtime::order::{OnStream, Ticket, Uses};

/// `T` is the library's handle or plan.
pub struct KeptCall<T> {
    ticket: Ticket,
    means: Weak<T>,
}

impl<T> KeptCall<T> {
    /// For a call that has just been enqueued, if its caller would keep it and its `uses` are noted in an open epoch.
    pub fn of(attempt: &Attempt, means: Weak<T>, uses: impl Uses) -> Option<Self> {
        let (era, open) = (attempt.keep?, attempt.stream.hold_epoch()?);
        let ticket = Ticket::new(&open, era).filter(|_| uses.are_noted(open.mark))?;
        Some(Self { ticket, means })
    }

    /// `work` may neither record a fence nor wait for a lock. It gives `None` if it has done nothing, and so does this.
    #[inline(always)]
    pub fn run(&self, work: impl FnOnce(&T, OnStream) -> Option<Result<()>>) -> Option<Result<()>> {
        // If this is the last reference, it must go after the epoch is let go.
        let means: Arc<T> = self.means.upgrade()?;
        let open = self.ticket.redeem()?;
        let scope = open.mark.timeline.context.enter_if_sound()?;
        work(&means, open.mark.timeline.within(&scope))
    }
}
