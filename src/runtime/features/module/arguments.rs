//! A launch's arguments: checked, and laid out as the kernel's parameters are.

use std::sync::Arc;

use mooring_compiler::{Parameter, Type};
use smallvec::{smallvec, SmallVec};

use crate::runtime::base::element::{convert_value, Element};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::device::context::Scope;
use crate::runtime::features::resource::{resolve, Resource, View};
use crate::runtime::order::usage::Tracked;

pub enum Argument<'a> {
    Value(Element, &'a [u8]),
    /// With [`View::Hidden`] it takes no parameter's place.
    Resource(Arc<dyn Resource>, View),
    Null,
}

pub type Arguments<'a> = SmallVec<[Argument<'a>; 12]>;

pub struct Packed {
    /// The parameter block.
    pub bytes: SmallVec<[u8; 256]>,
    /// The storage that it refers to.
    pub uses: SmallVec<[Arc<dyn Tracked>; 12]>,
}

pub fn block_bytes(parameters: &[Parameter]) -> usize {
    parameters.iter().map(|parameter| parameter.offset + parameter.size).max().unwrap_or(0)
}

pub fn pack(
    scope: &Scope,
    name: &str,
    parameters: &[Parameter],
    arguments: &mut Arguments,
) -> Result<Packed> {
    let count =
        arguments.iter().filter(|argument| !matches!(argument, Argument::Resource(_, View::Hidden))).count();
    require!(
        count == parameters.len(),
        "{name}({}) takes {} arguments, but got {count}.",
        parameters.iter().map(|parameter| parameter.ty.to_string()).collect::<Vec<_>>().join(", "),
        parameters.len()
    );
    let mut packed = Packed { bytes: smallvec![0; block_bytes(parameters)], uses: SmallVec::new() };
    let mut position = 0;
    for argument in arguments.drain(..) {
        if let Argument::Resource(resource, View::Hidden) = argument {
            let blame = |error: Error| error.about(format_args!("A resource that {name} also uses"));
            packed.uses.push(resource.resolve(scope, View::Hidden, &Type::Unknown).map_err(blame)?.storage);
            continue;
        }
        let parameter = &parameters[position];
        position += 1;
        packed
            .put(scope, parameter, argument)
            .map_err(|error| error.about(format_args!("Argument {position} of {name} ({})", parameter.ty)))?;
    }
    Ok(packed)
}

impl Packed {
    fn put(
        &mut self,
        scope: &Scope,
        Parameter { offset, size, ty }: &Parameter,
        argument: Argument,
    ) -> Result<()> {
        let to = &mut self.bytes[*offset..offset + size];
        match argument {
            Argument::Value(element, bytes) => convert_value(element, bytes, ty, to)?,
            Argument::Resource(resource, view) => {
                let resolved = resolve(scope, resource, view, ty, *size)?;
                to.copy_from_slice(&resolved.word.to_le_bytes());
                self.uses.push(resolved.storage);
            }
            Argument::Null => {
                let is_pointer = *size == 8 && matches!(ty, Type::Pointer(_) | Type::Word | Type::Unknown);
                require!(is_pointer, "expected a value of {size} bytes, got a null pointer.");
            }
        }
        Ok(())
    }
}
