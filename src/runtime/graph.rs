//! Graphs: work that is recorded once and replayed.
//!
//! Recording only collects closures. The driver's capture runs at the end, briefly, on a stream that nothing
//! else knows, so a slow or abandoned recording cannot disturb other threads.

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use mooring_driver::{code, sys};
use parking_lot::{Mutex, RwLockReadGuard};
use smallvec::SmallVec;

use super::context::{cuda, Scope};
use super::error::{Error, Kind, Result};
use super::instance::Instance;
use super::module::{Module, State};
use super::pinned::Pinned;
use super::release::Release;
use super::stream::Stream;
use super::timeline::Timeline;
use super::usage::{Access, Tracked, Usage, Uses};
use super::wait::Wait;
use super::{worker, Raw};

pub type Step = Box<dyn Fn(&'static Timeline) -> Result<()> + Send + Sync>;

/// What a graph keeps alive, each once.
#[derive(Default)]
pub struct Held {
    uses: Vec<(Arc<dyn Tracked>, Access)>,
    modules: Vec<Arc<Module>>,
    pinned: Vec<Arc<Pinned>>,
}

impl Held {
    pub fn add_module(&mut self, module: &Arc<Module>) {
        // In address order, which is the order in which replays lock them.
        if let Err(at) = self.modules.binary_search_by_key(&Arc::as_ptr(module), Arc::as_ptr) {
            self.modules.insert(at, module.clone());
        }
    }

    pub fn add_pinned(&mut self, pinned: &Arc<Pinned>) {
        if !self.pinned.iter().any(|other| Arc::ptr_eq(other, pinned)) {
            self.pinned.push(pinned.clone());
        }
    }

    fn add_use(&mut self, used: &Arc<dyn Tracked>, access: Access) {
        let address = |used: &Arc<dyn Tracked>| Arc::as_ptr(used).cast::<()>();
        match self.uses.binary_search_by_key(&address(used), |other| address(&other.0)) {
            Ok(at) if access == Access::Exclusive => self.uses[at].1 = access,
            Ok(_) => {}
            Err(at) => self.uses.insert(at, (used.clone(), access)),
        }
    }
}

/// The part of a stream that records. It is empty once the recording has ended.
pub struct Recorder(Mutex<Option<(Vec<Step>, Held)>>);

fn ended() -> Error {
    Error::argument("The recording has ended, and its stream takes no more work.")
}

impl Recorder {
    /// A stream that records.
    pub fn begin(instance: &Instance) -> Result<Stream> {
        let mut stream = Stream::new(&instance.slot.enter()?, Arc::default())?;
        stream.recorder = Some(Self(Mutex::new(Some(Default::default()))));
        Ok(stream)
    }

    /// Adds a step. `hold` adds what else a replay needs.
    pub fn record(
        &self,
        scope: &Scope,
        access: Access,
        uses: &[Arc<dyn Tracked>],
        step: Step,
        hold: impl FnOnce(&mut Held),
    ) -> Result<()> {
        uses.iter().try_for_each(|used| used.usage().check(scope))?;
        let mut recording = self.0.lock();
        let (steps, held) = recording.as_mut().ok_or_else(ended)?;
        steps.push(step);
        uses.iter().for_each(|used| held.add_use(used, access));
        hold(held);
        Ok(())
    }
}

pub struct Graph {
    executable: Raw<sys::CUgraphExec>,
    usage: Usage,
    held: Held,
    /// The captured work may use what the steps hold and what is attached to the stream, such as a
    /// workspace. So nothing else gets either until the last replay has ended.
    captured_with: Option<(Arc<Stream>, Vec<Step>)>,
}

impl Graph {
    /// Ends the recording on `stream`. A worker captures it, since a library may load code meanwhile.
    pub fn build(stream: Arc<Stream>, wait: &mut Wait) -> Result<Self> {
        worker::run(wait, move || {
            let recorder =
                stream.recorder.as_ref().ok_or_else(|| Error::argument("The stream is not recording."))?;
            let (steps, held) = recorder.0.lock().take().ok_or_else(ended)?;
            let scope = stream.slot.enter()?;
            let executable = capture(&scope, stream.timeline(&scope)?, &steps)?;
            Ok(Self {
                executable,
                usage: Usage::new(scope.context),
                held,
                captured_with: Some((stream, steps)),
            })
        })
    }

    pub fn launch(&self, stream: &Stream, wait: &mut Wait) -> Result<()> {
        let scope = stream.slot.enter()?;
        let timeline = stream.live(&scope, "A graph's replay")?;
        self.usage.check(&scope)?;
        let _admissions =
            self.held.pinned.iter().map(|pinned| pinned.admit(wait)).collect::<Result<Vec<_>>>()?;
        // A replay sees the modules' current constants and bindings, like a launch.
        let modules = self.held.modules.iter().map(|module| module.state(&scope, wait));
        let modules = modules.collect::<Result<SmallVec<[_; 4]>>>()?;
        // SAFETY: the graph is live in this context.
        let enqueue = |raw| unsafe { cuda!(scope, cuGraphLaunch(self.executable.0, raw)) };
        timeline.recent.push_graph();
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

fn capture(scope: &Scope, timeline: &'static Timeline, steps: &[Step]) -> Result<Raw<sys::CUgraphExec>> {
    const MOST_ATTEMPTS: u32 = 8;
    // With nothing unfinished on the timeline, no other thread records a fence into the capture.
    Wait::unbounded().until(|| Ok(timeline.latest().poll()?.then_some(())))?;
    for attempt in 0..MOST_ATTEMPTS {
        if let Some(executable) = try_capture(scope, timeline, steps)? {
            return Ok(executable);
        }
        std::thread::sleep(Duration::from_micros(250 << attempt));
    }
    let message = format!(
        "The graph could not be built: other code in this process synchronised the whole device during each of \
         {MOST_ATTEMPTS} attempts. Record it while that code is idle, or use a private context."
    );
    Err(Error::new(Kind::Cuda, message))
}

/// `None` if the capture was invalidated, as a device-wide synchronisation on any thread does.
fn try_capture(
    scope: &Scope,
    timeline: &'static Timeline,
    steps: &[Step],
) -> Result<Option<Raw<sys::CUgraphExec>>> {
    let (mut graph, mut executable) = (null_mut(), null_mut());
    let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the stream is live and private, and the outputs are valid.
    unsafe {
        let no_stalling_release = scope.captures.read();
        cuda!(scope, cuStreamBeginCapture_v2(timeline.raw(), mode))?;
        let stepped = steps.iter().try_for_each(|step| step(timeline));
        let mut end = || match (scope.driver.cuStreamEndCapture)(timeline.raw(), &mut graph) {
            code::CAPTURE_INVALIDATED => Ok(false),
            result => scope.check(result, "cuStreamEndCapture").map(|()| true),
        };
        // A stream that is left capturing would swallow its next holder's work.
        let is_valid = end().or_else(|error| end().map_err(|_| error))?;
        drop(no_stalling_release);
        if !is_valid {
            return Ok(None);
        }
        let built =
            stepped.and_then(|()| cuda!(scope, cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
        let graph = Raw(graph);
        Release::now(scope.context).run(move |scope| cuda!(scope, cuGraphDestroy(graph.get())));
        built.map(|()| Some(Raw(executable)))
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let (executable, captured_with) = (self.executable, self.captured_with.take());
        Release::after(self.usage.context, self.usage.marks()).run(move |scope| {
            let _until_now = &captured_with;
            // SAFETY: the graph is ours, and its replays have ended.
            unsafe { cuda!(scope, cuGraphExecDestroy(executable.get())) }
        });
    }
}
