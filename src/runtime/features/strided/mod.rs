//! Copies of images and volumes between any two places: the caller's memory, pinned buffers, buffers and textures.
//!
//! With the caller's memory at one end, a copy is an ordinary transfer whose host side is packed or unpacked on its way
//! through the staging slots. Between pinned and ordinary host memory the host copies. The rest is in [`on_device`].

mod on_device;

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use super::buffer::Buffer;
use super::pinned::{HostAccess, Pinned};
use super::resource::Resource;
use super::texture::{Region, Texture};
use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::memory::pages::map_zeroed;
use crate::runtime::memory::transfer::{
    copy_on_host, download_rows, upload_rows, Conversion, Direction, Linear, Packing, Pitched, Rows,
};
use crate::runtime::order::Stream;

pub enum Memory {
    /// The caller's, for this call only.
    Host(*mut [u8]),
    Pinned(Arc<Pinned>),
    Buffer(Linear),
    Texture(Arc<Texture>, Region),
}

/// One end of a copy, which is known to lie inside its memory.
pub struct View {
    memory: Memory,
    pixel: Element,
    /// A texture's count as packed.
    rows: Rows,
    /// As the caller gave it, even if it is empty.
    size: [usize; 3],
}

impl Memory {
    pub fn of(buffer: Arc<Buffer>) -> Result<Self> {
        let bytes = buffer.bytes as u64;
        buffer.range(0, bytes).map(Self::Buffer)
    }
}

impl View {
    /// The first row starts at byte `first`. A texture has its own pixels and pitches.
    pub fn new(memory: Memory, pixel: Element, first: u64, pitch: [i64; 2], size: [u32; 3]) -> Result<Self> {
        let within = |bytes| Rows::within(bytes, first, pitch, size, pixel.size);
        let rows = match &memory {
            Memory::Host(host) => within(host.len())?,
            Memory::Pinned(pinned) => within(pinned.bytes())?,
            Memory::Buffer(buffer) => within(buffer.bytes)?,
            Memory::Texture(texture, region) => {
                require!(
                    pixel == texture.element(),
                    "expected texels of {}, got {pixel}.",
                    texture.element()
                );
                texture.shape.check_region(region)?;
                Rows::packed(region.size, pixel.size)
            }
        };
        Ok(Self { memory, pixel, rows, size: size.map(|side| side as usize) })
    }

    fn is_on_the_host(&self) -> bool {
        matches!(self.memory, Memory::Host(_) | Memory::Pinned(_))
    }

    /// The start of host memory, and for a pinned buffer the turn with it.
    fn open(&self, direction: Direction, wait: &mut Wait) -> Result<(*mut u8, Option<HostAccess>)> {
        match &self.memory {
            Memory::Pinned(pinned) => {
                let open = if direction == Direction::In { Pinned::open_to_write } else { Pinned::open };
                open(pinned.clone(), wait).map(|access| (access.start(), Some(access)))
            }
            Memory::Host(host) => Ok((host.cast(), None)),
            Memory::Buffer(_) | Memory::Texture(..) => unreachable!("it is on the host"),
        }
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Copies as if all of `from` were read before any of `to` is written.
///
/// # Safety
/// The caller's memory is valid during the call, and writable if it is `to`'s.
pub unsafe fn copy(stream: &Arc<Stream>, to: &View, from: &View, wait: &mut Wait) -> Result<()> {
    let shown = |[width, height, depth]: [usize; 3]| format!("{width} x {height} x {depth}");
    require!(
        to.size == from.size,
        "The source has {} pixels, but the destination has {}. Slice the larger one.",
        shown(from.size),
        shown(to.size)
    );
    let conversion = Conversion::between(from.pixel, to.pixel)?;
    if to.size.contains(&0) {
        return Ok(());
    }
    // The driver takes no negative pitch, so where a buffer's rows are bottom-up, both ends are turned over.
    let ends = |host: &View, device: &View| {
        let flips = device.rows.is_bottom_up();
        (Packing { rows: host.rows.flipped_if(flips), conversion }, device.rows.flipped_if(flips))
    };
    // SAFETY: the caller's promise, and each view's rows are inside its memory.
    unsafe {
        match (&to.memory, &from.memory) {
            _ if to.is_on_the_host() && from.is_on_the_host() => {
                between_hosts(stream, to, from, conversion, wait)
            }
            (Memory::Texture(texture, region), &Memory::Host(host)) => {
                texture.upload(stream, Some(*region), &*host, Some(ends(from, to).0), wait)
            }
            (Memory::Buffer(memory), &Memory::Host(host)) => {
                let (scope, (packing, rows)) = (stream.lineage.enter()?, ends(from, to));
                let on = stream.live(&scope, "An upload from the caller's memory")?;
                upload_rows(on, &Pitched { memory: memory.clone(), rows }, &*host, Some(packing), wait)
            }
            (&Memory::Host(host), Memory::Texture(texture, region)) => {
                let scope = stream.lineage.enter()?;
                let texels = texture.texels(&scope, Some(*region), Direction::Out, from.rows.bytes())?;
                download_rows(&scope, stream, texels, &mut *host, Some(ends(to, from).0), wait)
            }
            (&Memory::Host(host), Memory::Buffer(memory)) => {
                let (scope, (packing, rows)) = (stream.lineage.enter()?, ends(to, from));
                download_rows(
                    &scope,
                    stream,
                    Pitched { memory: memory.clone(), rows },
                    &mut *host,
                    Some(packing),
                    wait,
                )
            }
            _ => on_device::copy(stream, to, from, conversion, wait),
        }
    }
}

/// # Safety
/// As for [`copy`].
unsafe fn between_hosts(
    stream: &Stream,
    to: &View,
    from: &View,
    conversion: Conversion,
    wait: &mut Wait,
) -> Result<()> {
    require!(
        !stream.is_recording(),
        "A copy from host memory to host memory cannot be recorded in a graph. Do it before or between replays."
    );
    let (source, _reading) = from.open(Direction::Out, wait)?;
    let (target, writing) = to.open(Direction::In, wait)?;
    let addresses = |start: *mut u8, span: Range<usize>| start.addr() + span.start..start.addr() + span.end;
    // SAFETY: each memory has its rows, and the host has its turn with a pinned one.
    unsafe {
        if !overlap(&addresses(source, from.rows.span()), &addresses(target, to.rows.span())) {
            copy_on_host((target, &to.rows), (source, &from.rows), conversion);
        } else {
            let span = from.rows.span();
            let mut saved = map_zeroed(span.len())?;
            saved.copy_from_slice(slice::from_raw_parts(source.add(span.start), span.len()));
            let rows = Rows { first: from.rows.first - span.start, ..from.rows };
            copy_on_host((target, &to.rows), (saved.as_ptr(), &rows), conversion);
        }
    }
    if let Some((access, span)) = writing.zip(to.rows.gapless_span()) {
        access.note_overwritten(span);
    }
    Ok(())
}
