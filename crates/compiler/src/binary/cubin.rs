//! Cubins: ELF files with machine code for one family of GPUs.

use std::collections::HashMap;

use mooring_driver::Version;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::LittleEndian as LE;

use super::{capability, refuse, refuse_reference};
use crate::{names, CodeKind, Error, Image, KernelInfo, Parameter, Space, Target, Type, VariableInfo};

pub const MAGIC: &[u8] = &elf::ELFMAG;

const EM_CUDA: u16 = 190;
const STT_CUDA_TEXTURE: u8 = 10;
const STT_CUDA_SURFACE: u8 = 11;
const STT_CUDA_OBJECT: u8 = 13;
const STO_CUDA_ENTRY: u8 = 0x10;
/// The ELF ABI version that CUDA 12.8 uses for Blackwell, and CUDA 13 for everything.
const NEW_ABI: u8 = 8;

type Header = FileHeader64<LE>;

/// Whether a cubin for `architecture` runs on the target.
pub fn runs_on(architecture: u32, target: Target) -> bool {
    target.code == CodeKind::Native
        && architecture / 10 == target.compute / 10
        && architecture <= target.compute
}

pub fn suits(bytes: &[u8], target: Target) -> bool {
    Header::parse(bytes).is_ok_and(|header| check(header, target).is_ok())
}

pub fn read(bytes: &[u8], target: Target) -> Result<Image, Error> {
    let header = Header::parse(bytes).map_err(damaged)?;
    let mut image = list(header, bytes)?;
    check(header, target)?;
    image.code = bytes.to_vec();
    Ok(image)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Image(format!("The cubin is truncated or damaged: {cause}."))
}

fn check(header: &Header, target: Target) -> Result<(), Error> {
    let new_abi = header.e_ident.abi_version >= NEW_ABI;
    let architecture = header.e_flags(LE) >> if new_abi { 8 } else { 0 } & 0xff;
    if target.code == CodeKind::Ptx {
        return refuse(format!(
            "The image is a cubin for sm_{architecture}, but this device (compute capability {}) runs only PTX. \
             Load PTX, a fatbin that has PTX, or the source.",
            capability(target.compute)
        ));
    }
    if !runs_on(architecture, target) {
        return refuse(format!(
            "The cubin is for sm_{architecture}, but the device has compute capability {}. Build it with \
             -arch=sm_{}, or load PTX.",
            capability(target.compute),
            target.compute
        ));
    }
    if new_abi && architecture < 100 && target.driver_version < 13000 {
        let driver = Version(target.driver_version);
        return refuse(format!("The cubin is from CUDA 13 or later, but this driver is for CUDA {driver}."));
    }
    if header.e_type(LE) != elf::ET_EXEC {
        return refuse("The cubin is relocatable. Link it with nvlink, or build it without -rdc.");
    }
    Ok(())
}

fn list(header: &Header, bytes: &[u8]) -> Result<Image, Error> {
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
    let mut image = Image { complete: true, ..Image::default() };
    for symbol in symbols.iter() {
        let name = text(symbols.symbol_name(LE, symbol).map_err(damaged)?)?;
        match (symbol.st_type(), spaces.get(usize::from(symbol.st_shndx(LE)))) {
            (elf::STT_FUNC, _) if symbol.st_other() & STO_CUDA_ENTRY != 0 => {
                image.kernels.push(KernelInfo::new(name, name, attributes.remove(name).and_then(parameters)));
            }
            (elf::STT_OBJECT | STT_CUDA_OBJECT, Some(&Some(space))) if !names::is_generated(name) => {
                let (size, ty) = (symbol.st_size(LE) as usize, Type::Unknown);
                image.variables.push(VariableInfo {
                    symbol: name.into(),
                    name: names::source_name(name),
                    space,
                    size,
                    ty,
                    folded: false,
                });
            }
            (STT_CUDA_TEXTURE | STT_CUDA_SURFACE, _) => return refuse_reference(name),
            _ => {}
        }
    }
    Ok(image)
}

/// A kernel's parameters from its attribute records, which NVIDIA does not document: `None` unless they add up.
fn parameters(mut records: &[u8]) -> Option<Vec<Parameter>> {
    const WITH_PAYLOAD: u8 = 4;
    const PARAMETER: u8 = 0x17;
    const TOTAL_SIZE: u8 = 0x19;
    let (mut found, mut total) = (Vec::new(), 0);
    while let Some(&[format, attribute, low, high]) = records.split_off(..4) {
        let value = usize::from(u16::from_le_bytes([low, high]));
        let payload = records.split_off(..if format == WITH_PAYLOAD { value } else { 0 })?;
        match (attribute, payload.as_chunks().0) {
            (TOTAL_SIZE, _) => total = value,
            (PARAMETER, &[_, _, ordinal, offset, _, size]) => {
                let [ordinal, offset, size] =
                    [ordinal, offset, size].map(|it| usize::from(u16::from_le_bytes(it)));
                found.push((ordinal, Parameter { offset, size: size >> 2, ty: Type::Unknown }));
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
