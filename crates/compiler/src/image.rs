//! Loadable code, and what is known of its symbols.

use crate::{names, type_names, Diagnostic, Type};

/// Code for `cuModuleLoadDataEx`, with its symbols.
#[derive(Clone, Debug, Default)]
pub struct Image {
    /// A cubin, or PTX that ends in a NUL.
    pub code: Vec<u8>,
    /// A hash of `code`.
    pub digest: [u8; 32],
    pub kernels: Vec<KernelInfo>,
    pub variables: Vec<VariableInfo>,
    /// Whether `variables` has every writable variable. One that is declared inside a PTX body has no name that
    /// the driver knows.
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
    /// Whether the compiler may have put its initial value into the code, so that kernels would miss a write. That
    /// holds for what is `const` and not `volatile`. Only source tells: in a loaded image this is false.
    pub folded: bool,
}

impl Image {
    /// Sets the digest, once the code is final.
    pub(crate) fn sealed(self) -> Self {
        Self { digest: blake3::hash(&self.code).into(), ..self }
    }
}

impl KernelInfo {
    /// Gives `parameters` the types that the mangled name `typed` has, where they fit the layout.
    pub(crate) fn new(symbol: &str, typed: &str, mut parameters: Option<Vec<Parameter>>) -> Self {
        if let (Some(parameters), Some(types)) = (&mut parameters, type_names::parameter_types(typed)) {
            if parameters.len() == types.len() {
                for (parameter, ty) in parameters.iter_mut().zip(types) {
                    parameter.ty = ty.fitted(parameter.size, &parameter.ty);
                }
            }
        }
        Self { symbol: symbol.to_owned(), name: names::source_name(symbol), parameters }
    }
}
