use std::ptr::null_mut;

use mooring_driver::sys::{CUresult::*, *};

use crate::session::*;

fn id(context: CUcontext) -> u64 {
    let mut id = 0;
    ok!(cuCtxGetId(context, &mut id));
    id
}

fn is_active(device: CUdevice) -> bool {
    let mut active = 0;
    ok!(cuDevicePrimaryCtxGetState(device, &mut 0, &mut active));
    active == 1
}

#[test]
fn each_thread_has_its_own_stack() {
    let session = Session::open();
    let created: CUcontext = get!(cuCtxCreate_v2(0, session.ordinal));
    std::thread::spawn(|| assert_eq!(cu!(cuMemAlloc_v2(&mut 0, 4)), CUDA_ERROR_INVALID_CONTEXT))
        .join()
        .unwrap();
    assert_eq!(created, get!(cuCtxGetCurrent()));
    ok!(cuCtxDestroy_v2(created));
    assert_eq!(session.context, get!(cuCtxGetCurrent()));
}

#[test]
fn the_primary_context_lives_until_its_last_release() {
    let session = Session::open();
    assert_eq!(session.context, get!(cuDevicePrimaryCtxRetain(session.ordinal)));
    ok!(cuDevicePrimaryCtxRelease_v2(session.ordinal));
    assert!(is_active(session.ordinal));
    ok!(cuDevicePrimaryCtxRelease_v2(session.ordinal));
    assert!(!is_active(session.ordinal));
    assert_eq!(cu!(cuMemAlloc_v2(&mut 0, 4)), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    assert_eq!(cu!(cuDevicePrimaryCtxRelease_v2(session.ordinal)), CUDA_ERROR_INVALID_CONTEXT);
}

#[test]
fn a_new_primary_context_has_the_old_handle_and_addresses_but_a_new_id() {
    let session = Session::open();
    let (old_id, old_address, old_stream) = (id(session.context), upload(&[1]), stream());
    session.command("reset");
    assert!(session.device.ledger().is_empty());
    assert_eq!(session.context, get!(cuDevicePrimaryCtxRetain(session.ordinal)));
    assert_ne!(id(session.context), old_id);
    assert_eq!(upload(&[2]), old_address);
    assert_eq!(cu!(cuStreamDestroy_v2(old_stream)), CUDA_ERROR_INVALID_HANDLE);
    assert!(session.command("misuses").contains("cuStreamDestroy_v2: stream"));
}

#[test]
fn a_created_context_keeps_its_memory_and_refuses_the_objects_of_others() {
    let session = Session::open();
    let foreign = stream();
    let created = get!(cuCtxCreate_v2(0, session.ordinal));
    let address = upload(&[5, 6]);
    assert_eq!(cu!(cuMemsetD8Async(address, 0, 2, foreign)), CUDA_ERROR_INVALID_HANDLE);
    assert!(session.command("misuses").contains("belongs to another context"));
    session.command("destroy");
    assert_eq!(read(address, null_mut()), [5, 6]);
    ok!(cuCtxDestroy_v2(created));
    assert!(session.device.ledger().is_empty());
}

#[test]
fn destruction_drops_held_work_and_ends_its_waiters() {
    let session = Session::open();
    let (address, stream) = (upload(&[1]), stream());
    session.command("hold compute");
    ok!(cuMemsetD8Async(address, 0, 1, stream));
    let event = record(stream) as usize;
    let waiter = std::thread::spawn(move || cu!(cuEventSynchronize(event as CUevent)));
    session.until_waiting(1);
    session.command("destroy");
    assert_ne!(waiter.join().unwrap(), CUDA_SUCCESS);
    assert_eq!(session.device.waiting(), 0);
}
