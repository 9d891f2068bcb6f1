//! Which host values and resources a parameter or variable accepts, and as what bytes.

use std::borrow::Cow;
use std::sync::Arc;

use half::{bf16, f16};
use mooring_compiler::Scalar::{self, *};
use mooring_compiler::{Type, VariableInfo};

use crate::runtime::context::Scope;
use crate::runtime::element::Element;
use crate::runtime::error::{require, Error, Result};
use crate::runtime::resource::{Resolved, Resource, View};

/// Writes one value into `to`, which has the size of a parameter of type `ty`.
pub fn convert_value(element: Element, from: &[u8], ty: &Type, to: &mut [u8]) -> Result<()> {
    let number = element.scalar.filter(|_| element.lanes == 1);
    let is_suitable = match (ty, number) {
        (&Type::Scalar(target), Some(scalar)) => return convert_number(scalar, from, target, to),
        (Type::Word, Some(scalar)) if !scalar.is_float() => return convert_word(integer(scalar, from), to),
        (&Type::Vector(scalar, lanes), _) => {
            element.scalar.is_none() || element == Element::vector(scalar, lanes)
        }
        (Type::Scalar(_) | Type::Word, _) => element.scalar.is_none(),
        (Type::Unknown | Type::Named(..) | Type::Array(_), _) => true,
        (Type::Pointer(_), _) => return Err(mismatch("a buffer", element)),
        (Type::TextureReference { .. } | Type::SurfaceReference(_) | Type::Void, _) => {
            return Err(mismatch("a texture", element))
        }
    };
    if !is_suitable {
        return Err(mismatch(format_args!("{ty}, which has {} bytes", to.len()), with_size(element)));
    }
    require!(from.len() == to.len(), "expected {} bytes, got {} bytes ({element}).", to.len(), from.len());
    to.copy_from_slice(from);
    Ok(())
}

#[cold]
fn mismatch(expected: impl std::fmt::Display, got: impl std::fmt::Display) -> Error {
    Error::argument(format!("expected {expected}, got {got}."))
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
            "expected {target}, got the {scalar} {value}, which {target} cannot hold exactly."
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

/// The numbers that a variable of type `ty` is made of, where that is known.
fn scalar_of(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) | Type::Vector(scalar, _) => Some(*scalar),
        Type::Array(element) => scalar_of(element),
        Type::Pointer(_) => Some(U64),
        _ => None,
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
        !matches!(ty, Type::TextureReference { .. } | Type::SurfaceReference(_)),
        "expected a texture, got {element}. Use BindTexture."
    );
    check_layout(element, ty)?;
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

/// Checks that an array of `element` has the stride of the structs or vectors that `ty` is made of. Plain
/// numbers may fill either, and a struct may stand for several numbers or vectors.
fn check_layout(element: Element, ty: &Type) -> Result<()> {
    let is_struct = element.scalar.is_none();
    let (size, fits) = match *ty {
        _ if element == Element::BYTES => return Ok(()),
        Type::Array(ref inner) => return check_layout(element, inner),
        Type::Named(_, Some(size)) if is_struct || element.lanes > 1 => (size, element.size == size),
        Type::Named(_, Some(size)) => (size, size.is_multiple_of(element.size)),
        Type::Scalar(scalar) => (scalar.size(), !is_struct || element.size.is_multiple_of(scalar.size())),
        Type::Vector(scalar, lanes) => {
            let size = scalar.size() * usize::from(lanes);
            (
                size,
                if is_struct {
                    element.size.is_multiple_of(size)
                } else {
                    [1, lanes].contains(&element.lanes)
                },
            )
        }
        _ => return Ok(()),
    };
    require!(fits, "expected {ty}, which has {size} bytes, got {}.", with_size(element));
    Ok(())
}

fn with_size(element: Element) -> String {
    match element.scalar {
        Some(_) => format!("{element}, which has {} bytes", element.size),
        None => element.to_string(),
    }
}

/// Integers of one size may stand for each other in memory, as they may in C.
fn may_alias(a: Scalar, b: Scalar) -> bool {
    a == b || (!a.is_float() && !b.is_float() && a.size() == b.size())
}

pub fn check_readable(element: Element, ty: &Type) -> Result<()> {
    match (element.scalar, scalar_of(ty)) {
        (Some(scalar), Some(stored)) if !may_alias(scalar, stored) => {
            Err(Error::argument(format!("it holds {stored}, and cannot be read as {element}.")))
        }
        _ => check_layout(element, ty),
    }
}

/// The alignment that device code expects of a number or a vector.
pub fn alignment_of(element: Element) -> u64 {
    (if element.lanes == 3 { element.size / 3 } else { element.size.min(16) }) as u64
}

/// Checks a buffer of `element` at `address` against a parameter or variable of type `ty`.
pub fn check_pointer(element: Element, address: u64, ty: &Type) -> Result<()> {
    let pointee = match ty {
        Type::Pointer(pointee) => &**pointee,
        Type::Unknown | Type::Word => return Ok(()),
        _ => return Err(mismatch(ty, format_args!("a buffer of {element}"))),
    };
    let (scalar, lanes) = match *pointee {
        // As in C, `char*` is how code walks memory of any type.
        Type::Scalar(I8) => return Ok(()),
        Type::Named(..) => return check_layout(element, pointee),
        Type::Scalar(scalar) => (scalar, 1),
        Type::Vector(scalar, lanes) => (scalar, usize::from(lanes)),
        Type::Pointer(_) => (U64, 1),
        _ => return Ok(()),
    };
    if element.scalar.is_some_and(|own| !may_alias(own, scalar)) {
        return Err(mismatch(format_args!("a buffer of {pointee}"), format_args!("a buffer of {element}")));
    }
    check_layout(element, pointee)?;
    let alignment = alignment_of(Element::vector(scalar, lanes as u8));
    require!(
        address & (alignment - 1) == 0,
        "expected an address aligned to {alignment} bytes, got a slice that starts {} bytes past one.",
        address % alignment
    );
    Ok(())
}

/// Resolves `resource` for a parameter or variable of type `ty` and `size` bytes.
pub fn resolve(
    scope: &Scope,
    resource: Arc<dyn Resource>,
    view: View,
    ty: &Type,
    size: usize,
) -> Result<Resolved> {
    if size != 8 {
        let expected = if matches!(ty, Type::Unknown | Type::Word) {
            format!("a value of {size} bytes")
        } else {
            ty.to_string()
        };
        return Err(mismatch(expected, format_args!("a {}", resource.kind())));
    }
    resource.resolve(scope, view, ty)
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
