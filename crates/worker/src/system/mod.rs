//! Starting a worker, and the channel between it and the application.
//!
//! A worker is the system's own loader running this very library, so there is no second file to ship or to mark as
//! executable. The channel has no name: the worker inherits its end, and ends when the other closes.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::io;

pub use os::{exit, prepare_worker, start, Channel};

use crate::wire::Message;

/// A message's tag, key, code, length, and two words for its handle.
type Header = [u32; 6];
const HEADER_BYTES: usize = size_of::<Header>();
/// No honest message is longer.
const MOST_BYTES: usize = 1 << 20;

fn encode(tag: u32, key: u32, code: u32, bytes: &[u8], handle: u64) -> Vec<u8> {
    let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
    let header: Header = [tag, key, code, bytes.len() as u32, handle as u32, (handle >> 32) as u32];
    header.iter().flat_map(|word| word.to_ne_bytes()).chain(bytes.iter().copied()).collect()
}

/// Gives the message without its handle, and the handle's number.
fn decode(mut fill: impl FnMut(&mut [u8]) -> io::Result<()>) -> io::Result<(Message, u64)> {
    let mut header = [0; HEADER_BYTES];
    fill(&mut header)?;
    let [tag, key, code, length, low, high] =
        std::array::from_fn(|at| u32::from_ne_bytes(header.as_chunks().0[at]));
    if length as usize > MOST_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; length as usize];
    fill(&mut bytes)?;
    Ok((Message { tag, key, code, bytes, handle: None }, u64::from(high) << 32 | u64::from(low)))
}
