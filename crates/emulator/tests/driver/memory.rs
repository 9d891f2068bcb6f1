use std::ptr::null_mut;

use mooring_driver::sys::{CUresult::*, *};
use mooring_emulator::Tally;

use crate::session::*;

#[test]
fn a_freed_address_comes_back_holding_garbage() {
    let _session = Session::open();
    let address = upload(&[0; 4]);
    ok!(cuMemFree_v2(address));
    assert_eq!(address, get!(cuMemAlloc_v2(4)));
    assert!(!read::<4>(address, null_mut()).contains(&0));
}

#[test]
fn an_overrun_and_a_double_free_are_refused_and_logged() {
    let session = Session::open();
    let (first, _second) = (upload(&[0; 512]), upload(&[0; 512]));
    assert_eq!(cu!(cuMemsetD8Async(first, 1, 513, null_mut())), CUDA_ERROR_INVALID_VALUE);
    assert_eq!(cu!(cuMemsetD8Async(first + 512, 1, 1, null_mut())), CUDA_ERROR_INVALID_VALUE);
    ok!(cuMemFree_v2(first));
    assert_eq!(cu!(cuMemFree_v2(first)), CUDA_ERROR_INVALID_VALUE);
    assert_eq!(session.device.take_misuses().0, 3);
    assert_eq!(session.device.ledger()["memory"], Tally { count: 1, bytes: 512 });
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux zeroes memory without committing it")]
fn a_buffer_past_four_gibibytes_can_be_zeroed_and_written_at_its_end() {
    let _session = Session::open();
    let bytes = (4 << 30) + 3;
    let address: CUdeviceptr = get!(cuMemAlloc_v2(bytes));
    ok!(cuMemsetD8Async(address + 1, 0, bytes - 1, null_mut()));
    ok!(cuMemsetD8Async(address + bytes as u64 - 1, 9, 1, null_mut()));
    assert_eq!(read(address + bytes as u64 - 3, null_mut()), [0, 0, 9]);
    assert_eq!(read(address + (1 << 20), null_mut()), [0]);
    assert_ne!(read(address, null_mut()), [0]);
}

#[test]
fn pageable_memory_is_read_during_the_call_and_registered_memory_later() {
    let session = Session::open();
    let (address, stream) = (upload(&[0, 0]), stream());
    let (pageable, registered) = (Box::into_raw(Box::new(1u8)), Box::into_raw(Box::new(1u8)));
    ok!(cuMemHostRegister_v2(registered.cast(), 1, 0));
    session.command("hold copy");
    ok!(cuMemcpyHtoDAsync_v2(address, pageable.cast(), 1, stream));
    ok!(cuMemcpyHtoDAsync_v2(address + 1, registered.cast(), 1, stream));
    session.until_waiting(1);
    // SAFETY: both are live, and the copies are held.
    unsafe { (*pageable, *registered) = (2, 2) };
    session.command("resume");
    assert_eq!(read(address, stream), [1, 2]);
    ok!(cuMemHostUnregister(registered.cast()));
    assert_eq!(cu!(cuMemHostUnregister(registered.cast())), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

#[test]
fn a_free_waits_for_work_on_an_unrelated_stream() {
    let session = Session::open();
    let (busy, idle, stream) = (upload(&[0]), upload(&[0]), stream());
    session.command("stall work: 200000 nth 1");
    ok!(cuMemsetD8Async(busy, 1, 1, stream));
    let event = record(stream);
    ok!(cuMemFree_v2(idle));
    ok!(cuEventQuery(event));
}

#[test]
fn a_peer_copy_crosses_devices() {
    let session = Session::open();
    let from = upload(&[3, 4]);
    let other = get!(cuCtxCreate_v2(0, 1));
    let to = upload(&[0, 0]);
    ok!(cuMemcpyPeerAsync(to, other, from, session.context, 2, null_mut()));
    assert_eq!(read(to, null_mut()), [3, 4]);
    let mut ordinal = -1;
    ok!(cuPointerGetAttribute(
        (&raw mut ordinal).cast(),
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        to
    ));
    assert_eq!(ordinal, 1);
    ok!(cuCtxDestroy_v2(other));
}
