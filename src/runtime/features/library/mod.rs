//! What calls into cuBLAS, cuFFT and cuSOLVER share: first uses, spare handles and failures.
//!
//! These libraries load code when a routine first needs it. That takes long, waits for running kernels and
//! registers exit handlers. So a first use runs in the background, and arms the exit gate afterwards.

mod kept;
mod spare;

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use mooring_driver::{code, Code};

use crate::runtime::base::era::Era;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::{background, gate};
use crate::runtime::device::{Context, Scope};
use crate::runtime::order::{OnStream, Stream};
pub use kept::KeptCall;
pub use spare::{Bare, Maker};

/// One try at enqueuing a library call. It must change nothing that the caller can see until it succeeds.
pub struct Attempt<'a> {
    pub scope: &'a Scope,
    pub stream: &'a Stream,
    /// On the caller's thread its slice is empty, so any wait and any slow step end the attempt.
    pub wait: Wait,
    /// If the caller would keep the call: the era from before it looked anything up.
    pub keep: Option<Era>,
}

impl<'a> Attempt<'a> {
    #[inline]
    pub fn on(&self) -> Result<OnStream<'a>> {
        self.stream.on(self.scope)
    }
}

/// Makes an attempt at `request` on this thread, and another in the background if that one would have to wait.
#[inline]
pub fn enqueue<R: Clone + Send + 'static, Kept: 'static>(
    stream: &Arc<Stream>,
    request: &R,
    attempt: fn(&mut Attempt, &R) -> Result<Option<Kept>>,
    keep: Option<Era>,
    wait: &mut Wait,
) -> Result<Option<Kept>> {
    if wait.continuation.is_none() {
        let scope = &stream.lineage.enter()?;
        match attempt(&mut Attempt { scope, stream, wait: Wait::new(Some(0)), keep }, request) {
            Err(error) if error.kind() == Kind::Pending => {}
            result => return result,
        }
    }
    let (stream, request) = (stream.clone(), request.clone());
    let job = move || {
        let scope = &stream.lineage.enter()?;
        scope.relax();
        attempt(&mut Attempt { scope, stream: &stream, wait: Wait::unbounded(), keep: None }, &request)
            .map(drop)
    };
    background::run(wait, job).map(|()| None)
}

/// Which variants of one routine have been used. Two variants may share a bit, which only costs a slow call.
pub struct Variants([AtomicU64; 8]);

/// Calls that are likely to need the same code of a library.
#[derive(Clone, Copy)]
pub struct Variant {
    word: &'static AtomicU64,
    bit: u64,
}

impl Variants {
    pub const fn new() -> Self {
        Self([const { AtomicU64::new(0) }; 8])
    }

    /// The variant that `traits` describe. Each context loads code for itself.
    #[inline]
    pub fn get(&'static self, context: &Context, traits: u64) -> Variant {
        let traits = traits ^ context.worker.map_or(0, |worker| worker.generation().rotate_right(16));
        let mix = |value: u64| (value ^ value >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let index = mix(mix(traits) ^ ptr::from_ref(context).addr() as u64) >> 55;
        Variant { word: &self.0[index as usize / 64], bit: 1 << (index % 64) }
    }
}

impl Variant {
    #[inline]
    pub fn is_new(self) -> bool {
        self.word.load(Relaxed) & self.bit == 0
    }

    /// Call this after the library has run the variant.
    #[inline]
    pub fn note_use(self) {
        if self.is_new() {
            gate::arm();
            self.word.fetch_or(self.bit, Relaxed);
        }
    }
}

/// A library's result codes.
pub struct Statuses {
    pub library: &'static str,
    pub out_of_memory: Code,
    pub meanings: &'static [(Code, &'static str)],
}

impl Statuses {
    #[inline]
    pub fn check(&self, scope: &Scope, status: Code, call: &str) -> Result<()> {
        if status == code::SUCCESS {
            Ok(())
        } else {
            self.fail(scope, status, call)
        }
    }

    #[cold]
    fn fail(&self, scope: &Scope, status: Code, call: &str) -> Result<()> {
        // The libraries report a faulted device as a failure of their own. The driver tells the two apart.
        let (free, total) = scope.memory_info()?;
        let known = self.meanings.iter().find(|known| known.0 == status).map(|known| known.1);
        let (kind, meaning) = if status == self.out_of_memory {
            (Kind::OutOfMemory, "it is out of memory")
        } else {
            (Kind::Cuda, known.unwrap_or("it gives no reason"))
        };
        let (library, device) = (self.library, scope.device);
        let message = format!(
            "{library} failed in {call} with status {status}: {meaning}. {device} has {free} of {total} bytes free."
        );
        Err(Error::new(kind, message))
    }
}
