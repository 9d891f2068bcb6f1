//! Integers of any width, and floating-point formats under each rounding mode.

use mooring_ptx::Type;

#[derive(Clone, Copy, Debug)]
pub struct Int {
    pub bits: u32,
    pub mask: u64,
    /// The sign bit, or 0 if the type is unsigned.
    pub sign: u64,
}

impl Int {
    pub fn new(bits: u32, signed: bool) -> Self {
        Self { bits, mask: u64::MAX >> (64 - bits), sign: u64::from(signed) << (bits - 1) }
    }

    /// Every type but the signed ones counts as unsigned.
    pub fn of(ty: Type) -> Self {
        Self::new(ty.size() as u32 * 8, ty.is_signed())
    }

    /// A number that orders, unsigned, as the value does.
    #[inline(always)]
    pub fn key(self, bits: u64) -> u64 {
        (bits & self.mask) ^ self.sign
    }

    /// Sign- or zero-extended to 64 bits.
    #[inline(always)]
    pub fn extend(self, bits: u64) -> u64 {
        self.key(bits).wrapping_sub(self.sign)
    }

    pub fn value(self, bits: u64) -> i128 {
        i128::from(self.key(bits)) - i128::from(self.sign)
    }

    pub fn saturate(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign), i128::from(self.mask - self.sign)) as u64
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Zero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    /// Turns the double that is `nearest` to a result into this mode's. The sign of `error` is that of
    /// the exact result minus `nearest`.
    pub fn correct(self, nearest: f64, error: f64) -> f64 {
        let down = self == Self::Down || self == Self::Zero && nearest > 0.0;
        let up = self == Self::Up || self == Self::Zero && nearest < 0.0;
        match error {
            _ if down && error < 0.0 => nearest.next_down(),
            _ if up && error > 0.0 => nearest.next_up(),
            _ => nearest,
        }
    }

    /// `a + b`, fit for [`Format::narrow`] in this mode.
    pub fn sum(self, a: f64, b: f64) -> f64 {
        let sum = a + b;
        if sum == 0.0 && self == Self::Down {
            return -(-a - b);
        }
        let from_b = sum - a;
        to_odd(sum, (a - (sum - from_b)) + (b - from_b))
    }
}

/// Of the two doubles around an inexact result, the one whose last bit is set. Rounding that to a
/// narrower format gives what rounding the exact result would. `error` is as for [`Rounding::correct`].
pub fn to_odd(nearest: f64, error: f64) -> f64 {
    match nearest.to_bits() & 1 {
        0 if error > 0.0 => nearest.next_up(),
        0 if error < 0.0 => nearest.next_down(),
        _ => nearest,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F16,
    Bf16,
    F32,
    F64,
}

impl Format {
    /// The format of a floating-point type, or of each half of a packed one.
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::F16 | Type::F16x2 => Some(Self::F16),
            Type::Bf16 | Type::Bf16x2 => Some(Self::Bf16),
            Type::F32 => Some(Self::F32),
            Type::F64 => Some(Self::F64),
            _ => None,
        }
    }

    /// The widths of the exponent and of the fraction.
    fn fields(self) -> (u32, u32) {
        match self {
            Self::F16 => (5, 10),
            Self::Bf16 => (8, 7),
            Self::F32 => (8, 23),
            Self::F64 => (11, 52),
        }
    }

    pub fn sign(self) -> u64 {
        let (exponent, fraction) = self.fields();
        1 << (exponent + fraction)
    }

    pub fn smallest_normal(self) -> u64 {
        1 << self.fields().1
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..self.smallest_normal()).contains(&(bits & (self.sign() - 1)))
    }

    /// A subnormal becomes a zero of its sign, if `flush`.
    pub fn flush(self, bits: u64, flush: bool) -> u64 {
        if flush && self.is_subnormal(bits) {
            return bits & self.sign();
        }
        bits
    }

    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::F16 => half::f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => half::bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of `value` in this format. A NaN narrows to the hardware's own.
    pub fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        if self == Self::F64 {
            return value.to_bits();
        }
        if value.is_nan() {
            return self.sign() - 1;
        }
        let (exponent_bits, fraction_bits) = self.fields();
        let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
        let negative = value.is_sign_negative();
        let sign = if negative { self.sign() } else { 0 };
        if value.is_infinite() {
            return sign | infinity;
        }
        let magnitude = value.abs().to_bits();
        let significand = magnitude & ((1 << 52) - 1) | u64::from(value.is_normal()) << 52;
        // Biased for this format. Below 1, the result is subnormal and loses more bits.
        let exponent = (magnitude >> 52) as i64 - 1024 + (1 << (exponent_bits - 1));
        let dropped = (52 - i64::from(fraction_bits) + (1 - exponent).max(0)).min(63);
        let (kept, rest, half) =
            (significand >> dropped, significand & ((1 << dropped) - 1), 1 << (dropped - 1));
        let outward = rounding == if negative { Rounding::Down } else { Rounding::Up };
        let (increment, most) = match rounding {
            Rounding::Nearest => (rest + (kept & 1) > half, infinity),
            _ if outward => (rest > 0, infinity),
            _ => (false, infinity - 1),
        };
        // The leading bit of `kept`, and any carry out of it, add to the exponent.
        sign | ((((exponent - 1).max(0) as u64) << fraction_bits) + kept + u64::from(increment)).min(most)
    }
}
