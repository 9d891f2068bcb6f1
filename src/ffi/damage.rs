//! Damage: memory that a worker's lost work could write to. `memory` is a buffer, a texture or a pinned buffer.

use std::sync::Arc;

use interoptopus::ffi_function;
use mooring_compiler::Type;

use super::guard::guard;
use super::marshal::Out;
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::error::Result;
use crate::runtime::features::pinned::Pinned;
use crate::runtime::features::resource::View;
use crate::runtime::order::Tracked;

/// Looks at the memory's storage once any fault so far has been settled.
fn with_storage<T>(memory: MooringId, look: impl FnOnce(Arc<dyn Tracked>) -> T) -> Result<T> {
    let resource = table::read().resource(memory, "memory").cloned();
    let storage = match table::get::<Pinned>(memory, "memory") {
        Ok(pinned) => pinned.0.storage(),
        Err(_) => resource.clone()?.storage(),
    };
    let context = storage.usage().context;
    let settled = context.worker.and_then(|_| context.enter().ok());
    if let Some((resource, scope)) = resource.ok().zip(settled.as_ref()) {
        // A restorable texture mends itself when it is used.
        _ = resource.resolve(scope, View::Hidden, &Type::Unknown);
    }
    Ok(look(storage))
}

/// Gives 1 if using the memory fails until it is overwritten or accepted, and 0 otherwise.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_memory_is_damaged(memory: MooringId, is_damaged: *mut u32) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(is_damaged, "is_damaged") }?;
        out.set(with_storage(memory, |storage| storage.usage().check_intact().is_err().into())?)
    })
}

/// Makes damaged memory usable with whatever it holds.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_memory_accept_contents(memory: MooringId) -> MooringStatus {
    guard(|| with_storage(memory, |storage| storage.usage().accept()))
}

super::exports! {
    functions: mooring_memory_is_damaged, mooring_memory_accept_contents;
}
