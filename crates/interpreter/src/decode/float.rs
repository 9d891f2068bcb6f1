//! Floating-point arithmetic.
//!
//! Formats narrower than a double compute in doubles, in a way that leaves one correct rounding to do.
//! Approximate instructions are computed accurately, which is within their error bounds.

use mooring_ptx::Type;
use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float, Round};

use super::{Decoded, Decoder};
use crate::number::{Format, Rounding};

/// An instruction's type, and the suffixes that shape its result.
#[derive(Clone, Copy)]
pub struct Style {
    pub ty: Type,
    pub format: Format,
    pub rounding: Rounding,
    pub flushes: bool,
    pub saturates: bool,
    pub relu: bool,
}

impl Style {
    pub fn nearest(ty: Type) -> Decoded<Self> {
        let format = Format::of(ty).ok_or("expected a floating-point type")?;
        Ok(Self { ty, format, rounding: Rounding::Nearest, flushes: false, saturates: false, relu: false })
    }

    pub fn is_packed(self) -> bool {
        matches!(self.ty, Type::F16x2 | Type::Bf16x2)
    }

    pub fn read(self, bits: u64) -> f64 {
        self.format.widen(self.format.flush(bits, self.flushes))
    }

    pub fn result(self, value: f64) -> u64 {
        let value = match value {
            ..=0.0 if self.saturates || self.relu => 0.0,
            _ if self.saturates && value.is_nan() => 0.0,
            1.0.. if self.saturates => 1.0,
            _ => value,
        };
        let (format, bits) = (self.format, self.format.narrow(value, self.rounding));
        // See `Single::product`.
        if self.flushes
            && format.narrow(value * 2.0, self.rounding) & !format.sign() < 2 * format.smallest_normal()
        {
            return bits & format.sign();
        }
        bits
    }

    /// Applies `formula` to the operands, or to each half of packed ones.
    pub fn apply<const N: usize>(self, operands: [u64; N], formula: &dyn Fn([f64; N]) -> f64) -> u64 {
        let part = |shift: u32| self.result(formula(operands.map(|bits| self.read(bits >> shift))));
        part(0) | if self.is_packed() { part(16) << 16 } else { 0 }
    }
}

/// Reads and writes floats without a branch, so that loops over them vectorize.
#[derive(Clone, Copy)]
pub struct Single {
    /// Magnitudes whose bits are below this become zero.
    threshold: u32,
}

impl Single {
    pub fn new(flushes: bool) -> Self {
        Self { threshold: if flushes { f32::MIN_POSITIVE.to_bits() } else { 0 } }
    }

    #[inline(always)]
    pub fn read(self, bits: u64) -> f32 {
        let bits = bits as u32;
        f32::from_bits(if bits & !(1 << 31) < self.threshold { bits & 1 << 31 } else { bits })
    }

    #[inline(always)]
    pub fn result(self, value: f32) -> u64 {
        if value.is_nan() { 0x7fff_ffff } else { self.read(value.to_bits().into()).to_bits() }.into()
    }

    /// The hardware also flushes a result that reaches the smallest normal number only because subnormals
    /// round coarsely. The `doubled` result, which has all its bits, tells.
    #[inline(always)]
    fn product(self, value: f32, doubled: f32) -> u64 {
        self.result(if doubled.abs().to_bits() < 2 * self.threshold { 0f32.copysign(value) } else { value })
    }
}

/// The smaller or the larger. A NaN loses to a number, and -0 is below +0.
pub fn extreme(a: f64, b: f64, least: bool) -> f64 {
    if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_lt() == least {
        return b;
    }
    a
}

fn double(bits: u64) -> f64 {
    f64::from_bits(bits)
}

fn soft(bits: u64) -> Double {
    Double::from_bits(bits.into())
}

/// The square root of a double, in any rounding mode.
fn root(value: f64, rounding: Rounding) -> f64 {
    // Scaled up, the residue of a tiny root cannot underflow.
    let scale = if value < 1e-200 { 2f64.powi(200) } else { 1.0 };
    let (scaled, nearest) = (value * scale * scale, value.sqrt() * scale);
    // In software, because MinGW's `fma` is not exact.
    let [root, square] = [nearest, scaled].map(|each| soft(each.to_bits()));
    rounding.correct(nearest, double(root.mul_add(-root, square).value.to_bits() as u64)) / scale
}

impl Decoder<'_, '_, '_> {
    pub fn rounding(&mut self, ending: &str) -> Option<Rounding> {
        self.take(|suffix| match suffix.strip_suffix(ending)? {
            "rn" => Some(Rounding::Nearest),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    /// Takes the suffixes that shape a result of type `ty`.
    pub fn style(&mut self, ty: Type) -> Decoded<Style> {
        let rounding = self.rounding("").unwrap_or(Rounding::Nearest);
        let (flushes, saturates, relu) = (self.flag("ftz"), self.flag("sat"), self.flag("relu"));
        Ok(Style { rounding, flushes, saturates, relu, ..Style::nearest(ty)? })
    }

    fn general<const N: usize>(&mut self, style: Style, formula: fn([f64; N], Rounding) -> f64) -> Decoded {
        self.each([style.ty; N], move |operands| {
            style.apply(operands, &|values| formula(values, style.rounding))
        })
    }

    pub fn float(&mut self, name: &str) -> Decoded {
        let ty = self.ty()?;
        let style = self.style(ty)?;
        let approximate = self.one_of(&["approx", "full"]) == Some("approx");
        let name = if name == "mad" { "fma" } else { name };
        let plain = style.rounding == Rounding::Nearest && !style.saturates && !style.relu;
        let (f, sign) = (Single::new(style.flushes), style.format.sign());
        match (name, ty) {
            ("add", Type::F32) if plain => self.fast([ty; 2], move |[a, b]| f.result(f.read(a) + f.read(b))),
            ("sub", Type::F32) if plain => self.fast([ty; 2], move |[a, b]| f.result(f.read(a) - f.read(b))),
            ("mul", Type::F32) if plain => self.fast([ty; 2], move |[a, b]| {
                let (a, b) = (f.read(a), f.read(b));
                f.product(a * b, 2.0 * a * b)
            }),
            ("fma", Type::F32) if plain => self.fast([ty; 3], move |[a, b, c]| {
                let (a, b, c) = (f.read(a), f.read(b), f.read(c));
                f.product(a.mul_add(b, c), (2.0 * a).mul_add(b, 2.0 * c))
            }),
            ("div", Type::F32) if plain && !approximate => self.fast([ty; 2], move |[a, b]| {
                let (a, b) = (f.read(a), f.read(b));
                f.product(a / b, 2.0 * a / b)
            }),
            ("sqrt", Type::F32) if plain => self.fast([ty], move |[a]| f.result(f.read(a).sqrt())),
            ("min" | "max", Type::F32) if plain => {
                let least = name == "min";
                self.fast([ty; 2], move |[a, b]| {
                    f.result(extreme(f.read(a).into(), f.read(b).into(), least) as f32)
                })
            }
            ("add", Type::F64) if plain => self.fast([ty; 2], |[a, b]| (double(a) + double(b)).to_bits()),
            ("sub", Type::F64) if plain => self.fast([ty; 2], |[a, b]| (double(a) - double(b)).to_bits()),
            ("mul", Type::F64) if plain => self.fast([ty; 2], |[a, b]| (double(a) * double(b)).to_bits()),
            ("fma", Type::F64) if plain => {
                self.fast([ty; 3], |[a, b, c]| double(a).mul_add(double(b), double(c)).to_bits())
            }
            ("add" | "sub" | "mul" | "fma" | "div" | "rcp", Type::F64) if !plain => {
                self.directed(name, style)
            }
            // These two see and give only the upper half of a double.
            ("rcp" | "rsqrt", Type::F64) if approximate && style.flushes => {
                let (upper, root) = (!0xffff_ffff_u64, name == "rsqrt");
                self.each([ty], move |[a]| {
                    style.apply([a & upper], &|[a]| if root { a.sqrt() } else { a }.recip()) & upper
                })
            }
            ("abs" | "neg", Type::F32 | Type::F64) if !style.flushes => {
                let (keep, flip) = if name == "abs" { (!sign, 0) } else { (u64::MAX, sign) };
                self.fast([ty], move |[a]| a & keep ^ flip)
            }
            ("copysign", Type::F32 | Type::F64) => self.each([ty; 2], move |[a, b]| a & sign | b & !sign),
            ("add", _) => self.general(style, |[a, b], rounding| rounding.sum(a, b)),
            ("sub", _) => self.general(style, |[a, b], rounding| rounding.sum(a, -b)),
            ("mul", _) => self.general(style, |[a, b], _| a * b),
            ("fma", _) => self.general(style, |[a, b, c], rounding| rounding.sum(a * b, c)),
            // It multiplies by a reciprocal, which is zero for the largest divisors.
            ("div", _) if approximate => {
                self.general(
                    style,
                    |[a, b], _| if b.abs() > 2f64.powi(126) { a * 0f64.copysign(b) } else { a / b },
                )
            }
            ("div", _) => self.general(style, |[a, b], _| a / b),
            ("rcp", _) => self.general(style, |[a], _| a.recip()),
            ("sqrt", _) => self.general(style, |[a], rounding| root(a, rounding)),
            ("rsqrt", _) => self.general(style, |[a], _| a.sqrt().recip()),
            ("abs", _) => self.general(style, |[a], _| a.abs()),
            ("neg", _) => self.general(style, |[a], _| -a),
            ("min", _) => self.general(style, |[a, b], _| extreme(a, b, true)),
            ("max", _) => self.general(style, |[a, b], _| extreme(a, b, false)),
            ("sin", _) => self.general(style, |[a], _| a.sin()),
            ("cos", _) => self.general(style, |[a], _| a.cos()),
            ("lg2", _) => self.general(style, |[a], _| a.log2()),
            ("ex2", _) => self.general(style, |[a], _| a.exp2()),
            ("tanh", _) => self.general(style, |[a], _| a.tanh()),
            _ => Err("it lacks this type".into()),
        }
    }

    /// Doubles, rounded otherwise than to nearest.
    fn directed(&mut self, name: &str, style: Style) -> Decoded {
        let round = match style.rounding {
            Rounding::Zero => Round::TowardZero,
            Rounding::Down => Round::TowardNegative,
            Rounding::Up => Round::TowardPositive,
            Rounding::Nearest => return Err("a double cannot saturate".into()),
        };
        let (ty, bits) = (style.ty, |value: rustc_apfloat::StatusAnd<Double>| value.value.to_bits() as u64);
        match name {
            "add" => self.each([ty; 2], move |[a, b]| bits(soft(a).add_r(soft(b), round))),
            "sub" => self.each([ty; 2], move |[a, b]| bits(soft(a).sub_r(soft(b), round))),
            "mul" => self.each([ty; 2], move |[a, b]| bits(soft(a).mul_r(soft(b), round))),
            "div" => self.each([ty; 2], move |[a, b]| bits(soft(a).div_r(soft(b), round))),
            "rcp" => self.each([ty], move |[a]| bits(soft(1f64.to_bits()).div_r(soft(a), round))),
            _ => self.each([ty; 3], move |[a, b, c]| bits(soft(a).mul_add_r(soft(b), soft(c), round))),
        }
    }
}
