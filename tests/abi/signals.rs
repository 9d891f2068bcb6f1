//! Hosts signal their threads: Mono without pause while it exits, and profilers all the time.

use std::os::unix::thread::JoinHandleExt;
use std::thread;
use std::time::{Duration, Instant};

use mooring::ffi::buffer::mooring_buffer_clear;
use mooring::ffi::instance::mooring_instance_synchronize;
use mooring::ffi::library::mooring_release;
use mooring::ffi::operation::MooringWait;

use super::*;

#[test]
fn a_slice_ends_on_a_thread_that_is_signalled_without_pause() {
    extern "C" fn ignore(_: i32) {}
    let _alone = alone();
    let gpu = open(2);
    let buffer = upload(gpu, &[1.0]);
    command(2, "hold compute");
    ok(mooring_buffer_clear(buffer, 0, 4, OWN_STREAM));

    unsafe { libc::signal(libc::SIGUSR1, ignore as *const () as usize) };
    let waiter = thread::spawn(move || unsafe {
        // Each interruption adds the timer's slack to what is left of a sleep. With this much, it always grows.
        libc::prctl(libc::PR_SET_TIMERSLACK, 1_000_000_000_u64);
        let mut wait = MooringWait { microseconds: 200_000, flags: 0, operation: 0 };
        mooring_instance_synchronize(gpu, &mut wait)
    });
    let start = Instant::now();
    while !waiter.is_finished() && start.elapsed() < Duration::from_secs(30) {
        unsafe { libc::pthread_kill(waiter.as_pthread_t(), libc::SIGUSR1) };
        thread::sleep(Duration::from_micros(20));
    }

    let returned = waiter.is_finished();
    command(2, "resume");
    assert!(returned, "the call has not returned");
    assert_eq!(waiter.join().unwrap(), MooringStatus::Pending);
    ok(mooring_release(gpu));
}
