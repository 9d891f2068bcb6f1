use std::ptr::null_mut;

use mooring_driver::sys::{CUresult::*, *};

use crate::session::*;

const RELAXED: CUstreamCaptureMode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;

#[test]
fn a_busy_stream_holds_up_only_those_that_wait_for_its_event() {
    let session = Session::open();
    let (address, busy, free, follower) = (upload(&[1, 0]), stream(), stream(), stream());
    session.command("hold compute");
    ok!(cuMemsetD8Async(address, 7, 1, busy));
    let event = record(busy);
    ok!(cuStreamWaitEvent(follower, event, 0));
    ok!(cuMemcpyDtoDAsync_v2(address + 1, address, 1, follower));
    assert_eq!(read(address, free), [1, 0]);
    assert_eq!(cu!(cuEventQuery(event)), CUDA_ERROR_NOT_READY);
    session.command("resume");
    assert_eq!(read(address, follower), [7, 7]);
}

#[test]
fn a_blocking_stream_takes_turns_with_the_default_stream() {
    let session = Session::open();
    let (address, blocking) = (upload(&[0]), get!(cuStreamCreate(0)));
    session.command("stall work:compute 50000");
    ok!(cuMemsetD8Async(address, 1, 1, null_mut()));
    assert_eq!(read(address, blocking), [1]);
    ok!(cuMemsetD8Async(address, 2, 1, blocking));
    assert_eq!(read(address, null_mut()), [2]);
}

#[test]
fn events_time_the_work_between_them() {
    let session = Session::open();
    let (address, stream) = (upload(&[0]), stream());
    let (start, end) = (get!(cuEventCreate(0)), get!(cuEventCreate(0)));
    session.command("stall work: 20000");
    ok!(cuEventRecord(start, stream));
    ok!(cuMemsetD8Async(address, 1, 1, stream));
    ok!(cuEventRecord(end, stream));
    ok!(cuEventSynchronize(end));
    let milliseconds: f32 = get!(cuEventElapsedTime(start, end));
    assert!(milliseconds >= 20.0, "{milliseconds}");
    assert_eq!(cu!(cuEventElapsedTime(&mut 0.0, start, record(stream))), CUDA_ERROR_INVALID_HANDLE);
}

#[test]
fn captured_work_runs_at_each_replay_and_not_before() {
    let _session = Session::open();
    let (address, stream) = (upload(&[1, 2, 3]), stream());
    ok!(cuStreamBeginCapture_v2(stream, RELAXED));
    ok!(cuMemcpyDtoDAsync_v2(address, address + 1, 1, stream));
    ok!(cuMemcpyDtoDAsync_v2(address + 1, address + 2, 1, stream));
    let mut graph = null_mut();
    ok!(cuStreamEndCapture(stream, &mut graph));
    let executable = get!(cuGraphInstantiateWithFlags(graph, 0));
    ok!(cuGraphDestroy(graph));
    for expected in [[1, 2, 3], [2, 3, 3], [3, 3, 3]] {
        assert_eq!(read(address, stream), expected);
        ok!(cuGraphLaunch(executable, stream));
    }
}

#[test]
fn a_wait_during_capture_spoils_the_graph_but_not_the_stream() {
    let _session = Session::open();
    let stream = stream();
    ok!(cuStreamBeginCapture_v2(stream, RELAXED));
    assert_eq!(cu!(cuStreamSynchronize(stream)), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    assert_eq!(cu!(cuStreamEndCapture(stream, &mut null_mut())), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    ok!(cuStreamSynchronize(stream));
}

#[test]
fn a_caller_that_outruns_its_stream_waits_for_room() {
    let session = Session::open();
    let (address, stream) = (upload(&[0]), stream());
    session.command("stall work: 500000 nth 1");
    ok!(cuMemsetD8Async(address, 1, 1, stream));
    let first = record(stream);
    (0..1024).for_each(|value| ok!(cuMemsetD8Async(address, value as u8, 1, stream)));
    ok!(cuEventQuery(first));
    assert_eq!(read(address, stream), [255]);
}

#[test]
fn a_held_stream_takes_any_amount_of_work() {
    let session = Session::open();
    let (address, stream) = (upload(&[0]), stream());
    session.command("hold compute");
    (0..=2050).for_each(|value| ok!(cuMemsetD8Async(address, value as u8, 1, stream)));
    session.command("resume");
    assert_eq!(read(address, stream), [2]);
}

#[test]
fn a_stalled_stream_holds_up_no_other() {
    let session = Session::open();
    let address = upload(&[0; 20]);
    session.command("stall work:compute 4000000000");
    (0..20).for_each(|offset| ok!(cuMemsetD8Async(address + offset, 1, 1, stream())));
    session.until_waiting(20);
    assert_eq!(read(address, stream()), [0; 20]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "counts threads through /proc")]
fn streams_that_are_idle_held_or_waiting_have_no_threads() {
    const STREAMS: u64 = 40_000;
    let session = Session::open();
    let threads = || {
        let names =
            std::fs::read_dir("/proc/self/task").unwrap().flatten().map(|task| task.path().join("comm"));
        names
            .filter(|name| std::fs::read_to_string(name).is_ok_and(|name| name == "emulated stream\n"))
            .count()
    };
    let address = upload(&[0; STREAMS as usize]);
    session.command("hold compute");
    for offset in (0..STREAMS).step_by(2) {
        let (held, follower) = (stream(), stream());
        ok!(cuMemsetD8Async(address + offset, 7, 1, held));
        ok!(cuStreamWaitEvent(follower, record(held), 0));
        ok!(cuMemcpyDtoDAsync_v2(address + offset + 1, address + offset, 1, follower));
        assert!(offset % 1000 != 0 || threads() <= 128);
    }
    session.until_waiting(STREAMS as usize / 2);
    eventually(|| threads() == 0);

    session.command("resume");
    // A free waits for every stream.
    ok!(cuMemFree_v2(upload(&[0])));
    assert_eq!(read(address, null_mut()), [7; STREAMS as usize]);
    eventually(|| threads() == 0);
}
