//! Why a compile, an inspection or a lookup failed.

use mooring_driver::search::Missing;

use crate::Diagnostic;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The request itself is wrong.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Missing(#[from] Missing),
    #[error("{message}")]
    Compile { message: String, diagnostics: Vec<Diagnostic> },
    /// A module image is damaged, or does not suit the device.
    #[error("{0}")]
    Image(String),
    /// A name matches no symbol, or several.
    #[error("{0}")]
    Symbol(String),
    #[error("{0}")]
    Io(String),
}
