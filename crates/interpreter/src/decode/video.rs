//! The instructions behind `__vsadu4` and its kin, which treat a register as two or four integers.

use mooring_ptx::Type;

use super::instruction::UNKNOWN;
use super::{Decoded, Decoder};
use crate::number::Int;

impl Decoder<'_, '_, '_> {
    pub fn video(&mut self, name: &str) -> Decoded {
        let (operation, bits) = match (name.strip_suffix('2'), name.strip_suffix('4')) {
            (Some(operation), _) => (operation, 16),
            (_, Some(operation)) => (operation, 8),
            _ => return Err(UNKNOWN.into()),
        };
        let operation: fn(i128, i128) -> i128 = match operation {
            "vadd" => |a, b| a + b,
            "vsub" => |a, b| a - b,
            "vavrg" => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
            "vabsdiff" => |a, b| (a - b).abs(),
            "vmin" => i128::min,
            "vmax" => i128::max,
            "vset" => match self.require(&["eq", "ne", "lt", "le", "gt", "ge"])? {
                "eq" => |a, b| (a == b).into(),
                "ne" => |a, b| (a != b).into(),
                "lt" => |a, b| (a < b).into(),
                "le" => |a, b| (a <= b).into(),
                "gt" => |a, b| (a > b).into(),
                _ => |a, b| (a >= b).into(),
            },
            _ => return Err(UNKNOWN.into()),
        };
        let result = Int::new(bits, !name.starts_with("vset") && self.ty()?.is_signed());
        let (left, right) = (Int::new(bits, self.ty()?.is_signed()), Int::new(bits, self.ty()?.is_signed()));
        let (saturates, accumulates) = (self.flag("sat"), self.flag("add"));
        self.each([Type::B32; 3], move |[a, b, c]| {
            let parts = (0..32).step_by(bits as usize).map(|shift| {
                let value = operation(left.value(a >> shift), right.value(b >> shift));
                (shift, if saturates { result.saturate(value) } else { value as u64 })
            });
            match accumulates {
                true => parts.fold(c, |sum, (_, value)| sum.wrapping_add(value)),
                false => parts.fold(0, |all, (shift, value)| all | (value & result.mask) << shift),
            }
        })
    }
}
