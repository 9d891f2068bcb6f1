//! Which types device code may see an array of elements as, with no conversion.

use mooring_compiler::Scalar::{self, *};
use mooring_compiler::{Type, VariableInfo};

use super::structs::{check_fields, explain_size};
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

/// Checks that an array of `element` has the stride of the structs or vectors that `ty` is made of, and their
/// fields. Plain numbers may fill either, and a struct may stand for several numbers or vectors.
pub(super) fn check_layout(element: Element, ty: &Type) -> Result<()> {
    let is_struct = element.scalar.is_none();
    let fills = |size: usize| {
        (
            size,
            if is_struct || element.lanes > 1 {
                element.size == size
            } else {
                size.is_multiple_of(element.size)
            },
        )
    };
    let (size, fits) = match *ty {
        _ if element == Element::BYTES => return Ok(()),
        Type::Array(ref inner) => return check_layout(element, inner),
        Type::Named(_, Some(size)) => fills(size),
        Type::Record(ref record) => fills(record.size),
        Type::Enum(_, scalar) => {
            (scalar.size(), element.size == scalar.size() && !element.scalar.is_some_and(Scalar::is_float))
        }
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
    if !fits {
        let error = mismatch(format_args!("{ty}, which has {size} bytes"), with_size(element));
        return Err(explain_size(error, element, ty));
    }
    check_fields(element, ty)
}

/// Integers of one size may stand for each other in memory, as they may in C.
fn may_alias(a: Scalar, b: Scalar) -> bool {
    a == b || (!a.is_float() && !b.is_float() && a.size() == b.size())
}

/// Whether `bytes` bytes of `element` are the raw bytes of all of `variable`, an array of enums. Fewer might be meant
/// as one for each enum.
pub(super) fn is_whole_enum_array(element: Element, bytes: usize, variable: &VariableInfo) -> bool {
    let is_enums = matches!(&variable.ty, Type::Array(of) if matches!(**of, Type::Enum(..)));
    is_enums && bytes == variable.size && element == Element::vector(U8, 1)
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
#[inline]
pub fn alignment_of(element: Element) -> u64 {
    (if element.lanes == 3 { element.size / 3 } else { element.size.min(16) }) as u64
}

/// Checks a buffer of `element` at `address` against a parameter or variable of type `ty`.
#[inline(always)]
pub fn check_pointer(element: Element, address: u64, ty: &Type) -> Result<()> {
    match ty {
        Type::Pointer(pointee) if element.is(pointee) && address & (alignment_of(element) - 1) == 0 => Ok(()),
        _ => check_other_pointer(element, address, ty),
    }
}

fn check_other_pointer(element: Element, address: u64, ty: &Type) -> Result<()> {
    let pointee = match ty {
        Type::Pointer(pointee) | Type::Reference(pointee) => &**pointee,
        Type::Unknown | Type::Word => return Ok(()),
        _ => return Err(mismatch(ty, format_args!("a buffer of {element}"))),
    };
    let (scalar, lanes) = match *pointee {
        // As in C, `char*` is how code walks memory of any type.
        Type::Scalar(I8) => return Ok(()),
        Type::Named(..) | Type::Enum(..) => return check_layout(element, pointee),
        Type::Record(ref record) => {
            check_layout(element, pointee)?;
            return check_alignment(address, record.alignment as u64);
        }
        Type::Scalar(scalar) => (scalar, 1),
        Type::Vector(scalar, lanes) => (scalar, usize::from(lanes)),
        Type::Pointer(_) => (U64, 1),
        _ => return Ok(()),
    };
    if element.scalar.is_some_and(|own| !may_alias(own, scalar)) {
        return Err(mismatch(
            format_args!("a buffer of {pointee}"),
            format_args!("a buffer of {}", element.in_csharp()),
        ));
    }
    check_layout(element, pointee)?;
    check_alignment(address, alignment_of(Element::vector(scalar, lanes as u8)))
}

#[inline(always)]
fn check_alignment(address: u64, alignment: u64) -> Result<()> {
    require!(
        address & (alignment - 1) == 0,
        "expected an address aligned to {alignment} bytes, got a slice that starts {} bytes past one.",
        address % alignment
    );
    Ok(())
}
