//! What the host has set in a module, to set again in a clone or after a lost context.

use std::sync::Arc;

use super::code::Code;
use super::runs::Runs;
use super::variables::Variable;
use crate::runtime::base::error::{Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::features::resource::{Resource, View};
use crate::runtime::memory::transfer::upload;
use crate::runtime::memory::trim::take_stream;
use crate::runtime::order::{Tracked, Usage};

/// Variables go by their index in the image. One has a value or a binding, never both.
#[derive(Clone, Default)]
pub struct Settings {
    values: Vec<Runs>,
    bindings: Vec<Binding>,
}

#[derive(Clone)]
pub struct Binding {
    pub variable: usize,
    pub resource: Arc<dyn Resource>,
    pub view: View,
    /// What the variable gets.
    pub word: u64,
    /// In the context of the code, unless the resource was lost or unmapped: then launches fail until it is replaced.
    pub storage: Arc<dyn Tracked>,
}

impl Settings {
    /// Each with whether a launch may write to it.
    #[inline(always)]
    pub fn bound(&self) -> impl Iterator<Item = (&Usage, bool)> {
        self.bindings.iter().map(|binding| (binding.storage.usage(), binding.view != View::Texture))
    }

    /// Visits what is bound. An error gets the binding's name.
    #[inline(always)]
    pub fn each_bound(&self, code: &Code, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        for Binding { variable, storage, .. } in &self.bindings {
            let name = || &code.image.variables[*variable].name;
            visit(storage.usage())
                .map_err(|error| error.about(format_args!("What is bound to {}", name())))?;
        }
        Ok(())
    }

    /// Gives each variable, offset and bytes that have been set or bound.
    pub fn each_value(&self, mut visit: impl FnMut(usize, usize, &[u8])) {
        for (variable, runs) in self.values.iter().enumerate() {
            runs.iter().for_each(|(offset, run)| visit(variable, offset, run));
        }
        self.bindings.iter().for_each(|binding| visit(binding.variable, 0, &binding.word.to_le_bytes()));
    }

    pub fn is_bound(&self, variable: usize) -> bool {
        self.binding(variable).is_some()
    }

    pub fn binding(&self, variable: usize) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.variable == variable)
    }

    pub fn set(&mut self, variable: usize, offset: usize, bytes: &[u8]) {
        if self.is_bound(variable) {
            self.bindings.retain(|binding| binding.variable != variable);
        }
        if self.values.len() <= variable {
            self.values.resize_with(variable + 1, Runs::default);
        }
        self.values[variable].write(offset, bytes);
    }

    pub fn bind(&mut self, binding: Binding) {
        if let Some(runs) = self.values.get_mut(binding.variable) {
            *runs = Runs::default();
        }
        match self.bindings.iter_mut().find(|other| other.variable == binding.variable) {
            Some(other) => *other = binding,
            None => self.bindings.push(binding),
        }
    }

    /// Writes these settings into fresh code, and makes them what they are there. After a failure they are
    /// unchanged.
    pub fn apply(&mut self, scope: &Scope, code: &Arc<Code>) -> Result<()> {
        let stream = take_stream(scope)?;
        let write = |variable: &Variable, offset, bytes: &[u8]| {
            upload(stream.on(scope), &variable.range(offset, bytes.len())?, bytes, &mut Wait::unbounded())
        };
        for (index, runs) in self.values.iter().enumerate() {
            runs.iter().try_for_each(|(offset, run)| write(&Variable::at(code, index)?, offset, run))?;
        }
        let mut bindings = self.bindings.clone();
        for binding in &mut bindings {
            let variable = Variable::at(code, binding.variable)?;
            match binding.resource.clone().resolve(scope, binding.view, &variable.info.ty) {
                Ok(resolved) => {
                    write(&variable, 0, &resolved.word.to_le_bytes())?;
                    (binding.word, binding.storage) = (resolved.word, resolved.storage);
                }
                Err(error) if matches!(error.kind(), Kind::DeviceLost | Kind::Disposed) => {}
                Err(error) => return Err(error),
            }
        }
        self.bindings = bindings;
        Ok(())
    }
}
