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
mod temporaries;

use std::sync::Arc;

use crate::runtime::base::era::Era;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::library::{self, Attempt, KeptCall, Variants};
use crate::runtime::order::recording::Needs;
use crate::runtime::order::{Access, Recordable, Stream, Tracked, Usage, Uses, Using};
pub(super) use handle::{cublas, Handle, Session};
pub use matrix::Layout;
pub(super) use matrix::Matrix;
pub(super) use number::Number;
pub(super) use overlap::overlap;
pub use signature::Routine;
use temporaries::Temporaries;

/// A view of a buffer. A vector is a matrix of one column.
#[derive(Clone)]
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

#[derive(Clone)]
pub struct Request {
    pub routine: Routine,
    /// In the order of [`Call`].
    pub operands: [Option<Operand>; 4],
    pub options: Options,
}

impl Request {
    #[inline(always)]
    fn outputs(&self) -> impl Iterator<Item = &Operand> {
        self.operands[if self.routine == Routine::Swap { 0 } else { 2 }..].iter().flatten()
    }
}

/// A call with no temporary memory, which can be made again with other real parts in its factors.
pub struct Kept(KeptCall<Handle>, Call);

impl Kept {
    #[inline(always)]
    pub fn run(&mut self, alpha: f64, beta: f64) -> Option<Result<()>> {
        let Self(kept, call) = self;
        (call.options.alpha[0], call.options.beta[0]) = (alpha, beta);
        kept.run(|handle, on| Some(handle.try_lock(on)?.run(call)))
    }
}

/// Enqueues `request`, or records it. `keep` is as in [`Attempt`].
#[inline]
pub fn run(
    stream: &Arc<Stream>,
    request: &Request,
    keep: Option<Era>,
    wait: &mut Wait,
) -> Result<Option<Kept>> {
    // Small products are the calls whose overhead shows. Their own copy of the checks needs no table.
    let attempt = match request.routine {
        Routine::Gemm => |attempt: &mut Attempt, request: &Request| enqueue(attempt, Routine::Gemm, request),
        _ => |attempt: &mut Attempt, request: &Request| enqueue(attempt, request.routine, request),
    };
    library::enqueue(stream, request, attempt, keep, wait)
}

#[inline(always)]
fn enqueue(attempt: &mut Attempt, routine: Routine, request: &Request) -> Result<Option<Kept>> {
    static VARIANTS: [[Variants; Number::COUNT]; Routine::COUNT] =
        [const { [const { Variants::new() }; Number::COUNT] }; Routine::COUNT];
    let mut call = match signature::check(attempt.scope, routine, request) {
        Ok(call) if call.c.is_empty() && call.status.is_empty() => return Ok(None),
        Ok(call) => call.column_major(),
        Err(error) => return Err(error.about(format_args!("{:?}", request.routine))),
    };
    request.outputs().try_for_each(|operand| operand.buffer.usage().check_writable())?;
    let variant = VARIANTS[call.routine as usize][call.input as usize].get(attempt.scope, call.traits());
    if variant.is_new() {
        attempt.wait.allow_slow()?;
    }
    let handle = Handle::of(attempt)?;
    let mut temporaries = Temporaries::default();
    temporaries.prepare(attempt, &mut call)?;
    let memory = std::mem::take(&mut temporaries.memory);
    let is_plain = memory.is_empty() && call.routine != Routine::Solve;
    let means = attempt.keep.filter(|_| is_plain).map(|_| Arc::downgrade(&handle));
    let uses = || CallUses(request, Using(Access::Shared, &memory));
    attempt.stream.submit(attempt.scope, uses(), move |on| {
        temporaries.run(&handle.lock(on), &call).map(|()| variant.note_use())
    })?;
    Ok(means.and_then(|means| KeptCall::of(attempt, means, uses())).map(|kept| Kept(kept, call)))
}

/// A request's operands, and its temporary memory.
struct CallUses<'a>(&'a Request, Using<'a>);

impl Uses for CallUses<'_> {
    #[inline(always)]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.0
            .operands
            .iter()
            .flatten()
            .try_for_each(|operand| visit(operand.buffer.usage(), Access::Shared))?;
        self.1.each(visit)
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.0.outputs().for_each(|operand| visit(operand.buffer.usage()));
    }
}

impl Recordable for CallUses<'_> {
    fn add_to(&self, needs: &mut Needs) {
        self.0
            .operands
            .iter()
            .flatten()
            .for_each(|operand| needs.add_use(operand.buffer.clone(), Access::Shared));
        self.0.outputs().for_each(|operand| needs.add_write(operand.buffer.clone()));
        self.1.add_to(needs);
    }
}

impl Call {
    /// What cuBLAS is likely to choose a kernel by.
    #[inline(always)]
    fn traits(&self) -> u64 {
        let Self { a, b, c, options, .. } = self;
        let class = |size: i64| u64::from(size.leading_zeros() / 2);
        let sizes = class(a.rows) << 18 | class(a.columns) << 12 | class(c.columns) << 6 | class(c.count);
        let flags = [a.row_major, a.conjugated, b.row_major, b.conjugated, options.right, options.tf32];
        flags.into_iter().fold(sizes << 3 | self.output as u64, |traits, flag| traits << 1 | u64::from(flag))
    }
}
