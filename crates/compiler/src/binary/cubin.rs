//! Cubins: ELF files with machine code for one family of GPUs.

use std::collections::HashMap;

use mooring_driver::Version;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::LittleEndian as LE;

use super::kernels::{self, Declared};
use super::{capability, references, refuse};
use crate::architecture::{Architecture, Fit, Suffix};
use crate::type_names::Long;
use crate::{names, CodeKind, Error, Image, Meaning, Parameter, Space, Target, Type, VariableInfo};

pub const MAGIC: &[u8] = &elf::ELFMAG;

const EM_CUDA: u16 = 190;
const STT_CUDA_TEXTURE: u8 = 10;
const STT_CUDA_SAMPLER: u8 = 11;
const STT_CUDA_SURFACE: u8 = 12;
const STT_CUDA_OBJECT: u8 = 13;
const STO_CUDA_ENTRY: u8 = 0x10;
/// The ELF ABI version that CUDA 12.8 uses for Blackwell, and CUDA 13 for everything.
const NEW_ABI: u8 = 8;

pub(super) type Header = FileHeader64<LE>;

pub fn suits(bytes: &[u8], target: Target) -> bool {
    Header::parse(bytes).is_ok_and(|header| check(header, bytes, target).is_ok())
}

pub fn architecture_of(bytes: &[u8]) -> Result<Architecture, Error> {
    Ok(architecture(Header::parse(bytes).map_err(damaged)?, bytes))
}

pub fn read(bytes: &[u8], target: Target, long: Option<Long>) -> Result<Image, Error> {
    let header = Header::parse(bytes).map_err(damaged)?;
    let mut image = list(header, bytes, long)?;
    check(header, bytes, target)?;
    image.code = bytes.to_vec();
    Ok(image)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Image(format!("The cubin is truncated or damaged: {cause}."))
}

/// A cubin does not record the suffix `f`, which changes nothing about where it runs.
pub(super) fn architecture(header: &Header, bytes: &[u8]) -> Architecture {
    const IS_SPECIFIC: u8 = 9;
    let flags = header.e_flags(LE);
    let (number, flagged) = match header.e_ident.abi_version >= NEW_ABI {
        true => (flags >> 8 & 0xff, flags & 0x8 != 0),
        false => (flags & 0xff, flags & 0x800 != 0),
    };
    // CUDA 12 marks the suffix `a` with a flag, and CUDA 13 with a record.
    let section =
        || header.sections(LE, bytes).ok()?.section_by_name(LE, b".nv.compat")?.1.data(LE, bytes).ok();
    let recorded =
        records(section().unwrap_or_default()).any(|it| it.attribute == IS_SPECIFIC && it.value != 0);
    Architecture { number, suffix: if flagged || recorded { Suffix::Specific } else { Suffix::None } }
}

fn check(header: &Header, bytes: &[u8], target: Target) -> Result<(), Error> {
    let (new_abi, architecture) = (header.e_ident.abi_version >= NEW_ABI, architecture(header, bytes));
    if target.code == CodeKind::Ptx {
        return refuse(format!(
            "The image is a cubin for sm_{architecture}, but this device (compute capability {}) runs only PTX. \
             Load PTX, a fatbin that has PTX, or the source.",
            capability(target.compute)
        ));
    }
    if architecture.cubin_fit(target) == Fit::No {
        return refuse(format!(
            "The cubin is for sm_{architecture}, but the device has compute capability {}. Build it with \
             -arch=sm_{}, or load PTX.",
            capability(target.compute),
            target.compute
        ));
    }
    if new_abi && architecture.number < 100 && target.driver_version < 13000 {
        let driver = Version(target.driver_version);
        return refuse(format!("The cubin is from CUDA 13 or later, but this driver is for CUDA {driver}."));
    }
    if header.e_type(LE) != elf::ET_EXEC {
        return refuse("The cubin is relocatable. Link it with nvlink, or build it without -rdc.");
    }
    Ok(())
}

fn list(header: &Header, bytes: &[u8], long: Option<Long>) -> Result<Image, Error> {
    if header.e_machine(LE) != EM_CUDA {
        return refuse(
            "The image is an ELF file for a CPU, not a cubin. Build it with nvcc --fatbin, --cubin or --ptx.",
        );
    }
    for segment in header.program_headers(LE, bytes).map_err(damaged)? {
        segment.data(LE, bytes).map_err(|()| damaged("a segment ends after the file"))?;
    }
    let sections = header.sections(LE, bytes).map_err(damaged)?;
    // Names may overlap in their table, so their total length has to be bounded too.
    let mut budget = bytes.len().saturating_mul(4);
    let mut text = |name| {
        let name = str::from_utf8(name).map_err(damaged)?;
        budget = budget.checked_sub(name.len()).ok_or_else(|| damaged("its names overlap"))?;
        Ok::<_, Error>(name)
    };
    let (mut attributes, mut attribute_bytes, mut spaces) = (HashMap::new(), 0, Vec::new());
    for section in sections.iter() {
        let (name, data) =
            (text(sections.section_name(LE, section).map_err(damaged)?)?, section.data(LE, bytes));
        let data = data.map_err(damaged)?;
        if let Some(kernel) = name.strip_prefix(".nv.info.") {
            attributes.insert(kernel, data);
            attribute_bytes += data.len();
        }
        spaces.push(match name {
            ".nv.global" | ".nv.global.init" => Some(Space::Global),
            ".nv.constant3" => Some(Space::Constant),
            _ => None,
        });
    }
    let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB).map_err(damaged)?;
    if symbols.is_empty() || attribute_bytes > bytes.len() {
        return Err(damaged("its symbols cannot be read"));
    }
    let (mut image, mut declared) =
        (Image { complete: true, lists_all_constants: true, ..Image::default() }, Vec::new());
    for symbol in symbols.iter() {
        let name = text(symbols.symbol_name(LE, symbol).map_err(damaged)?)?;
        match (symbol.st_type(), spaces.get(usize::from(symbol.st_shndx(LE)))) {
            (elf::STT_FUNC, _) if symbol.st_other() & STO_CUDA_ENTRY != 0 => {
                let parameters = attributes.remove(name).and_then(parameters);
                declared.push(Declared { symbol: name, typed: name, parameters });
            }
            (elf::STT_OBJECT | STT_CUDA_OBJECT, Some(&Some(space)))
                if !names::is_generated(name) && !names::is_library_constant(name) =>
            {
                let (size, ty) = (symbol.st_size(LE) as usize, Type::Unknown);
                image.variables.push(VariableInfo {
                    meaning: Meaning::Plain,
                    symbol: name.into(),
                    name: names::source_name(name),
                    space,
                    size,
                    ty,
                    folded: false,
                });
            }
            (elf::STT_OBJECT | STT_CUDA_OBJECT, Some(Some(Space::Constant))) => {
                image.lists_all_constants = false
            }
            (STT_CUDA_TEXTURE | STT_CUDA_SAMPLER | STT_CUDA_SURFACE, _) => {
                return references::refuse_in_cubin(name)
            }
            _ => {}
        }
    }
    kernels::add(&mut image, declared, long);
    Ok(image)
}

/// An entry of a `.nv.info` or `.nv.compat` section. NVIDIA does not document them.
struct Record<'a> {
    attribute: u8,
    value: usize,
    payload: &'a [u8],
}

/// The records up to the first that is cut short.
fn records(mut bytes: &[u8]) -> impl Iterator<Item = Record<'_>> {
    const WITH_PAYLOAD: u8 = 4;
    std::iter::from_fn(move || {
        let &[format, attribute, low, high] = bytes.split_off(..4)?.first_chunk()?;
        let value = usize::from(u16::from_le_bytes([low, high]));
        let payload = bytes.split_off(..if format == WITH_PAYLOAD { value } else { 0 })?;
        Some(Record { attribute, value, payload })
    })
}

/// A kernel's parameters from its records: `None` unless they add up.
fn parameters(section: &[u8]) -> Option<Vec<Parameter>> {
    const PARAMETER: u8 = 0x17;
    const TOTAL_SIZE: u8 = 0x19;
    /// Takes the place of `PARAMETER` in a kernel with over 4 KiB of parameters.
    const WIDE_PARAMETER: u8 = 0x45;
    let (mut found, mut total) = (Vec::new(), 0);
    let number = |bytes| usize::from(u16::from_le_bytes(bytes));
    for Record { attribute, value, payload } in records(section) {
        match (attribute, payload.as_chunks().0) {
            (TOTAL_SIZE, _) => total = value,
            (PARAMETER | WIDE_PARAMETER, &[_, _, ordinal, offset, low, high]) => {
                let size = if attribute == PARAMETER { number(high) >> 2 } else { number(low) };
                found.push((
                    number(ordinal),
                    Parameter { offset: number(offset), size, ..Parameter::default() },
                ));
            }
            _ => {}
        }
    }
    found.sort_by_key(|(ordinal, _)| *ordinal);
    let mut end = 0;
    for (index, (ordinal, parameter)) in found.iter().enumerate() {
        if *ordinal != index || parameter.offset < end {
            return None;
        }
        end = parameter.offset + parameter.size;
    }
    (end == total).then(|| found.into_iter().map(|(_, parameter)| parameter).collect())
}
