//! The host's copy of the variables that no kernel writes, with the changes that the device has yet to get.
//!
//! It knows only bytes that the host has set. So a value that has not changed is skipped, and changes that lie near
//! each other go in one copy, but nothing is ever written that the host has not set.

use std::ops::Range;

use smallvec::SmallVec;

/// The largest change that is kept for later. The driver puts a copy of this size into its command buffer.
pub const MOST_BYTES: usize = 512;
/// Two changes are joined if no more than this lies between them. A copy of its own would cost more.
const MOST_BRIDGED: usize = 128;
/// More separate changes than this are to be sent at once.
const MOST_CHANGES: usize = 32;
/// No variable is aligned to more than this without a reason of its own.
const ALIGNMENT: usize = 16;
/// The driver writes one word faster than it copies it.
pub const WORD: usize = 4;

/// A variable that only the host writes.
pub struct Home {
    pub variable: usize,
    pub address: u64,
    pub bytes: usize,
    /// Whether it is in the one allocation that holds a module's constants.
    pub is_in_bank: bool,
}

#[derive(Default)]
pub struct Gathered {
    /// By variable: where it starts in `bytes`, which is congruent to its address.
    starts: Vec<Option<usize>>,
    /// Each stretch that one copy may span: where it starts in `bytes`, and its address. An unknown byte parts them.
    stretches: Vec<(usize, u64)>,
    bytes: Vec<u8>,
    known: Vec<bool>,
    /// In order, and apart. All their bytes are known.
    changes: SmallVec<[Range<usize>; 4]>,
}

impl Gathered {
    /// With `gaps_are_padding`, the bank holds nothing but `homes`.
    pub fn new(mut homes: Vec<Home>, gaps_are_padding: bool) -> Self {
        let mut this = Self::default();
        this.starts.resize(homes.iter().map(|home| home.variable + 1).max().unwrap_or(0), None);
        homes.sort_by_key(|home| home.address);
        let mut bank_end = None;
        for Home { variable, address, bytes, is_in_bank } in homes {
            let gap = bank_end.filter(|_| is_in_bank).and_then(|end| address.checked_sub(end));
            match gap.filter(|&gap| gap == 0 || (gaps_are_padding && gap < ALIGNMENT as u64)) {
                Some(gap) => this.known.resize(this.known.len() + gap as usize, true),
                None => {
                    let start = (this.known.len() + WORD).next_multiple_of(WORD) + address as usize % WORD;
                    this.known.resize(start, false);
                    this.stretches.push((start, address));
                }
            }
            this.starts[variable] = Some(this.known.len());
            this.known.resize(this.known.len() + bytes, false);
            bank_end = is_in_bank.then_some(address + bytes as u64);
        }
        this.bytes.resize(this.known.len(), 0);
        this
    }

    /// The place of a part of a variable, if it is one of these.
    #[inline]
    pub fn place(&self, variable: usize, offset: usize, bytes: usize) -> Option<Range<usize>> {
        self.starts.get(variable)?.map(|start| start + offset..start + offset + bytes)
    }

    #[inline]
    fn knows(&self, place: Range<usize>) -> bool {
        self.known.get(place).is_some_and(|known| known.iter().fold(true, |all, &byte| all & byte))
    }

    /// Whether the device has `value` there, or will have it.
    #[inline]
    pub fn holds(&self, place: Range<usize>, value: &[u8]) -> bool {
        let held = self.bytes[place.clone()].iter().zip(&self.known[place]).zip(value);
        held.fold(true, |all, ((byte, &is_known), new)| all & is_known & (byte == new))
    }

    #[inline]
    pub fn is_sent(&self) -> bool {
        self.changes.is_empty()
    }

    /// Whether [`Self::change`] takes a value of this size.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes <= MOST_BYTES && self.changes.len() < MOST_CHANGES
    }

    /// Keeps what differs in `value`, to be sent.
    pub fn change(&mut self, place: Range<usize>, value: &[u8]) {
        let (bytes, known) = (&self.bytes[place.clone()], &self.known[place.clone()]);
        let differences =
            || bytes.iter().zip(known).zip(value).map(|((old, known), new)| !known || old != new);
        let (Some(first), Some(last)) = (differences().position(|it| it), differences().rposition(|it| it))
        else {
            return;
        };
        let (first, last) = (place.start + first, place.start + last);
        self.note_sent(place, value);
        let words = first / WORD * WORD..(last + 1).next_multiple_of(WORD);
        let mut changed = if self.knows(words.clone()) { words } else { first..last + 1 };

        // Most programs set their variables in order.
        match self.changes.last_mut() {
            None => return self.changes.push(changed),
            Some(last) if last.end == changed.start => return last.end = changed.end,
            Some(_) => {}
        }
        let mut at = self.changes.partition_point(|other| other.start < changed.start);
        if at > 0 && self.joins(&self.changes[at - 1], &changed) {
            at -= 1;
        }
        while self.changes.get(at).is_some_and(|other| self.joins(other, &changed)) {
            let other = self.changes.remove(at);
            changed = other.start.min(changed.start)..other.end.max(changed.end);
        }
        self.changes.insert(at, changed);
    }

    fn joins(&self, one: &Range<usize>, other: &Range<usize>) -> bool {
        let between = one.end.min(other.end)..one.start.max(other.start);
        between.is_empty() || (between.len() <= MOST_BRIDGED && self.knows(between))
    }

    /// Before a write that goes round this, and may end halfway. All changes must have been sent.
    pub fn forget(&mut self, place: Range<usize>) {
        debug_assert!(self.is_sent());
        self.known[place].fill(false);
    }

    /// After such a write.
    pub fn note_sent(&mut self, place: Range<usize>, value: &[u8]) {
        self.bytes[place.clone()].copy_from_slice(value);
        self.known[place].fill(true);
    }

    /// Has `write` put each change at its address. Those from a failure on stay.
    pub fn send<E>(&mut self, mut write: impl FnMut(u64, &[u8]) -> Result<(), E>) -> Result<(), E> {
        while let Some(changed) = self.changes.last() {
            let (start, address) =
                self.stretches[self.stretches.partition_point(|it| it.0 <= changed.start) - 1];
            let first = address + (changed.start - start) as u64;
            let mut pieces =
                self.bytes[changed.clone()].chunks(MOST_BYTES).zip((first..).step_by(MOST_BYTES));
            pieces.try_for_each(|(piece, address)| write(address, piece))?;
            self.changes.pop();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::{Gathered, Home};

    const UNSET: u8 = 0xee;

    fn bank(sizes_and_gaps: &[(usize, u64)]) -> Vec<Home> {
        let mut end = 0;
        let home = |(variable, &(bytes, gap)): (usize, &(usize, u64))| {
            end += gap + bytes as u64;
            Home { variable, address: end - bytes as u64, bytes, is_in_bank: true }
        };
        sizes_and_gaps.iter().enumerate().map(home).collect()
    }

    fn copies(gathered: &mut Gathered) -> Vec<(u64, usize)> {
        let mut copies = Vec::new();
        let note = |address, bytes: &[u8]| {
            copies.push((address, bytes.len()));
            Ok::<_, ()>(())
        };
        gathered.send(note).map(|()| copies).unwrap()
    }

    #[test]
    fn neighbours_go_in_one_copy_and_only_what_changed_goes_again() {
        let sizes = [(4, 0), (8, 4), (16, 0)];
        let mut gathered = Gathered::new(bank(&sizes), true);
        let mut set = |values: [&[u8]; 3]| {
            for (variable, value) in values.into_iter().enumerate().rev() {
                gathered.change(gathered.place(variable, 0, value.len()).unwrap(), value);
            }
            copies(&mut gathered)
        };
        assert_eq!(set([&[0; 4], &[0; 8], &[0; 16]]), [(0, 32)]);
        assert_eq!(set([&[0; 4], &[0; 8], &[0; 16]]), []);
        assert_eq!(set([&[0; 4], &[0, 0, 0, 0, 0, 1, 0, 0], &[0; 16]]), [(12, 4)]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_device_gets_what_was_set_and_nothing_else(
            layout in vec((1..40usize, prop_oneof![Just(0), 0..24u64]), 1..8),
            gaps_are_padding: bool,
            steps in vec((0..8usize, 0..40usize, vec(0..3u8, 1..40), 0..6u8), 0..40),
        ) {
            let homes = bank(&layout);
            let (mut expected, mut device) = ([UNSET; 512], [UNSET; 512]);
            let mut gathered = Gathered::new(bank(&layout), gaps_are_padding);
            let is_padding = |at: usize| {
                let next = homes.iter().position(|home| home.address as usize + home.bytes > at);
                gaps_are_padding && next.is_some_and(|it| at < homes[it].address as usize && it > 0 && layout[it].1 < 16)
            };
            for (variable, offset, value, action) in steps {
                let Home { variable, address, bytes, .. } = homes[variable % homes.len()];
                let value = &value[..value.len().min(bytes - offset % bytes)];
                let place = gathered.place(variable, offset % bytes, value.len()).unwrap();
                let target = &mut expected[address as usize + offset % bytes..][..value.len()];
                prop_assert_eq!(gathered.holds(place.clone(), value), target == value);
                target.copy_from_slice(value);
                gathered.change(place, value);

                // Either nothing is sent, or one copy before a failure, or all.
                let mut left = [0, 0, 0, 1, 99, 99][usize::from(action)];
                let sent = gathered.send(|address, bytes| {
                    left = u32::checked_sub(left, 1).ok_or(())?;
                    device[address as usize..][..bytes.len()].copy_from_slice(bytes);
                    Ok::<_, ()>(())
                });
                prop_assert!(sent.is_err() || (0..512).all(|at| device[at] == expected[at] || is_padding(at)));
            }
        }
    }
}
