//! Calls that need more than cuBLAS's one routine: temporary copies before it, or a graph that keeps it.

use std::sync::Arc;

use super::handle::Handle;
use super::matrix::Matrix;
use super::{solve, Call, Routine};
use crate::runtime::base::error::Result;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::library::{Attempt, Variant};
use crate::runtime::order::usage::{Access, Tracked};

/// The buffers of one call, temporary ones included, and the copies that fill those.
pub struct Staging {
    uses: Vec<Arc<dyn Tracked>>,
    copies: Vec<[Matrix; 2]>,
}

impl Staging {
    pub fn allocate(&mut self, attempt: &mut Attempt, bytes: usize) -> Result<Arc<Buffer>> {
        let timeline = attempt.stream.timeline(attempt.scope)?;
        let buffer = Buffer::scratch(attempt.scope, timeline, bytes, &mut attempt.wait)?;
        self.uses.push(buffer.clone());
        Ok(buffer)
    }

    /// A packed copy of `from`. Only a change of layout can resolve a conjugation.
    pub fn copy(&mut self, attempt: &mut Attempt, from: Matrix, row_major: bool) -> Result<Matrix> {
        let to = from.packed(self.allocate(attempt, from.packed_bytes()?)?.address, row_major);
        self.copies.push([from, to]);
        Ok(to)
    }
}

pub(super) fn submit(
    attempt: &mut Attempt,
    mut call: Call,
    operands: Vec<Arc<Buffer>>,
    handle: Arc<Handle>,
    variant: Variant,
) -> Result<()> {
    let mut staging =
        Staging { uses: operands.into_iter().map(|buffer| buffer as _).collect(), copies: Vec::new() };
    while let Some(input) = call.inexpressible_input() {
        *input = staging.copy(attempt, *input, !input.row_major)?;
    }
    let is_solve = call.routine == Routine::Solve;
    let systems = is_solve.then(|| solve::stage(attempt, &mut staging, &mut call)).transpose()?;
    let Staging { uses, copies } = staging;
    attempt.stream.submit(attempt.scope, Access::Shared, &uses, move |_| {
        let session = handle.lock();
        copies.iter().try_for_each(|&[from, to]| session.copy(call.input, from, to))?;
        let outcome = match &systems {
            Some(systems) => session.solve(&call, systems),
            None => session.run(&call),
        };
        outcome.map(|()| variant.note_use())
    })
}
