//! A C caller's mistakes are error codes, and change nothing.

use mooring::ffi::buffer::{mooring_buffer_clear, mooring_buffer_info, MooringBufferInfo};
use mooring::ffi::instance::MooringInstanceOptions;
use mooring::ffi::interop::mooring_context_pop;
use mooring::ffi::library::mooring_release;
use mooring::ffi::status::MooringStatus::{Disposed, InvalidArgument};
use mooring::ffi::stream::mooring_stream_create;

use super::*;

#[test]
fn a_second_release_is_an_error_and_spares_the_object_that_took_its_place() {
    let gpu = open(0);
    let first = upload(gpu, &[1.0]);
    ok(mooring_release(first));
    let second = upload(gpu, &[2.0]);
    refused(mooring_release(first), Disposed, "disposed");
    assert_eq!(read(second), [2.0]);

    ok(mooring_release(gpu));
    refused(mooring_release(second), Disposed, "closed");
    refused(mooring_release(gpu), Disposed, "closed");
}

#[test]
fn an_id_of_another_kind_or_instance_is_named() {
    let (gpu, other) = (open(0), open(0));
    let (buffer, stream) = (upload(gpu, &[3.0]), make(|out| unsafe { mooring_stream_create(other, out) }));
    refused(
        mooring_buffer_clear(stream, 0, 4, OWN_STREAM),
        InvalidArgument,
        "must be a buffer, but is a stream",
    );
    refused(mooring_buffer_clear(buffer, 0, 4, stream), InvalidArgument, "another instance");
    refused(mooring_buffer_clear(MooringId(0), 0, 4, OWN_STREAM), InvalidArgument, "buffer is 0");
    assert_eq!(read(buffer), [3.0]);
}

#[test]
fn a_null_pointer_is_named() {
    let gpu = open(0);
    let buffer = upload(gpu, &[4.0]);
    unsafe {
        let write = mooring_buffer_write(buffer, 0, null(), 4, OWN_STREAM, null_mut());
        refused(write, InvalidArgument, "host is a null pointer");
        refused(mooring_stream_create(gpu, null_mut()), InvalidArgument, "stream is a null pointer");
        refused(mooring_buffer_info(buffer, null_mut()), InvalidArgument, "info is a null pointer");
    }
    assert_eq!(read(buffer), [4.0]);
}

#[test]
fn a_range_that_overflows_is_refused_and_outputs_are_left_alone() {
    let (gpu, mut id) = (open(0), 7);
    let buffer = upload(gpu, &[5.0]);
    refused(mooring_buffer_clear(buffer, u64::MAX, 4, OWN_STREAM), InvalidArgument, "do not fit");
    let huge = unsafe { mooring_buffer_allocate(gpu, FLOAT, 1 << 62, 0, OWN_STREAM, &mut id, null_mut()) };
    refused(huge, InvalidArgument, "overflows");
    assert_eq!((id, read(buffer)), (7, [5.0]));
}

#[test]
fn a_short_struct_is_refused_and_not_written() {
    let options = MooringInstanceOptions { size: 4, ..Default::default() };
    let opened = unsafe { mooring_instance_open(MOORING_DEVICE_EMULATOR, &options, &mut 0) };
    refused(opened, InvalidArgument, "options.size");

    let mut info = MooringBufferInfo { size: 8, length: 99, ..Default::default() };
    refused(unsafe { mooring_buffer_info(upload(open(0), &[0.0]), &mut info) }, InvalidArgument, "info.size");
    assert_eq!(info.length, 99);
}

#[test]
fn a_newer_callers_struct_works_unless_it_sets_an_unknown_option() {
    #[repr(C)]
    struct Newer(MooringInstanceOptions, u64);
    let open_with = |option| {
        let newer =
            Newer(MooringInstanceOptions { size: size_of::<Newer>() as u32, ..Default::default() }, option);
        unsafe { mooring_instance_open(MOORING_DEVICE_EMULATOR, (&raw const newer).cast(), &mut 0) }
    };
    ok(open_with(0));
    refused(open_with(1), InvalidArgument, "this version of Mooring lacks");
}

#[test]
fn a_pop_without_a_push_is_refused() {
    refused(mooring_context_pop(), InvalidArgument, "no push");
}

#[test]
fn each_thread_has_its_own_last_error() {
    mooring_release(MooringId(0));
    assert_eq!(std::thread::spawn(last_error).join().unwrap(), "");
    assert!(last_error().contains("not an id"));
}
