//! The worker's end: it runs what the ring has against the real driver or the emulator.
//!
//! The main thread reads the ring, and runs everything that only enqueues. What has a reply may wait for the device,
//! so it goes to another thread. The worker decides nothing: when something fails it says so, and waits to be killed.

mod arrays;
mod helpers;
mod idling;
mod memory;
mod objects;
mod requests;
mod start;

use std::collections::HashMap;
use std::ffi::CStr;
use std::thread::{self, Thread};

use mooring_driver::mapping::{ok, Mapper};
use mooring_driver::search::Missing;
use mooring_driver::{code, Blas, Code, Fft, Solver};
use mooring_pages::Handle;
use parking_lot::{Condvar, Mutex};

use idling::Idling;
pub use objects::Incoming;

use crate::system::{self, Channel};
use crate::wire::board::Board;
use crate::wire::bytes::{Reader, Writer};
use crate::wire::ring::Receiver;
use crate::wire::{rows, tag, Frame, Id};

pub struct Server {
    pub mapper: Mapper,
    is_emulator: bool,
    context: usize,
    board: Board,
    /// The device's address of the board's progress.
    progress: u64,
    /// Whether the driver holds work back until it is asked about it, as those of Windows and WSL2 do.
    batches: bool,
    channel: &'static Channel,
    inbox: &'static Inbox,
    objects: objects::Objects,
    memory: memory::Memory,
    arrays: arrays::Arrays,
    helpers: helpers::Helpers,
}

/// Handles that have come through the channel, ahead of their frames.
#[derive(Default)]
struct Inbox(Mutex<HashMap<Id, Option<Handle>>>, Condvar);

impl Inbox {
    fn take(&self, id: Id) -> Option<Handle> {
        let mut handles = self.0.lock();
        self.1.wait_while(&mut handles, |handles| !handles.contains_key(&id));
        handles.remove(&id).flatten()
    }
}

/// The worker process, from start to end.
pub fn main() -> ! {
    let Ok(channel) = system::prepare_worker() else {
        eprintln!(
            "This is Mooring's native library. It runs as a program only when it starts itself as a worker."
        );
        system::exit()
    };
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort()
    }));
    let (channel, inbox) = (&*Box::leak(Box::new(channel)), &*Box::leak(Box::default()));
    let Ok(hello) = channel.receive() else { system::exit() };
    let reader = thread::current();
    thread::spawn(move || listen(channel, inbox, &reader));
    match start::open(channel, inbox, hello) {
        Ok((server, reply)) => {
            _ = channel.send(tag::REPLY, 0, code::SUCCESS, &reply.0, None);
            Box::leak(Box::new(server)).serve()
        }
        Err((code, reason)) => stop(channel, tag::FAILURE, code, &reason),
    }
}

/// This thread never calls the driver, so it sees the application end whatever the others are stuck in.
fn listen(channel: &Channel, inbox: &Inbox, reader: &Thread) {
    while let Ok(message) = channel.receive() {
        if message.tag == tag::HANDLE {
            inbox.0.lock().insert(message.key, message.handle);
            inbox.1.notify_all();
        } else {
            reader.unpark();
        }
    }
    system::exit()
}

fn stop(channel: &Channel, tag: u32, code: Code, text: &str) -> ! {
    flush_output();
    _ = channel.send(tag, 0, code, text.as_bytes(), None);
    loop {
        thread::park();
    }
}

/// The driver prints kernels' text through C's buffers, and a worker never exits in a way that empties them.
fn flush_output() {
    // SAFETY: null means every stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// The driver's name and text for a result.
fn explain(driver: &mooring_driver::Driver, result: Code) -> String {
    let [name, meaning] = [driver.cuGetErrorName, driver.cuGetErrorString].map(|get| {
        let mut text = std::ptr::null();
        // SAFETY: on success the driver gives a string that it keeps.
        unsafe { ok(get(result, &mut text)).ok().map(|()| CStr::from_ptr(text).to_string_lossy()) }
    });
    name.zip(meaning)
        .map_or_else(|| format!("CUDA error {result}"), |(name, meaning)| format!("{name} ({meaning})"))
}

impl Server {
    pub fn blas(&self) -> Result<&'static Blas, Missing> {
        if self.is_emulator {
            Ok(mooring_emulator::blas())
        } else {
            mooring_driver::blas()
        }
    }

    pub fn fft(&self) -> Result<&'static Fft, Missing> {
        if self.is_emulator {
            Ok(mooring_emulator::fft())
        } else {
            mooring_driver::fft()
        }
    }

    pub fn solver(&self) -> Result<&'static Solver, Missing> {
        if self.is_emulator {
            Ok(mooring_emulator::solver())
        } else {
            mooring_driver::solver()
        }
    }

    fn serve(&'static self) -> ! {
        let (mut ring, mut body, mut idling) = (Receiver::default(), Vec::new(), Idling::new());
        loop {
            let Ok(frame) =
                ring.receive(&self.board, &mut body, |tries, head| idling.pass_time(self, tries, head))
            else {
                stop(
                    self.channel,
                    tag::FAILURE,
                    0,
                    "the memory that it shares with the application was overwritten",
                )
            };
            let done = match frame {
                Frame::Ask { ticket } => {
                    self.helpers.hand(self, ticket, body.clone());
                    Ok(())
                }
                Frame::Tell => Incoming::new(self, &body).run(),
                Frame::Tick { stream, tick } if body.is_empty() => self.tick(stream, tick),
                Frame::Tick { stream, tick } => {
                    Incoming::new(self, &body).run().and_then(|()| self.tick(stream, tick))
                }
                Frame::Draft { id, has_handle } => {
                    self.objects.draft(id, body.clone(), has_handle.then(|| self.inbox.take(id)).flatten());
                    Ok(())
                }
            };
            if let Err(result) = done {
                self.fail(Reader(&body).get().unwrap_or(0), result);
            }
        }
    }

    fn tick(&'static self, stream: Id, tick: u32) -> Result<(), Code> {
        let (driver, raw) = (self.mapper.driver, Incoming::new(self, &[]).resolve(stream)? as _);
        // SAFETY: the stream is live, and the address is its word of the registered board.
        unsafe {
            ok((driver.cuStreamWriteValue32_v2)(raw, self.progress + 4 * u64::from(stream), tick, 0))?;
            if self.batches {
                (driver.cuStreamQuery)(raw);
            }
        }
        Ok(())
    }

    /// After a fault, the driver answers every call with it. Gives any other failure.
    fn look_for_a_fault(&self) -> Result<(), Code> {
        let driver = self.mapper.driver;
        // SAFETY: the default stream always exists.
        match unsafe { (driver.cuStreamQuery)(std::ptr::null_mut()) } {
            code::SUCCESS | code::NOT_READY => Ok(()),
            result if code::is_sticky(result) => {
                stop(self.channel, tag::FAULT, result, &explain(driver, result))
            }
            result => Err(result),
        }
    }

    /// For a call whose caller has gone on.
    fn fail(&self, row: u16, result: Code) -> ! {
        _ = self.look_for_a_fault();
        let (code, why) = match rows::is_of_a_library(row) {
            true => (0, format!("status {result}")),
            false => (result, explain(self.mapper.driver, result)),
        };
        stop(self.channel, tag::FAILURE, code, &format!("{} failed with {why}", rows::name(row)))
    }

    /// Runs a request that has a reply.
    fn answer(&'static self, ticket: u32, body: &[u8]) {
        let mut call = Incoming::new(self, body);
        let result = call.run().err().unwrap_or(code::SUCCESS);
        if result != code::SUCCESS {
            _ = self.look_for_a_fault();
        }
        flush_output();
        let Incoming { reply: Writer(bytes), reply_handle, .. } = call;
        if self.channel.send(tag::REPLY, ticket, result, &bytes, reply_handle.as_ref()).is_err() {
            // It is the handle that the system has no room for, or else the application has ended.
            _ = self.channel.send(tag::REPLY, ticket, code::OUT_OF_MEMORY, &[], None);
        }
    }

    /// Makes the context current on this thread.
    fn enter(&self) -> Result<(), Code> {
        // SAFETY: the context lives as long as the process.
        ok(unsafe { (self.mapper.driver.cuCtxPushCurrent_v2)(self.context as _) })
    }
}
