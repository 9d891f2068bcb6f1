//! Fatbins: one module as cubins and PTX for several architectures.
//!
//! The best entry is taken out and loaded alone, so that what was checked is what the driver gets, and so that a
//! device that runs only PTX can load a fatbin too.

use std::borrow::Cow;
use std::io::Read;

use super::{capability, check_size, cubin, ptx, refuse};
use crate::{CodeKind, Error, Image, Target};

pub const MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

const PTX: u64 = 1;
const CUBIN: u64 = 2;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;

struct Entry<'a> {
    kind: u64,
    architecture: u32,
    flags: u64,
    payload: &'a [u8],
    /// The payload's size without its padding, and once it is unpacked. Set only if it is compressed.
    packed: usize,
    unpacked: usize,
}

pub fn read(bytes: &[u8], target: Target) -> Result<Image, Error> {
    let mut entries = entries(bytes).ok_or_else(damaged)?;
    let mut offered: Vec<_> = entries.iter().take(50).map(Entry::name).collect();
    entries.retain(|entry| match entry.kind {
        CUBIN => cubin::runs_on(entry.architecture, target),
        kind => kind == PTX && entry.architecture <= target.compute,
    });
    entries.sort_by_key(|entry| std::cmp::Reverse((entry.kind, entry.architecture)));
    let mut first_error = None;
    // The runners-up matter when the best is too new for the driver.
    for entry in entries.iter().take(4) {
        let read = if entry.kind == CUBIN { cubin::read } else { ptx::read };
        match entry.unpack().and_then(|code| read(&code, target)) {
            Ok(image) => return Ok(image),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    if offered.is_empty() {
        offered.push("nothing".into());
    }
    first_error.map(Err).unwrap_or_else(|| {
        refuse(format!(
            "The fatbin has code for {}, but the device has compute capability {}{}. Add -gencode \
             arch=compute_{compute},code=compute_{compute} to its build.",
            offered.join(", "),
            capability(target.compute),
            if target.code == CodeKind::Ptx { " and runs only PTX" } else { "" },
            compute = target.compute,
        ))
    })
}

fn damaged() -> Error {
    Error::Image("The fatbin is truncated or damaged.".into())
}

/// A little-endian number of `size` bytes.
fn field(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    Some(bytes.get(offset..offset + size)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn entries(bytes: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut rest = bytes.get(field(bytes, 6, 2)? as usize..)?.get(..field(bytes, 8, 8)? as usize)?;
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let header = rest.split_off(..field(rest, 4, 4)? as usize)?;
        entries.push(Entry {
            kind: field(header, 0, 2)?,
            payload: rest.split_off(..field(header, 8, 8)? as usize)?,
            packed: field(header, 16, 4)? as usize,
            architecture: field(header, 28, 4)? as u32,
            flags: field(header, 40, 8)?,
            unpacked: field(header, 56, 8).unwrap_or(0) as usize,
        });
    }
    Some(entries)
}

impl Entry<'_> {
    fn name(&self) -> String {
        let kind = match self.kind {
            PTX => "compute",
            CUBIN => "sm",
            _ => "lto",
        };
        format!("{kind}_{}", self.architecture)
    }

    fn unpack(&self) -> Result<Cow<'_, [u8]>, Error> {
        const LZ4_BEST_RATIO: usize = 255;
        if self.flags & (LZ4 | ZSTD) == 0 {
            return Ok(self.payload.into());
        }
        check_size(self.unpacked)?;
        let packed = self.payload.get(..self.packed).ok_or_else(damaged)?;
        let mut code = Vec::new();
        if self.flags & ZSTD != 0 {
            let decoder = ruzstd::decoding::StreamingDecoder::new(packed).map_err(|_| damaged())?;
            decoder.take(self.unpacked as u64).read_to_end(&mut code).map_err(|_| damaged())?;
        } else if self.unpacked <= packed.len() * LZ4_BEST_RATIO {
            code = lz4_flex::decompress(packed, self.unpacked).map_err(|_| damaged())?;
        }
        (code.len() == self.unpacked).then_some(code.into()).ok_or_else(damaged)
    }
}
