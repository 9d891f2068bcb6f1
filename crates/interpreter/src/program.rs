//! A decoded module, its symbols, and the description of a launch.

use std::sync::atomic::AtomicBool;

use crate::{Device, Fault, FaultKind, LoadError};

/// A decoded module.
#[derive(Debug)]
pub struct Program {
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) variables: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The size of the packed parameters, with no padding after the last.
    pub parameter_bytes: usize,
    /// Static shared memory, with that of the functions it may call.
    pub shared_bytes: usize,
    /// Local memory of one thread, without that of the functions it calls.
    pub local_bytes: usize,
    /// The most threads in a block: 1024, or less under `__launch_bounds__`.
    pub max_threads: u32,
    /// The only block shape that it accepts (`.reqntid`).
    pub required_threads: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: usize,
    pub size: usize,
}

/// A `__device__` or `__constant__` variable. Each load of the program gives it storage of its own.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub constant: bool,
    /// As declared: it may be 0, or more than the device has.
    pub size: usize,
    pub align: usize,
}

/// One run of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// An index into [`Program::kernels`].
    pub kernel: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Dynamic shared memory.
    pub shared_bytes: usize,
    /// At least [`Kernel::parameter_bytes`] long.
    pub parameters: &'a [u8],
    /// The device address of each of [`Program::variables`], in this load.
    pub variables: &'a [u64],
    /// Setting this ends the launch within about a millisecond, with [`FaultKind::Aborted`].
    pub abort: &'a AtomicBool,
}

impl Program {
    /// Parses and decodes PTX. An instruction that the interpreter lacks is refused with its text and line.
    pub fn load(text: &str) -> Result<Self, LoadError> {
        let parsed = mooring_ptx::parse(text)?;
        let kernels = parsed.kernels().map(|kernel| Kernel {
            name: kernel.name.into(),
            parameters: kernel
                .parameters
                .iter()
                .map(|p| Parameter { offset: p.offset, size: p.size })
                .collect(),
            parameter_bytes: kernel.parameter_bytes(),
            shared_bytes: 0,
            local_bytes: 0,
            max_threads: 1024,
            required_threads: kernel.required_threads,
        });
        Ok(Self { kernels: kernels.collect(), variables: Vec::new() })
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The first bytes of variable `index` in a load whose variables are at `addresses`. They are no
    /// more than its size, and the rest of it is zero.
    pub fn initial_bytes(&self, _index: usize, _addresses: &[u64]) -> Vec<u8> {
        Vec::new()
    }

    /// Runs a kernel to its end, on this thread and, if it lasts, on short-lived others too.
    pub fn run(&self, launch: &Launch<'_>, _device: &dyn Device) -> Result<(), Box<Fault>> {
        Err(Box::new(Fault {
            kind: FaultKind::InvalidLaunch,
            detail: "the interpreter cannot run kernels yet".into(),
            address: None,
            kernel: self.kernels[launch.kernel].name.clone(),
            block: [0; 3],
            thread: [0; 3],
            line: 0,
        }))
    }
}
