//! Telling which OpenGL context is current.
//!
//! A new context may get a destroyed one's handle. So Mooring leaves a *mark* in each context that it uses: an empty
//! vertex array with a label that no other has. Contexts never share vertex arrays, so the mark ends with its context.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void, CStr};
use std::ptr::fn_addr_eq;
use std::sync::{Mutex, PoisonError};

use crate::search::system;

const GL_VERTEX_ARRAY: u32 = 0x8074;
const GL_VERTEX_ARRAY_BINDING: u32 = 0x85b5;

/// A function such as `eglGetCurrentContext`.
pub type Current = extern "system" fn() -> usize;
/// A function such as `eglGetProcAddress`.
pub type Lookup = unsafe extern "system" fn(name: *const c_char) -> *const c_void;

/// The latest mark that was left under each handle.
static MARKS: Mutex<BTreeMap<usize, Mark>> = Mutex::new(BTreeMap::new());

/// An OpenGL context, which may have been destroyed.
#[derive(Clone, Copy)]
pub struct GlContext {
    current: Current,
    lookup: Lookup,
    handle: usize,
    mark: Option<Mark>,
}

#[derive(Clone, Copy)]
struct Mark {
    array: u32,
    /// How many contexts have had the handle so far.
    life: u64,
    reader: Reader,
}

/// What reads a mark. Looking these up takes much longer than calling them.
#[derive(Clone, Copy)]
struct Reader {
    exists: unsafe extern "system" fn(array: u32) -> u8,
    label: unsafe extern "system" fn(kind: u32, array: u32, room: i32, length: *mut i32, label: *mut u8),
}

impl GlContext {
    /// The context that is current on this thread.
    ///
    /// # Safety
    /// `lookup` gives OpenGL's functions, or null.
    pub unsafe fn given_by(current: Current, lookup: Lookup) -> Option<Self> {
        Some(Self { current, lookup, handle: current(), mark: None }).filter(|context| context.handle != 0)
    }

    /// Whether this context, or a later one with its handle, is current.
    pub fn is_current(&self) -> bool {
        self.current_handle() == self.handle
    }

    pub fn handle(&self) -> usize {
        self.handle
    }

    /// The handle of whichever context is current, or 0. It tells only of contexts of the same window system.
    pub fn current_handle(&self) -> usize {
        (self.current)()
    }

    pub fn has_window_system_of(&self, other: &Self) -> bool {
        fn_addr_eq(self.current, other.current)
    }

    /// Leaves a mark in this context, which is current, unless it has one or has no labels.
    pub fn marked(self) -> Self {
        let mut marks = MARKS.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = marks.get(&self.handle).copied();
        let mark = earlier
            .filter(|&mark| self.has(mark))
            .or_else(|| self.leave_mark(earlier.map_or(1, |mark| mark.life + 1)));
        marks.extend(mark.map(|mark| (self.handle, mark)));
        Self { mark, ..self }
    }

    /// Whether the context that is current only has this one's handle. Ask only while [`Self::is_current`].
    pub fn is_replaced(&self) -> bool {
        self.mark.is_some_and(|mark| !self.has(mark))
    }

    /// The address tells this copy of the library from another.
    fn label(&self, life: u64) -> String {
        format!("Mooring {:p} {:x} {life}", &raw const MARKS, self.handle)
    }

    /// The context's state stays as it was.
    fn leave_mark(&self, life: u64) -> Option<Mark> {
        let (label, mut bound, mut array) = (self.label(life), 0, 0);
        // SAFETY: these are OpenGL's signatures, a context is current, and the pointers are valid.
        unsafe {
            // WGL does not give `glGetIntegerv`, which is as old as OpenGL 1.1.
            let get: unsafe extern "system" fn(u32, *mut i64) = self.function(c"glGetInteger64v")?;
            let generate: unsafe extern "system" fn(i32, *mut u32) = self.function(c"glGenVertexArrays")?;
            let bind: unsafe extern "system" fn(u32) = self.function(c"glBindVertexArray")?;
            let set_label: unsafe extern "system" fn(u32, u32, i32, *const u8) =
                self.function(c"glObjectLabel")?;
            get(GL_VERTEX_ARRAY_BINDING, &mut bound);
            generate(1, &mut array);
            // A name is an object only once it has been bound.
            bind(array);
            bind(bound as u32);
            set_label(GL_VERTEX_ARRAY, array, label.len() as i32, label.as_ptr());
        }
        Some(Mark { array, life, reader: self.reader()? }).filter(|&mark| self.has(mark))
    }

    /// This raises no OpenGL error in any context.
    fn has(&self, mark: Mark) -> bool {
        // WGL's functions are valid only for the context that was current.
        let Some(reader) = (if cfg!(windows) { self.reader() } else { Some(mark.reader) }) else {
            return false;
        };
        let (mut label, mut length) = ([0; 80], 0);
        // SAFETY: a context is current, and the outputs are valid.
        unsafe {
            if (reader.exists)(mark.array) != 0 {
                (reader.label)(
                    GL_VERTEX_ARRAY,
                    mark.array,
                    label.len() as i32,
                    &mut length,
                    label.as_mut_ptr(),
                );
            }
        }
        label.get(..length as usize) == Some(self.label(mark.life).as_bytes())
    }

    fn reader(&self) -> Option<Reader> {
        // SAFETY: the fields have OpenGL's signatures.
        unsafe {
            Some(Reader {
                exists: self.function(c"glIsVertexArray")?,
                label: self.function(c"glGetObjectLabel")?,
            })
        }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the name is a C string, and the caller vouches for the type.
        unsafe {
            let address = (self.lookup)(name.as_ptr());
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }
}

/// A thread can have a context only from a library that is loaded, so none is loaded here.
pub(crate) fn current() -> Option<GlContext> {
    const SYSTEMS: &[[&str; 3]] = if cfg!(windows) {
        &[["opengl32.dll", "wglGetCurrentContext", "wglGetProcAddress"]]
    } else {
        &[
            ["libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"],
            ["libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"],
            ["libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"],
        ]
    };
    // SAFETY: the functions have these types in every window system.
    SYSTEMS.iter().find_map(|&[library, current, lookup]| unsafe {
        GlContext::given_by(
            system::loaded_function(library, current)?,
            system::loaded_function(library, lookup)?,
        )
    })
}
