//! Writes and bindings that a thread repeats: to the same part of the same variable.

use std::ffi::c_void;
use std::slice;

use super::element::MooringElement;
use super::marshal::CChar;
use super::repeats::{are_same, Hash, Repeated, Repeats};
use super::table::MooringId;
use crate::runtime::base::era::Era;
use crate::runtime::features::module::{KeptBinding, KeptWrite};

thread_local! {
    static WRITES: Repeats<Kept<KeptWrite>> = const { Repeats::new() };
    static BINDINGS: Repeats<Kept<KeptBinding>> = const { Repeats::new() };
}

/// All that the caller has given, but for a write's value.
pub struct Given<'a> {
    head: [u64; 5],
    name: &'a [u8],
    hash: Hash,
}

struct Kept<T> {
    head: [u64; 5],
    name: Box<[u8]>,
    era: Era,
    call: T,
}

impl Given<'_> {
    /// # Safety
    /// The ABI's rule for pointers.
    #[inline(always)]
    pub unsafe fn write(
        (module, name, stream): (MooringId, *const CChar, MooringId),
        MooringElement { scalar, lanes, size }: MooringElement,
        first: u64,
        count: u64,
    ) -> Self {
        let element = u64::from(scalar) | u64::from(lanes) << 16 | u64::from(size) << 32;
        // SAFETY: the caller's promise.
        unsafe { Self::new([module.0, stream.0, element, first, count], name) }
    }

    /// # Safety
    /// The ABI's rule for pointers.
    #[inline(always)]
    pub unsafe fn binding(
        (module, name, stream): (MooringId, *const CChar, MooringId),
        resource: MooringId,
        view: u32,
    ) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new([module.0, stream.0, resource.0, view.into(), 0], name) }
    }

    /// A null `name` counts as empty, which no variable's is.
    #[inline(always)]
    unsafe fn new(head: [u64; 5], name: *const CChar) -> Self {
        let start = if name.is_null() { c"".as_ptr().cast() } else { name.cast::<u8>() };
        let (mut hash, mut length) = (Hash::new().with(head), 0);
        // SAFETY: the text ends in a NUL.
        let name = unsafe {
            while *start.add(length) != 0 {
                (hash, length) = (hash.with([(*start.add(length)).into()]), length + 1);
            }
            slice::from_raw_parts(start, length)
        };
        Self { head, name, hash }
    }

    /// # Safety
    /// The ABI's rule for pointers.
    #[inline(always)]
    pub unsafe fn repeat_write(&self, host: *const c_void) -> Repeated {
        Repeats::repeat(&WRITES, self.hash, |kept| {
            let write = kept.call_for(self).filter(|_| !host.is_null())?;
            // SAFETY: the caller's promise, for as many elements of the same size as in the first call.
            write.run(unsafe { slice::from_raw_parts(host.cast(), write.bytes()) }).map(Ok)
        })
    }

    #[inline(always)]
    pub fn repeat_binding(&self) -> Repeated {
        Repeats::repeat(&BINDINGS, self.hash, |kept| kept.call_for(self)?.run().map(Ok))
    }

    pub fn keep_write(&self, write: KeptWrite) {
        Repeats::keep(&WRITES, self.hash, self.kept(write));
    }

    pub fn keep_binding(&self, binding: KeptBinding) {
        Repeats::keep(&BINDINGS, self.hash, self.kept(binding));
    }

    fn kept<T>(&self, call: T) -> Kept<T> {
        Kept { head: self.head, name: self.name.into(), era: self.hash.era, call }
    }
}

impl<T> Kept<T> {
    #[inline(always)]
    fn call_for(&mut self, given: &Given) -> Option<&mut T> {
        (are_same(&self.head, given.head) && self.era == given.hash.era && *self.name == *given.name)
            .then_some(&mut self.call)
    }
}
