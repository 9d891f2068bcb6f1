//! Logic, shifts and bit fields.

use mooring_ptx::Type::{B32, U32};

use super::{Decoded, Decoder};

/// The lowest `count` bits.
fn ones(count: u64) -> u64 {
    if count >= 64 {
        return u64::MAX;
    }
    (1 << count) - 1
}

fn low(bits: u64) -> u64 {
    bits & 0xffff_ffff
}

impl Decoder<'_, '_, '_> {
    pub fn logic(&mut self, name: &str) -> Decoded {
        let (ty, int) = self.integer_type()?;
        match name {
            "and" => self.fast([ty; 2], |[a, b]| a & b),
            "or" => self.fast([ty; 2], |[a, b]| a | b),
            "xor" => self.fast([ty; 2], |[a, b]| a ^ b),
            "not" => self.fast([ty], |[a]| !a),
            "cnot" => self.each([ty], move |[a]| (a & int.mask == 0).into()),
            "lop3" => self.each([ty; 4], |[a, b, c, table]| {
                let either = |row: u32, bit: u32, bits: u64| if row & bit == 0 { !bits } else { bits };
                let rows = (0..8).filter(|row| table >> row & 1 == 1);
                rows.fold(0, |sum, row| sum | either(row, 4, a) & either(row, 2, b) & either(row, 1, c))
            }),
            "shl" => self.fast([ty, U32], |[a, count]| if low(count) < 64 { a << low(count) } else { 0 }),
            // Subtracting the shifted sign bit fills the top with the sign.
            "shr" if ty.is_signed() => self.fast([ty, U32], move |[a, count]| {
                let count = low(count).min(u64::from(int.bits) - 1);
                (int.key(a) >> count).wrapping_sub(int.sign >> count)
            }),
            "shr" => self.fast(
                [ty, U32],
                move |[a, count]| if low(count) < 64 { int.key(a) >> low(count) } else { 0 },
            ),
            _ => {
                let (left, clamps) =
                    (self.require(&["l", "r"])? == "l", self.require(&["clamp", "wrap"])? == "clamp");
                self.each([ty; 3], move |[a, b, count]| {
                    let count = if clamps { low(count).min(32) } else { count & 31 };
                    (b << 32 | low(a)) >> if left { 32 - count } else { count }
                })
            }
        }
    }

    pub fn bit_field(&mut self, name: &str) -> Decoded {
        let (ty, int) = self.integer_type()?;
        let bits = u64::from(int.bits);
        match name {
            "popc" => self.each([ty], move |[a]| (a & int.mask).count_ones().into()),
            "clz" => self.each([ty], move |[a]| u64::from((a & int.mask).leading_zeros()) + bits - 64),
            "brev" => self.each([ty], move |[a]| a.reverse_bits() >> (64 - bits)),
            "bfind" => {
                let as_shift = self.flag("shiftamt");
                self.each([ty], move |[a]| {
                    match (if a & int.sign == 0 { a } else { !a } & int.mask).checked_ilog2() {
                        Some(position) if as_shift => bits - 1 - u64::from(position),
                        Some(position) => position.into(),
                        None => u64::MAX,
                    }
                })
            }
            "fns" => self.each([ty; 3], |[mask, base, offset]| {
                let (base, offset, set) = (base & 31, offset as i32, |bit: &u64| mask >> bit & 1 == 1);
                let found = match offset {
                    0 => Some(base).filter(set),
                    1.. => (base..32).filter(set).nth(offset as usize - 1),
                    _ => (0..=base).rev().filter(set).nth(offset.unsigned_abs() as usize - 1),
                };
                found.unwrap_or(u64::MAX)
            }),
            "bfe" => self.each([ty, U32, U32], move |[a, start, length]| {
                let (start, length) = (start & 0xff, length & 0xff);
                let field = (int.value(a) >> start.min(64)) as u64 & ones(length);
                let negative = ty.is_signed() && length > 0 && field >> (length.min(64) - 1) & 1 == 1;
                field | if negative { !ones(length) } else { 0 }
            }),
            "bfi" => self.each([ty, ty, U32, U32], |[field, base, start, length]| {
                let (start, end) = (start & 0xff, (start & 0xff) + (length & 0xff));
                let place = ones(end) & !ones(start);
                base & !place | field << (start & 63) & place
            }),
            _ => {
                let clamps = self.require(&["clamp", "wrap"])? == "clamp";
                let amount = move |count: u64| if clamps { low(count).min(32) } else { count & 31 };
                if name == "bmsk" {
                    return self.each([ty; 2], move |[start, length]| ones(amount(length)) << amount(start));
                }
                self.each([ty, U32], move |[a, length]| match amount(length) {
                    0 => 0,
                    length => crate::number::Int::new(length as u32, ty.is_signed()).extend(a),
                })
            }
        }
    }

    pub fn permute(&mut self) -> Decoded {
        self.require(&["b32"])?;
        // The selectors that each value of the lowest two bits stands for.
        let presets: Option<[u64; 4]> = self.take(|mode| match mode {
            "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
            "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
            "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
            "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
            "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
            "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
            _ => None,
        });
        self.each([B32; 3], move |[a, b, selectors]| {
            let selectors = presets.map_or(selectors, |presets| presets[selectors as usize & 3]);
            let bytes = (b << 32 | low(a)).to_le_bytes();
            let picked = [0, 4, 8, 12].map(|shift| {
                match (bytes[(selectors >> shift) as usize & 7], selectors >> shift & 8) {
                    (byte, 0) => byte,
                    (byte, _) => (byte as i8 >> 7) as u8,
                }
            });
            u32::from_le_bytes(picked).into()
        })
    }
}
