//! One instruction's accesses, made under the eyes of the checks.

use std::sync::PoisonError;

use super::page::{Event, Page, Record, Signal, PAGE};
use super::race::{Comer, Precedent};
use super::Watch;
use crate::context::Context;
use crate::fault::Outcome;
use crate::lanes::{lanes, Row};
use crate::memory::{Access, Area, Checked, Cursor};
use crate::report::Subject;
use crate::site::{Class, Semantics, Site};
use crate::{FaultKind, Region};

/// Makes one lane's access.
pub type Act<'a> = dyn FnMut(&mut Context, usize, Checked) + 'a;

/// Lanes in a row whose accesses are valid, and lie in one page of a shadow.
struct Run<'a> {
    access: Access,
    addresses: &'a Row,
    lanes: u32,
    /// The device's and the host's address of the page's first byte.
    start: u64,
    host: *mut u8,
    is_shared: bool,
}

/// Checks each lane's address, has `act` make its access, and compares that with what the shadow remembers. A page stays
/// locked meanwhile, so that memory and shadow change together. A plain read needs no `act`, and can be made afterwards.
#[inline(never)]
pub fn each_lane(cx: &mut Context, access: Access, addresses: &Row, mut act: Option<&mut Act>) -> Outcome {
    let (grid, warp, mut left) = (cx.block.grid, cx.warp, cx.mask);
    let (site, checks) = (&grid.program.sites[access.site as usize], grid.launch.checks);
    let Watch { order, shared, .. } = watch_of(cx);
    let (warp_synchronized, shared) = (order.begin_access(warp), &raw const **shared);
    let (launch, block, time, block_synchronized) =
        (order.launch, order.block, order.now, order.synchronized);
    let mut cursor = Cursor::new(access);

    while let Some(first) = lanes(left).next() {
        let checked = cursor.check(cx, first, addresses[first])?;
        // SAFETY: a region's shadow lasts for the launch, and the block's own for as long as its watch.
        let Some(shadow) = (unsafe { cursor.region().shadow.as_ref() }) else {
            act.iter_mut().for_each(|act| act(cx, first, checked));
            left &= left - 1;
            continue;
        };
        let offset = shadow.offset_of(checked.0);
        let (start, host) =
            (addresses[first] - (offset % PAGE) as u64, checked.0.wrapping_sub(offset % PAGE));
        let lanes = lanes_in_page(left, addresses, start, cursor.region(), access.size);
        let run = Run { access, addresses, lanes, start, host, is_shared: std::ptr::eq(shadow, shared) };
        left &= !lanes;

        let (mut page, is_written) = shadow.page(offset / PAGE);
        if checks.unwritten && !is_written {
            run.check_written(cx, site, &mut page);
        }
        if !checks.races && !checks.launch_races {
            for (lane, offset) in run.offsets() {
                act.iter_mut().for_each(|act| act(cx, lane, Checked(host.wrapping_add(offset))));
            }
            continue;
        }
        let is_plain =
            run.is_shared && site.semantics.is_volatile && site.class == Class::StrongRead && !site.spins;
        let event = Event::new(
            launch,
            block,
            time,
            access.site,
            warp,
            if is_plain { Class::Read } else { site.class },
        );
        let comer = Comer { grid, event, warp_synchronized, block_synchronized };
        match &mut act {
            Some(act) => run.make(cx, site, &mut page, &comer, *act)?,
            None => {
                let bytes = if site.idle == 0 { access.size } else { site.element_bytes };
                for element in (0..access.size / bytes).filter(|element| site.idle >> element & 1 == 0) {
                    run.note_reads(watch_of(cx), &mut page, &comer, element * bytes, bytes)?;
                }
            }
        }
    }
    Ok(())
}

/// The first of the lanes `left`, up to one whose access is misaligned, or not both in `region` and in the page at `start`.
#[inline]
fn lanes_in_page(left: u32, addresses: &Row, start: u64, region: &Region, bytes: usize) -> u32 {
    let least = start.max(region.address);
    let room = (start + PAGE as u64).min(region.address + region.length as u64) - least - bytes as u64;
    let is_outside = |&lane: &usize| {
        addresses[lane].wrapping_sub(least) > room || addresses[lane] & (bytes as u64 - 1) != 0
    };
    lanes(left).find(is_outside).map_or(left, |lane| left & ((1 << lane) - 1))
}

impl Run<'_> {
    /// Each lane, with its offset in the page.
    #[inline(always)]
    fn offsets(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        lanes(self.lanes).map(|lane| (lane, self.addresses[lane].wrapping_sub(self.start) as usize % PAGE))
    }

    fn check_written(&self, cx: &mut Context, site: &Site, page: &mut Page) {
        let bytes = self.access.size;
        for (lane, offset) in self.offsets() {
            let written = page.written_bits(offset, bytes);
            if written != (1 << bytes) - 1 {
                if is_unwritten(site, bytes, written) {
                    suspect(cx, self.access, lane, self.addresses[lane]);
                }
                if self.access.writes {
                    page.note_access_written(offset, bytes);
                }
            }
        }
    }

    /// Makes and notes accesses that write or synchronise.
    fn make(&self, cx: &mut Context, site: &Site, page: &mut Page, comer: &Comer, act: &mut Act) -> Outcome {
        let (warp, bytes, semantics) = (cx.warp, self.access.size, site.semantics);
        let (number, mut precedent) = (page.admit(comer.event, bytes), Precedent::NONE);
        for (lane, offset) in self.offsets() {
            let checked = Checked(self.host.wrapping_add(offset));
            // SAFETY: the run's accesses have been checked.
            let contents = || unsafe { contents(checked, bytes) };
            let before = (site.class == Class::Write && page.was_accessed(offset, bytes)).then(contents);
            act(cx, lane, checked);
            let (watch, is_silent) = (watch_of(cx), before.is_some_and(|before| before == contents()));
            if semantics.is_strong && (!self.access.writes || site.is_used) {
                let far = page
                    .signals
                    .iter()
                    .find(|signal| signal.offset == offset)
                    .map(|signal| &signal.knowledge);
                watch.order.observe(warp, lane, checked.0.addr(), far, semantics);
            }
            self.note(
                watch,
                page,
                comer,
                &mut precedent,
                (Record::new(number, lane), offset, bytes),
                is_silent,
            )?;
            if semantics.is_strong && self.access.writes {
                let semantics =
                    Semantics { is_for_block: semantics.is_for_block || self.is_shared, ..semantics };
                let knowledge = watch.order.publish(warp, lane, checked.0.addr(), semantics);
                if !knowledge.is_empty() {
                    leave(page, Signal { offset, launch: comer.event.launch, knowledge }, |old| {
                        comer.follows_launch(watch, old)
                    });
                }
            }
        }
        Ok(())
    }

    /// Notes that each lane reads `bytes`, from byte `first` of its access on.
    #[inline(always)]
    fn note_reads(
        &self,
        watch: &Watch,
        page: &mut Page,
        comer: &Comer,
        first: usize,
        bytes: usize,
    ) -> Outcome {
        let (number, mut precedent) = (page.admit(comer.event, bytes), Precedent::NONE);
        self.offsets().try_for_each(|(lane, offset)| {
            self.note(
                watch,
                page,
                comer,
                &mut precedent,
                (Record::new(number, lane), offset + first, bytes),
                false,
            )
        })
    }

    /// Notes one lane's access in each location that it covers.
    #[inline(always)]
    fn note(
        &self,
        watch: &Watch,
        page: &mut Page,
        comer: &Comer,
        precedent: &mut Precedent,
        (new, offset, bytes): (Record, usize, usize),
        is_silent: bool,
    ) -> Outcome {
        let (mut location, end) = (offset >> page.shift, (offset + bytes) >> page.shift);
        while location < end {
            let cell = &mut page.cells[location];
            if !precedent.follow(cell, new) {
                let report = |old: Record| {
                    let (lane, event) = (new.lane(), &page.events[old.event()]);
                    comer.report(watch, self.access, self.addresses[lane], lane, event, old.lane())
                };
                *precedent = comer.visit(watch, &page.events, cell, new, is_silent).map_err(report)?;
            }
            location += 1;
        }
        Ok(())
    }
}

#[inline(always)]
fn watch_of<'c>(cx: &'c mut Context) -> &'c mut Watch {
    cx.block.watch.as_mut().expect("only a launch with a watch comes here")
}

/// # Safety
/// The access that was checked has `bytes`, which are at most 32.
#[inline(always)]
unsafe fn contents(checked: Checked, bytes: usize) -> [u64; 4] {
    // SAFETY: the caller's promise.
    std::array::from_fn(|word| if word * 8 < bytes { unsafe { checked.load(word, bytes.min(8)) } } else { 0 })
}

fn leave(page: &mut Page, new: Signal, is_earlier: impl Fn(u32) -> bool) {
    match page.signals.iter_mut().find(|signal| signal.offset == new.offset) {
        Some(old) if old.launch != new.launch && is_earlier(old.launch) => *old = new,
        Some(old) => {
            old.launch = new.launch;
            old.knowledge.join(&new.knowledge);
        }
        None => page.signals.push(new),
    }
}

/// Whether an access that finds only the bytes in `written` is a mistake. The compiler widens loads, and copies structs
/// with their padding, so that takes a whole load, or a whole element that the kernel computes with.
fn is_unwritten(site: &Site, size: usize, written: u64) -> bool {
    let bytes = site.element_bytes;
    let is_missing = |element: usize| written >> (element * bytes) & ((1 << bytes) - 1) == 0;
    let is_idle = site.idle != 0 && site.idle.count_ones() as usize * bytes == size;
    (site.reads && written == 0 && !is_idle) || lanes(site.needed.into()).any(is_missing)
}

/// Notes an unwritten read, to be reported unless it turns out to be one side of a race.
#[cold]
fn suspect(cx: &mut Context, access: Access, lane: usize, address: u64) {
    let (grid, warp, block) = (cx.block.grid, cx.warp, cx.block.number);
    let is_shared =
        access.area == Area::Shared || (access.area == Area::Generic && Area::of(address) == Area::Shared);
    let (watch, site) = (watch_of(cx), &grid.program.sites[access.site as usize]);
    // CUB's merges read one item past their own storage's contents, and drop it.
    let is_cubs_own =
        || is_shared && !site.is_atomic && grid.program.lines.is_in_cub(grid.program.ops[site.op].place);
    // Mooring's built-in kernels stand in for the driver's copies, which may move unwritten bytes.
    let is_builtin = grid.program.kernels[grid.launch.kernel].name.starts_with("__mooring_");
    if watch.suspicion.is_some() || watch.has_suspected || is_builtin || is_cubs_own() {
        return;
    }
    let subject = Subject::new(grid, access, address);
    let mut stop = subject.stop(
        FaultKind::Unwritten,
        lane,
        format!("{} {subject}, which nothing has written", site.verb()),
    );
    (stop.block, stop.warp, stop.ops) = (Some(block), warp, vec![site.op]);
    if is_shared {
        stop.advice = "Shared memory starts with whatever an earlier block left there.";
        watch.suspicion = Some(stop);
    } else {
        watch.has_suspected = true;
        let mut lowest = grid.suspicion.lock().unwrap_or_else(PoisonError::into_inner);
        if lowest.as_ref().is_none_or(|other| other.block > stop.block) {
            *lowest = Some(stop);
        }
    }
}
