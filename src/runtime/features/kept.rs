//! Resources that a device keeps under a name, past their instance and their domain.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::runtime::base::element::Element;
use crate::runtime::base::error::{require, Result};
use crate::runtime::device::context::Scope;
use crate::runtime::features::resource::{Resource, ResourceKind};

#[derive(Clone)]
pub struct Kept {
    pub version: String,
    pub resource: Arc<dyn Resource>,
}

/// By name, and by whether the context is the private one: memory belongs to one context.
#[derive(Default)]
pub struct Store(Mutex<BTreeMap<(String, bool), Kept>>);

/// What a caller expects under a name.
pub struct Wanted<'a> {
    pub name: &'a str,
    pub version: &'a str,
    pub kind: ResourceKind,
    pub element: Element,
}

impl Wanted<'_> {
    fn key(&self, scope: &Scope) -> (String, bool) {
        (self.name.to_owned(), scope.lineage.private)
    }

    /// The resource of `kept`, if it is this version and still there.
    fn current(&self, kept: Option<&Kept>) -> Result<Option<Arc<dyn Resource>>> {
        let Some(Kept { resource, .. }) =
            kept.filter(|kept| kept.version == self.version && !kept.resource.is_lost())
        else {
            return Ok(None);
        };
        require!(
            (resource.kind(), resource.element()) == (self.kind, self.element),
            "\"{}\" is kept as a {} of {}, but a {} of {} was asked for. Give it a new version, or forget it first.",
            self.name,
            resource.kind(),
            resource.element(),
            self.kind,
            self.element
        );
        Ok(Some(resource.clone()))
    }
}

impl Store {
    pub fn find(&self, scope: &Scope, wanted: &Wanted) -> Result<Option<Arc<dyn Resource>>> {
        wanted.current(self.0.lock().get(&wanted.key(scope)))
    }

    /// Keeps `resource`, unless a racing caller has kept this version first. Gives the winner.
    pub fn keep(
        &self,
        scope: &Scope,
        name: &str,
        version: &str,
        resource: Arc<dyn Resource>,
    ) -> Result<Arc<dyn Resource>> {
        let wanted = Wanted { name, version, kind: resource.kind(), element: resource.element() };
        let mut entries = self.0.lock();
        if let Some(winner) = wanted.current(entries.get(&wanted.key(scope)))? {
            return Ok(winner);
        }
        entries.insert(wanted.key(scope), Kept { version: version.to_owned(), resource: resource.clone() });
        Ok(resource)
    }

    /// Whether there was anything under `name`. Handles to it stay valid.
    pub fn forget(&self, name: &str) -> bool {
        let mut entries = self.0.lock();
        [false, true].map(|private| entries.remove(&(name.to_owned(), private)).is_some()).contains(&true)
    }

    pub fn forget_lost(&self) {
        // A resource may lock itself to answer, so it is asked outside the store's lock.
        let entries = self.0.lock().clone();
        let lost: Vec<_> =
            entries.into_values().map(|kept| kept.resource).filter(|resource| resource.is_lost()).collect();
        self.0.lock().retain(|_, kept| !lost.iter().any(|resource| Arc::ptr_eq(resource, &kept.resource)));
    }

    /// The device memory of the resources that nothing but this holds.
    pub fn unused_bytes(&self) -> usize {
        let mut names = HashMap::<_, (usize, _)>::new();
        let entries = self.0.lock();
        for Kept { resource, .. } in entries.values() {
            names.entry(Arc::as_ptr(resource).cast::<()>()).or_insert((0, resource)).0 += 1;
        }
        let unused = names.values().filter(|(count, resource)| Arc::strong_count(resource) == *count);
        unused.map(|(_, resource)| resource.device_bytes()).sum()
    }

    pub fn list(&self) -> Vec<(String, Kept)> {
        self.0.lock().iter().map(|((name, _), kept)| (name.clone(), kept.clone())).collect()
    }
}
