//! The launch that most loops make, of resources that the stream has already used in this epoch.
//!
//! Such a launch has nothing to order or to note. It holds the epoch open instead, which puts off every release
//! of what it uses, and so it needs to hold no reference. Whatever is unusual or wrong gives `None`, with nothing
//! done, and goes to [`Kernel::launch`].

use std::sync::Arc;

use super::arguments::{Argument, Packed};
use super::launch::{Kernel, Launch};
use super::shape::Shape;
use super::Module;
use crate::runtime::base::error::Result;
use crate::runtime::features::resource::Resource;
use crate::runtime::order::{OpenEpoch, Stream};

/// A checked launch. It borrows nothing, so the id table can be unlocked before it runs.
pub struct QuickLaunch {
    open: OpenEpoch,
    launch: Launch,
    /// If there are gathered values to send first: the module, and the address of the load that `launch` is of.
    unsent: Option<(Arc<Module>, usize)>,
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
        let unsent = (!state.is_sent()).then(|| (self.module.clone(), Arc::as_ptr(&state.code).addr()));
        Some(QuickLaunch { open, launch: Launch { function: function.raw, shape, name: self.name }, unsent })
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
        if let Some((module, code)) = &self.unsent {
            let mut state =
                module.state.try_write().filter(|state| Arc::as_ptr(&state.code).addr() == *code)?;
            if let Err(error) = state.send_within(on, &self.open)? {
                return Some(Err(error));
            }
        }
        Some(self.launch.enqueue::<false>(on, packed))
    }
}
