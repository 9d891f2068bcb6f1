//! How a value gets into a variable: gathered until the module's next use, or else at once.

use std::sync::Arc;
use std::{ptr, slice};

use mooring_compiler::{Space, Type, VariableInfo};

use super::code::Code;
use super::gathered::{Gathered, Home, WORD};
use super::variables::Variable;
use super::{Module, State};
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::{cuda, Scope};
use crate::runtime::features::resource::{Resource, View};
use crate::runtime::memory::transfer::upload;
use crate::runtime::order::{OnStream, Overwriting, Stream, TakenStream, Tracked};

/// Kernels cannot write to constant memory, and CUDA forbids them to assign a `texture<>` or a `surface<>`.
pub(super) fn is_only_for_the_host(VariableInfo { space, ty, .. }: &VariableInfo) -> bool {
    *space == Space::Constant
        || matches!(ty, Type::TextureReference { .. } | Type::SurfaceReference(_) | Type::PtxReference { .. })
}

pub(super) fn gathered_for(code: &Code) -> Gathered {
    let variables = code.image.variables.iter().zip(&code.globals).enumerate();
    let homes = variables.filter_map(|(variable, (info, global))| {
        let (global, is_in_bank) = ((*global)?, info.space == Space::Constant);
        is_only_for_the_host(info).then_some(Home {
            variable,
            address: global.address,
            bytes: global.bytes,
            is_in_bank,
        })
    });
    Gathered::new(homes.collect(), code.image.lists_all_constants && code.globals.iter().all(Option::is_some))
}

/// What matters about the stream that a value is set on.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    address: usize,
    /// A launch that other code captures would take the value along, and count it as sent.
    may_be_captured: bool,
}

impl Origin {
    #[inline(always)]
    pub fn of(stream: &Stream) -> Self {
        Self { address: ptr::from_ref(stream).addr(), may_be_captured: stream.may_be_captured() }
    }
}

impl State {
    /// Takes a value for the next use to send, and gives whether it is a new one. `None` if it must be written now.
    #[inline]
    pub(super) fn gather(
        &mut self,
        origin: Origin,
        variable: usize,
        offset: usize,
        value: &[u8],
    ) -> Option<bool> {
        let gathered = self.gathered.get_or_insert_with(|| gathered_for(&self.code));
        let place = gathered.place(variable, offset, value.len())?;
        if gathered.holds(place.clone(), value) {
            return Some(false);
        }
        // Another module's kernel may read a constant through its address, and that is no use of this module.
        let image = &self.code.image;
        let may_wait = image.takes_no_addresses || image.variables[variable].space != Space::Constant;
        if !may_wait || origin.may_be_captured || !gathered.has_room_for(value.len()) {
            return None;
        }
        gathered.change(place, value);
        self.set_on = origin.address;
        Some(true)
    }

    pub(super) fn write_now(
        &mut self,
        on: OnStream,
        variable: usize,
        offset: usize,
        value: &[u8],
        wait: &mut Wait,
    ) -> Result<()> {
        let place = |state: &Self| state.gathered.as_ref()?.place(variable, offset, value.len());
        if place(self).is_some() {
            self.step_aside(on).and_then(|()| self.send_here(on))?;
        }
        let range = Variable::at(&self.code, variable)?.range(offset, value.len())?;
        let Some((place, gathered)) = place(self).zip(self.gathered.as_mut()) else {
            return upload(on, &range, value, wait);
        };
        gathered.forget(place.clone());
        upload(on, &range, value, wait).map(|()| gathered.note_sent(place, value))
    }

    /// Enqueues the gathered changes, after every earlier use of the load that gets them.
    pub(super) fn send(&mut self, stream: &Stream, scope: &Scope) -> Result<()> {
        if self.is_sent() {
            return Ok(());
        }
        let on = stream.on(scope)?;
        self.step_aside(on)?;
        let idle = self.overtaking_stream(stream, on);
        self.send_here(idle.as_ref().map_or(on, |idle| idle.on(scope)))
    }

    /// Every stream's launches follow the changes. So if those need not wait at all, they stay out of the queue of a
    /// busy stream that the caller did not set them on. To a checking emulator, finding an idle one would order work.
    fn overtaking_stream(&self, stream: &Stream, on: OnStream) -> Option<TakenStream> {
        let would_help = self.set_on != Origin::of(stream).address
            && !on.timeline.latest().is_done()
            && self.code.usage().marks().is_empty()
            && on.checker().is_none();
        would_help.then(|| TakenStream::take(on.scope).ok())?
    }

    fn send_here(&mut self, on: OnStream) -> Result<()> {
        if !self.is_sent() {
            let code = self.code.clone() as Arc<dyn Tracked>;
            on.run(Overwriting::first_of(slice::from_ref(&code)), |on| self.enqueue_changes(on))?;
            // Another stream's launch follows the changes, and need not follow the launch that they are for.
            on.part();
        }
        Ok(())
    }

    #[inline]
    pub(super) fn enqueue_changes(&mut self, on: OnStream) -> Result<()> {
        // SAFETY: each change lies in the module's variables, and the driver reads ordinary memory before it returns.
        let write = |address: u64, bytes: &[u8]| unsafe {
            match bytes.try_into().ok().filter(|_| address.is_multiple_of(WORD as u64)) {
                Some(word) => cuda!(on, cuMemsetD32Async(address, u32::from_ne_bytes(word), 1, on.raw())),
                None => {
                    cuda!(on, cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), on.raw()))
                }
            }
        };
        self.gathered.as_mut().map_or(Ok(()), |gathered| gathered.send(write))
    }

    /// Whether binding this again would change nothing.
    pub(super) fn has_bound(&self, variable: usize, resource: &Arc<dyn Resource>, view: View) -> bool {
        let context = self.code.usage().context;
        self.gathered.as_ref().is_some_and(|gathered| gathered.place(variable, 0, 0).is_some())
            && !context.is_lost()
            && self.settings.binding(variable).is_some_and(|bound| {
                Arc::ptr_eq(&bound.resource, resource)
                    && bound.view == view
                    && bound.storage.usage().check(context).is_ok()
            })
    }
}

impl Module {
    /// Sends the gathered changes without waiting for a use, on the one of `streams` that they were set on. A module that
    /// must be loaded again gets them then.
    pub fn send_gathered(&self, streams: &[Arc<Stream>]) -> Result<()> {
        let scope = self.lineage.enter()?;
        let mut state = self.state.write();
        self.changes.add();
        if state.is_sent() || !state.is_current(&scope) {
            return Ok(());
        }
        let idle;
        let on = match streams.iter().find(|it| Origin::of(it).address == state.set_on && !it.is_recording())
        {
            Some(stream) => stream.on(&scope)?,
            None => {
                idle = TakenStream::take(&scope)?;
                idle.on(&scope)
            }
        };
        // Other streams must be able to follow the changes without adding to this one.
        state.send_here(on).and_then(|()| on.timeline.latest().fence(&scope))
    }
}
