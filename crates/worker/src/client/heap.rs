//! The application's device memory: chunks whose handles it holds, and the places in them.
//!
//! A large allocation has a chunk to itself, with unmapped addresses after it, so that an overrun faults. Small ones
//! share a slab. Arrays lie in chunks that have no addresses, where no pointer can reach them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::Arc;

use mooring_driver::{code, Code};
use range_alloc::RangeAllocator;

use super::journal::Entry;
use super::{Session, Site};
use crate::wire::bytes::Writer;
use crate::wire::{request, Id};

/// Far from where the system and the driver put anything.
const BASE: u64 = 0x2000_0000_0000;
const SLAB_BYTES: u64 = 8 << 20;
const OWN_CHUNK_FROM: u64 = 2 << 20;
/// Between small allocations, so that a short overrun reaches no neighbour.
const GAP: u64 = 512;

struct Chunk {
    /// 0 if it is for arrays.
    address: u64,
    bytes: u64,
    room: RangeAllocator<u64>,
}

/// A part of a chunk.
pub struct Place {
    pub chunk: Id,
    pub range: Range<u64>,
    pub address: u64,
}

#[derive(Default)]
pub struct Heap {
    /// Its first address, and which are free. The first process decides where it is.
    addresses: Option<(u64, RangeAllocator<u64>)>,
    chunks: BTreeMap<Id, Chunk>,
    slabs: Vec<Id>,
    /// By address, each with its claim on the emulator.
    pub buffers: BTreeMap<u64, (Place, Option<Id>)>,
    pub arrays: BTreeMap<Id, Place>,
}

fn span(site: Site) -> usize {
    (site.total_bytes * 8).next_power_of_two().min(1 << 40)
}

impl Heap {
    /// The addresses that a new process should reserve.
    pub fn wanted(&self, site: Site) -> (u64, usize) {
        (self.addresses.as_ref().map_or(BASE, |addresses| addresses.0), span(site))
    }

    /// Whether a process that has reserved addresses from `base` on can serve.
    pub fn adopt(&mut self, site: Site, base: u64) -> bool {
        let new = || (base, RangeAllocator::new(base..base.saturating_add(span(site) as u64)));
        self.addresses.get_or_insert_with(new).0 == base
    }

    fn in_a_slab(&mut self, bytes: u64, alignment: u64, is_for_arrays: bool) -> Option<Place> {
        self.slabs.iter().find_map(|&id| {
            let slab = self.chunks.get_mut(&id).filter(|slab| (slab.address == 0) == is_for_arrays)?;
            let range = slab.room.allocate_range_aligned(bytes, alignment).ok()?;
            Some(Place { chunk: id, address: slab.address + range.start, range })
        })
    }

    fn free_addresses(&mut self, address: u64, bytes: u64) {
        if let Some((_, free)) = self.addresses.as_mut().filter(|_| address != 0) {
            free.free_range(address..address + bytes);
        }
    }
}

/// The body of a request about a range of device memory.
pub fn about(request: u16, id: Id, address: u64, bytes: u64) -> Writer {
    Writer::body(request).with(id).with(address).with(bytes)
}

impl Session {
    /// With no `alignment`, the place is a whole chunk.
    pub(super) fn take_place(
        &self,
        bytes: u64,
        alignment: Option<u64>,
        is_for_arrays: bool,
    ) -> Result<Place, Code> {
        let (heap, unit) = (&self.worker.heap, self.facts.granularity as u64);
        let (is_small, alignment) = (bytes < OWN_CHUNK_FROM && alignment.is_some(), alignment.unwrap_or(1));
        let bytes = if is_small { bytes.next_multiple_of(GAP) + GAP } else { bytes };
        if let Some(place) =
            is_small.then(|| heap.lock().in_a_slab(bytes, alignment, is_for_arrays)).flatten()
        {
            return Ok(place);
        }
        let size = if is_small { SLAB_BYTES } else { bytes }
            .checked_next_multiple_of(unit)
            .ok_or(code::OUT_OF_MEMORY)?;
        let created = self.ask(Writer::body(request::CREATE_CHUNK).with(size)).map(|reply| reply.handle);
        self.lacks_handles.store(matches!(created, Ok(None)), Relaxed);
        let handle = created?.ok_or(code::OUT_OF_MEMORY)?;
        let address = match heap.lock().addresses.as_mut().filter(|_| !is_for_arrays) {
            Some((_, free)) => free.allocate_range(size + unit).or(Err(code::OUT_OF_MEMORY))?.start,
            None => 0,
        };
        let made = self.make(|id| {
            let mut entry = Entry::of(about(request::IMPORT_CHUNK, id, address, size));
            (entry.handle, entry.is_eager) = (Some(Arc::new(handle)), !is_for_arrays);
            entry
        });
        let mut heap = heap.lock();
        let chunk = made.inspect_err(|_| heap.free_addresses(address, size + unit))?;
        let mut room = RangeAllocator::new(0..size);
        let range = room.allocate_range(bytes).expect("a new chunk has room");
        heap.chunks.insert(chunk, Chunk { address, bytes: size, room });
        heap.slabs.extend(is_small.then_some(chunk));
        Ok(Place { chunk, range, address })
    }

    /// Makes a buffer that has its chunk to itself read-only.
    pub fn seal(&self, address: u64) -> Result<(), Code> {
        let heap = self.worker.heap.lock();
        let chunk = heap.buffers.get(&address).ok_or(code::INVALID_VALUE)?.0.chunk;
        let bytes = heap.chunks[&chunk].bytes;
        drop(heap);
        let seal =
            self.make(|id| Entry { is_eager: true, ..Entry::of(about(request::SEAL, id, address, bytes)) })?;
        self.worker.journal.lock().entries.entry(chunk).and_modify(|entry| entry.children.push(seal));
        Ok(())
    }

    /// Frees a place, and its chunk if that is empty then.
    pub(super) fn give_back(&self, Place { chunk: id, range, .. }: Place) {
        let mut heap = self.worker.heap.lock();
        let Some(chunk) = heap.chunks.get_mut(&id) else { return };
        chunk.room.free_range(range);
        if chunk.room.is_empty() {
            let Chunk { address, bytes, .. } = *chunk;
            heap.chunks.remove(&id);
            heap.slabs.retain(|&slab| slab != id);
            drop(heap);
            if self.end(id, &about(request::END_CHUNK, id, address, bytes).0).is_ok() {
                self.worker.heap.lock().free_addresses(address, bytes + self.facts.granularity as u64);
            }
        }
    }
}
