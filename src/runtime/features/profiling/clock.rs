//! An instance's clock, which all its timers share.
//!
//! A launch records two events and leaves them here. The clock's thread reads them once the device has passed them,
//! adds the time to each timer's sheet, and hands the events back for another launch.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::measure::{read_all, Bracket, Reading};
use super::timer::Sheet;
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::error::Result;
use crate::runtime::base::gate;
use crate::runtime::order::recent::Name;
use crate::runtime::order::{OnStream, Roster};

/// Past this many launches whose times are unread, a launch is only counted. A stream holds a few hundred.
const MOST_UNREAD: usize = 8192;
const PAUSE: Duration = Duration::from_millis(1);
/// The thread ends after this many pauses with nothing to read.
const MOST_IDLE_PAUSES: u32 = 100;

#[derive(Default)]
pub struct Clock {
    state: Mutex<State>,
    wake: Condvar,
    /// What was unfinished at the last reading, oldest first. It is held through a reading, and no launch takes it.
    unfinished: Mutex<Vec<Launch>>,
}

#[derive(Default)]
struct State {
    /// One for each timer.
    sheets: Arc<[Arc<Sheet>]>,
    incoming: Vec<Launch>,
    spare: Vec<Bracket>,
    /// How many launches have taken a place and not given it back.
    unread: usize,
    /// Launches are numbered from 1. All up to `settled` are in the sheets.
    issued: u64,
    settled: u64,
    has_thread: bool,
}

struct Launch {
    number: u64,
    name: Name,
    bracket: Bracket,
    /// Of the timers that ran when it was made.
    sheets: Arc<[Arc<Sheet>]>,
}

/// Keeps another thread's launch on the same stream from getting between two events.
#[derive(Default)]
struct Turn(Mutex<()>);

impl Attachment for Turn {}

impl Clock {
    /// The instance's clock, if it has ever had a timer.
    pub fn of(roster: &Roster) -> Option<Arc<Self>> {
        roster.clock.get()?.clone().downcast().ok()
    }

    pub fn add(roster: &Roster, sheet: Arc<Sheet>) -> Arc<Self> {
        roster.clock.get_or_init(|| Arc::new(Self::default()));
        let clock = Self::of(roster).expect("only a clock is kept there");
        let mut state = clock.state.lock();
        state.sheets = state.sheets.iter().cloned().chain([sheet]).collect();
        super::review(roster, true);
        drop(state);
        clock
    }

    pub fn remove(&self, roster: &Roster, sheet: &Arc<Sheet>) {
        let mut state = self.state.lock();
        state.sheets = state.sheets.iter().filter(|other| !Arc::ptr_eq(other, sheet)).cloned().collect();
        super::review(roster, !state.sheets.is_empty());
        if state.sheets.is_empty() {
            state.spare = Vec::new();
            self.wake.notify_one();
        }
    }

    /// Calls `launch` between two events. A launch never fails or waits because it cannot be timed.
    pub fn time(self: &Arc<Self>, on: OnStream, name: Name, launch: impl Fn() -> Result<()>) -> Result<()> {
        let _turn = on.timeline.attachments.get::<Turn>().0.lock();
        let mut state = self.state.lock();
        let sheets = state.sheets.clone();
        let place = (!sheets.is_empty() && state.unread < MOST_UNREAD).then(|| state.spare.pop());
        let places = usize::from(place.is_some());
        state.unread += places;
        drop(state);

        let bracket = place.and_then(|spare| Bracket::open(on, spare).ok());
        let launched = launch();
        let bracket = bracket.filter(|bracket| launched.is_ok() && bracket.end.record(on).is_ok());

        let mut state = self.state.lock();
        let Some(bracket) = bracket else {
            state.unread -= places;
            drop(state);
            return launched.map(|()| sheets.iter().for_each(|sheet| sheet.add(name, None)));
        };
        state.issued += 1;
        let number = state.issued;
        state.incoming.push(Launch { number, name, bracket, sheets });
        if !state.has_thread && !gate::has_notice() {
            // If this fails, the next launch tries again.
            let (clock, thread) = (self.clone(), std::thread::Builder::new().name("mooring-timer".into()));
            state.has_thread = thread.spawn(move || clock.serve()).is_ok();
        }
        Ok(())
    }

    /// The number of the latest launch, for [`Self::has_settled`].
    pub fn latest(&self) -> u64 {
        self.wake.notify_one();
        self.state.lock().issued
    }

    /// Whether the launches up to `number` are in the sheets.
    pub fn has_settled(&self, number: u64) -> bool {
        // There is no thread once the host has given notice of its exit, which is a likely time to want a table.
        if !self.state.lock().has_thread {
            self.read();
        }
        self.state.lock().settled >= number
    }

    fn serve(&self) {
        let mut idle_pauses = 0;
        loop {
            let passes = gate::enter().ok().zip(gate::enter_unattended());
            let may_go_on = passes.map(|_passes| self.read()).is_some();
            let mut state = self.state.lock();
            let is_idle = state.settled == state.issued;
            idle_pauses = if is_idle { idle_pauses + 1 } else { 0 };
            if !may_go_on || idle_pauses > MOST_IDLE_PAUSES || (is_idle && state.sheets.is_empty()) {
                return state.has_thread = false;
            }
            self.wake.wait_for(&mut state, PAUSE);
        }
    }

    /// Puts every launch that has ended into its sheets. With no timer left, it drops them all.
    fn read(&self) {
        let Some(mut unfinished) = self.unfinished.try_lock() else { return };
        let mut state = self.state.lock();
        unfinished.append(&mut state.incoming);
        let (issued, is_wanted) = (state.issued, !state.sheets.is_empty());
        drop(state);

        let mut readings = match is_wanted {
            true => read_all(&unfinished.iter().map(|launch| &launch.bracket).collect::<Vec<_>>()),
            false => vec![Reading::Unknown; unfinished.len()],
        }
        .into_iter();
        let ended = unfinished.extract_if(.., |launch| {
            let time = match readings.next() {
                Some(Reading::Unfinished) => return false,
                Some(Reading::Nanoseconds(time)) => Some(time),
                _ => None,
            };
            launch.sheets.iter().for_each(|sheet| sheet.add(launch.name, time));
            true
        });
        let mut spare: Vec<_> = ended.map(|launch| launch.bracket).collect();

        let mut state = self.state.lock();
        state.unread -= spare.len();
        state.settled = unfinished.first().map_or(issued, |launch| launch.number - 1);
        if !state.sheets.is_empty() {
            state.spare.append(&mut spare);
        }
    }
}
