//! Host copies of operands, and the arithmetic on them.

use std::ops::{Index, IndexMut};

use mooring_driver::blas::sys::{cublasDiagType_t, cublasFillMode_t, cublasOperation_t};

use super::number::Number;
use crate::library::Runs;
use crate::queue::Fault;

/// A matrix without gaps. It is column-major, unless it has been transposed.
#[derive(Clone)]
pub(crate) struct Dense<T> {
    pub values: Vec<T>,
    pub rows: usize,
    pub columns: usize,
    steps: [usize; 2],
}

pub(crate) fn in_triangle(fill: cublasFillMode_t, row: usize, column: usize) -> bool {
    row == column || (row > column) == (fill == cublasFillMode_t::CUBLAS_FILL_MODE_LOWER)
}

impl<T: Number> Runs<T> {
    /// The runs as the columns of a matrix. A strided vector becomes a row.
    pub fn dense(&self) -> Result<Dense<T>, Fault> {
        Ok(Dense::new(self.load()?, self.length, self.count))
    }
}

impl<T: Number> Dense<T> {
    pub fn new(values: Vec<T>, rows: usize, columns: usize) -> Self {
        assert_eq!(values.len(), rows * columns);
        Self { values, rows, columns, steps: [1, rows] }
    }

    pub fn from_fn(rows: usize, columns: usize, element: impl Fn(usize, usize) -> T) -> Self {
        Self::new((0..rows * columns).map(|at| element(at % rows, at / rows)).collect(), rows, columns)
    }

    /// Moves no element, so `values` can still be stored where they came from.
    pub fn transposed(self) -> Self {
        Self {
            rows: self.columns,
            columns: self.rows,
            steps: [self.steps[1], self.steps[0]],
            values: self.values,
        }
    }

    pub fn apply(mut self, op: cublasOperation_t) -> Self {
        if op == cublasOperation_t::CUBLAS_OP_C {
            self.values.iter_mut().for_each(|value| *value = value.conj());
        }
        if op == cublasOperation_t::CUBLAS_OP_N {
            self
        } else {
            self.transposed()
        }
    }

    /// The symmetric matrix that has this one's triangle.
    pub fn mirrored(&self, fill: cublasFillMode_t) -> Self {
        Self::from_fn(
            self.rows,
            self.rows,
            |i, j| if in_triangle(fill, i, j) { self[[i, j]] } else { self[[j, i]] },
        )
    }

    /// `self = alpha·a·b + beta·self`. As in BLAS, what a factor of zero multiplies is not read.
    pub fn accumulate(&mut self, alpha: T, a: &Self, b: &Self, beta: T) {
        assert_eq!((a.rows, a.columns, b.columns), (self.rows, b.rows, self.columns));
        let depth = if alpha.is_zero() { 0 } else { a.columns };
        let strided = |m: &Self| (m.values.as_ptr(), m.steps[0] as isize, m.steps[1] as isize);
        let c = (self.values.as_mut_ptr(), self.steps[0] as isize, self.steps[1] as isize);
        // SAFETY: the sizes agree, each matrix owns all its elements, and `self` is borrowed uniquely.
        unsafe { T::gemm([a.rows, depth, b.columns], alpha, strided(a), strided(b), beta, c) };
    }

    /// Replaces `self` with the `x` of `a·x = self`. Only the lower or the upper triangle of `a` is read.
    pub fn substitute(&mut self, a: &Self, lower: bool, diagonal: cublasDiagType_t) {
        let n = self.rows;
        for column in 0..self.columns {
            for step in 0..n {
                let (row, known) = if lower { (step, 0..step) } else { (n - 1 - step, n - step..n) };
                let rest = known.fold(self[[row, column]], |sum, j| sum - a[[row, j]] * self[[j, column]]);
                let unit = diagonal == cublasDiagType_t::CUBLAS_DIAG_UNIT;
                self[[row, column]] = if unit { rest } else { rest / a[[row, row]] };
            }
        }
    }

    pub fn swap_rows(&mut self, first: usize, second: usize) {
        let [row, column] = self.steps;
        (0..self.columns).for_each(|j| self.values.swap(first * row + j * column, second * row + j * column));
    }
}

impl<T> Index<[usize; 2]> for Dense<T> {
    type Output = T;

    fn index(&self, [row, column]: [usize; 2]) -> &T {
        &self.values[row * self.steps[0] + column * self.steps[1]]
    }
}

impl<T> IndexMut<[usize; 2]> for Dense<T> {
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut T {
        &mut self.values[row * self.steps[0] + column * self.steps[1]]
    }
}

/// The index of the first value with the largest `|re| + |im|`.
pub(crate) fn largest<T: Number>(values: &[T]) -> usize {
    (0..values.len())
        .fold(0, |best, at| if values[at].l1_norm() > values[best].l1_norm() { at } else { best })
}
