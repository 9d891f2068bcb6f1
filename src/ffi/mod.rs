//! The C ABI: thin exports over the runtime, one file for each family.
//!
//! # Conventions
//! - Every export but `mooring_abi_version` returns a `MooringStatus`, and writes its outputs only on
//!   success. `mooring_last_error` describes this thread's last failure.
//! - Objects are 64-bit ids. Zero is never one; as a stream it means the instance's own.
//! - Text is UTF-8 and ends in a NUL. Text that a call gives out lasts until the thread's next such call.
//! - A struct that begins with `size` may grow. The caller sets `size`, and zeroes what it does not use.
//! - A call that may wait takes a `MooringWait`, or null to wait until it is done.
//!
//! # Safety
//! A pointer may be null, which is an error. Otherwise it must be valid for its stated size during the call.

#![allow(clippy::missing_safety_doc, reason = "stated once, above")]
#![allow(clippy::too_many_arguments, reason = "C has no other way")]

pub mod blas;
pub mod buffer;
pub mod damage;
pub mod device;
pub mod diagnostics;
pub mod dlpack;
pub mod element;
pub mod emulator;
pub mod external;
pub mod fft;
pub mod finding;
mod generator;
pub mod graph;
pub mod graphics;
mod guard;
mod id;
pub mod instance;
pub mod interop;
pub mod kept;
pub mod kernel;
pub mod launch;
pub mod layout;
pub mod library;
mod marshal;
pub mod module;
pub mod operation;
pub mod package;
pub mod pinned;
mod repeated_call;
mod repeated_launch;
mod repeated_set;
mod repeats;
pub mod solver;
pub mod status;
pub mod stream;
pub mod strided;
mod table;
mod testing;
pub mod texel;
pub mod texture;
pub mod timer;
pub mod variable;
mod worker;

use interoptopus::{constant, extra_type, function, Inventory, InventoryBuilder};

pub use id::MooringId;

/// Registers a file's exports for the C and Python bindings.
macro_rules! exports {
    ($(functions: $($function:ident),+;)? $(constants: $($constant:ident),+;)? $(types: $($ty:ident),+;)?) => {
        pub(in crate::ffi) fn register(inventory: interoptopus::InventoryBuilder) -> interoptopus::InventoryBuilder {
            inventory
                $($(.register(crate::ffi::function!($function)))+)?
                $($(.register(crate::ffi::constant!($constant)))+)?
                $($(.register(crate::ffi::extra_type!($ty)))+)?
        }
    };
}

use exports;

/// Everything in the public C ABI.
pub fn inventory() -> Inventory {
    let families = [
        library::register,
        diagnostics::register,
        status::register,
        element::register,
        layout::register,
        operation::register,
        device::register,
        instance::register,
        stream::register,
        buffer::register,
        pinned::register,
        texture::register,
        texel::register,
        strided::register,
        module::register,
        package::register,
        variable::register,
        kernel::register,
        launch::register,
        blas::register,
        fft::register,
        solver::register,
        graph::register,
        timer::register,
        kept::register,
        interop::register,
        dlpack::register,
        graphics::register,
        external::register,
        damage::register,
        emulator::register,
        finding::register,
    ];
    families.into_iter().fold(InventoryBuilder::new(), |inventory, register| register(inventory)).inventory()
}
