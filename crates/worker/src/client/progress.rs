//! How far each stream has got, by the ticks that the device writes to the board.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use super::process::{Cause, Process};
use crate::wire::Id;

/// The driver blocks at about 1,020 commands on a stream, and with it the thread that serves all the others.
const WINDOW: usize = 900;
const MOST_UNTICKED: usize = 64;

#[derive(Clone, Copy)]
pub enum Work {
    /// Of this function or graph, or else of a library.
    Run(Id),
    Copy,
    /// A wait or an event, which takes no time of its own.
    Order,
}

struct Command {
    /// It has ended once the stream has passed this.
    tick: u32,
    work: Work,
    /// Where it ends in the ring, at the latest.
    position: u64,
}

#[derive(Default)]
pub struct Log {
    pub sent: u32,
    done: u32,
    commands: VecDeque<Command>,
    unticked: usize,
    /// When the first command was first seen to be with the driver.
    since: Option<Instant>,
    pub is_capturing: bool,
}

#[derive(Default)]
pub struct Progress {
    logs: Vec<Log>,
    /// Each recorded event's stream and tick.
    pub events: HashMap<Id, (Id, u32)>,
    /// Whether the supervisor has seen nothing unfinished, and must be woken for the next command.
    pub is_unwatched: bool,
}

fn has_passed(done: u32, tick: u32) -> bool {
    done.wrapping_sub(tick) as i32 >= 0
}

impl Log {
    /// Notes a command, and gives the tick that is to follow it, if any.
    #[inline]
    pub fn add(&mut self, work: Work, position: u64, must_tick: bool) -> Option<u32> {
        self.commands.push_back(Command { tick: self.sent.wrapping_add(1), work, position });
        self.unticked += 1;
        (must_tick || self.unticked >= MOST_UNTICKED).then(|| self.tick())?
    }

    /// A tick for the commands that have none after them.
    pub fn tick(&mut self) -> Option<u32> {
        (self.unticked > 0 && !self.is_capturing).then(|| {
            (self.unticked, self.sent) = (0, self.sent.wrapping_add(1));
            self.sent
        })
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.commands.len() + self.sent.wrapping_sub(self.done) as usize >= WINDOW
    }

    pub fn is_idle(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn has_passed(&self, tick: u32) -> bool {
        has_passed(self.done, tick)
    }
}

impl Progress {
    #[inline]
    pub fn log(&mut self, stream: Id) -> &mut Log {
        if self.logs.len() <= stream as usize {
            self.logs.resize_with(stream as usize + 1, Log::default);
        }
        &mut self.logs[stream as usize]
    }

    /// A stream's log, brought up to date with the board.
    pub fn read(&mut self, process: &Process, stream: Id) -> &mut Log {
        let log = self.log(stream);
        let done = process.board.progress(stream).load(Acquire);
        if done.wrapping_sub(log.done) > log.sent.wrapping_sub(log.done) {
            process.end(Cause::new("the memory that it shares with the application was overwritten"));
        } else if done != log.done {
            (log.done, log.since) = (done, None);
            let ended = log.commands.partition_point(|command| has_passed(done, command.tick));
            log.commands.drain(..ended);
        }
        log
    }

    /// Whether any work is known to have ended.
    pub fn has_worked(&self) -> bool {
        self.logs.iter().any(|log| log.done != 0)
    }

    /// The streams that are not known to be idle.
    pub fn busy(&self) -> Vec<Id> {
        (0..).zip(&self.logs).filter(|(_, log)| !log.is_idle()).map(|(stream, _)| stream).collect()
    }

    /// Whether the first command of any stream has been running for longer than `limit`.
    pub fn is_overdue(&mut self, process: &Process, limit: Duration) -> bool {
        let taken = process.board.tail().load(Acquire);
        self.busy().into_iter().any(|stream| {
            let log = self.read(process, stream);
            let is_running = |first: &Command| first.position <= taken && !matches!(first.work, Work::Order);
            log.commands.front().is_some_and(is_running)
                && log.since.get_or_insert_with(Instant::now).elapsed() > limit
        })
    }

    /// What the unfinished launches and library calls are of, each once, and each stream's earliest first.
    pub fn unfinished(&mut self, process: &Process) -> Vec<Id> {
        let mut found = Vec::new();
        for stream in self.busy() {
            for command in &self.read(process, stream).commands {
                match command.work {
                    Work::Run(id) if !found.contains(&id) => found.push(id),
                    _ => {}
                }
            }
        }
        found
    }
}
