//! What a thread remembers of the calls that it keeps making.
//!
//! The driver's own work pushes Mooring's code and data out of the processor's nearest caches. So in a loop of small
//! calls each lookup, lock and check costs several times what it would alone. A call that has come twice in an era is
//! therefore *kept*, with all that was found out about it. From then on it is only compared.
//!
//! What is kept holds no resource alive, so it may stay for any time, and go with its thread.

use std::cell::RefCell;
use std::thread::LocalKey;

use crate::runtime::base::era::Era;
use crate::runtime::base::error::Result;

const SET_BITS: u32 = 4;
const WAYS: usize = 4;

/// One thread's calls of one export.
pub struct Repeats<T: 'static>(RefCell<[Set<T>; 1 << SET_BITS]>);

/// Newest first. A call that has come only once has just its hash.
type Set<T> = [(u64, Option<Box<T>>); WAYS];

/// Of an era and of all in a call that must be the same. It only finds a kept call, which must still be compared.
#[derive(Clone, Copy)]
pub struct Hash {
    pub era: Era,
    value: u64,
}

impl Hash {
    #[inline(always)]
    pub fn new() -> Self {
        let era = Era::now();
        Self { era, value: era.0 }
    }

    #[inline(always)]
    pub fn with(self, words: impl IntoIterator<Item = u64>) -> Self {
        let value =
            words.into_iter().fold(self.value, |value, word| value.rotate_left(11).wrapping_add(word));
        Self { value, ..self }
    }

    #[inline(always)]
    fn set(self) -> usize {
        (self.value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SET_BITS)) as usize
    }
}

/// Compares a kept call's words with as many that are given. Unlike `==` on arrays, it calls nothing and never branches.
#[inline(always)]
pub fn are_same(kept: &[u64], given: impl IntoIterator<Item = u64>) -> bool {
    kept.iter().zip(given).fold(0, |all, (kept, given)| all | (kept ^ given)) == 0
}

/// What came of an attempt to repeat a call.
pub enum Repeated {
    Done(Result<()>),
    /// Nothing was done. With a hash, the call has come before, and is worth keeping under that.
    Missed(Option<Hash>),
}

impl<T> Repeats<T> {
    pub const fn new() -> Self {
        Self(RefCell::new([const { [const { (0, None) }; WAYS] }; 1 << SET_BITS]))
    }

    /// Passes the call that is kept under `hash` to `again`, which gives `None` if it has done nothing.
    #[inline(always)]
    pub fn repeat(
        own: &'static LocalKey<Self>,
        hash: Hash,
        again: impl FnOnce(&mut T) -> Option<Result<()>>,
    ) -> Repeated {
        // The closure stays tiny, so that the thread's address is all that it costs.
        let Ok(own) = own.try_with(std::ptr::from_ref) else { return Repeated::Missed(None) };
        // SAFETY: a thread's locals are not destroyed during one of its calls.
        let Ok(mut sets) = unsafe { &*own }.0.try_borrow_mut() else { return Repeated::Missed(None) };
        let set = &mut sets[hash.set()];
        match set.iter_mut().find(|way| way.0 == hash.value) {
            Some((_, kept)) => {
                kept.as_deref_mut().and_then(again).map_or(Repeated::Missed(Some(hash)), Repeated::Done)
            }
            None => {
                note(set, hash.value);
                Repeated::Missed(None)
            }
        }
    }

    /// Keeps a call that [`Self::repeat`] has found worth it.
    #[inline(never)]
    pub fn keep(own: &'static LocalKey<Self>, hash: Hash, call: T) {
        _ = own.try_with(|own| {
            let Ok(mut sets) = own.0.try_borrow_mut() else { return };
            if let Some((_, kept)) = sets[hash.set()].iter_mut().find(|way| way.0 == hash.value) {
                *kept = Some(Box::new(call));
            }
        });
    }
}

#[inline(never)]
fn note<T>(set: &mut Set<T>, hash: u64) {
    (1..WAYS).rev().for_each(|way| set.swap(way, way - 1));
    set[0] = (hash, None);
}
