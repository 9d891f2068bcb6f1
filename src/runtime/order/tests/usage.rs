use super::{finish, quiet, streams, work};
use crate::runtime::base::error::Kind;
use crate::runtime::device::rig::Rig;
use crate::runtime::order::Access::{Exclusive, Shared};
use crate::runtime::order::Usage;

#[test]
fn only_two_shared_uses_on_different_streams_may_overlap() {
    for (first, second) in
        [(Shared, Shared), (Shared, Exclusive), (Exclusive, Shared), (Exclusive, Exclusive)]
    {
        let rig = quiet();
        let (usage, [one, other]) = (Usage::new(rig.context), streams(&rig));
        // The other stream has a hint from an earlier use, which must not let it skip the wait.
        finish(&rig, work(other.on(&rig), (&usage, Shared)));
        rig.command("hold compute");
        work(one.on(&rig), (&usage, first));
        let waits = rig.calls("cuStreamWaitEvent", || _ = work(other.on(&rig), (&usage, second)));
        assert_eq!(waits, u64::from((first, second) != (Shared, Shared)));
    }
}

#[test]
fn a_use_is_noted_until_its_epoch_closes_or_an_exclusive_one_comes() {
    let rig = quiet();
    let (usage, [one, other]) = (Usage::new(rig.context), streams(&rig));
    let mark = work(one.on(&rig), (&usage, Shared));
    assert!(usage.has_noted(one.timeline.mark()) && !usage.has_noted(other.timeline.mark()));
    mark.fence(&rig).unwrap();
    assert!(!usage.has_noted(one.timeline.mark()));

    let mark = work(one.on(&rig), (&usage, Shared));
    usage.note(other.timeline.mark(), Exclusive);
    assert!(!usage.has_noted(mark));
}

#[test]
fn the_marks_of_a_resource_are_its_unfinished_uses_on_every_stream() {
    let rig = quiet();
    let (usage, streams): (_, [_; 20]) = (Usage::new(rig.context), streams(&rig));
    let marks = streams.each_ref().map(|stream| work(stream.on(&rig), (&usage, Shared)));
    marks[..5].iter().for_each(|&mark| finish(&rig, mark));
    let left = usage.marks();
    assert!(
        left.len() == 15
            && streams[5..].iter().all(|stream| left.iter().any(|mark| mark.is_on(stream.timeline)))
    );
}

#[test]
fn work_that_fails_is_noted_too() {
    let rig = quiet();
    let (usage, [stream]) = (Usage::new(rig.context), streams(&rig));
    assert!(stream.on(&rig).run((&usage, Shared), |on| on.check(1, "a call")).is_err());
    assert_eq!(usage.marks().len(), 1);
}

#[test]
fn during_a_loan_any_work_on_its_stream_comes_first() {
    let rig = quiet();
    let (usage, [lent, other]) = (Usage::new(rig.context), streams(&rig));
    usage.lend(lent.timeline);
    usage.lend(lent.timeline);
    finish(&rig, usage.take_back(lent.timeline));
    rig.command("hold compute");
    work(lent.on(&rig), ());
    assert_eq!(rig.calls("cuStreamWaitEvent", || _ = work(other.on(&rig), (&usage, Shared))), 1);

    rig.command("resume");
    finish(&rig, usage.take_back(lent.timeline));
    rig.command("hold compute");
    work(lent.on(&rig), ());
    assert_eq!(rig.calls("cuStreamWaitEvent", || _ = work(other.on(&rig), (&usage, Shared))), 0);
}

#[test]
fn a_resource_of_another_context_is_refused_before_anything_is_enqueued() {
    let rig = quiet();
    let usage = Usage::new(Rig::enter(1).context);
    let [stream] = streams(&rig);
    let refused = stream.on(&rig).run((&usage, Shared), |_| panic!("it was enqueued"));
    assert!(refused.is_err_and(|error| error.kind() == Kind::Argument));
}
