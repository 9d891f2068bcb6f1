//! Comparisons and selection.

use mooring_ptx::Type;

use super::float::{Single, Style};
use super::instruction::copy_of;
use super::{Decoded, Decoder};
use crate::code::Action;
use crate::lanes::{scalar, vectorized, RowIndex, Source};
use crate::number::Int;

/// Whether a comparison holds when its first operand is less, equal, greater or unordered: 0 or 1 each.
#[derive(Clone, Copy)]
struct Relation([u64; 4]);

impl Relation {
    fn from_name(name: &str) -> Option<Self> {
        let (name, unordered) = name.strip_suffix('u').map_or((name, 0), |ordered| (ordered, 1));
        Some(Self(match name {
            "lt" | "lo" => [1, 0, 0, unordered],
            "le" | "ls" => [1, 1, 0, unordered],
            "gt" | "hi" => [0, 0, 1, unordered],
            "ge" | "hs" => [0, 1, 1, unordered],
            "eq" => [0, 1, 0, unordered],
            "ne" => [1, 0, 1, unordered],
            "num" => [1, 1, 1, 0],
            "nan" => [0, 0, 0, 1],
            _ => return None,
        }))
    }

    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> u64 {
        let [less, equal, greater, unordered] = self.0;
        let (below, same, above) = (u64::from(a < b), u64::from(a == b), u64::from(a > b));
        below & less | same & equal | above & greater | !(below | same | above) & unordered
    }

    /// Leaves the answer in bit 0 and, for packed halves, that of the upper ones in bit 1.
    fn test(self, target: RowIndex, operands: [Source; 2], ty: Type, flushes: bool) -> Action {
        let (int, f) = (Int::of(ty), Single::new(flushes));
        match Style::nearest(ty).map(|style| Style { flushes, ..style }) {
            Err(_) => vectorized(target, operands, move |[a, b]| self.holds(int.key(a), int.key(b))),
            _ if ty == Type::F32 => {
                vectorized(target, operands, move |[a, b]| self.holds(f.read(a), f.read(b)))
            }
            Ok(style) => {
                let both = move |[a, b]: [u64; 2]| {
                    let upper =
                        style.is_packed() && self.holds(style.read(a >> 16), style.read(b >> 16)) == 1;
                    self.holds(style.read(a), style.read(b)) | u64::from(upper) << 1
                };
                scalar(target, operands, Box::new(both))
            }
        }
    }
}

impl Decoder<'_, '_, '_> {
    pub fn compare(&mut self, name: &str) -> Decoded {
        let relation = self.take(Relation::from_name).ok_or("expected a comparison")?;
        let (combination, flushes) = (self.one_of(&["and", "or", "xor"]), self.flag("ftz"));
        let result = if name == "set" { Some(self.ty()?) } else { None };
        let ty = self.ty()?;
        let (target, a, b, other) = match combination {
            Some(_) => self.exactly().map(|[target, a, b, other]| (target, a, b, Some(other)))?,
            None => self.exactly().map(|[target, a, b]| (target, a, b, None))?,
        };
        let operands = [self.source(a, ty)?, self.source(b, ty)?];
        let (target, second) = self.with_predicate(target)?;
        let target = self.target(target)?;
        if result.is_none() && second.is_none() && other.is_none() {
            return self.emit(relation.test(target, operands, ty, flushes));
        }

        let answer = self.scratch();
        self.emit(relation.test(answer, operands, ty, flushes))?;
        let other = match other {
            Some(other) => self.source(other, Type::Pred)?,
            None => self.constant(0),
        };
        let combine: fn(u64, u64) -> u64 = match combination {
            Some("and") => |a, b| a & b & 1,
            Some("xor") => |a, b| (a ^ b) & 1,
            _ => |a, b| (a | b) & 1,
        };
        let packed = matches!(ty, Type::F16x2 | Type::Bf16x2);
        let truth = match result.map(Style::nearest) {
            Some(Ok(style)) => style.result(1.0),
            _ if packed => 0xffff,
            _ => u64::MAX,
        };
        let (operands, first) = ([Source::Register(answer), other], self.scratch());
        let value = move |[answer, other]: [u64; 2]| {
            (combine(answer, other) * truth)
                | if packed { (combine(answer >> 1, other) * truth) << 16 } else { 0 }
        };
        self.emit(scalar(first, operands.clone(), Box::new(value)))?;
        if let Some(second) = second {
            let value =
                move |[answer, other]: [u64; 2]| combine(if packed { answer >> 1 } else { !answer }, other);
            self.emit(scalar(second, operands, Box::new(value)))?;
        }
        self.emit(copy_of(target, Source::Register(first)))
    }

    pub fn select(&mut self, name: &str) -> Decoded {
        let ty = self.ty()?;
        match name {
            "selp" => self.fast([ty, ty, Type::Pred], |[a, b, which]| if which & 1 == 1 { a } else { b }),
            "slct" => {
                let (f, by) = (Single::new(self.flag("ftz")), self.ty()?);
                let first = move |c| if by.is_float() { f.read(c) >= 0.0 } else { c as i32 >= 0 };
                self.each([ty, ty, by], move |[a, b, c]| if first(c) { a } else { b })
            }
            _ => {
                let format = Style::nearest(ty)?.format;
                let test: fn(f64, bool) -> bool = match self.require(&[
                    "finite",
                    "infinite",
                    "number",
                    "notanumber",
                    "normal",
                    "subnormal",
                ])? {
                    "finite" => |value, _| value.is_finite(),
                    "infinite" => |value, _| value.is_infinite(),
                    "number" => |value, _| !value.is_nan(),
                    "notanumber" => |value, _| value.is_nan(),
                    "normal" => |value, subnormal| value.is_finite() && !subnormal,
                    _ => |_, subnormal| subnormal,
                };
                self.each([ty], move |[a]| test(format.widen(a), format.is_subnormal(a)).into())
            }
        }
    }
}
