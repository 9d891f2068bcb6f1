//! Buffers: linear device memory with a type of element.

use std::ops::Deref;
use std::sync::Arc;

use mooring_compiler::Type;

use super::resource::{Resolved, Resource, ResourceKind, View};
use crate::runtime::base::background;
use crate::runtime::base::element::{check_pointer, Element};
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::memory::account::{Limit, Purpose};
use crate::runtime::memory::transfer::{check_range, copy, download, upload, zero, Linear};
use crate::runtime::memory::Allocation;
use crate::runtime::order::{synchronize, Mark, Stream, Tracked, Usage};

pub struct Buffer {
    memory: Memory,
    pub element: Element,
}

#[expect(clippy::large_enum_variant, reason = "nearly all are the large one, which a launch reads")]
enum Memory {
    Own(Allocation),
    /// That of a buffer with other elements, which is no cast itself.
    Cast(Arc<Buffer>),
}

/// What a new buffer holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Contents {
    Zeroed,
    Uninitialized,
    /// Uninitialised, and of use only within one operation, which a graph may record.
    Scratch,
}

impl Buffer {
    pub fn new(memory: Allocation, element: Element) -> Self {
        Self { memory: Memory::Own(memory), element }
    }

    /// The same memory as other elements. Bytes at its end may belong to none.
    pub fn cast(self: Arc<Self>, element: Element) -> Arc<Self> {
        Arc::new(Self { memory: Memory::Cast(self.original()), element })
    }

    /// The buffer that has the memory.
    #[inline(always)]
    fn original(self: Arc<Self>) -> Arc<Self> {
        match &self.memory {
            Memory::Own(_) => self,
            Memory::Cast(original) => original.clone(),
        }
    }

    /// `length` elements, ready for use on any stream.
    #[inline]
    pub fn allocate(
        stream: &Stream,
        limit: &Limit,
        element: Element,
        length: u64,
        contents: Contents,
        wait: &mut Wait,
    ) -> Result<Arc<Self>> {
        let scope = stream.lineage.enter()?;
        let on = match contents {
            Contents::Scratch => stream.on(&scope)?,
            _ => stream.live(&scope, "An allocation")?,
        };
        let memory = Allocation::take(on, element.bytes_of(length)?, limit, Purpose::Resource, wait)?;
        if contents == Contents::Zeroed {
            zero(on, &memory)?;
        } else if stream.is_recording() {
            // Only the graph will hold it, so nobody could mend it. Outside a graph, damage is what stops an
            // operation whose first steps were lost.
            memory.usage().make_immune();
        }
        Ok(Arc::new(Self::new(memory, element)))
    }

    /// The pitch in bytes, and the length, of `rows` rows of `width` elements.
    ///
    /// A row grows in steps of a power of two of elements, of at most 512 bytes. So a texture may start at each row of texels.
    pub fn pitched(element: Element, width: u64, rows: u64) -> Result<(usize, u64)> {
        let step = (512 / element.size.next_power_of_two()).max(1) as u64;
        let pitch = width.checked_next_multiple_of(step);
        let (pitch, length) =
            pitch.zip(pitch.and_then(|pitch| pitch.checked_mul(rows))).ok_or_else(|| {
                Error::argument(format!("The length overflows: {rows} rows of {width} elements each."))
            })?;
        Ok((element.bytes_of(pitch)?, length))
    }

    /// A copy of `from` that nothing can write to. It waits for the copy.
    pub fn read_only(
        stream: Arc<Stream>,
        limit: Limit,
        element: Element,
        from: Linear,
        wait: &mut Wait,
    ) -> Result<Arc<Self>> {
        background::run(wait, move || {
            let scope = stream.lineage.enter()?;
            stream.live(&scope, "A read-only copy")?;
            let buffer = Arc::new(Self::new(Allocation::sealable(&scope, from.bytes, &limit)?, element));
            drop(scope);
            copy(&stream, buffer.clone().range(0, from.bytes as u64)?, from)?;
            synchronize(
                || stream.lineage.enter(),
                None,
                &mut Wait::unbounded(),
                |_| Ok(buffer.usage().marks()),
            )?;
            let scope = stream.lineage.enter()?;
            // SAFETY: its one write has ended.
            buffer.usage().check(&scope).and_then(|()| unsafe { buffer.seal(&scope) }).map(|()| buffer)
        })
    }

    /// `bytes` from byte `offset`, if they are inside the buffer.
    pub fn range(self: Arc<Self>, offset: u64, bytes: u64) -> Result<Linear> {
        check_range(offset, bytes, self.bytes, "buffer")?;
        Ok(Linear { address: self.address + offset, bytes: bytes as usize, storage: self.original() })
    }

    /// Copies `from` to byte `offset`.
    pub fn write(self: Arc<Self>, stream: &Stream, offset: u64, from: &[u8], wait: &mut Wait) -> Result<()> {
        let (range, scope) = (self.range(offset, from.len() as u64)?, stream.lineage.enter()?);
        upload(stream.live(&scope, "An upload from the caller's memory")?, &range, from, wait)
    }

    /// Fills `to` from byte `offset`.
    pub fn read(
        self: Arc<Self>,
        stream: &Arc<Stream>,
        offset: u64,
        to: &mut [u8],
        wait: &mut Wait,
    ) -> Result<()> {
        let range = self.range(offset, to.len() as u64)?;
        download(&stream.lineage.enter()?, stream, range, to, wait)
    }

    #[inline(always)]
    fn word(&self, view: View, ty: &Type) -> Result<u64> {
        match view {
            View::Hidden => Ok(self.address),
            View::Pointer(offset) | View::Slice(offset, _) => {
                require!(offset <= self.bytes, "offset {offset} is past a buffer of {} bytes.", self.bytes);
                let address = self.address + offset as u64;
                check_pointer(self.element, address, ty).map(|()| address)
            }
            View::Texture | View::Surface(_) => Err(Error::argument("expected a texture, got a buffer.")),
        }
    }
}

impl Deref for Buffer {
    type Target = Allocation;

    #[inline(always)]
    fn deref(&self) -> &Allocation {
        match &self.memory {
            Memory::Own(memory) => memory,
            Memory::Cast(original) => original,
        }
    }
}

impl Tracked for Buffer {
    #[inline]
    fn usage(&self) -> &Usage {
        (**self).usage()
    }

    fn note_overwritten(&self, address: u64, bytes: usize) {
        (**self).note_overwritten(address, bytes);
    }

    fn is_borrowed(&self) -> bool {
        (**self).is_borrowed()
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
        if self.is_own() || self.usage().is_read_only() {
            self.bytes
        } else {
            0
        }
    }

    fn is_lost(&self) -> bool {
        self.usage().context.is_lost()
    }

    fn is_borrowed(&self) -> bool {
        (**self).is_borrowed()
    }

    fn resolve(self: Arc<Self>, scope: &Scope, view: View, ty: &Type) -> Result<Resolved> {
        self.usage().check(scope)?;
        Ok(Resolved { word: self.word(view, ty)?, storage: self.original() })
    }

    fn storage(self: Arc<Self>) -> Arc<dyn Tracked> {
        self.original()
    }

    fn word_if_noted(&self, mark: Mark, view: View, ty: &Type, writes: bool) -> Option<u64> {
        self.usage().has_noted_use(mark, writes).then(|| self.word(view, ty).ok())?
    }
}
