use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;
use std::time::Duration;

use super::{finish, quiet, streams, work, MARKS_SEEN};
use crate::runtime::base::error::Kind;
use crate::runtime::device::fault::TRIES;
use crate::runtime::device::rig::{eventually, Rig};
use crate::runtime::order::marks::MarkSet;
use crate::runtime::order::{Mark, Roster, Stream, TakenStream};

#[test]
fn work_costs_no_event_until_someone_asks_and_then_one_for_all_of_it() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let mut marks = Vec::new();
    assert_eq!(rig.calls("cuEventRecord", || marks.extend((0..50).map(|_| work(stream.on(&rig), ())))), 0);
    assert_eq!(rig.calls("cuEventRecord", || marks.iter().for_each(|&mark| finish(&rig, mark))), 1);
}

#[test]
fn a_fenced_mark_ends_without_the_work_behind_it() {
    let rig = quiet();
    let [stream, other] = streams(&rig);
    let first = work(stream.on(&rig), ());
    first.fence(&rig).unwrap();
    let after_first = other.on(&rig).run((), |on| on.wait_for(first)).unwrap();
    finish(&rig, after_first);
    rig.command("hold compute");
    let second = work(stream.on(&rig), ());
    finish(&rig, first);
    assert!(!second.poll(&rig).unwrap() && !second.is_done());
    rig.command("resume");
    finish(&rig, second);
}

#[test]
fn a_stream_that_waits_for_a_mark_ends_only_after_it() {
    let rig = quiet();
    let [stream, other] = streams(&rig);
    rig.command("hold compute");
    let held = work(stream.on(&rig), ());
    let follower = other.on(&rig).run((), |on| on.wait_for(held)).unwrap();
    assert!(!follower.poll(&rig).unwrap());
    rig.command("resume");
    finish(&rig, follower);
    assert!(held.poll(&rig).unwrap());
}

#[test]
fn what_follows_a_held_epoch_on_its_own_stream_waits_for_the_holder() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let (mark, has_let_go) = (work(stream.on(&rig), ()), AtomicBool::new(false));
    let open = stream.timeline.hold_epoch().unwrap();
    assert!(!mark.precedes(stream.timeline));
    std::thread::scope(|threads| {
        threads.spawn(|| {
            stream.on(&Rig::enter(0)).wait_for(mark).unwrap();
            assert!(has_let_go.load(Ordering::SeqCst));
        });
        eventually(|| stream.timeline.mark().epoch > mark.epoch);
        std::thread::sleep(Duration::from_millis(20));
        has_let_go.store(true, Ordering::SeqCst);
        drop(open);
    });
    assert!(mark.precedes(stream.timeline));
}

#[test]
fn unfinished_fences_take_a_bounded_number_of_events_and_every_mark_still_ends() {
    let rig = quiet();
    let [stream] = streams(&rig);
    rig.command("hold compute");
    work(stream.on(&rig), ());
    let mut marks = Vec::new();
    let fenced = || Some(stream.timeline.mark()).filter(|mark| mark.fence(&rig).is_ok());
    let events = rig.calls("cuEventCreate", || marks.extend(std::iter::from_fn(fenced).take(1500)));
    assert!(marks.len() == 1500 && events <= 1024 && !marks[1499].poll(&rig).unwrap());
    rig.command("resume");
    marks.into_iter().rev().for_each(|mark| finish(&rig, mark));
}

#[test]
fn a_poll_that_fails_once_is_tried_again() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let mark = work(stream.on(&rig), ());
    rig.command("fail cuEventQuery nth 1");
    finish(&rig, mark);
}

#[test]
fn work_whose_fence_cannot_be_recorded_is_not_taken_for_done() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let mark = work(stream.on(&rig), ());
    rig.command("fail cuEventRecord with 1");
    assert!(mark.poll(&rig).is_err_and(|error| error.kind() == Kind::Cuda) && !mark.is_done());
    rig.command("clear");
    finish(&rig, mark);
}

#[test]
fn a_stream_is_handed_out_again_only_once_its_work_has_ended() {
    let rig = quiet();
    let [stream] = streams(&rig);
    rig.command("hold compute");
    let mark = work(stream.on(&rig), ());
    drop(stream);
    let others: [_; 20] = streams(&rig);
    assert!(others.iter().all(|other| !mark.is_on(other.timeline)));
    rig.command("resume");
    finish(&rig, mark);
    assert!(mark.is_on(TakenStream::take(&rig).unwrap().timeline));
}

#[test]
fn disposing_a_busy_stream_does_not_scan_those_disposed_before_it() {
    const COUNT: usize = 1000;
    let rig = quiet();
    let roster = Arc::<Roster>::default();
    let streams = Vec::from(streams::<COUNT>(&rig).map(|taken| Stream::new(taken, roster.clone())));
    rig.command("hold compute");
    let marks: Vec<_> = streams.iter().map(|stream| work(stream.on(&rig).unwrap(), ())).collect();
    MARKS_SEEN.set(0);
    drop(streams);
    let seen = MARKS_SEEN.get();
    assert!(seen <= 20 * COUNT, "{COUNT} streams looked at {seen} marks");
    assert_eq!(roster.marks(rig.context).len(), COUNT);
    rig.command("resume");
    marks.into_iter().for_each(|mark| finish(&rig, mark));
}

#[test]
fn a_set_keeps_the_latest_mark_of_every_timeline_and_stays_small() {
    let rig = quiet();
    let (streams, mut set): ([_; 40], _) = (streams(&rig), MarkSet::default());
    let ahead = |stream: &TakenStream, by| Mark {
        timeline: stream.timeline,
        epoch: stream.timeline.mark().epoch + by,
    };
    for by in [3, 9, 1, 7].repeat(10) {
        streams.iter().for_each(|stream| set.add(ahead(stream, by)));
    }
    let marks = set.unfinished();
    assert!(marks.len() <= 2 * streams.len());
    for stream in &streams {
        let own = marks.iter().filter(|mark| mark.is_on(stream.timeline));
        assert_eq!(own.map(|mark| mark.epoch).max(), Some(ahead(stream, 9).epoch));
    }
}

#[test]
fn polls_that_find_their_own_fence_unfinished_still_reap_those_that_have_passed() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let early: Vec<_> =
        (0..200).map(|_| stream.timeline.mark()).inspect(|&mark| record_fence(&rig, mark)).collect();
    rig.command("hold compute");
    let held = work(stream.on(&rig), ());
    eventually(|| !held.poll(&rig).unwrap() && early[100].is_done());
}

fn record_fence(rig: &Rig, mark: Mark) {
    mark.timeline.fences.lock().covering(rig, mark).unwrap();
}

#[test]
fn one_event_that_keeps_failing_while_others_work_is_no_fault() {
    let rig = quiet();

    let [stream] = streams(&rig);
    let mark = work(stream.on(&rig), ());
    (1..=TRIES).for_each(|nth| rig.command(&format!("fail cuEventQuery with 1 nth {nth}")));
    assert!(mark.poll(&rig).is_err_and(|error| error.kind() == Kind::Cuda));
    finish(&rig, mark);
}

#[test]
fn emptying_the_pools_does_not_wait_for_a_timeline_whose_fences_are_locked() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let locked = stream.timeline.fences.lock();
    let context = rig.context;
    let trimmer = std::thread::spawn(|| context.attachments.clear());
    eventually(|| trimmer.is_finished());
    drop(locked);
}
