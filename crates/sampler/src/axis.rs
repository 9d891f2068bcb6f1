//! From one coordinate to the texels along its axis.

use crate::reading::WHOLE;
use crate::{Address, Filter};

/// The two texels around a position, and the weight of the second. `None` is the border.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub texels: [Option<usize>; 2],
    pub fraction: u32,
}

impl Span {
    pub fn at(texel: usize) -> Self {
        Self { texels: [Some(texel); 2], fraction: 0 }
    }
}

pub(crate) struct Axis {
    pub length: usize,
    pub address: Address,
    /// The fraction bits that a normalized coordinate keeps; `None` if coordinates count texels.
    pub normalized_bits: Option<u32>,
    /// Whole texels that are added to the position.
    pub offset: i32,
}

/// The fraction bits that normalized coordinates keep in a level whose axes have these lengths.
pub(crate) fn normalized_bits(lengths: &[usize], is_mipmapped: bool) -> u32 {
    let steps = [if lengths.len() == 3 { 4096 } else { 8192 }, if is_mipmapped { 16_384 } else { 65_536 }];
    21 + steps.into_iter().filter(|&step| lengths.iter().any(|&length| length > step)).count() as u32
}

impl Axis {
    #[inline(always)]
    pub fn span(&self, coordinate: f64, filter: Filter) -> Span {
        // In 512ths of a texel. Every float this large is a whole, even number, so wrapping is unchanged.
        let coordinate = coordinate.clamp(-16_777_216.0, 16_777_216.0);
        let position = match self.normalized_bits {
            Some(bits) => {
                ((i128::from(floor(coordinate * f64::from(1 << bits))) * self.length as i128) >> (bits - 9))
                    as i64
            }
            None => floor(coordinate * 512.0),
        } + i64::from(self.offset) * 512;
        match filter {
            Filter::Point => Span { texels: [self.texel(position >> 9); 2], fraction: 0 },
            Filter::Linear => {
                let centred = centred(position);
                let first = centred >> 8;
                let texels = [self.texel(first), self.texel(first + 1)];
                let clamped = texels[0] == texels[1] && self.address == Address::Clamp;
                Span { texels, fraction: if clamped { 0 } else { centred as u32 % WHOLE } }
            }
        }
    }

    #[inline(always)]
    fn texel(&self, index: i64) -> Option<usize> {
        let length = self.length as i64;
        let inside = match self.address {
            _ if (0..length).contains(&index) => index,
            Address::Border => return None,
            Address::Wrap => index.rem_euclid(length),
            Address::Mirror => {
                let index = index.rem_euclid(2 * length);
                index.min(2 * length - 1 - index)
            }
            Address::Clamp => index.clamp(0, length - 1),
        };
        Some(inside as usize)
    }
}

/// A position in 512ths of a texel, as 256ths from the centre of texel 0.
#[inline(always)]
pub(crate) fn centred(position: i64) -> i64 {
    ((position + 1) >> 1) - i64::from(WHOLE / 2)
}

#[inline(always)]
pub(crate) fn share(weight: u32, fraction: u32) -> u32 {
    (weight * fraction + WHOLE / 2) / WHOLE
}

/// Shares `weight` among a square of texels, row by row: along x and then along y, rounding each time.
#[inline(always)]
pub(crate) fn weights(weight: u32, x: u32, y: u32) -> [u32; 4] {
    let right = share(weight, x);
    let (first, last) = (share(weight - right, WHOLE - y), share(right, y));
    [first, right - last, weight - right - first, last]
}

/// NaN gives 0. `f64::floor` is a library call on baseline x86-64.
fn floor(value: f64) -> i64 {
    let whole = value as i64;
    whole - i64::from(whole as f64 > value)
}
