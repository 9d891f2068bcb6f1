//! The gate that every call and background job passes, and that closes at exit and in a forked child.
//!
//! CUDA's libraries tear themselves down in `atexit` handlers while other threads still run. The gate's
//! handler runs before theirs, refuses new calls and waits for the running ones. It frees nothing.
//!
//! A call that is only repeated takes no pass. Closing ends the era, which refuses it, and exit waits for the epoch
//! that it holds.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::door::{Door, Inside};
use super::error::{Error, Kind, Result};
use super::wait::nap;

const EXITING: usize = 1;
const FORKED: usize = 2;
/// The longest that exit waits for running calls and jobs.
const EXIT_WAIT: Duration = Duration::from_secs(5);

static CALLS: Door = Door(AtomicUsize::new(0));
static OWN_THREADS: Door = Door(AtomicUsize::new(0));
static UNPASSED: OnceLock<fn() -> bool> = OnceLock::new();

/// Holds the process's exit back, for a bounded time.
pub type Pass = Inside<'static>;

#[inline]
pub fn enter() -> Result<Pass> {
    CALLS.enter().map_err(refusal)
}

/// Fails once the gate has closed, so that a running call can stop waiting.
pub fn check() -> Result<()> {
    match CALLS.flags() {
        0 => Ok(()),
        flags => Err(refusal(flags)),
    }
}

/// Has exit wait until `has_none` holds too. It tells of the calls that have no pass.
pub fn await_unpassed(has_none: fn() -> bool) {
    UNPASSED.get_or_init(|| has_none);
}

/// Drops a reference in a call that has no pass. The last one may call the driver, so during exit it is forgotten.
#[inline(always)]
pub fn let_go<T>(reference: Arc<T>) {
    #[cold]
    fn drop_last<T>(last: T) {
        match enter() {
            Ok(_pass) => drop(last),
            Err(_) => std::mem::forget(last),
        }
    }
    Arc::into_inner(reference).into_iter().for_each(drop_last);
}

/// For one of Mooring's own threads, which is about to use the driver. `None` after [`give_notice`].
pub fn enter_unattended() -> Option<Pass> {
    OWN_THREADS.enter().ok()
}

pub fn has_notice() -> bool {
    OWN_THREADS.flags() != 0
}

/// Waits for Mooring's own threads to leave the driver. From then on they go there only for a running call.
pub fn give_notice() {
    OWN_THREADS.close(EXITING);
    wait_until(|| OWN_THREADS.is_empty());
}

fn wait_until(is_empty: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_empty() && start.elapsed() < EXIT_WAIT {
        nap(Duration::from_micros(200));
    }
}

#[cold]
fn refusal(flags: usize) -> Error {
    if flags & FORKED != 0 {
        Error::new(
            Kind::Forked,
            "This process was forked from one that had used CUDA, and CUDA does not work in a forked child. \
             Fork before the first use, or start a new program.",
        )
    } else {
        Error::new(Kind::Exiting, "The process is exiting, so Mooring takes no more calls.")
    }
}

pub use platform::{arm, guard_main_thread};

#[cfg(unix)]
mod platform {
    use std::sync::Once;

    use super::*;
    use crate::runtime::base::era::Era;

    /// Puts the gate ahead of every exit handler so far. Handlers run in reverse order, so call this after
    /// each first use of a library, or of a part of one that sets itself up lazily.
    pub fn arm() {
        static FORK_HANDLER: Once = Once::new();
        // SAFETY: the handlers take no arguments, and the library is linked so that it is never unloaded.
        unsafe {
            FORK_HANDLER.call_once(|| _ = libc::pthread_atfork(None, None, Some(mark_forked)));
            libc::atexit(close);
        }
    }

    /// On the main thread, closes the gate ahead of even a handler that a running first use has just
    /// registered: `exit` runs its own thread's destructors before any handler.
    pub fn guard_main_thread() {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            struct CloseOnExit;
            impl Drop for CloseOnExit {
                fn drop(&mut self) {
                    close();
                }
            }
            thread_local! {
                static GUARD: CloseOnExit = const { CloseOnExit };
            }
            // SAFETY: neither call takes an argument or can fail.
            if unsafe { libc::syscall(libc::SYS_gettid) == libc::c_long::from(libc::getpid()) } {
                _ = GUARD.try_with(|_| ());
            }
        }
    }

    extern "C" fn mark_forked() {
        CALLS.close(FORKED);
        Era::end();
    }

    extern "C" fn close() {
        // A forked child has none of the threads that the count speaks of.
        if CALLS.close(EXITING) == 0 {
            Era::end();
            wait_until(|| CALLS.is_empty() && UNPASSED.get().is_none_or(|has_none| has_none()));
        }
    }
}

/// Windows ends other threads before it runs a library's handlers, so only a host's notice comes in time.
#[cfg(windows)]
mod platform {
    use std::ffi::c_void;

    #[link(name = "kernel32")]
    extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
    }

    /// Pins the library against unloading.
    pub fn arm() {
        const PIN: u32 = 1;
        const FROM_ADDRESS: u32 = 4;
        let mut module = std::ptr::null_mut();
        // SAFETY: with `FROM_ADDRESS` the name is only an address inside this library.
        unsafe {
            GetModuleHandleExW(PIN | FROM_ADDRESS, std::ptr::from_ref(&super::CALLS).cast(), &mut module)
        };
    }

    pub fn guard_main_thread() {}
}
