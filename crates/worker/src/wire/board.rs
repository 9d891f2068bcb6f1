//! The board: the memory that both processes share. The application takes all that it reads here as mere numbers.

use std::io;
use std::sync::atomic::{AtomicU32, AtomicU64};

use mooring_pages::{Handle, View};

use super::{Id, STREAMS};

pub const RING_BYTES: usize = 1 << 20;
pub const PROGRESS_BYTES: usize = STREAMS as usize * size_of::<u32>();
const HEADER_BYTES: usize = 64 << 10;
const BYTES: usize = HEADER_BYTES + PROGRESS_BYTES + RING_BYTES;

pub struct Board(View);

impl Board {
    pub fn create() -> io::Result<(Self, Handle)> {
        let handle = mooring_pages::create(BYTES)?;
        Ok((Self::open(&handle)?, handle))
    }

    pub fn open(handle: &Handle) -> io::Result<Self> {
        View::new(handle, BYTES).map(Self)
    }

    /// Each word has cache lines to itself.
    #[inline(always)]
    fn word(&self, index: usize) -> &AtomicU64 {
        // SAFETY: the word is aligned and inside the header, and is only used atomically.
        unsafe { AtomicU64::from_ptr(self.0.start().add(128 * index).cast()) }
    }

    /// How many bytes have been put into the ring.
    #[inline(always)]
    pub fn head(&self) -> &AtomicU64 {
        self.word(0)
    }

    /// How many the worker is done with.
    #[inline(always)]
    pub fn tail(&self) -> &AtomicU64 {
        self.word(1)
    }

    /// Non-zero if the worker needs the bell to notice a frame.
    #[inline(always)]
    pub fn asleep(&self) -> &AtomicU64 {
        self.word(2)
    }

    /// The last tick that the device has passed on a stream. The device writes it itself, so it is exact even when
    /// the worker has died.
    #[inline(always)]
    pub fn progress(&self, stream: Id) -> &AtomicU32 {
        let at = HEADER_BYTES + (stream % STREAMS) as usize * size_of::<u32>();
        // SAFETY: the word is aligned and inside the board, and is only used atomically.
        unsafe { AtomicU32::from_ptr(self.0.start().add(at).cast()) }
    }

    /// The ring's bytes from `position` on, as far as they run without wrapping round.
    #[inline(always)]
    pub fn stretch(&self, position: u64) -> (*mut u8, usize) {
        let at = position as usize % RING_BYTES;
        (self.0.start().wrapping_add(HEADER_BYTES + PROGRESS_BYTES + at), RING_BYTES - at)
    }
}
