//! From the application's ids to this process's handles.
//!
//! What an earlier worker had made arrives as a *draft*: the requests that made it. They run when the object is first
//! used, so the first kernel after a fault waits for its own module alone, and not for cuBLAS.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::Arc;

use mooring_driver::sys::CUresult::CUDA_ERROR_INVALID_HANDLE;
use mooring_driver::Code;
use mooring_pages::Handle;
use parking_lot::{Mutex, RwLock};

use super::{requests, Server};
use crate::wire::bytes::{Reader, Writer};
use crate::wire::{place, rows, Id};

const UNKNOWN: Code = CUDA_ERROR_INVALID_HANDLE as Code;

#[derive(Default)]
pub struct Objects(RwLock<Vec<Option<Arc<Slot>>>>);

#[derive(Default)]
struct Slot {
    value: AtomicU64,
    is_made: AtomicBool,
    /// For each step, whether it may fail, and its body. Locked while the steps run.
    draft: Mutex<(Vec<u8>, Option<Handle>)>,
}

impl Objects {
    fn put(&self, id: Id, slot: Slot) {
        let (mut slots, index) = (self.0.write(), id as usize);
        if slots.len() <= index {
            slots.resize(index + 1, None);
        }
        slots[index] = Some(Arc::new(slot));
    }

    fn slot(&self, id: Id) -> Option<Arc<Slot>> {
        self.0.read().get(id as usize)?.clone()
    }

    pub fn draft(&self, id: Id, steps: Vec<u8>, handle: Option<Handle>) {
        self.put(id, Slot { draft: Mutex::new((steps, handle)), ..Slot::default() });
    }

    /// The handle, unless the object is unknown or still a draft.
    #[inline]
    pub fn made(&self, id: Id) -> Option<u64> {
        let slots = self.0.read();
        let slot = slots.get(id as usize)?.as_ref()?;
        slot.is_made.load(Acquire).then(|| slot.value.load(Relaxed))
    }

    /// Makes the next use run the object's draft again.
    pub fn unmake(&self, id: Id) {
        self.slot(id).inspect(|slot| slot.is_made.store(false, Release));
    }

    pub fn forget(&self, id: Id) {
        self.0.write().get_mut(id as usize).map(Option::take);
    }
}

/// A request while it runs.
pub struct Incoming<'a> {
    pub server: &'static Server,
    pub body: Reader<'a>,
    pub reply: Writer,
    pub reply_handle: Option<Handle>,
    /// If this is a step of a draft: its object, and the handle that came with it.
    draft: Option<(Id, &'a Slot)>,
    pub handle: Option<&'a Handle>,
}

impl<'a> Incoming<'a> {
    #[inline]
    pub fn new(server: &'static Server, body: &'a [u8]) -> Self {
        Self {
            server,
            body: Reader(body),
            reply: Writer::default(),
            reply_handle: None,
            draft: None,
            handle: None,
        }
    }

    /// Runs the rest of the body as a request.
    #[inline]
    pub fn run(&mut self) -> Result<(), Code> {
        let row = self.body.get()?;
        rows::serve(row, self).unwrap_or_else(|| requests::serve(row, self))
    }

    /// Reads an id, and gives its handle.
    #[inline]
    pub fn object(&mut self) -> Result<u64, Code> {
        self.body.get().and_then(|id| self.resolve(id))
    }

    #[inline]
    pub fn resolve(&self, id: Id) -> Result<u64, Code> {
        self.server.objects.made(id).map_or_else(|| self.wake(id), Ok)
    }

    /// This process's address for a [`place`]. Any other word stays as it is.
    #[inline]
    pub fn locate(&self, word: u64) -> Result<u64, Code> {
        place::split(word).map_or(Ok(word), |(id, offset)| Ok(self.resolve(id)? + offset))
    }

    #[cold]
    fn wake(&self, id: Id) -> Result<u64, Code> {
        if let Some((_, own)) = self.draft.filter(|draft| draft.0 == id) {
            return Ok(own.value.load(Relaxed));
        }
        let slot = self.server.objects.slot(id).ok_or(UNKNOWN)?;
        let (steps, handle) = &mut *slot.draft.lock();
        let mut rest = Reader(if slot.is_made.load(Acquire) { &[] } else { steps });
        while !rest.0.is_empty() {
            let may_fail = rest.get::<u8>()? != 0;
            let mut step = Incoming {
                draft: Some((id, &slot)),
                handle: handle.as_ref(),
                ..Incoming::new(self.server, rest.run()?)
            };
            step.run().or_else(|result| if may_fail { Ok(()) } else { Err(result) })?;
        }
        *handle = None;
        slot.is_made.store(true, Release);
        Ok(slot.value.load(Relaxed))
    }

    pub fn is_of_a_draft(&self) -> bool {
        self.draft.is_some()
    }

    /// Notes the handle of an object that the request has made.
    pub fn made(&mut self, id: Id, value: u64) {
        match self.draft.filter(|draft| draft.0 == id) {
            Some((_, own)) => own.value.store(value, Relaxed),
            None => self
                .server
                .objects
                .put(id, Slot { value: value.into(), is_made: true.into(), ..Slot::default() }),
        }
    }
}
