//! Which types device code may see an array of elements as, with no conversion.

use mooring_compiler::Scalar::{self, *};
use mooring_compiler::Type;

use super::{mismatch, with_size, Element};
use crate::runtime::base::error::{require, Error, Result};

/// The numbers that a variable of type `ty` is made of, where that is known.
pub(super) fn scalar_of(ty: &Type) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) | Type::Vector(scalar, _) => Some(*scalar),
        Type::Array(element) => scalar_of(element),
        Type::Pointer(_) => Some(U64),
        _ => None,
    }
}

/// Checks that an array of `element` has the stride of the structs or vectors that `ty` is made of. Plain
/// numbers may fill either, and a struct may stand for several numbers or vectors.
pub(super) fn check_layout(element: Element, ty: &Type) -> Result<()> {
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
