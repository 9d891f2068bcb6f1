//! A module's `__constant__` and `__device__` variables, and what is bound to them.

use std::sync::Arc;

use mooring_compiler::{Type, VariableInfo};

use super::code::{Code, Global};
use super::settings::Binding;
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
    pub fn find(code: &'a Arc<Code>, name: &str) -> Result<Self> {
        Self::at(code, code.image.find_variable(name)?)
    }

    /// [`Self::find`], for the host to set.
    fn find_settable(code: &'a Arc<Code>, name: &str) -> Result<Self> {
        let variable = Self::find(code, name)?;
        if variable.info.folded {
            let reason =
                "it is const, so the compiler has put its value into the code. Remove const to set it.";
            return Err(variable.blame(Error::argument(reason)));
        }
        Ok(variable)
    }

    pub fn at(code: &'a Arc<Code>, index: usize) -> Result<Self> {
        let info = &code.image.variables[index];
        let unused =
            || Error::argument(format!("The driver has dropped {}, because no kernel uses it.", info.name));
        Ok(Self { code, index, info, global: code.globals[index].ok_or_else(unused)? })
    }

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

    fn blame(&self, error: Error) -> Error {
        match self.info.ty {
            Type::Unknown => error.about(format_args!("Variable {}", self.info.name)),
            ref ty => error.about(format_args!("Variable {} ({ty})", self.info.name)),
        }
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
        stream.require_live("Setting a constant")?;
        let mut state = self.state.write();
        let variable = Variable::find_settable(&state.code, name)?;
        let (bytes, stride) =
            convert_array(element, data, variable.info).map_err(|error| variable.blame(error))?;
        let (index, offset) = (variable.index, first.saturating_mul(stride));
        variable.check_range(offset, bytes.len()).map_err(|error| variable.blame(error))?;
        if bytes.is_empty() {
            return Ok(());
        }
        let is_part = bytes.len() < variable.global.bytes;
        let refuse_half_an_address = |state: &State| {
            if !is_part || !state.settings.is_bound(index) {
                return Ok(());
            }
            let reason = "it is bound, and a write to a part of it would leave half an address.";
            Err(Variable::at(&state.code, index)?.blame(Error::argument(reason)))
        };
        refuse_half_an_address(&state)?;
        if self.lineage.device.fault.is_set() || !state.gather(index, offset, &bytes) {
            drop(state);
            let scope = self.lineage.enter()?;
            state = self.state_mut(&scope, wait)?;
            refuse_half_an_address(&state)?;
            state.write_now(stream.on(&scope)?, index, offset, &bytes, wait)?;
        }
        state.settings.set(index, offset, &bytes);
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
        let code = self.state_for(stream, &scope, wait)?.code.clone();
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
        stream.require_live("Binding a texture")?;
        let plain = if resource.kind() == ResourceKind::Buffer { View::Pointer(0) } else { View::Texture };
        let view = view.unwrap_or(plain);
        if !self.lineage.device.fault.is_set() && self.state.read().has_bound(name, &resource, view) {
            return Ok(());
        }
        let scope = self.lineage.enter()?;
        let state = &mut *self.state_mut(&scope, wait)?;
        let variable = Variable::find_settable(&state.code, name)?;
        let ty = &variable.info.ty;
        let view = view.as_taken_by(ty);
        let resolved = check_word_size(&*resource, ty, variable.global.bytes)
            .and_then(|()| resource.clone().resolve(&scope, view, ty))
            .map_err(|error| variable.blame(error))?;
        let (variable, word) = (variable.index, resolved.word.to_le_bytes());
        if !state.gather(variable, 0, &word) {
            state.write_now(stream.on(&scope)?, variable, 0, &word, wait)?;
        }
        state.settings.bind(Binding { variable, resource, view, storage: resolved.storage });
        Ok(())
    }
}
