use std::ptr::null_mut;

use mooring_driver::sys::CUresult::{self, *};
use mooring_emulator::Device;

use crate::session::*;

fn allocations(count: usize) -> Vec<CUresult> {
    (0..count).map(|_| cu!(cuMemAlloc_v2(&mut 0, 100))).collect()
}

#[test]
fn the_chosen_call_fails_and_does_nothing() {
    let session = Session::open();
    let before = session.device.calls().get("cuMemAlloc_v2").copied().unwrap_or(0);
    session.command("fail cuMemAlloc with 2 nth 2");
    assert_eq!(allocations(3), [CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY, CUDA_SUCCESS]);
    assert_eq!(session.command("injected"), "1 cuMemAlloc_v2");
    assert_eq!(session.command("ledger"), "context 1 0\nmemory 2 200\n");
    assert_eq!(session.device.calls()["cuMemAlloc_v2"], before + 3);
}

#[test]
fn random_failures_follow_their_seed() {
    let session = Session::open();
    let run = |seed| {
        session.command("clear");
        session.command(&format!("fail * random {seed} 4"));
        allocations(400)
    };
    let first = run(1);
    assert!((60..140).contains(&first.iter().filter(|&&result| result != CUDA_SUCCESS).count()));
    assert_eq!(run(1), first);
    assert_ne!(run(2), first);
}

#[test]
fn a_stalled_call_goes_on_when_cleared() {
    let session = Session::open();
    session.command("stall cuDeviceGet 4000000000");
    let caller = std::thread::spawn(|| cu!(cuDeviceGet(&mut 0, 0)));
    session.until_waiting(1);
    session.command("clear");
    assert_eq!(caller.join().unwrap(), CUDA_SUCCESS);
}

#[test]
fn a_cap_limits_memory() {
    let session = Session::open();
    session.command("cap 250");
    assert_eq!(allocations(3), [CUDA_SUCCESS, CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY]);
    assert_eq!(session.device.memory(), (50, 250));
}

#[test]
fn a_call_can_fail_only_while_memory_is_short() {
    let session = Session::open();
    session.command("cap 250");
    session.command("fail cuStreamCreate with 2 below 200");
    let address = upload(&[0; 51]);
    assert_eq!(cu!(cuStreamCreate(&mut null_mut(), 0)), CUDA_ERROR_OUT_OF_MEMORY);
    ok!(cuMemFree_v2(address));
    ok!(cuStreamCreate(&mut null_mut(), 0));
}

#[test]
fn a_spilling_device_reports_no_free_memory_and_still_allocates() {
    let session = Session::open();
    let free = || -> usize { get!(cuMemGetInfo_v2(&mut 0)) };
    let earlier = upload(&[0; 1000]);
    session.command("spill 150");
    assert_eq!(free(), 150);
    assert_eq!(allocations(3), [CUDA_SUCCESS; 3]);
    assert_eq!(free(), 0);
    ok!(cuMemFree_v2(earlier));
    assert_eq!(free(), 850);
    session.command("clear");
    assert_eq!(free(), Device::MEMORY - 300);
}

#[test]
fn pinning_is_refused_past_the_quota() {
    let mut host = [[0u8; 100]; 3];
    let session = Session::open();
    let [first, second, third] = host.each_mut().map(|bytes| bytes.as_mut_ptr().cast());
    session.command("pinnable 200");
    assert_eq!(
        [first, second, third].map(|bytes| cu!(cuMemHostRegister_v2(bytes, 100, 0))),
        [CUDA_SUCCESS, CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY]
    );
    ok!(cuMemHostUnregister(first));
    ok!(cuMemHostRegister_v2(third, 100, 0));
    session.command("clear");
    ok!(cuMemHostRegister_v2(first, 100, 0));
}

#[test]
fn a_commanded_fault_fails_every_later_poll_and_drops_held_work() {
    let session = Session::on(2);
    let (address, stream) = (upload(&[0]), stream());
    session.command("hold compute");
    ok!(cuMemsetD8Async(address, 1, 1, stream));
    let event = record(stream);
    session.until_waiting(1);
    session.command("fault 226");
    session.until_waiting(0);
    session.command("clear");
    assert_eq!([cu!(cuEventQuery(event)), cu!(cuStreamSynchronize(stream))], [CUDA_ERROR_CONTAINED; 2]);
}

#[test]
fn a_bad_command_is_explained() {
    let session = Session::open();
    assert_eq!(session.device.command("cap lots").unwrap_err(), "expected a whole number, got 'lots'");
    assert!(session.device.command("fail * often").unwrap_err().contains("got 'often'"));
    assert!(session.device.command("fault 0").unwrap_err().contains("not an error code"));
    assert!(session.device.command("explode").unwrap_err().contains("not an emulator command"));
}
