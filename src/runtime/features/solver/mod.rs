//! Factorisations of one matrix, through cuSOLVER.
//!
//! Some of its routines wait for their stream, and any of them may find that there is no answer. So a request is
//! checked against its [`signature`], and a job computes it on copies and on a stream of its own, at a
//! [`desk`]. Only the caller's own thread then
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
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::background::{self, Line};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::cuda;
use crate::runtime::memory::transfer::copy_bytes;
use crate::runtime::memory::trim::take_stream;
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

/// An answer, and the memory that holds it.
type Computed = (Answer, Vec<Arc<dyn Tracked>>);

/// How many routines a context runs at once. Each needs a handle, which holds about 100 MiB of device memory.
const MOST_AT_ONCE: usize = 4;

struct Jobs(Line);

impl Default for Jobs {
    fn default() -> Self {
        Self(Line::new(MOST_AT_ONCE))
    }
}

impl Attachment for Jobs {
    fn clear(&self) {}
}

/// Computes `request` after the stream's work, and enqueues the copies to its outputs. Gives 0, or the place at which
/// the matrix is singular.
pub fn run(stream: &Arc<Stream>, request: &Request, wait: &mut Wait) -> Result<u32> {
    let about = |error: Error| error.about(format_args!("{:?}", request.routine));
    let (context, call) = {
        let scope = stream.lineage.enter()?;
        stream.live(&scope, "A solver's routine")?;
        (scope.context, Arc::new(signature::check(&scope, request).map_err(about)?))
    };
    if !background::is_running::<Computed>(wait) {
        stream.synchronize(wait)?;
    }
    let own_call = call.clone();
    let (answer, memory) =
        context.attachments.get::<Jobs>().0.run(wait, move |_permit| -> Result<Computed> {
            let scope = &context.enter()?;
            scope.relax();
            // On the caller's stream, its waits would take in later work, and use up the report of a worker's fault.
            let stream = &Arc::new(Stream::new(take_stream(scope)?, Arc::default()));
            Desk::work(
                Attempt { scope, stream, wait: Wait::unbounded(), keep: None },
                stream,
                &own_call,
                compute,
            )
        })?;
    let results = match answer {
        Ok(results) => results,
        Err(place) => return Ok(place),
    };

    let scope = context.enter()?;
    let on = stream.on(&scope)?;
    for ((from, to), output) in results.iter().zip(call.outputs()).zip(request.outputs()) {
        let used: Vec<_> = [output.buffer.clone() as _].into_iter().chain(memory.iter().cloned()).collect();
        on.run(Writing::first_of(&used), |on| copy_lines(on, &to.packed(from.address, to.row_major), to))?;
    }
    on.part();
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
