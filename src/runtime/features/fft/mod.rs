//! Fourier transforms of packed, row-major signals. Neither direction scales.

mod plan;

use std::sync::Arc;

use mooring_compiler::Scalar;
use mooring_driver::fft::sys::cufftType::{self, *};
use smallvec::SmallVec;

use crate::runtime::base::element::Element;
use crate::runtime::base::era::Era;
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Context;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::library::{self, Attempt, KeptCall};
use crate::runtime::memory::transfer::{copy_bytes, Linear};
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Stream, Tracked, Writing};
use plan::{Plan, Transform};

/// The signals of one call. For a real transform these are the real side's sizes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    /// Depth, height and width. The width is contiguous.
    pub sizes: [u64; 3],
    pub count: u64,
}

/// Elements of a buffer.
#[derive(Clone)]
pub struct Signals {
    pub buffer: Arc<Buffer>,
    pub offset: u64,
    pub length: u64,
}

#[derive(Clone)]
pub struct Request {
    pub shape: Shape,
    pub inverse: bool,
    pub input: Signals,
    pub output: Signals,
}

/// A transform with no temporary memory, which can be made again.
pub struct Kept(KeptCall<Plan>, Transform);

impl Kept {
    #[inline(always)]
    pub fn run(&self) -> Option<Result<()>> {
        // SAFETY: its buffers are noted in the epoch that is held, and it needs no work area.
        self.0.run(|plan, on| Some(unsafe { plan.execute(plan.turn.try_lock()?, on, self.1) }))
    }
}

/// Enqueues a transform, or records it. The element types say which kind it is. `keep` is as in [`Attempt`].
pub fn run(
    stream: &Arc<Stream>,
    request: &Request,
    keep: Option<Era>,
    wait: &mut Wait,
) -> Result<Option<Kept>> {
    library::enqueue(stream, request, enqueue, keep, wait)
}

fn check(context: &Context, request: &Request) -> Result<(cufftType, Linear, Linear)> {
    let Request { shape, inverse, input, output } = request.clone();
    let (from, to) = (input.buffer.element, output.buffer.element);
    let kinds = match (from.scalar, to.scalar) {
        (Some(Scalar::F32), Some(Scalar::F32)) => Some([CUFFT_C2C, CUFFT_R2C, CUFFT_C2R]),
        (Some(Scalar::F64), Some(Scalar::F64)) => Some([CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D]),
        _ => None,
    };
    let which = match (from.lanes, to.lanes, inverse) {
        (2, 2, _) => Some(0),
        (1, 2, false) => Some(1),
        (2, 1, true) => Some(2),
        _ => None,
    };
    let kind = kinds.zip(which).map(|(kinds, which)| kinds[which]).ok_or_else(|| {
        let real = if inverse { "complex to real" } else { "real to complex" };
        Error::argument(format!(
            "expected complex to complex or {real}, in float or in double, got {from} to {to}."
        ))
    })?;

    let Shape { sizes: [depth, height, width], count } = shape;
    let side = |name: &str, Signals { buffer, offset, length }: Signals| {
        let Element { lanes, size, .. } = buffer.element;
        let halved = lanes == 2 && from != to && width > 0;
        let row = if halved { width / 2 + 1 } else { width };
        let needed = [depth, height, count].into_iter().fold(row, u64::saturating_mul);
        require!(
            length == needed,
            "{name}: the shape needs {count} of {row} x {height} x {depth}, which is {needed} elements, got {length}."
        );
        buffer.usage().check(context).map_err(|error| error.about(name))?;
        let range = buffer.range(offset.saturating_mul(size as u64), length.saturating_mul(size as u64));
        let range = range.map_err(|error| error.about(name))?;
        require!(
            range.address.is_multiple_of(size as u64),
            "{name}: expected an address aligned to {size} bytes, got {:#x}.",
            range.address
        );
        Ok(range)
    };
    let (input, output) = (side("input", input)?, side("output", output)?);
    output.storage.usage().check_writable()?;
    let apart = input.address + input.bytes as u64 <= output.address
        || output.address + output.bytes as u64 <= input.address;
    require!(
        apart || (from == to && input.address == output.address),
        "the output overlaps the input. Only a complex transform of the very same elements works in place."
    );
    Ok((kind, input, output))
}

fn enqueue(attempt: &mut Attempt, request: &Request) -> Result<Option<Kept>> {
    let inverse = request.inverse;
    let checked = check(attempt.scope, request);
    let (kind, input, output) =
        checked.map_err(|error| error.about(if inverse { "Inverse" } else { "Forward" }))?;
    if input.bytes == 0 {
        return Ok(None);
    }
    let key = (request.shape, kind);
    let (plan, variant) = (Plan::of(attempt, key)?, plan::variant(attempt.scope, key, inverse));
    if variant.is_new() {
        attempt.wait.allow_slow()?;
    }
    let on = attempt.on()?;
    let mut uses: SmallVec<[Arc<dyn Tracked>; 6]> =
        [output.storage.clone(), input.storage.clone()].into_iter().collect();
    uses.push(plan.clone());
    let mut scratch = |bytes| {
        let buffer = Allocation::scratch(on, bytes, &mut attempt.wait)?;
        uses.push(buffer.clone());
        Ok(buffer.address)
    };
    // cuFFT overwrites the input of a transform to real, and wants real data aligned as complex data is.
    let alignment = if matches!(key.1, CUFFT_C2C | CUFFT_R2C | CUFFT_C2R) { 8 } else { 16 };
    let mut stand_in = |side: &Linear, spoiled: bool| -> Result<u64> {
        if spoiled || !side.address.is_multiple_of(alignment) {
            scratch(side.bytes)
        } else {
            Ok(side.address)
        }
    };
    let (from, to) = (stand_in(&input, matches!(key.1, CUFFT_C2R | CUFFT_Z2D))?, stand_in(&output, false)?);
    let work = if plan.work_bytes > 0 { scratch(plan.work_bytes)? } else { 0 };
    let transform = Transform { work, from, to, inverse };
    let is_plain = (work, from, to) == (0, input.address, output.address);
    let means = attempt.keep.filter(|_| is_plain).map(|_| Arc::downgrade(&plan));

    attempt.stream.submit(on.scope, Writing::shared(&uses, 1), move |on| {
        // SAFETY: each address has the bytes that the plan's shape needs, in a buffer of `uses`.
        unsafe {
            copy_bytes(on, from, input.address, input.bytes)?;
            plan.execute(plan.turn.lock(), on, transform)?;
            variant.note_use();
            copy_bytes(on, output.address, to, output.bytes)
        }
    })?;
    let kept = means.and_then(|means| KeptCall::of(attempt, means, Writing::shared(&uses, 1)));
    Ok(kept.map(|kept| Kept(kept, transform)))
}
