//! Batched linear systems, by LU factorisation with row exchanges.
//!
//! cuBLAS works in place, on column-major matrices that arrays in device memory point to. So both inputs are
//! copied, which also leaves them as they were when a system is singular.

use std::ffi::{c_int, c_void};

use super::handle::{cublas, Session};
use super::matrix::Matrix;
use super::staging::Staging;
use super::Call;
use crate::runtime::base::error::{require, Result};
use crate::runtime::features::library::Attempt;
use crate::runtime::memory::transfer::upload;

/// cuBLAS spreads a batch, and a system's right-hand sides, over grid dimensions of 16 bits.
const MOST_AT_ONCE: i64 = u16::MAX as i64;

/// Device arrays with an entry for each system.
pub struct Systems {
    /// The addresses of all the matrices, then those of all the right-hand sides.
    addresses: u64,
    pivots: u64,
}

pub(super) fn stage(attempt: &mut Attempt, staging: &mut Staging, call: &mut Call) -> Result<Systems> {
    let Matrix { rows: n, columns, count, .. } = call.b;
    let fits = |sizes: [i64; 3]| sizes.into_iter().fold(1, i64::saturating_mul) <= c_int::MAX.into();
    require!(
        fits([n, n, 1]) && fits([n, columns.max(1), count]) && columns <= MOST_AT_ONCE,
        "Solve: expected fewer than 2^31 elements in each matrix of a and in all of b, and at most {MOST_AT_ONCE} \
         columns in b, got {} and {}.",
        call.a,
        call.b
    );
    call.a = staging.copy(attempt, call.a, call.a.row_major)?;
    call.b = staging.copy(attempt, call.b, false)?;

    let members =
        [call.a, call.b].into_iter().flat_map(|batch| (0..count).map(move |index| batch.member(index)));
    let addresses: Vec<u8> = members.flat_map(|member| member.address.to_ne_bytes()).collect();
    let arrays = staging.allocate(attempt, addresses.len() + (n * count) as usize * size_of::<c_int>())?;
    let systems = Systems { addresses: arrays.address, pivots: arrays.address + addresses.len() as u64 };
    // While recording too this uploads now. The graph keeps the arrays, and no replay changes them.
    let (timeline, start) =
        (attempt.stream.timeline(attempt.scope)?, arrays.range(0, addresses.len() as u64)?);
    upload(attempt.scope, timeline, &start, &addresses, &mut attempt.wait)?;
    Ok(systems)
}

impl Session<'_> {
    pub(super) fn solve(
        &self,
        &Call { input: number, a, b, c, ref status, .. }: &Call,
        systems: &Systems,
    ) -> Result<()> {
        if a.is_empty() {
            return self.fill(status, 0);
        }
        let [n, columns, lda, ldb] = [a.rows, b.columns, a.leading, b.leading].map(|size| size as c_int);
        for first in (0..a.count).step_by(MOST_AT_ONCE as usize) {
            let (count, first) = ((a.count - first).min(MOST_AT_ONCE) as c_int, first as usize);
            let factors = (systems.addresses as *const *mut c_void).wrapping_add(first);
            let sides = factors.wrapping_add(a.count as usize);
            let pivots = (systems.pivots as *mut c_int).wrapping_add(first * n as usize);
            let outcomes = status.as_ptr().cast::<c_int>().wrapping_add(first);
            // SAFETY: `stage` made the arrays and the matrices, and checked that their sizes fit an `int`.
            unsafe {
                cublas!(self, number, getrf(n, factors, lda, pivots, outcomes, count))?;
                if columns > 0 {
                    cublas!(
                        self,
                        number,
                        getrs(a.op(), n, columns, factors.cast(), lda, pivots, sides, ldb, &mut 0, count)
                    )?;
                }
            }
        }
        self.copy(number, b, c)
    }
}
