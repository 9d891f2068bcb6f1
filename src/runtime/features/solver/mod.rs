//! Factorisations of one matrix, through cuSOLVER.
//!
//! Some of its routines wait for their stream, and any of them may find that there is no answer. So a request is
//! checked against its [`signature`], and a job computes it on copies, at a [`desk`]. Only the caller's own thread then
//! copies the results out, so a call that fails or is given up changes nothing.

mod decompositions;
mod desk;
mod least_squares;
mod signature;
mod systems;

use std::sync::Arc;

use mooring_driver::texture::{copy_3d, Side};

use super::blas::{Matrix, Number, Operand};
use super::library::Attempt;
use crate::runtime::base::background;
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::cuda;
use crate::runtime::memory::transfer::copy_bytes;
use crate::runtime::order::{OnStream, Stream, Tracked, Writing};
use desk::Desk;
pub use signature::Routine;

#[derive(Clone)]
pub struct Request {
    pub routine: Routine,
    /// The inputs and then the outputs.
    pub operands: [Option<Operand>; 4],
    /// Which triangle of a Hermitian or triangular matrix is used.
    pub upper: bool,
}

/// A checked request.
struct Call {
    request: Request,
    number: Number,
    /// Those that the request lacks are empty.
    matrices: [Matrix; 4],
}

/// A routine's outputs in temporary memory, or the place, from 1, at which it found the matrix singular.
type Answer = std::result::Result<Vec<Matrix>, u32>;

/// Computes `request`, and enqueues the copies to its outputs. Gives 0, or the place at which the matrix is singular.
pub fn run(stream: &Arc<Stream>, request: &Request, wait: &mut Wait) -> Result<u32> {
    const WHAT: &str = "A solver's routine";
    let about = |error: Error| error.about(format_args!("{:?}", request.routine));
    let call = {
        let scope = stream.lineage.enter()?;
        stream.live(&scope, WHAT)?;
        Arc::new(signature::check(&scope, request).map_err(about)?)
    };
    // No wait would give the routine a place among the stream's work.
    wait.detached = true;
    let (job_stream, job_call) = (stream.clone(), call.clone());
    let (answer, memory) = background::run(wait, move || {
        let scope = &job_stream.lineage.enter()?;
        scope.relax();
        Desk::work(
            Attempt { scope, stream: &job_stream, wait: Wait::unbounded() },
            &job_stream,
            &job_call,
            compute,
        )
    })?;
    let results = match answer {
        Ok(results) => results,
        Err(place) => return Ok(place),
    };

    let outputs = request.outputs().map(|operand| operand.buffer.clone() as Arc<dyn Tracked>);
    let used: Vec<_> = outputs.chain(memory).collect();
    let scope = stream.lineage.enter()?;
    used.iter().try_for_each(|used| used.usage().check(&scope))?;
    stream.on(&scope)?.run(Writing::shared(&used, request.outputs().count()), |on| {
        let deliver =
            |(from, to): (&Matrix, &Matrix)| copy_lines(on, &to.packed(from.address, to.row_major), to);
        results.iter().zip(call.outputs()).try_for_each(deliver)
    })?;
    Ok(0)
}

impl Request {
    fn outputs(&self) -> impl Iterator<Item = &Operand> {
        self.operands[self.routine.inputs()..].iter().flatten()
    }
}

impl Call {
    fn outputs(&self) -> &[Matrix] {
        &self.matrices[self.request.routine.inputs()..]
    }
}

fn compute(desk: &mut Desk) -> Result<Answer> {
    let call = desk.call;
    if call.matrices[0].is_empty() {
        return call.outputs().iter().map(|output| desk.zeros(*output)).collect::<Result<_>>().map(Ok);
    }
    match call.request.routine {
        Routine::Solve => systems::solve(desk),
        Routine::Lu => systems::lu(desk),
        Routine::SolveLu => systems::solve_lu(desk),
        Routine::Cholesky => systems::cholesky(desk),
        Routine::SolveCholesky => systems::solve_cholesky(desk),
        Routine::LeastSquares => least_squares::solve(desk),
        Routine::Svd => decompositions::svd(desk),
        Routine::SymmetricEigen => decompositions::eigen(desk),
    }
}

/// Copies a matrix to one of the same layout. The driver does it, since a library might first load code.
fn copy_lines(on: OnStream, from: &Matrix, to: &Matrix) -> Result<()> {
    const MOST_PITCH: u64 = i32::MAX as u64;
    let ([(size, length), (to_pitch, lines), _], from_pitch) = (to.axes(), from.axes()[1].0);
    let width = size * length;
    // SAFETY: both matrices lie in live memory, and have one shape and type.
    unsafe {
        if to.is_empty() || [from_pitch, to_pitch] == [width; 2] {
            copy_bytes(on, to.address, from.address, to.packed_bytes()?)
        } else if from_pitch.max(to_pitch) > MOST_PITCH {
            (0..lines).try_for_each(|line| {
                copy_bytes(on, to.address + line * to_pitch, from.address + line * from_pitch, width as usize)
            })
        } else {
            let side = |address, pitch: u64| Side::Device { address, pitch: pitch as usize };
            let extent = [width as usize, lines as usize, 1];
            let copy = copy_3d(side(to.address, to_pitch), side(from.address, from_pitch), extent);
            cuda!(on, cuMemcpy3DAsync_v2(&copy, on.raw()))
        }
    }
}
