//! BLAS over views of buffers, in either layout.
//!
//! A request is checked against its routine's [`signature`], which gives a [`Call`]. [`lower`] rewrites that for
//! cuBLAS's column-major routines, and it runs on the stream's own [`handle`].

mod handle;
mod lower;
mod matrix;
mod number;
mod overlap;
mod signature;
mod solve;

use std::sync::Arc;

use smallvec::SmallVec;

use super::buffer::Buffer;
use super::error::Result;
use super::library::{self, Attempt, Variants};
use super::stream::Stream;
use super::usage::{Access, Tracked};
use super::wait::Wait;
use handle::Handle;
pub use matrix::Layout;
use matrix::Matrix;
use number::Number;
pub use signature::Routine;

/// A view of a buffer. A vector is a matrix of one column.
pub struct Operand {
    pub buffer: Arc<Buffer>,
    /// In elements.
    pub offset: u64,
    pub layout: Layout,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Real and imaginary parts.
    pub alpha: [f64; 2],
    pub beta: [f64; 2],
    /// Which triangle of a symmetric or triangular matrix is used.
    pub upper: bool,
    pub unit_diagonal: bool,
    /// Whether the symmetric or triangular matrix multiplies from the right.
    pub right: bool,
    pub tf32: bool,
}

/// A checked request. `a` and `b` are inputs and `c` is the output. Operands that the routine lacks are empty.
#[derive(Clone, Copy)]
struct Call {
    routine: Routine,
    options: Options,
    input: Number,
    output: Number,
    a: Matrix,
    b: Matrix,
    c: Matrix,
    status: Matrix,
}

type Uses = SmallVec<[Arc<dyn Tracked>; 4]>;

/// Enqueues `routine`, or records it. The operands are in the order of [`Call`].
pub fn run(
    stream: &Arc<Stream>,
    routine: Routine,
    operands: [Option<Operand>; 4],
    options: Options,
    wait: &mut Wait,
) -> Result<()> {
    let scope = stream.slot.enter()?;
    let call = signature::check(&scope, routine, &operands, options);
    let call = call.map_err(|error| error.about(format_args!("{routine:?}")))?;
    if call.c.is_empty() && call.status.is_empty() {
        return Ok(());
    }
    let uses: Uses =
        operands.into_iter().flatten().map(|operand| operand.buffer as Arc<dyn Tracked>).collect();
    library::enqueue(&scope, stream, wait, move |attempt| enqueue(attempt, call.column_major(), &uses))
}

/// Temporary matrices for one call, and the copies that fill them before it.
#[derive(Default)]
struct Staging {
    uses: Vec<Arc<dyn Tracked>>,
    copies: Vec<[Matrix; 2]>,
}

impl Staging {
    fn allocate(&mut self, attempt: &mut Attempt, bytes: usize) -> Result<Arc<Buffer>> {
        let timeline = attempt.stream.timeline(attempt.scope)?;
        let buffer = Buffer::scratch(attempt.scope, timeline, bytes, &mut attempt.wait)?;
        self.uses.push(buffer.clone());
        Ok(buffer)
    }

    /// A packed copy of `from`. Only a change of layout can resolve a conjugation.
    fn copy(&mut self, attempt: &mut Attempt, from: Matrix, row_major: bool) -> Result<Matrix> {
        let to = from.packed(self.allocate(attempt, from.packed_bytes()?)?.address, row_major);
        self.copies.push([from, to]);
        Ok(to)
    }
}

#[inline]
fn enqueue(attempt: &mut Attempt, mut call: Call, uses: &[Arc<dyn Tracked>]) -> Result<()> {
    static VARIANTS: [[Variants; Number::COUNT]; Routine::COUNT] =
        [const { [const { Variants::new() }; Number::COUNT] }; Routine::COUNT];
    let variant = VARIANTS[call.routine as usize][call.input as usize].get(attempt.scope, call.traits());
    if variant.is_new() {
        attempt.slow()?;
    }
    let handle = Handle::of(attempt)?;
    let mut staging = Staging::default();
    while let Some(input) = call.inexpressible_input() {
        *input = staging.copy(attempt, *input, !input.row_major)?;
    }
    let systems = (call.routine == Routine::Solve)
        .then(|| solve::stage(attempt, &mut staging, &mut call))
        .transpose()?;
    let Staging { uses: mut all, copies } = staging;
    if !all.is_empty() {
        all.extend_from_slice(uses);
    }
    attempt.stream.submit(
        attempt.scope,
        Access::Shared,
        if all.is_empty() { uses } else { &all },
        move |_| {
            let session = handle.lock();
            let outcome = copies.iter().try_for_each(|&[from, to]| session.copy(call.input, from, to));
            let outcome = outcome.and_then(|()| match &systems {
                Some(systems) => session.solve(&call, systems),
                None => session.run(&call),
            });
            outcome.inspect(|()| variant.note_use())
        },
    )
}

impl Call {
    /// What cuBLAS is likely to choose a kernel by.
    fn traits(&self) -> u64 {
        let Self { a, b, c, options, .. } = self;
        let sizes = [a.rows, a.columns, c.columns, c.count].map(|size| u64::from(size.leading_zeros() / 2));
        let flags = [a.row_major, a.conjugated, b.row_major, b.conjugated, options.right, options.tf32]
            .map(u64::from);
        sizes.into_iter().chain(flags).fold(self.output as u64, |traits, next| traits << 6 ^ next)
    }
}
