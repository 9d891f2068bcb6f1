//! The codecs of pointers to the caller's data, which the worker gets a copy of.

use std::ffi::{c_char, c_void, CStr};
use std::ptr::{self, null_mut};
use std::slice;

use mooring_driver::sys::CUmemorytype::*;
use mooring_driver::sys::CUresourcetype::*;
use mooring_driver::sys::{CUDA_MEMCPY3D, CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC};
use mooring_driver::Code;
use smallvec::SmallVec;

use super::{Codec, Word};
use crate::client::Outgoing;
use crate::server::Incoming;
use crate::wire::bytes::{Reader, GARBLED};
use crate::wire::Id;

/// A descriptor, which may have objects and addresses in it.
pub trait Descriptor: Copy {
    fn export(&mut self, _call: &mut Outgoing) {}

    fn import(&mut self, _call: &mut Incoming) -> Result<(), Code> {
        Ok(())
    }
}

impl Descriptor for CUDA_TEXTURE_DESC {}

impl Descriptor for CUDA_RESOURCE_DESC {
    fn import(&mut self, call: &mut Incoming) -> Result<(), Code> {
        if matches!(self.resType, CU_RESOURCE_TYPE_ARRAY | CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
            // SAFETY: both kinds have their handle first.
            let array = unsafe { &mut self.res.array.hArray };
            *array = Word::of(call.resolve(array.word() as Id)?);
        }
        Ok(())
    }
}

impl Descriptor for CUDA_MEMCPY3D {
    fn export(&mut self, call: &mut Outgoing) {
        if self.srcMemoryType == CU_MEMORYTYPE_HOST {
            self.srcHost = call.pinned(self.srcHost.cast()) as _;
        }
        if self.dstMemoryType == CU_MEMORYTYPE_HOST {
            self.dstHost = call.pinned(self.dstHost.cast()) as _;
        }
    }

    fn import(&mut self, call: &mut Incoming) -> Result<(), Code> {
        self.srcHost = call.locate(self.srcHost as u64)? as _;
        self.dstHost = call.locate(self.dstHost as u64)? as _;
        for array in [&mut self.srcArray, &mut self.dstArray].into_iter().filter(|array| !array.is_null()) {
            *array = Word::of(call.resolve(array.word() as Id)?);
        }
        Ok(())
    }
}

/// A [`Descriptor`].
pub struct Input;

impl<T: Descriptor> Codec<*const T> for Input {
    type Held = T;

    unsafe fn send(value: *const T, call: &mut Outgoing) {
        // SAFETY: the row's input.
        let mut copy = unsafe { *value };
        copy.export(call);
        call.body.put(copy);
    }

    fn hold(call: &mut Incoming) -> Result<T, Code> {
        // SAFETY: the same row wrote it.
        let mut copy: T = unsafe { call.body.trusted() }?;
        copy.import(call).map(|()| copy)
    }

    fn value(held: &mut T) -> *const T {
        held
    }
}

/// One of BLAS's factors, which the caller keeps in 16 bytes whatever its type.
pub struct Factor;

impl Codec<*const c_void> for Factor {
    type Held = u128;

    unsafe fn send(value: *const c_void, call: &mut Outgoing) {
        // SAFETY: the caller's promise. Bytes that the factor does not use are only copied.
        call.body.put(unsafe { value.cast::<std::mem::MaybeUninit<u128>>().read_unaligned() });
    }

    fn hold(call: &mut Incoming) -> Result<u128, Code> {
        // SAFETY: any bytes are an integer.
        unsafe { call.body.trusted() }
    }

    fn value(held: &mut u128) -> *const c_void {
        ptr::from_mut(held).cast()
    }
}

/// As many values as the row says in brackets.
pub struct List;

impl<T: Copy> Codec<*mut T> for List {
    type Held = Vec<T>;

    unsafe fn send(first: *mut T, call: &mut Outgoing) {
        call.body.put(call.extent);
        // SAFETY: the row's input.
        (0..call.extent).for_each(|index| call.body.put(unsafe { *first.add(index) }));
    }

    fn hold(call: &mut Incoming) -> Result<Vec<T>, Code> {
        // SAFETY: the same row wrote them.
        (0..call.body.get::<usize>()?).map(|_| unsafe { call.body.trusted() }).collect()
    }

    fn value(held: &mut Vec<T>) -> *mut T {
        held.as_mut_ptr()
    }
}

/// As many bytes as the row says in brackets. Those in shared pages stay there, and others are copied.
pub struct Source;

impl Codec<*const c_void> for Source {
    type Held = (u64, Vec<u8>);

    unsafe fn send(start: *const c_void, call: &mut Outgoing) {
        let place = call.place_of(start.cast());
        call.body.put(place.unwrap_or(0));
        // SAFETY: the row's input.
        call.body.run(unsafe {
            slice::from_raw_parts(start.cast(), if place.is_some() { 0 } else { call.extent })
        });
    }

    fn hold(call: &mut Incoming) -> Result<Self::Held, Code> {
        let word = call.body.get()?;
        Ok((call.locate(word)?, call.body.run()?.to_vec()))
    }

    fn value((address, copy): &mut Self::Held) -> *const c_void {
        if *address == 0 {
            copy.as_ptr().cast()
        } else {
            *address as _
        }
    }
}

/// A symbol's name.
pub struct Name;

impl Codec<*const c_char> for Name {
    type Held = Vec<u8>;

    unsafe fn send(name: *const c_char, call: &mut Outgoing) {
        // SAFETY: the row's input.
        let name = unsafe { CStr::from_ptr(name) };
        call.body.run(name.to_bytes_with_nul());
    }

    fn hold(call: &mut Incoming) -> Result<Vec<u8>, Code> {
        call.body.run().map(<[u8]>::to_vec)
    }

    fn value(held: &mut Vec<u8>) -> *const c_char {
        held.as_ptr().cast()
    }
}

/// The values of two JIT options: a buffer for the error log, and its size without a last NUL.
pub struct ErrorLog;

impl Codec<*mut *mut c_void> for ErrorLog {
    type Held = (Vec<u8>, [*mut c_void; 2]);

    unsafe fn send(values: *mut *mut c_void, call: &mut Outgoing) {
        // SAFETY: the row's input.
        call.body.put(unsafe { *values.add(1) }.addr());
    }

    fn hold(call: &mut Incoming) -> Result<Self::Held, Code> {
        let mut log = vec![0; call.body.get::<usize>()? + 1];
        let values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        Ok((log, values))
    }

    fn value(held: &mut Self::Held) -> *mut *mut c_void {
        held.1.as_mut_ptr()
    }

    fn give((log, _): Self::Held, call: &mut Incoming, _: bool) {
        call.reply.run(CStr::from_bytes_until_nul(&log).unwrap_or_default().to_bytes());
    }

    unsafe fn accept(values: *mut *mut c_void, reply: &mut Reader, _: Option<Id>) -> Result<(), Code> {
        let text = reply.run()?;
        // SAFETY: the row's buffer, of which no more is written than it has.
        unsafe { (*values).cast::<u8>().copy_from(text.as_ptr(), text.len().min((*values.add(1)).addr())) };
        Ok(())
    }
}

/// A launch's parameters. Their values lie one after another, and their addresses go on with their end and a null.
pub struct Parameters;

#[derive(Default)]
pub struct Values {
    words: SmallVec<[u64; 32]>,
    /// Offsets at first, and addresses once the words no longer move.
    starts: SmallVec<[usize; 16]>,
}

impl Codec<*mut *mut c_void> for Parameters {
    type Held = Values;

    #[inline(always)]
    unsafe fn send(addresses: *mut *mut c_void, call: &mut Outgoing) {
        // SAFETY: the list and its values are as described above.
        unsafe {
            let count = if addresses.is_null() {
                0
            } else {
                (1..).take_while(|&at| !(*addresses.add(at)).is_null()).count()
            };
            call.body.put(count as u32);
            if count > 0 {
                let offset = |at: usize| (*addresses.add(at)).addr() - (*addresses).addr();
                (0..count).for_each(|at| call.body.put(offset(at) as u32));
                call.body.run(slice::from_raw_parts((*addresses).cast(), offset(count)));
            }
        }
    }

    #[inline(always)]
    fn hold(call: &mut Incoming) -> Result<Values, Code> {
        let mut values = Values::default();
        for _ in 0..call.body.get::<u32>()? {
            values.starts.push(call.body.get::<u32>()? as usize);
        }
        if let Some(&last) = values.starts.last() {
            let (words, rest) = call.body.run()?.as_chunks::<8>();
            if !rest.is_empty() || last > 8 * words.len() {
                return Err(GARBLED);
            }
            values.words.extend(words.iter().map(|&word| u64::from_ne_bytes(word)));
        }
        Ok(values)
    }

    #[inline(always)]
    fn value(Values { words, starts }: &mut Values) -> *mut *mut c_void {
        let first = words.as_mut_ptr() as usize;
        starts.iter_mut().for_each(|start| *start += first);
        if starts.is_empty() {
            null_mut()
        } else {
            starts.as_mut_ptr().cast()
        }
    }
}
