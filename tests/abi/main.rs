//! The C ABI as a C caller meets it, on the emulator.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes locals, or a null that the ABI must refuse"
)]

mod dlpack;
mod misuse;
#[cfg(target_os = "linux")]
mod signals;
mod strided;
mod structs;

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use mooring::ffi::buffer::{mooring_buffer_allocate, mooring_buffer_read, mooring_buffer_write};
use mooring::ffi::device::MOORING_DEVICE_EMULATOR;
use mooring::ffi::element::{MooringElement, MooringScalar};
use mooring::ffi::instance::mooring_instance_open;
use mooring::ffi::status::{mooring_last_error, MooringStatus};
use mooring::ffi::MooringId;
use parking_lot::{Mutex, MutexGuard};

const FLOAT: MooringElement = MooringElement { scalar: MooringScalar::F32 as u16, lanes: 1, size: 4 };
const OWN_STREAM: MooringId = MooringId(0);

fn last_error() -> String {
    let mut message = null();
    unsafe {
        mooring_last_error(&mut message);
        CStr::from_ptr(message.cast()).to_string_lossy().into_owned()
    }
}

#[track_caller]
fn ok(status: MooringStatus) {
    assert_eq!(status, MooringStatus::Ok, "{}", last_error());
}

#[track_caller]
fn refused(status: MooringStatus, expected: MooringStatus, mentions: &str) {
    let message = last_error();
    assert_eq!(status, expected, "{message}");
    assert!(message.contains(mentions), "{message:?} does not mention {mentions:?}");
}

#[track_caller]
fn make(call: impl FnOnce(*mut u64) -> MooringStatus) -> MooringId {
    let mut id = 0;
    ok(call(&mut id));
    MooringId(id)
}

/// DLPack's collection is process-wide, and so are a device's holds.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock()
}

fn command(ordinal: usize, command: &str) {
    mooring_emulator::Device::get(ordinal).unwrap().command(command).unwrap();
}

fn open(ordinal: u32) -> MooringId {
    make(|out| unsafe { mooring_instance_open(MOORING_DEVICE_EMULATOR + ordinal, null(), out) })
}

fn allocate(gpu: MooringId, element: MooringElement, length: usize) -> MooringId {
    make(|out| unsafe {
        mooring_buffer_allocate(gpu, element, length as u64, 0, OWN_STREAM, out, null_mut())
    })
}

fn upload(gpu: MooringId, values: &[f32]) -> MooringId {
    let (buffer, bytes) = (allocate(gpu, FLOAT, values.len()), size_of_val(values) as u64);
    ok(unsafe { mooring_buffer_write(buffer, 0, values.as_ptr().cast(), bytes, OWN_STREAM, null_mut()) });
    buffer
}

fn read<const N: usize>(buffer: MooringId) -> [f32; N] {
    let mut values = [f32::NAN; N];
    ok(unsafe {
        mooring_buffer_read(buffer, 0, values.as_mut_ptr().cast(), 4 * N as u64, OWN_STREAM, null_mut())
    });
    values
}
