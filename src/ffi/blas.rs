//! BLAS: one export for all routines. The buffers' element types say which form of a routine runs.

use std::mem::offset_of;

use interoptopus::{ffi_constant, ffi_function, ffi_type};

use super::marshal::{check_flags, sized};
use super::operation::{waiting, MooringWait};
use super::repeated_call::{Calls, Given};
use super::status::MooringStatus;
use super::table::{self, InstanceKey, MooringId, Table};
use crate::runtime::base::era::Era;
use crate::runtime::base::error::{require, Error, Result};
use crate::runtime::features::blas::{self, Layout, Operand, Options, Request, Routine};
use crate::runtime::features::instance::Instance;

/// What to compute from the operands of a `MooringBlasCall`. Elements are float, double or two lanes of either.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringBlasRoutine {
    /// Vectors: `c = alpha a + c`.
    Axpy = 1,
    /// A vector: `c = alpha c`.
    Scal = 2,
    /// Vectors: `c = a`.
    Copy = 3,
    /// Exchanges the vectors `a` and `c`.
    Swap = 4,
    /// One element `c` gets the dot product of `a` and `b`.
    Dot = 5,
    /// The same, with `a` conjugated.
    Dotc = 6,
    /// One real element `c` gets the length of `a`.
    Nrm2 = 7,
    /// One real element `c` gets the sum of the magnitudes of all parts of `a`.
    Asum = 8,
    /// One `int64_t` element `c` gets the index of `a`'s largest element, from 0, or -1 if there is none.
    Iamax = 9,
    /// `c = alpha a b + beta c` for vectors `b` and `c`.
    Gemv = 10,
    /// `c = alpha a transpose(b) + c` for vectors `a` and `b`.
    Ger = 11,
    /// `Gemv` for a symmetric `a`.
    Symv = 12,
    /// `c = inverse(a) c` for a triangular `a` and a vector `c`.
    Trsv = 13,
    /// `c = alpha a b + beta c`, also for batches, and for half or bfloat16 into the same type or float.
    Gemm = 14,
    /// `Gemm` for a symmetric `a`.
    Symm = 15,
    /// One triangle of `c = alpha a transpose(a) + beta c`.
    Syrk = 16,
    /// `c = alpha inverse(a) c` for a triangular `a`.
    Trsm = 17,
    /// `c = alpha a + beta b`.
    Geam = 18,
    /// `c = inverse(a) b`, also for batches. `status` gets an `int32_t` for each: 0, or more if `a` is singular.
    Solve = 19,
}

/// In the order of `MooringBlasRoutine`.
const ROUTINES: [Routine; MooringBlasRoutine::Solve as usize] = {
    use Routine::*;
    [
        Axpy, Scal, Copy, Swap, Dot, Dotc, Nrm2, Asum, Iamax, Gemv, Ger, Symv, Trsv, Gemm, Symm, Syrk, Trsm,
        Geam, Solve,
    ]
};

/// A routine uses the upper triangle, not the lower.
#[ffi_constant]
pub const MOORING_BLAS_UPPER: u32 = 1;
/// A triangular matrix has ones in place of its diagonal.
#[ffi_constant]
pub const MOORING_BLAS_UNIT_DIAGONAL: u32 = 2;
/// In `Symm` and `Trsm`, `a` multiplies from the right.
#[ffi_constant]
pub const MOORING_BLAS_RIGHT: u32 = 4;
/// `Gemm` may round single-precision inputs to TF32.
#[ffi_constant]
pub const MOORING_BLAS_TF32: u32 = 8;

/// A column's elements are adjacent, not a row's. With rows and columns exchanged, this transposes.
#[ffi_constant]
pub const MOORING_MATRIX_COLUMN_MAJOR: u32 = 1;
/// An input matrix's elements are conjugated as they are read.
#[ffi_constant]
pub const MOORING_MATRIX_CONJUGATED: u32 = 2;

/// A view of a buffer, counted in elements. A vector has one column, and its stride is `leading`.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringMatrix {
    /// A buffer's id, or 0 for an operand that the routine lacks.
    pub buffer: u64,
    pub offset: u64,
    pub rows: u64,
    pub columns: u64,
    /// From one row to the next, or for a column-major matrix from one column to the next.
    pub leading: u64,
    /// The number of matrices: 1, but for a batch.
    pub count: u64,
    /// From one matrix of a batch to the next.
    pub step: u64,
    pub flags: u32,
    /// Zero.
    pub reserved: u32,
}

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringBlasCall {
    pub size: u32,
    /// A `MooringBlasRoutine`.
    pub routine: u32,
    pub flags: u32,
    /// Zero.
    pub reserved: u32,
    pub alpha: f64,
    pub alpha_imaginary: f64,
    pub beta: f64,
    pub beta_imaginary: f64,
    pub a: MooringMatrix,
    pub b: MooringMatrix,
    pub c: MooringMatrix,
    pub status: MooringMatrix,
}

impl MooringMatrix {
    #[inline(always)]
    pub(super) fn read(
        &self,
        table: &Table,
        owner: InstanceKey,
        name: impl Fn() -> &'static str,
    ) -> Result<Option<Operand>> {
        let Self { buffer, offset, rows, columns, leading, count, step, flags, reserved } = *self;
        if buffer == 0 {
            return Ok(None);
        }
        require!(
            flags < 2 * MOORING_MATRIX_CONJUGATED && reserved == 0,
            "{}.flags has unknown bits: {flags}.",
            name()
        );
        let (row_major, conjugated) =
            (flags & MOORING_MATRIX_COLUMN_MAJOR == 0, flags & MOORING_MATRIX_CONJUGATED != 0);
        let layout = Layout { rows, columns, leading, count, step, row_major, conjugated };
        // Only a failure needs the operand's name.
        let find = |name| table.owned(owner, MooringId(buffer), name);
        Ok(Some(Operand { buffer: find("").or_else(|_| find(name()))?, offset, layout }))
    }
}

/// Checks a routine's operands and enqueues it. It waits only while cuBLAS loads code on a first use, or for
/// memory. If the caller gives up then, the routine may still be enqueued.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_blas(
    instance: MooringId,
    call: *const MooringBlasCall,
    stream: MooringId,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    unsafe {
        Given { instance, stream, call: call.cast(), mask: &SAME, wait }.run(
            &CALLS,
            |kept| kept.run((*call).alpha, (*call).beta),
            |keep| check_and_run(instance, call, stream, keep, wait),
        )
    }
}

const WORDS: usize = size_of::<MooringBlasCall>() / 8;
/// A repeated call may have other real parts in its factors.
const SAME: [u64; WORDS] = {
    let mut mask = [u64::MAX; WORDS];
    mask[offset_of!(MooringBlasCall, alpha) / 8] = 0;
    mask[offset_of!(MooringBlasCall, beta) / 8] = 0;
    mask
};

thread_local! {
    static CALLS: Calls<blas::Kept, WORDS> = const { Calls::new() };
}

/// # Safety
/// The ABI's rule for pointers.
#[inline(never)]
unsafe fn check_and_run(
    instance: MooringId,
    call: *const MooringBlasCall,
    stream: MooringId,
    keep: Option<Era>,
    wait: *mut MooringWait,
) -> Result<Option<blas::Kept>> {
    // SAFETY: the caller's promise.
    unsafe {
        require!(!call.is_null(), "call is a null pointer.");
        let call = sized(call, "call")?;
        let routine = *ROUTINES.get((call.routine as usize).wrapping_sub(1)).ok_or_else(|| {
            Error::argument(format!("call.routine is {}, which is not a routine.", call.routine))
        })?;
        let flags = call.flags;
        check_flags(flags, MOORING_BLAS_TF32, "call.flags")?;
        require!(call.reserved == 0, "call.reserved must be zero.");
        let options = Options {
            alpha: [call.alpha, call.alpha_imaginary],
            beta: [call.beta, call.beta_imaginary],
            upper: flags & MOORING_BLAS_UPPER != 0,
            unit_diagonal: flags & MOORING_BLAS_UNIT_DIAGONAL != 0,
            right: flags & MOORING_BLAS_RIGHT != 0,
            tf32: flags & MOORING_BLAS_TF32 != 0,
        };
        let table = table::read();
        let (_, owner) = table.look::<Instance>(instance, "instance")?;
        let stream = table.stream(owner, stream)?;
        let operands = [
            call.a.read(&table, owner, || routine.operand_name(0))?,
            call.b.read(&table, owner, || routine.operand_name(1))?,
            call.c.read(&table, owner, || routine.operand_name(2))?,
            call.status.read(&table, owner, || routine.operand_name(3))?,
        ];
        drop(table);
        let request = &Request { routine, operands, options };
        waiting(wait, owner, |wait| blas::run(&stream, request, keep, wait))
    }
}

super::exports! {
    functions: mooring_blas;
    constants: MOORING_BLAS_UPPER, MOORING_BLAS_UNIT_DIAGONAL, MOORING_BLAS_RIGHT, MOORING_BLAS_TF32,
        MOORING_MATRIX_COLUMN_MAJOR, MOORING_MATRIX_CONJUGATED;
    types: MooringBlasRoutine;
}
