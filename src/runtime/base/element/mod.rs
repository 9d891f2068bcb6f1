//! The type of a host value or of a buffer's elements.

mod convert;
mod described;
mod fields;
mod flat;
mod layout;
mod structs;
mod verdicts;

use std::fmt;

use mooring_compiler::{Scalar, Type};

pub use convert::{convert_array, convert_value, is_converted};
pub use described::{Described, MOST_BYTES as MOST_DESCRIBED_BYTES};
pub use layout::{alignment_of, check_pointer, check_readable};

use crate::runtime::base::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// `None` for a struct.
    pub scalar: Option<Scalar>,
    /// A struct's fields. Without them only its size is checked.
    pub described: Option<Described>,
    pub lanes: u8,
    pub size: usize,
}

impl Element {
    /// Untyped memory, which any pointer accepts.
    pub const BYTES: Self = Self { scalar: None, described: None, lanes: 1, size: 1 };

    pub fn vector(scalar: Scalar, lanes: u8) -> Self {
        Self { scalar: Some(scalar), described: None, lanes, size: scalar.size() * usize::from(lanes) }
    }

    /// Whether it is the very number or vector that `ty` is.
    #[inline(always)]
    fn is(self, ty: &Type) -> bool {
        match *ty {
            Type::Scalar(scalar) => (self.scalar, self.lanes) == (Some(scalar), 1),
            Type::Vector(scalar, lanes) => (self.scalar, self.lanes) == (Some(scalar), lanes),
            _ => false,
        }
    }

    /// Its name, and C#'s where that is another.
    fn in_csharp(self) -> String {
        match self.scalar.filter(|_| self.lanes == 1).map(Scalar::csharp_name) {
            Some(name) if name != self.to_string() => format!("{self} (C#'s {name})"),
            _ => self.to_string(),
        }
    }

    /// The size of `length` elements.
    pub fn bytes_of(self, length: u64) -> Result<usize> {
        let bytes = length.checked_mul(self.size as u64).and_then(|bytes| isize::try_from(bytes).ok());
        bytes.map(isize::unsigned_abs).ok_or_else(|| {
            Error::argument(format!("The length overflows: {length} elements of {} bytes each.", self.size))
        })
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.scalar, self.lanes) {
            (None, _) => {
                write!(f, "a struct of {} bytes", self.size)?;
                self.described.map_or(Ok(()), |it| write!(f, " ({})", it.record().name))
            }
            (Some(scalar), 1) => scalar.fmt(f),
            (Some(scalar), lanes) => Type::Vector(scalar, lanes).fmt(f),
        }
    }
}

#[cold]
pub fn mismatch(expected: impl fmt::Display, got: impl fmt::Display) -> Error {
    Error::argument(format!("expected {expected}, got {got}."))
}

fn with_size(element: Element) -> String {
    match element.scalar {
        Some(_) => format!("{}, which has {} bytes", element.in_csharp(), element.size),
        None => element.to_string(),
    }
}
