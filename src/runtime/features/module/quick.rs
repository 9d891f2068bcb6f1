//! The launch that most loops make, of resources that the stream has already used in this epoch.
//!
//! Such a launch has nothing to order or to note. It holds the epoch open instead, which puts off every release
//! of what it uses, and so it needs to hold no reference. Whatever is unusual or wrong gives `None`, with nothing
//! done, and goes to [`Kernel::launch`].

use std::ffi::c_void;
use std::sync::Arc;

use super::arguments::{Argument, Packed};
use super::launch::{Kernel, Launch};
use super::link::Link;
use super::shape::Shape;
use super::Module;
use crate::runtime::base::era::Era;
use crate::runtime::base::error::Result;
use crate::runtime::base::gate;
use crate::runtime::features::resource::Resource;
use crate::runtime::order::{OnStream, OpenEpoch, Stream, Ticket, Tracked};

/// A checked launch. It borrows nothing, so the id table can be unlocked before it runs.
pub struct QuickLaunch {
    open: OpenEpoch,
    launch: Launch,
    /// The address of the load that `launch` is of.
    code: usize,
    values: Values,
}

/// Whether the device has what the host has set in the module.
enum Values {
    /// After this many of the module's changes.
    Sent(u64),
    Unsent(Arc<Module>),
}

/// A [`QuickLaunch`] that can be made again, with other values in its arguments and in its module.
pub struct KeptLaunch {
    ticket: Ticket,
    launch: Launch,
    code: usize,
    link: Link,
    /// Whether the ticket's epoch has an exclusive use of the code. Another stream's use would close the epoch.
    has_claimed: bool,
}

impl Kernel {
    /// Checks a launch, and packs its arguments. It neither waits nor calls the driver. It never makes a
    /// cooperative launch, a watched one, or one on a checking emulator, which must hear of slices and of disposal
    /// in order.
    #[inline(always)]
    pub fn prepare_quick<'a>(
        &self,
        stream: &Stream,
        shape: Shape,
        arguments: impl Iterator<Item = Result<Argument<'a, &'a Arc<dyn Resource>>>>,
        packed: &mut Packed,
    ) -> Option<QuickLaunch> {
        let open = stream.hold_epoch().filter(|open| open.mark.timeline.context.checker().is_none())?;
        let state = self.module.state.try_read().filter(|state| state.is_noted(open.mark))?;
        let (function, limits) = (&state.code.functions[self.index], &self.module.lineage.device.limits);
        let shape = shape.check(function, limits).ok()?;
        if shape.is_empty() || function.is_cooperative || !function.allows(shape.shared_bytes, limits) {
            return None;
        }
        if !state.is_sent() && open.mark.timeline.takes_partings() {
            return None;
        }
        packed
            .fill(self.info(), arguments, |resource, view, ty, writes| {
                Ok(resource.word_if_noted(open.mark, view, ty, writes))
            })
            .ok()??;
        let values = match state.is_sent() {
            true => Values::Sent(self.module.changes.count()),
            false => Values::Unsent(self.module.clone()),
        };
        let launch = Launch { function: function.raw, shape, name: self.name };
        Some(QuickLaunch { open, launch, code: Arc::as_ptr(&state.code).addr(), values })
    }
}

impl QuickLaunch {
    /// `None` if the context cannot be entered, which a full launch explains or mends, or if the values must wait
    /// for another stream.
    #[inline(always)]
    pub fn run(&self, packed: &Packed) -> Option<Result<()>> {
        let timeline = self.open.mark.timeline;
        let scope = timeline.context.enter_if_sound()?;
        let on = timeline.within(&scope);
        if let Values::Unsent(module) = &self.values {
            if let Err(error) = module.send_quickly(on, &self.open, self.code, &mut false)? {
                return Some(Err(error));
            }
        }
        Some(self.launch.enqueue::<false>(on, packed))
    }

    /// `era` is from before `kernel` and the arguments were looked up.
    pub fn keep(&self, kernel: &Kernel, era: Era) -> Option<KeptLaunch> {
        let ticket = Ticket::new(&self.open, era)?;
        let seen = if let Values::Sent(changes) = self.values { Some(changes) } else { None };
        Some(KeptLaunch {
            ticket,
            launch: self.launch,
            code: self.code,
            link: Link::new(&kernel.module, seen),
            has_claimed: false,
        })
    }
}

impl KeptLaunch {
    /// # Safety
    /// `values` has an address for each parameter. Each leads to a checked value, or to the word of the resource
    /// that the first launch had there.
    #[inline(always)]
    pub unsafe fn run(&mut self, values: *mut *mut c_void) -> Option<Result<()>> {
        let open = self.ticket.redeem()?;
        let mut module = None;
        let result = open.enqueue(|on| {
            if !self.link.is_unchanged() {
                let module = module.insert(self.link.module()?);
                match module.send_quickly(on, &open, self.code, &mut self.has_claimed)? {
                    Ok(changes) => self.link.seen = Some(changes),
                    Err(error) => return Some(Err(error)),
                }
            }
            // SAFETY: the caller's promise. No worker gives a ticket.
            Some(unsafe { self.launch.enqueue_in_process(on, values) })
        });
        drop(open);
        module.into_iter().for_each(gate::let_go);
        result
    }
}

impl Module {
    /// Sends the gathered changes to the load at the address `code`, and gives the module's count of changes. `None`
    /// unless the epoch has every use that is under way, and all that a launch needs.
    #[inline(never)]
    fn send_quickly(
        &self,
        on: OnStream,
        open: &OpenEpoch,
        code: usize,
        has_claimed: &mut bool,
    ) -> Option<Result<u64>> {
        let mut state = self.state.try_write()?;
        if Arc::as_ptr(&state.code).addr() != code || !state.is_noted(open.mark) {
            return None;
        }
        if !state.is_sent() && !*has_claimed {
            *has_claimed = !on.timeline.takes_partings() && state.code.usage().claim(open);
            has_claimed.then_some(())?;
        }
        Some(state.enqueue_changes(on).map(|()| self.changes.count()))
    }
}
