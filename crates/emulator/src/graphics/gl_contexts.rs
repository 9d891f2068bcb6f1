//! The stand-in's OpenGL contexts, with as much of OpenGL as labels a vertex array.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_void, CStr};
use std::sync::{Arc, Weak};

use mooring_driver::graphics::GlContext;
use parking_lot::Mutex;

thread_local! {
    /// The handle of the context that is current, or 0, and its device.
    static CURRENT: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// A context is made when its handle is first used, and again after it has been destroyed.
static CONTEXTS: Mutex<BTreeMap<usize, Arc<Labels>>> = Mutex::new(BTreeMap::new());

/// All that a context has: the label of each vertex array, whose names count from 1.
pub(super) type Labels = Mutex<Vec<Vec<u8>>>;

pub(super) fn make_current(handle: usize, device: usize) {
    CURRENT.set((handle, device));
}

pub(super) fn destroy(handle: usize) {
    CONTEXTS.lock().remove(&handle);
}

pub(super) fn gl_context() -> Option<GlContext> {
    extern "system" fn current() -> usize {
        CURRENT.get().0
    }
    // SAFETY: the functions below have OpenGL's signatures.
    unsafe { GlContext::given_by(current, lookup) }
}

/// The device of the context that is current.
pub(super) fn gl_device() -> Option<usize> {
    gl_context().map(|_| CURRENT.get().1)
}

/// The context that is current, for as long as it is not destroyed.
pub(super) fn life() -> Weak<Labels> {
    Arc::downgrade(&labels())
}

fn labels() -> Arc<Labels> {
    CONTEXTS.lock().entry(CURRENT.get().0).or_default().clone()
}

unsafe extern "system" fn lookup(name: *const c_char) -> *const c_void {
    // SAFETY: the caller gives a C string.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"glGetInteger64v" => get_binding as _,
        b"glGenVertexArrays" => generate as _,
        b"glBindVertexArray" => bind as _,
        b"glIsVertexArray" => exists as _,
        b"glObjectLabel" => set_label as _,
        b"glGetObjectLabel" => get_label as _,
        _ => std::ptr::null(),
    }
}

extern "system" fn get_binding(_what: u32, array: &mut i64) {
    *array = 0;
}

extern "system" fn generate(_one: i32, array: &mut u32) {
    let labels = labels();
    labels.lock().push(Vec::new());
    *array = labels.lock().len() as u32;
}

extern "system" fn bind(_array: u32) {}

extern "system" fn exists(array: u32) -> u8 {
    (1..=labels().lock().len()).contains(&(array as usize)).into()
}

unsafe extern "system" fn set_label(_kind: u32, array: u32, length: i32, label: *const u8) {
    // SAFETY: the caller gives that many bytes.
    labels().lock()[array as usize - 1] =
        unsafe { std::slice::from_raw_parts(label, length as usize) }.into();
}

unsafe extern "system" fn get_label(_kind: u32, array: u32, room: i32, length: &mut i32, output: *mut u8) {
    let label = labels().lock()[array as usize - 1].clone();
    *length = room.min(label.len() as i32);
    // SAFETY: the caller has that much room.
    unsafe { output.copy_from_nonoverlapping(label.as_ptr(), *length as usize) };
}
