//! The process's cache. It outlives instances and their domains, and drops the least recently used.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::Key;
use crate::Image;

static CACHE: Mutex<Cache> = Mutex::new(Cache::new(256 << 20));
static TURNS: [Mutex<()>; 256] = [const { Mutex::new(()) }; 256];

pub fn get(key: &Key) -> Option<Arc<Image>> {
    CACHE.lock().get(key)
}

pub fn insert(key: Key, image: Image) -> Arc<Image> {
    let image = Arc::new(image);
    CACHE.lock().insert(key, image.clone());
    image
}

/// Makes threads that want the same code compile it once.
pub fn turn(key: &Key) -> MutexGuard<'static, ()> {
    TURNS[usize::from(key[0])].lock()
}

struct Cache {
    /// Each image, with the time of its last use.
    entries: BTreeMap<Key, (Arc<Image>, u64)>,
    /// The same keys, by that time.
    by_use: BTreeMap<u64, Key>,
    clock: u64,
    bytes: usize,
    most_bytes: usize,
}

impl Cache {
    const fn new(most_bytes: usize) -> Self {
        Self { entries: BTreeMap::new(), by_use: BTreeMap::new(), clock: 0, bytes: 0, most_bytes }
    }

    fn get(&mut self, key: &Key) -> Option<Arc<Image>> {
        let (image, used) = self.entries.get_mut(key)?;
        self.clock += 1;
        self.by_use.remove(&std::mem::replace(used, self.clock));
        self.by_use.insert(self.clock, *key);
        Some(image.clone())
    }

    /// The newest entry stays whatever its size, so that a caller who waited for it finds it.
    fn insert(&mut self, key: Key, image: Arc<Image>) {
        self.remove(&key);
        self.bytes += image.held_bytes();
        while let Some((_, &oldest)) = self.by_use.first_key_value().filter(|_| self.bytes > self.most_bytes)
        {
            self.remove(&oldest);
        }
        self.clock += 1;
        self.entries.insert(key, (image, self.clock));
        self.by_use.insert(self.clock, key);
    }

    fn remove(&mut self, key: &Key) {
        if let Some((image, used)) = self.entries.remove(key) {
            self.by_use.remove(&used);
            self.bytes -= image.held_bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_when_the_bound_is_passed() {
        let mut cache = Cache::new(100 << 20);
        let add = |cache: &mut Cache, key, size: usize| {
            cache.insert([key; 32], Arc::new(Image { code: vec![0; size << 20], ..Image::default() }));
            cache.entries.keys().map(|key| key[0]).collect::<Vec<_>>()
        };
        for key in [1, 2, 3, 3] {
            add(&mut cache, key, 30);
        }
        cache.get(&[1; 32]);
        assert_eq!(add(&mut cache, 4, 10), [1, 3, 4]);
        assert_eq!(add(&mut cache, 5, 85), [4, 5]);
        assert_eq!(add(&mut cache, 6, 101), [6]);
    }
}
