//! The layout of a fatbin, which NVIDIA does not document: a list of entries, each a header and a payload.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use crate::architecture::{Architecture, Suffix};
use crate::binary::check_size;
use crate::type_names::Long;
use crate::Error;

pub const PTX: u64 = 1;
pub const CUBIN: u64 = 2;
/// `--concat` compresses the code of several entries as one payload, and lists their headers in its own.
const GROUP: u64 = 0x100;

const BUILT_ON_LINUX_OR_MAC: u64 = 0x30;
const BUILT_ON_WINDOWS: u64 = 0x40;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SPECIFIC: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

/// The code for one architecture.
#[derive(Clone)]
pub struct Entry {
    pub kind: u64,
    pub architecture: Architecture,
    /// What `long` is on the system that built it.
    pub long: Option<Long>,
    payload: Payload,
    /// Where the code lies in the unpacked payload of a group.
    part: Option<Range<usize>>,
}

#[derive(Clone)]
struct Payload {
    bytes: Arc<[u8]>,
    flags: u64,
    /// The size without padding, and once it is unpacked. Set only if it is compressed.
    packed: usize,
    unpacked: usize,
}

/// The entries for which `is_wanted` holds. It sees the kind and architecture of every one.
pub fn list(bytes: &[u8], mut is_wanted: impl FnMut(u64, Architecture) -> bool) -> Result<Vec<Entry>, Error> {
    let mut read = || {
        let mut rest = bytes.get(field(bytes, 6, 2)? as usize..)?.get(..field(bytes, 8, 8)? as usize)?;
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let outer = rest.split_off(..field(rest, 4, 4)? as usize)?;
            let (stored, mut payload) = (rest.split_off(..field(outer, 8, 8)? as usize)?, None);
            let members = if field(outer, 0, 2)? == GROUP { members(outer)? } else { vec![(outer, None)] };
            for (header, part) in members {
                let (kind, flags) = (field(header, 0, 2)?, field(header, 40, 8)?);
                let architecture =
                    Architecture { number: field(header, 28, 4)? as u32, suffix: suffix(flags) };
                if is_wanted(kind, architecture) {
                    payload = payload.or_else(|| Payload::new(outer, stored));
                    entries.push(Entry {
                        kind,
                        architecture,
                        long: long(flags),
                        payload: payload.clone()?,
                        part,
                    });
                }
            }
        }
        Some(entries)
    };
    read().ok_or_else(damaged)
}

/// A header, and the part of a group's payload that it describes.
type Member<'a> = (&'a [u8], Option<Range<usize>>);

/// A member's header has its code's offset in place of its own length, and ends in optional fields. So the next
/// one is recognised by how it starts: with the same version, and the offset at which this one's code ends.
fn members(group: &[u8]) -> Option<Vec<Member<'_>>> {
    const SHORTEST_HEADER: usize = 64;
    let table = field(group, 20, 4)? as usize;
    let (count, mut rest) = (field(group, table, 4)?, group.get(table + 8..)?);
    let mut members = Vec::new();
    for remaining in (0..count).rev() {
        let start = field(rest, 4, 4)?;
        let end = start.checked_add(field(rest, 8, 8)?)?;
        members.push((rest, Some(start as usize..end as usize)));
        if remaining > 0 {
            let follows = |&at: &usize| {
                field(rest, at + 2, 2) == field(rest, 2, 2) && field(rest, at + 4, 4) == Some(end)
            };
            rest = &rest[(SHORTEST_HEADER..rest.len()).step_by(8).find(follows)?..];
        }
    }
    Some(members)
}

fn suffix(flags: u64) -> Suffix {
    match flags {
        _ if flags & SPECIFIC != 0 => Suffix::Specific,
        _ if flags & FAMILY != 0 => Suffix::Family,
        _ => Suffix::None,
    }
}

fn long(flags: u64) -> Option<Long> {
    match flags {
        _ if flags & BUILT_ON_WINDOWS != 0 => Some(Long::Bits32),
        _ if flags & BUILT_ON_LINUX_OR_MAC != 0 => Some(Long::Bits64),
        _ => None,
    }
}

fn damaged() -> Error {
    Error::Image("The fatbin is truncated or damaged.".into())
}

/// A little-endian number of `size` bytes.
fn field(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    Some(bytes.get(offset..offset + size)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

impl Entry {
    pub fn code(&self) -> Result<Cow<'_, [u8]>, Error> {
        let whole = self.payload.unpack()?;
        match self.part.clone() {
            Some(part) => Ok(whole.get(part).ok_or_else(damaged)?.to_vec().into()),
            None => Ok(whole),
        }
    }

    pub fn stored_bytes(&self) -> usize {
        self.payload.bytes.len()
    }
}

impl Payload {
    fn new(header: &[u8], bytes: &[u8]) -> Option<Self> {
        Some(Self {
            bytes: bytes.into(),
            flags: field(header, 40, 8)?,
            packed: field(header, 16, 4)? as usize,
            unpacked: field(header, 56, 8).unwrap_or(0) as usize,
        })
    }

    fn unpack(&self) -> Result<Cow<'_, [u8]>, Error> {
        const LZ4_BEST_RATIO: usize = 255;
        if self.flags & (LZ4 | ZSTD) == 0 {
            return Ok(Cow::Borrowed(&self.bytes));
        }
        check_size(self.unpacked)?;
        let packed = self.bytes.get(..self.packed).ok_or_else(damaged)?;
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
