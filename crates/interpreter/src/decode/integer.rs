//! Integer arithmetic.

use mooring_ptx::Type;

use super::instruction::copy_of;
use super::{Decoded, Decoder};
use crate::lanes::{scalar, RowIndex, Source};
use crate::number::Int;

impl Decoder<'_, '_, '_> {
    pub fn add(&mut self, name: &str) -> Decoded {
        let (ty, int) = self.integer_type()?;
        let (subtracts, carries_in, carries_out) =
            (name.starts_with("sub"), name.ends_with('c'), self.flag("cc"));
        if carries_in || carries_out {
            let (target, operands) = self.plain([ty; 2])?;
            return self.with_carry(target, operands, int, subtracts, [carries_in, carries_out]);
        }
        match (self.flag("sat"), subtracts) {
            (false, false) => self.fast([ty; 2], |[a, b]| a.wrapping_add(b)),
            (false, true) => self.fast([ty; 2], |[a, b]| a.wrapping_sub(b)),
            (true, false) => self.each([ty; 2], move |[a, b]| int.saturate(int.value(a) + int.value(b))),
            (true, true) => self.each([ty; 2], move |[a, b]| int.saturate(int.value(a) - int.value(b))),
        }
    }

    /// A sum or difference that reads the carry flag, writes it, or both.
    fn with_carry(
        &mut self,
        target: RowIndex,
        [a, b]: [Source; 2],
        int: Int,
        subtracts: bool,
        uses: [bool; 2],
    ) -> Decoded {
        let flag = self.body.carry.unwrap_or_else(|| self.body.new_slot());
        self.body.carry = Some(flag);
        let operands = [a, b, if uses[0] { Source::Register(flag) } else { self.constant(0) }];
        let exact = move |[a, b, carry]: [u64; 3]| {
            let change = i128::from(b & int.mask) + i128::from(carry & 1);
            i128::from(a & int.mask) + if subtracts { -change } else { change }
        };
        let result = self.scratch();
        self.emit(scalar(result, operands.clone(), Box::new(move |operands| exact(operands) as u64)))?;
        if uses[1] {
            self.emit(scalar(
                flag,
                operands,
                Box::new(move |operands| (exact(operands) >> int.bits) as u64),
            ))?;
        }
        self.emit(copy_of(target, Source::Register(result)))
    }

    pub fn multiply(&mut self, name: &str) -> Decoded {
        let (ty, int) = self.integer_type()?;
        let (part, adds, narrow) =
            (self.require(&["lo", "hi", "wide"])?, name.starts_with("mad"), name.ends_with("24"));
        let (carries_in, carries_out, saturates) =
            (name == "madc", adds && self.flag("cc"), adds && self.flag("sat"));
        let (factor, shift) = match (narrow, part) {
            (true, _) => (Int::new(24, ty.is_signed()), if part == "hi" { 16 } else { 0 }),
            (false, _) => (int, if part == "hi" { int.bits } else { 0 }),
        };
        let product = move |a, b| (factor.value(a).wrapping_mul(factor.value(b)) >> shift) as u64;
        if carries_in || carries_out {
            let ((target, [a, b, c]), partial) = (self.plain([ty; 3])?, self.scratch());
            self.emit(scalar(partial, [a, b], Box::new(move |[a, b]| product(a, b))))?;
            return self.with_carry(
                target,
                [Source::Register(partial), c],
                int,
                false,
                [carries_in, carries_out],
            );
        }
        let low32 = |a: u64, b: u64| u64::from(a as u32) * u64::from(b as u32);
        match (adds, part) {
            _ if saturates => {
                self.each([ty; 3], move |[a, b, c]| int.saturate(int.value(product(a, b)) + int.value(c)))
            }
            (false, "lo") if !narrow && int.bits <= 32 => self.fast([ty; 2], move |[a, b]| low32(a, b)),
            (true, "lo") if !narrow && int.bits <= 32 => {
                self.fast([ty; 3], move |[a, b, c]| low32(a, b).wrapping_add(c))
            }
            (false, _) if shift == 0 => {
                self.fast([ty; 2], move |[a, b]| factor.extend(a).wrapping_mul(factor.extend(b)))
            }
            (false, _) => self.each([ty; 2], move |[a, b]| product(a, b)),
            (true, _) => self.each([ty; 3], move |[a, b, c]| product(a, b).wrapping_add(c)),
        }
    }

    pub fn integer(&mut self, name: &str) -> Decoded {
        let (ty, int) = self.integer_type()?;
        match name {
            // Dividing by zero does not fault on the hardware.
            "div" | "rem" => {
                let remainder = name == "rem";
                self.each([ty; 2], move |[a, b]| {
                    match (int.extend(a), int.extend(b), int.sign != 0, remainder) {
                        (_, 0, ..) => u64::MAX,
                        (a, b, false, false) => a / b,
                        (a, b, false, true) => a % b,
                        (a, b, true, false) => (a as i64).wrapping_div(b as i64) as u64,
                        (a, b, true, true) => (a as i64).wrapping_rem(b as i64) as u64,
                    }
                })
            }
            "abs" => self.each([ty], move |[a]| int.value(a).unsigned_abs() as u64),
            "neg" => self.each([ty], |[a]| a.wrapping_neg()),
            "sad" => self.each([ty; 3], move |[a, b, c]| int.key(a).abs_diff(int.key(b)).wrapping_add(c)),
            _ => {
                let least = name == "min";
                self.fast([ty; 2], move |[a, b]| if (int.key(a) < int.key(b)) == least { a } else { b })
            }
        }
    }

    pub fn dot_product(&mut self, name: &str) -> Decoded {
        let (terms, skipped) = match name {
            "dp4a" => (4, 0),
            _ => (2, if self.require(&["lo", "hi"])? == "hi" { 16 } else { 0 }),
        };
        let left = Int::new(32 / terms, self.ty()?.is_signed());
        let right = Int::new(8, self.ty()?.is_signed());
        self.each([Type::B32; 3], move |[a, b, c]| {
            let term =
                |i| left.extend(a >> (i * left.bits)).wrapping_mul(right.extend(b >> (skipped + i * 8)));
            (0..terms).map(term).fold(c, u64::wrapping_add)
        })
    }
}
