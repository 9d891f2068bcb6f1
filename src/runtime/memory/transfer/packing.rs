//! The host's side of a strided copy: between the caller's rows and the packed bytes that a transfer carries.
//!
//! The copy to or from a staging slot is needed anyway, so gaps, flips and a fourth channel cost no further pass.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::conversion::Conversion;
use super::host_copy::{self, RowCopier};
use super::rows::Rows;

/// Pixels are converted in the cache, so many bytes at a time, and go to the slot from there as rows do.
const BATCH: usize = 8 << 10;

/// How the caller's memory is arranged, where it is not simply a transfer's bytes.
#[derive(Clone, Copy)]
pub struct Packing {
    pub rows: Rows,
    /// In the direction of the transfer.
    pub conversion: Conversion,
}

impl Packing {
    /// Visits each row's share of `range`, in a transfer whose pixels have `pixel` bytes. `visit` gets the row's
    /// start in the caller's memory, the share within the packed row, and its offset in `range`.
    fn each_row(&self, pixel: usize, range: Range<usize>, mut visit: impl FnMut(usize, Range<usize>, usize)) {
        let (row_bytes, mut at) = (self.rows.size[0] * pixel, range.start);
        while at < range.end {
            let (row, start) = (at / row_bytes, at % row_bytes);
            let share = start..row_bytes.min(start + range.end - at);
            let next = at + share.len();
            visit(self.rows.start_of(row), share, at - range.start);
            at = next;
        }
    }

    /// Writes the bytes `range` of an upload to `to`.
    ///
    /// # Safety
    /// `host` has the rows, and `to` has room for `range`.
    pub unsafe fn pack(&self, host: *const u8, range: Range<usize>, to: *mut u8) {
        let (conversion, mut batch) = (self.conversion, MaybeUninit::<[u8; BATCH]>::uninit());
        let copier = RowCopier::new(true, if conversion.changes_pixels() { 0 } else { self.rows.pitch[0] });
        let batch = batch.as_mut_ptr().cast::<u8>();
        // SAFETY: each share lies in its row and in `range`.
        self.each_row(conversion.to, range, |row, share, offset| unsafe {
            let (row, to) = (host.add(row), to.add(offset));
            if !conversion.changes_pixels() {
                return copier.copy(row.add(share.start), to, share.len());
            }
            let whole = whole_pixels(&share, conversion.to);
            for byte in share.start..whole.start {
                *to.add(byte - share.start) = conversion.byte_of(row, byte);
            }
            let step = BATCH / conversion.to * conversion.to;
            for start in whole.clone().step_by(step) {
                let bytes = step.min(whole.end - start);
                conversion.convert(
                    row.add(start / conversion.to * conversion.from),
                    batch,
                    bytes / conversion.to,
                );
                copier.copy(batch, to.add(start - share.start), bytes);
            }
            for byte in whole.end..share.end {
                *to.add(byte - share.start) = conversion.byte_of(row, byte);
            }
        });
    }

    /// Puts the bytes `range` of a download, which are at `from`, in their places.
    ///
    /// # Safety
    /// `host` has the rows, and `from` has `range`.
    pub unsafe fn unpack(&self, from: *const u8, range: Range<usize>, host: *mut u8) {
        let is_large = host_copy::outgrows_the_cache(self.rows.bytes());
        let (conversion, copier) =
            (self.conversion, RowCopier::new(is_large, self.rows.extent()[0] as isize));
        // SAFETY: each share lies in its row and in `range`.
        self.each_row(conversion.from, range, |row, share, offset| unsafe {
            let (from, row) = (from.add(offset), host.add(row));
            if !conversion.changes_pixels() {
                return copier.copy(from, row.add(share.start), share.len());
            }
            let whole = whole_pixels(&share, conversion.from);
            for byte in (share.start..whole.start).chain(whole.end..share.end) {
                conversion.put_byte(*from.add(byte - share.start), byte, row);
            }
            let to = row.wrapping_add(whole.start / conversion.from * conversion.to);
            conversion.convert(from.add(whole.start - share.start), to, whole.len() / conversion.from);
        });
    }
}

/// The part of `bytes` that is whole pixels. A transfer's pieces may begin and end inside one.
fn whole_pixels(bytes: &Range<usize>, pixel: usize) -> Range<usize> {
    let start = bytes.start.next_multiple_of(pixel).min(bytes.end);
    start..(bytes.end / pixel * pixel).max(start)
}

/// Copies rows from host memory to host memory.
///
/// # Safety
/// Each memory has its rows, which are of one size and do not overlap the other's.
pub unsafe fn copy_on_host(to: (*mut u8, &Rows), from: (*const u8, &Rows), conversion: Conversion) {
    let [width, height, depth] = to.1.size;
    for row in 0..height * depth {
        // SAFETY: the caller's promise.
        unsafe { conversion.convert(from.0.add(from.1.start_of(row)), to.0.add(to.1.start_of(row)), width) };
    }
}

#[cfg(test)]
mod tests {
    use super::{Conversion, Packing, Rows};

    #[test]
    fn a_transfer_may_be_cut_at_any_two_bytes() {
        for (own, other) in [(6, 6), (6, 8), (8, 6)] {
            let rows = Rows::within(200, 31, [-31, 100], [3, 2, 2], own).unwrap();
            let host: Vec<u8> = (0..200).collect();
            let starts = [31, 0, 131, 100].into_iter().flat_map(|row| (0..3).map(move |x| row + x * own));
            let (mut packed, mut unpacked) = (Vec::<u8>::new(), vec![0; 200]);
            for start in starts {
                let pixel = [&host[start..start + 6], &[0xEE, 0xDD]].concat();
                packed.extend(&pixel[..other]);
                unpacked[start..start + own].copy_from_slice(&pixel[..own]);
            }
            let [up, down] = [(own, other), (other, own)]
                .map(|(from, to)| Packing { rows, conversion: Conversion { from, to, fourth: 0xDDEE } });
            let total = packed.len();
            for (a, b) in (0..=total).flat_map(|a| (a..=total).map(move |b| (a, b))) {
                let (mut sent, mut landed) = (vec![0; total], vec![0; 200]);
                for piece in [b..total, 0..a, a..b] {
                    // SAFETY: the rows were checked against 200 bytes, and each piece is inside the transfer.
                    unsafe {
                        up.pack(host.as_ptr(), piece.clone(), sent.as_mut_ptr().add(piece.start));
                        down.unpack(packed.as_ptr().add(piece.start), piece, landed.as_mut_ptr());
                    }
                }
                assert!(sent == packed && landed == unpacked, "{own} and {other} bytes, cut at {a} and {b}");
            }
        }
    }
}
