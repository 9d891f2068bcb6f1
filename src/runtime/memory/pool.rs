//! Stream-ordered reuse of device memory.
//!
//! A freed block comes here with its unfinished uses, at no driver call. The driver's own pools are not
//! used: their memory outlives a destroyed context, and their frees order only one stream.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::context::{cuda, Context, Scope};
use crate::runtime::memory::trim;
use crate::runtime::order::release::Release;
use crate::runtime::order::timeline::{Marks, Timeline};

/// The pool keeps at most this, and at most an eighth of the device.
const MOST_BYTES: usize = 2 << 30;
const MOST_BLOCKS: usize = 4096;
/// How many busy blocks an allocation looks past.
const MOST_CANDIDATES: usize = 8;

pub struct Block {
    pub address: u64,
    pub bytes: usize,
    /// Work that may still be using it.
    pub marks: Marks,
}

#[derive(Default)]
pub struct Pool(Mutex<Shelves>);

#[derive(Default)]
struct Shelves {
    /// By size, then by age.
    blocks: BTreeMap<(usize, u64), Block>,
    size_by_age: BTreeMap<u64, usize>,
    next_age: u64,
    bytes: usize,
}

impl Shelves {
    fn remove(&mut self, key: (usize, u64)) -> Option<Block> {
        let block = self.blocks.remove(&key)?;
        self.size_by_age.remove(&key.1);
        self.bytes -= block.bytes;
        Some(block)
    }

    fn remove_oldest(&mut self) -> Option<Block> {
        let (&age, &bytes) = self.size_by_age.first_key_value()?;
        self.remove((bytes, age))
    }
}

impl Pool {
    /// A block of at least `bytes`. Any work that still uses it is on `timeline`.
    pub fn take(&self, scope: &Scope, timeline: &Timeline, bytes: usize, wait: &mut Wait) -> Result<Block> {
        if let Some(block) = self.reuse(scope, timeline, bytes)? {
            return Ok(block);
        }
        trim::allocate_or_reclaim(scope, bytes, wait, || {
            let mut address = 0;
            // SAFETY: the output is valid.
            unsafe { cuda!(scope, cuMemAlloc_v2(&mut address, bytes)) }?;
            Ok(Block { address, bytes, marks: Marks::new() })
        })
    }

    fn reuse(&self, scope: &Scope, timeline: &Timeline, bytes: usize) -> Result<Option<Block>> {
        let most = if scope.device.backend.allows_slack { bytes.saturating_add(bytes / 8) } else { bytes };
        let mut busy = Marks::new();
        // Most often a block is known to be free. Only otherwise is the driver asked, outside the lock.
        for last_try in [false, true] {
            let mut shelves = self.0.lock();
            let mut candidates = shelves.blocks.range((bytes, 0)..=(most, u64::MAX)).take(MOST_CANDIDATES);
            let found = candidates.find(|(_, block)| {
                let before = busy.len();
                busy.extend(block.marks.iter().copied().filter(|mark| !mark.precedes(timeline)));
                busy.len() == before
            });
            if let Some((&key, _)) = found {
                return Ok(shelves.remove(key));
            }
            drop(shelves);
            if last_try || busy.is_empty() {
                break;
            }
            crate::runtime::order::timeline::poll_all(&busy)?;
        }
        Ok(None)
    }

    /// Keeps `block`, and releases the oldest blocks that the bounds leave no room for.
    pub fn put(&self, context: &'static Context, block: Block) {
        let most_bytes = MOST_BYTES.min(context.device.total_bytes / 8);
        if context.is_lost() {
            return;
        }
        if block.bytes > most_bytes {
            return free(context, block);
        }
        let mut shelves = self.0.lock();
        let age = shelves.next_age;
        shelves.next_age += 1;
        shelves.bytes += block.bytes;
        shelves.size_by_age.insert(age, block.bytes);
        shelves.blocks.insert((block.bytes, age), block);
        while shelves.bytes > most_bytes || shelves.blocks.len() > MOST_BLOCKS {
            shelves.remove_oldest().into_iter().for_each(|block| free(context, block));
        }
    }

    pub fn clear(&self, context: &'static Context) {
        let shelves = std::mem::take(&mut *self.0.lock());
        shelves.blocks.into_values().for_each(|block| free(context, block));
    }

    pub fn bytes(&self) -> usize {
        self.0.lock().bytes
    }
}

pub fn free(context: &'static Context, Block { address, bytes, marks }: Block) {
    // SAFETY: the block is ours, and the work that used it has ended.
    Release::after(context, marks)
        .stalling(bytes)
        .run(move |scope| unsafe { cuda!(scope, cuMemFree_v2(address)) });
}
