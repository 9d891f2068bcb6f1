//! Pixels of three channels to pixels of four, and back, on the host.

use mooring_compiler::Scalar;

use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Result};

/// What a copy does to each pixel: nothing, or it adds or drops a fourth channel.
#[derive(Clone, Copy)]
pub struct Conversion {
    /// The bytes of a source's pixel.
    pub from: usize,
    /// The bytes of a destination's pixel.
    pub to: usize,
    /// The bits of an added channel, which make the pixel opaque.
    pub fourth: u64,
}

impl Conversion {
    pub fn between(from: Element, to: Element) -> Result<Self> {
        let is_three_and_four = matches!((from.lanes, to.lanes), (3, 4) | (4, 3));
        require!(
            from == to || (is_three_and_four && from.scalar == to.scalar),
            "Pixels of {from} cannot be copied to pixels of {to}. The two types must be the same, or three and \
             four channels of the same number type.{}",
            advice(from, to)
        );
        let fourth = match to.scalar {
            Some(Scalar::U8) => u8::MAX.into(),
            Some(Scalar::I8) => i8::MAX as u64,
            Some(Scalar::U16) => u16::MAX.into(),
            Some(Scalar::I16) => i16::MAX as u64,
            Some(Scalar::F16) => half::f16::ONE.to_bits().into(),
            Some(Scalar::BF16) => half::bf16::ONE.to_bits().into(),
            Some(Scalar::F32) => 1f32.to_bits().into(),
            Some(Scalar::F64) => 1f64.to_bits(),
            _ => 1,
        };
        Ok(Self { from: from.size, to: to.size, fourth })
    }

    pub fn changes_pixels(&self) -> bool {
        self.from != self.to
    }

    /// One byte of what the source's `row` becomes.
    pub(super) unsafe fn byte_of(&self, row: *const u8, byte: usize) -> u8 {
        match (byte / self.to, byte % self.to) {
            // SAFETY: the caller's row has that pixel.
            (pixel, within) if within < self.from => unsafe { *row.add(pixel * self.from + within) },
            (_, within) => self.fourth.to_le_bytes()[within - self.from],
        }
    }

    /// Writes what one byte of a source's row becomes to the destination's `row`. A pixel's last adds its channel.
    pub(super) unsafe fn put_byte(&self, value: u8, byte: usize, row: *mut u8) {
        let (pixel, within) = (row.wrapping_add(byte / self.from * self.to), byte % self.from);
        // SAFETY: the caller's row has that pixel.
        unsafe {
            if within < self.to {
                *pixel.add(within) = value;
            }
            if within + 1 == self.from && self.from < self.to {
                pixel.add(self.from).copy_from(self.fourth.to_le_bytes().as_ptr(), self.to - self.from);
            }
        }
    }

    /// # Safety
    /// Both sides have this many `pixels`, and do not overlap.
    pub(super) unsafe fn convert(&self, from: *const u8, to: *mut u8, pixels: usize) {
        // SAFETY: the caller's promise. The difference is the size of a channel.
        unsafe {
            match self.from.abs_diff(self.to) {
                0 => to.copy_from_nonoverlapping(from, pixels * self.to),
                1 => self.convert_channels::<1>(from, to, pixels),
                2 => self.convert_channels::<2>(from, to, pixels),
                4 => self.convert_channels::<4>(from, to, pixels),
                _ => self.convert_channels::<8>(from, to, pixels),
            }
        }
    }

    unsafe fn convert_channels<const BYTES: usize>(&self, from: *const u8, to: *mut u8, pixels: usize) {
        let fourth: [u8; BYTES] = std::array::from_fn(|byte| self.fourth.to_le_bytes()[byte]);
        // SAFETY: as for `convert`, and arrays of bytes need no alignment.
        unsafe {
            let done = if self.from < self.to { widen_quickly(fourth, from, to, pixels) } else { 0 };
            let (from, to) = (from.cast::<[u8; BYTES]>(), to.cast::<[u8; BYTES]>());
            if self.from < self.to {
                for pixel in done..pixels {
                    to.add(4 * pixel).copy_from_nonoverlapping(from.add(3 * pixel), 3);
                    to.add(4 * pixel + 3).write(fourth);
                }
            } else {
                // Four channels are one load and one store, and the next pixel overwrites the fourth.
                for pixel in 1..pixels {
                    to.add(3 * pixel - 3).copy_from_nonoverlapping(from.add(4 * pixel - 4), 4);
                }
                if let Some(last) = pixels.checked_sub(1) {
                    to.add(3 * last).copy_from_nonoverlapping(from.add(4 * last), 3);
                }
            }
        }
    }
}

/// For pixels of one size, such as a `uint` and a `uchar4`. It names the one that is more likely to be a texture's.
fn advice(from: Element, to: Element) -> String {
    let named = [from, to].into_iter().filter_map(|it| Some((it.lanes, it.scalar?.csharp_vector(it.lanes)?)));
    match named.max_by_key(|(lanes, _)| *lanes) {
        Some((_, name)) if from.size == to.size => format!(
            " To copy the bytes as they are, give both ends one type, as in \
             StridedLayout.Of2D<{name}>(width, height).Over(yourArray). The array may have any type of element."
        ),
        _ => String::new(),
    }
}

/// Turns 12 bytes into 16 at a time, for all but the last few pixels. Gives how many it has done.
///
/// # Safety
/// Both sides have this many `pixels`, and do not overlap.
#[cfg(target_arch = "x86_64")]
unsafe fn widen_quickly<const BYTES: usize>(
    fourth: [u8; BYTES],
    from: *const u8,
    to: *mut u8,
    pixels: usize,
) -> usize {
    // Each step reads 16 bytes.
    let steps = (pixels * 3 * BYTES).saturating_sub(4) / 12;
    if BYTES > 4 || steps == 0 || !is_x86_feature_detected!("ssse3") {
        return 0;
    }
    // The shuffle gives zero for an index with its top bit set.
    let is_added = |byte: usize| byte / BYTES % 4 == 3;
    let order: [u8; 16] =
        std::array::from_fn(
            |byte| if is_added(byte) { 0x80 } else { (byte - byte / (4 * BYTES) * BYTES) as u8 },
        );
    let added: [u8; 16] = std::array::from_fn(|byte| if is_added(byte) { fourth[byte % BYTES] } else { 0 });
    // SAFETY: the steps stay inside both sides, and a prefetch never faults. It is assembly so that unoptimised builds
    // are as quick.
    unsafe {
        std::arch::asm!(
            "movdqu xmm1, [{order}]",
            "movdqu xmm2, [{added}]",
            "2:",
            "prefetcht1 [{from} + 2048]",
            "movdqu xmm0, [{from}]",
            "pshufb xmm0, xmm1",
            "por xmm0, xmm2",
            "movdqu [{to}], xmm0",
            "add {from}, 12",
            "add {to}, 16",
            "dec {steps}",
            "jnz 2b",
            order = in(reg) &order,
            added = in(reg) &added,
            from = inout(reg) from => _,
            to = inout(reg) to => _,
            steps = inout(reg) steps => _,
            out("xmm0") _,
            out("xmm1") _,
            out("xmm2") _,
            options(nostack),
        );
    }
    steps * 4 / BYTES
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn widen_quickly<const BYTES: usize>(_: [u8; BYTES], _: *const u8, _: *mut u8, _: usize) -> usize {
    0
}
