//! From checked calls to cuBLAS's routines, which know only column-major matrices.
//!
//! A row-major matrix is the transpose of a column-major one. So a row-major output turns the whole problem into
//! its transpose, and a row-major input becomes a transposing operation. Conjugation exists only together with
//! that operation. The few inputs that cannot be expressed so are copied first.

use mooring_driver::blas::sys::{
    cublasDiagType_t::*, cublasFillMode_t, cublasFillMode_t::*, cublasGemmAlgo_t::CUBLAS_GEMM_DFALT,
    cublasMath_t::*, cublasOperation_t, cublasOperation_t::*, cublasSideMode_t::*,
};

use super::handle::{cublas, Session};
use super::matrix::Matrix;
use super::number::Number;
use super::{Call, Routine};
use crate::runtime::base::error::Result;
use crate::runtime::memory::transfer::fill_bytes;

impl Matrix {
    /// What turns the stored column-major matrix into this one.
    pub(super) fn op(&self) -> cublasOperation_t {
        match (self.row_major, self.conjugated) {
            (false, _) => CUBLAS_OP_N,
            (true, false) => CUBLAS_OP_T,
            (true, true) => CUBLAS_OP_C,
        }
    }

    /// Which triangle of the stored matrix is this one's upper or lower one.
    fn fill(&self, upper: bool) -> cublasFillMode_t {
        if upper == self.row_major {
            CUBLAS_FILL_MODE_LOWER
        } else {
            CUBLAS_FILL_MODE_UPPER
        }
    }

    fn has_op(&self) -> bool {
        self.row_major || !self.conjugated
    }
}

impl Call {
    /// An equal call whose output, if it is a matrix that cuBLAS cannot transpose, is column-major.
    #[inline(always)]
    pub(super) fn column_major(mut self) -> Self {
        use Routine::*;
        if self.routine == Gemv && !self.a.has_op() && self.a.columns > 0 {
            // As a product of rows, this needs no copy of the matrix.
            let column = |vector: Matrix| Matrix { row_major: true, leading: vector.row_step(), ..vector };
            (self.routine, self.b, self.c) = (Gemm, column(self.b), column(self.c));
            self.options.tf32 = false;
        }
        let (a, b, c) = (self.a.transposed(), self.b.transposed(), self.c.transposed());
        match self.routine {
            _ if !self.c.row_major => {}
            Gemm => (self.a, self.b, self.c) = (b, a, c),
            Ger => (self.a, self.b, self.c) = (self.b, self.a, c),
            Geam | Symm | Trsm => {
                (self.a, self.b, self.c) = (a, b, c);
                (self.options.upper, self.options.right) = (!self.options.upper, !self.options.right);
            }
            _ => {}
        }
        self
    }

    /// An input that must be copied into the other layout, which also resolves its conjugation.
    #[inline(always)]
    pub(super) fn inexpressible_input(&mut self) -> Option<&mut Matrix> {
        use Routine::*;
        let Self { routine, a, b, .. } = self;
        let fine = match routine {
            Symv | Syrk | Solve => [!a.conjugated, !b.conjugated],
            Symm => [!a.conjugated, !b.conjugated && !b.row_major],
            _ => [a.has_op(), b.has_op()],
        };
        [a, b].into_iter().zip(fine).find(|(input, fine)| !fine && !input.is_empty()).map(|(input, _)| input)
    }
}

impl Session<'_> {
    #[inline]
    pub(super) fn run(&self, call: &Call) -> Result<()> {
        if !call.input.is_half() {
            return self.dispatch(call);
        }
        // SAFETY: no pointer is passed.
        let set = |mode| unsafe { cublas!(self, cublasSetMathMode(mode)) };
        // By default the partial sums of a half-precision product may be added in half precision.
        set(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)?;
        self.dispatch(call).and(set(CUBLAS_DEFAULT_MATH))
    }

    fn dispatch(&self, call: &Call) -> Result<()> {
        let Call { routine, options, input: number, ref a, ref b, ref c, .. } = *call;
        let (alpha, beta) = (number.factor(options.alpha), number.factor(options.beta));
        let (alpha, beta) = (alpha.as_ptr(), beta.as_ptr());
        // cuBLAS may refuse a null pointer even where it reads nothing.
        let [pa, pb, pc] = [a, b, c].map(|matrix| if matrix.is_empty() { c } else { matrix }.as_ptr());
        let (m, n, k) = (c.rows, c.columns, a.columns);
        let (lda, ldb, ldc) = (a.leading, b.leading, c.leading);
        let (inca, incb, incc) = (a.row_step(), b.row_step(), c.row_step());
        let fill = a.fill(options.upper);
        let side = if options.right { CUBLAS_SIDE_RIGHT } else { CUBLAS_SIDE_LEFT };
        let diagonal = if options.unit_diagonal { CUBLAS_DIAG_UNIT } else { CUBLAS_DIAG_NON_UNIT };
        // SAFETY: the views lie in live buffers, their shapes and types suit the routine, and the factors have
        // the type that it computes in.
        unsafe {
            match routine {
                // The commonest product takes cuBLAS's most direct entry.
                Routine::Gemm
                    if c.count == 1
                        && !number.is_half()
                        && !options.tf32
                        && (m | n | k | lda | ldb | ldc) >> 31 == 0 =>
                {
                    let [m, n, k, lda, ldb, ldc] = [m, n, k, lda, ldb, ldc].map(|size| size as i32);
                    cublas!(
                        self,
                        number,
                        gemm(a.op(), b.op(), m, n, k, alpha, pa, lda, pb, ldb, beta, pc, ldc)
                    )
                }
                Routine::Gemm => {
                    let (from, to) = (number.data_type(), call.output.data_type());
                    let compute = number.compute_type(options.tf32);
                    if c.count == 1 {
                        return cublas!(
                            self,
                            cublasGemmEx_64(
                                a.op(),
                                b.op(),
                                m,
                                n,
                                k,
                                alpha,
                                pa,
                                from,
                                lda,
                                pb,
                                from,
                                ldb,
                                beta,
                                pc,
                                to,
                                ldc,
                                compute,
                                CUBLAS_GEMM_DFALT,
                            )
                        );
                    }
                    cublas!(
                        self,
                        cublasGemmStridedBatchedEx_64(
                            a.op(),
                            b.op(),
                            m,
                            n,
                            k,
                            alpha,
                            pa,
                            from,
                            lda,
                            a.step,
                            pb,
                            from,
                            ldb,
                            b.step,
                            beta,
                            pc,
                            to,
                            ldc,
                            c.step,
                            c.count,
                            compute,
                            CUBLAS_GEMM_DFALT,
                        )
                    )
                }
                Routine::Axpy => cublas!(self, number, axpy(m, alpha, pa, inca, pc, incc)),
                Routine::Scal => cublas!(self, number, scal(m, alpha, pc, incc)),
                Routine::Copy => cublas!(self, number, copy(m, pa, inca, pc, incc)),
                Routine::Swap => cublas!(self, number, swap(m, pa, inca, pc, incc)),
                Routine::Gemv if k == 0 => Ok(()),
                Routine::Gemv => {
                    let (rows, columns) = if a.row_major { (k, m) } else { (m, k) };
                    cublas!(
                        self,
                        number,
                        gemv(a.op(), rows, columns, alpha, pa, lda, pb, incb, beta, pc, incc)
                    )
                }
                Routine::Ger => cublas!(self, number, geru(m, n, alpha, pa, inca, pb, incb, pc, ldc)),
                Routine::Symv => {
                    cublas!(self, number, symv(fill, m, alpha, pa, lda, pb, incb, beta, pc, incc))
                }
                Routine::Trsv => cublas!(self, number, trsv(fill, a.op(), diagonal, m, pa, lda, pc, incc)),
                Routine::Symm => {
                    cublas!(self, number, symm(side, fill, m, n, alpha, pa, lda, pb, ldb, beta, pc, ldc))
                }
                Routine::Syrk => {
                    let op = if a.row_major { CUBLAS_OP_T } else { CUBLAS_OP_N };
                    cublas!(
                        self,
                        number,
                        syrk(c.fill(options.upper), op, m, k, alpha, pa, lda, beta, pc, ldc)
                    )
                }
                Routine::Trsm => {
                    cublas!(self, number, trsm(side, fill, a.op(), diagonal, m, n, alpha, pa, lda, pc, ldc))
                }
                Routine::Geam => {
                    cublas!(self, number, geam(a.op(), b.op(), m, n, alpha, pa, lda, beta, pb, ldb, pc, ldc))
                }
                _ => self.reduce(call),
            }
        }
    }

    fn reduce(&self, &Call { routine, input: number, ref a, ref b, ref c, .. }: &Call) -> Result<()> {
        if a.is_empty() {
            return self.fill(c, if routine == Routine::Iamax { 0xff } else { 0 });
        }
        let (n, x, incx, y, incy, result) =
            (a.rows, a.as_ptr(), a.row_step(), b.as_ptr(), b.row_step(), c.as_ptr());
        // SAFETY: the views lie in live buffers, and their lengths and types suit the routine.
        unsafe {
            self.with_results_on_device(|| match routine {
                Routine::Dot => cublas!(self, number, dotu(n, x, incx, y, incy, result)),
                Routine::Dotc => cublas!(self, number, dotc(n, x, incx, y, incy, result)),
                Routine::Nrm2 => cublas!(self, number, nrm2(n, x, incx, result)),
                Routine::Asum => cublas!(self, number, asum(n, x, incx, result)),
                _ => cublas!(self, number, iamax(n, x, incx, result.cast())),
            })?;
            if routine != Routine::Iamax {
                return Ok(());
            }
            // cuBLAS counts from one. An integer below 2^52, read as a double, is that multiple of the smallest
            // subnormal, which GPUs add exactly. So this subtracts one without a kernel of Mooring's own.
            let minus = Number::F64.factor([-1.0, 0.0]);
            cublas!(self, Number::F64, axpy(1, minus.as_ptr(), self.one as *const _, 1, result, 1))
        }
    }

    /// Sets every byte of a vector without gaps.
    pub(super) fn fill(&self, vector: &Matrix, byte: u8) -> Result<()> {
        // SAFETY: the vector lies in a live buffer.
        unsafe { fill_bytes(self.on, vector.address, byte, vector.packed_bytes()?) }
    }

    /// Copies a batch, in one step if both sides can be seen as one matrix. A conjugated source must be in the
    /// other layout.
    pub fn copy(&self, number: Number, from: Matrix, to: Matrix) -> Result<()> {
        let (one, zero) = (number.factor([1.0, 0.0]), number.factor([0.0; 2]));
        let copy = |(from, to): (Matrix, Matrix)| {
            let (from, to) = if to.row_major { (from.transposed(), to.transposed()) } else { (from, to) };
            let (op, source, leading) = (from.op(), from.as_ptr(), from.leading);
            // SAFETY: both views lie in live buffers, have one shape and type, and do not overlap.
            unsafe {
                cublas!(
                    self,
                    number,
                    geam(
                        op,
                        op,
                        to.rows,
                        to.columns,
                        one.as_ptr(),
                        source,
                        leading,
                        zero.as_ptr(),
                        source,
                        leading,
                        to.as_ptr(),
                        to.leading,
                    )
                )
            }
        };
        let side_by_side = || from.transposed().stacked().zip(to.transposed().stacked());
        match from.stacked().zip(to.stacked()).or_else(side_by_side) {
            _ if to.is_empty() => Ok(()),
            Some(whole) => copy(whole),
            None => (0..to.count).try_for_each(|index| copy((from.member(index), to.member(index)))),
        }
    }
}
