//! Launches.

use interoptopus::{ffi_function, ffi_type};

use super::element::MooringElement;
use super::guard::{guard, guard_unless_repeated};
use super::marshal::array;
use super::operation::{is_first_slice, waiting, MooringWait};
use super::repeated_launch::Given;
use super::repeats::{Hash, Repeated};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::error::{Error, Result};
use crate::runtime::features::module::{Argument, Arguments, Kernel, Packed, Shape};
use crate::runtime::features::resource::View;

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringArgumentKind {
    /// A number or struct of type `element`. Up to 16 bytes lie in `value` and `offset`; for more, `value`
    /// is their address.
    Value = 1,
    /// `value` is a buffer's id, and `offset` a byte in it.
    Buffer = 2,
    /// `value` is a texture's id, passed as a `cudaTextureObject_t`.
    Texture = 3,
    /// `value` is a texture's id, and `offset` a mipmap level, passed as a `cudaSurfaceObject_t`.
    Surface = 4,
    /// `value` is a buffer or texture that the kernel reaches some other way. It takes no parameter's place.
    Uses = 5,
    /// A null pointer.
    Null = 6,
    /// As `Buffer`, and `element.size` is how many bytes from `offset` the kernel may reach. A checking emulator
    /// reports an access outside them.
    Slice = 7,
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringArgument {
    pub value: u64,
    pub offset: u64,
    pub element: MooringElement,
    /// A `MooringArgumentKind`.
    pub kind: u32,
}

/// With an all-zero block, the grid is a number of threads, and Mooring picks blocks that cover them.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringLaunchShape {
    pub grid_x: u64,
    pub grid_y: u64,
    pub grid_z: u64,
    pub block_x: u32,
    pub block_y: u32,
    pub block_z: u32,
    /// Dynamic shared memory for each block.
    pub shared_bytes: u32,
}

#[inline(always)]
pub(super) fn view_of(kind: u32, offset: u64) -> Result<View> {
    use MooringArgumentKind::*;
    match kind {
        _ if kind == Buffer as u32 => Ok(View::Pointer(offset as usize)),
        _ if kind == Texture as u32 => Ok(View::Texture),
        _ if kind == Surface as u32 => Ok(View::Surface(offset as usize)),
        _ if kind == Uses as u32 => Ok(View::Hidden),
        _ => Err(Error::argument(format!("{kind} is not a kind of argument, or it is unset."))),
    }
}

impl MooringLaunchShape {
    #[inline(always)]
    fn read(&self) -> Shape {
        let is_given = self.block_x | self.block_y | self.block_z != 0;
        Shape {
            grid: [self.grid_x, self.grid_y, self.grid_z],
            block: is_given.then_some([self.block_x, self.block_y, self.block_z]),
            shared_bytes: self.shared_bytes,
        }
    }
}

impl MooringArgument {
    #[inline(always)]
    pub(super) fn is(&self, kind: MooringArgumentKind) -> bool {
        self.kind == kind as u32
    }

    #[inline(always)]
    pub(super) fn inline_value(&self) -> &[u8; 16] {
        // SAFETY: the first two fields are that many bytes.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// # Safety
    /// A large value's address follows the ABI's rule for pointers.
    #[inline(always)]
    unsafe fn read<R>(&self, find: impl FnOnce(MooringId) -> Result<R>) -> Result<Argument<'_, R>> {
        if self.is(MooringArgumentKind::Value) {
            let element = self.element.read()?;
            let bytes = match self.inline_value().get(..element.size) {
                Some(bytes) => bytes,
                // SAFETY: the caller's promise.
                None => unsafe { array(self.value as *const u8, element.size as u64, "value") }?,
            };
            Ok(Argument::Value(element, bytes))
        } else if self.is(MooringArgumentKind::Null) {
            Ok(Argument::Null)
        } else {
            let view = match self.is(MooringArgumentKind::Slice) {
                true => View::Slice(self.offset as usize, self.element.size),
                false => view_of(self.kind, self.offset)?,
            };
            Ok(Argument::Resource(find(MooringId(self.value))?, view))
        }
    }
}

/// Checks the shape and the arguments, and enqueues the kernel. It waits only if the module must be loaded
/// again: after a lost context, or so that streams with different constants can overlap.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_launch(
    kernel: MooringId,
    shape: *const MooringLaunchShape,
    arguments: *const MooringArgument,
    count: u32,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    unsafe {
        let given = || -> Result<Given> {
            let (shape, arguments) =
                (&array(shape, 1, "shape")?[0], array(arguments, count.into(), "arguments")?);
            Ok(Given { kernel, stream, shape, arguments })
        };
        guard_unless_repeated(
            #[inline(always)]
            || match given() {
                Ok(given) if is_first_slice(wait) => given.repeat(),
                _ => Repeated::Missed(None),
            },
            |keep| {
                let given @ Given { shape, arguments, .. } = given()?;
                let quick = is_first_slice(wait).then(|| launch_quickly(given, keep)).flatten();
                quick.unwrap_or_else(|| launch(kernel, shape, false, arguments, stream, wait))
            },
        )
    }
}

/// `mooring_kernel_launch` with all blocks running at once, so that they can wait for each other. A grid of more than
/// `mooring_kernel_cooperative_blocks` is refused. A kernel that `is_cooperative` gets this from either export.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_launch_cooperative(
    kernel: MooringId,
    shape: *const MooringLaunchShape,
    arguments: *const MooringArgument,
    count: u32,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        launch(
            kernel,
            &array(shape, 1, "shape")?[0],
            true,
            array(arguments, count.into(), "arguments")?,
            stream,
            wait,
        )
    })
}

/// With a `hash`, it also keeps the launch.
///
/// # Safety
/// The ABI's rule for pointers, for large values.
#[inline(never)]
unsafe fn launch_quickly(given: Given, hash: Option<Hash>) -> Option<Result<()>> {
    let Given { kernel, stream, shape, arguments } = given;
    let table = table::read();
    let (kernel, owner) = table.peek::<Kernel>(kernel)?;
    let find = |id| table.owned_resource(owner, id, "the resource");
    let arguments = arguments.iter().map(
        #[inline(always)]
        |argument| {
            // SAFETY: the caller's promise.
            unsafe { argument.read(find) }
        },
    );
    let mut packed = Packed::default();
    let launch =
        kernel.prepare_quick(table.peek_stream(owner, stream)?, shape.read(), arguments, &mut packed)?;
    let keep = hash.and_then(|hash| given.keep(hash, kernel, &launch, &packed));
    drop(table);
    let result = launch.run(&packed)?;
    // A kernel's first launch may set things up in the current context, which a kept launch does without.
    Some(result.map(|()| keep.into_iter().for_each(|keep| keep())))
}

/// # Safety
/// The ABI's rule for pointers, for `wait` and for large values.
#[inline(never)]
unsafe fn launch(
    kernel: MooringId,
    shape: &MooringLaunchShape,
    is_cooperative: bool,
    given: &[MooringArgument],
    stream: MooringId,
    wait: *mut MooringWait,
) -> Result<()> {
    let mut arguments = Arguments::new();
    let table = table::read();
    let (kernel, owner) = table.get::<Kernel>(kernel, "kernel")?;
    let stream = table.stream(owner, stream)?;
    let find = |id| table.owned_resource(owner, id, "the resource").cloned();
    for (index, argument) in given.iter().enumerate() {
        let blame =
            |error: Error| error.about(format_args!("Argument {} of {}", index + 1, kernel.info().name));
        // SAFETY: the caller's promise.
        arguments.push(unsafe { argument.read(find) }.map_err(blame)?);
    }
    drop(table);
    // SAFETY: the caller's promise.
    unsafe {
        waiting(wait, owner, |wait| {
            kernel.launch(&stream, shape.read(), is_cooperative, &mut arguments, wait)
        })
    }
}

super::exports! {
    functions: mooring_kernel_launch, mooring_kernel_launch_cooperative;
    types: MooringArgumentKind;
}
