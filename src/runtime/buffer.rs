//! Linear device memory.

use std::any::Any;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use mooring_compiler::Type;
use mooring_driver::sys;

use super::account::{Account, Charge};
use super::context::{cuda, Scope};
use super::element::Element;
use super::error::{require, Error, Result};
use super::module::check_pointer;
use super::pool::{self, Block};
use super::release::Release;
use super::resource::{Resolved, Resource, ResourceKind, View};
use super::stream::Stream;
use super::timeline::Timeline;
use super::transfer::Linear;
use super::usage::{Access, Tracked, Usage};
use super::wait::Wait;

pub struct Buffer {
    pub address: u64,
    pub bytes: usize,
    pub element: Element,
    usage: Usage,
    source: Source,
    /// Foreign code has had the address, and may have used it on streams that Mooring does not know.
    pub(super) escaped: AtomicBool,
}

enum Source {
    Empty,
    Pool {
        block_bytes: usize,
        _charge: Charge,
    },
    /// Other code's memory. The owner is dropped once Mooring's work on the memory has ended.
    Foreign(Option<Box<dyn Any + Send + Sync>>),
}

impl Buffer {
    /// Uninitialised memory, ready for use on any stream.
    pub fn allocate(
        scope: &Scope,
        timeline: &'static Timeline,
        account: &Account,
        element: Element,
        length: u64,
        wait: &mut Wait,
    ) -> Result<Self> {
        let bytes = element.bytes_of(length)?;
        let mut buffer = Self {
            address: 0,
            bytes,
            element,
            usage: Usage::new(scope.context),
            source: Source::Empty,
            escaped: AtomicBool::new(false),
        };
        if bytes > 0 {
            let charge = account.charge(bytes)?;
            let block = scope.pool.take(scope, timeline, bytes, wait)?;
            block.marks.iter().for_each(|&mark| buffer.usage.note(mark, Access::Exclusive));
            buffer.address = block.address;
            buffer.source = Source::Pool { block_bytes: block.bytes, _charge: charge };
        }
        Ok(buffer)
    }

    /// Temporary bytes for Mooring's own use, outside any instance's limit.
    pub fn scratch(
        scope: &Scope,
        timeline: &'static Timeline,
        bytes: usize,
        wait: &mut Wait,
    ) -> Result<Arc<Self>> {
        Self::allocate(scope, timeline, &Account::default(), Element::BYTES, bytes as u64, wait).map(Arc::new)
    }

    /// Memory that Mooring does not own.
    pub fn foreign(
        scope: &Scope,
        address: u64,
        bytes: usize,
        element: Element,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        Self {
            address,
            bytes,
            element,
            usage: Usage::new(scope.context),
            source: Source::Foreign(Some(owner)),
            escaped: AtomicBool::new(false),
        }
    }

    pub fn zero(&self, timeline: &'static Timeline) -> Result<()> {
        if self.bytes > 0 {
            // SAFETY: the range is the buffer's own.
            let fill =
                |raw| unsafe { cuda!(timeline.context, cuMemsetD8Async(self.address, 0, self.bytes, raw)) };
            timeline.run_exclusive(self, fill)?;
        }
        Ok(())
    }

    /// `bytes` from byte `offset`, if they are inside the buffer.
    pub fn range(self: Arc<Self>, offset: u64, bytes: u64) -> Result<Linear> {
        let size = self.bytes as u64;
        require!(
            offset <= size && bytes <= size - offset,
            "{bytes} bytes at offset {offset} do not fit a buffer of {size} bytes."
        );
        Ok(Linear { address: self.address + offset, bytes: bytes as usize, storage: self })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let (context, marks) = (self.usage.context, self.usage.marks());
        match &mut self.source {
            Source::Empty => {}
            Source::Pool { block_bytes, .. } => {
                let block = Block { address: self.address, bytes: *block_bytes, marks };
                if self.escaped.load(Ordering::Relaxed) {
                    // Unlike reuse, the driver's free waits for every stream.
                    pool::free(context, block);
                } else {
                    context.pool.put(context, block);
                }
            }
            Source::Foreign(owner) => {
                let owner = owner.take();
                Release::after(context, marks).run(move |_| {
                    let _until_now = &owner;
                    Ok(())
                });
            }
        }
    }
}

impl Tracked for Buffer {
    #[inline]
    fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl Resource for Buffer {
    fn kind(&self) -> ResourceKind {
        ResourceKind::Buffer
    }

    fn element(&self) -> Element {
        self.element
    }

    fn device_bytes(&self) -> usize {
        if matches!(self.source, Source::Pool { .. }) {
            self.bytes
        } else {
            0
        }
    }

    fn is_lost(&self) -> bool {
        self.usage.context.is_lost()
    }

    fn resolve(self: Arc<Self>, scope: &Scope, view: View, ty: &Type) -> Result<Resolved> {
        self.usage.check(scope)?;
        let offset = match view {
            View::Hidden => 0,
            View::Pointer(offset) => {
                require!(offset <= self.bytes, "offset {offset} is past a buffer of {} bytes.", self.bytes);
                check_pointer(self.element, self.address + offset as u64, ty)?;
                offset
            }
            View::Texture | View::Surface(_) => {
                return Err(Error::argument("expected a texture, got a buffer."))
            }
        };
        Ok(Resolved { word: self.address + offset as u64, storage: self })
    }
}

/// Sets every byte of `range` to zero.
pub fn clear(stream: &Stream, range: Linear) -> Result<()> {
    let scope = stream.slot.enter()?;
    let Linear { address, bytes, storage } = range;
    stream.submit(&scope, Access::Exclusive, &[storage], move |timeline| match bytes {
        0 => Ok(()),
        // SAFETY: the range is inside `storage`.
        _ => unsafe { cuda!(timeline.context, cuMemsetD8Async(address, 0, bytes, timeline.raw())) },
    })
}

/// Copies between two ranges of the same size. The source may be in another context.
pub fn copy(stream: &Stream, to: Linear, from: Linear) -> Result<()> {
    let scope = stream.slot.enter()?;
    let (target, source, bytes) = (to.address, from.address, to.bytes);
    if !ptr::eq(from.storage.usage().context.slot, scope.slot) {
        return copy_between_contexts(
            &scope,
            stream.live(&scope, "A copy from another device or context")?,
            to,
            from,
        );
    }
    from.storage.usage().check(&scope)?;
    to.storage.usage().check(&scope)?;
    require!(
        target.abs_diff(source) >= bytes as u64,
        "The source and the destination overlap: they are {bytes} bytes long and {} apart.",
        target.abs_diff(source)
    );
    stream.submit(&scope, Access::Exclusive, &[to.storage, from.storage], move |timeline| match bytes {
        0 => Ok(()),
        // SAFETY: both ranges are inside their storage.
        _ => unsafe { cuda!(timeline.context, cuMemcpyDtoDAsync_v2(target, source, bytes, timeline.raw())) },
    })
}

/// A resource's uses are all in its own context, so a stream there stands in for the copy.
fn copy_between_contexts(scope: &Scope, timeline: &'static Timeline, to: Linear, from: Linear) -> Result<()> {
    let source_scope = from.storage.usage().context.enter()?;
    let stand_in = super::stream_pool::TimelineLease::take(&source_scope)?;
    let enqueue = |raw: sys::CUstream| match to.bytes {
        0 => Ok(()),
        // SAFETY: both ranges are inside their storage, and both contexts were just seen alive.
        bytes => unsafe {
            cuda!(
                scope,
                cuMemcpyPeerAsync(to.address, scope.raw.0, from.address, source_scope.raw.0, bytes, raw)
            )
        },
    };
    stand_in.0.run_exclusive(&*from.storage, |_| {
        let target_scope = scope.context.enter()?;
        timeline.wait_for(stand_in.0.mark())?;
        let copied = timeline.run_exclusive(&*to.storage, enqueue)?;
        drop(target_scope);
        stand_in.0.wait_for(copied)
    })?;
    Ok(())
}
