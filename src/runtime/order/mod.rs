//! The order of work: what has been enqueued, what it uses, when it has ended, and what may be released then.

pub mod recent;
pub mod release;
pub mod stream;
pub mod stream_pool;
pub mod timeline;
pub mod usage;
