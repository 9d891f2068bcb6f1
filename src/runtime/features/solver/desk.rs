//! Where a job computes: its handles, its temporary memory, and the steps that all routines share.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use mooring_driver::blas::sys::cublasFillMode_t;
use mooring_driver::solver::sys::{cusolverDnContext, cusolverStatus_t::*};
use mooring_driver::solver::{Handle, Routines};
use mooring_driver::{Code, Solver};

use super::{Answer, Call, Computed, MOST_AT_ONCE};
use crate::runtime::base::error::{require, Error, Kind, Result};
use crate::runtime::features::blas::{self, cublas, Matrix, Session};
use crate::runtime::features::library::{Attempt, Bare, Maker, Statuses, Variants};
use crate::runtime::memory::transfer::{download, fill_bytes, upload, Linear};
use crate::runtime::memory::Allocation;
use crate::runtime::order::{Access, OnStream, Stream, Tracked, Using};

static STATUSES: Statuses = Statuses {
    library: "cuSOLVER",
    out_of_memory: CUSOLVER_STATUS_ALLOC_FAILED as Code,
    meanings: &[
        (CUSOLVER_STATUS_NOT_INITIALIZED as Code, "it could not start"),
        (CUSOLVER_STATUS_INVALID_VALUE as Code, "it refuses a size, which may need too large a work area"),
        (CUSOLVER_STATUS_ARCH_MISMATCH as Code, "this GPU lacks a feature that it needs"),
        (CUSOLVER_STATUS_EXECUTION_FAILED as Code, "it could not launch its kernel"),
    ],
};

/// Asks for a routine's work area, and runs it. Its `$size` row and the routine itself take the arguments that are
/// given here after the handle, and the routine's may name the area and its size. Gives the routine's `info`.
macro_rules! cusolver {
    ($desk:expr, $size:ident($($asked:expr),*), |$work:ident, $length:pat_param| { $name:ident($($argument:expr),*) }) => {{
        let (rows, handle, mut length) = ($desk.rows(), $desk.handle(), 0);
        // SAFETY: the caller of the macro gives sizes that its matrices have.
        let asked = unsafe { (rows.$size)(handle, $($asked,)* &mut length) };
        $desk.work_area(asked, length, stringify!($size)).and_then(|$work| {
            let $length = length;
            // SAFETY: as above, and the work area is as large as the library has asked.
            $desk.run(stringify!($name), |info| unsafe { (rows.$name)(handle, $($argument,)* info) })
        })
    }};
}

pub(super) use cusolver;

pub(super) struct Desk<'a> {
    pub call: &'a Call,
    attempt: Attempt<'a>,
    stream: &'a Arc<Stream>,
    blas: Arc<blas::Handle>,
    table: &'static Solver,
    handle: &'a Bare<cusolverDnContext, MOST_AT_ONCE>,
    memory: Vec<Arc<Allocation>>,
}

impl<'a> Desk<'a> {
    /// Has `compute` answer `call`, and waits for it. The results are in their outputs' layouts, and come with the
    /// memory that holds them.
    pub fn work(
        mut attempt: Attempt<'a>,
        stream: &Arc<Stream>,
        call: &Call,
        compute: fn(&mut Desk) -> Result<Answer>,
    ) -> Result<Computed> {
        // cuSOLVER binds to the copy of cuBLAS that is loaded, so that comes first.
        let (blas, scope, on) = (blas::Handle::of(&mut attempt)?, attempt.scope, attempt.on()?);
        let table = scope.solver()?;
        let maker = Maker {
            statuses: &STATUSES,
            create: (table.common.cusolverDnCreate, "cusolverDnCreate"),
            destroy: (table.common.cusolverDnDestroy, "cusolverDnDestroy"),
        };
        let handle = Bare::take(scope, maker, &mut attempt.wait)?;
        // SAFETY: the handle and the stream are live.
        let bound = unsafe { (table.common.cusolverDnSetStream)(handle.raw.get(), on.raw().cast()) };
        let mut desk = Desk { call, attempt, stream, blas, table, handle: &handle, memory: Vec::new() };
        let answer = STATUSES.check(scope, bound, "cusolverDnSetStream").and_then(|()| desk.answer(compute));
        let memory = desk.memory.into_iter().map(|block| block as _).collect();
        // Each of cuSOLVER's calls has been waited for, unless something failed that is not the caller's mistake.
        if answer.as_ref().err().is_none_or(|error| error.kind() == Kind::Argument) {
            handle.shelve();
        }
        Ok((answer?, memory))
    }

    fn answer(&mut self, compute: fn(&mut Desk) -> Result<Answer>) -> Result<Answer> {
        let routine = self.call.request.routine;
        let mut answer = compute(self).map_err(|error| match error.kind() {
            Kind::Argument => error.about(format_args!("{routine:?}")),
            _ => error,
        })?;
        for (result, output) in answer.iter_mut().flatten().zip(self.call.outputs()) {
            let is_line = result.rows.min(result.columns) <= 1;
            let is_packed = result.is_empty() || *result == result.packed(result.address, result.row_major);
            if !is_packed || (result.row_major != output.row_major && !is_line) {
                *result = self.copy(*result, output.row_major)?;
            }
        }
        self.stream.synchronize(&mut self.attempt.wait).map(|()| answer)
    }

    pub fn rows(&self) -> &'static Routines {
        &self.table.typed[self.call.number as usize]
    }

    pub fn handle(&self) -> Handle {
        self.handle.raw.get()
    }

    /// A column-major matrix without gaps, for elements of `size` bytes.
    pub fn allocate(&mut self, rows: i64, columns: i64, size: i64) -> Result<Matrix> {
        let mut matrix = Matrix { size, rows, columns, leading: rows.max(1), count: 1, ..Matrix::default() };
        let bytes = matrix.packed_bytes()?.max(1);
        let block = Allocation::scratch(self.attempt.on()?, bytes, &mut self.attempt.wait)?;
        matrix.address = block.address;
        self.memory.push(block);
        Ok(matrix)
    }

    /// Zeros in the shape of `like`.
    pub fn zeros(&mut self, like: Matrix) -> Result<Matrix> {
        let matrix = self.allocate(like.rows, like.columns, like.size)?;
        self.clear(matrix).map(|()| matrix)
    }

    fn clear(&self, matrix: Matrix) -> Result<()> {
        // SAFETY: the matrix has no gaps, and lies in the desk's memory.
        self.enqueue(|on| unsafe { fill_bytes(on, matrix.address, 0, matrix.packed_bytes()?) })
    }

    /// Enqueues work that may use the inputs and all temporary memory.
    pub fn enqueue(&self, work: impl FnOnce(OnStream) -> Result<()>) -> Result<()> {
        static STEPS: Variants = Variants::new();
        let Call { request, number, matrices: [a, ..] } = self.call;
        let inputs = request.operands[..request.routine.inputs()].iter().flatten();
        let inputs = inputs.map(|operand| operand.buffer.clone() as Arc<dyn Tracked>);
        let used: Vec<_> = inputs.chain(self.memory.iter().map(|block| block.clone() as _)).collect();
        let enqueued = self.attempt.on()?.run(Using(Access::Shared, &used), work);
        let step = [request.routine as u64, *number as u64, a.rows.max(1).ilog2().into(), used.len() as u64];
        STEPS.get(self.attempt.scope, step.into_iter().fold(0, |all, part| all << 8 | part)).note_use();
        enqueued.map(drop)
    }

    /// [`Self::enqueue`] for cuBLAS's routines.
    pub fn blas(&self, work: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
        self.enqueue(|on| work(&self.blas.lock(on)))
    }

    /// A copy without gaps.
    pub fn copy(&mut self, from: Matrix, row_major: bool) -> Result<Matrix> {
        let to = from.packed(self.allocate(from.rows, from.columns, from.size)?.address, row_major);
        self.copy_to(from, to).map(|()| to)
    }

    pub fn copy_to(&mut self, mut from: Matrix, to: Matrix) -> Result<()> {
        if from.conjugated && from.row_major == to.row_major {
            // Only a change of layout can resolve a conjugation.
            from = self.copy(from, !to.row_major)?;
        }
        self.blas(|session| session.copy(self.call.number, from, to))
    }

    /// Sets the other triangle of a square matrix without gaps to zero.
    pub fn keep_triangle(&mut self, a: Matrix) -> Result<()> {
        let (packed, fill) = (self.pack(a, self.call.request.upper)?, blas_fill(self.call.request.upper));
        let [n, _, lda] = sizes(a);
        self.clear(a)?;
        // SAFETY: both lie in the desk's memory, and have that size.
        self.blas(|session| unsafe {
            cublas!(session, self.call.number, tpttr(fill, n, packed.as_ptr(), a.as_ptr(), lda))
        })
    }

    /// A triangle of a square, column-major matrix, column after column.
    pub fn pack(&mut self, a: Matrix, upper: bool) -> Result<Matrix> {
        let (packed, [n, _, lda]) = (self.allocate(a.rows * (a.rows + 1) / 2, 1, a.size)?, sizes(a));
        // SAFETY: both lie in the desk's memory, and have that size.
        self.blas(|session| unsafe {
            cublas!(session, self.call.number, trttp(blas_fill(upper), n, a.as_ptr(), lda, packed.as_ptr()))
        })?;
        Ok(packed)
    }

    /// A column-major copy of the matrix to factor, or of its triangle. cuSOLVER promises nothing for a matrix that is
    /// not finite.
    pub fn take_in(&mut self, a: Matrix, is_hermitian: bool) -> Result<Matrix> {
        let (copy, number) = (self.copy(a, false)?, self.call.number);
        if is_hermitian {
            self.keep_triangle(copy)?;
        }
        let norm = self.allocate(1, 1, self.real_size())?;
        self.blas(|session| {
            // SAFETY: both lie in the desk's memory, and the matrix has no gaps.
            session.with_results_on_device(|| unsafe {
                cublas!(session, number, nrm2(copy.rows * copy.columns, copy.as_ptr(), 1, norm.as_ptr()))
            })
        })?;
        require!(
            self.read_reals(norm.address, 1)?[0].is_finite(),
            "a has a NaN or an infinity, or elements so large that its norm overflows."
        );
        Ok(copy)
    }

    /// The bytes in an element's real part.
    pub fn real_size(&self) -> i64 {
        self.call.matrices[0].size >> u32::from(self.call.number.is_complex())
    }

    fn range(&self, address: u64, bytes: usize) -> Linear {
        let holds =
            |block: &&Arc<Allocation>| (block.address..block.address + block.bytes as u64).contains(&address);
        let block = self.memory.iter().find(holds).expect("the address is in the desk's memory");
        let start = (address - block.address) as usize;
        Linear::all_of(block.clone()).part(start..start + bytes)
    }

    fn read(&mut self, address: u64, bytes: usize) -> Result<Vec<u8>> {
        let (from, mut host) = (self.range(address, bytes), vec![0; bytes]);
        download(self.attempt.scope, self.stream, from, &mut host, &mut self.attempt.wait).map(|()| host)
    }

    /// Waits for the work so far, and gives `count` real numbers of the desk's memory.
    pub fn read_reals(&mut self, address: u64, count: usize) -> Result<Vec<f64>> {
        let size = self.real_size() as usize;
        let bytes = self.read(address, count * size)?;
        Ok(match size {
            4 => bytes.as_chunks().0.iter().map(|&real| f32::from_ne_bytes(real).into()).collect(),
            _ => bytes.as_chunks().0.iter().map(|&real| f64::from_ne_bytes(real)).collect(),
        })
    }

    pub fn read_ints(&mut self, vector: Matrix) -> Result<Vec<c_int>> {
        let bytes = self.read(vector.address, vector.packed_bytes()?)?;
        Ok(bytes.as_chunks().0.iter().map(|&int| c_int::from_ne_bytes(int)).collect())
    }

    pub fn write_ints(&mut self, vector: Matrix, ints: impl Iterator<Item = c_int>) -> Result<()> {
        let bytes: Vec<_> = ints.flat_map(c_int::to_ne_bytes).collect();
        upload(self.attempt.on()?, &self.range(vector.address, bytes.len()), &bytes, &mut self.attempt.wait)
    }

    /// For [`cusolver!`].
    pub fn work_area(&mut self, status: Code, length: c_int, name: &str) -> Result<*mut c_void> {
        STATUSES.check(self.attempt.scope, status, name)?;
        let a = self.call.matrices[0];
        require!(length >= 0, "a is {a}, for which cuSOLVER's work area would have 2^31 elements or more.");
        Ok(self.allocate(length.into(), 1, a.size)?.as_ptr())
    }

    /// Runs a routine of cuSOLVER's, waits for it, and gives its `info`.
    pub fn run(&mut self, name: &str, routine: impl FnOnce(*mut c_int) -> Code) -> Result<u32> {
        let info = self.allocate(1, 1, size_of::<c_int>() as i64)?;
        self.enqueue(|on| STATUSES.check(on.scope, routine(info.as_ptr().cast()), name))?;
        let info = self.read_ints(info)?[0];
        u32::try_from(info)
            .map_err(|_| Error::new(Kind::Cuda, format!("cuSOLVER refused argument {} of {name}.", -info)))
    }
}

pub fn blas_fill(upper: bool) -> cublasFillMode_t {
    if upper {
        cublasFillMode_t::CUBLAS_FILL_MODE_UPPER
    } else {
        cublasFillMode_t::CUBLAS_FILL_MODE_LOWER
    }
}

/// The rows, the columns and the leading dimension of a matrix at the desk. The checks keep them within an `int`.
pub fn sizes(matrix: Matrix) -> [c_int; 3] {
    [matrix.rows, matrix.columns, matrix.leading].map(|size| size as c_int)
}
