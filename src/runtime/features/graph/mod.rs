//! Graphs: work that is recorded once and replayed.
//!
//! Recording only collects closures. The driver's capture runs at the end, briefly, on a stream that nothing
//! else knows, so a slow or abandoned recording cannot disturb other threads.

mod capture;
mod recorder;

use std::ptr::null_mut;
use std::sync::Arc;

use mooring_driver::sys;
use parking_lot::RwLockReadGuard;
use smallvec::SmallVec;

pub use recorder::Recorder;

use crate::runtime::base::background;
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::context::cuda;
use crate::runtime::features::module::State;
use crate::runtime::order::recent::Name;
use crate::runtime::order::release::Release;
use crate::runtime::order::stream::Stream;
use crate::runtime::order::usage::{Access, Usage, Uses};
use capture::capture;
use recorder::{Held, Step};

pub struct Graph {
    /// Kept for as long as `executable`: `compute-sanitizer` crashes in a launch if this is destroyed meanwhile.
    source: Raw<sys::CUgraph>,
    executable: Raw<sys::CUgraphExec>,
    usage: Usage,
    held: Held,
    /// The captured work may use what the steps hold and what is attached to the stream, such as a
    /// workspace. So nothing else gets either until the last replay has ended.
    steps: Vec<Step>,
    stream: Arc<Stream>,
}

impl Graph {
    /// Ends the recording on `stream`. A worker captures it, since a library may load code meanwhile.
    pub fn build(stream: Arc<Stream>, wait: &mut Wait) -> Result<Self> {
        background::run(wait, move || {
            let recorder =
                stream.recorder.as_ref().ok_or_else(|| Error::argument("The stream is not recording."))?;
            let (steps, held) = recorder.finish()?;
            let scope = stream.lineage.enter()?;
            let (timeline, usage) = (stream.timeline(&scope)?, Usage::new(scope.context));
            let mut graph =
                Self { source: Raw(null_mut()), executable: Raw(null_mut()), usage, held, steps, stream };
            capture(&scope, timeline, &graph.steps, &mut graph.source)?;
            // SAFETY: the source was just made, and the output is valid.
            unsafe { cuda!(scope, cuGraphInstantiateWithFlags(&mut graph.executable.0, graph.source.0, 0)) }?;
            Ok(graph)
        })
    }

    pub fn launch(&self, stream: &Stream, wait: &mut Wait) -> Result<()> {
        let scope = stream.lineage.enter()?;
        let timeline = stream.live(&scope, "A graph's replay")?;
        self.usage.check(&scope)?;
        let _admissions =
            self.held.pinned.iter().map(|pinned| pinned.admit(wait)).collect::<Result<Vec<_>>>()?;
        // A replay sees the modules' current constants and bindings, like a launch.
        let modules = self.held.modules.iter().map(|module| module.state(&scope, wait));
        let modules = modules.collect::<Result<SmallVec<[_; 4]>>>()?;
        // SAFETY: the graph is live in this context.
        let enqueue = |raw| unsafe { cuda!(scope, cuGraphLaunch(self.executable.0, raw)) };
        timeline.recent.push(Name::GRAPH);
        timeline.run(Replay(self, &modules), enqueue).map(drop)
    }
}

struct Replay<'a>(&'a Graph, &'a [RwLockReadGuard<'a, State>]);

impl Uses for Replay<'_> {
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        let Self(graph, modules) = self;
        visit(&graph.usage, Access::Shared)?;
        graph.held.uses.iter().try_for_each(|(used, access)| visit(used.usage(), *access))?;
        modules.iter().try_for_each(|state| state.each_use(&mut |usage| visit(usage, Access::Shared)))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let (source, mut executable) = (self.source, self.executable);
        let needed = (std::mem::take(&mut self.held), std::mem::take(&mut self.steps), self.stream.clone());
        Release::after(self.usage.context, self.usage.marks()).run(move |scope| {
            let _until_now = &needed;
            // SAFETY: both graphs are ours, and the replays have ended. Either is null if the build failed.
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
