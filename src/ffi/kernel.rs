//! Kernels and launches. A kernel keeps its module loaded.

use interoptopus::{ffi_function, ffi_type};

use super::element::MooringElement;
use super::guard::guard;
use super::marshal::{array, give, nth, text, CChar, Out, SizedOut};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId, Object, Owner, Table};
use crate::runtime::buffer::Buffer;
use crate::runtime::error::{Error, Result};
use crate::runtime::module::{Arguments, Kernel, Module, Shape};
use crate::runtime::resource::View;

impl Object for Kernel {
    const NOUN: &'static str = "a kernel";
    const COUNTED: bool = false;
}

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

#[inline]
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

impl MooringArgument {
    #[inline(always)]
    fn is(&self, kind: MooringArgumentKind) -> bool {
        self.kind == kind as u32
    }

    /// # Safety
    /// A large value's address follows the ABI's rule for pointers.
    #[inline(always)]
    unsafe fn add_to(&self, to: &mut Arguments, index: usize, table: &Table, owner: Owner) -> Result<()> {
        let id = MooringId(self.value);
        if self.is(MooringArgumentKind::Value) {
            let element = self.element.read()?;
            let start =
                if element.size <= 16 { std::ptr::from_ref(self).cast() } else { self.value as *const u8 };
            // SAFETY: the first two fields are 16 bytes, and the caller vouches for an address.
            to.value(index, element, unsafe { array(start, element.size as u64, "value") }?)?;
        } else if self.is(MooringArgumentKind::Buffer) {
            to.buffer(index, table.owned::<Buffer>(owner, id, "the buffer")?, self.offset as usize);
        } else if self.is(MooringArgumentKind::Null) {
            to.null(index)?;
        } else {
            let view = view_of(self.kind, self.offset)?;
            to.resource(index, table.owned_resource(owner, id, "the resource")?, view);
        }
        Ok(())
    }
}

/// Finds a kernel by its source name or its symbol.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_get(
    module: MooringId,
    name: *const CChar,
    kernel: *mut u64,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (name, out) = unsafe { (text(name, "name")?, Out::new(kernel, "kernel")?) };
        let (module, owner) = table::get::<Module>(module, "module")?;
        out.set(table::insert(owner, Kernel::find(module, name)?)?)
    })
}

/// Checks the shape and the arguments, and enqueues the kernel. It waits only if the module must be loaded
/// again after a lost context.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_launch(
    kernel: u64,
    shape: *const MooringLaunchShape,
    arguments: *const MooringArgument,
    count: u32,
    stream: u64,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let shape = &array(shape, 1, "shape")?[0];
        let block = Some([shape.block_x, shape.block_y, shape.block_z]).filter(|&block| block != [0; 3]);
        let shape = Shape {
            grid: [shape.grid_x, shape.grid_y, shape.grid_z],
            block,
            shared_bytes: shape.shared_bytes,
        };
        let given = array(arguments, count.into(), "arguments")?;
        let table = table::read();
        let (kernel, owner) = table.get::<Kernel>(MooringId(kernel), "kernel")?;
        let stream = table.stream(owner, MooringId(stream))?;
        let signature = &kernel.signature;
        let count = given.iter().filter(|argument| !argument.is(MooringArgumentKind::Uses)).count();
        if count != signature.count() {
            return Err(signature.wrong_count(count));
        }
        let (mut arguments, mut index) = (Arguments::new(signature), 0);
        for argument in given {
            argument
                .add_to(&mut arguments, index, &table, owner)
                .map_err(|error| signature.blame(index, error))?;
            index += usize::from(!argument.is(MooringArgumentKind::Uses));
        }
        drop(table);
        waiting(wait, owner, |wait| kernel.launch(&stream, shape, &mut arguments, wait))
    })
}

#[ffi_type]
#[repr(C)]
pub struct MooringKernelInfo {
    pub size: u32,
    pub parameter_count: u32,
    /// As in the source, with namespaces and template arguments.
    pub name: *const CChar,
    /// The most threads in a block.
    pub most_threads: u32,
    pub static_shared_bytes: u32,
}

#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_info(
    kernel: MooringId,
    info: *mut MooringKernelInfo,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let out = SizedOut::new(info, "info")?;
        let (kernel, owner) = table::get::<Kernel>(kernel, "kernel")?;
        let (most_threads, static_shared_bytes) = waiting(wait, owner, |wait| kernel.limits(wait))?;
        let (name, parameter_count) = (give([&kernel.info().name])[0], kernel.parameters().len() as u32);
        out.set(MooringKernelInfo { size: 0, parameter_count, name, most_threads, static_shared_bytes })
    })
}

/// A parameter's size, and its type as text.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_parameter(
    kernel: MooringId,
    index: u32,
    bytes: *mut u32,
    type_name: *mut *const CChar,
) -> MooringStatus {
    guard(|| {
        // SAFETY: the ABI's rule for pointers.
        let (bytes, type_name) = unsafe { (Out::new(bytes, "bytes")?, Out::new(type_name, "type_name")?) };
        let (kernel, _) = table::get::<Kernel>(kernel, "kernel")?;
        let parameter = nth(kernel.parameters(), index, "parameter")?;
        bytes.set(parameter.size as u32)?;
        type_name.set(give([&parameter.ty.to_string()])[0])
    })
}

/// How many blocks of this size one multiprocessor runs at once.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_kernel_occupancy(
    kernel: MooringId,
    block_threads: u32,
    shared_bytes: u32,
    blocks: *mut u32,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        let out = Out::new(blocks, "blocks")?;
        let (kernel, owner) = table::get::<Kernel>(kernel, "kernel")?;
        out.set(waiting(wait, owner, |wait| kernel.occupancy(block_threads, shared_bytes, wait))?)
    })
}

super::exports! {
    functions: mooring_kernel_get, mooring_kernel_launch, mooring_kernel_info, mooring_kernel_parameter, mooring_kernel_occupancy;
    types: MooringArgumentKind;
}
