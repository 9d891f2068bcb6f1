//! A module's `__constant__` and `__device__` variables, and what is bound to them.

use std::borrow::Cow;
use std::sync::Arc;

use mooring_compiler::{Type, VariableInfo};

use super::code::{Code, Global};
use super::settings::Binding;
use super::writes::Origin;
use super::{Module, State};
use crate::runtime::base::element::{check_readable, convert_array, Element};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::features::resource::{check_word_size, Resource, ResourceKind, View};
use crate::runtime::memory::transfer::{download, Linear};
use crate::runtime::order::Stream;

pub(super) struct Variable<'a> {
    code: &'a Arc<Code>,
    pub index: usize,
    pub info: &'a VariableInfo,
    global: Global,
}

impl<'a> Variable<'a> {
    #[inline]
    pub fn find(code: &'a Arc<Code>, name: &str) -> Result<Self> {
        Self::at(code, code.image.find_variable(name)?)
    }

    /// [`Self::find`], for the host to set.
    #[inline]
    fn find_settable(code: &'a Arc<Code>, name: &str) -> Result<Self> {
        let variable = Self::find(code, name)?;
        if variable.info.folded {
            let reason =
                "it is const, so the compiler has put its value into the code. Remove const to set it.";
            return Err(variable.blame(Error::argument(reason)));
        }
        Ok(variable)
    }

    #[inline]
    pub fn at(code: &'a Arc<Code>, index: usize) -> Result<Self> {
        let info = &code.image.variables[index];
        let unused =
            || Error::argument(format!("The driver has dropped {}, because no kernel uses it.", info.name));
        Ok(Self { code, index, info, global: code.globals[index].ok_or_else(unused)? })
    }

    #[inline]
    fn check_range(&self, offset: usize, bytes: usize) -> Result<()> {
        let size = self.global.bytes;
        let place = || if offset == 0 { String::new() } else { format!(" at byte {offset}") };
        require!(
            offset <= size && bytes <= size - offset,
            "it has {size} bytes, but got {bytes} bytes{}.",
            place()
        );
        Ok(())
    }

    pub fn range(&self, offset: usize, bytes: usize) -> Result<Linear> {
        self.check_range(offset, bytes)?;
        Ok(Linear { address: self.global.address + offset as u64, bytes, storage: self.code.clone() })
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        match self.info.ty {
            Type::Unknown => error.about(format_args!("Variable {}", self.info.name)),
            ref ty => error.about(format_args!("Variable {} ({ty})", self.info.name)),
        }
    }
}

impl State {
    /// The variable that a write is to, the byte at which it starts, and its bytes in the variable's own type.
    #[inline(always)]
    pub(super) fn check_write<'a>(
        &self,
        name: &str,
        element: Element,
        first: usize,
        data: &'a [u8],
    ) -> Result<(usize, usize, Cow<'a, [u8]>)> {
        let variable = Variable::find_settable(&self.code, name)?;
        let (bytes, stride) =
            convert_array(element, data, variable.info).map_err(|error| variable.blame(error))?;
        let offset = first.saturating_mul(stride);
        variable.check_range(offset, bytes.len()).map_err(|error| variable.blame(error))?;
        if (1..variable.global.bytes).contains(&bytes.len()) && self.settings.is_bound(variable.index) {
            let error =
                Error::argument("it is bound, and a write to a part of it would leave half an address.");
            return Err(variable.blame(error));
        }
        Ok((variable.index, offset, bytes))
    }
}

pub(super) fn plain_view(resource: &dyn Resource) -> View {
    if resource.kind() == ResourceKind::Buffer {
        View::Pointer(0)
    } else {
        View::Texture
    }
}

impl Module {
    /// Sets a variable, from its `first` element of `element`'s kind.
    pub fn write(
        &self,
        stream: &Stream,
        name: &str,
        element: Element,
        first: usize,
        data: &[u8],
        wait: &mut Wait,
    ) -> Result<()> {
        let scope = self.lineage.enter()?;
        let on = stream.live(&scope, "Setting a constant")?;
        let state = &mut *self.state_mut(&scope, wait)?;
        let (variable, offset, bytes) = state.check_write(name, element, first, data)?;
        if bytes.is_empty() {
            return Ok(());
        }
        if state.gather(Origin::of(stream), variable, offset, &bytes).is_none() {
            state.write_now(on, variable, offset, &bytes, wait)?;
        }
        state.settings.set(variable, offset, &bytes);
        Ok(())
    }

    /// Reads a variable back, from its `first` element of `element`'s kind.
    pub fn read(
        &self,
        stream: &Arc<Stream>,
        name: &str,
        element: Element,
        first: usize,
        to: &mut [u8],
        wait: &mut Wait,
    ) -> Result<()> {
        let scope = self.lineage.enter()?;
        let code = self.state_for(stream, &scope, wait)?.code_after_twins();
        let variable = Variable::find(&code, name)?;
        let range = check_readable(element, &variable.info.ty)
            .and_then(|()| variable.range(first.saturating_mul(element.size), to.len()))
            .map_err(|error| variable.blame(error))?;
        download(&scope, stream, range, to, wait)
    }

    pub fn variable_bytes(&self, name: &str, wait: &mut Wait) -> Result<usize> {
        let scope = self.lineage.enter()?;
        let state = self.state(&scope, wait)?;
        Ok(Variable::find(&state.code, name)?.global.bytes)
    }

    /// Stores a resource's object or address in a variable. Every later launch uses the resource. With no
    /// `view`, the variable's type chooses one.
    pub fn bind(
        &self,
        stream: &Stream,
        name: &str,
        resource: Arc<dyn Resource>,
        view: Option<View>,
        wait: &mut Wait,
    ) -> Result<()> {
        let scope = self.lineage.enter()?;
        let on = stream.live(&scope, "Binding a texture")?;
        let state = &mut *self.state_mut(&scope, wait)?;
        let variable = Variable::find_settable(&state.code, name)?;
        let ty = &variable.info.ty;
        let view = view.unwrap_or_else(|| plain_view(&*resource)).as_taken_by(ty);
        let resolved = check_word_size(&*resource, ty, variable.global.bytes)
            .and_then(|()| resource.clone().resolve(&scope, view, ty))
            .map_err(|error| variable.blame(error))?;
        let (variable, word) = (variable.index, resolved.word.to_le_bytes());
        if state.gather(Origin::of(stream), variable, 0, &word).is_none() {
            state.write_now(on, variable, 0, &word, wait)?;
        }
        state.settings.bind(Binding {
            variable,
            resource,
            view,
            word: resolved.word,
            storage: resolved.storage,
        });
        Ok(())
    }
}
