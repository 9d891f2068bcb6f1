//! Modules: loaded code with values and bindings of its own, and the launches that use them.
//!
//! A write to a variable is a copy that is ordered with every use of the module on any stream. That is
//! what makes a launch see the values it was enqueued with. Where only the host writes the variable, the copy is
//! [gathered] with others, and made by the module's next use.

mod arguments;
mod builtin;
mod cache;
mod code;
mod cooperative;
mod gathered;
mod launch;
mod link;
mod quick;
mod quick_set;
mod runs;
mod settings;
mod shape;
mod twins;
mod variables;
mod writes;

use std::path::PathBuf;
use std::ptr;
use std::sync::Arc;

use mooring_compiler::{Compilation, Image, Request};
use once_cell::sync::Lazy;
use parking_lot::{RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use arguments::{Argument, Arguments, Packed};
pub use builtin::Tools;
pub use launch::Kernel;
pub use quick::{KeptLaunch, QuickLaunch};
pub use quick_set::{KeptBinding, KeptWrite};
pub use shape::Shape;

use crate::runtime::base::background::{self, Line};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::base::gate;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::{Lineage, Scope};
use crate::runtime::memory::account::{Charge, Purpose};
use crate::runtime::memory::trim::take_stream;
use crate::runtime::order::{Mark, Stream, Tracked, Usage};
use code::Code;
use gathered::Gathered;
use link::Changes;
use settings::Settings;
use twins::Twins;

/// More compiles at once than there are cores would only take more memory. A few must fit beside a long one.
static COMPILES: Lazy<Line> =
    Lazy::new(|| Line::new(std::thread::available_parallelism().map_or(1, usize::from).max(4)));

/// The files that a compile read. They are no part of the image, which the same source in any folder shares.
type SourceFiles = Arc<[PathBuf]>;

pub struct Module {
    pub lineage: &'static Lineage,
    pub image: Arc<Image>,
    pub source_files: SourceFiles,
    /// Launches share it while they enqueue, so that none sees half of a change.
    state: RwLock<State>,
    changes: Changes,
    _charge: Charge,
}

pub struct State {
    code: Arc<Code>,
    settings: Settings,
    /// Of `code`. Made by the first write.
    gathered: Option<Gathered>,
    /// The address of the stream that the last gathered change was set on.
    set_on: usize,
    twins: Twins,
    /// The one in which the variables were given the settings.
    generation: u64,
}

impl State {
    /// Visits what any launch of the module uses: its code and variables, and what is bound to them.
    #[inline(always)]
    pub fn each_use(&self, visit: &mut impl FnMut(&Usage) -> Result<()>) -> Result<()> {
        visit(self.code.usage())?;
        self.settings.each_bound(&self.code, visit)
    }

    /// Visits what is bound so that a launch can write to it.
    pub fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.settings.bound().filter(|bound| bound.1).for_each(|bound| visit(bound.0));
    }

    #[inline(always)]
    fn is_current(&self, scope: &Scope) -> bool {
        ptr::eq(self.code.usage().context, scope.context) && self.generation == scope.generation()
    }

    #[inline(always)]
    fn is_sent(&self) -> bool {
        self.gathered.as_ref().is_none_or(Gathered::is_sent)
    }

    /// Whether all that a launch uses has a shared use at `mark` noted already.
    #[inline(always)]
    fn is_noted(&self, mark: Mark) -> bool {
        self.code.usage().has_noted(mark)
            && self.settings.bound().all(|(usage, writes)| usage.has_noted_use(mark, writes))
    }
}

impl Module {
    pub fn compile(stream: &Stream, request: Request, wait: &mut Wait) -> Result<Self> {
        let read = wait.continuation.is_none().then(|| Compilation::read(&request).ok()).flatten();
        if let Some((image, files)) = read.and_then(|it| Some((it.remembered()?, it.files()))) {
            return acquire(stream, image, files.into(), wait).map(Self::new);
        }
        let lineage = stream.lineage;
        let loaded = COMPILES.run(wait, move |permit| {
            let (compilation, linker_runs) = (Compilation::read(&request)?, mooring_compiler::linker_runs());
            let files = SourceFiles::from(compilation.files());
            let compiled = compilation.run();
            drop(permit);
            // NVRTC and nvJitLink set parts of themselves up as a source first needs them.
            let has_linked = linker_runs <= 16 && mooring_compiler::linker_runs() > linker_runs;
            if mooring_compiler::statistics().compiles <= 16 || has_linked {
                gate::arm();
            }
            let image = compiled.map_err(|error| Error::from(error).with_source_files(files.clone()))?;
            let scope = lineage.enter()?;
            let stream = take_stream(&scope)?;
            let code =
                cache::take(stream.on(&scope), &image)?.map_or_else(|| Code::load(&scope, image), Ok)?;
            Ok((code, files))
        });
        loaded.map(Self::new)
    }

    /// Loads PTX, a cubin or a fatbin.
    pub fn load(stream: &Stream, bytes: &[u8], wait: &mut Wait) -> Result<Self> {
        let image = mooring_compiler::inspect(bytes, stream.lineage.device.target)?;
        acquire(stream, image, SourceFiles::default(), wait).map(Self::new)
    }

    fn new((code, source_files): (Arc<Code>, SourceFiles)) -> Self {
        let (lineage, image) = (code.usage().context.lineage, code.image.clone());
        let _charge = Charge::new(Purpose::Collectable, code.variable_bytes());
        Self {
            lineage,
            image,
            source_files,
            _charge,
            changes: Changes::default(),
            state: RwLock::new(State {
                generation: code.generation,
                code,
                settings: Settings::default(),
                gathered: None,
                set_on: 0,
                twins: Twins::default(),
            }),
        }
    }

    /// A second load, which starts with this one's settings.
    pub fn duplicate(&self, stream: &Stream, wait: &mut Wait) -> Result<Self> {
        let mut copy = Self::new(acquire(stream, self.image.clone(), self.source_files.clone(), wait)?);
        let state = copy.state.get_mut();
        state.settings = self.state.read().settings.clone();
        state.settings.apply(&self.lineage.enter()?, &state.code)?;
        Ok(copy)
    }

    /// The state in `scope`'s context. After a loss, the code is loaded again and given its settings.
    #[inline(always)]
    pub fn state(&self, scope: &Scope, wait: &mut Wait) -> Result<RwLockReadGuard<'_, State>> {
        let state = self.state.read();
        if state.is_current(scope) {
            return Ok(state);
        }
        drop(state);
        self.state_mut(scope, wait).map(RwLockWriteGuard::downgrade)
    }

    /// [`Self::state`] for work on `stream` that reads the variables, which are sent there first.
    #[inline(always)]
    pub fn state_for(
        &self,
        stream: &Stream,
        scope: &Scope,
        wait: &mut Wait,
    ) -> Result<RwLockReadGuard<'_, State>> {
        let state = self.state(scope, wait)?;
        if stream.is_recording() {
            state.twins.note_recording();
        } else if !state.is_sent() {
            drop(state);
            self.load_twins(scope, wait)?;
            let mut state = self.state_mut(scope, wait)?;
            return state.send(stream, scope).map(|()| RwLockWriteGuard::downgrade(state));
        }
        Ok(state)
    }

    fn state_mut(&self, scope: &Scope, wait: &mut Wait) -> Result<RwLockWriteGuard<'_, State>> {
        let is_current = |state: &State| ptr::eq(state.code.usage().context, scope.context);
        if let Some(mut state) = Some(self.state.write()).filter(|state| is_current(state)) {
            self.changes.add();
            if !state.is_current(scope) {
                // A new worker has loaded the code again by itself.
                let State { code, settings, gathered, twins, generation, .. } = &mut *state;
                twins.forget();
                settings.apply(scope, code)?;
                (*gathered, *generation) = (None, scope.generation());
            }
            return Ok(state);
        }
        let (context, image) = (scope.context, self.image.clone());
        let code = background::run(wait, move || Code::load(&context.enter()?, image))?;
        code.usage().check(scope)?;
        let mut state = self.state.write();
        self.changes.add();
        if !is_current(&state) {
            state.settings.apply(scope, &code)?;
            (state.code, state.gathered) = (code, None);
            state.twins.forget();
        }
        Ok(state)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        state.twins.release();
        cache::put(state.code.clone());
    }
}

/// Code with fresh variables: from the context's cache, or else loaded in the background, because a load waits
/// for every running kernel. The `files` go along, since a repeated call does not read them again.
fn acquire(
    stream: &Stream,
    image: Arc<Image>,
    files: SourceFiles,
    wait: &mut Wait,
) -> Result<(Arc<Code>, SourceFiles)> {
    let lineage = stream.lineage;
    if wait.continuation.is_none() {
        let scope = lineage.enter()?;
        if let Some(code) = cache::take(stream.on(&scope)?, &image)? {
            return Ok((code, files));
        }
    }
    background::run(wait, move || Ok((Code::load(&lineage.enter()?, image)?, files)))
}
