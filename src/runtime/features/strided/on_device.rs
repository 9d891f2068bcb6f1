//! Strided copies that only enqueue work: among buffers and textures, and between those and pinned buffers.
//!
//! The driver copies boxes, but it neither turns rows over nor changes channels. A kernel does that. It reaches only
//! buffers, so temporary memory stands in for any other end, and for a source that the destination overlaps.

use std::ptr;
use std::sync::Arc;

use super::{overlap, Memory, View};
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::features::module::Tools;
use crate::runtime::memory::transfer::{
    copy_box, Conversion, Corner, Direction, Endpoint, Pitched, Place, Rows,
};
use crate::runtime::order::{OnStream, Overwriting, Stream, Tracked};

/// Temporary copies start at multiples of this, so that the kernel can move whole words.
const ALIGNMENT: usize = 256;

/// A view in the current context.
struct End {
    storage: Arc<dyn Tracked>,
    rows: Rows,
    /// Of the rows from the lowest up, since the driver takes no negative pitch.
    corner: Corner,
    /// A buffer's.
    address: Option<u64>,
    /// Mends the damage that a copy to all of it has overwritten.
    mend: Box<dyn FnOnce()>,
}

impl End {
    fn of(scope: &Scope, view: &View, direction: Direction) -> Result<Self> {
        let (rows, upright) = (view.rows, view.rows.flipped_if(view.rows.is_bottom_up()));
        let (storage, corner, address, mend): (_, _, _, Box<dyn FnOnce()>) = match &view.memory {
            Memory::Buffer(memory) => {
                let corner = Corner::of(Place::Device(memory.address), &upright);
                let pitched = Pitched { memory: memory.clone(), rows: upright };
                (
                    memory.storage.clone(),
                    corner,
                    Some(memory.address),
                    Box::new(move || pitched.note_overwritten()),
                )
            }
            Memory::Texture(texture, region) => {
                let texels = texture.texels(scope, Some(*region), direction, rows.bytes())?;
                (
                    texels.storage().clone(),
                    texels.corner(0),
                    None,
                    Box::new(move || texels.note_overwritten()),
                )
            }
            Memory::Pinned(pinned) => {
                let (registration, bytes) = (pinned.registration(scope)?, pinned.bytes());
                let corner = Corner::of(Place::Host(registration.pages.start()), &upright);
                let gapless = rows.gapless_span();
                let storage: Arc<dyn Tracked> = registration.clone();
                let mend =
                    move || gapless.into_iter().for_each(|span| registration.usage().mend(span, bytes));
                (storage, corner, None, Box::new(mend))
            }
            Memory::Host(_) => unreachable!("the caller's memory is staged"),
        };
        storage.usage().check(scope)?;
        Ok(Self { storage, rows, corner, address, mend })
    }

    /// Its rows as a packed copy at byte `first` of the temporary memory has them, and that copy from the lowest row up.
    fn stand_in(&self, first: usize) -> (Rows, Rows) {
        let upright = Rows { first, ..Rows::packed(self.rows.size, self.rows.pixel) };
        (upright.flipped_if(self.rows.is_bottom_up()), upright)
    }
}

/// Whether the source must be put aside before the destination is written.
fn needs_a_detour(to: &View, from: &View) -> bool {
    match (&to.memory, &from.memory) {
        (Memory::Buffer(a), Memory::Buffer(b)) => {
            let [a, b] = [(a, to), (b, from)].map(|(memory, view)| {
                let (start, span) = (memory.address as usize, view.rows.span());
                start + span.start..start + span.end
            });
            overlap(&a, &b)
        }
        (Memory::Texture(a, first), Memory::Texture(b, second)) => {
            let meet = |axis: usize| {
                let [a, b] = [first, second].map(|it| it.origin[axis]..it.origin[axis] + it.size[axis]);
                overlap(&a, &b)
            };
            // Within one layered array, driver 580 reads the destination's layer in place of the source's. So no
            // layer goes straight from array to array.
            let has_layers =
                [a, b].iter().any(|texture| texture.shape.axes() < 3 && texture.shape.size[2] > 1);
            has_layers || (ptr::eq(&**a, &**b) && first.level == second.level && (0..3).all(meet))
        }
        _ => false,
    }
}

enum Step {
    Copy { to: Corner, from: Corner, extent: [usize; 3] },
    Rearrange { range: [usize; 3], arguments: Vec<u64> },
}

impl Step {
    /// The kernel's copy between rows in the device memory at two addresses.
    fn rearrange(ends: [(u64, Rows); 2], conversion: Conversion) -> Self {
        let [to, from] = ends.map(|(address, rows)| {
            [address + rows.first as u64, rows.pixel as u64, rows.pitch[0] as u64, rows.pitch[1] as u64]
        });
        let widest = |all: u64| 1 << (all | 8).trailing_zeros();
        let places = [to[0], to[2], to[3], from[0], from[2], from[3]].iter().fold(0, |all, bits| all | bits);
        let (mut range, mut arguments) = (ends[0].1.size, [to, from].concat());
        let word = if conversion.changes_pixels() {
            widest(places | to[1] | from[1])
        } else {
            // A row is then only so many words.
            let row = ends[0].1.extent()[0] as u64;
            let word = widest(places | row);
            (range[0], arguments[1], arguments[5]) = ((row / word) as usize, word, word);
            word
        };
        arguments.extend([word, conversion.fourth]);
        Self::Rearrange { range, arguments }
    }

    /// # Safety
    /// Both ends last until the step has ended.
    unsafe fn enqueue(&self, on: OnStream, tools: &Tools) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                &Self::Copy { to, from, extent } => copy_box(on, to, from, extent),
                Self::Rearrange { range, arguments } => {
                    tools.launch(on, "__mooring_rearrange", *range, arguments)
                }
            }
        }
    }
}

pub fn copy(
    stream: &Arc<Stream>,
    to: &View,
    from: &View,
    conversion: Conversion,
    wait: &mut Wait,
) -> Result<()> {
    let scope = stream.lineage.enter()?;
    let (target, source) = (End::of(&scope, to, Direction::In)?, End::of(&scope, from, Direction::Out)?);
    target.storage.usage().check_writable()?;

    let needs_kernel = conversion.changes_pixels() || to.rows.is_bottom_up() != from.rows.is_bottom_up();
    let is_source_copied = needs_a_detour(to, from) || (needs_kernel && source.address.is_none());
    let is_target_copied = needs_kernel && target.address.is_none();
    let source_bytes = (usize::from(is_source_copied) * from.rows.bytes()).next_multiple_of(ALIGNMENT);
    let scratch_bytes = source_bytes + usize::from(is_target_copied) * to.rows.bytes();
    let tools = Tools::take(&scope, stream, needs_kernel, scratch_bytes, wait)?;

    let ((source_rows, source_copy), (target_rows, target_copy)) =
        (source.stand_in(0), target.stand_in(source_bytes));
    let [source_copy, target_copy] =
        [source_copy, target_copy].map(|rows| Corner::of(Place::Device(tools.scratch()), &rows));
    let mut steps = Vec::new();
    if is_source_copied {
        steps.push(Step::Copy { to: source_copy, from: source.corner, extent: from.rows.extent() });
    }
    if needs_kernel {
        let reached = |end: &End, is_copied: bool, copy: Rows| match end.address {
            Some(address) if !is_copied => (address, end.rows),
            _ => (tools.scratch(), copy),
        };
        let ends = [
            reached(&target, is_target_copied, target_rows),
            reached(&source, is_source_copied, source_rows),
        ];
        steps.push(Step::rearrange(ends, conversion));
    } else {
        let corner = if is_source_copied { source_copy } else { source.corner };
        steps.push(Step::Copy { to: target.corner, from: corner, extent: to.rows.extent() });
    }
    if is_target_copied {
        steps.push(Step::Copy { to: target.corner, from: target_copy, extent: to.rows.extent() });
    }

    let (ends, own) = ([target.storage, source.storage], tools.clone());
    let uses = tools.beside(Overwriting::first_of(&ends));
    // SAFETY: each end's rows are inside its storage or the temporary memory, and those uses are noted.
    let enqueue = move |on: OnStream| steps.iter().try_for_each(|step| unsafe { step.enqueue(on, &own) });
    match (&to.memory, &from.memory) {
        (Memory::Pinned(pinned), _) | (_, Memory::Pinned(pinned)) => {
            pinned.submit(&scope, stream, uses, enqueue, wait)
        }
        _ => stream.submit(&scope, uses, enqueue),
    }?;
    if !stream.is_recording() {
        (target.mend)();
    }
    Ok(())
}
