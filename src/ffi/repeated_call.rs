//! BLAS calls and transforms that a thread repeats.

use std::thread::LocalKey;

use super::guard::guard_unless_repeated;
use super::operation::{is_first_slice, MooringWait};
use super::repeats::{are_same, Hash, Repeated, Repeats};
use super::status::MooringStatus;
use super::table::MooringId;
use crate::runtime::base::era::Era;
use crate::runtime::base::error::Result;

/// The calls of an export that takes a struct of `WORDS` words.
pub type Calls<T, const WORDS: usize> = Repeats<Kept<T, WORDS>>;

pub struct Kept<T, const WORDS: usize> {
    ids: [u64; 2],
    words: [u64; WORDS],
    call: T,
}

/// A call as the caller has given it.
pub struct Given<const WORDS: usize> {
    pub instance: MooringId,
    pub stream: MooringId,
    /// A struct that begins with its size.
    pub call: *const [u64; WORDS],
    /// Of each word, the bits that must be the same.
    pub mask: &'static [u64; WORDS],
    pub wait: *mut MooringWait,
}

impl<const WORDS: usize> Given<WORDS> {
    /// Has `again` repeat the call if it is kept. Otherwise `anew` makes it, and gets an era if it is worth keeping.
    ///
    /// # Safety
    /// The ABI's rule for pointers.
    #[inline(always)]
    pub unsafe fn run<T>(
        self,
        own: &'static LocalKey<Calls<T, WORDS>>,
        again: impl FnOnce(&mut T) -> Option<Result<()>>,
        anew: impl FnOnce(Option<Era>) -> Result<Option<T>>,
    ) -> MooringStatus {
        let Self { instance, stream, call, mask, wait } = self;
        // SAFETY: the caller's promise, and the struct has the size that it states.
        let words = unsafe {
            let has_this_size =
                !call.is_null() && call.is_aligned() && *call.cast::<u32>() as usize == 8 * WORDS;
            (has_this_size && is_first_slice(wait)).then(|| &*call)
        };
        let ids = [instance.0, stream.0];
        let repeat = || {
            let Some(words) = words else { return Repeated::Missed(None) };
            let masked = || words.iter().zip(mask).map(|(word, mask)| word & mask);
            Repeats::repeat(own, Hash::new().with(ids).with(masked()), |kept| {
                (are_same(&kept.words, masked()) && kept.ids == ids).then(|| again(&mut kept.call))?
            })
        };
        guard_unless_repeated(repeat, |keep| {
            if let (Some(call), Some(hash), Some(words)) = (anew(keep.map(|hash| hash.era))?, keep, words) {
                Repeats::keep(
                    own,
                    hash,
                    Kept { ids, words: std::array::from_fn(|at| words[at] & mask[at]), call },
                );
            }
            Ok(())
        })
    }
}
