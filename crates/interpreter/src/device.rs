//! What a launch needs from its surroundings.

use mooring_sampler::{Surface, Texture};

use crate::Heap;

/// Addresses from here up stand for shared, local and parameter memory, functions and the heap. A [`Device`]
/// is never asked about them.
pub const RESERVED_ADDRESSES: u64 = 0xfe00_0000_0000_0000;

/// One allocation. An access must lie wholly inside one.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The device address of the first byte.
    pub address: u64,
    pub length: usize,
    /// Where the first byte is. Accesses fault unless it is aligned as `address` is, up to 8 bytes.
    pub host: *mut u8,
    /// False for `__constant__` storage.
    pub writable: bool,
}

/// Device memory and objects. Answers are remembered for the rest of the launch, so each is asked for
/// a few times only, from any of the launch's threads.
///
/// # Safety
/// The bytes of every region, texture and surface that is returned must stay valid until
/// [`Program::run`](crate::Program::run) returns, and nobody may hold a Rust reference to them meanwhile.
pub unsafe trait Device: Sync {
    /// The allocation that holds the byte at `address`.
    fn region(&self, address: u64) -> Option<Region>;

    fn texture(&self, object: u64) -> Option<Texture>;

    fn surface(&self, object: u64) -> Option<Surface>;

    /// The context's heap, for `malloc` in kernels. It must be the same one throughout a launch.
    fn heap(&self) -> &Heap;

    /// Takes the output of one thread's `printf`.
    fn print(&self, text: &[u8]);
}
