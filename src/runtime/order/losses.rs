//! Work that was lost with a worker's process: finding it, and reporting it.
//!
//! A lost mark counts as done, so that what waits to be released goes on. Only waits and damage ask further.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;

use mooring_worker::Session;

use super::timeline::{Mark, Timeline};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::device::Scope;

/// Past this many, a timeline's two oldest losses become one, which may only make a very old mark seem lost.
const MOST_LOSSES: usize = 64;

#[derive(Default)]
pub(super) struct Losses {
    epochs: Vec<(RangeInclusive<u64>, Arc<Error>)>,
    is_unreported: bool,
    /// The last generation whose end a wait here has reported before it was settled.
    reported: Option<u64>,
}

impl Timeline {
    /// Ends all the timeline's epochs, and notes those whose work is not known to have ended.
    pub(super) fn settle(&'static self, session: &Session, error: &Arc<Error>) {
        let mut fences = self.fences.lock();
        let Ok(last) = self.close_epoch() else { return };
        let first = fences.forget(session).max(self.epochs.ended()) + 1;
        if first <= self.epochs.latest() && !session.is_idle(self.raw().addr()) {
            let mut losses = self.losses.lock();
            losses.is_unreported = losses.reported != Some(session.number);
            losses.epochs.push((first..=last, error.clone()));
            if losses.epochs.len() > MOST_LOSSES {
                let (oldest, _) = losses.epochs.remove(0);
                losses.epochs[0].0 = *oldest.start()..=*losses.epochs[0].0.end();
            }
            drop(losses);
            // A library's handle may have been set up by the lost work.
            self.attachments.clear();
        }
        // An empty epoch, so that the timeline's latest mark is not a lost one.
        self.epochs.mark();
        self.epochs.note_end(self.epochs.close());
    }

    /// Work is lost an epoch at a time. So in a worker, an epoch takes new work only for one round of its clock.
    #[inline(always)]
    pub(super) fn has_an_old_epoch(&self) -> bool {
        self.context.worker.is_some_and(|worker| worker.round() != self.round.load(Relaxed))
    }

    #[cold]
    pub(super) fn end_the_old_epoch(&'static self, scope: &Scope) -> Result<()> {
        self.context.worker.inspect(|worker| self.round.store(worker.round(), Relaxed));
        self.latest().fence(scope)
    }

    /// Fails once after each loss of work. Every wait on a stream begins with this.
    #[inline]
    pub fn report_loss(&self) -> Result<()> {
        if self.context.worker.is_none() {
            return Ok(());
        }
        let Losses { epochs, is_unreported, .. } = &mut *self.losses.lock();
        epochs
            .last()
            .filter(|_| std::mem::take(is_unreported))
            .map_or(Ok(()), |loss| Err(Error::clone(&loss.1)))
    }

    /// A mark of the work whose loss no wait has reported yet.
    pub fn unreported_loss(&'static self) -> Option<Mark> {
        self.context.worker?;
        let losses = self.losses.lock();
        losses
            .epochs
            .last()
            .filter(|_| losses.is_unreported)
            .map(|loss| Mark { timeline: self, epoch: *loss.0.end() })
    }

    /// Notes that a wait here has failed because `generation` ended, so that the next need not.
    pub fn note_report(&self, generation: u64) {
        let mut losses = self.losses.lock();
        losses.reported = Some(generation);
        losses.is_unreported &=
            losses.epochs.last().is_some_and(|loss| loss.1.generation() != Some(generation));
    }
}

impl Mark {
    /// Why the work was lost, if it was. This is known once the mark is done.
    #[inline]
    pub fn loss(self) -> Option<Error> {
        self.timeline.context.worker?;
        let losses = self.timeline.losses.lock();
        losses.epochs.iter().rfind(|loss| loss.0.contains(&self.epoch)).map(|loss| Error::clone(&loss.1))
    }
}
