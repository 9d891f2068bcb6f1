//! Linear device memory.

use std::any::Any;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use mooring_compiler::Type;

use crate::runtime::base::element::{check_pointer, Element};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::context::Scope;
use crate::runtime::features::resource::{Resolved, Resource, ResourceKind, View};
use crate::runtime::memory::account::{Charge, Limit, Purpose};
use crate::runtime::memory::pool::{self, Block};
use crate::runtime::memory::transfer::{check_range, fill_bytes, Linear};
use crate::runtime::order::release::Release;
use crate::runtime::order::timeline::Timeline;
use crate::runtime::order::usage::{Access, Tracked, Usage};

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
    fn new(scope: &Scope, address: u64, bytes: usize, element: Element, source: Source) -> Self {
        Self {
            address,
            bytes,
            element,
            usage: Usage::new(scope.context),
            source,
            escaped: AtomicBool::new(false),
        }
    }

    /// Uninitialised memory, ready for use on any stream.
    pub fn allocate(
        scope: &Scope,
        timeline: &'static Timeline,
        (limit, purpose): (&Limit, Purpose),
        element: Element,
        length: u64,
        wait: &mut Wait,
    ) -> Result<Self> {
        let bytes = element.bytes_of(length)?;
        let mut buffer = Self::new(scope, 0, bytes, element, Source::Empty);
        if bytes > 0 {
            let room = limit.reserve(bytes)?;
            let block = scope.pool.take(scope, timeline, bytes, wait)?;
            block.marks.iter().for_each(|&mark| buffer.usage.note(mark, Access::Exclusive));
            buffer.address = block.address;
            buffer.source = Source::Pool { block_bytes: block.bytes, _charge: room.fill(purpose) };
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
        Self::allocate(
            scope,
            timeline,
            (&Limit::default(), Purpose::Scratch),
            Element::BYTES,
            bytes as u64,
            wait,
        )
        .map(Arc::new)
    }

    /// Memory that Mooring does not own.
    pub fn foreign(
        scope: &Scope,
        address: u64,
        bytes: usize,
        element: Element,
        owner: Box<dyn Any + Send + Sync>,
    ) -> Self {
        Self::new(scope, address, bytes, element, Source::Foreign(Some(owner)))
    }

    pub fn zero(&self, timeline: &'static Timeline) -> Result<()> {
        if self.bytes > 0 {
            // SAFETY: the range is the buffer's own.
            let fill = |_| unsafe { fill_bytes(timeline, self.address, 0, self.bytes) };
            timeline.run_exclusive(&[self], fill)?;
        }
        Ok(())
    }

    /// `bytes` from byte `offset`, if they are inside the buffer.
    pub fn range(self: Arc<Self>, offset: u64, bytes: u64) -> Result<Linear> {
        check_range(offset, bytes, self.bytes, "buffer")?;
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
