//! Ids: the only way that callers name objects, and the record of which instance owns what.
//!
//! A lookup clones an `Arc` and unlocks. Objects are never dropped, and the driver is never called, under
//! the table's lock.

mod edits;

use std::any::Any;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::{RwLock, RwLockReadGuard};
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

pub use self::edits::{insert, insert_cast, insert_instance, insert_resource, insert_view, remove};
pub use super::id::MooringId;
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::features::instance::Instance;
use crate::runtime::features::resource::Resource;
use crate::runtime::memory::Keeper;
use crate::runtime::order::Stream;

/// A type that an id can name.
pub trait Object: Any + Send + Sync {
    /// With its article, for messages.
    const NOUN: &'static str;
    /// Whether diagnostics count it as a resource: true for what a user can dispose.
    const COUNTED: bool = true;
}

/// The instance that owns an id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstanceKey(DefaultKey);

impl InstanceKey {
    /// For what outlives every instance.
    pub fn none() -> Self {
        Self(DefaultKey::null())
    }
}

enum Held {
    Resource(Arc<dyn Resource>),
    Other(Arc<dyn Any + Send + Sync>),
}

struct Entry {
    held: Held,
    /// Ends with the id, whatever still holds the object.
    _scope: Option<Keeper>,
    noun: &'static str,
    counted: bool,
    /// An instance owns itself.
    owner: InstanceKey,
    /// An instance and what it owns form a ring.
    previous: DefaultKey,
    next: DefaultKey,
}

pub struct Table {
    entries: SlotMap<DefaultKey, Entry>,
    /// Makes another copy of the library's ids unknown here. It spares the bit that no id has clear.
    salt: u64,
}

static TABLE: Lazy<RwLock<Table>> = Lazy::new(|| {
    let salt = RandomState::new().hash_one(&raw const TABLE) & !(1 << 32);
    RwLock::new(Table { entries: SlotMap::new(), salt })
});

/// The table, for several lookups under one lock.
#[inline]
pub fn read() -> RwLockReadGuard<'static, Table> {
    TABLE.read()
}

#[cold]
fn unknown(id: MooringId, name: &str) -> Error {
    match id.0 {
        0 => Error::argument(format!("{name} is 0, which is not an id.")),
        _ => Error::new(
            Kind::Disposed,
            format!("{name} has been disposed or unloaded, or its instance is closed, or it never existed."),
        ),
    }
}

impl Table {
    #[inline]
    fn key(&self, id: MooringId) -> DefaultKey {
        // slotmap would set the bit itself, and so give each object a second id.
        if id.0 & 1 << 32 == 0 {
            return DefaultKey::null();
        }
        KeyData::from_ffi(id.0 ^ self.salt).into()
    }

    #[inline]
    fn entry(&self, id: MooringId, name: &str) -> Result<&Entry> {
        self.entries.get(self.key(id)).ok_or_else(|| unknown(id, name))
    }

    #[inline]
    fn owned_entry(&self, owner: InstanceKey, id: MooringId, name: &str) -> Result<&Entry> {
        let entry = self.entry(id, name)?;
        require!(entry.owner == owner, "{name} belongs to another instance, perhaps on another device. One operation cannot mix instances.");
        Ok(entry)
    }

    /// The object that `id` names, and its owner. `name` is the argument's, for messages.
    #[inline]
    pub fn get<T: Object>(&self, id: MooringId, name: &str) -> Result<(Arc<T>, InstanceKey)> {
        let entry = self.entry(id, name)?;
        Ok((entry.object(name)?, entry.owner))
    }

    /// [`Self::get`] without the cost of a reference count.
    #[inline]
    pub fn look<T: Object>(&self, id: MooringId, name: &str) -> Result<(&T, InstanceKey)> {
        let entry = self.entry(id, name)?;
        Ok((entry.peek().ok_or_else(|| entry.mismatch(name, T::NOUN))?, entry.owner))
    }

    /// An object that must belong to `owner`.
    #[inline]
    pub fn owned<T: Object>(&self, owner: InstanceKey, id: MooringId, name: &str) -> Result<Arc<T>> {
        self.owned_entry(owner, id, name)?.object(name)
    }

    /// A buffer or texture that must belong to `owner`.
    #[inline]
    pub fn resource(&self, id: MooringId, name: &str) -> Result<&Arc<dyn Resource>> {
        self.entry(id, name)?.resource(name)
    }

    #[inline(always)]
    pub fn owned_resource(
        &self,
        owner: InstanceKey,
        id: MooringId,
        name: &str,
    ) -> Result<&Arc<dyn Resource>> {
        self.owned_entry(owner, id, name)?.resource(name)
    }

    pub fn instance(&self, owner: InstanceKey) -> Result<Arc<Instance>> {
        self.entries.get(owner.0).ok_or_else(closed)?.object("instance")
    }

    /// One of `owner`'s streams, or for 0 its own.
    #[inline]
    pub fn stream(&self, owner: InstanceKey, id: MooringId) -> Result<Arc<Stream>> {
        if id.0 != 0 {
            return self.owned(owner, id, "stream");
        }
        self.own_stream(owner).cloned().ok_or_else(closed)
    }

    /// An object and its owner, without the cost of a reference count or of an explanation.
    #[inline(always)]
    pub fn peek<T: Object>(&self, id: MooringId) -> Option<(&T, InstanceKey)> {
        let entry = self.entries.get(self.key(id))?;
        Some((entry.peek()?, entry.owner))
    }

    /// [`Self::stream`], in the manner of [`Self::peek`].
    #[inline(always)]
    pub fn peek_stream(&self, owner: InstanceKey, id: MooringId) -> Option<&Stream> {
        match id.0 {
            0 => self.own_stream(owner).map(|stream| &**stream),
            _ => self.peek(id).filter(|found| found.1 == owner).map(|found| found.0),
        }
    }

    #[inline(always)]
    fn own_stream(&self, owner: InstanceKey) -> Option<&Arc<Stream>> {
        Some(&self.entries.get(owner.0)?.peek::<Instance>()?.stream)
    }

    /// Each `T` that has an id of `owner`'s.
    pub fn all_owned<T: Object>(&self, owner: InstanceKey) -> Vec<Arc<T>> {
        let next = |entry: &&Entry| (entry.next != owner.0).then(|| &self.entries[entry.next]);
        let ring = std::iter::successors(self.entries.get(owner.0), next);
        ring.filter(|entry| entry.peek::<T>().is_some()).filter_map(|entry| entry.object("").ok()).collect()
    }
}

fn closed() -> Error {
    Error::new(Kind::Disposed, "The instance is closed.")
}

impl Entry {
    #[inline(always)]
    fn peek<T: Object>(&self) -> Option<&T> {
        match &self.held {
            Held::Resource(resource) => (&**resource as &dyn Any).downcast_ref(),
            Held::Other(object) => object.downcast_ref(),
        }
    }

    #[inline]
    fn object<T: Object>(&self, name: &str) -> Result<Arc<T>> {
        let object: Arc<dyn Any + Send + Sync> = match &self.held {
            Held::Resource(resource) => resource.clone(),
            Held::Other(object) => object.clone(),
        };
        object.downcast().map_err(|_| self.mismatch(name, T::NOUN))
    }

    #[inline]
    fn resource(&self, name: &str) -> Result<&Arc<dyn Resource>> {
        match &self.held {
            Held::Resource(resource) => Ok(resource),
            Held::Other(_) => Err(self.mismatch(name, "a buffer or a texture")),
        }
    }

    #[cold]
    fn mismatch(&self, name: &str, expected: &str) -> Error {
        Error::argument(format!("{name} must be {expected}, but is {}.", self.noun))
    }
}

/// [`Table::get`], and the stream for an operation on the object.
#[inline]
pub fn with_stream<T: Object>(
    id: MooringId,
    name: &str,
    stream: MooringId,
) -> Result<(Arc<T>, Arc<Stream>, InstanceKey)> {
    let table = read();
    let (object, owner) = table.get(id, name)?;
    Ok((object, table.stream(owner, stream)?, owner))
}

pub fn get<T: Object>(id: MooringId, name: &str) -> Result<(Arc<T>, InstanceKey)> {
    read().get(id, name)
}

/// What the live ids amount to.
#[derive(Default)]
pub struct Census {
    pub instances: usize,
    pub resources: usize,
}

pub fn census() -> Census {
    let mut census = Census::default();
    for (key, entry) in &read().entries {
        census.instances += usize::from(entry.owner == InstanceKey(key));
        census.resources += usize::from(entry.counted);
    }
    census
}
