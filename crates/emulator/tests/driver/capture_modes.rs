use std::ptr::null_mut;

use mooring_driver::sys::{CUresult::*, CUstreamCaptureMode::*, *};

use crate::session::*;

const GLOBAL: CUstreamCaptureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
const LOCAL: CUstreamCaptureMode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
const RELAXED: CUstreamCaptureMode = CU_STREAM_CAPTURE_MODE_RELAXED;
const SPOILED: [CUresult; 2] = [CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED];

fn exchange(mut mode: CUstreamCaptureMode) -> CUstreamCaptureMode {
    ok!(cuThreadExchangeStreamCaptureMode(&mut mode));
    mode
}

fn on_another_thread<T: Send>(session: &Session, call: impl FnOnce() -> T + Send) -> T {
    let context = session.context as usize;
    let run = move || {
        ok!(cuCtxPushCurrent_v2(context as CUcontext));
        call()
    };
    std::thread::scope(|scope| scope.spawn(run).join().unwrap())
}

/// The results of `call` during a capture, and of that capture's end.
fn during_capture(mode: CUstreamCaptureMode, call: impl FnOnce() -> CUresult) -> [CUresult; 2] {
    let stream = stream();
    ok!(cuStreamBeginCapture_v2(stream, mode));
    [call(), cu!(cuStreamEndCapture(stream, &mut null_mut()))]
}

#[test]
fn both_modes_decide_whether_an_allocation_spoils_a_capture() {
    let session = Session::open();
    // The capture's mode, the caller's, and whether the capturing thread and another one may allocate.
    for (capture, caller, allowed) in [
        (GLOBAL, GLOBAL, [false, false]),
        (GLOBAL, LOCAL, [false, true]),
        (GLOBAL, RELAXED, [true, true]),
        (LOCAL, GLOBAL, [false, true]),
        (LOCAL, RELAXED, [true, true]),
        (RELAXED, GLOBAL, [true, true]),
    ] {
        let allocate = || {
            assert_eq!(exchange(caller), GLOBAL);
            let result = cu!(cuMemAlloc_v2(&mut 0, 1));
            assert_eq!(exchange(GLOBAL), caller);
            result
        };
        assert_eq!(
            [
                during_capture(capture, allocate),
                during_capture(capture, || on_another_thread(&session, allocate))
            ],
            allowed.map(|allowed| if allowed { [CUDA_SUCCESS; 2] } else { SPOILED }),
            "{capture:?}, {caller:?}"
        );
    }
}

#[test]
fn frees_and_waits_spoil_a_global_capture_but_enqueuing_does_not() {
    let _session = Session::open();
    let (address, other) = (upload(&[0]), stream());
    let event = record(other);
    assert_eq!(during_capture(GLOBAL, || cu!(cuMemFree_v2(address))), SPOILED);
    assert_eq!(during_capture(GLOBAL, || cu!(cuEventQuery(event))), SPOILED);
    assert_eq!(during_capture(GLOBAL, || cu!(cuStreamSynchronize(other))), SPOILED);
    assert_eq!(during_capture(GLOBAL, || cu!(cuMemsetD8Async(address, 5, 1, other))), [CUDA_SUCCESS; 2]);
    assert_eq!(read(address, other), [5]);
}

#[test]
fn only_a_relaxed_capture_may_end_on_another_thread() {
    let session = Session::open();
    for (mode, expected) in [(RELAXED, CUDA_SUCCESS), (GLOBAL, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)] {
        let stream = stream() as usize;
        ok!(cuStreamBeginCapture_v2(stream as CUstream, mode));
        let end = || cu!(cuStreamEndCapture(stream as CUstream, &mut null_mut()));
        assert_eq!(on_another_thread(&session, end), expected);
    }
}
