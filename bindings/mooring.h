// Generated from src/ffi by `cargo xtask generate`. Do not edit.
//
// # Conventions
// - Every export but `mooring_abi_version` returns a `MooringStatus`, and writes its outputs only on
//   success. `mooring_last_error` describes this thread's last failure.
// - Objects are 64-bit ids. Zero is never one; as a stream it means the instance's own.
// - Text is UTF-8 and ends in a NUL. Text that a call gives out lasts until the thread's next such call.
// - A struct that begins with `size` may grow. The caller sets `size`, and zeroes what it does not use.
// - A call that may wait takes a `MooringWait`, or null to wait until it is done.
//
// # Safety
// A pointer may be null, which is an error. Otherwise it must be valid for its stated size during the call.

#ifndef MOORING_H
#define MOORING_H

#ifdef __cplusplus
extern "C" {
#endif

#include <stdint.h>
#include <stdbool.h>

/// Grows when exports are added. A library serves every caller that needs no more than its version.
#define MOORING_ABI_VERSION ((uint32_t)2)
/// The size of the largest struct that can be described.
#define MOORING_MOST_STRUCT_BYTES ((uint32_t)65536)
/// The field's 16-bit integers are characters.
#define MOORING_FIELD_UTF16 ((uint32_t)1)
/// The host's runtime chose the order of the struct's fields, and it is not the order of their declarations.
#define MOORING_STRUCT_REORDERED ((uint32_t)1)
/// Set by a caller that would rather not wait for earlier work. A download may then be finished later, after
/// more work has been enqueued, and an upload goes by way of spare device memory if its stream is busy.
#define MOORING_WAIT_DETACH ((uint32_t)1)
/// Set by a download or synchronisation once later work cannot change its result.
#define MOORING_WAIT_DETACHED ((uint32_t)2)
/// GPU 0, or what the environment variable `MOORING_DEVICE` names.
#define MOORING_DEVICE_DEFAULT ((uint32_t)65535)
/// The emulator. It has further devices, at the numbers that follow.
#define MOORING_DEVICE_EMULATOR ((uint32_t)65536)
/// The emulators that `mooring_emulator_create` makes have the numbers from here up.
#define MOORING_DEVICE_CREATED ((uint32_t)131072)
/// Moves the instance's device work into a worker process, which is replaced after a fault.
#define MOORING_WORKER ((uint32_t)1)
/// Keeps the next worker process ready.
#define MOORING_WORKER_STANDBY ((uint32_t)2)
/// Skips the zeroing of a new buffer.
#define MOORING_BUFFER_UNINITIALIZED ((uint32_t)1)
/// An uninitialised buffer for the steps of one operation, which a stream that records may allocate too. There it
/// never counts as damaged, so each replay must write it before reading it.
#define MOORING_BUFFER_SCRATCH ((uint32_t)2)
/// Blends between texels.
#define MOORING_TEXTURE_LINEAR ((uint32_t)1)
/// Blends between mipmap levels.
#define MOORING_TEXTURE_LINEAR_MIPMAPS ((uint32_t)2)
/// Coordinates run from 0 to 1.
#define MOORING_TEXTURE_NORMALIZED_COORDINATES ((uint32_t)4)
/// 8- and 16-bit integers are read as floats from 0 or -1 to 1.
#define MOORING_TEXTURE_NORMALIZED_VALUES ((uint32_t)8)
#define MOORING_TEXTURE_SRGB ((uint32_t)16)
/// `max_level` applies.
#define MOORING_TEXTURE_MAX_LEVEL ((uint32_t)32)
/// Kernels may use it as a surface too.
#define MOORING_TEXTURE_SURFACE ((uint32_t)64)
/// It keeps a host copy, and comes back after a lost context.
#define MOORING_TEXTURE_RESTORABLE ((uint32_t)128)
/// Skips the zeroing of a new texture.
#define MOORING_TEXTURE_UNINITIALIZED ((uint32_t)256)
/// The largest image that `mooring_module_load` takes.
#define MOORING_MOST_IMAGE_BYTES ((uint32_t)1073741824)
/// A routine uses the upper triangle, not the lower.
#define MOORING_BLAS_UPPER ((uint32_t)1)
/// A triangular matrix has ones in place of its diagonal.
#define MOORING_BLAS_UNIT_DIAGONAL ((uint32_t)2)
/// In `Symm` and `Trsm`, `a` multiplies from the right.
#define MOORING_BLAS_RIGHT ((uint32_t)4)
/// `Gemm` may round single-precision inputs to TF32.
#define MOORING_BLAS_TF32 ((uint32_t)8)
/// A column's elements are adjacent, not a row's. With rows and columns exchanged, this transposes.
#define MOORING_MATRIX_COLUMN_MAJOR ((uint32_t)1)
/// An input matrix's elements are conjugated as they are read.
#define MOORING_MATRIX_CONJUGATED ((uint32_t)2)
/// The inverse transform, whose exponent is positive.
#define MOORING_FFT_INVERSE ((uint32_t)1)
/// The tensor is a `DLManagedTensor`. Without this flag it is a `DLManagedTensorVersioned`.
#define MOORING_DLPACK_LEGACY ((uint32_t)1)
/// Vulkan made the memory as a dedicated allocation.
#define MOORING_EXTERNAL_DEDICATED ((uint32_t)1)
/// The graphics API may render to the images in it.
#define MOORING_EXTERNAL_RENDER_TARGET ((uint32_t)2)
/// Races between the threads of one launch.
#define MOORING_CHECK_RACES ((uint32_t)1)
/// Races between kernels on streams that nothing orders.
#define MOORING_CHECK_STREAM_RACES ((uint32_t)2)
/// Barriers that only a part of a block reaches, and masks that leave out their own thread.
#define MOORING_CHECK_BARRIERS ((uint32_t)4)
/// Reads of shared or device memory that nothing has written.
#define MOORING_CHECK_UNWRITTEN ((uint32_t)8)
/// Overruns of a slice into the rest of its buffer, and of one shared array into another.
#define MOORING_CHECK_BOUNDS ((uint32_t)16)
/// Uses of a released buffer through its address.
#define MOORING_CHECK_DISPOSED ((uint32_t)32)

typedef enum MooringArgumentKind {
    /// A number or struct of type `element`. Up to 16 bytes lie in `value` and `offset`; for more, `value`
    /// is their address.
    MOORING_ARGUMENT_KIND_VALUE = 1,
    /// `value` is a buffer's id, and `offset` a byte in it.
    MOORING_ARGUMENT_KIND_BUFFER = 2,
    /// `value` is a texture's id, passed as a `cudaTextureObject_t`.
    MOORING_ARGUMENT_KIND_TEXTURE = 3,
    /// `value` is a texture's id, and `offset` a mipmap level, passed as a `cudaSurfaceObject_t`.
    MOORING_ARGUMENT_KIND_SURFACE = 4,
    /// `value` is a buffer or texture that the kernel reaches some other way. It takes no parameter's place.
    MOORING_ARGUMENT_KIND_USES = 5,
    /// A null pointer.
    MOORING_ARGUMENT_KIND_NULL = 6,
    /// As `Buffer`, and `element.size` is how many bytes from `offset` the kernel may reach. A checking emulator
    /// reports an access outside them.
    MOORING_ARGUMENT_KIND_SLICE = 7,
} MooringArgumentKind;

/// What to compute from the operands of a `MooringBlasCall`. Elements are float, double or two lanes of either.
typedef enum MooringBlasRoutine {
    /// Vectors: `c = alpha a + c`.
    MOORING_BLAS_ROUTINE_AXPY = 1,
    /// A vector: `c = alpha c`.
    MOORING_BLAS_ROUTINE_SCAL = 2,
    /// Vectors: `c = a`.
    MOORING_BLAS_ROUTINE_COPY = 3,
    /// Exchanges the vectors `a` and `c`.
    MOORING_BLAS_ROUTINE_SWAP = 4,
    /// One element `c` gets the dot product of `a` and `b`.
    MOORING_BLAS_ROUTINE_DOT = 5,
    /// The same, with `a` conjugated.
    MOORING_BLAS_ROUTINE_DOTC = 6,
    /// One real element `c` gets the length of `a`.
    MOORING_BLAS_ROUTINE_NRM2 = 7,
    /// One real element `c` gets the sum of the magnitudes of all parts of `a`.
    MOORING_BLAS_ROUTINE_ASUM = 8,
    /// One `int64_t` element `c` gets the index of `a`'s largest element, from 0, or -1 if there is none.
    MOORING_BLAS_ROUTINE_IAMAX = 9,
    /// `c = alpha a b + beta c` for vectors `b` and `c`.
    MOORING_BLAS_ROUTINE_GEMV = 10,
    /// `c = alpha a transpose(b) + c` for vectors `a` and `b`.
    MOORING_BLAS_ROUTINE_GER = 11,
    /// `Gemv` for a symmetric `a`.
    MOORING_BLAS_ROUTINE_SYMV = 12,
    /// `c = inverse(a) c` for a triangular `a` and a vector `c`.
    MOORING_BLAS_ROUTINE_TRSV = 13,
    /// `c = alpha a b + beta c`, also for batches, and for half or bfloat16 into the same type or float.
    MOORING_BLAS_ROUTINE_GEMM = 14,
    /// `Gemm` for a symmetric `a`.
    MOORING_BLAS_ROUTINE_SYMM = 15,
    /// One triangle of `c = alpha a transpose(a) + beta c`.
    MOORING_BLAS_ROUTINE_SYRK = 16,
    /// `c = alpha inverse(a) c` for a triangular `a`.
    MOORING_BLAS_ROUTINE_TRSM = 17,
    /// `c = alpha a + beta b`.
    MOORING_BLAS_ROUTINE_GEAM = 18,
    /// `c = inverse(a) b`, also for batches. `status` gets an `int32_t` for each: 0, or more if `a` is singular.
    MOORING_BLAS_ROUTINE_SOLVE = 19,
} MooringBlasRoutine;

typedef enum MooringExternalMemoryKind {
    MOORING_EXTERNAL_MEMORY_KIND_VULKAN = 0,
    MOORING_EXTERNAL_MEMORY_KIND_DIRECT3_D12_HEAP = 1,
    MOORING_EXTERNAL_MEMORY_KIND_DIRECT3_D12_RESOURCE = 2,
    MOORING_EXTERNAL_MEMORY_KIND_DIRECT3_D11_RESOURCE = 3,
    MOORING_EXTERNAL_MEMORY_KIND_DIRECT3_D11_LEGACY_RESOURCE = 4,
} MooringExternalMemoryKind;

typedef enum MooringFindingKind {
    /// The failure is no fault of a kernel on an emulator in this process.
    MOORING_FINDING_KIND_UNKNOWN = 0,
    /// Outside its allocation, slice or array, or a write to read-only memory.
    MOORING_FINDING_KIND_INVALID_ADDRESS = 1,
    MOORING_FINDING_KIND_MISALIGNED_ADDRESS = 2,
    MOORING_FINDING_KIND_DISPOSED_BUFFER = 3,
    MOORING_FINDING_KIND_UNWRITTEN_READ = 4,
    MOORING_FINDING_KIND_RACE = 5,
    /// A barrier or a warp function that not all of its threads reach.
    MOORING_FINDING_KIND_BARRIER = 6,
    MOORING_FINDING_KIND_TIME_LIMIT = 7,
    /// A failed `assert`, or a trap.
    MOORING_FINDING_KIND_ASSERTION = 8,
    /// Such as a stack overflow, or a texture that is not bound.
    MOORING_FINDING_KIND_OTHER = 9,
} MooringFindingKind;

typedef enum MooringGraphicsKind {
    MOORING_GRAPHICS_KIND_OPEN_GL_TEXTURE = 0,
    MOORING_GRAPHICS_KIND_OPEN_GL_BUFFER = 1,
    MOORING_GRAPHICS_KIND_DIRECT3_D11_TEXTURE = 2,
    MOORING_GRAPHICS_KIND_DIRECT3_D11_BUFFER = 3,
} MooringGraphicsKind;

/// The kind of number in an element.
typedef enum MooringScalar {
    /// A struct, of which only the size is checked. With a size of 1, untyped bytes.
    MOORING_SCALAR_OPAQUE = 0,
    MOORING_SCALAR_BOOL = 1,
    MOORING_SCALAR_I8 = 2,
    MOORING_SCALAR_U8 = 3,
    MOORING_SCALAR_I16 = 4,
    MOORING_SCALAR_U16 = 5,
    MOORING_SCALAR_I32 = 6,
    MOORING_SCALAR_U32 = 7,
    MOORING_SCALAR_I64 = 8,
    MOORING_SCALAR_U64 = 9,
    MOORING_SCALAR_F16 = 10,
    MOORING_SCALAR_BF16 = 11,
    MOORING_SCALAR_F32 = 12,
    MOORING_SCALAR_F64 = 13,
    /// A struct with known fields, as `mooring_element_describe` gives it.
    MOORING_SCALAR_STRUCT = 14,
} MooringScalar;

typedef enum MooringSemaphoreKind {
    MOORING_SEMAPHORE_KIND_VULKAN_TIMELINE = 0,
    MOORING_SEMAPHORE_KIND_VULKAN_BINARY = 1,
    MOORING_SEMAPHORE_KIND_DIRECT3_D12_FENCE = 2,
    MOORING_SEMAPHORE_KIND_DIRECT3_D11_FENCE = 3,
} MooringSemaphoreKind;

/// What to compute from the operands of a `MooringSolverCall`. Elements are float, double or two lanes of either.
typedef enum MooringSolverRoutine {
    /// `c = inverse(a) b`.
    MOORING_SOLVER_ROUTINE_SOLVE = 1,
    /// `b` gets both LU factors of `a`, and the `int32_t` vector `c` the row, from 0, that each row was exchanged with.
    MOORING_SOLVER_ROUTINE_LU = 2,
    /// `d` gets the solution for `c`, given the factors `a` and the pivots `b` of `Lu`.
    MOORING_SOLVER_ROUTINE_SOLVE_LU = 3,
    /// `b` gets the Cholesky factor of one triangle of `a`, and zeros in its other triangle.
    MOORING_SOLVER_ROUTINE_CHOLESKY = 4,
    /// `c` gets the solution for `b`, given the factor `a` of `Cholesky`.
    MOORING_SOLVER_ROUTINE_SOLVE_CHOLESKY = 5,
    /// `c` gets the shortest solution that brings `a c` nearest to `b`.
    MOORING_SOLVER_ROUTINE_LEAST_SQUARES = 6,
    /// The real vector `b` gets the singular values of `a`. Unless both are absent, `a = c diagonal(b) d`.
    MOORING_SOLVER_ROUTINE_SVD = 7,
    /// The real vector `b` gets the eigenvalues of one triangle of `a`. Unless it is absent, `c` gets their vectors.
    MOORING_SOLVER_ROUTINE_SYMMETRIC_EIGEN = 8,
} MooringSolverRoutine;

/// The result of a call.
typedef enum MooringStatus {
    MOORING_STATUS_OK = 0,
    /// The wait's slice has ended. Repeat the call with the same `MooringWait`.
    MOORING_STATUS_PENDING = 1,
    MOORING_STATUS_INVALID_ARGUMENT = 2,
    /// An id has been released, or its instance closed.
    MOORING_STATUS_DISPOSED = 3,
    /// The driver or a library failed, or a module cannot be loaded.
    MOORING_STATUS_CUDA = 4,
    MOORING_STATUS_COMPILE = 5,
    MOORING_STATUS_LIBRARY_MISSING = 6,
    MOORING_STATUS_OUT_OF_MEMORY = 7,
    /// Other code destroyed the context that held this memory or work.
    MOORING_STATUS_DEVICE_LOST = 8,
    /// A kernel faulted. Without a worker, the device is unusable until the process ends. See `mooring_last_fault`.
    MOORING_STATUS_DEVICE_FAULTED = 9,
    /// The process is exiting, and every call is refused.
    MOORING_STATUS_EXITING = 10,
    /// This is a forked child, where CUDA does not work.
    MOORING_STATUS_FORKED = 11,
    /// A bug in Mooring.
    MOORING_STATUS_INTERNAL = 12,
} MooringStatus;

typedef enum MooringTextureAddress {
    MOORING_TEXTURE_ADDRESS_CLAMP = 0,
    MOORING_TEXTURE_ADDRESS_WRAP = 1,
    MOORING_TEXTURE_ADDRESS_MIRROR = 2,
    MOORING_TEXTURE_ADDRESS_BORDER = 3,
} MooringTextureAddress;

typedef enum MooringTextureKind {
    MOORING_TEXTURE_KIND_TEXTURE1_D = 0,
    MOORING_TEXTURE_KIND_TEXTURE2_D = 1,
    MOORING_TEXTURE_KIND_TEXTURE3_D = 2,
    MOORING_TEXTURE_KIND_LAYERED1_D = 3,
    MOORING_TEXTURE_KIND_LAYERED2_D = 4,
    MOORING_TEXTURE_KIND_CUBEMAP = 5,
    MOORING_TEXTURE_KIND_LAYERED_CUBEMAP = 6,
} MooringTextureKind;

/// How graphics APIs know a device.
typedef struct MooringDeviceIdentity {
    uint32_t size;
    uint32_t reserved;
    /// In memory, these two are the 16 bytes of Vulkan's `deviceUUID`.
    uint64_t uuid_low;
    uint64_t uuid_high;
    /// The adapter's `LUID`, or 0 where it has none, as on Linux.
    uint64_t luid;
} MooringDeviceIdentity;

/// The type of a value, or of a buffer's or texture's elements. A complex number has two lanes.
typedef struct MooringElement {
    /// A `MooringScalar`.
    uint16_t scalar;
    /// From 1 to 4. For a `Struct`, the number of its description.
    uint16_t lanes;
    /// In bytes.
    uint32_t size;
} MooringElement;

typedef struct MooringEmulatorOptions {
    uint32_t size;
    /// The `MOORING_CHECK_` flags of the checks to turn off.
    uint32_t skipped_checks;
    /// The device's memory, or 0 for 8 GiB.
    uint64_t memory_bytes;
    /// The longest that one kernel may run, or 0 for no limit.
    uint32_t time_limit_ms;
    /// Non-zero to take the threads of a warp to run in lockstep, as old code does.
    uint32_t warp_synchronous;
    /// Non-zero to keep what kernels print for `mooring_emulator_take_output`.
    uint32_t capture_printf;
    uint32_t reserved;
} MooringEmulatorOptions;

/// `count` signals without gaps. The buffers' elements say which transform it is: complex to complex, real to
/// complex (forward) or complex to real (inverse). The complex side of a real one is `width / 2 + 1` wide.
typedef struct MooringFftCall {
    uint32_t size;
    uint32_t flags;
    /// Elements along the width are adjacent. A dimension that the signals lack is 1.
    uint64_t width;
    uint64_t height;
    uint64_t depth;
    uint64_t count;
    /// A buffer's id. Offsets and lengths are in elements.
    uint64_t input;
    uint64_t input_offset;
    uint64_t input_length;
    uint64_t output;
    uint64_t output_offset;
    uint64_t output_length;
} MooringFftCall;

typedef struct MooringInstanceInfo {
    uint32_t size;
    uint32_t device;
    /// How often the instance's context has been lost since the process began.
    uint32_t losses;
    /// Non-zero if the instance has a worker.
    uint32_t in_worker;
    /// How often a process of the instance's worker has ended by a fault, a time-out or a kill.
    uint32_t worker_faults;
    /// The id of the worker's process, or 0 if there is none at the moment.
    uint32_t worker_process;
} MooringInstanceInfo;

/// With an all-zero block, the grid is a number of threads, and Mooring picks blocks that cover them.
typedef struct MooringLaunchShape {
    uint64_t grid_x;
    uint64_t grid_y;
    uint64_t grid_z;
    uint32_t block_x;
    uint32_t block_y;
    uint32_t block_z;
    /// Dynamic shared memory for each block.
    uint32_t shared_bytes;
} MooringLaunchShape;

/// A view of a buffer, counted in elements. A vector has one column, and its stride is `leading`.
typedef struct MooringMatrix {
    /// A buffer's id, or 0 for an operand that the routine lacks.
    uint64_t buffer;
    uint64_t offset;
    uint64_t rows;
    uint64_t columns;
    /// From one row to the next, or for a column-major matrix from one column to the next.
    uint64_t leading;
    /// The number of matrices: 1, but for a batch.
    uint64_t count;
    /// From one matrix of a batch to the next.
    uint64_t step;
    uint32_t flags;
    /// Zero.
    uint32_t reserved;
} MooringMatrix;

typedef struct MooringModuleInfo {
    uint32_t size;
    uint32_t kernel_count;
    /// The compiler's warnings.
    uint32_t diagnostic_count;
} MooringModuleInfo;

/// What the process holds.
typedef struct MooringSnapshot {
    uint32_t size;
    uint64_t live_instances;
    /// Ids of buffers, textures, modules, streams, events, graphs and leases.
    uint64_t live_resources;
    /// The device memory of buffers and textures, also where only a binding, a graph or a lease holds one.
    /// Those that are only kept count in `kept_bytes` instead.
    uint64_t device_bytes;
    /// Idle device memory that is kept for reuse.
    uint64_t pooled_bytes;
    /// Released resources that wait to be freed, and their device memory.
    uint64_t pending_releases;
    uint64_t pending_bytes;
    /// Pinned host memory for transfers.
    uint64_t staging_bytes;
    uint64_t kept_resources;
    uint64_t kept_bytes;
    /// Compilations that no cache could answer.
    uint64_t compilations;
    /// Device memory for Mooring's own use, such as workspaces, and modules' variables. Since ABI version 2.
    uint64_t scratch_bytes;
} MooringSnapshot;

typedef struct MooringTextureOptions {
    uint32_t size;
    /// `MOORING_TEXTURE_` flags.
    uint32_t flags;
    /// A `MooringTextureAddress` for each axis.
    uint32_t address_x;
    uint32_t address_y;
    uint32_t address_z;
    float border_x;
    float border_y;
    float border_z;
    float border_w;
    float mipmap_bias;
    float min_level;
    float max_level;
} MooringTextureOptions;

/// A box of texels in one mipmap level. `z` counts depth, layers or faces.
typedef struct MooringTextureRegion {
    uint32_t x;
    uint32_t y;
    uint32_t z;
    uint32_t width;
    uint32_t height;
    uint32_t depth;
    uint32_t level;
} MooringTextureRegion;

/// Each size is at least 1.
typedef struct MooringTextureShape {
    /// A `MooringTextureKind`.
    uint32_t kind;
    uint32_t width;
    uint32_t height;
    /// A volume's depth, the layers, or six faces for each cube.
    uint32_t depth;
    uint32_t levels;
} MooringTextureShape;

/// Bounds a call's wait. After `Pending`, repeat the call with the same struct, or release `operation` to
/// give up. Between the two, nothing touches the caller's memory.
typedef struct MooringWait {
    /// How long this call may wait.
    uint32_t microseconds;
    uint32_t flags;
    /// Zero at first, and again once the call has ended. In between it may hold an id.
    uint64_t operation;
} MooringWait;

typedef struct MooringArgument {
    uint64_t value;
    uint64_t offset;
    MooringElement element;
    /// A `MooringArgumentKind`.
    uint32_t kind;
} MooringArgument;

typedef struct MooringBlasCall {
    uint32_t size;
    /// A `MooringBlasRoutine`.
    uint32_t routine;
    uint32_t flags;
    /// Zero.
    uint32_t reserved;
    double alpha;
    double alpha_imaginary;
    double beta;
    double beta_imaginary;
    MooringMatrix a;
    MooringMatrix b;
    MooringMatrix c;
    MooringMatrix status;
} MooringBlasCall;

typedef struct MooringBufferInfo {
    uint32_t size;
    MooringElement element;
    /// In elements.
    uint64_t length;
    /// For storing in a struct or a constant. A launch that reaches it that way must name the buffer too.
    uint64_t address;
    /// 1 if it was made by `mooring_buffer_to_read_only`.
    uint64_t is_read_only;
} MooringBufferInfo;

typedef struct MooringDeviceInfo {
    uint32_t size;
    /// Never `MOORING_DEVICE_DEFAULT`: the device that it stands for.
    uint32_t device;
    const char* name;
    uint64_t total_bytes;
    /// Compute capability, as 10 * major + minor.
    uint32_t compute;
    /// The driver's CUDA version, as 1000 * major + 10 * minor.
    uint32_t driver_version;
    uint32_t multiprocessors;
    /// The most shared memory that a block can have.
    uint32_t shared_bytes;
} MooringDeviceInfo;

/// One message from the compiler.
typedef struct MooringDiagnostic {
    /// 0 for a remark, 1 for a warning, 2 for an error.
    uint32_t severity;
    /// From 1, or 0 for a message with no place.
    uint32_t line;
    const char* file;
    const char* message;
} MooringDiagnostic;

/// What is known of a `DeviceFaulted` failure.
typedef struct MooringFault {
    uint32_t size;
    /// Non-zero if a new worker takes over, so that only unfinished work is lost.
    uint32_t recovered;
    /// The kernel and the source file, or empty text.
    const char* kernel;
    const char* file;
    /// From 1, or 0.
    uint32_t line;
    /// Non-zero if the worker was ended, or an emulated kernel stopped, for running past its time limit.
    uint32_t timed_out;
} MooringFault;

/// A thread at a line.
typedef struct MooringFaultSite {
    uint32_t size;
    /// From 1, or 0 without line information.
    uint32_t line;
    const char* kernel;
    /// The source file and the line's text, or empty text.
    const char* file;
    const char* text;
    uint32_t block_x;
    uint32_t block_y;
    uint32_t block_z;
    uint32_t thread_x;
    uint32_t thread_y;
    uint32_t thread_z;
} MooringFaultSite;

typedef struct MooringField {
    const char* name;
    /// A number, a vector, a struct that has been described, or opaque bytes.
    MooringElement element;
    /// In bytes.
    uint32_t offset;
    /// An array's elements, or 0 for a field that is no array.
    uint32_t length;
    uint32_t flags;
    /// Must be 0.
    uint32_t reserved;
} MooringField;

typedef struct MooringFinding {
    uint32_t size;
    /// A `MooringFindingKind`.
    uint32_t kind;
    /// The parameter or variable that was accessed, or empty text, and which of its elements.
    const char* variable;
    int64_t index;
    /// How many sites the faulting thread has: its line, then each call that led there. 0 for an unknown kind.
    uint32_t sites;
    /// The same for the other thread of a race or of a mismatched barrier, or 0.
    uint32_t other_sites;
} MooringFinding;

typedef struct MooringInstanceOptions {
    uint32_t size;
    /// Non-zero for Mooring's own context, which other libraries neither share nor can reset.
    uint32_t private_context;
    /// The most device memory for the instance's buffers and textures, or 0 for no limit.
    uint64_t memory_limit;
    /// 0 to work in this process, or else `MOORING_WORKER` and perhaps `MOORING_WORKER_STANDBY`.
    uint32_t worker;
    /// The longest that one launch, copy or library call may run in the worker, or 0 for no limit.
    uint32_t worker_time_limit_ms;
    /// Instances with the same name and device share a worker. Null gives the instance its own.
    const char* worker_name;
    /// The least that `malloc` in kernels is to draw on, or 0 for what the context has.
    uint64_t heap_bytes;
    /// The least stack for each thread, or 0.
    uint64_t stack_bytes;
    /// The least room for the output of `printf` between two waits, or 0.
    uint64_t printf_bytes;
} MooringInstanceOptions;

typedef struct MooringKeptInfo {
    uint32_t size;
    uint32_t is_texture;
    /// Null past the end of the list.
    const char* name;
    const char* version;
    MooringElement element;
    uint64_t bytes;
} MooringKeptInfo;

typedef struct MooringKernelInfo {
    uint32_t size;
    uint32_t parameter_count;
    /// As in the source, with namespaces and template arguments.
    const char* name;
    /// The most threads in a block.
    uint32_t most_threads;
    uint32_t static_shared_bytes;
    /// Of each thread.
    uint32_t registers;
    /// Non-zero if it may synchronise its grid, so that each of its launches is cooperative.
    uint32_t is_cooperative;
} MooringKernelInfo;

/// A name and its text: a header, or a define.
typedef struct MooringPair {
    const char* name;
    const char* value;
} MooringPair;

typedef struct MooringSolverCall {
    uint32_t size;
    /// A `MooringSolverRoutine`.
    uint32_t routine;
    /// Zero or `MOORING_BLAS_UPPER`.
    uint32_t flags;
    /// Zero.
    uint32_t reserved;
    MooringMatrix a;
    MooringMatrix b;
    MooringMatrix c;
    MooringMatrix d;
} MooringSolverCall;

/// One end of a strided copy: rows of pixels in host memory, a pinned buffer or a buffer, or a box in a texture.
typedef struct MooringStridedView {
    uint32_t size;
    /// In pixels.
    uint32_t width;
    uint32_t height;
    uint32_t depth;
    MooringElement pixel;
    /// The id of a buffer, a pinned buffer or a texture, or 0 for `host`.
    uint64_t memory;
    /// The lowest address of the caller's memory.
    void* host;
    uint64_t host_bytes;
    /// The byte at which the first row starts. This and the pitches are ignored for a texture.
    uint64_t offset;
    /// From the start of one row to the start of the next. It may be negative.
    int64_t row_pitch_bytes;
    int64_t slice_pitch_bytes;
    /// The box's corner and mipmap level. These four are only for a texture.
    uint32_t x;
    uint32_t y;
    uint32_t z;
    uint32_t level;
} MooringStridedView;

typedef struct MooringTextureInfo {
    uint32_t size;
    MooringElement element;
    MooringTextureShape shape;
} MooringTextureInfo;

/// The launches of one name.
typedef struct MooringTimerRow {
    uint32_t size;
    /// A kernel's name as in the source, or a graph's, such as `graph(blur, sharpen)`.
    const char* name;
    /// How many launches the times are of.
    uint64_t count;
    /// How many more have no time, such as those that a fault has hit.
    uint64_t untimed;
    uint64_t total_nanoseconds;
    uint64_t least_nanoseconds;
    uint64_t most_nanoseconds;
} MooringTimerRow;

typedef struct MooringCompileOptions {
    uint32_t size;
    uint32_t header_count;
    uint32_t define_count;
    uint32_t include_directory_count;
    uint32_t option_count;
    uint32_t instance_count;
    /// Headers in memory, by the name that `#include` uses.
    const MooringPair* headers;
    const MooringPair* defines;
    const char* const* include_directories;
    /// NVRTC options, one each.
    const char* const* options;
    /// Template instances to generate, such as `scale<float>`.
    const char* const* instances;
    /// Not 0 to fail on a source that does not compile as it is, instead of leaving out its host code.
    uint32_t keep_host_code;
    uint32_t ignored_header_count;
    /// Headers that may be missing. A `*` in a name stands for any text.
    const char* const* ignored_headers;
    /// The paths of more source files, which are compiled on their own and linked with the source.
    const char* const* linked_files;
    uint32_t linked_file_count;
    /// Must be 0.
    uint32_t reserved;
} MooringCompileOptions;

/// The loaded library's `MOORING_ABI_VERSION`.
uint32_t mooring_abi_version();

/// The release number, such as "1.2.0".
MooringStatus mooring_version(const char** version);

/// Retires any id, and for an instance all that it owns. It does not wait: each resource is freed later,
/// once the work that uses it has ended.
///
/// Graphics resources are the exception. On its own thread, a Direct3D resource is unregistered at once, which waits for
/// running kernels. `Cuda` says that an unmap or an unregistration has failed on this thread, in this call or in an
/// earlier one. The id is retired all the same.
MooringStatus mooring_release(uint64_t id);

/// `mooring_release` for a moment that the program has not chosen, as in a finalizer or at an unload. It leaves Direct3D
/// alone, and reports no failed unmap.
MooringStatus mooring_abandon(uint64_t id);

/// The address of a count of the contexts that this process has lost. It is valid for good, and may be read
/// at any time. When it changes, `mooring_instance_info` tells which instances were hit.
MooringStatus mooring_loss_counter(const uint32_t** counter);

/// Like `mooring_loss_counter`, but this count also rises when a device faults. `mooring_instance_check` tells
/// which instances were hit by that.
MooringStatus mooring_incident_counter(const uint32_t** counter);

/// Says that the process is about to exit. It waits up to five seconds for Mooring's own threads to leave the
/// driver, and they stay out. Calls still work, but nothing is freed any more. This is for Windows, which ends
/// other threads wherever they are.
MooringStatus mooring_exit_notice();

MooringStatus mooring_snapshot(MooringSnapshot* snapshot);

/// The address of a count of the bytes in all buffers, textures, pinned buffers and modules' variables, for a
/// garbage collector's benefit. It is valid for good, and may be read at any time.
MooringStatus mooring_memory_counter(const uint64_t** counter);

/// A report for people: devices, versions, and where each library was sought and found.
MooringStatus mooring_describe(const char** report);

/// The message of this thread's last failure, or empty text.
MooringStatus mooring_last_error(const char** message);

/// The driver's `CUresult` that caused this thread's last failure, or 0 if none did.
MooringStatus mooring_last_driver_code(uint32_t* code);

/// Describes this thread's last failure as a fault.
MooringStatus mooring_last_fault(MooringFault* fault);

/// How many compiler messages this thread's last failure has.
MooringStatus mooring_last_diagnostic_count(uint32_t* count);

/// One compiler message of this thread's last failure.
MooringStatus mooring_last_diagnostic(uint32_t index, MooringDiagnostic* diagnostic);

/// Gives the element for a struct of `size` bytes, which holds for the life of the process. Describing the same struct
/// again gives the same element. Fields that overlap count as a union.
MooringStatus mooring_element_describe(const char* name, uint32_t size, const MooringField* fields, uint32_t count, uint32_t flags, MooringElement* element);

/// `mooring_element_describe` for the text that the generator puts on a struct: a module package's tables of `enums`
/// and `records`, of which the last record is the struct. A struct that is too large to describe gives opaque bytes.
MooringStatus mooring_element_parse(const char* layout, MooringElement* element);

/// Goes on with a pending synchronisation or download, even if its stream or source has been released. For a
/// download, `host` is the whole destination; otherwise it is empty.
MooringStatus mooring_operation_finish(void* host, uint64_t bytes, MooringWait* wait);

/// Waits until one of `operations` would get further or fail, for at most `microseconds`, and sets `ready`
/// to 0 or 1 for each. It also returns once another thread makes `*wake`, which may be null, non-zero.
MooringStatus mooring_operations_wait(const uint64_t* operations, uint8_t* ready, uint32_t count, uint32_t microseconds, const uint32_t* wake);

/// The number of GPUs, which is 0 without a driver.
MooringStatus mooring_device_count(uint32_t* count);

MooringStatus mooring_device_info(uint32_t device, MooringDeviceInfo* info);

/// The device's free memory, as the driver counts it.
MooringStatus mooring_device_free_bytes(uint32_t device, uint64_t* bytes);

/// Waits for pending releases, and gives back all that the device's pools hold idle. It also finishes the unmaps and
/// unregistrations that wait for this thread, and reports a failed one as `mooring_release` does.
MooringStatus mooring_device_trim(uint32_t device, MooringWait* wait);

/// Opens an instance. `options` may be null.
MooringStatus mooring_instance_open(uint32_t device, const MooringInstanceOptions* options, uint64_t* instance);

MooringStatus mooring_instance_info(uint64_t instance, MooringInstanceInfo* info);

/// Gives `DeviceFaulted` if the instance can do no more work. It asks about running work, but does not wait for it.
MooringStatus mooring_instance_check(uint64_t instance);

/// Gives `DeviceFaulted` with the reason why the last process of the instance's worker ended, if one has.
MooringStatus mooring_instance_last_fault(uint64_t instance);

/// Waits for the work that is on any of the instance's streams now.
MooringStatus mooring_instance_synchronize(uint64_t instance, MooringWait* wait);

MooringStatus mooring_stream_create(uint64_t instance, uint64_t* stream);

/// Waits for the work that is on the stream now.
MooringStatus mooring_stream_synchronize(uint64_t instance, uint64_t stream, MooringWait* wait);

/// Makes later work on the stream wait for the event. The host does not wait.
MooringStatus mooring_stream_wait_event(uint64_t stream, uint64_t event);

/// Makes an event at the stream's present end.
MooringStatus mooring_event_record(uint64_t instance, uint64_t stream, uint64_t* event);

MooringStatus mooring_event_synchronize(uint64_t event, MooringWait* wait);

/// Waits for both events, and gives the device's time between them.
MooringStatus mooring_event_elapsed(uint64_t start, uint64_t end, float* milliseconds, MooringWait* wait);

/// Gives an id for the same memory as other elements. The memory lasts until both ids are released.
MooringStatus mooring_buffer_cast(uint64_t buffer, MooringElement element, uint64_t* cast);

/// Allocates `length` elements, in the stream's order. They may be used on any stream at once.
MooringStatus mooring_buffer_allocate(uint64_t instance, MooringElement element, uint64_t length, uint32_t flags, uint64_t stream, uint64_t* buffer, MooringWait* wait);

MooringStatus mooring_buffer_info(uint64_t buffer, MooringBufferInfo* info);

/// Copies from the host. It returns once `host` has been read, which may be before the data arrives.
MooringStatus mooring_buffer_write(uint64_t buffer, uint64_t offset, const void* host, uint64_t bytes, uint64_t stream, MooringWait* wait);

/// Copies to the host, after every earlier use of the buffer on any stream.
MooringStatus mooring_buffer_read(uint64_t buffer, uint64_t offset, void* host, uint64_t bytes, uint64_t stream, MooringWait* wait);

/// Copies between buffers, on one of the destination's streams. The source may be another instance's, on any
/// device. Between a GPU and the emulator the data goes through the host, and the call waits until it has been read.
MooringStatus mooring_buffer_copy(uint64_t destination, uint64_t destination_offset, uint64_t source, uint64_t source_offset, uint64_t bytes, uint64_t stream);

/// Sets bytes to zero.
MooringStatus mooring_buffer_clear(uint64_t buffer, uint64_t offset, uint64_t bytes, uint64_t stream);

/// Repeats the `value_bytes` at `value` through `bytes`, which must be a multiple of them.
MooringStatus mooring_buffer_fill(uint64_t buffer, uint64_t offset, uint64_t bytes, const void* value, uint64_t value_bytes, uint64_t stream);

/// Copies `length` elements from byte `offset` to a new buffer that nothing can write to, and waits for the copy.
MooringStatus mooring_buffer_to_read_only(uint64_t instance, uint64_t source, uint64_t offset, uint64_t length, uint64_t stream, uint64_t* buffer, MooringWait* wait);

/// Allocates `length` zeroed elements of pinned host memory.
MooringStatus mooring_pinned_allocate(uint64_t instance, MooringElement element, uint64_t length, uint64_t* pinned, MooringWait* wait);

/// Waits for the buffer's transfers, and gives its memory to the host until `access` is released. Meanwhile
/// new transfers wait, and the memory stays valid even if the buffer is released or its instance closed.
MooringStatus mooring_pinned_open(uint64_t pinned, void** memory, uint64_t* access, MooringWait* wait);

/// Enqueues a copy from a pinned buffer to a device buffer, or back if `to_host` is non-zero.
MooringStatus mooring_pinned_transfer(uint64_t pinned, uint64_t pinned_offset, uint64_t buffer, uint64_t buffer_offset, uint64_t bytes, uint32_t to_host, uint64_t stream, MooringWait* wait);

/// Creates a texture with storage of its own, zeroed in the stream's order. `options` may be null.
MooringStatus mooring_texture_create(uint64_t instance, MooringElement element, const MooringTextureShape* shape, const MooringTextureOptions* options, uint64_t stream, uint64_t* texture, MooringWait* wait);

/// Creates a texture that reads `bytes` of a buffer in place, and keeps the buffer alive. With a `shape`, which
/// must be 2D, its rows are `pitch` bytes apart. With null it is read by index, with `tex1Dfetch`.
MooringStatus mooring_texture_over_buffer(uint64_t buffer, uint64_t offset, uint64_t bytes, MooringElement element, const MooringTextureShape* shape, uint64_t pitch, const MooringTextureOptions* options, uint64_t* texture);

MooringStatus mooring_texture_info(uint64_t texture, MooringTextureInfo* info);

/// Gives the `cudaTextureObject_t`, or with `is_surface` the `cudaSurfaceObject_t` of `level`, for storing in
/// a struct or a constant. A launch that reaches it that way must name the texture too.
MooringStatus mooring_texture_object(uint64_t texture, uint32_t is_surface, uint32_t level, uint64_t* object);

/// Copies from the host. It returns once `host` has been read, which may be before the data arrives.
MooringStatus mooring_texture_write(uint64_t texture, const MooringTextureRegion* region, const void* host, uint64_t bytes, uint64_t stream, MooringWait* wait);

/// Copies to the host, after every earlier use of the texture on any stream.
MooringStatus mooring_texture_read(uint64_t texture, const MooringTextureRegion* region, void* host, uint64_t bytes, uint64_t stream, MooringWait* wait);

/// Enqueues a copy from a texture to a device buffer, or back if `into_texture` is non-zero.
MooringStatus mooring_texture_copy(uint64_t texture, const MooringTextureRegion* region, uint64_t buffer, uint64_t offset, uint64_t bytes, uint32_t into_texture, uint64_t stream);

/// Enqueues a copy from a texture to a pinned buffer, or back if `into_texture` is non-zero.
MooringStatus mooring_texture_transfer(uint64_t texture, const MooringTextureRegion* region, uint64_t pinned, uint64_t offset, uint64_t bytes, uint32_t into_texture, uint64_t stream, MooringWait* wait);

/// Enqueues computing every level after the first, each from the one before. It waits only while Mooring's kernel is
/// loaded, or room is made for a temporary copy of the texture.
MooringStatus mooring_texture_generate_mipmaps(uint64_t texture, uint64_t stream, MooringWait* wait);

/// Copies between two views of one size, and leaves the bytes between their rows alone. The pixels are of one type, or
/// have three and four channels of one type. It waits as the packed copy between the same places does. For a download,
/// `mooring_operation_finish` takes the destination's `host` and `host_bytes`.
MooringStatus mooring_strided_copy(uint64_t instance, const MooringStridedView* destination, const MooringStridedView* source, uint64_t stream, MooringWait* wait);

/// `mooring_buffer_allocate` for `rows` rows of `width` elements, each padded by less than 512 bytes. The pitch is a whole
/// number of elements, and a multiple of 512 bytes if an element's size is a power of two.
MooringStatus mooring_buffer_allocate_pitched(uint64_t instance, MooringElement element, uint64_t width, uint64_t rows, uint32_t flags, uint64_t stream, uint64_t* buffer, uint64_t* row_pitch_bytes, MooringWait* wait);

/// Compiles CUDA C++ and loads it. `name` is the file name for diagnostics. `options` may be null.
MooringStatus mooring_module_compile(uint64_t instance, const char* name, const void* source, uint64_t bytes, const MooringCompileOptions* options, uint64_t* module, MooringWait* wait);

/// Compiles a CUDA C++ file and loads it. `options` may be null.
MooringStatus mooring_module_compile_file(uint64_t instance, const char* path, const MooringCompileOptions* options, uint64_t* module, MooringWait* wait);

/// Loads PTX, a cubin, a fatbin or a module package.
MooringStatus mooring_module_load(uint64_t instance, const void* image, uint64_t bytes, uint64_t* module, MooringWait* wait);

/// Loads the module again. The copy starts with the values and bindings that the host has set.
MooringStatus mooring_module_clone(uint64_t module, uint64_t* copy, MooringWait* wait);

MooringStatus mooring_module_info(uint64_t module, MooringModuleInfo* info);

/// The unique name of one of the module's kernels, for `mooring_kernel_get`.
MooringStatus mooring_module_kernel_symbol(uint64_t module, uint32_t index, const char** symbol);

MooringStatus mooring_module_diagnostic(uint64_t module, uint32_t index, MooringDiagnostic* diagnostic);

/// The full path of one of the files that the module was compiled from: the source and its headers, then each linked
/// file and its own. It is empty text for an `index` past the last.
MooringStatus mooring_module_source_file(uint64_t module, uint32_t index, const char** path);

/// The same for the compile that was this thread's last failure.
MooringStatus mooring_last_source_file(uint32_t index, const char** path);

/// Gives the size of the module as a package, and writes the package if it fits in `capacity` bytes. The package has
/// the code and its types, but no values or bindings that the host has set.
MooringStatus mooring_module_save(uint64_t module, void* package, uint64_t capacity, uint64_t* bytes);

/// Fails unless the module has each kernel and variable of the package, with the same names, types and layouts.
MooringStatus mooring_module_check_signatures(uint64_t module, const void* package, uint64_t bytes);

/// Sets a variable or part of one. Launches that are already enqueued, on any stream, keep the old value.
MooringStatus mooring_variable_write(uint64_t module, const char* name, MooringElement element, uint64_t first, const void* host, uint64_t count, uint64_t stream, MooringWait* wait);

/// Reads a variable or part of one, after every earlier launch of the module.
MooringStatus mooring_variable_read(uint64_t module, const char* name, MooringElement element, uint64_t first, void* host, uint64_t count, uint64_t stream, MooringWait* wait);

/// A variable's size.
MooringStatus mooring_variable_bytes(uint64_t module, const char* name, uint64_t* bytes, MooringWait* wait);

/// Binds a texture to a `texture<>` or `surface<>` reference or to an object variable, or a buffer to a
/// pointer variable. The module keeps the resource alive. `view` is a `MooringArgumentKind`: `Surface` for a
/// `cudaSurfaceObject_t`, plus 256 times its mipmap level, or 0 to go by the variable's type.
MooringStatus mooring_variable_bind(uint64_t module, const char* name, uint64_t resource, uint32_t view, uint64_t stream, MooringWait* wait);

/// Finds a kernel by its source name or its symbol.
MooringStatus mooring_kernel_get(uint64_t module, const char* name, uint64_t* kernel);

MooringStatus mooring_kernel_info(uint64_t kernel, MooringKernelInfo* info, MooringWait* wait);

/// A parameter's size, and its type as text.
MooringStatus mooring_kernel_parameter(uint64_t kernel, uint32_t index, uint32_t* bytes, const char** type_name);

/// A parameter's name in the source. It is empty if there is none, or the module does not tell it.
MooringStatus mooring_kernel_parameter_name(uint64_t kernel, uint32_t index, const char** name);

/// How many blocks of this size one multiprocessor runs at once.
MooringStatus mooring_kernel_occupancy(uint64_t kernel, uint32_t block_threads, uint32_t shared_bytes, uint32_t* blocks, MooringWait* wait);

/// The most blocks of this size in a cooperative launch, or 0 if the device has no such launches.
MooringStatus mooring_kernel_cooperative_blocks(uint64_t kernel, uint32_t block_threads, uint32_t shared_bytes, uint32_t* blocks, MooringWait* wait);

/// Checks the shape and the arguments, and enqueues the kernel. It waits only if the module must be loaded
/// again: after a lost context, or so that streams with different constants can overlap.
MooringStatus mooring_kernel_launch(uint64_t kernel, const MooringLaunchShape* shape, const MooringArgument* arguments, uint32_t count, uint64_t stream, MooringWait* wait);

/// `mooring_kernel_launch` with all blocks running at once, so that they can wait for each other. A grid of more than
/// `mooring_kernel_cooperative_blocks` is refused. A kernel that `is_cooperative` gets this from either export.
MooringStatus mooring_kernel_launch_cooperative(uint64_t kernel, const MooringLaunchShape* shape, const MooringArgument* arguments, uint32_t count, uint64_t stream, MooringWait* wait);

/// Checks a routine's operands and enqueues it. It waits only while cuBLAS loads code on a first use, or for
/// memory. If the caller gives up then, the routine may still be enqueued.
MooringStatus mooring_blas(uint64_t instance, const MooringBlasCall* call, uint64_t stream, MooringWait* wait);

/// Checks a transform and enqueues it. It waits only while a new shape is planned, or for memory. If the caller
/// gives up then, the transform may still be enqueued.
MooringStatus mooring_fft(uint64_t instance, const MooringFftCall* call, uint64_t stream, MooringWait* wait);

/// Computes a routine, waits for it, and enqueues the copies to its outputs. `singular` gets 0, or else the column,
/// from 1, at which the matrix proved singular, not positive definite or not of full rank. In that case, after a
/// failure, and if the caller gives up, the outputs are as they were.
MooringStatus mooring_solver(uint64_t instance, const MooringSolverCall* call, uint64_t stream, uint32_t* singular, MooringWait* wait);

/// Makes a stream that records its work instead of running it.
MooringStatus mooring_graph_begin(uint64_t instance, uint64_t* stream);

/// Ends a recording. The graph keeps what it uses alive. The stream is still the caller's to release.
MooringStatus mooring_graph_end(uint64_t stream, uint64_t* graph, MooringWait* wait);

/// Enqueues a replay, which sees the modules' current constants and bindings.
MooringStatus mooring_graph_launch(uint64_t graph, uint64_t stream, MooringWait* wait);

/// Times every launch on the instance's streams, from now until the timer is released. An instance may have several.
MooringStatus mooring_timer_start(uint64_t instance, uint64_t* timer);

/// Waits until each launch so far is in its row. It succeeds after a fault or a lost context too.
MooringStatus mooring_timer_synchronize(uint64_t timer, MooringWait* wait);

/// How many rows there are now. New rows come last, and a row keeps its index.
MooringStatus mooring_timer_row_count(uint64_t timer, uint32_t* count);

/// A row as it is now. It does not wait.
MooringStatus mooring_timer_row(uint64_t timer, uint32_t index, MooringTimerRow* row);

/// Gives a new id for the buffer, or if `is_texture` is non-zero the texture, that is kept under this name and
/// version. Gives 0 if there is none, or it was lost.
MooringStatus mooring_kept_find(uint64_t instance, const char* name, const char* version, uint32_t is_texture, MooringElement element, uint64_t* resource);

/// Keeps one of the instance's resources, in place of any other version. If a racing caller has kept this
/// version first, that one stays. Either way it gives a new id for the one that is kept. Borrowed
/// memory is refused.
MooringStatus mooring_kept_store(uint64_t instance, const char* name, const char* version, uint64_t resource, uint64_t* kept);

/// Stops keeping `name`, and sets `found` to whether it was kept. Its ids stay valid.
MooringStatus mooring_kept_forget(uint32_t device, const char* name, uint32_t* found);

/// Describes one of the device's kept resources, which are in order of name.
MooringStatus mooring_kept_info(uint32_t device, uint32_t index, MooringKeptInfo* info);

/// Lends a buffer for use on a stream. The lease keeps the memory alive, past its instance, until it is released.
/// The stream follows the buffer's earlier uses, and later uses follow the foreign work on it. Stream 0 stands
/// for both the instance's own and CUDA's default stream.
MooringStatus mooring_buffer_lend(uint64_t buffer, uint64_t stream, uint64_t* lease);

/// Lends a stream. The lease keeps it alive, past its instance, and waits on it cover foreign work from now on.
MooringStatus mooring_stream_lend(uint64_t instance, uint64_t stream, uint64_t* lease);

/// The lent buffer's device address, or the lent stream's `CUstream`.
MooringStatus mooring_lease_value(uint64_t lease, uint64_t* value);

/// Makes a buffer of foreign device memory, which Mooring never frees. The memory must outlast the work on it.
/// Its first use follows what is on CUDA's default stream now.
MooringStatus mooring_buffer_borrow(uint64_t instance, uint64_t address, MooringElement element, uint64_t length, uint64_t* buffer);

/// Makes a stream of a foreign `CUstream`, or of CUDA's default stream for 0. Mooring never destroys it. It must
/// stay valid until the new id, and every lease that names it, is released.
MooringStatus mooring_stream_borrow(uint64_t instance, uint64_t handle, uint64_t* stream);

/// Makes the instance's context current on this thread, until `mooring_context_pop`.
MooringStatus mooring_context_push(uint64_t instance);

/// Undoes this thread's last `mooring_context_push`.
MooringStatus mooring_context_pop();

/// Gives a DLPack tensor that shares the buffer's memory and keeps it alive until its deleter is called, on any
/// thread. `shape` counts scalars, row-major; with a rank of 0 it is the length, then the lanes if there are
/// several. `consumer_stream` is the `CUstream` that will use the tensor, or 0 for CUDA's default stream.
MooringStatus mooring_dlpack_export(uint64_t buffer, const int64_t* shape, uint32_t rank, uint64_t consumer_stream, uint32_t flags, void** tensor);

/// Makes a buffer of a contiguous, writable DLPack tensor that is ready on CUDA's default stream. On success the
/// tensor is Mooring's, and only `mooring_dlpack_collect` calls its deleter. On failure it stays the caller's.
MooringStatus mooring_dlpack_import(uint64_t instance, void* tensor, uint32_t flags, uint64_t* buffer);

/// Calls, on this thread, the deleters of imported tensors whose buffers are released and whose work has ended.
/// It does not wait. `held` gets the number of imported tensors that remain.
MooringStatus mooring_dlpack_collect(uint64_t* held);

/// Registers a resource of a `MooringGraphicsKind`. `object` is OpenGL's name for it, or its `ID3D11Resource`. Only
/// an OpenGL texture has a `target`, and only a texture has `options`, which may be null. This waits for running
/// kernels.
MooringStatus mooring_graphics_register(uint64_t instance, uint32_t kind, uint64_t object, uint32_t target, MooringElement element, const MooringTextureOptions* options, uint64_t* resource);

/// Maps a registered resource, and gives it as a buffer or a texture. Releasing that id unmaps it, after all its work
/// on any stream. From then on every use of the view is refused, also through a binding, a graph or a lease.
MooringStatus mooring_graphics_map(uint64_t resource, uint64_t stream, uint64_t* view);

MooringStatus mooring_device_identity(uint32_t device, MooringDeviceIdentity* identity);

/// Imports an allocation of `bytes`, by a handle of a `MooringExternalMemoryKind`, with `MOORING_EXTERNAL_` flags.
MooringStatus mooring_external_import(uint64_t instance, uint32_t kind, uint64_t handle, uint64_t bytes, uint32_t flags, uint64_t* memory);

/// Makes a buffer of `length` elements from byte `offset` of imported memory, which it keeps alive.
MooringStatus mooring_external_buffer(uint64_t memory, uint64_t offset, MooringElement element, uint64_t length, uint64_t* buffer);

/// Makes a texture of the image at byte `offset` of imported memory, which it keeps alive. `options` may be null.
MooringStatus mooring_external_texture(uint64_t memory, uint64_t offset, MooringElement element, const MooringTextureShape* shape, const MooringTextureOptions* options, uint64_t* texture);

/// Imports a semaphore by a handle of a `MooringSemaphoreKind`. The first one on a device starts Vulkan.
MooringStatus mooring_semaphore_import(uint64_t instance, uint32_t kind, uint64_t handle, uint64_t* semaphore, MooringWait* wait);

/// Sets a semaphore to `value` once the stream's earlier work has ended. For a binary one, `value` is 0.
MooringStatus mooring_semaphore_signal(uint64_t semaphore, uint64_t value, uint64_t stream);

/// Waits on the host until a semaphore has reached `value`. Giving the wait up leaves nothing on the device.
MooringStatus mooring_semaphore_wait(uint64_t semaphore, uint64_t value, MooringWait* wait);

/// The value that a semaphore has now.
MooringStatus mooring_semaphore_value(uint64_t semaphore, uint64_t* value);

/// Gives 1 if using the memory fails until it is overwritten or accepted, and 0 otherwise.
MooringStatus mooring_memory_is_damaged(uint64_t memory, uint32_t* is_damaged);

/// Makes damaged memory usable with whatever it holds.
MooringStatus mooring_memory_accept_contents(uint64_t memory);

/// Makes an emulated device that is apart from all others, and gives its id and its device number. `options` may be
/// null, for every check. The number works until the id is released, and open instances work on after that.
MooringStatus mooring_emulator_create(const MooringEmulatorOptions* options, uint32_t* device, uint64_t* emulator);

/// Gives what the emulator's kernels have printed since the last call. It does not wait for running work.
MooringStatus mooring_emulator_take_output(uint64_t emulator, const char** text);

/// Describes this thread's last failure as an emulator's finding.
MooringStatus mooring_last_finding(MooringFinding* finding);

/// One site of that finding. The other thread's follow those of the faulting one.
MooringStatus mooring_last_finding_site(uint32_t index, MooringFaultSite* site);

#ifdef __cplusplus
}
#endif

#endif /* MOORING_H */
