//! A device to oneself, with its primary context current, and short ways to call the driver.

use std::ptr::null_mut;
use std::time::{Duration, Instant};

use mooring_driver::sys::*;
use mooring_emulator::Device;
use parking_lot::{Mutex, MutexGuard};

/// Calls a row, and gives its result as the driver's enum.
macro_rules! cu {
    ($row:ident($($argument:expr),*)) => {
        {
            #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe)]
            // SAFETY: the tests pass valid pointers, and the emulator returns only codes that the enum has.
            let result = unsafe {
                std::mem::transmute::<u32, mooring_driver::sys::CUresult>((mooring_emulator::driver().$row)($($argument),*))
            };
            result
        }
    };
}

/// Calls a row that must succeed.
macro_rules! ok {
    ($($call:tt)*) => {
        assert_eq!($crate::session::cu!($($call)*), mooring_driver::sys::CUresult::CUDA_SUCCESS)
    };
}

/// Calls a row that must succeed, and gives its first argument, an output.
macro_rules! get {
    ($row:ident($($argument:expr),*)) => {{
        let mut output = Default::default();
        $crate::session::ok!($row(&mut output $(, $argument)*));
        output
    }};
}

pub(crate) use {cu, get, ok};

pub struct Session {
    pub device: &'static Device,
    pub ordinal: CUdevice,
    pub context: CUcontext,
    _turn: MutexGuard<'static, ()>,
}

impl Session {
    pub fn open() -> Self {
        Self::on(0)
    }

    pub fn on(ordinal: CUdevice) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        let context = get!(cuDevicePrimaryCtxRetain(ordinal));
        ok!(cuCtxPushCurrent_v2(context));
        Self { device: Device::get(ordinal as usize).unwrap(), ordinal, context, _turn }
    }

    pub fn command(&self, command: &str) -> String {
        self.device.command(command).unwrap()
    }

    pub fn until_waiting(&self, count: usize) {
        eventually(|| self.device.waiting() == count);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.device.clear();
        self.device.destroy_primary_context();
        self.device.take_misuses();
    }
}

pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "timed out");
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn stream() -> CUstream {
    get!(cuStreamCreate(CUstream_flags::CU_STREAM_NON_BLOCKING as u32))
}

pub fn record(stream: CUstream) -> CUevent {
    let event = get!(cuEventCreate(CUevent_flags::CU_EVENT_DISABLE_TIMING as u32));
    ok!(cuEventRecord(event, stream));
    event
}

pub fn upload(bytes: &[u8]) -> CUdeviceptr {
    let address = get!(cuMemAlloc_v2(bytes.len()));
    ok!(cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), null_mut()));
    ok!(cuStreamSynchronize(null_mut()));
    address
}

pub fn read<const N: usize>(address: CUdeviceptr, stream: CUstream) -> [u8; N] {
    let mut bytes = [0; N];
    ok!(cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), address, N, stream));
    bytes
}
