//! Module packages: code for several architectures, and all that a compile knows of its symbols, in one file.
//!
//! Users store these, so every later release must read what this one writes. docs/module-packages.md has the format
//! and the rules for adding to it.

mod container;
mod lines;
mod read;
pub mod signatures;
mod words;
mod write;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{json, Value};

use crate::architecture::{Architecture, Fit};
use crate::binary::{self, cubin, ptx};
use crate::{limits, CodeKind, Error, Image, Record, Target};
use container::damaged;
use words::{Kind, Word};
pub use write::layout as write_layout;

/// What an image came with, which saving it keeps.
#[derive(Clone, Debug, Default)]
pub(crate) enum Origin {
    #[default]
    Alone,
    /// What its cubin was assembled from.
    Ptx(Arc<[u8]>),
    /// A package, of whose entries that suit `target` the best `tried` have had their turn.
    Package { bytes: Arc<[u8]>, target: Target, tried: usize },
}

impl Origin {
    pub fn next_choice(&self) -> Option<Image> {
        let Self::Package { bytes, target, tried } = self else { return None };
        choose(bytes.clone(), *target, *tried).ok()
    }

    pub fn held_bytes(&self) -> usize {
        match self {
            Self::Alone => 0,
            Self::Ptx(bytes) | Self::Package { bytes, .. } => bytes.len(),
        }
    }
}

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(container::MAGIC)
}

impl Image {
    pub fn is_cubin(&self) -> bool {
        self.code.starts_with(cubin::MAGIC)
    }

    /// The package that it came from, or else one of its code.
    pub fn to_package(&self) -> Result<Vec<u8>, Error> {
        match &self.origin {
            Origin::Package { bytes, .. } => Ok(bytes.to_vec()),
            Origin::Ptx(ptx) => pack(&[(&self.code, self), (ptx, self)], &[]),
            Origin::Alone => pack(&[(&self.code, self)], &[]),
        }
    }
}

/// One package of the same source's images for several architectures. `files` has the names of that source's files.
pub fn write(images: &[Arc<Image>], files: &[&str]) -> Result<Vec<u8>, Error> {
    pack(&images.iter().map(|image| (&*image.code, &**image)).collect::<Vec<_>>(), files)
}

fn pack(entries: &[(&[u8], &Image)], files: &[&str]) -> Result<Vec<u8>, Error> {
    let (mut listed, mut tables, mut data) = (Vec::new(), Vec::new(), Vec::new());
    for &(code, image) in entries {
        let portable;
        let (kind, architecture, code) = if code.starts_with(cubin::MAGIC) {
            (Kind::Cubin, cubin::architecture_of(code)?, code)
        } else {
            portable =
                lines::with_portable_names(String::from_utf8_lossy(code).trim_end_matches('\0'), files);
            (Kind::Ptx, ptx::architecture(code)?, portable.as_bytes())
        };
        let symbols = write::symbols(image);
        let table = tables.iter().position(|it| *it == symbols).unwrap_or_else(|| {
            tables.push(symbols);
            tables.len() - 1
        });
        let stored = lz4_flex::block::compress(code);
        listed.push(json!({
            "kind": kind.word(),
            "architecture": architecture.to_string(),
            "symbols": table,
            "compression": "lz4",
            "offset": data.len(),
            "stored": stored.len(),
            "size": code.len(),
        }));
        data.extend(stored);
    }
    let writer = concat!("Mooring ", env!("CARGO_PKG_VERSION"));
    let manifest = write::text(json!({ "writer": writer, "code": listed, "symbols": tables }));
    let bytes = container::join(manifest.as_bytes(), &data);
    binary::check_size(bytes.len()).map(|()| bytes)
}

/// The best entry for a device.
pub(crate) fn read(bytes: &[u8], target: Target) -> Result<Image, Error> {
    choose(bytes.into(), target, 0)
}

/// Refuses an image whose kernels and variables are not those of `package`.
pub fn check_signatures(package: &[u8], image: &Image) -> Result<(), Error> {
    if matches!(&image.origin, Origin::Package { bytes, .. } if **bytes == *package) {
        return Ok(());
    }
    let expected = symbols(&open(package)?.0, 0)?;
    signatures::difference(&expected, image).map_or(Ok(()), |difference| {
        Err(Error::Invalid(format!(
            "The module does not have the signatures that its class was generated for: {difference}. Build the \
             project again."
        )))
    })
}

/// The struct that [`write_layout`] gave this text for.
pub fn read_layout(text: &str) -> Result<Arc<Record>, Error> {
    let record = serde_json::from_str(text).ok().as_ref().and_then(read::last_record);
    let record = record.filter(|it| (1..=limits::IMAGE).contains(&it.size));
    record.ok_or_else(|| {
        Error::Invalid("layout: expected the text that the generator writes for a struct.".into())
    })
}

/// The manifest and the data.
fn open(bytes: &[u8]) -> Result<(Value, &[u8]), Error> {
    let (manifest, data) = container::split(bytes)?;
    let manifest = serde_json::from_slice(manifest)
        .map_err(|error| damaged(format_args!("its manifest is not JSON ({error})")))?;
    Ok((manifest, data))
}

fn symbols(manifest: &Value, index: usize) -> Result<Image, Error> {
    read::symbols(&manifest["symbols"][index]).ok_or_else(|| damaged("its table of symbols is malformed"))
}

/// The best entry that passes the checks, after the first `skipped`; or else why the best does not.
fn choose(bytes: Arc<[u8]>, target: Target, skipped: usize) -> Result<Image, Error> {
    let (manifest, data) = open(&bytes)?;
    let entries = manifest["code"].as_array().ok_or_else(|| damaged("its manifest lists no code"))?;
    // An entry of a kind that a later release adds is passed over.
    let known = entries.iter().filter(|it| it["compression"] == "lz4").filter_map(|it| {
        Some((read::word::<Kind>(&it["kind"])?, Architecture::parse(it["architecture"].as_str()?)?, it))
    });
    let fit = |&(kind, architecture, _): &(Kind, Architecture, &Value)| match kind {
        Kind::Cubin => architecture.cubin_fit(target),
        Kind::Ptx => architecture.ptx_fit(target),
    };
    let mut suitable: Vec<_> = known.clone().filter(|it| fit(it) != Fit::No).collect();
    suitable.sort_by_key(|it| Reverse((fit(it), it.0, it.1)));
    let mut first_error = None;
    for (index, &(kind, _, entry)) in suitable.iter().enumerate().skip(skipped) {
        match load(&manifest, data, kind, entry, target) {
            Ok(image) => {
                let origin = Origin::Package { bytes: bytes.clone(), target, tried: index + 1 };
                return Ok(Image { origin, ..image });
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| unsuitable(known.map(|it| (it.0, it.1)), target)))
}

fn load(manifest: &Value, data: &[u8], kind: Kind, entry: &Value, target: Target) -> Result<Image, Error> {
    /// LZ4 cannot shrink anything further.
    const MOST_RATIO: usize = 256;
    let number =
        |name| read::count(&entry[name]).ok_or_else(|| damaged(format_args!("an entry has no {name}")));
    let (offset, stored, size) = (number("offset")?, number("stored")?, number("size")?);
    binary::check_size(size)?;
    let code = data.get(offset..offset + stored).filter(|_| size <= MOST_RATIO * stored);
    let code = code.and_then(|it| lz4_flex::block::decompress(it, size).ok()).filter(|it| it.len() == size);
    let code = code.ok_or_else(|| damaged("an entry's code cannot be decompressed"))?;
    let bare =
        if kind == Kind::Cubin { cubin::read(&code, target, None) } else { ptx::read(&code, target, None) }?;
    let image = symbols(manifest, number("symbols")?)?;

    // The driver copies as many bytes of each argument as the code declares, whatever the manifest says.
    let sizes =
        |it: &crate::KernelInfo| Some(Vec::from_iter(it.parameters.as_ref()?.iter().map(|it| it.size)));
    let declared: HashMap<_, _> = bare.kernels.iter().map(|it| (&it.symbol, sizes(it))).collect();
    let differs = |it: &&crate::KernelInfo| {
        declared.get(&it.symbol).is_none_or(|own| own.is_some() && *own != sizes(it))
    };
    match image.kernels.iter().find(differs) {
        Some(kernel) => {
            Err(damaged(format_args!("its code and its manifest disagree on the kernel {}", kernel.name)))
        }
        None => {
            let lists_all_constants =
                bare.lists_all_constants && bare.variables.len() == image.variables.len();
            Ok(Image { code: bare.code, lists_all_constants, ..image })
        }
    }
}

fn unsuitable(offered: impl Iterator<Item = (Kind, Architecture)>, target: Target) -> Error {
    let name =
        |(kind, architecture)| format!("{}_{architecture}", if kind == Kind::Ptx { "compute" } else { "sm" });
    let offered = offered.map(name).collect::<Vec<_>>().join(", ");
    let (only, wanted) =
        if target.code == CodeKind::Ptx { (" and runs only PTX", "compute_") } else { ("", "") };
    Error::Image(format!(
        "The module package has code for {}, but the device has compute capability {}{only}. Build it with \
         {wanted}{} among its Architectures.",
        if offered.is_empty() { "nothing that this release can load" } else { &offered },
        binary::capability(target.compute),
        target.compute,
    ))
}
