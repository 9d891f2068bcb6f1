//! The order of work: what has been enqueued, what it uses, when it has ended, and what may be released then.

mod damage;
mod epochs;
mod fences;
mod losses;
mod marks;
mod on_stream;
mod parting;
pub mod recent;
pub mod recording;
pub mod release;
mod roster;
mod stream;
mod stream_pool;
mod synchronize;
mod tenure;
#[cfg(test)]
pub mod tests;
mod ticket;
mod timeline;
mod usage;
mod uses;

pub use fences::DriverEvent;
pub use marks::{poll_all, Marks};
pub use on_stream::OnStream;
pub use release::Release;
pub use roster::Roster;
pub use stream::Stream;
pub use stream_pool::{backlog, TakenStream, DEFAULT_STREAM};
pub use synchronize::synchronize;
pub use tenure::Tenure;
pub use ticket::Ticket;
pub use timeline::{Mark, OpenEpoch, Timeline};
pub use usage::{Access, Tracked, Usage};
pub use uses::{Copying, Filling, Overwriting, Recordable, Uses, Using, Writing};
