//! A launch that a thread repeats: of the same kernel, shape and resources, with any values.

use std::ffi::c_void;
use std::ptr::{self, null_mut};

use mooring_compiler::Type;

use super::launch::{MooringArgument, MooringArgumentKind, MooringLaunchShape};
use super::repeats::{are_same, Hash, Repeated, Repeats};
use super::table::MooringId;
use crate::runtime::base::element::{convert_value, is_converted};
use crate::runtime::features::module::{KeptLaunch, Kernel, Packed, QuickLaunch};

thread_local! {
    static LAUNCHES: Repeats<Kept> = const { Repeats::new() };
}

/// A launch as the caller has given it.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub kernel: MooringId,
    pub stream: MooringId,
    pub shape: &'a MooringLaunchShape,
    pub arguments: &'a [MooringArgument],
}

struct Kept {
    head: [u64; 7],
    arguments: Box<[KeptArgument]>,
    /// Room for the address of each parameter's value.
    addresses: Box<[*mut c_void]>,
    launch: KeptLaunch,
}

struct KeptArgument {
    first: MooringArgument,
    way: Way,
    /// What the parameter gets, unless that lies in the caller's memory.
    words: [u64; 2],
}

enum Way {
    /// A resource or a null pointer, which must stay the same.
    Word,
    /// A resource that takes no parameter's place.
    Hidden,
    Inline,
    /// A value of which the argument has the address.
    Large,
    /// A number for a parameter of another type, which has this many bytes.
    Converted(Box<(Type, usize)>),
}

impl Given<'_> {
    #[inline(always)]
    fn head(self) -> [u64; 7] {
        // SAFETY: a shape is that many bytes of numbers, with no padding.
        let [x, y, z, block, rest] =
            unsafe { std::mem::transmute::<MooringLaunchShape, [u64; 5]>(*self.shape) };
        [self.kernel.0, self.stream.0, x, y, z, block, rest]
    }

    #[inline(always)]
    fn hash(self) -> Hash {
        let word = |argument: &MooringArgument| match argument.is(MooringArgumentKind::Value) {
            true => u64::from(argument.element.scalar),
            false => argument.value ^ argument.offset.rotate_left(16),
        };
        Hash::new().with(self.head()).with(self.arguments.iter().map(word))
    }

    /// # Safety
    /// A large value's address follows the ABI's rule for pointers.
    #[inline(always)]
    pub unsafe fn repeat(self) -> Repeated {
        Repeats::repeat(&LAUNCHES, self.hash(), |Kept { head, arguments, addresses, launch }| {
            if !are_same(head, self.head()) || arguments.len() != self.arguments.len() {
                return None;
            }
            let mut places = addresses.iter_mut();
            for (kept, given) in arguments.iter_mut().zip(self.arguments) {
                let address = kept.take(given)?;
                if !matches!(kept.way, Way::Hidden) {
                    *places.next()? = address.cast_mut();
                }
            }
            let values = if addresses.is_empty() { null_mut() } else { addresses.as_mut_ptr() };
            // SAFETY: each argument is the resource that it was, or a value of the type that was checked.
            unsafe { launch.run(values) }
        })
    }

    /// Prepares to keep the launch that `quick` and `packed` were made for. What it gives does that.
    #[inline(never)]
    pub fn keep(
        self,
        hash: Hash,
        kernel: &Kernel,
        quick: &QuickLaunch,
        packed: &Packed,
    ) -> Option<impl FnOnce()> {
        let launch = quick.keep(kernel, hash.era)?;
        let mut parameters = kernel.parameters().iter().zip(packed.first_words());
        let argument = |&first: &MooringArgument| {
            if first.is(MooringArgumentKind::Uses) {
                return Some(KeptArgument { first, way: Way::Hidden, words: [0; 2] });
            }
            let (parameter, word) = parameters.next()?;
            let way = if !first.is(MooringArgumentKind::Value) {
                Way::Word
            } else if is_converted(first.element.read().ok()?, &parameter.ty) {
                Way::Converted(Box::new((parameter.ty.clone(), parameter.size)))
            } else if first.element.size as usize > first.inline_value().len() {
                Way::Large
            } else {
                Way::Inline
            };
            Some(KeptArgument { first, way, words: [word, 0] })
        };
        let arguments = self.arguments.iter().map(argument).collect::<Option<_>>()?;
        let addresses = vec![null_mut(); kernel.parameters().len()].into();
        let kept = Kept { head: self.head(), arguments, addresses, launch };
        Some(move || Repeats::keep(&LAUNCHES, hash, kept))
    }
}

impl KeptArgument {
    /// The address of what the parameter gets for `given`, unless that needs the full checks.
    #[inline(always)]
    fn take(&mut self, given: &MooringArgument) -> Option<*const c_void> {
        let first = &self.first;
        if given.kind != first.kind || given.element != first.element {
            return None;
        }
        match &self.way {
            Way::Inline => Some(ptr::from_ref(given.inline_value()).cast()),
            Way::Word | Way::Hidden => (given.value == first.value && given.offset == first.offset)
                .then_some(self.words.as_ptr().cast()),
            Way::Large => (given.value != 0).then_some(given.value as *const c_void),
            Way::Converted(parameter) => {
                convert(given, parameter, &mut self.words).map(|()| self.words.as_ptr().cast())
            }
        }
    }
}

#[inline(never)]
fn convert(given: &MooringArgument, (ty, size): &(Type, usize), words: &mut [u64; 2]) -> Option<()> {
    let element = given.element.read().ok()?;
    // SAFETY: the sizes are the same, and any bytes make a word.
    let to = unsafe { &mut *words.as_mut_ptr().cast::<[u8; 16]>() };
    convert_value(element, given.inline_value().get(..element.size)?, ty, to.get_mut(..*size)?).ok()
}
