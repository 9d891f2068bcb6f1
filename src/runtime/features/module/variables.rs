//! A module's `__constant__` and `__device__` variables, and what is bound to them.

use std::sync::Arc;

use mooring_compiler::{Type, VariableInfo};

use super::code::{Code, Global};
use super::Module;
use crate::runtime::base::element::{check_readable, convert_array, Element};
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::context::Scope;
use crate::runtime::features::resource::{resolve, Resource, ResourceKind, View};
use crate::runtime::memory::transfer::{download, upload, Linear};
use crate::runtime::order::stream::Stream;
use crate::runtime::order::stream_pool::TakenStream;
use crate::runtime::order::usage::{Tracked, Usage};

/// Writes to a variable of up to this size are remembered. That is all of constant memory.
const MOST_REMEMBERED: usize = 64 << 10;

/// What the host has set, to set again in a clone or after a lost context.
#[derive(Clone, Default)]
pub struct Settings {
    values: Vec<Value>,
    bindings: Vec<Binding>,
}

#[derive(Clone)]
struct Value {
    symbol: String,
    /// `None` for a byte that the host has not set.
    bytes: Vec<Option<u8>>,
}

#[derive(Clone)]
struct Binding {
    name: String,
    symbol: String,
    ty: Type,
    resource: Arc<dyn Resource>,
    view: View,
    /// In the context of the code, unless the resource was lost: then launches fail until it is replaced.
    storage: Arc<dyn Tracked>,
}

impl Settings {
    /// Visits what is bound. An error gets the binding's name.
    #[inline(always)]
    pub fn each_bound(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        for Binding { name, storage, .. } in &self.bindings {
            visit(storage.usage()).map_err(|error| error.about(format_args!("What is bound to {name}")))?;
        }
        Ok(())
    }

    /// Writes these settings into fresh code, and gives them as they stand there.
    pub fn apply(&self, scope: &Scope, code: &Arc<Code>) -> Result<Self> {
        let lease = TakenStream::take(scope)?;
        let write = |symbol: &str, offset, bytes: &[u8]| {
            let range = Variable::find(code, symbol)?.range(offset, bytes.len())?;
            upload(scope, lease.0, &range, bytes, &mut Wait::unbounded())
        };
        for Value { symbol, bytes } in &self.values {
            let mut offset = 0;
            for run in bytes.chunk_by(|a, b| a.is_some() == b.is_some()) {
                write(symbol, offset, &run.iter().copied().flatten().collect::<Vec<_>>())?;
                offset += run.len();
            }
        }
        let mut applied = self.clone();
        for binding in &mut applied.bindings {
            match binding.resource.clone().resolve(scope, binding.view, &binding.ty) {
                Ok(resolved) => {
                    write(&binding.symbol, 0, &resolved.word.to_le_bytes())?;
                    binding.storage = resolved.storage;
                }
                Err(error) if error.kind() == Kind::DeviceLost => {}
                Err(error) => return Err(error),
            }
        }
        Ok(applied)
    }

    fn remember(&mut self, variable: &Variable, offset: usize, bytes: &[u8]) {
        let symbol = &variable.info.symbol;
        self.bindings.retain(|binding| &binding.symbol != symbol);
        if variable.global.bytes <= MOST_REMEMBERED {
            let at = self.values.iter().position(|value| &value.symbol == symbol).unwrap_or_else(|| {
                self.values.push(Value { symbol: symbol.clone(), bytes: vec![None; variable.global.bytes] });
                self.values.len() - 1
            });
            self.values[at].bytes[offset..]
                .iter_mut()
                .zip(bytes)
                .for_each(|(kept, &byte)| *kept = Some(byte));
        }
    }
}

struct Variable<'a> {
    code: &'a Arc<Code>,
    info: &'a VariableInfo,
    global: Global,
}

impl<'a> Variable<'a> {
    fn find(code: &'a Arc<Code>, name: &str) -> Result<Self> {
        let index = code.image.find_variable(name)?;
        let unused = || Error::argument(format!("The driver has dropped {name}, because no kernel uses it."));
        Ok(Self { code, info: &code.image.variables[index], global: code.globals[index].ok_or_else(unused)? })
    }

    fn range(&self, offset: usize, bytes: usize) -> Result<Linear> {
        let size = self.global.bytes;
        let place = if offset == 0 { String::new() } else { format!(" at byte {offset}") };
        require!(
            offset <= size && bytes <= size - offset,
            "it has {size} bytes, but got {bytes} bytes{place}."
        );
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
        let scope = self.lineage.enter()?;
        let timeline = stream.live(&scope, "Setting a constant")?;
        let state = &mut *self.state_mut(&scope, wait)?;
        let variable = Variable::find(&state.code, name)?;
        let (bytes, stride) =
            convert_array(element, data, variable.info).map_err(|error| variable.blame(error))?;
        let offset = first.saturating_mul(stride);
        let range = variable.range(offset, bytes.len()).map_err(|error| variable.blame(error))?;
        upload(&scope, timeline, &range, &bytes, wait)?;
        state.settings.remember(&variable, offset, &bytes);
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
        let code = self.state(&scope, wait)?.code.clone();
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
        let timeline = stream.live(&scope, "Binding a texture")?;
        let state = &mut *self.state_mut(&scope, wait)?;
        let variable = Variable::find(&state.code, name)?;
        let VariableInfo { name, symbol, ty, .. } = variable.info.clone();
        let view = view.unwrap_or(match (&ty, resource.kind()) {
            (_, ResourceKind::Buffer) => View::Pointer(0),
            (Type::SurfaceReference(_), _) => View::Surface(0),
            _ => View::Texture,
        });
        let resolved = resolve(&scope, resource.clone(), view, &ty, variable.global.bytes)
            .map_err(|error| variable.blame(error))?;
        // A quick launch that has checked the old bindings must not come after the new one.
        timeline.close_epoch()?;
        upload(&scope, timeline, &variable.range(0, 8)?, &resolved.word.to_le_bytes(), wait)?;
        state.settings.values.retain(|value| value.symbol != symbol);
        state.settings.bindings.retain(|binding| binding.symbol != symbol);
        state.settings.bindings.push(Binding { name, symbol, ty, resource, view, storage: resolved.storage });
        Ok(())
    }
}
