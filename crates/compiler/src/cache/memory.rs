//! The process's cache. It outlives instances and their domains, and drops the least recently used.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::Key;
use crate::Image;

static CACHE: Mutex<Cache> = Mutex::new(Cache::new(1024, 256 << 20));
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
    clock: u64,
    most_entries: usize,
    most_bytes: usize,
}

impl Cache {
    const fn new(most_entries: usize, most_bytes: usize) -> Self {
        Self { entries: BTreeMap::new(), clock: 0, most_entries, most_bytes }
    }

    fn get(&mut self, key: &Key) -> Option<Arc<Image>> {
        let (image, used) = self.entries.get_mut(key)?;
        self.clock += 1;
        *used = self.clock;
        Some(image.clone())
    }

    /// The newest entry stays whatever its size, so that a caller who waited for it finds it.
    fn insert(&mut self, key: Key, image: Arc<Image>) {
        self.clock += 1;
        self.entries.insert(key, (image, self.clock));
        let mut bytes: usize = self.entries.values().map(|(image, _)| image.code.len()).sum();
        while self.entries.len() > self.most_entries || (bytes > self.most_bytes && self.entries.len() > 1) {
            let oldest = self.entries.iter().min_by_key(|(_, (_, used))| *used).map(|(key, _)| *key);
            bytes -=
                oldest.and_then(|key| self.entries.remove(&key)).map_or(0, |(image, _)| image.code.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_when_either_bound_is_passed() {
        let mut cache = Cache::new(3, 100);
        let add = |cache: &mut Cache, key, size| {
            cache.insert([key; 32], Arc::new(Image { code: vec![0; size], ..Image::default() }));
            cache.entries.keys().map(|key| key[0]).collect::<Vec<_>>()
        };
        for key in 1..=3 {
            add(&mut cache, key, 10);
        }
        cache.get(&[1; 32]);
        assert_eq!(add(&mut cache, 4, 10), [1, 3, 4]);
        assert_eq!(add(&mut cache, 5, 85), [4, 5]);
        assert_eq!(add(&mut cache, 6, 500), [6]);
    }
}
