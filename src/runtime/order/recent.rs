//! The names of a stream's last launches, for a fault report.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::*};

use parking_lot::Mutex;

const KEPT: usize = 4;

/// A kernel's name that is never freed. There is one for each distinct name.
#[derive(Clone, Copy)]
pub struct Name(&'static &'static str);

impl Name {
    pub const GRAPH: Self = Self(&"a graph");

    pub fn of(name: &str) -> Self {
        static NAMES: Mutex<BTreeMap<&str, Name>> = Mutex::new(BTreeMap::new());
        let mut names = NAMES.lock();
        names.get(name).copied().unwrap_or_else(|| {
            let text: &'static str = name.to_owned().leak();
            *names.entry(text).or_insert(Self(Box::leak(Box::new(text))))
        })
    }

    pub fn text(self) -> &'static str {
        self.0
    }
}

/// A ring without a lock. Racing launches may overwrite each other, which only shortens a report.
#[derive(Default)]
pub struct RecentLaunches {
    names: [AtomicPtr<&'static str>; KEPT],
    latest: AtomicUsize,
}

impl RecentLaunches {
    #[inline]
    pub fn push(&self, name: Name) {
        let (latest, name) = (self.latest.load(Relaxed), ptr::from_ref(name.0).cast_mut());
        if self.names[latest % KEPT].load(Relaxed) != name {
            self.names[(latest + 1) % KEPT].store(name, Release);
            self.latest.store((latest + 1) % KEPT, Relaxed);
        }
    }

    /// Latest first.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + '_ {
        let latest = self.latest.load(Relaxed);
        (0..KEPT).filter_map(move |age| {
            // SAFETY: each pointer is null or a `Name`'s.
            unsafe { self.names[(latest + KEPT - age) % KEPT].load(Acquire).as_ref() }.copied()
        })
    }
}
