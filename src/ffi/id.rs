//! The name that callers have for an object.

use interoptopus::ffi_type;

/// Names an object. A stale, doubled or foreign id is an error, never another object.
#[ffi_type]
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MooringId(pub u64);
