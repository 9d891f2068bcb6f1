//! One load of an image in one context.

use std::ffi::{c_void, CStr, CString};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;

use mooring_compiler::{Image, Parameter, Type};
use mooring_driver::sys::CUfunction_attribute::{self, *};
use mooring_driver::sys::CUjit_option::*;
use mooring_driver::{code, sys, Version};

use crate::runtime::base::error::{Error, Kind, Result};
use crate::runtime::base::wait::Wait;
use crate::runtime::base::Raw;
use crate::runtime::device::context::{cuda, Scope};
use crate::runtime::device::LaunchLimits;
use crate::runtime::features::buffer::Buffer;
use crate::runtime::memory::transfer::{copy_bytes, Direction};
use crate::runtime::order::release::Release;
use crate::runtime::order::stream_pool::TakenStream;
use crate::runtime::order::timeline::Timeline;
use crate::runtime::order::usage::{Tracked, Usage};

/// With more state than this, resetting a load is no cheaper than making one.
const MOST_RESET_VARIABLES: usize = 32;
const MOST_RESET_BYTES: usize = 1 << 20;

pub struct Code {
    raw: Raw<sys::CUmodule>,
    usage: Usage,
    /// With the parameters that only the driver could give.
    pub image: Arc<Image>,
    /// One for each of the image's kernels.
    pub functions: Vec<Function>,
    /// One for each of the image's variables. `None` where the driver has dropped it as unused.
    pub globals: Vec<Option<Global>>,
    /// The variables' initial values, back to back, if the load can be reset.
    initial: Option<Arc<Buffer>>,
}

pub struct Function {
    pub raw: Raw<sys::CUfunction>,
    pub most_threads: u32,
    pub static_shared_bytes: u32,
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
    /// step can wait for running kernels, so this is for workers only.
    pub fn load(scope: &Scope, image: Arc<Image>) -> Result<Arc<Self>> {
        let raw = Raw(load_module(scope, &image)?);
        let usage = Usage::new(scope.context);
        let mut code = Self { raw, usage, image, functions: Vec::new(), globals: Vec::new(), initial: None };
        if code.image.code.windows(7).any(|bytes| bytes == b"vprintf") {
            scope.prints.store(true, Ordering::Relaxed);
        }

        for index in 0..code.image.kernels.len() {
            let function = code.function(scope, &code.image.kernels[index].symbol)?;
            if code.image.kernels[index].parameters.is_none() {
                Arc::make_mut(&mut code.image).kernels[index].parameters = parameters_of(scope, &function)?;
            }
            code.functions.push(function);
        }
        code.globals =
            code.image.variables.iter().map(|v| code.global(scope, &v.symbol)).collect::<Result<_>>()?;
        code.save_initial_values(scope)?;
        Ok(Arc::new(code))
    }

    fn function(&self, scope: &Scope, symbol: &str) -> Result<Function> {
        let mut raw = null_mut();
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
            has_large_shared: AtomicBool::new(false),
        })
    }

    fn global(&self, scope: &Scope, symbol: &str) -> Result<Option<Global>> {
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is live, and the outputs and the name are valid.
        match unsafe {
            (scope.driver.cuModuleGetGlobal_v2)(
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

    fn save_initial_values(&mut self, scope: &Scope) -> Result<()> {
        let bytes: Option<usize> = self.globals.iter().map(|global| global.map(|global| global.bytes)).sum();
        let is_small =
            |&bytes: &usize| bytes <= MOST_RESET_BYTES && self.globals.len() <= MOST_RESET_VARIABLES;
        if let Some(bytes) = bytes.filter(|bytes| self.image.complete && is_small(bytes)) {
            let lease = TakenStream::take(scope)?;
            let initial = Buffer::scratch(scope, lease.0, bytes, &mut Wait::unbounded())?;
            self.copy_variables(lease.0, &initial, Direction::Out)?;
            self.initial = Some(initial);
        }
        Ok(())
    }

    pub fn can_reset(&self) -> bool {
        self.initial.is_some()
    }

    /// Whether `image`, which has the same code, also knows the same of its symbols. Compiled source has
    /// types that the same code loaded from a file lacks.
    pub fn has_symbols_of(&self, image: &Image) -> bool {
        let own = &*self.image;
        ptr::eq(own, image)
            || (own.kernels == image.kernels
                && own.variables == image.variables
                && own.diagnostics == image.diagnostics)
    }

    pub fn reset(&self, timeline: &'static Timeline) -> Result<()> {
        self.initial.as_ref().map_or(Ok(()), |initial| self.copy_variables(timeline, initial, Direction::In))
    }

    fn copy_variables(
        &self,
        timeline: &'static Timeline,
        saved: &Buffer,
        direction: Direction,
    ) -> Result<()> {
        let copy = |_| {
            let mut kept = saved.address;
            for &Global { address, bytes } in self.globals.iter().flatten() {
                let (to, from) = if direction == Direction::In { (address, kept) } else { (kept, address) };
                // SAFETY: `saved` has the size of all the variables.
                unsafe { copy_bytes(timeline, to, from, bytes) }?;
                kept += bytes as u64;
            }
            Ok(())
        };
        if saved.bytes > 0 {
            timeline.run_exclusive(&[self, saved], copy)?;
        }
        Ok(())
    }
}

fn load_module(scope: &Scope, image: &Image) -> Result<sys::CUmodule> {
    let mut log = vec![0u8; 8192];
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast::<c_void>(), ptr::without_provenance_mut(log.len() - 1)];
    let (mut raw, bytes) = (null_mut(), image.code.as_ptr().cast());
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
            (scope.driver.cuFuncGetParamInfo)(function.raw.0, parameters.len(), &mut offset, &mut size)
        } {
            code::INVALID_VALUE => return Ok(Some(parameters)),
            code::NOT_SUPPORTED => return Ok(None),
            result => scope.check(result, "cuFuncGetParamInfo")?,
        }
        parameters.push(Parameter { offset, size, ty: Type::Unknown });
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
        let (raw, bytes) = (self.raw, self.globals.iter().flatten().map(|global| global.bytes).sum());
        let release = Release::after(self.usage.context, self.usage.marks()).stalling(bytes);
        // SAFETY: the module is ours, and its launches have ended.
        release.run(move |scope| unsafe { cuda!(scope, cuModuleUnload(raw.get())) });
    }
}
