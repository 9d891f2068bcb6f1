//! PTX text to a typed program.
