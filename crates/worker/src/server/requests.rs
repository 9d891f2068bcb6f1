//! The requests that are no row of a library.

use std::sync::atomic::Ordering::Relaxed;

use mooring_driver::mapping::ok;
use mooring_driver::{code, Code};

use super::{arrays, memory, stop, Incoming};
use crate::wire::bytes::GARBLED;
use crate::wire::request::*;
use crate::wire::rows::Library;
use crate::wire::{tag, Id, STREAMS};

pub fn serve(request: u16, call: &mut Incoming) -> Result<(), Code> {
    match request {
        WAKE => call.object().map(drop),
        END => end(call),
        RENUMBER => renumber(call),
        CREATE_CHUNK => memory::create_chunk(call),
        IMPORT_CHUNK => memory::import_chunk(call),
        END_CHUNK => memory::end_chunk(call),
        CLAIM => memory::claim(call),
        UNCLAIM => memory::unclaim(call),
        SEAL => memory::seal(call),

        MEASURE_ARRAY => arrays::measure(call),
        LAY_ARRAY => arrays::lay(call),
        END_ARRAY => arrays::end(call),
        MAP_PAGES => memory::map_pages(call),
        ARE_PAGES_PINNED => memory::are_pages_pinned(call),
        END_PAGES => memory::end_pages(call),
        LOAD_LIBRARY => load_library(call),
        COMMAND => command(call),
        ELAPSED_TIMES => elapsed_times(call),
        _ => Err(GARBLED),
    }
}

/// Takes pairs of events, and gives the milliseconds between each, or NaN where the driver has none.
fn elapsed_times(call: &mut Incoming) -> Result<(), Code> {
    while !call.body.0.is_empty() {
        let (start, end, mut time) = (call.object()?, call.object()?, 0.0);
        // SAFETY: the output is valid, and both events are live.
        let result =
            unsafe { (call.server.mapper.driver.cuEventElapsedTime)(&mut time, start as _, end as _) };
        call.reply.put(ok(result).map_or(f32::NAN, |()| time).to_bits());
    }
    Ok(())
}

/// Takes an object and what was found in it, and then the request that destroys it. A draft needs no destroying.
fn end(call: &mut Incoming) -> Result<(), Code> {
    let objects = &call.server.objects;
    let ids = (0..call.body.get::<usize>()?).map(|_| call.body.get()).collect::<Result<Vec<Id>, _>>()?;
    if ids.first().and_then(|&id| objects.made(id)).is_some() {
        call.run()?;
    }
    ids.into_iter().for_each(|id| objects.forget(id));
    Ok(())
}

/// Takes texture and surface objects in order of number, and makes each with the number that it had.
///
/// The driver hands out the lowest free number. So a gap is filled with more copies of the next object, until the end.
fn renumber(call: &mut Incoming) -> Result<(), Code> {
    let (server, mut fillers) = (call.server, Vec::new());
    while !call.body.0.is_empty() {
        let (wanted, is_surface, id) =
            (call.body.get::<u64>()?, call.body.get::<u8>()? != 0, call.body.get()?);
        let mut got = call.resolve(id)?;
        while got < wanted {
            fillers.push((got, is_surface));
            server.objects.unmake(id);
            got = call.resolve(id)?;
        }
        if got != wanted {
            let text = format!(
                "the driver gave texture object {wanted} the number {got}. Dispose the worker's textures"
            );
            stop(server.channel, tag::FAILURE, 0, &text);
        }
    }
    let driver = server.mapper.driver;
    fillers.into_iter().try_for_each(|(number, is_surface)| {
        // SAFETY: the object was just made, and nothing knows it.
        ok(unsafe {
            (if is_surface { driver.cuSurfObjectDestroy } else { driver.cuTexObjectDestroy })(number)
        })
    })
}

/// Takes a library, and if it is missing replies with the reason.
fn load_library(call: &mut Incoming) -> Result<(), Code> {
    let missing = match call.body.get::<u8>()? {
        library if library == Library::Blas as u8 => call.server.blas().err(),
        library if library == Library::Fft as u8 => call.server.fft().err(),
        _ => call.server.solver().err(),
    };
    call.reply.run(missing.map(|missing| missing.to_string()).unwrap_or_default().as_bytes());
    Ok(())
}

/// For tests: takes a command for the emulator, and replies with its answer or with what is wrong.
fn command(call: &mut Incoming) -> Result<(), Code> {
    let (server, command) = (call.server, call.body.text()?);
    let device = mooring_emulator::Device::get(server.mapper.device as usize).filter(|_| server.is_emulator);
    if let Some(mut noise) = command.strip_prefix("scribble ").and_then(|seed| seed.parse::<u64>().ok()) {
        let mut next = || {
            noise = noise.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            noise.rotate_left(32)
        };
        let board = &server.board;
        (0..STREAMS).for_each(|stream| board.progress(stream).store(next() as u32, Relaxed));
        [board.head(), board.tail(), board.asleep()].iter().for_each(|word| word.store(next(), Relaxed));
        return Ok(());
    }
    let answer = device.ok_or(code::NOT_SUPPORTED)?.command(&command);
    let (Ok(text) | Err(text)) = &answer;
    call.reply.run(text.as_bytes());
    answer.map(drop).or(Err(GARBLED))
}
