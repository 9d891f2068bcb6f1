//! A launch's arguments: checked, and laid out as the kernel's parameters are.

use std::sync::Arc;

use mooring_compiler::{KernelInfo, Parameter, Type};
use smallvec::SmallVec;

use super::convert::{alignment_of, convert_value, resolve};
use crate::runtime::buffer::Buffer;
use crate::runtime::context::Scope;
use crate::runtime::element::Element;
use crate::runtime::error::{require, Error, Result};
use crate::runtime::resource::{Resource, View};
use crate::runtime::usage::Tracked;

/// A kernel's parameters, with the answer for the usual argument worked out beforehand.
pub struct Signature {
    name: String,
    slots: Vec<Slot>,
    bytes: usize,
}

struct Slot {
    parameter: Parameter,
    /// A value of this type is copied as it is.
    value: Option<Element>,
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
    pub fn new(kernel: &KernelInfo, parameters: &[Parameter]) -> Self {
        let slot = |parameter: &Parameter| Slot {
            value: element_of(&parameter.ty).filter(|element| element.size == parameter.size),
            buffer: match &parameter.ty {
                Type::Pointer(pointee) if parameter.size == 8 => {
                    element_of(pointee).map(|element| (element, alignment_of(element) - 1))
                }
                _ => None,
            },
            parameter: parameter.clone(),
        };
        Self {
            name: kernel.name.clone(),
            slots: parameters.iter().map(slot).collect(),
            bytes: parameters.iter().map(|parameter| parameter.offset + parameter.size).max().unwrap_or(0),
        }
    }

    /// Names the argument at `index` in `error`.
    #[cold]
    pub fn blame(&self, index: usize, error: Error) -> Error {
        let (position, name) = (index + 1, &self.name);
        match self.slots.get(index) {
            Some(slot) => error.about(format_args!("Argument {position} of {name} ({})", slot.parameter.ty)),
            None => error.about(format_args!("Kernel {name}")),
        }
    }

    #[cold]
    pub fn wrong_count(&self, count: usize) -> Error {
        let types: Vec<_> = self.slots.iter().map(|slot| slot.parameter.ty.to_string()).collect();
        let (name, expected) = (&self.name, types.len());
        Error::argument(format!("{name}({}) takes {expected} arguments, but got {count}.", types.join(", ")))
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.slots.len()
    }
}

const INLINE_BYTES: usize = 128;

/// A resource that needs the full check, and its parameter's index.
type Unresolved = (usize, Arc<dyn Resource>, View);

/// The parameter block, and the storage that it refers to.
type Packed<'a> = (&'a [u8], &'a [Arc<dyn Tracked>]);

/// Collects arguments by their parameter's index. Until [`Self::finish`] it calls no driver, so it can run
/// under the id table's lock.
pub struct Arguments<'a> {
    signature: &'a Signature,
    packed: SmallVec<[u8; INLINE_BYTES]>,
    uses: SmallVec<[Arc<dyn Tracked>; 8]>,
    unresolved: SmallVec<[Unresolved; 4]>,
}

impl<'a> Arguments<'a> {
    #[inline(always)]
    pub fn new(signature: &'a Signature) -> Self {
        let packed = match signature.bytes {
            bytes @ ..=INLINE_BYTES => SmallVec::from_buf_and_len([0; INLINE_BYTES], bytes),
            bytes => vec![0; bytes].into(),
        };
        Self { signature, packed, uses: SmallVec::new(), unresolved: SmallVec::new() }
    }

    #[inline(always)]
    fn slot(&mut self, index: usize) -> (&'a Slot, &mut [u8]) {
        let slot = &self.signature.slots[index];
        (slot, &mut self.packed[slot.parameter.offset..][..slot.parameter.size])
    }

    #[inline(always)]
    pub fn value(&mut self, index: usize, element: Element, from: &[u8]) -> Result<()> {
        let (slot, to) = self.slot(index);
        // With the length known, a copy is one move instead of a call.
        match (slot.value == Some(element), to.len()) {
            (true, 4) => to.copy_from_slice(&from[..4]),
            (true, 8) => to.copy_from_slice(&from[..8]),
            _ => convert_value(element, from, &slot.parameter.ty, to)?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn buffer(&mut self, index: usize, buffer: Arc<Buffer>, offset: usize) {
        let (slot, to) = self.slot(index);
        let address = buffer.address.wrapping_add(offset as u64);
        match slot.buffer {
            Some((element, mask))
                if element == buffer.element && address & mask == 0 && offset <= buffer.bytes =>
            {
                to[..8].copy_from_slice(&address.to_le_bytes());
                self.uses.push(buffer);
            }
            _ => self.resource(index, buffer, View::Pointer(offset)),
        }
    }

    /// With [`View::Hidden`] it takes no parameter's place, and `index` is ignored.
    pub fn resource(&mut self, index: usize, resource: Arc<dyn Resource>, view: View) {
        self.unresolved.push((if view == View::Hidden { usize::MAX - 1 } else { index }, resource, view));
    }

    pub fn null(&mut self, index: usize) -> Result<()> {
        let Parameter { size, ty, .. } = &self.signature.slots[index].parameter;
        let is_pointer = *size == 8 && matches!(ty, Type::Pointer(_) | Type::Word | Type::Unknown);
        require!(is_pointer, "expected a value of {size} bytes, got a null pointer.");
        Ok(())
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, scope: &Scope) -> Result<Packed<'_>> {
        if !self.unresolved.is_empty() {
            self.resolve(scope)?;
        }
        Ok((&self.packed, &self.uses))
    }

    fn resolve(&mut self, scope: &Scope) -> Result<()> {
        for (index, resource, view) in std::mem::take(&mut self.unresolved) {
            let resolved = if view == View::Hidden {
                resource.resolve(scope, view, &Type::Unknown)
            } else {
                let (slot, to) = self.slot(index);
                resolve(scope, resource, view, &slot.parameter.ty, to.len())
                    .inspect(|resolved| to.copy_from_slice(&resolved.word.to_le_bytes()))
            };
            self.uses.push(resolved.map_err(|error| self.signature.blame(index, error))?.storage);
        }
        Ok(())
    }
}
