//! Loadable code, and what is known of its symbols.

use crate::Type;

/// Code for `cuModuleLoadDataEx`, with its symbols.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// A cubin, a fatbin, or PTX that ends in a NUL.
    pub code: Vec<u8>,
    /// A hash of `code`.
    pub digest: [u8; 32],
    pub kernels: Vec<KernelInfo>,
    pub variables: Vec<VariableInfo>,
    /// Whether the two lists are known to hold every kernel and every writable variable, function-scope
    /// statics included. If not, only the driver can list or find them.
    pub complete: bool,
    /// The compiler's warnings.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelInfo {
    /// The name that the driver knows.
    pub symbol: String,
    /// The name in the source, with namespaces and template arguments.
    pub name: String,
    /// `None` when the image does not give the layout.
    pub parameters: Option<Vec<Parameter>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub offset: usize,
    pub size: usize,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// `__constant__`
    Constant,
    /// `__device__`
    Global,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VariableInfo {
    /// The name that the driver knows.
    pub symbol: String,
    /// The name in the source, with namespaces.
    pub name: String,
    pub space: Space,
    pub size: usize,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Remark,
    Warning,
    Error,
}

/// One message from the compiler. `line` counts from 1, and is 0 when the message has no place.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    pub message: String,
}
