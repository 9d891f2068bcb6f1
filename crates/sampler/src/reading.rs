//! From a channel's stored bits to a result, for one texel or a weighted blend of several.

use half::f16;

use crate::{srgb, Channel, Format, Sampling};

/// Filter weights are whole numbers that add up to this.
pub(crate) const WHOLE: u32 = 256;

/// How one channel is interpreted. Stored values are passed around zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Integer(Channel),
    /// An unsigned integer with this largest value, as a float from 0 to 1.
    Unsigned(u32),
    Signed8,
    Signed16,
    Srgb,
    Half,
    Float,
}

impl Reading {
    /// The reading of channel number `index`. The last of several channels is alpha, which is never sRGB.
    pub fn of(Format { channel, channels }: Format, index: usize, sampling: &Sampling) -> Self {
        let alpha = index > 0 && index + 1 == channels;
        match channel {
            Channel::F16 => Self::Half,
            Channel::F32 => Self::Float,
            Channel::U32 | Channel::I32 => Self::Integer(channel),
            _ if sampling.read_as_integer => Self::Integer(channel),
            Channel::U8 if sampling.srgb && !alpha => Self::Srgb,
            Channel::U8 => Self::Unsigned(0xff),
            Channel::U16 => Self::Unsigned(0xffff),
            Channel::I8 => Self::Signed8,
            Channel::I16 => Self::Signed16,
        }
    }

    /// The stored value that stands in for a border colour. An integer takes the float's low bits.
    pub fn border(self, colour: f32) -> u32 {
        let scaled = |low: f32, colour: f32, largest: u32| {
            // The colour is first cut off four bits below the format's last.
            let steps = f64::from((largest + 1) << 4);
            let colour = (f64::from(colour.clamp(low, 1.0)) * steps).trunc() / steps;
            ((colour.abs() * f64::from(largest) - 0.5).ceil().copysign(colour)) as i32 as u32
        };
        match self {
            Self::Integer(_) | Self::Float => colour.to_bits(),
            Self::Unsigned(largest) => scaled(0.0, colour, largest),
            Self::Signed8 => scaled(-1.0, colour, 0x7f),
            Self::Signed16 => scaled(-1.0, colour, 0x7fff),
            Self::Srgb => srgb::encode(colour),
            Self::Half => {
                let nearest = f16::from_f32(colour);
                u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > colour.abs())
            }
        }
    }

    /// The result of reading one texel without filtering.
    #[inline(always)]
    pub fn convert(self, stored: u32) -> u32 {
        match self {
            Self::Integer(Channel::U8) => stored & 0xff,
            Self::Integer(Channel::U16) => stored & 0xffff,
            Self::Integer(Channel::I8) => stored as i8 as u32,
            Self::Integer(Channel::I16) => stored as i16 as u32,
            Self::Integer(_) | Self::Float => stored,
            Self::Unsigned(largest) => ratio(stored as i32, largest),
            Self::Signed8 => ratio((stored as i8).into(), 0x7f),
            Self::Signed16 => ratio((stored as i16).into(), 0x7fff),
            Self::Srgb => srgb::decode(stored).to_bits(),
            // A NaN keeps its payload, which `to_f32` would make quiet.
            Self::Half if stored & 0x7c00 == 0x7c00 => {
                (stored & 0x8000) << 16 | 0x7f80_0000 | (stored & 0x3ff) << 13
            }
            Self::Half => f16::from_bits(stored as u16).to_f32_const().to_bits(),
        }
    }

    /// The result of gathering one texel.
    pub fn gathered(self, stored: u32) -> u32 {
        match self {
            Self::Signed8 => self.finish(self.weigh([stored; 4], [WHOLE, 0, 0, 0])),
            _ => self.convert(stored),
        }
    }

    /// What four texels of one slice add to a filtered result, in a unit that `finish` knows.
    #[inline(always)]
    pub fn weigh(self, stored: [u32; 4], weights: [u32; 4]) -> f64 {
        let integers =
            |value: fn(u32) -> i32| (0..4).map(|i| value(stored[i]) * weights[i] as i32).sum::<i32>().into();
        match self {
            Self::Integer(_) | Self::Unsigned(_) => integers(|bits| bits as i32),
            Self::Signed8 => integers(|bits| (bits as i8).into()),
            Self::Signed16 => integers(|bits| (bits as i16).into()),
            Self::Srgb => srgb::weigh(stored, weights),
            Self::Half => HALF.weigh(stored.map(|bits| self.convert(bits)), weights),
            Self::Float => FLOAT.weigh(stored, weights),
        }
    }

    /// The filtered result, from the sum of `weigh` over all slices. Integers are filtered to 16 bits.
    #[inline(always)]
    pub fn finish(self, sum: f64) -> u32 {
        let rounded = |sum: i32| (sum + WHOLE as i32 / 2) >> 8;
        match self {
            Self::Unsigned(0xff) => ratio(rounded(sum as i32 * 0x101), 0xffff),
            Self::Integer(_) | Self::Unsigned(_) => ratio(rounded(sum as i32), 0xffff),
            // Scales 127 × 256 up to 32767, from the top 12 bits alone.
            Self::Signed8 => ratio(sum as i32 + (((sum as i32 >> 4) * 257 + 1024) >> 11), 0x7fff),
            Self::Signed16 => ratio(rounded(sum as i32), 0x7fff),
            Self::Srgb | Self::Half if sum.is_nan() => 0x7fff_e000,
            Self::Srgb | Self::Half => HALF.round(sum / f64::from(WHOLE)).to_bits(),
            Self::Float if sum.is_nan() => 0x7fff_ffff,
            Self::Float => flush(FLOAT.round(sum / f64::from(WHOLE)).to_bits()),
        }
    }
}

fn ratio(value: i32, largest: u32) -> u32 {
    (value as f32 / largest as f32).max(-1.0).to_bits()
}

/// A subnormal float as a zero of the same sign.
fn flush(bits: u32) -> u32 {
    if bits & 0x7f80_0000 == 0 {
        bits & 0x8000_0000
    } else {
        bits
    }
}

/// The precision in which a floating-point format is filtered.
struct Precision {
    fraction_bits: i32,
    lowest_exponent: i32,
}

const HALF: Precision = Precision { fraction_bits: 10, lowest_exponent: -14 };
const FLOAT: Precision = Precision { fraction_bits: 23, lowest_exponent: -127 };

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Precision {
    /// Aligns the floats to the largest of them, and drops what falls more than four bits below its last.
    #[inline(always)]
    fn weigh(&self, floats: [u32; 4], weights: [u32; 4]) -> f64 {
        let biased = |bits: u32| bits >> 23 & 0xff;
        let largest = floats.into_iter().map(biased).fold((self.lowest_exponent + 127) as u32, u32::max);
        if largest == 0xff {
            return floats
                .into_iter()
                .filter(|&bits| biased(bits) == 0xff)
                .map(|bits| f64::from(f32::from_bits(bits)))
                .sum();
        }
        let mut sum = 0;
        for (bits, weight) in floats.into_iter().zip(weights) {
            // A subnormal counts as zero.
            let significand = u64::from(biased(bits) != 0) * u64::from(bits & 0x7f_ffff | 0x80_0000);
            let shift = (largest - biased(bits) + 23 - self.fraction_bits as u32).min(63);
            let product = (significand << 4 >> shift) as i64 * i64::from(weight);
            sum += if bits >> 31 == 0 { product } else { -product };
        }
        sum as f64 * power_of_two(largest as i32 - 127 - self.fraction_bits - 4)
    }

    /// Rounds to this precision, with halves away from zero.
    #[inline(always)]
    fn round(&self, value: f64) -> f32 {
        // Adding the smallest normal number makes a subnormal's last bit fall where a normal one's does.
        let smallest = power_of_two(self.lowest_exponent);
        let lift = if value.abs() < smallest { smallest.copysign(value) } else { 0.0 };
        let last_bit = 1 << (52 - self.fraction_bits);
        (f64::from_bits(((value + lift).to_bits() + last_bit / 2) & !(last_bit - 1)) - lift).copysign(value)
            as f32
    }
}
