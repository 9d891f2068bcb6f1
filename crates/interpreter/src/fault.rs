//! Why a module is refused, and why a launch stops.

/// PTX that is malformed, or that uses what the interpreter lacks. Displays as `PTX line N: ...`.
pub type LoadError = mooring_ptx::Error;

/// The class of a [`Fault`], which decides the driver's error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// Also a store to constant memory, and a surface access out of range.
    IllegalAddress,
    MisalignedAddress,
    /// `trap` or `brkpt`.
    Trap,
    Assert,
    /// An unknown texture or surface object, or an access that does not suit it.
    BadTexture,
    StackOverflow,
    /// An indirect call or branch to something that is not a target of the right shape.
    InvalidTarget,
    /// Threads wait for each other at barriers that can never all be reached.
    Deadlock,
    /// The launch does not suit the kernel. Nothing ran.
    InvalidLaunch,
    /// [`Launch::abort`](crate::Launch::abort) was set.
    Aborted,
}

/// What stopped a launch. Of several faulting blocks, it is the lowest that had started.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{detail}, in kernel {kernel}, block ({}, {}, {}), thread ({}, {}, {}), at PTX line {line}",
    block[0], block[1], block[2], thread[0], thread[1], thread[2]
)]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, with the address if there is one.
    pub detail: String,
    pub address: Option<u64>,
    pub kernel: String,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub line: u32,
}

/// A fault on its way out of a warp. Each layer fills in what it knows of the place.
#[derive(Debug)]
pub(crate) struct Stop {
    pub kind: FaultKind,
    pub detail: String,
    pub address: Option<u64>,
    pub lane: usize,
    pub warp: usize,
    pub line: u32,
}

pub(crate) type Outcome<T = ()> = Result<T, Box<Stop>>;

impl Stop {
    #[cold]
    pub fn new(kind: FaultKind, lane: usize, detail: impl Into<String>) -> Box<Self> {
        Box::new(Self { kind, detail: detail.into(), address: None, lane, warp: 0, line: 0 })
    }
}
