//! Readable forms of the driver's descriptors for arrays, texture resources and 3D copies.

use std::ptr::null_mut;

use crate::sys::{CUdevice_attribute::*, CUmemorytype::*, CUresourcetype::*, *};

/// What a texture or surface object reads.
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    Array(CUarray),
    Mipmap(CUmipmappedArray),
    Linear { address: CUdeviceptr, format: CUarray_format, channels: u32, bytes: usize },
    Pitched { address: CUdeviceptr, format: CUarray_format, channels: u32, size: [usize; 2], pitch: usize },
}

impl Resource {
    pub fn descriptor(self) -> CUDA_RESOURCE_DESC {
        let reserved = CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_5 { reserved: [0; 32] };
        let mut res = CUDA_RESOURCE_DESC_st__bindgen_ty_1 { reserved };
        let kind = match self {
            Self::Array(array) => {
                res.array.hArray = array;
                CU_RESOURCE_TYPE_ARRAY
            }
            Self::Mipmap(mipmap) => {
                res.mipmap.hMipmappedArray = mipmap;
                CU_RESOURCE_TYPE_MIPMAPPED_ARRAY
            }
            Self::Linear { address, format, channels, bytes } => {
                (res.linear.devPtr, res.linear.format) = (address, format);
                (res.linear.numChannels, res.linear.sizeInBytes) = (channels, bytes);
                CU_RESOURCE_TYPE_LINEAR
            }
            Self::Pitched { address, format, channels, size, pitch } => {
                (res.pitch2D.devPtr, res.pitch2D.format, res.pitch2D.numChannels) =
                    (address, format, channels);
                (res.pitch2D.width, res.pitch2D.height, res.pitch2D.pitchInBytes) = (size[0], size[1], pitch);
                CU_RESOURCE_TYPE_PITCH2D
            }
        };
        CUDA_RESOURCE_DESC { resType: kind, res, flags: 0 }
    }
}

/// One end of a 3D copy.
#[derive(Clone, Copy, Debug)]
pub enum Side {
    /// `origin` is a byte in a row, a row and a slice.
    Array {
        array: CUarray,
        origin: [usize; 3],
    },
    /// Rows are `pitch` bytes apart, and a slice has as many as are copied.
    Device {
        address: CUdeviceptr,
        pitch: usize,
    },
    Host {
        address: *mut u8,
        pitch: usize,
    },
}

/// A copy of `extent`: the bytes in a row, the rows in a slice, and the slices.
pub fn copy_3d(to: Side, from: Side, extent: [usize; 3]) -> CUDA_MEMCPY3D {
    let [to, from] = [to, from].map(|side| match side {
        Side::Array { array, origin } => (CU_MEMORYTYPE_ARRAY, origin, null_mut(), 0, array, 0),
        Side::Device { address, pitch } => {
            (CU_MEMORYTYPE_DEVICE, [0; 3], null_mut(), address, null_mut(), pitch)
        }
        Side::Host { address, pitch } => (CU_MEMORYTYPE_HOST, [0; 3], address, 0, null_mut(), pitch),
    });
    CUDA_MEMCPY3D {
        srcMemoryType: from.0,
        srcXInBytes: from.1[0],
        srcY: from.1[1],
        srcZ: from.1[2],
        srcHost: from.2.cast_const().cast(),
        srcDevice: from.3,
        srcArray: from.4,
        srcPitch: from.5,
        srcHeight: extent[1],
        srcLOD: 0,
        reserved0: null_mut(),
        dstMemoryType: to.0,
        dstXInBytes: to.1[0],
        dstY: to.1[1],
        dstZ: to.1[2],
        dstHost: to.2.cast(),
        dstDevice: to.3,
        dstArray: to.4,
        dstPitch: to.5,
        dstHeight: extent[1],
        dstLOD: 0,
        reserved1: null_mut(),
        WidthInBytes: extent[0],
        Height: extent[1],
        Depth: extent[2],
    }
}

/// The device attributes that bound an array, each with the axis (width, height, depth) that it bounds.
pub fn size_limits(array: &CUDA_ARRAY3D_DESCRIPTOR, mipmapped: bool) -> Vec<(usize, CUdevice_attribute)> {
    let flag = |flag| array.Flags & flag != 0;
    let (texture, surface): (&[_], &[_]) = match (flag(CUDA_ARRAY3D_CUBEMAP), flag(CUDA_ARRAY3D_LAYERED)) {
        (true, true) => (
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS),
            ],
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS),
            ],
        ),
        (true, false) => (
            &[(0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH)],
            &[(0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH)],
        ),
        (false, true) if array.Height == 0 => (
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS),
            ],
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS),
            ],
        ),
        (false, true) => (
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
                (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS),
            ],
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH),
                (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS),
            ],
        ),
        _ if array.Depth != 0 => (
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH),
                (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH),
            ],
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH),
                (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT),
                (2, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH),
            ],
        ),
        _ if array.Height != 0 => (
            if mipmapped {
                &[
                    (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH),
                    (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT),
                ]
            } else {
                &[
                    (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH),
                    (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT),
                ]
            },
            &[
                (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH),
                (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT),
            ],
        ),
        _ if mipmapped => (
            &[(0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH)],
            &[(0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH)],
        ),
        _ => (
            &[(0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH)],
            &[(0, CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH)],
        ),
    };
    let gather: &[_] = &[
        (0, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH),
        (1, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT),
    ];
    let with = |wanted, limits| if flag(wanted) { limits } else { &[][..] };
    [texture, with(CUDA_ARRAY3D_SURFACE_LDST, surface), with(CUDA_ARRAY3D_TEXTURE_GATHER, gather)].concat()
}
