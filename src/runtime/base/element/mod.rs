//! The type of a host value or of a buffer's elements.

mod convert;
mod layout;

use std::fmt;

use mooring_compiler::{Scalar, Type};

pub use convert::{convert_array, convert_value};
pub use layout::{alignment_of, check_pointer, check_readable};

use crate::runtime::base::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    /// `None` for a struct, of which only the size is known.
    pub scalar: Option<Scalar>,
    pub lanes: u8,
    pub size: usize,
}

impl Element {
    /// Untyped memory, which any pointer accepts.
    pub const BYTES: Self = Self { scalar: None, lanes: 1, size: 1 };

    pub fn vector(scalar: Scalar, lanes: u8) -> Self {
        Self { scalar: Some(scalar), lanes, size: scalar.size() * usize::from(lanes) }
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
            (None, _) => write!(f, "a struct of {} bytes", self.size),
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
        Some(_) => format!("{element}, which has {} bytes", element.size),
        None => element.to_string(),
    }
}
