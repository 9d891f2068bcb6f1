//! Sending requests to one process.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mooring_driver::mapping::ok;
use mooring_driver::Code;
use mooring_pages::Handle;
use parking_lot::Mutex;

use super::process::{Cause, Facts, Process, Why};
use super::progress::{Progress, Work};
use super::{Ending, History, Worker};
use crate::wire::bytes::{Reader, Writer};
use crate::wire::ring::{Sender, Stop, HEADER_BYTES};
use crate::wire::{request, tag, Frame, Id, Message};
use crate::ENDED;

const MOST_NAMES: usize = 12;
/// How often the supervisor looks at a busy process, and at an idle one.
const ROUND: Duration = Duration::from_millis(20);
const IDLE_ROUND: Duration = Duration::from_millis(250);

/// One process's time as the worker.
pub struct Session {
    pub(super) worker: &'static Worker,
    /// How many came before it.
    pub number: u64,
    pub(super) process: Arc<Process>,
    pub(super) facts: Facts,
    /// Locked before `progress`, so that ticks go into the ring in order.
    ring: Mutex<Sender>,
    pub(super) progress: Mutex<Progress>,
    tickets: AtomicU32,
    /// Whether each command has a tick, by which it can be timed.
    is_timed: AtomicBool,
    /// Whether the last new piece of device memory could not be given a handle in this process.
    pub(super) lacks_handles: AtomicBool,

    ending: OnceLock<Ending>,
}

/// Gives way to the worker: briefly at first, and then by sleeping.
fn pause(tries: &mut u32) {
    *tries += 1;
    if *tries < 2000 {
        std::thread::yield_now();
    } else {
        std::thread::park_timeout(Duration::from_micros(100));
    }
}

impl Session {
    pub(super) fn new(worker: &'static Worker, process: Arc<Process>, facts: Facts) -> Self {
        Self {
            worker,
            number: worker.generation(),
            process,
            facts,
            ring: Mutex::default(),
            progress: Mutex::default(),
            tickets: AtomicU32::new(0),
            is_timed: AtomicBool::new(false),
            lacks_handles: AtomicBool::new(false),

            ending: OnceLock::new(),
        }
    }

    pub(super) fn limit_time(&self, limit: Option<Duration>) {
        self.is_timed.store(limit.is_some(), Relaxed);
    }

    /// Why it is over, if it is.
    #[inline]
    pub fn ending(&self) -> Option<&Ending> {
        self.process.cause().map(|cause| self.ending.get_or_init(|| self.describe(cause)))
    }

    #[cold]
    fn describe(&self, cause: &Cause) -> Ending {
        let unfinished = self.progress.lock().unfinished(&self.process);
        let journal = self.worker.journal.lock();
        let only = unfinished.first().filter(|_| unfinished.len() == 1);
        let kernel = only.and_then(|id| journal.entries.get(id)?.name.clone());
        let names: Vec<_> = unfinished.into_iter().take(MOST_NAMES).map(|id| journal.name(id)).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let text = format!("The worker ended because {}. Unfinished launches: {names}.", cause.text);
        let ending = Ending {
            text,
            kernel,
            code: cause.code,
            why: cause.why,
            is_recoverable: true,
            session: self.number,
        };
        if cause.why != Why::Vacancy {
            let History { last, faults } = &mut *self.worker.history.lock();
            (*last, *faults) = (Some(ending.clone()), *faults + 1);
        }
        ending
    }

    #[inline]
    fn write(&self, ring: &mut Sender, frame: Frame, body: &[u8]) -> Result<(), Code> {
        let Process { board, channel, .. } = &*self.process;
        let wake = || {
            if board.asleep().load(SeqCst) != 0 && board.asleep().swap(0, SeqCst) != 0 {
                _ = channel.send(tag::BELL, 0, 0, &[], None);
            }
        };
        let mut tries = 0;
        let sent = ring.send(board, frame, body, || {
            wake();
            pause(&mut tries);
            self.process.cause().is_none()
        });
        wake();
        if sent == Err(Stop::Corrupt) {
            self.process.end(Cause::new("the memory that it shares with the application was overwritten"));
        }
        sent.or(Err(ENDED))
    }

    #[inline]
    fn check(&self) -> Result<(), Code> {
        self.process.cause().map_or(Ok(()), |_| Err(ENDED))
    }

    /// Makes a round trip. The reply may be of a failure.
    pub(super) fn exchange(&self, body: &[u8]) -> Result<Message, Code> {
        self.check()?;
        let ticket = self.tickets.fetch_add(1, Relaxed) | 1 << 31;
        self.process.replies.lock().insert(ticket, None);
        _ = self.write(&mut self.ring.lock(), Frame::Ask { ticket }, body);
        self.process.reply(ticket, None).ok_or(ENDED)
    }

    pub(super) fn ask(&self, body: Writer) -> Result<Message, Code> {
        self.exchange(&body.0).and_then(|reply| ok(reply.code).map(|()| reply))
    }

    /// Sends a body that enqueues nothing, and does not wait for it.
    pub(super) fn tell(&self, body: &[u8]) -> Result<(), Code> {
        self.check().and_then(|()| self.write(&mut self.ring.lock(), Frame::Tell, body))
    }

    pub(super) fn draft(&self, id: Id, steps: &[u8], handle: Option<&Handle>) -> Result<(), Code> {
        self.check()?;
        if let Some(Err(error)) =
            handle.map(|handle| self.process.channel.send(tag::HANDLE, id, 0, &[], Some(handle)))
        {
            self.process.end(Cause::new(format!("it could not be given memory: {error}")));
            return Err(ENDED);
        }
        self.write(&mut self.ring.lock(), Frame::Draft { id, has_handle: handle.is_some() }, steps)
    }

    /// Sends a command for `stream`, or with no `body` only notes one. `event` is what it records.
    ///
    /// Gives false, with nothing done, if the stream is capturing.
    #[inline]
    pub(super) fn enqueue(
        &self,
        stream: Id,
        work: Work,
        body: &[u8],
        event: Option<Id>,
    ) -> Result<bool, Code> {
        let mut tries = 0;
        loop {
            let (mut ring, mut progress) = (self.ring.lock(), self.progress.lock());
            self.check()?;
            if event.is_none()
                && progress.log(stream).is_full()
                && progress.read(&self.process, stream).is_full()
            {
                drop((progress, ring));
                pause(&mut tries);
                continue;
            }
            let log = progress.log(stream);
            if log.is_capturing {
                return Ok(false);
            }
            let position = ring.head + (HEADER_BYTES + body.len()) as u64;
            let tick =
                log.add(work, position, event.is_some() || body.is_empty() || self.is_timed.load(Relaxed));

            progress.events.extend(event.zip(tick.map(|tick| (stream, tick))));
            if std::mem::take(&mut progress.is_unwatched) {
                self.process.supervisor.unpark();
            }
            drop(progress);
            return self
                .write(&mut ring, tick.map_or(Frame::Tell, |tick| Frame::Tick { stream, tick }), body)
                .map(|()| true);
        }
    }

    /// For the supervisor: pauses until its next look, or until the process ends. With nothing unfinished it pauses
    /// longer, and the next command wakes it.
    pub(super) fn rest_between_rounds(&self) {
        let mut progress = self.progress.lock();
        let is_idle = progress.busy().is_empty();
        progress.is_unwatched = is_idle;
        drop(progress);
        if is_idle {
            std::thread::park_timeout(IDLE_ROUND);
        }
        if self.process.cause().is_none() {
            std::thread::park_timeout(ROUND);
        }
    }

    /// Has the device tick after work that nobody waits for, so that a later fault does not count it as lost.
    pub(super) fn tick_all(&self) {
        let Some(mut ring) = self.ring.try_lock() else { return };
        let busy = self.progress.lock().busy();
        for stream in busy {
            if !ring.has_room(&self.process.board) {
                return;
            }
            let tick = self.progress.lock().read(&self.process, stream).tick();
            _ = tick.map(|tick| self.write(&mut ring, Frame::Tick { stream, tick }, &[]));
        }
    }

    /// Whether the device has passed an event. One that was not recorded in this session counts as passed.
    pub fn has_passed(&self, event: usize) -> bool {
        let mut progress = self.progress.lock();
        let recorded = progress.events.get(&(event as Id)).copied();
        recorded.is_none_or(|(stream, tick)| progress.read(&self.process, stream).has_passed(tick))
    }

    /// The milliseconds within each pair of events that the device has passed, or NaN, in one round trip.
    pub fn elapsed_times(&self, pairs: impl Iterator<Item = [usize; 2]>) -> Result<Vec<f32>, Code> {
        let body = Writer::body(request::ELAPSED_TIMES);
        let reply = self.ask(pairs.flatten().fold(body, |body, event| body.with(event as Id)))?;
        let mut reply = Reader(&reply.bytes);
        Ok(std::iter::from_fn(|| reply.get().ok()).map(f32::from_bits).collect())
    }

    /// Whether all that was sent for a stream is known to have ended.
    pub fn is_idle(&self, stream: usize) -> bool {
        self.progress.lock().read(&self.process, stream as Id).is_idle()
    }

    pub(super) fn is_all_idle(&self) -> bool {
        let mut progress = self.progress.lock();
        progress.busy().into_iter().all(|stream| progress.read(&self.process, stream).is_idle())
    }

    /// Gives a function the name by which reports know it.
    pub fn label(&self, function: usize, name: &str) {
        self.worker
            .journal
            .lock()
            .entries
            .entry(function as Id)
            .and_modify(|entry| entry.name = Some(name.to_owned()));
    }

    /// Whether the last allocation failed because this process may open no more files.
    pub fn lacks_handles(&self) -> bool {
        self.lacks_handles.load(Relaxed)
    }

    /// Whether an array's texels outlive the process. If not, a new session has them uninitialised.
    pub fn keeps_texels(&self, array: usize) -> bool {
        self.worker.heap.lock().arrays.contains_key(&(array as Id))
    }

    /// Loads a library in the worker. If it is missing, gives the reason.
    pub fn load_library(&self, library: crate::tables::Library) -> Result<Option<String>, Code> {
        let reply = self.ask(Writer::body(request::LOAD_LIBRARY).with(library as u8))?;
        Ok(Some(Reader(&reply.bytes).text()?).filter(|missing| !missing.is_empty()))
    }

    /// For tests: gives the worker's emulator a command. `None` if the process ends first.
    pub fn command(&self, command: &str) -> Option<Result<String, String>> {
        let reply = self.exchange(&Writer::body(request::COMMAND).with_run(command.as_bytes()).0).ok()?;
        let text = Reader(&reply.bytes).text().unwrap_or_default();
        Some(if ok(reply.code).is_ok() { Ok(text) } else { Err(text) })
    }
}
