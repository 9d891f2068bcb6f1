//! Further loads of a module, so that a new value need not wait for another stream's launches.
//!
//! If only the host writes a module's variables, any load that has been given the settings is as good as another. So a
//! change goes to a load that no other stream is using, and that one becomes the module's code.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Arc;

use mooring_compiler::Image;

use super::code::Code;
use super::gathered::Gathered;
use super::writes::{gathered_for, is_only_for_the_host};
use super::{cache, Module, State};
use crate::runtime::base::background;
use crate::runtime::base::error::Result;
use crate::runtime::base::wait::Wait;
use crate::runtime::device::Scope;
use crate::runtime::order::{backlog, poll_all, Access, Marks, OnStream, Tracked};

const MOST_TWINS: usize = 7;

#[derive(Default)]
pub(super) struct Twins {
    others: Vec<(Arc<Code>, Option<Gathered>)>,
    /// How many more would have helped.
    wanted: usize,
    /// A graph has one load's kernels, which must therefore stay the module's.
    is_recorded: AtomicBool,
}

impl Twins {
    pub fn note_recording(&self) {
        self.is_recorded.store(true, Relaxed);
    }

    /// After their context or their worker's process has gone.
    pub fn forget(&mut self) {
        self.others.clear();
    }

    /// Leaves the loads to whoever needs one next.
    pub fn release(&mut self) {
        self.others.drain(..).for_each(|(code, _)| cache::put(code));
    }
}

/// The unfinished uses of a load on other streams.
fn rivals(on: OnStream, code: &Code) -> Marks {
    code.usage().marks().into_iter().filter(|mark| !mark.is_on(on.timeline)).collect()
}

/// Whether all of `marks` have ended. To a checking emulator, an answer would order work that the user has not.
fn have_ended(scope: &Scope, marks: &Marks) -> Result<bool> {
    Ok(marks.is_empty() || (scope.checker().is_none() && poll_all(scope, marks)?))
}

impl State {
    fn may_have_twins(&self) -> bool {
        let image = &self.code.image;
        image.takes_no_addresses
            && !self.twins.is_recorded.load(Relaxed)
            && self.code.reset_bytes().is_some()
            && image.variables.iter().all(|variable| variable.folded || is_only_for_the_host(variable))
    }

    /// The module's code, for an exclusive use that must follow the launches of every load.
    pub(super) fn code_after_twins(&self) -> Arc<Code> {
        let elsewhere = self.twins.others.iter().flat_map(|twin| twin.0.usage().marks());
        elsewhere.for_each(|mark| self.code.usage().note(mark, Access::Shared));
        self.code.clone()
    }

    /// Before a write: changes over to a load that no other stream is using, if there is a need and one is at hand.
    pub(super) fn step_aside(&mut self, on: OnStream) -> Result<()> {
        let contending = rivals(on, &self.code);
        if contending.is_empty() || !self.may_have_twins() {
            return Ok(());
        }
        let Twins { others, wanted, .. } = &mut self.twins;
        let mut free = others.iter().position(|twin| rivals(on, &twin.0).is_empty());
        if free.is_none() && have_ended(on.scope, &contending)? {
            return Ok(());
        }
        for (at, twin) in others.iter().enumerate() {
            if free.is_none() && have_ended(on.scope, &rivals(on, &twin.0))? {
                free = Some(at);
            }
        }
        if free.is_none() && others.len() < MOST_TWINS {
            match cache::take_idle(on, &self.code.image)? {
                Some(code) => (free, _) = (Some(others.len()), others.push((code, None))),
                None => *wanted = contending.len().clamp(*wanted, MOST_TWINS).min(MOST_TWINS - others.len()),
            }
        }
        let Some((code, gathered)) = free.map(|at| &mut others[at]) else { return Ok(()) };
        std::mem::swap(&mut self.code, code);
        std::mem::swap(&mut self.gathered, gathered);
        let gathered = self.gathered.get_or_insert_with(|| gathered_for(&self.code));
        self.settings.each_value(|variable, offset, value| {
            gathered.change(
                gathered.place(variable, offset, value.len()).expect("only the host writes it"),
                value,
            )
        });
        Ok(())
    }
}

/// A new load is busy until its initial values are saved, and a busy one is not taken as a twin.
fn load_idle(scope: &Scope, image: Arc<Image>) -> Result<Arc<Code>> {
    let code = Code::load(scope, image)?;
    let saving = code.usage().marks();
    Wait::unbounded().deadline().holds(|| poll_all(scope, &saving)).map(|_| code)
}

/// What the job of [`Module::load_twins`] gives.
struct Loaded;

impl Module {
    /// Puts the twins that are wanted into the cache. A load waits for every running kernel, so this goes on
    /// only while the context is idle.
    pub(super) fn load_twins(&self, scope: &Scope, wait: &mut Wait) -> Result<()> {
        let mut count = 0;
        if !background::is_running::<Loaded>(wait) {
            if self.state.read().twins.wanted == 0 || !have_ended(scope, &backlog(scope))? {
                return Ok(());
            }
            count = std::mem::take(&mut self.state.write().twins.wanted);
        }
        let (context, image) = (scope.context, self.image.clone());
        let load = move || {
            // The module works without them, so a failure is not the launch's.
            if let Ok(Some(scope)) = context.enter_unless_starting() {
                (0..count)
                    .take_while(|_| have_ended(&scope, &backlog(&scope)).unwrap_or(false))
                    .map_while(|_| load_idle(&scope, image.clone()).ok())
                    .for_each(cache::put);
            }
            Ok(Loaded)
        };
        background::run(wait, load).map(drop)
    }
}
