//! Calls that need more than cuBLAS's one routine: temporary copies before it.

use std::sync::Arc;

use super::handle::Session;
use super::matrix::Matrix;
use super::solve::{self, Systems};
use super::{Call, Routine};
use crate::runtime::base::error::Result;
use crate::runtime::features::library::Attempt;
use crate::runtime::memory::Allocation;
use crate::runtime::order::Tracked;

/// One call's temporary memory, and what is to be done with it. Most calls have none.
#[derive(Default)]
pub struct Temporaries {
    pub memory: Vec<Arc<dyn Tracked>>,
    copies: Vec<[Matrix; 2]>,
    systems: Option<Systems>,
}

impl Temporaries {
    /// Makes `call` read copies of the inputs that cuBLAS cannot take as they are.
    #[inline(always)]
    pub(super) fn prepare(&mut self, attempt: &mut Attempt, call: &mut Call) -> Result<()> {
        while let Some(input) = call.inexpressible_input() {
            *input = self.copy(attempt, *input, !input.row_major)?;
        }
        if call.routine == Routine::Solve {
            self.systems = Some(solve::prepare(attempt, self, call)?);
        }
        Ok(())
    }

    pub fn allocate(&mut self, attempt: &mut Attempt, bytes: usize) -> Result<Arc<Allocation>> {
        let memory = Allocation::scratch(attempt.on()?, bytes, &mut attempt.wait)?;
        self.memory.push(memory.clone());
        Ok(memory)
    }

    /// A packed copy of `from`. Only a change of layout can resolve a conjugation.
    pub fn copy(&mut self, attempt: &mut Attempt, from: Matrix, row_major: bool) -> Result<Matrix> {
        let to = from.packed(self.allocate(attempt, from.packed_bytes()?)?.address, row_major);
        self.copies.push([from, to]);
        Ok(to)
    }

    /// Enqueues the copies, and then the call.
    #[inline(always)]
    pub(super) fn run(&self, session: &Session, call: &Call) -> Result<()> {
        self.copies.iter().try_for_each(|&[from, to]| session.copy(call.input, from, to))?;
        match &self.systems {
            Some(systems) => session.solve(call, systems),
            None => session.run(call),
        }
    }
}
