//! Loadable code, and what is known of its symbols.

use std::sync::Arc;

use crate::binary::fatbin::Choices;
use crate::lookup::{Index, Recent};
use crate::package::Origin;
use crate::{Diagnostic, Meaning, Type};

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
    /// Whether constant memory is known to hold nothing but `variables` and the padding between them.
    pub lists_all_constants: bool,
    /// Whether the code is known to take no address of a constant or a function. It could store one, which would mean
    /// something else to another load of it.
    pub takes_no_addresses: bool,
    /// The compiler's warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// The name and text of each file that it was compiled from, if that was for the emulator, whose faults quote them.
    pub sources: Vec<(String, String)>,
    /// The rest of a fatbin's entries that suit the device.
    pub(crate) others: Option<Choices>,
    pub(crate) origin: Origin,
    /// These are filled by the first search, so no name or symbol may change after it.
    pub(crate) kernel_index: Index,
    pub(crate) variable_index: Index,
    pub(crate) recent_variables: Recent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct KernelInfo {
    /// The name that the driver knows.
    pub symbol: String,
    /// The name in the source, with namespaces and template arguments.
    pub name: String,
    /// `None` when the image does not give the layout.
    pub parameters: Option<Vec<Parameter>>,
    /// Whether it may synchronise its grid, which faults unless the launch is cooperative.
    pub is_cooperative: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    /// Empty where it has none, or the image does not tell it.
    pub name: String,
    pub offset: usize,
    pub size: usize,
    pub ty: Type,
    /// Whether it is known to be a pointer to `const`.
    pub only_reads: bool,
    pub meaning: Meaning,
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
    /// holds for what is `const` and not `volatile`, but for an array that code reads from memory. Only source tells:
    /// in a loaded image this is false.
    pub folded: bool,
    pub meaning: Meaning,
}

impl Image {
    /// What to load if the driver refuses this code: the next best entry of the fatbin or package that it came from.
    pub fn next_choice(&self) -> Option<Arc<Self>> {
        let next = self.others.as_ref().map_or_else(|| self.origin.next_choice(), |it| it.best()?.ok())?;
        Some(Arc::new(next.sealed()))
    }

    /// Whether its kernels may launch kernels. Each of the device runtime's functions for that has these words.
    pub fn launches_kernels(&self) -> bool {
        self.mentions("LaunchDevice")
    }

    /// Whether its code has this text anywhere, as it has the name of each function that it calls.
    pub fn mentions(&self, name: &str) -> bool {
        memchr::memmem::find(&self.code, name.as_bytes()).is_some()
    }

    /// About how much memory it holds.
    pub(crate) fn held_bytes(&self) -> usize {
        const FOR_ITSELF: usize = 4096;
        const FOR_A_SYMBOL: usize = 512;
        let others = self.others.as_ref().map_or(0, Choices::stored_bytes) + self.origin.held_bytes();
        let sources: usize = self.sources.iter().map(|(_, text)| text.len()).sum();
        FOR_ITSELF
            + self.code.len()
            + others
            + sources
            + FOR_A_SYMBOL * (self.kernels.len() + self.variables.len())
    }

    /// Sets the digest and what only machine code shows, once the code is final.
    pub(crate) fn sealed(mut self) -> Self {
        crate::binary::grid::mark_cooperative(&self.code, &mut self.kernels);
        Self { digest: blake3::hash(&self.code).into(), ..self }
    }
}
