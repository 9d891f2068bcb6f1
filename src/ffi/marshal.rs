//! Reading a caller's pointers, and giving text back.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::ptr::NonNull;

pub use interoptopus::patterns::primitives::FFICChar as CChar;

use crate::runtime::base::error::{require, Error, Result};

#[cold]
fn null(name: &str) -> Error {
    Error::argument(format!("{name} is a null pointer."))
}

/// An output that was checked before the call changed anything.
pub struct Out<T>(NonNull<T>);

impl<T> Out<T> {
    /// # Safety
    /// `pointer` is null, or may be written until the call returns.
    #[inline]
    pub unsafe fn new(pointer: *mut T, name: &str) -> Result<Self> {
        NonNull::new(pointer).map(Self).ok_or_else(|| null(name))
    }

    #[inline]
    pub fn set(self, value: T) -> Result<()> {
        // SAFETY: `new`'s caller vouched for the pointer.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }
}

/// An output struct whose first field is its size as a `u32`.
pub struct SizedOut<T>(NonNull<T>, u32);

impl<T> SizedOut<T> {
    /// # Safety
    /// `pointer` is null, or has as many writable bytes as its first field says.
    pub unsafe fn new(pointer: *mut T, name: &str) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::grown(pointer, name, size_of::<T>()) }
    }

    /// For a struct that had only `first_size` bytes when it was first released.
    ///
    /// # Safety
    /// As for [`Self::new`].
    pub unsafe fn grown(pointer: *mut T, name: &str, first_size: usize) -> Result<Self> {
        let pointer = NonNull::new(pointer).ok_or_else(|| null(name))?;
        // SAFETY: the caller's promise.
        Ok(Self(pointer, unsafe { stated_size(pointer.as_ptr(), name, first_size) }?))
    }

    /// Writes as much of `value` as the caller has room for, but for its size field. A newer
    /// caller's further fields are left as they are.
    pub fn set(self, value: T) -> Result<()> {
        // SAFETY: the caller's struct has the size that it states.
        unsafe {
            self.0.cast::<u8>().copy_from(NonNull::from(&value).cast(), size_of::<T>().min(self.1 as usize));
            self.0.cast::<u32>().write_unaligned(self.1);
        }
        Ok(())
    }
}

unsafe fn stated_size<T>(pointer: *const T, name: &str, least: usize) -> Result<u32> {
    // SAFETY: every sized struct begins with a `u32`.
    let size = unsafe { pointer.cast::<u32>().read_unaligned() };
    require!(
        (least..=4096).contains(&(size as usize)),
        "{name}.size must be the struct's size, {}, but is {size}.",
        size_of::<T>()
    );
    Ok(size)
}

/// Reads a struct whose first field is its size as a `u32`. Null gives all zeroes, which are the defaults.
///
/// # Safety
/// `pointer` is null, or has as many bytes as its first field says. Any bytes make a valid `T`.
pub unsafe fn sized<T>(pointer: *const T, name: &str) -> Result<T> {
    // SAFETY: the caller's promises.
    unsafe { grown(pointer, name, size_of::<T>()) }
}

/// [`sized`] for a struct that had only `first_size` bytes when it was first released.
///
/// # Safety
/// As for [`sized`].
pub unsafe fn grown<T>(pointer: *const T, name: &str, first_size: usize) -> Result<T> {
    // SAFETY: the caller's promises.
    unsafe {
        if pointer.is_null() {
            return Ok(std::mem::zeroed());
        }
        let all = std::slice::from_raw_parts(
            pointer.cast::<u8>(),
            stated_size(pointer, name, first_size)? as usize,
        );
        let (known, rest) = all.split_at(all.len().min(size_of::<T>()));
        require!(
            rest.iter().all(|&byte| byte == 0),
            "{name} sets an option that this version of Mooring lacks."
        );
        let mut value: T = std::mem::zeroed();
        std::ptr::from_mut(&mut value).cast::<u8>().copy_from(known.as_ptr(), known.len());
        Ok(value)
    }
}

#[inline]
fn check_array<T>(pointer: *const T, count: u64, name: &str) -> Result<NonNull<[T]>> {
    if count == 0 {
        return Ok(NonNull::slice_from_raw_parts(NonNull::dangling(), 0));
    }
    let start = NonNull::new(pointer.cast_mut()).ok_or_else(|| null(name))?;
    require!(start.is_aligned(), "{name} is not aligned to {} bytes.", align_of::<T>());
    require!(count <= (isize::MAX as usize / size_of::<T>()) as u64, "{name} cannot have {count} elements.");
    Ok(NonNull::slice_from_raw_parts(start, count as usize))
}

/// # Safety
/// `pointer` is null, or has `count` elements during `'a`.
#[inline]
pub unsafe fn array<'a, T>(pointer: *const T, count: u64, name: &str) -> Result<&'a [T]> {
    // SAFETY: the caller's promise.
    check_array(pointer, count, name).map(|array| unsafe { array.as_ref() })
}

/// # Safety
/// `pointer` is null, or has `count` writable elements during `'a`.
pub unsafe fn array_mut<'a, T>(pointer: *mut T, count: u64, name: &str) -> Result<&'a mut [T]> {
    // SAFETY: the caller's promise.
    check_array(pointer, count, name).map(|mut array| unsafe { array.as_mut() })
}

/// # Safety
/// `pointer` is null, or has a value during `'a`.
pub unsafe fn optional<'a, T>(pointer: *const T, name: &str) -> Result<Option<&'a T>> {
    // SAFETY: the caller's promise.
    unsafe { array(pointer, (!pointer.is_null()).into(), name) }.map(<[T]>::first)
}

/// # Safety
/// `pointer` is null, or leads to a NUL during `'a`.
pub unsafe fn text<'a>(pointer: *const CChar, name: &str) -> Result<&'a str> {
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer.cast()) }
        .to_str()
        .map_err(|_| Error::argument(format!("{name} is not UTF-8.")))
}

/// Keeps `texts` for this thread, in place of the last ones, and gives their addresses.
pub fn give<const N: usize>(texts: [&str; N]) -> [*const CChar; N] {
    thread_local! {
        static GIVEN: RefCell<Vec<CString>> = const { RefCell::new(Vec::new()) };
    }
    let owned = Vec::from(texts.map(|text| CString::new(text.replace('\0', " ")).unwrap_or_default()));
    let addresses = std::array::from_fn(|index| owned[index].as_ptr().cast());
    GIVEN.try_with(|given| given.replace(owned)).map_or([c"".as_ptr().cast(); N], |_| addresses)
}

/// The element of `list` at `index`.
pub fn nth<'a, T>(list: &'a [T], index: u32, what: &str) -> Result<&'a T> {
    let count = list.len();
    list.get(index as usize)
        .ok_or_else(|| Error::argument(format!("There is no {what} {index}: there are {count}.")))
}

/// Refuses any bit above `highest`, which is the last flag that this version knows.
#[inline]
pub fn check_flags(flags: u32, highest: u32, name: &str) -> Result<()> {
    require!(flags < 2 * highest, "{name} has unknown bits: {flags}.");
    Ok(())
}
