//! The arithmetic of a transform. It is done in double precision for every type, and is not scaled.

use rustfft::num_complex::Complex64;
use rustfft::{FftDirection, FftPlanner};

/// Transforms each packed array of `sizes` in `values`. The last size is the contiguous one.
pub(crate) fn transform(values: &mut [Complex64], sizes: &[usize], direction: FftDirection) {
    let (mut planner, mut step) = (FftPlanner::new(), 1);
    for &size in sizes.iter().rev() {
        let (fft, mut lines) = (planner.plan_fft(size, direction), vec![Complex64::ZERO; size * step]);
        for block in values.chunks_mut(size * step) {
            let place = |at: usize| at % size * step + at / size;
            lines.iter_mut().enumerate().for_each(|(at, value)| *value = block[place(at)]);
            fft.process(&mut lines);
            lines.iter().enumerate().for_each(|(at, &value)| block[place(at)] = value);
        }
        step *= size;
    }
}

/// Keeps the first `width / 2 + 1` values of each row: the rest of a real signal's spectrum mirrors them.
pub(crate) fn halve(values: &[Complex64], width: usize) -> Vec<Complex64> {
    values.chunks(width).flat_map(|row| &row[..width / 2 + 1]).copied().collect()
}

/// The whole spectra of which `half` is what [`halve`] keeps.
pub(crate) fn complete(half: &[Complex64], sizes: &[usize]) -> Vec<Complex64> {
    let (width, outer) = (sizes[sizes.len() - 1], &sizes[..sizes.len() - 1]);
    let kept = width / 2 + 1;
    let mut whole = Vec::with_capacity(half.len() / kept * width);
    for (row, values) in half.chunks(kept).enumerate() {
        let (mut mirror, mut step) = (row, 1);
        for &size in outer.iter().rev() {
            let index = row / step % size;
            mirror = mirror - index * step + (size - index) % size * step;
            step *= size;
        }
        whole.extend_from_slice(values);
        whole.extend((kept..width).map(|x| half[mirror * kept + width - x].conj()));
    }
    whole
}
