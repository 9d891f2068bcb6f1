//! One load of an image in one context.

use std::ffi::{c_void, CStr, CString};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::Arc;

use mooring_compiler::{Image, KernelInfo, Parameter};
use mooring_driver::sys::CUfunction_attribute::{self, *};
use mooring_driver::sys::CUjit_option::*;
use mooring_driver::{code, sys, Version};

use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::{cuda, LaunchLimits, Scope};
use crate::runtime::memory::account::{Charge, Purpose};
use crate::runtime::memory::transfer::{copy_bytes, Direction};
use crate::runtime::memory::trim::{create_or_reclaim, take_stream};
use crate::runtime::memory::{free_after, Allocation};
use crate::runtime::order::{Copying, OnStream, Tracked, Usage};

/// A load with more bytes of variables is not reused, since that takes a second copy of them on the device.
const MOST_RESET_BYTES: usize = 16 << 20;

pub struct Code {
    raw: Raw<sys::CUmodule>,
    usage: Usage,
    /// The one in which it was loaded. In a later one, the saved initial values may have been lost.
    pub generation: u64,
    /// With the parameters that only the driver could give.
    pub image: Arc<Image>,
    /// One for each of the image's kernels.
    pub functions: Vec<Function>,
    /// One for each of the image's variables. `None` where the driver has dropped it as unused.
    pub globals: Vec<Option<Global>>,
    /// The variables' initial values, back to back, if the load can be reset.
    initial: Option<Arc<Allocation>>,
    /// For the variables.
    charge: Option<Charge>,
}

pub struct Function {
    pub raw: Raw<sys::CUfunction>,
    pub most_threads: u32,
    pub static_shared_bytes: u32,
    pub registers: u32,
    /// Whether each of its launches is a cooperative one.
    pub is_cooperative: bool,
    /// The last block that its largest cooperative grid was asked for, and the answer.
    pub largest_grid: AtomicU64,
    /// Whether it has been allowed the device's largest shared memory.
    pub has_large_shared: AtomicBool,
}

impl Function {
    /// Whether it can be launched with this much dynamic shared memory, as it stands.
    #[inline]
    pub fn allows(&self, dynamic_bytes: u32, limits: &LaunchLimits) -> bool {
        dynamic_bytes + self.static_shared_bytes <= limits.shared_bytes
            || self.has_large_shared.load(Ordering::Acquire)
    }

    /// How many blocks of this size one multiprocessor runs at once.
    pub fn occupancy(&self, scope: &Scope, block_threads: u32, shared_bytes: u32) -> Result<u32> {
        let (mut blocks, threads, shared) = (0, block_threads as i32, shared_bytes as usize);
        // SAFETY: the function is live, and the output is valid.
        unsafe {
            cuda!(
                scope,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, self.raw.0, threads, shared)
            )
        }?;
        Ok(blocks as u32)
    }
}

#[derive(Clone, Copy)]
pub struct Global {
    pub address: u64,
    pub bytes: usize,
}

fn c_name(symbol: &str) -> Result<CString> {
    CString::new(symbol).map_err(|_| Error::argument(format!("The name {symbol:?} has a NUL character.")))
}

impl Code {
    /// Loads `image`, and all of its functions and data, which the driver would otherwise load lazily. Each
    /// step can wait for running kernels, so this is for background threads only.
    pub fn load(scope: &Scope, image: Arc<Image>) -> Result<Arc<Self>> {
        create_or_reclaim(scope, &mut Wait::unbounded(), || Self::load_once(scope, image.clone()))
    }

    fn load_once(scope: &Scope, image: Arc<Image>) -> Result<Arc<Self>> {
        scope.restore_sizes(&image)?;
        let (raw, image) = load_best(scope, image)?;
        let (raw, usage) = (Raw(raw), Usage::new(scope.context));
        usage.make_immune();
        let mut code = Self {
            raw,
            usage,
            generation: scope.generation(),
            image,
            functions: Vec::new(),
            globals: Vec::new(),
            initial: None,
            charge: None,
        };
        if code.image.code.windows(7).any(|bytes| bytes == b"vprintf") {
            scope.prints.store(true, Ordering::Relaxed);
        }

        for index in 0..code.image.kernels.len() {
            let function = code.function(scope, &code.image.kernels[index])?;
            if code.image.kernels[index].parameters.is_none() {
                Arc::make_mut(&mut code.image).kernels[index].parameters = parameters_of(scope, &function)?;
            }
            scope
                .session()
                .inspect(|session| session.label(function.raw.0.addr(), &code.image.kernels[index].name));
            code.functions.push(function);
        }
        code.globals =
            code.image.variables.iter().map(|v| code.global(scope, &v.symbol)).collect::<Result<_>>()?;
        code.charge = Some(Charge::new(Purpose::Scratch, code.variable_bytes()));
        code.save_initial_values(scope)?;
        Ok(Arc::new(code))
    }

    fn function(&self, scope: &Scope, kernel: &KernelInfo) -> Result<Function> {
        let (mut raw, symbol) = (null_mut(), &kernel.symbol);
        // SAFETY: the module is live, and the output and the name are valid.
        unsafe { cuda!(scope, cuModuleGetFunction(&mut raw, self.raw.0, c_name(symbol)?.as_ptr())) }
            .map_err(|error| error.about(format_args!("Kernel {symbol}")))?;
        let get = |attribute: CUfunction_attribute| {
            let mut value = 0;
            // SAFETY: the function is live, and the output is valid.
            unsafe { cuda!(scope, cuFuncGetAttribute(&mut value, attribute, raw)) }.map(|()| value as u32)
        };
        Ok(Function {
            raw: Raw(raw),
            most_threads: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            static_shared_bytes: get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            registers: get(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            is_cooperative: kernel.is_cooperative,
            largest_grid: AtomicU64::new(0),
            has_large_shared: AtomicBool::new(false),
        })
    }

    fn global(&self, scope: &Scope, symbol: &str) -> Result<Option<Global>> {
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is live, and the outputs and the name are valid.
        match unsafe {
            (scope.driver().cuModuleGetGlobal_v2)(
                &mut address,
                &mut bytes,
                self.raw.0,
                c_name(symbol)?.as_ptr(),
            )
        } {
            code::NOT_FOUND => Ok(None),
            result => scope.check(result, "cuModuleGetGlobal").map(|()| Some(Global { address, bytes })),
        }
    }

    pub fn variable_bytes(&self) -> usize {
        self.globals.iter().flatten().map(|global| global.bytes).sum()
    }

    fn save_initial_values(&mut self, scope: &Scope) -> Result<()> {
        let bytes = self.variable_bytes();
        if self.image.complete && self.globals.iter().all(Option::is_some) && bytes <= MOST_RESET_BYTES {
            let stream = take_stream(scope)?;
            let initial = Allocation::scratch(stream.on(scope), bytes, &mut Wait::unbounded())?;
            self.copy_variables(stream.on(scope), &initial, Direction::Out)?;
            self.initial = Some(initial);
        }
        Ok(())
    }

    /// How much a reset copies, if the load can be reset.
    pub fn reset_bytes(&self) -> Option<usize> {
        self.initial.as_ref().map(|initial| initial.bytes)
    }

    /// Whether `image`, which has the same code, also knows the same of its symbols. Compiled source has
    /// types that the same code loaded from a file lacks.
    pub fn has_symbols_of(&self, image: &Image) -> bool {
        let own = &*self.image;
        ptr::eq(own, image)
            || (own.kernels == image.kernels
                && own.variables == image.variables
                && own.diagnostics == image.diagnostics
                && own.sources == image.sources)
    }

    pub fn reset(&self, on: OnStream) -> Result<()> {
        self.initial.as_ref().map_or(Ok(()), |initial| self.copy_variables(on, initial, Direction::In))
    }

    fn copy_variables(&self, on: OnStream, saved: &Allocation, direction: Direction) -> Result<()> {
        let copy = |on: OnStream| {
            let mut kept = saved.address;
            for &Global { address, bytes } in self.globals.iter().flatten() {
                let (to, from) = if direction == Direction::In { (address, kept) } else { (kept, address) };
                // SAFETY: `saved` has the size of all the variables.
                unsafe { copy_bytes(on, to, from, bytes) }?;
                kept += bytes as u64;
            }
            Ok(())
        };
        if saved.bytes > 0 {
            on.run(Copying(&[self, saved]), copy)?;
        }
        Ok(())
    }
}

/// Loads `image`, or if the driver refuses it, the next of its fatbin's entries that does load.
fn load_best(scope: &Scope, image: Arc<Image>) -> Result<(sys::CUmodule, Arc<Image>)> {
    match load_module(scope, &image) {
        Err(error) if error.kind() == Kind::Cuda => {
            let mut others = std::iter::successors(image.next_choice(), |other| other.next_choice());
            others.find_map(|other| Some((load_module(scope, &other).ok()?, other))).ok_or(error)
        }
        loaded => loaded.map(|raw| (raw, image)),
    }
}

fn load_module(scope: &Scope, image: &Image) -> Result<sys::CUmodule> {
    let mut log = vec![0u8; 8192];
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let with_notes = scope.device.backend.is_emulator().then(|| image.code_with_notes());
    let code = with_notes.as_ref().unwrap_or(&image.code);
    // The last is no option's: a worker's table needs it.
    let mut values = [0, log.len() - 1, code.len()].map(ptr::without_provenance_mut::<c_void>);
    values[0] = log.as_mut_ptr().cast();
    let (mut raw, bytes) = (null_mut(), code.as_ptr().cast());
    // SAFETY: the compiler crate has checked that the image is whole, and the log is as large as is said.
    let loaded = unsafe {
        cuda!(scope, cuModuleLoadDataEx(&mut raw, bytes, 2, options.as_mut_ptr(), values.as_mut_ptr()))
    };
    loaded.map(|()| raw).map_err(|error| match error.kind() {
        Kind::Cuda => {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            let (device, compute, version) =
                (scope.device, scope.device.target.compute, Version(scope.device.backend.version));

            let message =
                format!("The module does not load on {device}, sm_{compute}, CUDA {version}: {error}\n{log}");
            error.reworded(message.trim_end())
        }
        _ => error,
    })
}

/// The sizes and offsets that the driver knows, or `None` before CUDA 12.4.
fn parameters_of(scope: &Scope, function: &Function) -> Result<Option<Vec<Parameter>>> {
    let mut parameters = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: the function is live, and the outputs are valid.
        match unsafe {
            (scope.driver().cuFuncGetParamInfo)(function.raw.0, parameters.len(), &mut offset, &mut size)
        } {
            code::INVALID_VALUE => return Ok(Some(parameters)),
            code::NOT_SUPPORTED => return Ok(None),
            result => scope.check(result, "cuFuncGetParamInfo")?,
        }
        parameters.push(Parameter { offset, size, ..Parameter::default() });
    }
}

impl Tracked for Code {
    #[inline]
    fn usage(&self) -> &Usage {
        &self.usage
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        let (raw, context, marks) = (self.raw, self.usage.context, self.usage.marks());
        // SAFETY: the module is ours, and its launches have ended.
        free_after(context, marks, self.variable_bytes(), move |scope| unsafe {
            cuda!(scope, cuModuleUnload(raw.get()))
        });
    }
}
