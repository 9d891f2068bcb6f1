//! The launch that most loops make: numbers and buffers that the stream has already used in this epoch.
//!
//! Such a launch has nothing to order or to note. It holds the epoch open instead, which puts off every release
//! of what it uses, and so it needs to hold no reference. Whatever is unusual or wrong gives `None`, with nothing
//! done, and goes to [`Kernel::launch`].

use mooring_compiler::{Parameter, Type};
use mooring_driver::sys;

use super::arguments::block_bytes;
use super::launch::{enqueue, Kernel};
use super::shape::{Checked, Shape};
use crate::runtime::base::element::{alignment_of, check_pointer, convert_value, Element};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::Raw;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::order::recent::Name;
use crate::runtime::order::stream::Stream;
use crate::runtime::order::timeline::OpenEpoch;
use crate::runtime::order::usage::Tracked;

const MOST_BYTES: usize = 176;
/// The largest value that a quick launch takes.
pub const VALUE_BYTES: usize = 16;

/// A parameter block, with room to write a whole value at any offset.
pub struct Block([u8; MOST_BYTES + VALUE_BYTES]);

impl Default for Block {
    #[inline]
    fn default() -> Self {
        Self([0; MOST_BYTES + VALUE_BYTES])
    }
}

/// A kernel's parameters, with the answer for the usual argument worked out beforehand.
pub struct Signature {
    pub slots: Vec<Slot>,
    bytes: usize,
}

pub struct Slot {
    parameter: Parameter,
    /// A value of this type is copied as it is.
    pub exact: Option<Element>,
    /// A buffer of this type is accepted if its address has none of these bits.
    buffer: Option<(Element, u64)>,
}

fn element_of(ty: &Type) -> Option<Element> {
    match *ty {
        Type::Scalar(scalar) => Some(Element::vector(scalar, 1)),
        Type::Vector(scalar, lanes) => Some(Element::vector(scalar, lanes)),
        _ => None,
    }
}

impl Signature {
    /// `None` if the parameters do not suit a [`Block`].
    pub fn new(parameters: &[Parameter]) -> Option<Self> {
        let slot = |parameter: &Parameter| Slot {
            exact: element_of(&parameter.ty).filter(|element| element.size == parameter.size),
            buffer: match &parameter.ty {
                Type::Pointer(pointee) => {
                    element_of(pointee).map(|element| (element, alignment_of(element) - 1))
                }
                _ => None,
            },
            parameter: parameter.clone(),
        };
        let bytes = block_bytes(parameters);
        let fits = bytes <= MOST_BYTES && parameters.iter().all(|parameter| parameter.size <= VALUE_BYTES);
        (fits && parameters.is_sorted_by_key(|parameter| parameter.offset))
            .then(|| Self { slots: parameters.iter().map(slot).collect(), bytes })
    }
}

/// Arguments are put in order, because each may write past its own end.
impl Block {
    #[inline(always)]
    pub fn put_exact(&mut self, slot: &Slot, value: [u8; VALUE_BYTES]) {
        self.0[slot.parameter.offset..][..VALUE_BYTES].copy_from_slice(&value);
    }

    #[inline(never)]
    pub fn put_converted(&mut self, slot: &Slot, element: Element, value: [u8; VALUE_BYTES]) -> Option<()> {
        let Parameter { offset, size, ty } = &slot.parameter;
        convert_value(element, value.get(..element.size)?, ty, &mut self.0[*offset..offset + size]).ok()
    }

    #[inline(always)]
    pub fn put_buffer(
        &mut self,
        slot: &Slot,
        launch: &QuickLaunch,
        buffer: &Buffer,
        offset: usize,
    ) -> Option<()> {
        let address = buffer.address.wrapping_add(offset as u64);
        let is_usual =
            slot.buffer.is_some_and(|(element, mask)| element == buffer.element && address & mask == 0);
        let suits = is_usual || check_pointer(buffer.element, address, &slot.parameter.ty).is_ok();
        (suits
            && slot.parameter.size == 8
            && offset <= buffer.bytes
            && buffer.usage().has_noted(launch.open.mark))
        .then(|| self.0[slot.parameter.offset..][..8].copy_from_slice(&address.to_le_bytes()))
    }
}

/// A checked launch but for its arguments. It borrows nothing, so the id table can be unlocked before it runs.
pub struct QuickLaunch {
    open: OpenEpoch,
    function: Raw<sys::CUfunction>,
    shape: Checked,
    bytes: usize,
    name: Name,
}

impl Kernel {
    /// It neither waits nor calls the driver.
    #[inline(always)]
    pub fn begin_quick(&self, stream: &Stream, shape: Shape) -> Option<(QuickLaunch, &Signature)> {
        let signature = self.signature.as_ref().filter(|_| stream.recorder.is_none())?;
        let open = stream.last_timeline().hold_epoch()?;
        let state = self.module.state.try_read()?;
        state
            .each_use(&mut |usage| if usage.has_noted(open.mark) { Ok(()) } else { Err(Error::pending()) })
            .ok()?;
        let (function, limits) = (&state.code.functions[self.index], &self.module.lineage.device.limits);
        let shape = shape.check(function, limits).ok()?;
        let launch =
            QuickLaunch { open, function: function.raw, shape, bytes: signature.bytes, name: self.name };
        (!shape.is_empty() && function.allows(shape.shared_bytes, limits)).then_some((launch, signature))
    }
}

impl QuickLaunch {
    /// `None` if the context cannot be entered, which a full launch explains or mends.
    #[inline(always)]
    pub fn run(&self, block: &Block) -> Option<Result<()>> {
        let timeline = self.open.mark.timeline;
        let _scope = timeline.context.enter().ok()?;
        let enqueued = enqueue(timeline, self.function, self.shape, &block.0[..self.bytes]);
        timeline.recent.push(self.name);
        Some(enqueued)
    }
}
