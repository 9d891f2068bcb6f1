//! Launches: checked at the call, and run by the interpreter when the stream gets there.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::slice;
use std::sync::Arc;

use mooring_driver::sys::{CUresult::*, *};
use mooring_driver::Code;
use mooring_interpreter::{Kernel, Launch, Outline, Slice};

use crate::call::{in_context, in_context_of, require, Result};
use crate::context::Context;
use crate::function::Function;
use crate::history::{Enqueued, Stamp};
use crate::properties::{MAX_BLOCK, MAX_GRID, MULTIPROCESSORS};
use crate::queue::{Fault, Step};
use crate::reach::Reach;

thread_local! {
    static SLICES: Cell<Vec<Slice>> = const { Cell::new(Vec::new()) };
}

/// Makes a launch by calling `launch`, and tells the emulator which of its arguments are slices. The driver has no way
/// to say that.
pub fn with_slices<T>(slices: &[Slice], launch: impl FnOnce() -> T) -> T {
    if slices.is_empty() {
        return launch();
    }
    SLICES.set(slices.to_vec());
    let result = launch();
    SLICES.take();
    result
}

/// Copies the arguments, from a pointer to each or from the packed buffer that `extra` names.
///
/// # Safety
/// The pointers are as `cuLaunchKernel` takes them for `kernel`.
unsafe fn pack(kernel: &Kernel, each: *const *mut c_void, mut extra: *const *mut c_void) -> Result<Vec<u8>> {
    const END: usize = 0;
    const BUFFER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    require(each.is_null() || extra.is_null())?;
    let mut packed = vec![0; kernel.parameter_bytes];
    if !each.is_null() {
        for (index, parameter) in kernel.parameters.iter().enumerate() {
            // SAFETY: there is a pointer for each parameter, which is null or leads to its value.
            let value = unsafe {
                require(!(*each.add(index)).is_null())?;
                slice::from_raw_parts((*each.add(index)).cast(), parameter.size)
            };
            packed[parameter.offset..][..parameter.size].copy_from_slice(value);
        }
    } else if !packed.is_empty() {
        require(!extra.is_null())?;
        let (mut buffer, mut size) = (std::ptr::null::<u8>(), 0);
        // SAFETY: `extra` holds pairs of a key and its value, and then the end mark.
        unsafe {
            while *extra as usize != END {
                match *extra as usize {
                    BUFFER => buffer = (*extra.add(1)).cast(),
                    BUFFER_SIZE => size = *(*extra.add(1)).cast::<usize>(),
                    _ => require(false)?,
                }
                extra = extra.add(2);
            }
            require(!buffer.is_null() && size >= packed.len())?;
            if size > packed.len() {
                return Err(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES.into());
            }
            packed.copy_from_slice(slice::from_raw_parts(buffer, size));
        }
    }
    Ok(packed)
}

fn within(size: [c_uint; 3], limit: [c_int; 3]) -> bool {
    size.iter().zip(limit).all(|(&size, limit)| (1..=limit as c_uint).contains(&size))
}

pub(crate) unsafe extern "C" fn cuLaunchKernel(
    function: CUfunction,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: CUstream,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Code {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let shape = Shape { grid, block, shared_bytes: shared_bytes as usize, is_cooperative: false };
    // SAFETY: the row's arguments.
    in_context("cuLaunchKernel", |context| unsafe {
        launch(context, function, shape, stream, parameters, extra)
    })
}

/// It takes no attributes, and so commands and counts know it as `cuLaunchKernel`.
pub(crate) unsafe extern "C" fn cuLaunchKernelEx(
    config: *const CUlaunchConfig,
    function: CUfunction,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Code {
    // SAFETY: the row's argument.
    let Some(config) = unsafe { config.as_ref() }.filter(|config| config.numAttrs == 0) else {
        return CUDA_ERROR_INVALID_VALUE as Code;
    };
    let shape = Shape {
        grid: [config.gridDimX, config.gridDimY, config.gridDimZ],
        block: [config.blockDimX, config.blockDimY, config.blockDimZ],
        shared_bytes: config.sharedMemBytes as usize,
        is_cooperative: false,
    };
    // SAFETY: the row's arguments.
    in_context_of("cuLaunchKernel", config.hStream, |context| unsafe {
        launch(context, function, shape, config.hStream, parameters, extra)
    })
}

pub(crate) unsafe extern "C" fn cuLaunchCooperativeKernel(
    function: CUfunction,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: CUstream,
    parameters: *mut *mut c_void,
) -> Code {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let shape = Shape { grid, block, shared_bytes: shared_bytes as usize, is_cooperative: true };
    // SAFETY: the row's arguments.
    in_context("cuLaunchCooperativeKernel", |context| unsafe {
        launch(context, function, shape, stream, parameters, std::ptr::null())
    })
}

struct Shape {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: usize,
    is_cooperative: bool,
}

/// # Safety
/// As for [`pack`].
unsafe fn launch(
    context: &Arc<Context>,
    function: CUfunction,
    Shape { grid, block, shared_bytes, is_cooperative }: Shape,
    stream: CUstream,
    parameters: *const *mut c_void,
    extra: *const *mut c_void,
) -> Result {
    let (function, stream) = (Function::of(context, function)?, context.stream(stream)?);
    let volume = |sides: [c_uint; 3]| sides.into_iter().map(u64::from).product::<u64>();
    require(within(grid, MAX_GRID) && within(block, MAX_BLOCK))?;
    require(function.fits(volume(block), shared_bytes))?;
    require(function.kernel.required_threads.is_none_or(|required| required == block))?;
    if is_cooperative {
        let most = MULTIPROCESSORS * function.resident_blocks(volume(block) as c_int, shared_bytes)?;
        if volume(grid) > most as u64 {
            return Err(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE.into());
        }
    }
    // SAFETY: the caller's promise.
    let parameters = unsafe { pack(&function.kernel, parameters, extra) }?;
    let module = function.module.upgrade().inspect(|module| context.limits.note_launch(&module.program));
    let program = module.map(|module| Arc::downgrade(&module.program)).unwrap_or_default();
    let enqueued = Enqueued { program, outline: Outline { kernel: function.index, grid, block } };
    let options = context.device.options();
    let slices =
        if options.checks.bounds { SLICES.try_with(Cell::take).unwrap_or_default() } else { Vec::new() };
    let run = move |context: &Context, stamp: &Stamp| {
        let unloaded = || format!("kernel {} ran after its module was unloaded", function.kernel.name);
        let module = function.module.upgrade().ok_or_else(|| Fault::illegal_address(unloaded()))?;
        let launch = Launch {
            kernel: function.index,
            grid,
            block,
            shared_bytes,
            is_cooperative,
            parameters: &parameters,
            variables: &module.addresses,
            abort: &context.abort,
            time_limit: options.time_limit,
            checks: options.checks,
            number: stamp.number as u32,
            slices: &slices,
        };
        Ok(module.program.run(&launch, &Reach::new(context, stamp))?)
    };
    stream.submit([Step::Launch(enqueued, Arc::new(run))])
}
