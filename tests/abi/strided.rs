//! Strided copies and fills from C, where nothing has checked a view before the library does.

use mooring::ffi::buffer::mooring_buffer_fill;
use mooring::ffi::status::MooringStatus::InvalidArgument;
use mooring::ffi::strided::{mooring_buffer_allocate_pitched, mooring_strided_copy, MooringStridedView};

use super::*;

/// Two rows of two floats, without gaps.
fn square(memory: MooringId) -> MooringStridedView {
    MooringStridedView {
        size: size_of::<MooringStridedView>() as u32,
        width: 2,
        height: 2,
        depth: 1,
        pixel: FLOAT,
        memory: memory.0,
        row_pitch_bytes: 8,
        ..unsafe { std::mem::zeroed() }
    }
}

#[test]
fn a_view_that_leaves_its_memory_is_named_and_nothing_is_copied() {
    let (gpu, mut host) = (open(0), [5f32, 6.0, 7.0, 8.0]);
    let buffer = upload(gpu, &[1.0, 2.0, 3.0, 4.0]);
    let to = square(buffer);
    let from = MooringStridedView { host: host.as_mut_ptr().cast(), host_bytes: 16, ..square(MooringId(0)) };
    let copy = |to, from| unsafe { mooring_strided_copy(gpu, &to, &from, OWN_STREAM, null_mut()) };
    let huge = MooringStridedView { height: u32::MAX, depth: u32::MAX, ..to };
    for (to, mentions) in [
        (MooringStridedView { row_pitch_bytes: 7, ..to }, "destination: a row pitch of 7 bytes is shorter"),
        (MooringStridedView { depth: 2, slice_pitch_bytes: -15, ..to }, "a slice pitch of -15 bytes"),
        (MooringStridedView { row_pitch_bytes: -8, ..to }, "from byte -8 to byte 8"),
        (MooringStridedView { offset: 1, ..to }, "to byte 17, but the memory has 16 bytes"),
        (MooringStridedView { offset: u64::MAX, ..to }, "the rows reach"),
        (MooringStridedView { row_pitch_bytes: i64::MIN, ..to }, "the rows reach"),
        (MooringStridedView { slice_pitch_bytes: i64::MAX, ..huge }, "the rows reach"),
        (MooringStridedView { memory: gpu.0, ..to }, "destination must be a buffer"),
        (MooringStridedView { size: 8, ..to }, "destination.size"),
    ] {
        refused(copy(to, from), InvalidArgument, mentions);
    }
    refused(
        copy(to, MooringStridedView { host_bytes: 15, ..from }),
        InvalidArgument,
        "source: the rows reach",
    );
    refused(
        copy(to, MooringStridedView { host: null_mut(), ..from }),
        InvalidArgument,
        "source.host is a null",
    );
    refused(
        unsafe { mooring_strided_copy(gpu, &to, null(), OWN_STREAM, null_mut()) },
        InvalidArgument,
        "source",
    );
    assert_eq!(read(buffer), [1.0, 2.0, 3.0, 4.0]);

    ok(copy(MooringStridedView { offset: 8, row_pitch_bytes: -8, ..to }, from));
    assert_eq!(read(buffer), [7.0, 8.0, 5.0, 6.0]);
}

#[test]
fn a_fill_or_a_pitched_allocation_of_an_impossible_size_is_refused() {
    let (gpu, value) = (open(0), [0u8; 3]);
    let buffer = upload(gpu, &[1.0]);
    for value_bytes in [0, 3] {
        let filled =
            unsafe { mooring_buffer_fill(buffer, 0, 4, value.as_ptr().cast(), value_bytes, OWN_STREAM) };
        refused(filled, InvalidArgument, "not a whole number of values");
    }
    assert_eq!(read(buffer), [1.0]);

    for (width, rows) in [(u64::MAX, 1), (1, u64::MAX), (1 << 62, 0)] {
        let (mut id, mut pitch) = (7, 7);
        let allocated = unsafe {
            mooring_buffer_allocate_pitched(
                gpu,
                FLOAT,
                width,
                rows,
                0,
                OWN_STREAM,
                &mut id,
                &mut pitch,
                null_mut(),
            )
        };
        refused(allocated, InvalidArgument, "overflows");
        assert_eq!((id, pitch), (7, 7));
    }
}
