//! The one checker of a launch's arguments, which packs them as the kernel's parameters take them.

use std::borrow::Borrow;
use std::ffi::c_void;
use std::sync::Arc;

use mooring_compiler::{KernelInfo, Parameter, Type};
use mooring_emulator::Slice;
use smallvec::SmallVec;

use crate::runtime::base::element::{convert_value, Element};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::features::resource::{check_word_size, Resource, View};

/// `R` holds a resource, or only refers to one.
pub enum Argument<'a, R> {
    Value(Element, &'a [u8]),
    /// With [`View::Hidden`] it takes no parameter's place.
    Resource(R, View),
    Null,
}

pub type Arguments<'a> = SmallVec<[Argument<'a, Arc<dyn Resource>>; 12]>;

impl<R> Argument<'_, R> {
    #[inline(always)]
    fn is_hidden(&self) -> bool {
        matches!(self, Self::Resource(_, View::Hidden))
    }
}

/// The arguments that are slices of buffers.
pub fn slices(arguments: &Arguments) -> Vec<Slice> {
    let slice = |(parameter, argument): (usize, &Argument<_>)| match *argument {
        Argument::Resource(_, View::Slice(_, bytes)) => Some(Slice { parameter, bytes: bytes as usize }),
        _ => None,
    };
    arguments.iter().filter(|argument| !argument.is_hidden()).enumerate().filter_map(slice).collect()
}

/// Each parameter's bytes. The driver gets their addresses one by one and lays them out itself, because the offset
/// of a parameter that is aligned to more than 16 bytes depends on the architecture.
#[derive(Default)]
pub struct Packed {
    words: SmallVec<[u64; 32]>,
    /// Each parameter's first word.
    starts: SmallVec<[u32; 16]>,
}

impl Packed {
    /// For a kernel of Mooring's own, each of whose parameters is one word.
    pub fn of_words(words: impl Iterator<Item = u64>) -> Self {
        let words: SmallVec<_> = words.collect();
        Self { starts: (0..words.len() as u32).collect(), words }
    }

    /// Checks and packs `arguments`. `resolve` gives a resource's word, and is told whether the kernel may write to it.
    /// Where it gives `None`, so does this.
    #[inline(always)]
    pub fn fill<'a, R: Borrow<Arc<dyn Resource>>>(
        &mut self,
        kernel: &KernelInfo,
        mut arguments: impl Iterator<Item = Result<Argument<'a, R>>>,
        mut resolve: impl FnMut(R, View, &Type, bool) -> Result<Option<u64>>,
    ) -> Result<Option<()>> {
        let parameters = kernel.parameters.as_deref().unwrap_or_default();
        let mut position = 0;
        while let Some(argument) = arguments.next() {
            let argument = argument?;
            if let Argument::Resource(resource, View::Hidden) = argument {
                let blame =
                    |error: Error| error.about(format_args!("A resource that {} also uses", kernel.name));
                let Some(_) = resolve(resource, View::Hidden, &Type::Unknown, true).map_err(blame)? else {
                    return Ok(None);
                };
                continue;
            }
            position += 1;
            match parameters.get(position - 1).map(
                #[inline(always)]
                |parameter| self.put(parameter, argument, &mut resolve),
            ) {
                Some(Ok(Some(()))) => {}
                Some(Ok(None)) => return Ok(None),
                failed => {
                    let count =
                        position + arguments.flatten().filter(|argument| !argument.is_hidden()).count();
                    return Err(refusal(kernel, count, position, failed.and_then(Result::err)));
                }
            }
        }
        if position < parameters.len() {
            return Err(refusal(kernel, position, position, None));
        }
        Ok(Some(()))
    }

    #[inline(always)]
    fn put<R: Borrow<Arc<dyn Resource>>>(
        &mut self,
        &Parameter { size, ref ty, only_reads, .. }: &Parameter,
        argument: Argument<R>,
        resolve: &mut impl FnMut(R, View, &Type, bool) -> Result<Option<u64>>,
    ) -> Result<Option<()>> {
        let start = self.words.len();
        self.starts.push(start as u32);
        match argument {
            Argument::Value(element, bytes) => {
                (0..size.div_ceil(8)).for_each(|_| self.words.push(0));
                // SAFETY: the words from `start` on have at least `size` bytes, and any bytes make a word.
                let to =
                    unsafe { std::slice::from_raw_parts_mut(self.words[start..].as_mut_ptr().cast(), size) };
                convert_value(element, bytes, ty, to)?;
            }
            Argument::Resource(resource, view) => {
                check_word_size(&**resource.borrow(), ty, size)?;
                let writes = !only_reads && view.as_taken_by(ty) != View::Texture;
                let Some(word) = resolve(resource, view, ty, writes)? else {
                    return Ok(None);
                };
                self.words.push(word);
            }
            Argument::Null => {
                let is_pointer = size == 8
                    && matches!(ty, Type::Pointer(_) | Type::Reference(_) | Type::Word | Type::Unknown);
                require!(is_pointer, "expected a value of {size} bytes, got a null pointer.");
                self.words.push(0);
            }
        }
        Ok(Some(()))
    }

    /// The start of each parameter, which is all of a resource's.
    pub fn first_words(&self) -> impl Iterator<Item = u64> + '_ {
        self.starts.iter().map(|&start| self.words.get(start as usize).copied().unwrap_or(0))
    }

    /// Adds the parameters' addresses, which last for as long as this does not move or change.
    #[inline(always)]
    pub fn add_addresses(&self, addresses: &mut SmallVec<[*mut c_void; 16]>) {
        let words = self.words.as_ptr();
        addresses
            .extend(self.starts.iter().map(|&start| words.wrapping_add(start as usize).cast_mut().cast()));
        if !self.starts.is_empty() {
            // A worker's table needs to know where they end.
            addresses.extend([words.wrapping_add(self.words.len()).cast_mut().cast(), std::ptr::null_mut()]);
        }
    }
}

/// A wrong `count` explains more than the `error` that it caused at `position`, which counts from 1.
#[cold]
fn refusal(kernel: &KernelInfo, count: usize, position: usize, error: Option<Error>) -> Error {
    let (name, parameters) = (&kernel.name, kernel.parameters.as_deref().unwrap_or_default());
    match error.filter(|_| count == parameters.len()) {
        Some(error) => {
            let Parameter { name: own, ty, .. } = &parameters[position - 1];
            let comma = if own.is_empty() { "" } else { ", " };
            error.about(format_args!("Argument {position} of {name}{comma}{own} ({ty})"))
        }
        None => {
            let types: Vec<_> = parameters.iter().map(|parameter| parameter.ty.to_string()).collect();
            let names: Vec<_> = parameters.iter().map(|it| &*it.name).filter(|it| !it.is_empty()).collect();
            let names = if names.is_empty() {
                String::new()
            } else {
                format!(" Its parameters: {}.", names.join(", "))
            };
            Error::argument(format!(
                "{name}({}) takes {} arguments, but got {count}.{names}",
                types.join(", "),
                types.len()
            ))
        }
    }
}
