use std::collections::HashSet;

use super::{Need, Slot, LARGEST_SLOT, LEAST_SLAB};
use crate::runtime::base::wait::Wait;

use crate::runtime::memory::account::{total, Purpose};
use crate::runtime::memory::trim::trim;
use crate::runtime::order::tests::{finish, quiet, streams, work};
use crate::runtime::order::OnStream;

const SMALL: usize = 16 << 10;

fn take_all(on: OnStream, bytes: usize, need: Need) -> Vec<Slot> {
    std::iter::from_fn(|| Slot::take(on, bytes, need).unwrap()).collect()
}

#[test]
fn the_last_slots_are_only_for_those_who_need_them_most_and_none_overlap() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let slots =
        [Need::Ahead, Need::Detached, Need::Blocking].map(|need| take_all(stream.on(&rig), SMALL, need));
    assert_eq!(slots.each_ref().map(Vec::len), [384, 64, 64]);
    let mut starts: Vec<_> = slots.iter().flatten().map(|slot| slot.start().addr()).collect();
    starts.sort_unstable();
    assert!(starts.windows(2).all(|pair| pair[1] - pair[0] >= SMALL));
}

#[test]
fn a_stuck_stream_ties_up_half_of_the_slots_and_they_return_only_after_its_copies() {
    let rig = quiet();
    let [stuck, other] = streams(&rig);
    let (on, mut tied) = (stuck.on(&rig), HashSet::new());
    rig.command("hold compute");
    while let Some(mut slot) = Slot::take(on, SMALL, Need::Blocking).unwrap() {
        slot.fill_with(on, |_| Ok(work(on, ()))).unwrap();
        assert!(tied.insert(slot.start()));
    }
    let rest = take_all(other.on(&rig), SMALL, Need::Blocking);
    assert!(tied.len() == 256 && rest.len() == 256 && rest.iter().all(|slot| !tied.contains(&slot.start())));

    rig.command("resume");
    finish(&rig, stuck.timeline.latest());
    assert_eq!(take_all(other.on(&rig), SMALL, Need::Blocking).len(), 256);
}

#[test]
fn trimming_spares_a_slab_while_one_of_its_slots_is_taken() {
    let rig = quiet();
    let [stream] = streams(&rig);
    let trimmed = || trim(rig.device, &mut Wait::unbounded()).map(|()| total(Purpose::Staging)).unwrap();
    let one = take_all(stream.on(&rig), SMALL, Need::Ahead).pop();
    assert_eq!(trimmed(), LEAST_SLAB as u64);
    drop(one);
    assert_eq!(trimmed(), 0);
}

#[test]
fn a_slot_is_had_even_where_the_driver_pins_nothing() {
    let rig = quiet();
    let [stream] = streams(&rig);
    trim(rig.device, &mut Wait::unbounded()).unwrap();
    rig.command("pinnable 0");
    assert!(!Slot::take(stream.on(&rig), LARGEST_SLOT, Need::Ahead).unwrap().unwrap().is_pinned());
}
