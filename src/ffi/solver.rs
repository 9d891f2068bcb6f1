//! Factorisations: one export for all routines. The buffers' element types say which form of a routine runs.

use interoptopus::{ffi_function, ffi_type};

use super::blas::{MooringMatrix, MOORING_BLAS_UPPER};
use super::guard::guard;
use super::marshal::{check_flags, sized, Out};
use super::operation::{waiting, MooringWait};
use super::status::MooringStatus;
use super::table::{self, MooringId};
use crate::runtime::base::error::{require, Error};
use crate::runtime::features::instance::Instance;
use crate::runtime::features::solver::{self, Request, Routine};

/// What to compute from the operands of a `MooringSolverCall`. Elements are float, double or two lanes of either.
#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MooringSolverRoutine {
    /// `c = inverse(a) b`.
    Solve = 1,
    /// `b` gets both LU factors of `a`, and the `int32_t` vector `c` the row, from 0, that each row was exchanged with.
    Lu = 2,
    /// `d` gets the solution for `c`, given the factors `a` and the pivots `b` of `Lu`.
    SolveLu = 3,
    /// `b` gets the Cholesky factor of one triangle of `a`, and zeros in its other triangle.
    Cholesky = 4,
    /// `c` gets the solution for `b`, given the factor `a` of `Cholesky`.
    SolveCholesky = 5,
    /// `c` gets the shortest solution that brings `a c` nearest to `b`.
    LeastSquares = 6,
    /// The real vector `b` gets the singular values of `a`. Unless both are absent, `a = c diagonal(b) d`.
    Svd = 7,
    /// The real vector `b` gets the eigenvalues of one triangle of `a`. Unless it is absent, `c` gets their vectors.
    SymmetricEigen = 8,
}

/// In the order of `MooringSolverRoutine`.
const ROUTINES: [Routine; MooringSolverRoutine::SymmetricEigen as usize] = {
    use Routine::*;
    [Solve, Lu, SolveLu, Cholesky, SolveCholesky, LeastSquares, Svd, SymmetricEigen]
};

#[ffi_type]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct MooringSolverCall {
    pub size: u32,
    /// A `MooringSolverRoutine`.
    pub routine: u32,
    /// Zero or `MOORING_BLAS_UPPER`.
    pub flags: u32,
    /// Zero.
    pub reserved: u32,
    pub a: MooringMatrix,
    pub b: MooringMatrix,
    pub c: MooringMatrix,
    pub d: MooringMatrix,
}

/// Computes a routine, waits for it, and enqueues the copies to its outputs. `singular` gets 0, or else the column,
/// from 1, at which the matrix proved singular, not positive definite or not of full rank. In that case, after a
/// failure, and if the caller gives up, the outputs are as they were.
#[ffi_function]
#[no_mangle]
pub unsafe extern "C" fn mooring_solver(
    instance: MooringId,
    call: *const MooringSolverCall,
    stream: MooringId,
    singular: *mut u32,
    wait: *mut MooringWait,
) -> MooringStatus {
    // SAFETY: the ABI's rule for pointers.
    guard(|| unsafe {
        require!(!call.is_null(), "call is a null pointer.");
        let (call, singular) = (sized(call, "call")?, Out::new(singular, "singular")?);
        let routine = *ROUTINES.get((call.routine as usize).wrapping_sub(1)).ok_or_else(|| {
            Error::argument(format!("call.routine is {}, which is not a routine.", call.routine))
        })?;
        check_flags(call.flags, MOORING_BLAS_UPPER, "call.flags")?;
        require!(call.reserved == 0, "call.reserved must be zero.");
        let table = table::read();
        let (_, owner) = table.look::<Instance>(instance, "instance")?;
        let stream = table.stream(owner, stream)?;
        let read = |matrix: &MooringMatrix, place| matrix.read(&table, owner, || routine.operand_name(place));
        let operands = [read(&call.a, 0)?, read(&call.b, 1)?, read(&call.c, 2)?, read(&call.d, 3)?];
        drop(table);
        let request = &Request { routine, operands, upper: call.flags != 0 };
        singular.set(waiting(wait, owner, |wait| solver::run(&stream, request, wait))?)
    })
}

super::exports! {
    functions: mooring_solver;
    types: MooringSolverRoutine;
}
