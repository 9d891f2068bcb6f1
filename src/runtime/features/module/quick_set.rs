//! Setting and binding for loops: with no driver call, no wait, and where nothing changes, no lock.
//!
//! Whatever is unusual or wrong gives `None`, with nothing done, and goes to [`Module::write`] or [`Module::bind`].

use std::borrow::Cow;
use std::sync::{Arc, Weak};

use super::gathered::MOST_BYTES;
use super::link::Link;
use super::settings::Binding;
use super::variables::{plain_view, Variable};
use super::writes::Origin;
use super::{Module, State};
use crate::runtime::base::element::Element;
use crate::runtime::base::gate;
use crate::runtime::features::resource::{Resource, View};
use crate::runtime::order::{Stream, Tracked};

/// A variable, and a byte in it.
type Place = (usize, usize);

/// A checked write, which can be made again with other bytes while its era lasts.
pub struct KeptWrite {
    link: Link,
    origin: Origin,
    place: Place,
    /// What the variable had there when the link last saw the module.
    value: Box<[u8]>,
}

/// A checked binding, which can be made again while its era lasts. It was in place when the link last saw the module.
pub struct KeptBinding {
    link: Link,
    origin: Origin,
    variable: usize,
    resource: Weak<dyn Resource>,
    view: View,
    word: u64,
    storage: Weak<dyn Tracked>,
}

impl KeptWrite {
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        self.value.len()
    }

    /// `value` has as many [bytes](Self::bytes) as the first.
    #[inline(always)]
    pub fn run(&mut self, value: &[u8]) -> Option<()> {
        if self.link.is_unchanged() && *self.value == *value {
            return Some(());
        }
        let module = self.link.module()?;
        let state = module.state.try_write();
        self.link.seen = state.and_then(|mut state| module.put(&mut state, self.origin, self.place, value));
        gate::let_go(module);
        self.link.seen.map(|_| self.value.copy_from_slice(value))
    }
}

impl KeptBinding {
    #[inline(always)]
    pub fn run(&mut self) -> Option<()> {
        if self.link.is_unchanged() {
            return Some(());
        }
        // This may release what was bound before.
        let _pass = gate::enter().ok()?;
        let (module, resource, storage) =
            (self.link.module()?, self.resource.upgrade()?, self.storage.upgrade()?);
        let Self { origin, variable, view, word, .. } = *self;
        let mut state = module.state.try_write()?;
        if !state.has_bound(variable, &resource, view) {
            storage.usage().check(state.code.usage().context).ok()?;
            state.gather(origin, variable, 0, &word.to_le_bytes())?;
            module.changes.add();
            state.settings.bind(Binding { variable, resource, view, word, storage });
        }
        self.link.seen = Some(module.changes.count());
        Some(())
    }
}

impl Module {
    /// [`Self::write`] for a value that can be gathered. It drops nothing. Given a reference to this module in `keep`, it
    /// gives the means to repeat a write that converts nothing.
    pub fn write_quickly(
        &self,
        stream: &Stream,
        name: &str,
        (element, first, data): (Element, usize, &[u8]),
        keep: Option<&Arc<Self>>,
    ) -> Option<Option<KeptWrite>> {
        let (origin, mut state) = (self.origin_if_gathering(stream)?, self.state.try_write()?);
        let (variable, offset, bytes) = state.check_write(name, element, first, data).ok()?;
        let place = (variable, offset);
        let seen = Some(self.put(&mut state, origin, place, &bytes)?);
        let keep = keep.filter(|_| matches!(bytes, Cow::Borrowed(_)) && data.len() <= MOST_BYTES);
        Some(keep.map(|module| KeptWrite {
            link: Link::new(module, seen),
            origin,
            place,
            value: data.into(),
        }))
    }

    /// Gathers a checked value, and gives the module's count of changes.
    #[inline(always)]
    fn put(&self, state: &mut State, origin: Origin, (variable, offset): Place, value: &[u8]) -> Option<u64> {
        if state.settings.is_bound(variable) {
            return None;
        }
        if state.gather(origin, variable, offset, value)? {
            self.changes.add_plainly();
            state.settings.set(variable, offset, value);
        }
        Some(self.changes.count())
    }

    /// If [`Self::bind`] would change nothing, passes the binding to `look`, with its origin. It drops nothing.
    #[inline(always)]
    fn if_bound<T>(
        &self,
        stream: &Stream,
        name: &str,
        (resource, view): (&Arc<dyn Resource>, Option<View>),
        look: impl FnOnce(&Binding, Origin) -> T,
    ) -> Option<T> {
        let (origin, state) = (self.origin_if_gathering(stream)?, self.state.try_read()?);
        let Variable { index, info, .. } = Variable::find(&state.code, name).ok()?;
        let view = view.unwrap_or_else(|| plain_view(&**resource)).as_taken_by(&info.ty);
        let binding = state.settings.binding(index).filter(|_| state.has_bound(index, resource, view))?;
        Some(look(binding, origin))
    }

    #[inline(always)]
    pub fn has_bound(&self, stream: &Stream, name: &str, target: (&Arc<dyn Resource>, Option<View>)) -> bool {
        self.if_bound(stream, name, target, |_, _| ()).is_some()
    }

    /// The means to repeat a binding that is in place. In a worker, each must look for damage.
    pub fn keep_binding(
        self: &Arc<Self>,
        stream: &Stream,
        name: &str,
        target: (&Arc<dyn Resource>, Option<View>),
    ) -> Option<KeptBinding> {
        let keep =
            |&Binding { variable, ref resource, view, word, ref storage }: &Binding, origin| KeptBinding {
                link: Link::new(self, Some(self.changes.count())),
                origin,
                variable,
                resource: Arc::downgrade(resource),
                view,
                word,
                storage: Arc::downgrade(storage),
            };
        self.lineage.worker.is_none().then(|| self.if_bound(stream, name, target, keep))?
    }

    #[inline(always)]
    fn origin_if_gathering(&self, stream: &Stream) -> Option<Origin> {
        (!stream.is_recording() && !self.lineage.device.fault.is_set()).then(|| Origin::of(stream))
    }
}
