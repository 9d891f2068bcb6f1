//! Giving ids out, and retiring them.

use std::sync::Arc;

use slotmap::{DefaultKey, Key};

use super::{closed, Entry, Held, InstanceKey, MooringId, Object, Table, TABLE};
use crate::runtime::base::era::Era;
use crate::runtime::base::error::Result;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::features::instance::Instance;
use crate::runtime::features::resource::{Resource, ResourceKind};
use crate::runtime::features::texture::Texture;
use crate::runtime::memory::Keeper;

/// Gives `object` an id. This fails if the owner was closed meanwhile.
pub fn insert<T: Object>(owner: InstanceKey, object: T) -> Result<u64> {
    add(Some(owner), Held::Other(Arc::new(object)), None, T::NOUN, T::COUNTED)
}

/// Gives a buffer or texture an id. One resource may have several.
pub fn insert_resource(owner: InstanceKey, resource: Arc<dyn Resource>) -> Result<u64> {
    insert_view(owner, resource, None)
}

/// [`insert_resource`] for a view that is valid only until `scope` is dropped, which its release does.
pub fn insert_view(owner: InstanceKey, view: Arc<dyn Resource>, scope: Option<Keeper>) -> Result<u64> {
    let noun = if view.kind() == ResourceKind::Buffer { Buffer::NOUN } else { Texture::NOUN };
    add(Some(owner), Held::Resource(view), scope, noun, true)
}

/// [`insert_resource`] for another view of a buffer, which diagnostics do not count again.
pub fn insert_cast(owner: InstanceKey, cast: Arc<Buffer>) -> Result<u64> {
    add(Some(owner), Held::Resource(cast), None, Buffer::NOUN, false)
}

pub fn insert_instance(instance: Instance) -> Result<u64> {
    add(None, Held::Other(Arc::new(instance)), None, Instance::NOUN, false)
}

fn add(
    owner: Option<InstanceKey>,
    held: Held,
    _scope: Option<Keeper>,
    noun: &'static str,
    counted: bool,
) -> Result<u64> {
    let mut table = TABLE.write();
    let ring = match owner.filter(|&owner| owner != InstanceKey::none()) {
        Some(InstanceKey(head)) => Some((head, table.entries.get(head).ok_or_else(closed)?.next)),
        None => None,
    };
    let key = table.entries.insert_with_key(|key| {
        let (previous, next) = ring.unwrap_or((key, key));
        Entry { held, _scope, noun, counted, owner: owner.unwrap_or(InstanceKey(key)), previous, next }
    });
    if let Some((previous, next)) = ring {
        table.entries[previous].next = key;
        table.entries[next].previous = key;
    }
    Ok(key.data().as_ffi() ^ table.salt)
}

/// Retires an id, and for an instance all that it owns.
pub fn remove(id: MooringId) -> Result<()> {
    let mut owned = Vec::new();
    let mut table = TABLE.write();
    let key = table.key(id);
    if table.entry(id, "id")?.owner == InstanceKey(key) {
        while let Some(child) = Some(table.entries[key].next).filter(|&next| next != key) {
            owned.extend(table.unlink(child));
        }
    }
    let entry = table.unlink(key);
    Era::end();
    drop(table);
    drop(owned);
    entry.as_ref().and_then(Entry::peek).inspect(|instance| Instance::close(instance));
    Ok(())
}

impl Table {
    fn unlink(&mut self, key: DefaultKey) -> Option<Entry> {
        let entry = self.entries.remove(key)?;
        if entry.next != key {
            self.entries[entry.previous].next = entry.next;
            self.entries[entry.next].previous = entry.previous;
        }
        Some(entry)
    }
}
