//! The right to enqueue the same work again, with no lookup, no check and no note.

use super::stream_pool::has_a_held_epoch;
use super::timeline::{Mark, OpenEpoch};
use crate::runtime::base::era::Era;
use crate::runtime::base::gate;
use crate::runtime::device::backend::known_devices;
use crate::runtime::device::Device;

/// It is for work whose uses were all noted in an epoch, and is good while that epoch and its era last. Whatever
/// makes a resource's notes fall short closes the epochs that they are in.
#[derive(Clone, Copy)]
pub struct Ticket {
    mark: Mark,
    era: Era,
}

impl Ticket {
    /// The notes must have been seen while `open` was held. A worker must look for damage in each call, and a checking
    /// emulator must hear of each, so they give none.
    pub fn new(open: &OpenEpoch, era: Era) -> Option<Self> {
        gate::await_unpassed(|| !known_devices().flat_map(Device::contexts).any(has_a_held_epoch));
        let context = open.mark.timeline.context;
        (context.worker.is_none() && context.checker().is_none()).then_some(Self { mark: open.mark, era })
    }

    #[inline(always)]
    pub fn redeem(self) -> Option<OpenEpoch> {
        // Either this sees the era ended, or whoever then releases something sees the epoch held.
        self.mark.timeline.hold_epoch().filter(|open| open.mark.epoch == self.mark.epoch && self.era.lasts())
    }
}
