//! How a device, a context or a timeline holds the state of the floors above it, without naming them.

use std::any::{Any, TypeId};
use std::ptr;
use std::sync::OnceLock;

/// Something that lasts as long as its host does, such as a pool.
pub trait Attachment: Any + Send + Sync {
    /// Gives up whatever it keeps idle.
    fn clear(&self) {}

    /// The host's context, or for a device one of its contexts, has been lost.
    fn context_lost(&self) {
        self.clear();
    }

    /// The process of the host's worker has ended. Nobody is inside it, and the next has not begun.
    fn worker_ended(&self, _session: &mooring_worker::Session) {}

    /// The kernels that a fault report should name, the likeliest first.
    fn suspects(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// At most one value of each type. The list only grows, so it is read without a lock.
#[derive(Default)]
pub struct Attachments(OnceLock<Box<Node>>);

struct Node {
    /// Of `value`. Asking `value` itself would take a call for each node on the way.
    id: TypeId,
    value: Box<dyn Attachment>,
    rest: Attachments,
}

impl Attachments {
    /// The `T`, which is made on first use.
    #[inline]
    pub fn get<T: Attachment + Default>(&self) -> &T {
        let mut list = self;
        loop {
            let new = || {
                Box::new(Node { id: TypeId::of::<T>(), value: Box::<T>::default(), rest: Self::default() })
            };
            let node = list.0.get_or_init(new);
            if node.id == TypeId::of::<T>() {
                // SAFETY: the value is a `T`.
                return unsafe { &*ptr::from_ref(&*node.value).cast() };
            }
            list = &node.rest;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Attachment> {
        std::iter::successors(self.0.get(), |node| node.rest.0.get()).map(|node| &*node.value)
    }

    pub fn clear(&self) {
        self.iter().for_each(Attachment::clear);
    }
}
