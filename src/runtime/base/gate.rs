//! The gate that every call and worker passes, and that closes at exit and in a forked child.
//!
//! CUDA's libraries tear themselves down in `atexit` handlers while other threads still run. The gate's
//! handler runs before theirs, refuses new calls and waits for the running ones. It frees nothing.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::runtime::base::error::{Error, Kind, Result};

const EXITING: usize = 1;
const FORKED: usize = 2;
const ONE_CALL: usize = 4;

/// The two flags, under the number of running calls.
static STATE: AtomicUsize = AtomicUsize::new(0);

/// Holds the process's exit back, for a bounded time.
pub struct Pass(());

#[inline]
pub fn enter() -> Result<Pass> {
    let state = STATE.fetch_add(ONE_CALL, Ordering::AcqRel);
    let pass = Pass(());
    refuse(state).map(|()| pass)
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        STATE.fetch_sub(ONE_CALL, Ordering::Release);
    }
}

/// Fails once the gate has closed, so that a running call can stop waiting.
pub fn check() -> Result<()> {
    refuse(STATE.load(Ordering::Relaxed))
}

#[inline]
fn refuse(state: usize) -> Result<()> {
    if state & (EXITING | FORKED) == 0 {
        Ok(())
    } else if state & FORKED != 0 {
        Err(Error::new(
            Kind::Forked,
            "This process was forked from one that had used CUDA, and CUDA does not work in a forked child. \
             Fork before the first use, or start a new program.",
        ))
    } else {
        Err(Error::new(Kind::Exiting, "The process is exiting, so Mooring takes no more calls."))
    }
}

pub use platform::{arm, guard_main_thread};

#[cfg(unix)]
mod platform {
    use std::sync::Once;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::runtime::base::wait::nap;

    /// The longest that exit waits for running calls and workers.
    const EXIT_WAIT: Duration = Duration::from_secs(5);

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
            if unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() } {
                _ = GUARD.try_with(|_| ());
            }
        }
    }

    extern "C" fn mark_forked() {
        STATE.fetch_or(FORKED, Ordering::Relaxed);
    }

    extern "C" fn close() {
        // A forked child has none of the threads that the count speaks of.
        if STATE.fetch_or(EXITING, Ordering::AcqRel) & (EXITING | FORKED) != 0 {
            return;
        }
        let start = Instant::now();
        while STATE.load(Ordering::Acquire) >= ONE_CALL && start.elapsed() < EXIT_WAIT {
            nap(Duration::from_micros(200));
        }
    }
}

/// Windows ends other threads before it detaches libraries, so there is nothing to wait for.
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
            GetModuleHandleExW(PIN | FROM_ADDRESS, std::ptr::from_ref(&super::STATE).cast(), &mut module)
        };
    }

    pub fn guard_main_thread() {}
}
