//! Registers as rows of 32 lanes, and the loops that compute over them.

use std::sync::Arc;

use crate::code::Action;
use crate::context::Context;

pub const LANES: usize = 32;

/// One register of every thread in a warp. The bits above a value's type mean nothing, so whoever
/// reads a value extends it. A predicate is the lowest bit.
pub type Row = [u64; LANES];

/// A register's index in its function's frame.
pub type RowIndex = usize;

#[derive(Clone, Debug)]
pub enum Source {
    Register(RowIndex),
    Constant(Arc<Row>),
}

/// The lanes whose bits are set, lowest first.
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.wrapping_sub(1);
        (lane < LANES).then_some(lane)
    })
}

/// The lanes in which a predicate holds.
#[inline]
pub fn truths(row: &Row) -> u32 {
    let mut mask = 0;
    for (index, chunk) in row.as_chunks::<8>().0.iter().enumerate() {
        let byte = chunk.iter().enumerate().fold(0, |byte, (bit, value)| byte | (value & 1) << bit);
        mask |= (byte as u32) << (index * 8);
    }
    mask
}

/// A function from one lane's operands to its result.
pub trait Formula<const N: usize>: Fn([u64; N]) -> u64 + Send + Sync + 'static {}

impl<const N: usize, F: Fn([u64; N]) -> u64 + Send + Sync + 'static> Formula<N> for F {}

/// Computes all 32 lanes with vector instructions, and keeps the active ones. Each use compiles to
/// loops of its own, so it is for the common, branch-free formulas.
pub fn vectorized<const N: usize>(
    target: RowIndex,
    sources: [Source; N],
    formula: impl Formula<N>,
) -> Action {
    #[inline(always)]
    fn apply<const N: usize>(
        cx: &mut Context,
        target: RowIndex,
        sources: &[Source; N],
        formula: &impl Formula<N>,
    ) {
        let mut rows = [&[0; LANES]; N];
        for (row, source) in rows.iter_mut().zip(sources) {
            *row = cx.read(source);
        }
        let mut result = [0; LANES];
        for (lane, result) in result.iter_mut().enumerate() {
            let mut operands = [0; N];
            for (operand, row) in operands.iter_mut().zip(&rows) {
                *operand = row[lane];
            }
            *result = formula(operands);
        }
        cx.write(target, &result);
    }

    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn wide<const N: usize>(
            cx: &mut Context,
            target: RowIndex,
            sources: &[Source; N],
            formula: &impl Formula<N>,
        ) {
            apply(cx, target, sources, formula);
        }
        // SAFETY: the processor has both features.
        return Action::pure(move |cx| unsafe { wide(cx, target, &sources, &formula) });
    }
    Action::pure(move |cx| apply(cx, target, &sources, &formula))
}

/// Computes the active lanes one by one.
pub fn scalar<const N: usize>(
    target: RowIndex,
    sources: [Source; N],
    formula: Box<dyn Formula<N>>,
) -> Action {
    Action::pure(move |cx| {
        for lane in lanes(cx.mask) {
            cx.rows[target][lane] = formula(std::array::from_fn(|index| cx.read(&sources[index])[lane]));
        }
    })
}
