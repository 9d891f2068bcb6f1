use mooring_driver::sys::CUresult::{self, *};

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
fn a_bad_command_is_explained() {
    let session = Session::open();
    assert_eq!(session.device.command("cap lots").unwrap_err(), "expected a whole number, got 'lots'");
    assert!(session.device.command("fail * often").unwrap_err().contains("got 'often'"));
    assert!(session.device.command("explode").unwrap_err().contains("not an emulator command"));
}
