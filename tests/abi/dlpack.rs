//! DLPack both ways. Tensors are read and built by byte offset, so that the layout is tested too.

use std::ffi::c_void;
use std::sync::atomic::AtomicU64;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use mooring::ffi::buffer::{mooring_buffer_clear, mooring_buffer_info, MooringBufferInfo};
use mooring::ffi::device::mooring_device_trim;
use mooring::ffi::dlpack::*;
use mooring::ffi::interop::{mooring_buffer_lend, mooring_lease_value};
use mooring::ffi::library::mooring_release;
use mooring::ffi::status::MooringStatus::InvalidArgument;
use parking_lot::Mutex;

use super::*;

const EMULATED: u64 = 12;
const ONLY_THE_CONTEXT: &str = "context 1 0\n";

/// A versioned tensor as ten words, and what its deleter has seen.
#[repr(C)]
struct Produced {
    words: [u64; 10],
    deleted_on: Mutex<Vec<ThreadId>>,
    shape: [i64; 2],
    strides: [i64; 2],
}

const FLAGS: usize = 3;
const DATA: usize = 4;
const DEVICE: usize = 5;
const RANK_AND_TYPE: usize = 6;
const SHAPE: usize = 7;
const STRIDES: usize = 8;
const BYTE_OFFSET: usize = 9;

fn rank_and_type(rank: u64, code: u64, bits: u64) -> u64 {
    rank | code << 32 | bits << 40 | 1 << 48
}

impl Produced {
    /// Describes the last 2 x 2 of five floats, which a lease keeps.
    fn new(ordinal: u32) -> &'static mut Self {
        unsafe extern "C" fn note(tensor: *mut Produced) {
            unsafe { &*tensor }.deleted_on.lock().push(thread::current().id());
        }
        let buffer = upload(open(ordinal), &[0.0, 1.0, 2.0, 3.0, 4.0]);
        let lease = make(|out| unsafe { mooring_buffer_lend(buffer, OWN_STREAM, out) });
        let data = make(|out| unsafe { mooring_lease_value(lease, out) }).0;
        let (deleter, device) = (note as *const () as u64, EMULATED | u64::from(ordinal) << 32);
        let words = [1, 0, deleter, 0, data, device, rank_and_type(2, 2, 32), 0, 0, 4];
        let made =
            Box::leak(Box::new(Self { words, deleted_on: Mutex::default(), shape: [2, 2], strides: [2, 1] }));
        (made.words[SHAPE], made.words[STRIDES]) = (made.shape.as_ptr() as u64, made.strides.as_ptr() as u64);
        made
    }

    fn import(&mut self, gpu: MooringId, buffer: *mut u64) -> MooringStatus {
        unsafe { mooring_dlpack_import(gpu, std::ptr::from_mut(self).cast(), 0, buffer) }
    }
}

fn collect() -> u64 {
    make(|out| unsafe { mooring_dlpack_collect(out) }).0
}

fn collect_all() {
    let start = Instant::now();
    while collect() > 0 {
        assert!(start.elapsed() < Duration::from_secs(60), "a tensor is still held");
        thread::sleep(Duration::from_millis(1));
    }
}

fn trim(ordinal: u32) {
    ok(unsafe { mooring_device_trim(MOORING_DEVICE_EMULATOR + ordinal, null_mut()) });
}

fn export(buffer: MooringId, shape: &[i64], flags: u32) -> Result<*mut c_void, String> {
    let mut tensor = null_mut();
    let status =
        unsafe { mooring_dlpack_export(buffer, shape.as_ptr(), shape.len() as u32, 0, flags, &mut tensor) };
    (status == MooringStatus::Ok).then_some(tensor).ok_or_else(last_error)
}

fn info(buffer: MooringId) -> MooringBufferInfo {
    let mut info = MooringBufferInfo { size: size_of::<MooringBufferInfo>() as u32, ..Default::default() };
    ok(unsafe { mooring_buffer_info(buffer, &mut info) });
    info
}

fn ledger(ordinal: usize) -> String {
    trim(ordinal as u32);
    mooring_emulator::Device::get(ordinal).unwrap().command("ledger").unwrap()
}

#[test]
fn an_export_describes_its_buffer_in_both_layouts() {
    let float2 = MooringElement { lanes: 2, size: 8, ..FLOAT };
    let buffer = allocate(open(0), float2, 6);
    for (flags, tensor_at, deleter_at) in [(0, DATA, 2), (MOORING_DLPACK_LEGACY, 0, 7)] {
        for (asked, shape, strides) in [(&[][..], [6, 2], [2, 1]), (&[3, 4], [3, 4], [4, 1])] {
            let managed = export(buffer, asked, flags).unwrap();
            unsafe {
                let tensor = *managed.cast::<u64>().add(tensor_at).cast::<[u64; 6]>();
                assert_eq!(tensor[..3], [info(buffer).address, EMULATED, rank_and_type(2, 2, 32)]);
                assert_eq!(
                    (*(tensor[3] as *const [i64; 2]), *(tensor[4] as *const [i64; 2])),
                    (shape, strides)
                );
                assert!(flags != 0 || *managed.cast::<u64>() == 1, "the version is 1.0");
                (*managed.cast::<extern "C" fn(*mut c_void)>().add(deleter_at))(managed);
            }
        }
    }
}

#[test]
fn an_export_with_the_wrong_shape_is_refused() {
    let buffer = allocate(open(0), FLOAT, 6);
    assert!(export(buffer, &[4, 2], 0).unwrap_err().contains("has 8 values, but the buffer has 6"));
    assert!(export(buffer, &[-2, -3], 0).unwrap_err().contains("negative"));
    assert!(export(buffer, &[1 << 62, 4], 0).unwrap_err().contains("overflows"));
    assert!(export(buffer, &[6], 2).unwrap_err().contains("flags"));
}

#[test]
fn an_export_outlives_its_instance_and_is_freed_after_its_deleter() {
    let _alone = alone();
    for flags in [0, MOORING_DLPACK_LEGACY] {
        let (producer, consumer) = (open(1), open(1));
        let tensor = export(upload(producer, &[1.0, 2.0, 3.0]), &[], flags).unwrap();
        ok(mooring_release(producer));
        trim(1);
        upload(consumer, &[9.0; 3]);

        assert_eq!(
            read(make(|out| unsafe { mooring_dlpack_import(consumer, tensor, flags, out) })),
            [1.0, 2.0, 3.0]
        );
        ok(mooring_release(consumer));
        assert_ne!(ledger(1), ONLY_THE_CONTEXT);
        collect_all();
        assert_eq!(ledger(1), ONLY_THE_CONTEXT);
    }
}

#[test]
fn a_foreign_deleter_runs_once_after_the_work_and_only_on_the_collecting_thread() {
    let _alone = alone();
    let (gpu, tensor) = (open(2), Produced::new(2));
    let buffer = make(|out| tensor.import(gpu, out));
    assert_eq!((read(buffer), info(buffer).element), ([1.0, 2.0, 3.0, 4.0], FLOAT));

    command(2, "hold compute");
    ok(mooring_buffer_clear(buffer, 0, 16, OWN_STREAM));
    ok(mooring_release(gpu));
    thread::sleep(Duration::from_millis(50));
    assert_eq!((collect(), tensor.deleted_on.lock().len()), (1, 0));

    command(2, "resume");
    trim(2);
    assert_eq!(tensor.deleted_on.lock().len(), 0);
    collect_all();
    collect();
    assert_eq!(*tensor.deleted_on.lock(), [thread::current().id()]);
}

#[test]
fn a_tensor_from_a_lost_context_is_never_deleted() {
    let _alone = alone();
    let (gpu, tensor) = (open(3), Produced::new(3));
    let buffer = make(|out| tensor.import(gpu, out));
    command(3, "reset");
    refused(mooring_buffer_clear(buffer, 0, 4, OWN_STREAM), MooringStatus::DeviceLost, "destroyed");
    ok(mooring_release(gpu));
    collect_all();
    assert_eq!(tensor.deleted_on.lock().len(), 0);
}

#[test]
fn a_tensor_that_cannot_be_a_buffer_is_refused_and_stays_the_callers() {
    let _alone = alone();
    static COLUMN_MAJOR: [i64; 2] = [1, 2];
    static ON_HOST: AtomicU64 = AtomicU64::new(0);
    let gpu = open(0);
    for (word, value, reason) in [
        (0, 2, "DLPack 2"),
        (FLAGS, 1, "read-only"),
        (DEVICE, 1, "device (1, 0)"),
        (DEVICE, EMULATED | 1 << 32, "device (12, 1)"),
        (RANK_AND_TYPE, rank_and_type(2, 2, 8), "8 bits"),
        (RANK_AND_TYPE, rank_and_type(u32::MAX.into(), 2, 32), "but is -1"),
        (SHAPE, 0, "null"),
        (STRIDES, COLUMN_MAJOR.as_ptr() as u64, "contiguous"),
        (BYTE_OFFSET, 2, "aligned"),
        (BYTE_OFFSET, 8, "16 bytes do not fit the 12"),
        (DATA, ON_HOST.as_ptr() as u64, "not in any device allocation"),
    ] {
        let tensor = Produced::new(0);
        tensor.words[word] = value;
        refused(tensor.import(gpu, &mut 0), InvalidArgument, reason);
        assert_eq!((collect(), tensor.deleted_on.lock().len()), (0, 0));
    }
}
