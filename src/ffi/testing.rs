//! What Mooring's own test suite needs. These exports are in no header or binding, and may change.

#[cfg(debug_assertions)]
mod heap;

use std::ffi::c_void;

use super::guard::guard;
use super::marshal::{array_mut, text, CChar, Out};
use super::status::MooringStatus;
use crate::runtime::base::error::{require, Error};
use crate::runtime::device::backend;

/// Gives an emulated device a command. Its answer, or what is wrong with it, is cut to fit `answer`.
#[no_mangle]
pub unsafe extern "C" fn mooring_testing_command(
    ordinal: u32,
    command: *const CChar,
    answer: *mut u8,
    capacity: u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (command, answer) =
            unsafe { (text(command, "command")?, array_mut(answer, capacity, "answer")?) };
        require!(capacity > 0, "answer has no room for a NUL.");
        let result = backend::command_emulator(ordinal as usize, command);
        let (Ok(reply) | Err(reply)) = &result;
        let length = reply.len().min(answer.len() - 1);
        answer[..length].copy_from_slice(&reply.as_bytes()[..length]);
        answer[length] = 0;
        result.map(drop).map_err(Error::argument)
    })
}

/// The address of a row of the driver's table or of cuBLAS's, the emulator's if `emulated` is non-zero, so
/// that a test can be another library in the process.
#[no_mangle]
pub unsafe extern "C" fn mooring_testing_entry(
    emulated: u32,
    name: *const CChar,
    entry: *mut *const c_void,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (name, out) = unsafe { (text(name, "name")?, Out::new(entry, "entry")?) };
        out.set(backend::table_row(emulated != 0, name)?)
    })
}
