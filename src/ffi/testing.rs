//! What Mooring's own test suite needs. These exports are in no header or binding, and may change.

#[cfg(debug_assertions)]
mod heap;

use std::ffi::c_void;

use mooring_driver::search;
use mooring_emulator::Device;

use super::guard::guard;
use super::marshal::{array_mut, text, CChar, Out};
use super::status::MooringStatus;
use crate::runtime::error::{require, Error};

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
        let device =
            Device::get(ordinal as usize).ok_or_else(|| format!("there is no emulated device {ordinal}"));
        let result = device.and_then(|device| device.command(command));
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
        let found = match (emulated != 0, name.starts_with("cublas")) {
            (true, true) => mooring_emulator::blas().common.entry(name),
            (true, false) => mooring_emulator::driver().entry(name),
            (false, true) => mooring_driver::blas()?.common.entry(name),
            (false, false) => search::driver()?.entry(name),
        };
        out.set(found.ok_or_else(|| Error::argument(format!("No table has a row {name}.")))?)
    })
}
