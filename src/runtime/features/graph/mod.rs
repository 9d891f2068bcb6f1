//! Graphs: work that is recorded once and replayed.
//!
//! Recording only collects closures. The driver's capture runs at the end, briefly, on a stream that nothing
//! else knows, so a slow or abandoned recording cannot disturb other threads.

mod capture;

use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use mooring_driver::sys;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use smallvec::SmallVec;

use super::module::{Module, State};
use super::pinned::Pinned;
use super::profiling::Watch;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::base::{background, Raw};
use crate::runtime::device::{cuda, fault, Scope};
use crate::runtime::memory::trim::create_or_reclaim;
use crate::runtime::order::recent::Name;
use crate::runtime::order::recording::Recording;
use crate::runtime::order::{Access, OnStream, Release, Stream, Usage, Uses};
use capture::capture;

pub struct Graph {
    /// Made again when a worker's process has been replaced.
    captured: RwLock<Captured>,
    modules: Vec<Arc<Module>>,
    pinned: Vec<Arc<Pinned>>,
    /// Made when a replay is first watched.
    name: OnceLock<Name>,
}

/// The driver's graph.
struct Captured {
    /// Kept for as long as `executable`: `compute-sanitizer` crashes in a launch if this is destroyed meanwhile.
    source: Raw<sys::CUgraph>,
    executable: Raw<sys::CUgraphExec>,
    /// Present if a replay must enqueue each step itself, and held meanwhile.
    step_by_step: Option<Mutex<()>>,
    usage: Usage,
    generation: u64,
    /// The captured work may use what the steps hold and what is attached to the stream, such as a
    /// workspace. So nothing else gets either until the last replay has ended.
    recording: Arc<Recording>,
    stream: Arc<Stream>,
}

impl Captured {
    fn of(scope: &Scope, recording: &Arc<Recording>, stream: &Arc<Stream>) -> Result<Self> {
        // The driver's graph would end before the kernels that its kernels launch.
        let nests = recording.needs.parties::<Module>().iter().any(|module| module.image.launches_kernels());
        // A copy of pages that the driver refused to pin is made during its call, and not in the stream's order.
        let is_capturable = recording.needs.parties::<Pinned>().iter().all(|pinned| pinned.is_pinned());
        // The steps name their memory to the driver.
        let _passes =
            recording.needs.uses().map(|(used, _)| used.usage().pass()).collect::<Result<Vec<_>>>()?;
        create_or_reclaim(scope, &mut Wait::unbounded(), || {
            let mut graph = Self {
                source: Raw(null_mut()),
                executable: Raw(null_mut()),
                step_by_step: (nests || !is_capturable).then(Mutex::default),
                usage: Usage::new(scope.context),
                generation: scope.generation(),
                recording: recording.clone(),
                stream: stream.clone(),
            };
            let on = stream.on(scope)?;
            if is_capturable {
                capture(on, &recording.steps, &mut graph.source)?;
                let (executable, source) = (&mut graph.executable.0, graph.source.0);
                // SAFETY: the source was just made, and the output is valid.
                unsafe { cuda!(scope, cuGraphInstantiateWithFlags(executable, source, 0)) }?;
            }
            // The lost work may have been setting up something that the steps use.
            on.timeline.report_loss().map(|()| graph)
        })
    }

    /// The steps go to the stream that recorded them, since a cuBLAS handle is bound to that.
    fn step_through(&self, on: OnStream) -> Result<()> {
        let own = self.stream.on(on.scope)?;
        own.wait_for(on.timeline.mark())?;
        let stepped = self.recording.steps.iter().try_for_each(|step| step(own));
        // The steps cannot be taken back, and only this wait keeps later work and releases behind them.
        let end = own.timeline.mark();
        (1..fault::TRIES)
            .fold(on.wait_for(end), |waited, _| waited.or_else(|_| on.wait_for(end)))
            .and(stepped)
    }
}

impl Graph {
    /// Ends the recording on `stream`. It is captured in the background, since a library may load code meanwhile.
    pub fn build(stream: Arc<Stream>, wait: &mut Wait) -> Result<Self> {
        background::run(wait, move || {
            stream.recorder()?.finish(|recording| {
                let captured = RwLock::new(Captured::of(&stream.lineage.enter()?, &recording, &stream)?);
                let (modules, pinned) = (recording.needs.parties(), recording.needs.parties());
                Ok(Self { captured, modules, pinned, name: OnceLock::new() })
            })
        })
    }

    fn captured(&self, scope: &Scope) -> Result<RwLockReadGuard<'_, Captured>> {
        let is_current = |captured: &Captured| captured.generation == scope.generation();
        if let Some(captured) = Some(self.captured.read()).filter(|captured| is_current(captured)) {
            return Ok(captured);
        }
        let mut captured = self.captured.write();
        if !is_current(&captured) {
            *captured = Captured::of(scope, &captured.recording, &captured.stream)?;
        }
        Ok(RwLockWriteGuard::downgrade(captured))
    }

    pub fn launch(&self, stream: &Stream, wait: &mut Wait) -> Result<()> {
        let scope = stream.lineage.enter()?;
        let on = stream.live(&scope, "A graph's replay")?;
        let captured = self.captured(&scope)?;
        captured.usage.check(&scope)?;
        let _turns = self.pinned.iter().map(|pinned| pinned.admit(wait)).collect::<Result<Vec<_>>>()?;
        // A replay sees the modules' current constants and bindings, like a launch.
        let modules = self.modules.iter().map(|module| module.state_for(stream, &scope, wait));
        let modules = modules.collect::<Result<SmallVec<[_; 4]>>>()?;
        let turn = captured.step_by_step.as_ref().map(Mutex::lock);
        let replay = || {
            if turn.is_some() {
                return captured.step_through(on);
            }
            on.timeline.recent.push(Name::GRAPH);
            // SAFETY: the graph is live in this context.
            unsafe { cuda!(on, cuGraphLaunch(captured.executable.0, on.raw())) }
        };
        let name = || *self.name.get_or_init(|| captured.recording.needs.name());
        let enqueue = |on| Watch::of(stream).map_or_else(replay, |watch| watch.around(on, name(), &replay));
        on.run(Replay(&captured, &modules), enqueue).map(drop)
    }
}

struct Replay<'a>(&'a Captured, &'a [RwLockReadGuard<'a, State>]);

impl Uses for Replay<'_> {
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        let Self(graph, modules) = self;
        visit(&graph.usage, Access::Shared)?;
        graph.recording.needs.uses().try_for_each(|(used, access)| visit(used.usage(), *access))?;
        modules.iter().try_for_each(|state| state.each_use(&mut |usage| visit(usage, Access::Shared)))
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.0.recording.needs.written().for_each(|written| visit(written.usage()));
        self.1.iter().for_each(|state| state.each_written(visit));
    }
}

impl Drop for Captured {
    fn drop(&mut self) {
        let (source, mut executable) = (self.source, self.executable);
        let needed = (self.recording.clone(), self.stream.clone());
        Release::after(self.usage.context, self.usage.marks()).run(move |scope| {
            let _until_now = &needed;
            // SAFETY: both graphs are ours, and the replays have ended. Either is null if it was not made.
            unsafe {
                if !executable.get().is_null() {
                    cuda!(scope, cuGraphExecDestroy(executable.get()))?;
                    executable = Raw(null_mut());
                }
                if source.get().is_null() {
                    Ok(())
                } else {
                    cuda!(scope, cuGraphDestroy(source.get()))
                }
            }
        });
    }
}
