//! Batches of matrices in device memory.

use std::ffi::c_void;
use std::fmt;

use super::Operand;
use crate::runtime::base::error::{require, Error, Result};

/// How a caller describes a batch of matrices. Distances are in elements.
#[derive(Clone, Copy)]
pub struct Layout {
    pub rows: u64,
    pub columns: u64,
    /// From one row to the next if `row_major`, else from one column to the next.
    pub leading: u64,
    pub count: u64,
    /// From one matrix to the next.
    pub step: u64,
    pub row_major: bool,
    pub conjugated: bool,
}

/// A [`Layout`] that lies within its buffer, in cuBLAS's integers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Matrix {
    pub address: u64,
    /// The bytes in an element.
    pub size: i64,
    pub rows: i64,
    pub columns: i64,
    pub leading: i64,
    pub count: i64,
    pub step: i64,
    pub row_major: bool,
    pub conjugated: bool,
}

impl Matrix {
    #[inline(always)]
    pub fn check(Operand { buffer, offset, layout }: &Operand) -> Result<Self> {
        let Layout { rows, columns, leading, count, step, row_major, conjugated } = *layout;
        require!((rows | columns | count) >> 63 == 0, "{count} of {rows} x {columns} is too large a size.");
        let (lines, length) = if row_major { (rows, columns) } else { (columns, rows) };
        let size = buffer.element.size as u64;
        let mut matrix = Self {
            size: size as i64,
            rows: rows as i64,
            columns: columns as i64,
            leading: length.max(1) as i64,
            count: count as i64,
            row_major,
            conjugated: conjugated && buffer.element.lanes == 2,
            ..Self::default()
        };
        if matrix.is_empty() {
            return Ok(matrix);
        }
        // A distance that is never travelled may be anything, so it is not kept.
        if lines > 1 {
            require!(leading >= length, "expected a stride of at least {length}, got {leading}.");
            matrix.leading = leading as i64;
        }
        let further = |places: u64, distance| (places - 1).saturating_mul(distance);
        let mut end = offset.saturating_add(length).saturating_add(further(lines, leading));
        if count > 1 {
            (matrix.step, end) = (step as i64, end.saturating_add(further(count, step)));
        }
        require!(
            end.saturating_mul(size) <= buffer.bytes as u64,
            "the view reaches past its buffer: it needs {end} elements, and the buffer has {}.",
            buffer.bytes as u64 / size
        );
        matrix.address = buffer.address + offset * size;
        // The sizes of the types that BLAS takes are powers of two.
        let address = matrix.address;
        require!(
            address & (size - 1) == 0 || !size.is_power_of_two(),
            "expected an address aligned to {size} bytes, got {address:#x}."
        );
        Ok(matrix)
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0 || self.columns == 0 || self.count == 0
    }

    pub fn as_ptr(&self) -> *mut c_void {
        self.address as *mut c_void
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, row_major: !self.row_major, ..self }
    }

    /// From one row to the next, which for a vector is its stride.
    pub fn row_step(&self) -> i64 {
        if self.row_major {
            self.leading
        } else {
            1
        }
    }

    /// Each direction in which the view extends: its distance in bytes, and how many places it has.
    pub fn axes(&self) -> [(u64, u64); 3] {
        let (lines, length) =
            if self.row_major { (self.rows, self.columns) } else { (self.columns, self.rows) };
        [(1, length), (self.leading, lines), (self.step, self.count)]
            .map(|(distance, places)| ((distance * self.size) as u64, places as u64))
    }

    /// One matrix of the batch.
    pub fn member(self, index: i64) -> Self {
        Self { address: self.address + (index * self.step * self.size) as u64, count: 1, step: 0, ..self }
    }

    /// The batch as one tall matrix, if its matrices lie so.
    pub fn stacked(self) -> Option<Self> {
        let rows = self.rows.checked_mul(self.count)?;
        let regular = self.step == self.rows * self.row_step() && (self.row_major || self.leading >= rows);
        regular.then_some(Self { rows, count: 1, step: 0, ..self })
    }

    pub fn packed_bytes(&self) -> Result<usize> {
        let bytes = [self.rows, self.columns, self.count].into_iter().try_fold(self.size, i64::checked_mul);
        bytes
            .map(|bytes| bytes as usize)
            .ok_or_else(|| Error::argument(format!("The size of {self} overflows.")))
    }

    /// The same shape without gaps at `address`. It stacks as an ordinary batch in this one's layout does.
    pub fn packed(self, address: u64, row_major: bool) -> Self {
        if !self.row_major {
            return self.transposed().packed(address, !row_major).transposed();
        }
        let (leading, step) = if row_major {
            (self.columns, self.rows * self.columns)
        } else {
            (self.rows * self.count, self.rows)
        };
        // A single matrix may be shared by a batch of products, which then must not step.
        let step = if self.count > 1 { step } else { 0 };
        Self { address, leading: leading.max(1), step, row_major, conjugated: false, ..self }
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count != 1 {
            write!(f, "a batch of {} of ", self.count)?;
        }
        write!(f, "{} x {}", self.rows, self.columns)
    }
}
