//! Lending a buffer's address or a stream's handle to foreign code.

use std::sync::Arc;

use super::borrow::default_stream;
use crate::runtime::base::error::Result;
use crate::runtime::device::Scope;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::order::{Copying, Stream, Timeline, Tracked};

/// Keeps a buffer or a stream alive, whatever becomes of its instance.
pub enum Lease {
    Buffer { buffer: Arc<Buffer>, _loans: Vec<Loan> },
    Stream { timeline: &'static Timeline, _stream: Arc<Stream> },
}

impl Lease {
    /// Lends `buffer` for use on `stream`, and on the default stream if `and_default`.
    pub fn of_buffer(
        scope: &Scope,
        buffer: Arc<Buffer>,
        stream: Option<Arc<Stream>>,
        and_default: bool,
    ) -> Result<Self> {
        scope.require_in_process("Lending")?;
        buffer.usage().check(scope)?;
        let default = and_default.then(|| default_stream(scope)).transpose()?.map(Arc::new);
        let loans = stream.into_iter().chain(default).map(|stream| Loan::new(scope, &buffer, stream));
        let _loans = loans.collect::<Result<_>>()?;
        buffer.escape();
        Ok(Self::Buffer { buffer, _loans })
    }

    pub fn of_stream(stream: Arc<Stream>) -> Result<Self> {
        let timeline = stream.live(&stream.lineage.enter()?, "Foreign work")?.timeline;
        timeline.context.require_in_process("Lending")?;
        stream.share();
        Ok(Self::Stream { timeline, _stream: stream })
    }

    /// The address or the `CUstream`. After a lost context or an unmap it may be another's, so it is refused then.
    pub fn value(&self) -> Result<u64> {
        match self {
            Self::Buffer { buffer, .. } => {
                buffer.usage().check(buffer.usage().context.enter()?.context).map(|()| buffer.address)
            }
            Self::Stream { timeline, .. } => timeline.context.enter().map(|_| timeline.raw() as u64),
        }
    }
}

/// A stream on which foreign code may use a buffer. It follows the buffer's earlier uses, and later ones
/// follow whatever is put on it.
pub struct Loan {
    buffer: Arc<Buffer>,
    timeline: &'static Timeline,
    _stream: Arc<Stream>,
}

impl Loan {
    fn new(scope: &Scope, buffer: &Arc<Buffer>, stream: Arc<Stream>) -> Result<Self> {
        let timeline = stream.live(scope, "A lease")?.run(Copying(&[&**buffer]), |_| Ok(()))?.timeline;
        buffer.usage().lend(timeline);
        stream.share();
        Ok(Self { buffer: buffer.clone(), timeline, _stream: stream })
    }
}

impl Drop for Loan {
    /// A borrowed stream's owner may destroy it next, so its fence cannot be left for later.
    fn drop(&mut self) {
        self.buffer.usage().take_back(self.timeline).fence_finally();
    }
}
