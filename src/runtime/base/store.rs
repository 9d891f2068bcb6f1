//! The one kind of store for idle objects that are dear to make.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

/// Values by key, and by age within a key. Past its bounds it drops the oldest, and a value's `Drop` releases it.
pub struct Store<K, V, const MOST: usize> {
    entries: VecDeque<Entry<K, V>>,
    /// Each entry's age and key, oldest first.
    ages: VecDeque<(u64, K)>,
    next_age: u64,
    bytes: usize,
}

struct Entry<K, V> {
    key: K,
    age: u64,
    bytes: usize,
    value: V,
}

impl<K, V, const MOST: usize> Default for Store<K, V, MOST> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), ages: VecDeque::new(), next_age: 0, bytes: 0 }
    }
}

impl<K: Ord + Copy, V, const MOST: usize> Store<K, V, MOST> {
    pub fn put(&mut self, key: K, value: V) {
        self.put_weighed(key, value, 0, 0);
    }

    /// Keeps a value of `bytes`, in a store of at most `most_bytes`. One that can never fit pushes no other out.
    #[inline]
    pub fn put_weighed(&mut self, key: K, value: V, bytes: usize, most_bytes: usize) {
        if bytes > most_bytes {
            return;
        }
        let at = self.entries.partition_point(|entry| entry.key <= key);
        self.entries.insert(at, Entry { key, age: self.next_age, bytes, value });
        self.ages.push_back((self.next_age, key));
        self.next_age += 1;
        self.bytes += bytes;
        while self.entries.len() > MOST || self.bytes > most_bytes {
            let oldest = self.ages[0].1;
            self.remove(self.entries.partition_point(|entry| entry.key < oldest));
        }
    }

    /// The values under `keys`, by key and then oldest first, each with its place for [`Self::remove`].
    #[inline]
    pub fn within(&self, keys: RangeInclusive<&K>) -> impl DoubleEndedIterator<Item = (usize, &V)> {
        let start = self.entries.partition_point(|entry| entry.key < **keys.start());
        let end = self.entries.partition_point(|entry| entry.key <= **keys.end());
        (start..end).map(|at| (at, &self.entries[at].value))
    }

    /// The values under `key`, in the manner of [`Self::within`].
    pub fn under(&self, key: &K) -> impl DoubleEndedIterator<Item = (usize, &V)> {
        self.within(key..=key)
    }

    #[inline]
    pub fn remove(&mut self, at: usize) -> Option<V> {
        let entry = self.entries.remove(at)?;
        self.ages.remove(self.ages.partition_point(|&(age, _)| age < entry.age));
        self.bytes -= entry.bytes;
        Some(entry.value)
    }

    /// Takes the newest value under `key`.
    pub fn take(&mut self, key: &K) -> Option<V> {
        let (at, _) = self.under(key).next_back()?;
        self.remove(at)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

#[cfg(test)]
mod tests {
    use super::Store;

    fn values<const MOST: usize>(store: &Store<u8, char, MOST>) -> String {
        store.within(&0..=&9).map(|(_, value)| value).collect()
    }

    #[test]
    fn values_are_by_key_then_by_age_and_the_oldest_of_all_goes_first() {
        let mut store = Store::<_, _, 4>::default();
        [(5, 'a'), (2, 'b'), (5, 'c'), (2, 'd')].into_iter().for_each(|(key, value)| store.put(key, value));
        assert_eq!(values(&store), "bdac");
        store.put(3, 'e');
        assert_eq!(values(&store), "bdec");
        assert_eq!((store.take(&2), store.take(&4)), (Some('d'), None));
    }

    #[test]
    fn bytes_are_bounded_and_a_value_that_never_fits_pushes_no_other_out() {
        let mut store = Store::<_, _, 9>::default();
        for (value, bytes, expected) in
            [('a', 4, "a"), ('b', 4, "ab"), ('c', 11, "ab"), ('d', 2, "abd"), ('e', 7, "de")]
        {
            store.put_weighed(0, value, bytes, 10);
            assert_eq!(values(&store), expected);
        }
    }
}
