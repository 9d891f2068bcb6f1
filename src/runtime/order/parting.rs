//! Fences that nobody has asked for yet.
//!
//! A fence that is recorded on demand goes to the stream's end, so whoever waits for it waits for later work too.
//! So a stream is *parted* where a later wait is likely to care. Each fence takes about 0.2 µs and sends the next
//! launches the slow way, so a loop that nobody waits for soon stops paying for them.

use std::sync::atomic::Ordering::Relaxed;

use super::on_stream::OnStream;
use super::timeline::Timeline;
use super::uses::Uses;

/// How many there may be after each fence that was needed.
pub(super) const PARTINGS: u32 = 8;

impl Timeline {
    /// Other code may be capturing a stream that it shares, and would capture the fence too.
    #[inline]
    pub fn takes_partings(&self) -> bool {
        self.partings.load(Relaxed) > 0 && !self.shared.load(Relaxed) && !self.is_foreign()
    }
}

impl OnStream<'_> {
    #[inline]
    fn may_part(self) -> bool {
        self.timeline.takes_partings() && self.timeline.epochs.is_begun()
    }

    /// Keeps later work out of the marks so far, unless that has been done too often.
    #[inline]
    pub fn part(self) {
        if self.may_part() {
            let left = self.timeline.partings.load(Relaxed);
            // A failure is not the call's: a missing fence is recorded when it is needed.
            _ = self.timeline.latest().fence(self.scope);
            self.timeline.partings.store(left.saturating_sub(1), Relaxed);
        }
    }

    /// [`Self::part`], if the work that comes next uses something that the current epoch has not.
    #[inline]
    pub fn part_before(self, uses: &impl Uses) {
        if self.may_part() && !uses.are_noted(self.timeline.latest()) {
            self.part();
        }
    }
}
