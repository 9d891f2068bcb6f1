//! Why a library could not be loaded.

use std::fmt;

/// A library that could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    /// The library's everyday name.
    pub piece: &'static str,
    /// The file names that would have done.
    pub files: Vec<&'static str>,
    /// Files that were there but could not be used, each with the reason.
    pub rejected: Vec<String>,
    pub places: Vec<String>,
    pub remedy: &'static str,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was not found ({}). {}", self.piece, self.files.join(" or "), self.remedy)?;
        for reason in &self.rejected {
            write!(f, "\n  Not usable: {reason}")?;
        }
        match self.places.as_slice() {
            [] => {
                write!(f, "\n  Looked nowhere: MOORING_CUDA_SEARCH is `only` and MOORING_CUDA_PATH is empty")
            }
            places => write!(f, "\n  Looked in: {}", places.join(", ")),
        }
    }
}

impl std::error::Error for Missing {}
