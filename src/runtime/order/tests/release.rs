use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::Arc;

use smallvec::smallvec;

use super::{drain, finish, quiet, streams, work};
use crate::runtime::device::rig::{eventually, Rig};
use crate::runtime::device::Scope;
use crate::runtime::order::release::Queue;
use crate::runtime::order::Release;

/// Queues a free that fails `failures` times. Gives the count of its calls, which it holds until it is dropped.
fn queue(release: Release, failures: usize) -> Arc<AtomicUsize> {
    let calls = Arc::new(AtomicUsize::new(0));
    let own = calls.clone();
    release.run(move |scope| scope.check((own.fetch_add(1, SeqCst) < failures).into(), "a free"));
    calls
}

/// Waits until the device's thread has looked at everything that is queued.
fn let_sweep(scope: &Scope) {
    let calls = queue(Release::now(scope.context), 0);
    eventually(|| calls.load(SeqCst) == 1);
}

#[test]
fn a_release_follows_all_its_marks_and_holds_no_other_up() {
    let rig = quiet();
    let [one, other] = streams(&rig);
    let ended = work(one.on(&rig), ());
    finish(&rig, ended);
    rig.command("hold compute");
    let calls = queue(Release::after(rig.context, smallvec![ended, work(other.on(&rig), ())]), 0);
    let ticket = Queue::of(rig.device).hurry();
    let_sweep(&rig);
    assert!(calls.load(SeqCst) == 0 && !Queue::of(rig.device).has_passed(ticket));
    rig.command("resume");
    drain(&rig);
    assert_eq!((calls.load(SeqCst), Arc::strong_count(&calls)), (1, 1));
}

#[test]
fn another_device_drains_while_this_one_is_stuck() {
    let rig = quiet();
    let [stream] = streams(&rig);
    rig.command("hold compute");
    let stuck = queue(Release::after(rig.context, smallvec![work(stream.on(&rig), ())]), 0);
    let other = Rig::enter(1);
    let calls = queue(Release::now(other.context).stalling(), 0);
    drain(&other);
    assert_eq!((calls.load(SeqCst), stuck.load(SeqCst)), (1, 0));
}

#[test]
fn a_stalling_free_stays_out_of_a_capture() {
    let rig = quiet();
    let capture = rig.captures.read();
    let calls = queue(Release::now(rig.context).stalling(), 0);
    Queue::of(rig.device).hurry();
    let_sweep(&rig);
    assert_eq!(calls.load(SeqCst), 0);
    drop(capture);
    drain(&rig);
    assert_eq!(calls.load(SeqCst), 1);
}

#[test]
fn a_free_that_fails_is_tried_again_but_not_for_ever() {
    let rig = quiet();
    let calls = [2, usize::MAX].map(|failures| queue(Release::now(rig.context), failures));
    drain(&rig);
    assert_eq!(calls.map(|calls| calls.load(SeqCst)), [3, 8]);
}

#[test]
fn what_cannot_be_known_to_have_ended_is_leaked_and_not_polled_for_ever() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let mark = work(stream.on(&rig), ());
    rig.command("fail cuEventRecord with 1");
    let calls = queue(Release::after(rig.context, smallvec![mark]), 0);
    drain(&rig);
    assert_eq!((calls.load(SeqCst), Arc::strong_count(&calls)), (0, 2));
}

#[test]
fn a_free_that_panics_does_not_end_the_thread() {
    let rig = quiet();
    Release::now(rig.context).run(|_| std::panic::resume_unwind(Box::new(())));
    let_sweep(&rig);
}

#[test]
fn a_stalling_free_waits_outside_the_driver_for_the_work_that_is_running() {
    let rig = quiet();
    let [stream] = streams(&rig);
    rig.command("hold compute");
    work(stream.on(&rig), ());
    let calls = queue(Release::now(rig.context).stalling(), 0);
    Queue::of(rig.device).hurry();
    let_sweep(&rig);
    assert_eq!(calls.load(SeqCst), 0);
    rig.command("resume");
    drain(&rig);
    assert_eq!(calls.load(SeqCst), 1);
}
