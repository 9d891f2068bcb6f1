//! Puts a case to GPU 0 through the driver. Nothing is freed: the recorder is short-lived.

use std::ffi::{c_void, CStr};
use std::ptr::{from_mut, null, null_mut};

use mooring_driver::sys::{CUarray_format::*, *};
use mooring_driver::texture::{copy_3d, Resource, Side};
use mooring_driver::Driver;
use mooring_sampler::{Address, Boundary, Channel, Filter, Geometry};

use crate::case::{Case, Memory, Operation, Query};

const PITCH: usize = 512;

macro_rules! call {
    ($gpu:expr, $name:ident($($argument:expr),*)) => {{
        // SAFETY: each call passes locals, and buffers of the sizes that it states.
        let code = unsafe { ($gpu.driver.$name)($($argument),*) };
        if code != 0 {
            return Err(format!("{} gave {code}", stringify!($name)));
        }
    }};
}

pub struct Gpu {
    driver: &'static Driver,
    module: CUmodule,
}

impl Gpu {
    /// `cubin` is probe.cu, compiled.
    pub fn open(driver: &'static Driver, cubin: &[u8]) -> Result<Self, String> {
        let mut gpu = Self { driver, module: null_mut() };
        let mut context = null_mut();
        call!(gpu, cuInit(0));
        call!(gpu, cuDevicePrimaryCtxRetain(&mut context, 0));
        call!(gpu, cuCtxPushCurrent_v2(context));
        call!(gpu, cuModuleLoadDataEx(&mut gpu.module, cubin.as_ptr().cast(), 0, null_mut(), null_mut()));
        Ok(gpu)
    }

    pub fn answer(&self, case: &Case) -> Result<Vec<u8>, String> {
        let (resource, queries, mut object) = (self.resource(case)?.descriptor(), &case.queries[..], 0);
        let geometry = case.geometry as usize;
        let (operation, detail) = match case.operation {
            Operation::Sample => (0, 0),
            Operation::SampleLevel => (1, 0),
            Operation::SampleGradient => (2, 0),
            Operation::Gather(component) => (3, component),
            Operation::Index => (4, 0),
            Operation::Surface { bytes, boundary } => {
                let clamp = usize::from(boundary == Boundary::Clamp);
                call!(self, cuSurfObjectCreate(&mut object, &resource));
                self.launch(c"surface", object, [geometry, 1, bytes, clamp], &queries[..queries.len() / 2])?;
                return self.launch(c"surface", object, [geometry, 0, bytes, clamp], queries);
            }
        };
        call!(self, cuTexObjectCreate(&mut object, &resource, &sampling(case), null()));
        self.launch(c"fetch", object, [geometry, operation, detail, 0], queries)
    }

    fn launch(
        &self,
        kernel: &CStr,
        object: u64,
        choices: [usize; 4],
        queries: &[Query],
    ) -> Result<Vec<u8>, String> {
        let mut results = vec![0u8; queries.len() * 16];
        let (input, output) = (self.upload(queries)?, self.upload(&results)?);
        let [a, b, c, d] = choices.map(|choice| choice as u64);
        // The driver reads the low half of a value for an `int`.
        let mut values = [object, a, b, c, d, input, output, queries.len() as u64];
        let mut arguments = values.each_mut().map(|value| from_mut(value).cast::<c_void>());
        let (mut function, blocks) = (null_mut(), queries.len().div_ceil(64) as u32);
        call!(self, cuModuleGetFunction(&mut function, self.module, kernel.as_ptr()));
        call!(
            self,
            cuLaunchKernel(
                function,
                blocks,
                1,
                1,
                64,
                1,
                1,
                0,
                null_mut(),
                arguments.as_mut_ptr(),
                null_mut()
            )
        );
        call!(self, cuMemcpyDtoHAsync_v2(results.as_mut_ptr().cast(), output, results.len(), null_mut()));
        call!(self, cuStreamSynchronize(null_mut()));
        Ok(results)
    }

    fn upload<T>(&self, values: &[T]) -> Result<CUdeviceptr, String> {
        let mut address = 0;
        call!(self, cuMemAlloc_v2(&mut address, size_of_val(values)));
        call!(self, cuMemcpyHtoDAsync_v2(address, values.as_ptr().cast(), size_of_val(values), null_mut()));
        call!(self, cuStreamSynchronize(null_mut()));
        Ok(address)
    }

    fn resource(&self, case: &Case) -> Result<Resource, String> {
        let descriptor = descriptor(case);
        let (format, channels, [width, height, _]) = (descriptor.Format, descriptor.NumChannels, case.size);
        let (mut mipmap, mut array, texels) = (null_mut(), null_mut(), &case.levels[0]);
        Ok(match case.memory {
            Memory::Array => {
                call!(self, cuArray3DCreate_v2(&mut array, &descriptor));
                self.fill(array, case, 0)?;
                Resource::Array(array)
            }
            Memory::Mipmapped(levels) => {
                call!(self, cuMipmappedArrayCreate(&mut mipmap, &descriptor, levels as u32));
                for level in 0..levels {
                    call!(self, cuMipmappedArrayGetLevel(&mut array, mipmap, level as u32));
                    self.fill(array, case, level)?;
                }
                Resource::Mipmap(mipmap)
            }
            Memory::Linear => {
                Resource::Linear { address: self.upload(texels)?, format, channels, bytes: texels.len() }
            }
            Memory::Pitched => {
                let mut rows = vec![0; PITCH * height];
                for (to, from) in rows.chunks_mut(PITCH).zip(texels.chunks(width * case.format.bytes())) {
                    to[..from.len()].copy_from_slice(from);
                }
                Resource::Pitched {
                    address: self.upload(&rows)?,
                    format,
                    channels,
                    size: [width, height],
                    pitch: PITCH,
                }
            }
        })
    }

    fn fill(&self, array: CUarray, case: &Case, level: usize) -> Result<(), String> {
        let [width, height, slices] = case.geometry.level_size(case.size, level);
        let pitch = width * case.format.bytes();
        let from = Side::Host { address: case.levels[level].as_ptr().cast_mut(), pitch };
        let copy = copy_3d(Side::Array { array, origin: [0; 3] }, from, [pitch, height, slices]);
        call!(self, cuMemcpy3DAsync_v2(&copy, null_mut()));
        call!(self, cuStreamSynchronize(null_mut()));
        Ok(())
    }
}

fn descriptor(case: &Case) -> CUDA_ARRAY3D_DESCRIPTOR {
    let geometry = case.geometry;
    let surface = matches!(case.operation, Operation::Surface { .. });
    CUDA_ARRAY3D_DESCRIPTOR {
        Width: case.size[0],
        Height: if geometry.axes() == 1 { 0 } else { case.size[1] },
        Depth: if matches!(geometry, Geometry::D1 | Geometry::D2) { 0 } else { case.size[2] },
        Format: match case.format.channel {
            Channel::U8 => CU_AD_FORMAT_UNSIGNED_INT8,
            Channel::U16 => CU_AD_FORMAT_UNSIGNED_INT16,
            Channel::U32 => CU_AD_FORMAT_UNSIGNED_INT32,
            Channel::I8 => CU_AD_FORMAT_SIGNED_INT8,
            Channel::I16 => CU_AD_FORMAT_SIGNED_INT16,
            Channel::I32 => CU_AD_FORMAT_SIGNED_INT32,
            Channel::F16 => CU_AD_FORMAT_HALF,
            Channel::F32 => CU_AD_FORMAT_FLOAT,
        },
        NumChannels: case.format.channels as u32,
        Flags: (u32::from(geometry.is_layered()) * CUDA_ARRAY3D_LAYERED)
            | (u32::from(geometry.is_cube()) * CUDA_ARRAY3D_CUBEMAP)
            | (u32::from(surface) * CUDA_ARRAY3D_SURFACE_LDST),
    }
}

fn sampling(case: &Case) -> CUDA_TEXTURE_DESC {
    let sampling = &case.sampling;
    let filter = |filter| match filter {
        Filter::Point => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
        Filter::Linear => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
    };
    CUDA_TEXTURE_DESC {
        addressMode: sampling.address.map(|address| match address {
            Address::Wrap => CUaddress_mode::CU_TR_ADDRESS_MODE_WRAP,
            Address::Clamp => CUaddress_mode::CU_TR_ADDRESS_MODE_CLAMP,
            Address::Mirror => CUaddress_mode::CU_TR_ADDRESS_MODE_MIRROR,
            Address::Border => CUaddress_mode::CU_TR_ADDRESS_MODE_BORDER,
        }),
        filterMode: filter(sampling.filter),
        flags: (u32::from(sampling.read_as_integer) * CU_TRSF_READ_AS_INTEGER)
            | (u32::from(sampling.normalized_coordinates) * CU_TRSF_NORMALIZED_COORDINATES)
            | (u32::from(sampling.srgb) * CU_TRSF_SRGB)
            | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
        maxAnisotropy: 0,
        mipmapFilterMode: filter(sampling.mip_filter),
        mipmapLevelBias: sampling.mip_bias,
        minMipmapLevelClamp: sampling.mip_clamp[0],
        maxMipmapLevelClamp: sampling.mip_clamp[1],
        borderColor: sampling.border,
        reserved: [0; 12],
    }
}
