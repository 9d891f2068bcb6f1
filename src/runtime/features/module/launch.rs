//! Kernels and their launches.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;
use std::sync::Arc;

use mooring_compiler::{KernelInfo, Parameter};
use mooring_driver::sys::{self, CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES};
use smallvec::SmallVec;

use super::arguments::{slices, Arguments, Packed};
use super::code::Function;
use super::shape::{Checked, Shape};
use super::{cooperative, Module, State};
use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, Scope};
use crate::runtime::features::profiling::Watch;
use crate::runtime::order::recent::Name;
use crate::runtime::order::recording::Needs;
use crate::runtime::order::{Access, OnStream, Recordable, Stream, Tracked, Usage, Uses, Writing};

pub struct Kernel {
    pub module: Arc<Module>,
    pub(super) index: usize,
    pub(super) name: Name,
}

struct LaunchUses<'a> {
    kernel: &'a Kernel,
    state: &'a State,
    arguments: Writing<'a>,
}

impl Uses for LaunchUses<'_> {
    #[inline(always)]
    fn each(&self, visit: &mut impl FnMut(&Usage, Access) -> Result<()>) -> Result<()> {
        self.state.each_use(&mut |usage| visit(usage, Access::Shared))?;
        self.arguments.each(visit)
    }

    fn each_written(&self, visit: &mut impl FnMut(&Usage)) {
        self.state.each_written(visit);
        self.arguments.each_written(visit);
    }
}

impl Recordable for LaunchUses<'_> {
    fn add_to(&self, needs: &mut Needs) {
        self.arguments.add_to(needs);
        needs.add_party(self.kernel.module.clone());
        needs.add_kernel(self.kernel.name);
    }
}

impl Kernel {
    pub fn find(module: Arc<Module>, name: &str) -> Result<Self> {
        let index = module.image.find_kernel(name)?;
        let info = &module.image.kernels[index];
        if info.parameters.is_none() {
            let message = format!(
                "The parameters of {name} cannot be checked: the image does not show them, and the driver is \
                 older than CUDA 12.4. Load PTX or a cubin, or update the driver."
            );
            return Err(Error::new(Kind::Cuda, message));
        }
        Ok(Self { name: Name::of(&info.name), module, index })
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
        is_cooperative: bool,
        arguments: &mut Arguments,
        wait: &mut Wait,
    ) -> Result<()> {
        let scope = self.module.lineage.enter()?;

        let state = self.module.state_for(stream, &scope, wait)?;
        let function = &state.code.functions[self.index];
        let (mut packed, mut used) = (Packed::default(), SmallVec::<[Arc<dyn Tracked>; 12]>::new());
        let (mut written, slices) = (0, scope.checker().map(|_| slices(arguments)).unwrap_or_default());
        packed.fill(self.info(), arguments.drain(..).map(Ok), |resource, view, ty, writes| {
            let resolved = resource.resolve(&scope, view, ty)?;
            used.insert(if writes { written } else { used.len() }, resolved.storage);
            written += usize::from(writes);
            Ok(Some(resolved.word))
        })?;
        let shape = shape.check(function, &scope.device.limits).map_err(|error| self.blame(error))?;
        if shape.is_empty() {
            return Ok(());
        }
        allow_shared_bytes(&scope, function, shape.shared_bytes)?;
        let is_cooperative = is_cooperative || function.is_cooperative;
        if is_cooperative {
            cooperative::check(&scope, function, &shape).map_err(|error| self.blame(error))?;
        }

        let launch = Launch { function: function.raw, shape, name: self.name };
        let uses = LaunchUses { kernel: self, state: &state, arguments: Writing::shared(&used, written) };
        if !stream.is_recording() {
            stream.on(&scope)?.part_before(&uses);
        }
        let watch = Watch::of(stream);
        stream.submit(&scope, uses, move |on| {
            let enqueue = || {
                mooring_emulator::with_slices(&slices, || match is_cooperative {
                    true => launch.enqueue::<true>(on, &packed),
                    false => launch.enqueue::<false>(on, &packed),
                })
            };
            watch.as_ref().map_or_else(enqueue, |watch| watch.around(on, launch.name, &enqueue))
        })
    }

    #[cold]
    fn blame(&self, error: Error) -> Error {
        error.about(format_args!("Kernel {}", self.info().name))
    }

    /// The most threads in a block, the bytes of static shared memory, and the registers of a thread.
    pub fn limits(&self, wait: &mut Wait) -> Result<(u32, u32, u32)> {
        let scope = self.module.lineage.enter()?;
        let function = &self.module.state(&scope, wait)?.code.functions[self.index];
        Ok((function.most_threads, function.static_shared_bytes, function.registers))
    }

    /// How many blocks of this size one multiprocessor runs at once.
    pub fn occupancy(&self, block_threads: u32, shared_bytes: u32, wait: &mut Wait) -> Result<u32> {
        self.ask_about_block(block_threads, shared_bytes, wait, Function::occupancy)
    }

    /// How many blocks of this size a cooperative launch can have.
    pub fn largest_cooperative_grid(
        &self,
        block_threads: u32,
        shared_bytes: u32,
        wait: &mut Wait,
    ) -> Result<u32> {
        self.ask_about_block(block_threads, shared_bytes, wait, cooperative::largest_grid)
    }

    fn ask_about_block(
        &self,
        block_threads: u32,
        shared_bytes: u32,
        wait: &mut Wait,
        ask: fn(&Function, &Scope, u32, u32) -> Result<u32>,
    ) -> Result<u32> {
        let scope = self.module.lineage.enter()?;
        let state = self.module.state(&scope, wait)?;
        let function = &state.code.functions[self.index];
        let shape = Shape { grid: [1; 3], block: Some([block_threads, 1, 1]), shared_bytes };
        shape.check(function, &scope.device.limits).map_err(|error| self.blame(error))?;
        allow_shared_bytes(&scope, function, shared_bytes)?;
        ask(function, &scope, block_threads, shared_bytes)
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

/// A checked launch, but for its arguments.
#[derive(Clone, Copy)]
pub(super) struct Launch {
    pub function: Raw<sys::CUfunction>,
    pub shape: Checked,
    pub name: Name,
}

impl Launch {
    #[inline(always)]
    pub fn enqueue<const IS_COOPERATIVE: bool>(&self, on: OnStream, packed: &Packed) -> Result<()> {
        let Checked { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes: shared } = self.shape;
        let mut addresses = SmallVec::new();
        packed.add_addresses(&mut addresses);
        let (function, stream) = (self.function.get(), on.raw());
        let values = if addresses.is_empty() { null_mut() } else { addresses.as_mut_ptr() };
        // SAFETY: the function and the stream are live, and each address has its parameter's bytes.
        unsafe {
            if IS_COOPERATIVE {
                cuda!(on, cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, values))
            } else if on.worker.is_none() {
                return self.enqueue_in_process(on, values);
            } else {
                cuda!(
                    on,
                    cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, values, null_mut())
                )
            }
        }?;
        on.timeline.recent.push(self.name);
        Ok(())
    }

    /// The driver's newer call is about 1% quicker than `cuLaunchKernel`.
    ///
    /// # Safety
    /// `values` has the address of each parameter's bytes.
    #[inline(always)]
    pub unsafe fn enqueue_in_process(&self, on: OnStream, values: *mut *mut c_void) -> Result<()> {
        let Checked { grid, block, shared_bytes } = self.shape;
        let config = sys::CUlaunchConfig {
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: shared_bytes,
            hStream: on.raw(),
            attrs: null_mut(),
            numAttrs: 0,
        };
        // SAFETY: the function and the stream are live, and the rest is the caller's promise.
        let result =
            unsafe { (on.driver().cuLaunchKernelEx)(&config, self.function.get(), values, null_mut()) };
        on.check(result, "cuLaunchKernel").map(|()| on.timeline.recent.push(self.name))
    }
}
