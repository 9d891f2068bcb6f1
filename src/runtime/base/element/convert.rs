//! Which host values a parameter or variable accepts, and as what bytes.

use std::borrow::Cow;

use half::{bf16, f16};
use mooring_compiler::Scalar::{self, *};
use mooring_compiler::{Type, VariableInfo};

use super::layout::{check_layout, is_whole_enum_array, scalar_of};
use super::structs::{check_fields, explain_size};
use super::{mismatch, with_size, Element};
use crate::runtime::base::error::{require, Result};

/// Writes one value into `to`, which has the size of a parameter of type `ty`.
#[inline(always)]
pub fn convert_value(element: Element, from: &[u8], ty: &Type, to: &mut [u8]) -> Result<()> {
    // A copy of a known size needs no call.
    match (element.is(ty), from.len(), to.len()) {
        (true, 4, 4) => to[..4].copy_from_slice(&from[..4]),
        (true, 8, 8) => to[..8].copy_from_slice(&from[..8]),
        _ => return convert_other_value(element, from, ty, to),
    }
    Ok(())
}

/// Whether [`convert_value`] looks at the value. If not, it copies every value of `element`, or refuses them all.
pub fn is_converted(element: Element, ty: &Type) -> bool {
    match (ty, element.scalar.filter(|_| element.lanes == 1)) {
        (&Type::Scalar(target), Some(scalar)) => scalar != target,
        (Type::Word | Type::Reference(_), Some(_)) => true,
        _ => false,
    }
}

fn convert_other_value(element: Element, from: &[u8], ty: &Type, to: &mut [u8]) -> Result<()> {
    let number = element.scalar.filter(|_| element.lanes == 1);
    let is_suitable = match (ty, number) {
        (&Type::Scalar(target), Some(scalar)) => return convert_number(scalar, from, target, to),
        (Type::Word | Type::Reference(_), Some(scalar)) if !scalar.is_float() => {
            return convert_word(integer(scalar, from), to)
        }
        (&Type::Vector(scalar, lanes), _) => {
            element.scalar.is_none() || element == Element::vector(scalar, lanes)
        }
        (Type::Scalar(_) | Type::Word | Type::Reference(_), _) => element.scalar.is_none(),
        (Type::Unknown | Type::Named(..) | Type::Record(_) | Type::Enum(..) | Type::Array(_), _) => true,
        (Type::Pointer(_), _) => return Err(mismatch("a buffer", element.in_csharp())),
        (
            Type::TextureReference { .. }
            | Type::SurfaceReference(_)
            | Type::PtxReference { .. }
            | Type::Void,
            _,
        ) => return Err(mismatch("a texture", element)),
    };
    if !is_suitable {
        return Err(mismatch(format_args!("{ty}, which has {} bytes", to.len()), with_size(element)));
    }
    if from.len() != to.len() {
        return Err(explain_size(
            mismatch(format_args!("{} bytes", to.len()), with_size(element)),
            element,
            ty,
        ));
    }
    check_fields(element, ty)?;
    to.copy_from_slice(from);
    Ok(())
}

/// Integers convert when their value is kept exactly. Floating-point numbers only widen.
#[inline]
fn convert_number(scalar: Scalar, from: &[u8], target: Scalar, to: &mut [u8]) -> Result<()> {
    require!(to.len() == target.size(), "it has {} bytes, which is not the size of {target}.", to.len());
    if scalar == target {
        to.copy_from_slice(from);
        return Ok(());
    }
    let bits = if scalar.is_float() {
        require!(
            target.is_float() && target.size() > scalar.size(),
            "expected {target}, got {scalar}. A floating-point number only widens: convert it first."
        );
        float_bits(target, float(scalar, bits_of(from)))
    } else if scalar == Bool {
        return Err(mismatch(target, scalar));
    } else {
        let value = integer(scalar, from);
        let bits = if target.is_float() { float_bits(target, value as f64) } else { value as u64 };
        let kept = match target {
            Bool => i128::from(value == 1),
            _ if target.is_float() => float(target, bits) as i128,
            _ => integer(target, &bits.to_le_bytes()[..to.len()]),
        };
        require!(
            kept == value,
            "expected {target}, got the {} {value}, which {target} cannot hold exactly.",
            scalar.csharp_name()
        );
        bits
    };
    to.copy_from_slice(&bits.to_le_bytes()[..to.len()]);
    Ok(())
}

/// Bare PTX does not give an integer's sign, so a value fits if it fits either.
fn convert_word(value: i128, to: &mut [u8]) -> Result<()> {
    let bits = 8 * to.len().clamp(1, 8);
    require!(
        to.len() <= 16 && (-(1 << (bits - 1))..1 << bits).contains(&value),
        "expected an integer of {} bytes, got {value}.",
        to.len()
    );
    to.copy_from_slice(&value.to_le_bytes()[..to.len()]);
    Ok(())
}

fn bits_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn integer(scalar: Scalar, bytes: &[u8]) -> i128 {
    let (bits, unused) = (bits_of(bytes), 64 - 8 * scalar.size());
    match scalar {
        I8 | I16 | I32 | I64 => i128::from((bits << unused) as i64 >> unused),
        _ => i128::from(bits),
    }
}

fn float(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        F16 => f16::from_bits(bits as u16).to_f64(),
        BF16 => bf16::from_bits(bits as u16).to_f64(),
        F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn float_bits(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        F16 => f16::from_f64(value).to_bits().into(),
        BF16 => bf16::from_f64(value).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// The bytes to write to `variable` for an array of `element`, and the size that each element takes there.
pub fn convert_array<'a>(
    element: Element,
    data: &'a [u8],
    variable: &VariableInfo,
) -> Result<(Cow<'a, [u8]>, usize)> {
    let VariableInfo { ty, size, .. } = variable;
    require!(
        !matches!(ty, Type::TextureReference { .. } | Type::SurfaceReference(_) | Type::PtxReference { .. }),
        "expected a texture, got {element}. Use BindTexture."
    );
    if !is_whole_enum_array(element, data.len(), variable) {
        check_layout(element, ty)?;
    }
    match (element.scalar, scalar_of(ty)) {
        (Some(_), _) if *ty == Type::Word && data.len() == element.size => {
            let mut converted = vec![0; (*size).min(16)];
            convert_value(element, data, ty, &mut converted)?;
            Ok((converted.into(), *size))
        }
        (Some(scalar), Some(target)) if scalar != target => {
            let mut converted = vec![0; data.len() / scalar.size() * target.size()];
            for (from, to) in data.chunks_exact(scalar.size()).zip(converted.chunks_exact_mut(target.size()))
            {
                convert_number(scalar, from, target, to)?;
            }
            Ok((converted.into(), target.size() * usize::from(element.lanes)))
        }
        _ => Ok((data.into(), element.size)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn converted<const N: usize>(value: i64, target: Scalar) -> Option<[u8; N]> {
        let mut to = [0; N];
        convert_value(Element::vector(I64, 1), &value.to_le_bytes(), &Type::Scalar(target), &mut to)
            .ok()
            .map(|()| to)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

        #[test]
        fn an_integer_converts_exactly_when_its_value_is_kept(bits: i64, shift in 0..64, zeros in 0..40) {
            let value = (bits >> shift) >> zeros << zeros;
            prop_assert_eq!(converted(value, I8), i8::try_from(value).ok().map(i8::to_le_bytes));
            prop_assert_eq!(converted(value, U16), u16::try_from(value).ok().map(u16::to_le_bytes));
            prop_assert_eq!(converted(value, I32), i32::try_from(value).ok().map(i32::to_le_bytes));
            prop_assert_eq!(converted(value, U64), u64::try_from(value).ok().map(u64::to_le_bytes));
            let magnitude = value.unsigned_abs();
            let digits = 64u32.saturating_sub(magnitude.leading_zeros() + magnitude.trailing_zeros());
            prop_assert_eq!(converted(value, F32), (digits <= 24).then(|| (value as f32).to_le_bytes()));
            prop_assert_eq!(converted(value, F64), (digits <= 53).then(|| (value as f64).to_le_bytes()));
        }
    }
}
