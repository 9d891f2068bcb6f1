//! Fatbins: one module as cubins and PTX for several architectures.
//!
//! The best entry is taken out and loaded alone, so that what was checked is what the driver gets, and so that a
//! device that runs only PTX can load a fatbin too.

mod entries;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;

use super::{capability, cubin, ptx, refuse};
use crate::architecture::{Architecture, Fit};
use crate::{CodeKind, Error, Image, Target};
use entries::{Entry, CUBIN, PTX};

pub const MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

/// Entries that suit a device and have not been tried, best first. They stay compressed.
#[derive(Clone)]
pub struct Choices {
    entries: Vec<Entry>,
    target: Target,
}

pub fn read(bytes: &[u8], target: Target) -> Result<Image, Error> {
    let fit = |kind, architecture: Architecture| match kind {
        CUBIN => architecture.cubin_fit(target),
        PTX => architecture.ptx_fit(target),
        _ => Fit::No,
    };
    let mut offered = BTreeSet::new();
    let mut entries = entries::list(bytes, |kind, architecture| {
        offered.insert((architecture, kind));
        fit(kind, architecture) != Fit::No
    })?;
    entries.sort_by_key(|it| Reverse((fit(it.kind, it.architecture), it.kind, it.architecture)));
    Choices { entries, target }.best().unwrap_or_else(|| {
        let offered: Vec<_> =
            offered.into_iter().map(|(architecture, kind)| name(kind, architecture)).collect();
        refuse(format!(
            "The fatbin has code for {}, but the device has compute capability {}{}. Add -gencode \
             arch=compute_{compute},code=compute_{compute} to its build.",
            if offered.is_empty() { "nothing".into() } else { offered.join(", ") },
            capability(target.compute),
            if target.code == CodeKind::Ptx { " and runs only PTX" } else { "" },
            compute = target.compute,
        ))
    })
}

fn name(kind: u64, architecture: Architecture) -> String {
    let kind = match kind {
        PTX => "compute",
        CUBIN => "sm",
        _ => "lto",
    };
    format!("{kind}_{architecture}")
}

impl Choices {
    /// The first entry that passes the checks, or else why the first does not. One may be too new for the driver.
    pub fn best(&self) -> Option<Result<Image, Error>> {
        let (target, mut first_error) = (self.target, None);
        for (index, entry) in self.entries.iter().enumerate() {
            let read = if entry.kind == CUBIN { cubin::read } else { ptx::read };
            match entry.code().and_then(|code| read(&code, target, entry.long)) {
                Ok(image) => {
                    let others = Some(Self { entries: self.entries[index + 1..].to_vec(), target });
                    return Some(Ok(Image { others, ..image }));
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        first_error.map(Err)
    }

    /// At least as many bytes as these hold.
    pub fn stored_bytes(&self) -> usize {
        self.entries.iter().map(Entry::stored_bytes).sum()
    }
}

impl fmt::Debug for Choices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries.iter().map(|it| name(it.kind, it.architecture))).finish()
    }
}
