//! Values as bytes, in this machine's order.

use std::ptr;

use mooring_driver::{code, Code};
use smallvec::SmallVec;

/// Bytes that end too soon, or make no sense.
pub const GARBLED: Code = code::INVALID_VALUE;

/// A type of which any bytes are a value.
///
/// # Safety
/// That must be so.
pub unsafe trait Number: Copy + Default {}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        // SAFETY: it is a plain number.
        unsafe impl Number for $ty {}
    )*};
}
numbers!(u8, u16, u32, u64, usize, i32, f32);

#[derive(Clone, Default)]
pub struct Writer(pub SmallVec<[u8; 256]>);

impl Writer {
    /// The start of a request's body.
    #[inline]
    pub fn body(row: u16) -> Self {
        Self::default().with(row)
    }

    #[inline(always)]
    pub fn put<T: Copy>(&mut self, value: T) {
        let length = self.0.len();
        self.0.reserve(size_of::<T>());
        // SAFETY: there is room. A struct's padding is only ever copied.
        unsafe {
            self.0.as_mut_ptr().add(length).cast::<T>().write_unaligned(value);
            self.0.set_len(length + size_of::<T>());
        }
    }

    #[inline(always)]
    pub fn with<T: Copy>(mut self, value: T) -> Self {
        self.put(value);
        self
    }

    /// Bytes that [`Reader::run`] gives back.
    #[inline]
    pub fn run(&mut self, bytes: &[u8]) {
        self.put(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn with_run(mut self, bytes: &[u8]) -> Self {
        self.run(bytes);
        self
    }
}

/// It never reads past its end, whatever the bytes are.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> Result<&'a [u8], Code> {
        let (taken, rest) = self.0.split_at_checked(count).ok_or(GARBLED)?;
        self.0 = rest;
        Ok(taken)
    }

    #[inline(always)]
    pub fn get<T: Number>(&mut self) -> Result<T, Code> {
        // SAFETY: any bytes are a number.
        unsafe { self.trusted() }
    }

    /// # Safety
    /// The bytes were written as a `T`. Only the worker may assume that.
    #[inline(always)]
    pub unsafe fn trusted<T: Copy>(&mut self) -> Result<T, Code> {
        // SAFETY: the bytes are there, and the caller vouches for them.
        self.take(size_of::<T>()).map(|bytes| unsafe { ptr::read_unaligned(bytes.as_ptr().cast()) })
    }

    #[inline]
    pub fn run(&mut self) -> Result<&'a [u8], Code> {
        let count = self.get()?;
        self.take(count)
    }

    pub fn text(&mut self) -> Result<String, Code> {
        self.run().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}
