//! Whether two strided views share a byte. Two blocks of one matrix interleave without doing so.

use smallvec::SmallVec;

use super::matrix::Matrix;

/// The search gives up after this many steps, and then reports an overlap. Only views with several
/// unrelated strides get near it.
const MOST_STEPS: u32 = 1 << 20;

/// A distance in bytes, and the most times that it can be taken.
type Term = (u64, u64);

fn reach(terms: &[Term]) -> u64 {
    terms.iter().map(|(distance, most)| distance * most).sum()
}

fn terms(matrix: &Matrix) -> [Term; 4] {
    let [length, lines, batch] = matrix.axes().map(|(distance, places)| (distance, places - 1));
    [(1, matrix.size as u64 - 1), length, lines, batch]
}

/// A byte is in both views when some steps forward from the start of one and some steps back from the end of
/// the other add up to the distance between those two.
pub fn overlap(first: &Matrix, second: &Matrix) -> bool {
    if first.is_empty() || second.is_empty() {
        return false;
    }
    let (forward, back) = (terms(first), terms(second));
    let last = second.address + reach(&back);
    if last < first.address || first.address + reach(&forward) < second.address {
        return false;
    }
    let mut all: SmallVec<[Term; 8]> =
        forward.into_iter().chain(back).filter(|term| term.0 * term.1 > 0).collect();
    all.sort_unstable();
    // A distance that smaller steps of one size already bridge only lets those steps go further.
    all.dedup_by(|larger, smaller| {
        let bridged = larger.0.is_multiple_of(smaller.0) && larger.0 / smaller.0 <= smaller.1 + 1;
        if bridged {
            smaller.1 += larger.0 / smaller.0 * larger.1;
        }
        bridged
    });
    can_add_up(&all, last - first.address, &mut { MOST_STEPS })
}

fn can_add_up(terms: &[Term], total: u64, steps: &mut u32) -> bool {
    let Some((&(distance, most), smaller)) = terms.split_last() else { return total == 0 };
    // What the smallest term must make up is fixed, modulo the divisor that all the others share.
    let divisor = terms[1..].iter().fold(0, |divisor, term| greatest_divisor(divisor, term.0));
    if divisor > 0 && total % divisor > reach(&terms[..1]) {
        return false;
    }
    let least = total.saturating_sub(reach(smaller)).div_ceil(distance);
    (least..=most.min(total / distance)).any(|times| {
        *steps = steps.saturating_sub(1);
        *steps == 0 || can_add_up(smaller, total - times * distance, steps)
    })
}

fn greatest_divisor(a: u64, b: u64) -> u64 {
    if b == 0 {
        a
    } else {
        greatest_divisor(b, a % b)
    }
}

/// Whether the matrices of a batch keep apart: each direction must step over all the shorter ones.
pub fn is_apart(batch: Matrix) -> bool {
    if batch.is_empty() {
        return true;
    }
    let mut terms = terms(&batch);
    terms.sort_unstable();
    (0..terms.len()).all(|at| terms[at].1 == 0 || terms[at].0 > reach(&terms[..at]))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn views() -> impl Strategy<Value = Matrix> {
        (0..40u64, 1..3u32, 1..5i64, 1..4i64, 0..9i64, 1..4i64, 0..30i64).prop_map(
            |(offset, width, rows, columns, gap, count, step)| {
                let (size, leading) = (2i64.pow(width), columns + gap);
                let address = offset * size as u64;
                Matrix {
                    address,
                    size,
                    rows,
                    columns,
                    leading,
                    count,
                    step,
                    row_major: true,
                    conjugated: false,
                }
            },
        )
    }

    fn bytes(view: &Matrix) -> Vec<u64> {
        let rows =
            (0..view.count).flat_map(|m| (0..view.rows).map(move |r| m * view.step + r * view.leading));
        rows.flat_map(|row| row * view.size..(row + view.columns) * view.size)
            .map(|at| view.address + at as u64)
            .collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(5), ..ProptestConfig::default() })]

        #[test]
        fn views_overlap_exactly_when_they_share_a_byte(first in views(), second in views()) {
            let taken = BTreeSet::from_iter(bytes(&first));
            prop_assert_eq!(overlap(&first, &second), bytes(&second).iter().any(|byte| taken.contains(byte)));
            prop_assert!(!is_apart(first) || taken.len() == bytes(&first).len());
        }
    }

    #[test]
    fn huge_interleaved_vectors_are_told_apart() {
        let vector = |address, leading| Matrix {
            address,
            size: 4,
            rows: 1 << 32,
            columns: 1,
            leading,
            count: 1,
            row_major: true,
            ..Matrix::default()
        };
        assert!(!overlap(&vector(0, 4), &vector(4, 6)));
        assert!(overlap(&vector(0, 4), &vector(8, 6)));
    }
}
