use std::ptr::null_mut;

use mooring_driver::sys::{CUarray_format::*, CUresult::*, *};

use crate::session::*;

fn create([width, height, depth]: [usize; 3], flags: u32) -> CUresult {
    let array = CUDA_ARRAY3D_DESCRIPTOR {
        Width: width,
        Height: height,
        Depth: depth,
        Format: CU_AD_FORMAT_UNSIGNED_INT8,
        NumChannels: 1,
        Flags: flags,
    };
    cu!(cuArray3DCreate_v2(&mut null_mut(), &array))
}

#[test]
fn the_gather_flag_needs_two_dimensions_and_has_its_own_limits() {
    const GATHER: u32 = CUDA_ARRAY3D_TEXTURE_GATHER;
    let session = Session::open();
    for size in [[4, 0, 0], [4, 4, 4], [32_769, 1, 0], [1, 32_769, 0]] {
        assert_eq!(create(size, GATHER), CUDA_ERROR_INVALID_VALUE, "{size:?}");
    }
    assert_eq!([create([32_768, 2, 0], GATHER), create([32_769, 2, 0], 0)], [CUDA_SUCCESS; 2]);
    assert_eq!(session.command("arrays"), "32768 2 1 8\n32769 2 1 0\n");
}

#[test]
fn the_longest_linear_texture_depends_on_its_texels() {
    let session = Session::open();
    let longest = |channels| -> usize {
        get!(cuDeviceGetTexture1DLinearMaxWidth(CU_AD_FORMAT_FLOAT, channels, session.ordinal))
    };
    assert_eq!([1, 2, 4].map(longest), [1 << 28, 1 << 28, 1 << 27]);
    let three_channels =
        cu!(cuDeviceGetTexture1DLinearMaxWidth(&mut 0, CU_AD_FORMAT_FLOAT, 3, session.ordinal));
    assert_eq!(three_channels, CUDA_ERROR_INVALID_VALUE);
}
