//! Mooring's own kernels, for what the driver's copies cannot do. A context loads them when it first needs one.

use std::sync::Arc;

use parking_lot::Mutex;

use super::arguments::Packed;
use super::code::Code;
use super::launch::Launch;
use super::shape::Shape;
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::background;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::memory::transfer::{scratch_if_room, Linear};
use crate::runtime::memory::Allocation;
use crate::runtime::order::recent::Name;
use crate::runtime::order::recording::Needs;
use crate::runtime::order::{Access, OnStream, Recordable, Stream, Tracked, Usage, Uses};

/// The threads of one launch. Each side is a multiple of every block's, and within every grid's limit.
const TILE: [usize; 3] = [1 << 30, 1 << 15, 1 << 15];

#[derive(Default)]
struct Loaded(Mutex<Option<Arc<Code>>>);

impl Attachment for Loaded {
    fn clear(&self) {
        self.0.lock().take();
    }
}

/// What one operation needs beside its own resources: temporary memory, and perhaps the kernels.
#[derive(Clone, Default)]
pub struct Tools {
    code: Option<Arc<Code>>,
    scratch: Option<Arc<Scratch>>,
}

/// Temporary memory. The steps of a graph run in order, and so can share it.
struct Scratch(Linear);

impl Scratch {
    /// One of at least `bytes` that an earlier step of the stream's recording has.
    fn recorded(stream: &Stream, bytes: usize) -> Option<Arc<Self>> {
        let recorder = stream.is_recording().then(|| stream.recorder().ok())??;
        recorder.parties::<Self>().into_iter().find(|scratch| scratch.0.bytes >= bytes)
    }
}

impl Tools {
    /// Whatever is not at hand is got in the background, because loading and making room wait for running kernels.
    pub fn take(
        scope: &Scope,
        stream: &Arc<Stream>,
        needs_kernels: bool,
        scratch_bytes: usize,
        wait: &mut Wait,
    ) -> Result<Self> {
        if !needs_kernels && scratch_bytes == 0 {
            return Ok(Self::default());
        }
        let loaded =
            move |scope: &Scope| scope.attachments.get::<Loaded>().0.lock().clone().filter(|_| needs_kernels);
        let (code, shared) = (loaded(scope), Scratch::recorded(stream, scratch_bytes));
        if code.is_some() == needs_kernels && !background::is_running::<Self>(wait) {
            if shared.is_some() {
                return Ok(Self { code, scratch: shared });
            }
            if let Some(memory) = scratch_if_room(stream.on(scope)?, scratch_bytes)? {
                return Ok(Self { code, scratch: Some(Arc::new(Scratch(memory))) });
            }
        }
        let (context, stream) = (scope.context, stream.clone());
        background::run(wait, move || {
            // The caller's scope holds up a worker's next process, so this must not wait for that one.
            let scope = context.enter_unless_starting()?.ok_or_else(|| context.interruption())?;
            let scratch = match shared {
                Some(shared) => shared,
                None => {
                    let memory =
                        Allocation::scratch(stream.on(&scope)?, scratch_bytes, &mut Wait::unbounded())?;
                    Arc::new(Scratch(Linear::all_of(memory)))
                }
            };
            let mut code = loaded(&scope);
            if needs_kernels && code.is_none() {
                let image = mooring_compiler::inspect(include_bytes!("builtin.ptx"), scope.device.target)?;
                let fresh = Code::load(&scope, image)?;
                code = Some(scope.attachments.get::<Loaded>().0.lock().get_or_insert(fresh).clone());
            }
            Ok(Self { code, scratch: Some(scratch) })
        })
    }

    /// The address of the temporary memory.
    pub fn scratch(&self) -> u64 {
        self.scratch.as_ref().map_or(0, |scratch| scratch.0.address)
    }

    /// `uses`, and those of the tools.
    pub fn beside<U>(&self, uses: U) -> WithTools<'_, U> {
        WithTools(self, uses)
    }

    /// Enqueues a kernel with a thread for each point of `range`, and neither orders nor notes it.
    ///
    /// # Safety
    /// `arguments` are the rest of the kernel's, and all that it reaches through them lasts until it has ended.
    ///
    /// # Panics
    /// If the kernels were not asked for.
    pub unsafe fn launch(
        &self,
        on: OnStream,
        name: &str,
        range: [usize; 3],
        arguments: &[u64],
    ) -> Result<()> {
        let code = self.code.as_ref().expect("the kernels were asked for");
        let function = &code.functions[code.image.find_kernel(name)?];
        let starts = |axis: usize| (0..range[axis]).step_by(TILE[axis]);
        let tiles = starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
        for first in tiles {
            let grid = std::array::from_fn(|axis| (range[axis] - first[axis]).min(TILE[axis]) as u64);
            let shape = Shape { grid, block: None, shared_bytes: 0 }.check(function, &on.device.limits)?;
            let place = first.into_iter().chain(range).map(|side| side as u64);
            let packed = Packed::of_words(place.chain(arguments.iter().copied()));
            Launch { function: function.raw, shape, name: Name::of(name) }.enqueue::<false>(on, &packed)?;
        }
        Ok(())
    }

    fn each(&self) -> impl Iterator<Item = (Arc<dyn Tracked>, Access)> + '_ {
        let code = self.code.iter().map(|code| (code.clone() as Arc<dyn Tracked>, Access::Shared));
        code.chain(self.scratch.iter().map(|scratch| (scratch.0.storage.clone(), Access::Exclusive)))
    }
}

pub struct WithTools<'a, U>(&'a Tools, U);

impl<U: Uses> Uses for WithTools<'_, U> {
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.1.each(visit)?;
        self.0.each().try_for_each(|(used, access)| visit(used.usage(), access))
    }

    fn each_read(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        self.1.each_read(visit)
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.1.each_written(visit);
    }
}

impl<U: Recordable> Recordable for WithTools<'_, U> {
    fn add_to(&self, needs: &mut Needs) {
        self.1.add_to(needs);
        self.0.each().for_each(|(used, access)| needs.add_use(used, access));
        self.0.scratch.iter().for_each(|scratch| needs.add_party(scratch.clone()));
    }
}
