//! The bytes of a variable that the host has set.

use std::collections::BTreeMap;

/// Runs of bytes by their offset. No two overlap, so it takes about as much memory as has been set.
#[derive(Clone, Default)]
pub struct Runs(BTreeMap<usize, Vec<u8>>);

impl Runs {
    pub fn write(&mut self, mut offset: usize, mut bytes: &[u8]) {
        // A loop writes the same bytes again and again.
        if let Some(same) = self.0.get_mut(&offset).and_then(|run| run.get_mut(..bytes.len())) {
            return same.copy_from_slice(bytes);
        }
        while !bytes.is_empty() {
            let next = self.0.range(offset + 1..).next().map_or(usize::MAX, |(&start, _)| start);
            let (part, rest) = bytes.split_at(bytes.len().min(next - offset));
            match self.0.range_mut(..=offset).next_back().filter(|(&start, run)| start + run.len() >= offset)
            {
                Some((&start, run)) => {
                    let (over, beyond) = part.split_at(part.len().min(start + run.len() - offset));
                    run[offset - start..][..over.len()].copy_from_slice(over);
                    run.extend_from_slice(beyond);
                }
                None => _ = self.0.insert(offset, part.to_vec()),
            }
            (offset, bytes) = (offset + part.len(), rest);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.0.iter().map(|(&offset, run)| (offset, &run[..]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::Runs;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn each_byte_is_held_once_with_its_last_value(writes in vec((0..64usize, vec(any::<u8>(), 0..24)), 0..16)) {
            let (mut runs, mut expected, mut actual) = (Runs::default(), [None; 88], [None; 88]);
            for (offset, bytes) in &writes {
                runs.write(*offset, bytes);
                bytes.iter().enumerate().for_each(|(at, &byte)| expected[offset + at] = Some(byte));
            }
            for (offset, run) in runs.iter() {
                for (at, &byte) in run.iter().enumerate() {
                    prop_assert_eq!(actual[offset + at].replace(byte), None);
                }
            }
            prop_assert_eq!(actual, expected);
        }
    }
}
