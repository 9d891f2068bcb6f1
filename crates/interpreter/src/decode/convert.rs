//! `cvt`

use mooring_ptx::Type;

use super::float::{Single, Style};
use super::{Decoded, Decoder};
use crate::number::{to_odd, Format, Int, Rounding};

impl Decoder<'_, '_, '_> {
    pub fn convert(&mut self) -> Decoded {
        let (to, from) = (self.ty()?, self.ty()?);
        match (to.is_float(), from.is_float()) {
            (false, false) => {
                let (target, source) = (Int::of(to), Int::of(from));
                if self.flag("sat") {
                    return self.each([from], move |[a]| target.saturate(source.value(a)));
                }
                self.fast([from], move |[a]| target.extend(source.extend(a)))
            }
            (true, false) => self.integer_to_float(to, from),
            (false, true) => self.float_to_integer(to, from),
            (true, true) => self.float_to_float(to, from),
        }
    }

    fn integer_to_float(&mut self, to: Type, from: Type) -> Decoded {
        let (style, source) = (self.style(to)?, Int::of(from));
        if to == Type::F32 && from != Type::U64 && style.rounding == Rounding::Nearest && !style.saturates {
            return self.fast([from], move |[a]| (source.extend(a) as i64 as f32).to_bits().into());
        }
        self.each([from], move |[a]| {
            let nearest =
                if from.is_signed() { source.extend(a) as i64 as f64 } else { source.extend(a) as f64 };
            let error = if source.bits < 64 { 0.0 } else { (source.value(a) - nearest as i128) as f64 };
            style.result(match style.format {
                Format::F64 => style.rounding.correct(nearest, error),
                _ => to_odd(nearest, error),
            })
        })
    }

    fn float_to_integer(&mut self, to: Type, from: Type) -> Decoded {
        let rounding = self.rounding("i").ok_or("expected one of .rni .rzi .rmi .rpi")?;
        let (source, target) = (Style { flushes: self.flag("ftz"), ..Style::nearest(from)? }, Int::of(to));
        // The conversion saturates whether or not it is asked to.
        self.flag("sat");
        if (to, from, rounding) == (Type::S32, Type::F32, Rounding::Zero) {
            return self.fast([from], |[a]| f32::from_bits(a as u32) as i32 as u64);
        }
        let for_nan =
            if from == Type::F64 || target.bits == 64 { target.extend(1 << (target.bits - 1)) } else { 0 };
        self.each([from], move |[a]| match source.read(a) {
            value if value.is_nan() => for_nan,
            value => target.saturate(rounding.to_integer(value) as i128),
        })
    }

    fn float_to_float(&mut self, to: Type, from: Type) -> Decoded {
        let whole = self.rounding("i");
        let style = self.style(to)?;
        // `.ftz` acts only on the side that is a float, and not at all on the way to a narrower format.
        let source = Style {
            flushes: style.flushes && from == Type::F32 && matches!(to, Type::F32 | Type::F64),
            ..Style::nearest(from)?
        };
        let style = Style { flushes: style.flushes && to == Type::F32, ..style };
        if style.is_packed() {
            return self.each([from; 2], move |[a, b]| {
                style.result(source.read(a)) << 16 | style.result(source.read(b))
            });
        }
        if (to, from, whole, style.saturates) == (Type::F32, Type::F32, Some(Rounding::Down), false) {
            let f = Single::new(style.flushes);
            return self.fast([from], move |[a]| f.result(f.read(a).floor()));
        }
        self.each([from], move |[a]| {
            let value = source.read(a);
            // This one conversion keeps a NaN's sign and payload.
            if value.is_nan() && (to, from, style.saturates) == (Type::F16, Type::F64, false) {
                return a >> 48 & 0x8000 | 0x7e00 | a >> 42 & 0x1ff;
            }
            style.result(whole.map_or(value, |rounding| rounding.to_integer(value)))
        })
    }
}
