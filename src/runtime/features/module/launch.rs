//! Kernels and their launches.

use std::ffi::c_void;
use std::ptr::{self, null_mut};
use std::sync::atomic::Ordering;
use std::sync::Arc;

use mooring_compiler::{KernelInfo, Parameter};
use mooring_driver::sys::{self, CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES};

use super::arguments::{pack, Arguments, Packed};
use super::code::Function;
use super::quick::Signature;
use super::shape::{Checked, Shape};
use super::{Module, State};
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Scope};
use crate::runtime::order::recent::Name;
use crate::runtime::order::stream::Stream;
use crate::runtime::order::timeline::Timeline;
use crate::runtime::order::usage::{Access, Tracked, Usage, Uses};

pub struct Kernel {
    pub(super) module: Arc<Module>,
    pub(super) index: usize,
    pub(super) name: Name,
    pub(super) signature: Option<Signature>,
}

struct Launch<'a> {
    module: &'a State,
    arguments: &'a [Arc<dyn Tracked>],
}

impl Uses for Launch<'_> {
    #[inline(always)]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.module.each_use(&mut |usage| visit(usage, Access::Shared))?;
        self.arguments.iter().try_for_each(|used| visit(used.usage(), Access::Shared))
    }
}

impl Kernel {
    pub fn find(module: Arc<Module>, name: &str) -> Result<Self> {
        let index = module.image.find_kernel(name)?;
        let info = &module.image.kernels[index];
        let Some(parameters) = &info.parameters else {
            let message = format!(
                "The parameters of {name} cannot be checked: the image does not show them, and the driver is \
                 older than CUDA 12.4. Load PTX or a cubin, or update the driver."
            );
            return Err(Error::new(Kind::Cuda, message));
        };
        Ok(Self { name: Name::of(&info.name), signature: Signature::new(parameters), module, index })
    }

    pub fn info(&self) -> &KernelInfo {
        &self.module.image.kernels[self.index]
    }

    #[inline]
    pub fn parameters(&self) -> &[Parameter] {
        self.info().parameters.as_deref().unwrap_or_default()
    }

    pub fn launch(
        &self,
        stream: &Stream,
        shape: Shape,
        arguments: &mut Arguments,
        wait: &mut Wait,
    ) -> Result<()> {
        let scope = self.module.lineage.enter()?;
        let timeline = stream.timeline(&scope)?;
        let state = self.module.state(&scope, wait)?;
        let function = &state.code.functions[self.index];
        let Packed { bytes, uses } = &pack(&scope, &self.info().name, self.parameters(), arguments)?;
        let shape = shape.check(function, &scope.device.limits).map_err(|error| self.blame(error))?;
        if shape.is_empty() {
            return Ok(());
        }
        allow_shared_bytes(&scope, function, shape.shared_bytes)?;

        let raw = function.raw;
        if let Some(recorder) = &stream.recorder {
            let packed = bytes.to_vec();
            let step = Box::new(move |timeline: &'static Timeline| enqueue(timeline, raw, shape, &packed));
            return recorder.record(&scope, Access::Shared, uses, step, |held| held.add_module(&self.module));
        }
        timeline.run(Launch { module: &state, arguments: uses }, |_| enqueue(timeline, raw, shape, bytes))?;
        timeline.recent.push(self.name);
        Ok(())
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        error.about(format_args!("Kernel {}", self.info().name))
    }

    /// The most threads in a block, and the bytes of static shared memory.
    pub fn limits(&self, wait: &mut Wait) -> Result<(u32, u32)> {
        let scope = self.module.lineage.enter()?;
        let function = &self.module.state(&scope, wait)?.code.functions[self.index];
        Ok((function.most_threads, function.static_shared_bytes))
    }

    /// How many blocks of this size one multiprocessor runs at once.
    pub fn occupancy(&self, block_threads: u32, shared_bytes: u32, wait: &mut Wait) -> Result<u32> {
        let scope = self.module.lineage.enter()?;
        let state = self.module.state(&scope, wait)?;
        let function = &state.code.functions[self.index];
        let shape = Shape { grid: [1; 3], block: Some([block_threads, 1, 1]), shared_bytes };
        shape.check(function, &scope.device.limits).map_err(|error| self.blame(error))?;
        allow_shared_bytes(&scope, function, shared_bytes)?;
        let (mut blocks, threads, shared) = (0, block_threads as i32, shared_bytes as usize);
        // SAFETY: the function is live, and the output is valid.
        unsafe {
            cuda!(
                scope,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function.raw.0, threads, shared)
            )
        }?;
        Ok(blocks as u32)
    }
}

/// A kernel must ask for more than the device's default amount of shared memory.
#[inline]
fn allow_shared_bytes(scope: &Scope, function: &Function, dynamic_bytes: u32) -> Result<()> {
    let limits = &scope.device.limits;
    if !function.allows(dynamic_bytes, limits) {
        let most = limits.most_shared_bytes.saturating_sub(function.static_shared_bytes) as i32;
        // SAFETY: the function is live.
        unsafe {
            cuda!(
                scope,
                cuFuncSetAttribute(function.raw.0, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most)
            )
        }?;
        function.has_large_shared.store(true, Ordering::Release);
    }
    Ok(())
}

#[inline(always)]
pub(super) fn enqueue(
    timeline: &Timeline,
    function: Raw<sys::CUfunction>,
    shape: Checked,
    packed: &[u8],
) -> Result<()> {
    const BUFFER_POINTER: *mut c_void = ptr::without_provenance_mut(1);
    const BUFFER_SIZE: *mut c_void = ptr::without_provenance_mut(2);
    let mut size = packed.len();
    let mut extra =
        [BUFFER_POINTER, packed.as_ptr().cast_mut().cast(), BUFFER_SIZE, (&raw mut size).cast(), null_mut()];
    let extra = if packed.is_empty() { null_mut() } else { extra.as_mut_ptr() };
    let Checked { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes } = shape;
    let (function, stream) = (function.get(), timeline.raw());
    // SAFETY: the function and the stream are live, and the bytes have the kernel's parameter layout.
    unsafe {
        cuda!(
            timeline.context,
            cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, null_mut(), extra)
        )
    }
}
