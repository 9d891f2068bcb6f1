//! Streams and events. Where a call takes an instance and a stream, stream 0 is the instance's own.

use interoptopus::ffi_function;
use smallvec::smallvec;

use super::guard::guard;
use super::marshal::Out;
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object};
use crate::runtime::features::event::{synchronize, Event};
use crate::runtime::features::instance::Instance;
use crate::runtime::order::stream::Stream;

impl Object for Stream {
    const NOUN: &'static str = "a stream";
}

impl Object for Event {
    const NOUN: &'static str = "an event";
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_stream_create(instance: MooringId, stream: *mut u64) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(stream, "stream") }?;
        let (instance, owner) = table::get::<Instance>(instance, "instance")?;
        out.set(table::insert(owner, instance.create_stream()?)?)
    })
}

/// Waits for the work that is on the stream now.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_stream_synchronize(
    instance: MooringId,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (_, stream, owner) = table::with_stream::<Instance>(instance, "instance", stream)?;
        let scope = stream.lineage.enter()?;
        // SAFETY: the ABI's rule for pointers.
        unsafe {
            waiting(wait, owner, |wait| synchronize(&scope, wait, || Ok(smallvec![stream.end(&scope)?])))
        }
    })
}

/// Makes later work on the stream wait for the event. The host does not wait.
#[ffi_function]
#[no_mangle]
pub extern "C" fn mooring_stream_wait_event(stream: MooringId, event: MooringId) -> MooringStatus {
    guard(|| {
        let (event, stream, _) = table::with_stream::<Event>(event, "event", stream)?;
        event.precede(&stream)
    })
}

/// Makes an event at the stream's present end.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_event_record(
    instance: MooringId,
    stream: MooringId,
    event: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let out = unsafe { Out::new(event, "event") }?;
        let (_, stream, owner) = table::with_stream::<Instance>(instance, "instance", stream)?;
        out.set(table::insert(owner, Event::record(&stream)?)?)
    })
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_event_synchronize(
    event: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    guard(|| {
        let (event, owner) = table::get::<Event>(event, "event")?;
        // SAFETY: the ABI's rule for pointers.
        unsafe { waiting(wait, owner, |wait| event.synchronize(wait)) }
    })
}

/// Waits for both events, and gives the device's time between them.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_event_elapsed(
    start: MooringId,
    end: MooringId,
    milliseconds: *mut f32,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let out = Out::new(milliseconds, "milliseconds")?;
        let (end, owner) = table::get::<Event>(end, "end")?;
        let start = table::read().owned::<Event>(owner, start, "start")?;
        out.set(waiting(wait, owner, |wait| end.milliseconds_since(&start, wait))?)
    })
}

super::exports! {
    functions: mooring_stream_create, mooring_stream_synchronize, mooring_stream_wait_event, mooring_event_record,
        mooring_event_synchronize, mooring_event_elapsed;
}
