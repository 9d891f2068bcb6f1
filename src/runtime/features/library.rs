//! What calls into cuBLAS and cuFFT share: first uses, and failures.
//!
//! These libraries load code when a routine first needs it. That takes long, waits for running kernels and
//! registers exit handlers. So a first use runs on a worker, and arms the exit gate afterwards.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

use mooring_driver::{code, Code};

use crate::runtime::base::background;
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::gate;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::context::{Context, Scope};
use crate::runtime::order::stream::Stream;

/// One try at enqueuing a library call. It must change nothing that the caller can see until it succeeds.
pub struct Attempt<'a> {
    pub scope: &'a Scope,
    pub stream: &'a Stream,
    pub wait: Wait,
    on_worker: bool,
}

impl Attempt<'_> {
    /// Call this before anything slow. On the caller's thread it ends the attempt, and a worker makes another.
    pub fn slow(&self) -> Result<()> {
        if self.on_worker {
            Ok(())
        } else {
            Err(Error::pending())
        }
    }
}

/// Makes an attempt at `request` on this thread, and another on a worker if that one would have to wait.
#[inline]
pub fn enqueue<R: Clone + Send + 'static>(
    stream: &Arc<Stream>,
    request: &R,
    attempt: fn(&mut Attempt, &R) -> Result<()>,
    wait: &mut Wait,
) -> Result<()> {
    if wait.continuation.is_none() {
        let scope = &stream.lineage.enter()?;
        match attempt(&mut Attempt { scope, stream, wait: Wait::new(Some(0)), on_worker: false }, request) {
            Err(error) if error.kind() == Kind::Pending => {}
            result => return result,
        }
    }
    let (stream, request) = (stream.clone(), request.clone());
    background::run(wait, move || {
        let scope = &stream.lineage.enter()?;
        attempt(&mut Attempt { scope, stream: &stream, wait: Wait::unbounded(), on_worker: true }, &request)
    })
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
    pub fn check(&self, context: &Context, status: Code, call: &str) -> Result<()> {
        if status == code::SUCCESS {
            Ok(())
        } else {
            self.fail(context, status, call)
        }
    }

    #[cold]
    fn fail(&self, context: &Context, status: Code, call: &str) -> Result<()> {
        // The libraries report a faulted device as a failure of their own. The driver tells the two apart.
        let (free, total) = context.memory_info()?;
        let known = self.meanings.iter().find(|known| known.0 == status).map(|known| known.1);
        let (kind, meaning) = if status == self.out_of_memory {
            (Kind::OutOfMemory, "it is out of memory")
        } else {
            (Kind::Cuda, known.unwrap_or("it gives no reason"))
        };
        let (library, device) = (self.library, context.device);
        let message = format!(
            "{library} failed in {call} with status {status}: {meaning}. {device} has {free} of {total} bytes free."
        );
        Err(Error::new(kind, message))
    }
}
