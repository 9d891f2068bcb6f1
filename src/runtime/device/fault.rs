//! Turning the driver's results into errors, and telling a failure that passes from a fault that stays.

use std::ffi::{c_char, CStr};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use mooring_driver::{code, Code, Driver};
use parking_lot::Mutex;

use super::{Context, Scope};
use crate::runtime::base::attachments::Attachment;
use crate::runtime::base::era::Era;
use crate::runtime::base::error::{Error, Kind, Result};

/// How many losses and faults the process has had. Hosts read it through a pointer.
pub static INCIDENTS: AtomicU32 = AtomicU32::new(0);

pub(super) fn note_incident() {
    Era::end();
    INCIDENTS.fetch_add(1, Ordering::AcqRel);
}

/// A device's first fault.
#[derive(Default)]
pub struct Latch {
    is_set: AtomicBool,
    fault: Mutex<Option<Error>>,
}

impl Latch {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.is_set.load(Ordering::Acquire)
    }

    #[inline]
    pub fn get(&self) -> Option<Error> {
        self.is_set().then(|| self.fault.lock().clone())?
    }

    /// Gives the fault that stays, which may be an earlier one.
    pub fn set(&self, fault: Error) -> Error {
        let mut first = self.fault.lock();
        if !self.is_set.swap(true, Ordering::AcqRel) {
            note_incident();
        }
        first.get_or_insert(fault).clone()
    }

    pub(super) fn clear(&self) {
        let mut fault = self.fault.lock();
        *fault = None;
        self.is_set.store(false, Ordering::Release);
    }
}

/// A call that fails this often in a row is taken to fail for good.
pub const TRIES: usize = 8;

/// The driver gives `UNKNOWN` both for a passing failure and after the system has reset the GPU. Only more tries tell.
impl Scope {
    /// [`Context::check`], for a call that was made with the context current.
    #[inline]
    pub fn check(&self, result: Code, call: &str) -> Result<()> {
        if result == code::SUCCESS {
            Ok(())
        } else {
            self.refuse(result, call)
        }
    }

    /// [`Self::check`] for a call that gives a value.
    pub fn take<T>(&self, result: std::result::Result<T, Code>, call: &str) -> Result<T> {
        result.map_err(|result| self.refuse(result, call).expect_err("a call failed with success"))
    }

    #[cold]
    fn refuse(&self, result: Code, call: &str) -> Result<()> {
        if let Some(session) = self.session() {
            // A worker finds its faults itself, and ends.
            let passing = || check(self.device.backend.driver, result, call.trim_end_matches("_v2"));
            return session.ending().map_or_else(passing, |ending| Err(ending.into()));
        }
        if result == code::UNKNOWN && self.is_broken() {
            return Err(self.fault(result));
        }
        self.context.check(result, call)
    }

    #[cold]
    fn is_broken(&self) -> bool {
        // SAFETY: this scope's context exists, though `Context::enqueue` may not have made it current.
        let Ok(scope) = (unsafe { Self::enter(self.context) }) else { return false };
        // SAFETY: the outputs are valid.
        (0..TRIES).all(|_| unsafe { (scope.driver().cuMemGetInfo_v2)(&mut 0, &mut 0) } == code::UNKNOWN)
    }
}

impl Context {
    /// Makes and checks one of the calls that enter the context, which are safe to repeat.
    #[inline(always)]
    pub(super) fn ask(&self, name: &str, mut call: impl FnMut() -> Code) -> Result<()> {
        for _ in 0..TRIES {
            match call() {
                code::UNKNOWN => {}
                result => return self.check(result, name),
            }
        }
        Err(self.fault(code::UNKNOWN))
    }

    /// Turns a driver result into an error, and latches a fault.
    #[inline]
    pub fn check(&self, result: Code, call: &str) -> Result<()> {
        if result == code::SUCCESS {
            Ok(())
        } else {
            self.fail(result, call)
        }
    }

    #[cold]
    fn fail(&self, result: Code, call: &str) -> Result<()> {
        if result == code::CONTEXT_IS_DESTROYED {
            // The next entry confirms it. The pools may be locked here.
            Err(self.lost_error().with_driver_code(result))
        } else if code::is_sticky(result) {
            Err(self.fault(result))
        } else {
            check(self.driver, result, call.trim_end_matches("_v2"))
        }
    }

    /// The error for a poll that keeps failing with `result`. Nobody can learn any more whether work has ended.
    #[cold]
    pub fn fail_for_good(&self, result: Code) -> Error {
        if self.worker.is_some() {
            return mooring_worker::ending_of_a_visit()
                .as_ref()
                .map_or_else(|| self.interruption(), Error::from);
        }
        match self.still_exists() {
            Ok(false) => self.lost_error().with_driver_code(result),
            _ => self.fault(result),
        }
    }

    #[cold]
    fn fault(&self, result: Code) -> Error {
        let (device, finding) =
            (self.device, self.device.emulated.and_then(mooring_emulator::Device::finding));
        let message = match (&finding, device.is_created()) {
            (Some(finding), true) => finding.to_string(),
            (Some(finding), false) => {
                format!("{finding}\n{}", self.describe(result, name(self.driver, result)))
            }
            (None, true) => format!("Work failed on an emulator with {}.", explain(self.driver, result)),
            (None, false) => self.describe(result, explain(self.driver, result)),
        };
        device
            .fault
            .set(Error::new(Kind::DeviceFaulted, message).with_driver_code(result).with_finding(finding))
    }

    /// The text for a fault that lasts as long as the process.
    fn describe(&self, result: Code, explanation: String) -> String {
        let device = self.device;
        let launches: Vec<_> = device
            .contexts()
            .filter(|context| context.worker.is_none())
            .flat_map(|context| context.attachments.iter())
            .flat_map(Attachment::suspects)
            .collect();
        format!(
            "{} on {device}: {explanation}.{} Recent launches, latest first: {}. CUDA cannot recover from this: restart the \
             process. An instance in a worker (InstanceOptions.Worker) survives a fault.",
            if code::is_sticky(result) { "A kernel faulted" } else { "The driver keeps failing" },
            cause(result),
            if launches.is_empty() { "none by Mooring".to_owned() } else { launches.join(", ") },
        )
    }
}

fn cause(result: Code) -> &'static str {
    match result {
        code::LAUNCH_TIMEOUT => {
            " The display's watchdog ended a kernel that ran too long, which on Windows is 2 seconds. Split the \
             work into shorter launches."
        }
        code::UNKNOWN => " The system may have reset the GPU, as a display's watchdog does after a long kernel.",
        _ => "",
    }
}

/// Turns the result of a call that needs no context into an error.
pub fn check(driver: &Driver, result: Code, call: &str) -> Result<()> {
    if result == code::SUCCESS {
        return Ok(());
    }
    if code::is_sticky(result) {
        let fault = explain(driver, result);
        let message = format!(
            "A kernel has faulted: {fault}.{} CUDA cannot recover from this: restart the process.",
            cause(result)
        );
        return Err(Error::new(Kind::DeviceFaulted, message).with_driver_code(result));
    }
    let kind = if result == code::OUT_OF_MEMORY { Kind::OutOfMemory } else { Kind::Cuda };
    Err(Error::new(kind, format!("{call} failed with {}.", explain(driver, result))).with_driver_code(result))
}

/// The driver's name and text for a result code.
fn explain(driver: &Driver, result: Code) -> String {
    let name = name(driver, result);
    text(driver.cuGetErrorString, result)
        .map_or_else(|| name.clone(), |meaning| format!("{name} ({meaning})"))
}

fn name(driver: &Driver, result: Code) -> String {
    text(driver.cuGetErrorName, result).unwrap_or_else(|| format!("CUDA error {result}"))
}

fn text(get: unsafe extern "C" fn(Code, *mut *const c_char) -> Code, result: Code) -> Option<String> {
    let mut text = std::ptr::null();
    // SAFETY: on success the driver gives a string that it keeps.
    unsafe {
        (get(result, &mut text) == code::SUCCESS).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}
