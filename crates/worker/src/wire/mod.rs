//! What both ends agree on.
//!
//! Requests go through a ring in shared memory, so that they arrive in order and cost no system call. Replies and
//! handles go through the system's channel. A request's *body* is a row's number and then its arguments.

pub mod board;
pub mod bytes;
pub mod codec;
pub mod ring;
pub mod rows;

use mooring_driver::Code;

/// The application's name for one of the driver's objects. It stays the same from one worker to the next.
pub type Id = u32;

/// Ids below this are streams', and index their progress on the board.
pub const STREAMS: Id = 1 << 16;
pub const MOST_IDS: Id = 1 << 23;

/// Both ends must be the same build.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a frame in the ring asks for.
#[derive(Clone, Copy)]
pub enum Frame {
    /// Run the body on a thread that may wait, and reply with this ticket.
    Ask { ticket: u32 },
    /// Run the body. A failure ends the worker, since the caller has gone on.
    Tell,
    /// [`Self::Tell`], and then have the stream write `tick` to the board. The body may be empty.
    Tick { stream: Id, tick: u32 },
    /// Keep the bodies that make an object, and run them when it is first used.
    Draft { id: Id, has_handle: bool },
}

impl Frame {
    pub fn words(self) -> [u32; 3] {
        match self {
            Self::Ask { ticket } => [0, ticket, 0],
            Self::Tell => [1, 0, 0],
            Self::Tick { stream, tick } => [2, stream, tick],
            Self::Draft { id, has_handle } => [3, id, has_handle.into()],
        }
    }

    pub fn of(words: [u32; 3]) -> Option<Self> {
        Some(match words {
            [0, ticket, _] => Self::Ask { ticket },
            [1, ..] => Self::Tell,
            [2, stream, tick] if stream < STREAMS => Self::Tick { stream, tick },
            [3, id, has_handle] if id < MOST_IDS => Self::Draft { id, has_handle: has_handle != 0 },
            _ => return None,
        })
    }
}

/// The bodies that are no row of a library. `server/requests.rs` has their arguments.
pub mod request {
    pub const WAKE: u16 = 0;
    pub const END: u16 = 1;
    pub const RENUMBER: u16 = 2;
    pub const CREATE_CHUNK: u16 = 3;
    pub const IMPORT_CHUNK: u16 = 4;
    pub const END_CHUNK: u16 = 5;
    pub const CLAIM: u16 = 6;
    pub const UNCLAIM: u16 = 7;
    pub const SEAL: u16 = 8;

    pub const MEASURE_ARRAY: u16 = 9;
    pub const LAY_ARRAY: u16 = 10;
    pub const END_ARRAY: u16 = 11;
    pub const MAP_PAGES: u16 = 12;
    pub const ARE_PAGES_PINNED: u16 = 13;
    pub const END_PAGES: u16 = 14;
    pub const LOAD_LIBRARY: u16 = 15;
    pub const COMMAND: u16 = 16;
    pub const ELAPSED_TIMES: u16 = 17;
}

/// What a message in the channel is.
pub mod tag {
    /// To the worker: which device to open. It carries the board's handle.
    pub const HELLO: u32 = 0;
    /// To the worker: the handle of the object `key`.
    pub const HANDLE: u32 = 1;
    /// To the worker: the ring has a frame.
    pub const BELL: u32 = 2;
    /// To the application: the answer to the ticket `key`. Ticket 0 is the hello's.
    pub const REPLY: u32 = 3;
    /// To the application: a kernel has faulted, and the device runs nothing more.
    pub const FAULT: u32 = 4;
    /// To the application: a call that has no caller to tell has failed.
    pub const FAILURE: u32 = 5;
}

/// One message in the channel.
#[derive(Default)]
pub struct Message {
    pub tag: u32,
    pub key: u32,
    pub code: Code,
    pub bytes: Vec<u8>,
    pub handle: Option<mooring_pages::Handle>,
}

/// A place in something whose address differs from one worker to the next: host pages, or a module's variable. No
/// real address has the top bit.
pub mod place {
    use super::Id;

    const MARK: u64 = 1 << 63;
    pub const OFFSET_BITS: u32 = 40;

    pub fn of(id: Id, offset: usize) -> u64 {
        MARK | u64::from(id) << OFFSET_BITS | offset as u64
    }

    pub fn split(word: u64) -> Option<(Id, u64)> {
        (word & MARK != 0).then_some((((word & !MARK) >> OFFSET_BITS) as Id, word % (1 << OFFSET_BITS)))
    }
}
