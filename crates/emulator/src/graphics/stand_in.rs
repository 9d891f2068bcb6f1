//! The graphics API that tests play: its commands, and objects that are shared pages.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::Arc;

use mooring_driver::sys::{CUarray_format::*, CUDA_ARRAY3D_DESCRIPTOR};
use mooring_pages::{self as pages, Handle};
use parking_lot::Mutex;

use super::gl_contexts;
use crate::command::number;
use crate::mapping::External;
use crate::queue::Position;
use crate::Device;

static OBJECTS: Mutex<BTreeMap<u32, Arc<Shared>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
pub(super) enum Contents {
    Bytes,
    /// `None` for a format that CUDA does not have.
    Texels(Option<CUDA_ARRAY3D_DESCRIPTOR>),
}

/// A texture, a buffer, an allocation or a semaphore.
pub(super) struct Shared {
    handle: Handle,
    pub memory: External,
    pub contents: Contents,
    pub device: usize,
    /// How many of its registrations are mapped.
    pub mappings: AtomicU32,
    /// Direct3D 11 allows one registration at a time.
    pub is_registered_in_direct3d: AtomicBool,
    /// Where it was last unmapped, which is all that the graphics API waits for.
    pub returned: Mutex<Option<Position>>,
}

pub(super) fn find(name: u32) -> Option<Arc<Shared>> {
    OBJECTS.lock().get(&name).cloned()
}

fn create(device: &Device, bytes: usize, contents: Contents) -> Result<String, String> {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    let handle = pages::create(bytes).map_err(|error| error.to_string())?;
    let memory = External::new(&handle, bytes).map_err(|_| "there is no room for it")?;
    let (name, device) = (NEXT.fetch_add(1, SeqCst), device.ordinal);
    let shared = Shared {
        handle,
        memory,
        contents,
        device,
        mappings: 0.into(),
        is_registered_in_direct3d: false.into(),
        returned: Mutex::default(),
    };
    OBJECTS.lock().insert(name, Arc::new(shared));
    Ok(name.to_string())
}

/// Carries out a command that began with `graphics`.
pub(crate) fn command(device: &Device, words: &[&str]) -> Result<String, String> {
    let named = |name| find(number(name)?).ok_or_else(|| format!("there is no object {name}"));
    match *words {
        ["context", context] => gl_contexts::make_current(number(context)?, device.ordinal),
        ["destroy", context] => gl_contexts::destroy(number(context)?),
        ["buffer", bytes] => return create(device, number(bytes)?, Contents::Bytes),
        ["texture", format, width, height, depth, flags] => {
            let (known, channels) = match format {
                "rgba8" => (Some(CU_AD_FORMAT_UNSIGNED_INT8), 4),
                "r32f" => (Some(CU_AD_FORMAT_FLOAT), 1),
                _ => (None, 1),
            };
            let (width, height, depth, flags) =
                (number(width)?, number(height)?, number(depth)?, number(flags)?);
            let descriptor = known.map(|format| CUDA_ARRAY3D_DESCRIPTOR {
                Width: width,
                Height: height,
                Depth: depth,
                Format: format,
                NumChannels: channels,
                Flags: flags,
            });
            return create(device, 4 * width * height.max(1) * depth.max(1), Contents::Texels(descriptor));
        }
        ["export", name] => {
            let copy = named(name)?.handle.try_clone().map_err(|error| error.to_string())?;
            return Ok(pages::into_raw(copy).to_string());
        }
        ["access", name] => {
            let shared = named(name)?;
            if shared.mappings.load(SeqCst) > 0 {
                return Err(format!("object {name} is mapped"));
            }
            shared.returned.lock().take().inspect(Position::wait);
            return Ok((shared.memory.view.start() as usize).to_string());
        }
        ["delete", name] => _ = OBJECTS.lock().remove(&number(name)?),
        _ => return Err(format!("'graphics {}' is not an emulator command", words.join(" "))),
    }
    Ok(String::new())
}
