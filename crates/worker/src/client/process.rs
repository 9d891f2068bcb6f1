//! One worker process: starting it, hearing from it, and ending it.

use std::collections::HashMap;
use std::process::Child;
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use mooring_driver::{search, Code};
use parking_lot::{Condvar, Mutex};

use super::Site;
use crate::system::{self, Channel};
use crate::wire::board::Board;
use crate::wire::bytes::{Reader, Writer};
use crate::wire::{tag, Message, VERSION};

/// A driver that has to wake its GPU can take many seconds to start.
const LONGEST_START: Duration = Duration::from_secs(60);

/// What ended a process.
#[derive(Clone)]
pub struct Cause {
    /// It completes "The worker ended because".
    pub text: String,
    pub code: Code,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    /// The driver has said that it runs nothing more.
    Fault,
    TimeLimit,
    /// No instance had it.
    Vacancy,
    Other,
}

impl Cause {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), code: 0, why: Why::Other }
    }
}

/// What the worker has found out about its device.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub base: u64,
    pub granularity: usize,
    pub keeps_textures: bool,
}

pub struct Process {
    pub id: u32,
    pub board: Board,
    pub channel: Channel,
    child: Mutex<Child>,
    /// The tickets that are awaited, each with its reply once that has come.
    pub replies: Mutex<HashMap<u32, Option<Message>>>,
    pub replied: Condvar,
    cause: OnceLock<Cause>,
    pub supervisor: Thread,
}

impl Process {
    /// Starts a process, and waits until it has opened the device. Its end wakes `supervisor`.
    pub fn start(
        site: Site,
        addresses: (u64, usize),
        supervisor: Thread,
    ) -> Result<(Arc<Self>, Facts), Cause> {
        let failed = |error: std::io::Error| Cause::new(error.to_string());
        let (board, handle) = Board::create().map_err(failed)?;
        let (child, channel) = system::start().map_err(failed)?;
        let process = Arc::new(Self {
            id: child.id(),
            board,
            channel,
            child: Mutex::new(child),
            replies: Mutex::new(HashMap::from([(0, None)])),
            replied: Condvar::new(),
            cause: OnceLock::new(),
            supervisor,
        });
        let listener = process.clone();
        if let Err(error) =
            thread::Builder::new().name("mooring-listen".into()).spawn(move || listener.listen())
        {
            process.end(failed(error));
        }
        let (program, library) = search::host();
        let mut hello = Writer::default().with_run(VERSION.as_bytes()).with(site).with(addresses);
        [program, library].iter().for_each(|path| hello.run(path.as_os_str().as_encoded_bytes()));
        _ = process.channel.send(tag::HELLO, 0, 0, &hello.0, Some(&handle));
        let facts = process.reply(0, Some(Instant::now() + LONGEST_START)).and_then(|reply| {
            let mut bytes = Reader(&reply.bytes);
            let (base, granularity) = (bytes.get().ok()?, bytes.get::<usize>().ok()?);
            let keeps_textures = bytes.get::<u8>().ok()? != 0;
            granularity.is_power_of_two().then_some(Facts { base, granularity, keeps_textures })
        });
        facts.map(|facts| (process.clone(), facts)).ok_or_else(|| {
            let cause = process.end(Cause::new("it did not answer")).clone();
            process.reap();
            cause
        })
    }

    fn listen(&self) {
        while let Ok(message) = self.channel.receive() {
            if message.tag == tag::REPLY {
                if let Some(place) = self.replies.lock().get_mut(&message.key) {
                    *place = Some(message);
                }
                self.replied.notify_all();
                continue;
            }
            let (text, why) = match (String::from_utf8_lossy(&message.bytes), message.tag) {
                (text, tag::FAULT) => (format!("a kernel faulted with {text}"), Why::Fault),
                (text, _) => (text.into(), Why::Other),
            };
            self.end(Cause { text, code: message.code, why });
            return;
        }
        // The channel closes just before the system knows how the process ended.
        for _ in 0..50 {
            if self.cause().is_some() || self.has_exited() {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        self.end(Cause::new("its process was killed or crashed"));
    }

    /// Waits for the reply to a ticket that is in `replies`. `None` if the process ends first.
    pub fn reply(&self, ticket: u32, deadline: Option<Instant>) -> Option<Message> {
        let mut replies = self.replies.lock();
        let is_awaited =
            |replies: &mut HashMap<_, Option<_>>| replies[&ticket].is_none() && self.cause().is_none();
        match deadline {
            Some(deadline) => _ = self.replied.wait_while_until(&mut replies, is_awaited, deadline),
            None => self.replied.wait_while(&mut replies, is_awaited),
        }
        replies.remove(&ticket).flatten()
    }

    #[inline]
    pub fn cause(&self) -> Option<&Cause> {
        self.cause.get()
    }

    /// Gives the process up. The first cause stays.
    pub fn end(&self, cause: Cause) -> &Cause {
        let cause = self.cause.get_or_init(|| cause);
        drop(self.replies.lock());
        self.replied.notify_all();
        self.supervisor.unpark();
        cause
    }

    /// Looks whether the process is gone, and if so gives it up.
    pub fn has_exited(&self) -> bool {
        let status = self.child.try_lock().and_then(|mut child| child.try_wait().ok().flatten());
        status
            .inspect(|status| {
                _ = self.end(Cause::new(format!("its process was killed or crashed ({status})")))
            })
            .is_some()
    }

    /// Kills the process, and waits until it is gone.
    pub fn reap(&self) {
        let mut child = self.child.lock();
        _ = child.kill();
        _ = child.wait();
        self.channel.close();
    }
}
