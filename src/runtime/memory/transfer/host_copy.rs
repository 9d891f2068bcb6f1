//! Copies between the caller's memory and a staging slot.
//!
//! Stores that bypass the cache do not read their destination first, which saves a third of the traffic. The C
//! library chooses them only for single copies much larger than a slot.

use std::ops::Range;

/// Four pages, which are copied side by side.
const GROUP: usize = 4 * 4096;
/// Too much of a shorter row is its unaligned ends.
const SHORTEST_ROW: usize = 1024;

/// Whether a download of this size would leave the cache before its reader came anyway.
pub fn outgrows_the_cache(bytes: usize) -> bool {
    bytes > 16 << 20
}

/// Copies one `part` of an upload.
///
/// The device reads a slot slowly while it is in the cache of the core that wrote it, and quickly from the cache that
/// the cores share. Only well into a long upload are the threads far enough ahead for the slot to have moved there.
///
/// # Safety
/// `slot` has room for the part, and nothing else is using it.
pub unsafe fn to_slot(all: &[u8], part: Range<usize>, slot: *mut u8) {
    let (is_far_ahead, from) = (all.len() > 64 << 20 && part.start >= 16 << 20, &all[part]);
    // SAFETY: the caller's promise is all that either needs.
    unsafe {
        if is_far_ahead {
            slot.copy_from_nonoverlapping(from.as_ptr(), from.len());
        } else {
            copy_past_cache(from.as_ptr(), slot, from.len());
        }
    }
}

/// Copies one piece of a download of `total` bytes.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn from_slot(slot: *const u8, to: *mut u8, bytes: usize, total: usize) {
    // SAFETY: the caller's promise is all that either needs.
    unsafe {
        if outgrows_the_cache(total) {
            copy_past_cache(slot, to, bytes);
        } else {
            to.copy_from_nonoverlapping(slot, bytes);
        }
    }
}

unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { RowCopier::new(bytes >= GROUP, GROUP as isize).copy(from, to, bytes) }
}

/// Copies one row after another. Its stores are ordered before anything that follows its drop.
pub struct RowCopier {
    is_past_cache: bool,
    /// From a byte of the source to the one that is fetched meanwhile.
    ahead: isize,
}

impl RowCopier {
    /// `pitch` is the source's.
    pub fn new(is_past_cache: bool, pitch: isize) -> Self {
        Self { is_past_cache: is_past_cache && streaming::is_available(), ahead: pitch }
    }

    /// # Safety
    /// As for [`std::ptr::copy_nonoverlapping`].
    pub unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) {
        let mut done = 0;
        // SAFETY: the parts lie within the caller's ranges, and each that is streamed starts at a cache line.
        unsafe {
            if self.is_past_cache && bytes >= SHORTEST_ROW {
                done = to.align_offset(64);
                to.copy_from_nonoverlapping(from, done);
                while bytes - done >= 256 {
                    let quarter = (bytes - done).min(GROUP) / 256 * 64;
                    let ahead = if bytes - done >= 2 * GROUP { GROUP as isize } else { self.ahead };
                    streaming::copy(from.add(done), to.add(done), quarter, ahead);
                    done += 4 * quarter;
                }
            }
            to.add(done).copy_from_nonoverlapping(from.add(done), bytes - done);
        }
    }
}

impl Drop for RowCopier {
    fn drop(&mut self) {
        if self.is_past_cache {
            streaming::fence();
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod streaming {
    pub fn is_available() -> bool {
        is_x86_feature_detected!("avx")
    }

    /// Copies four quarters side by side, because the processor's prefetcher follows each page separately.
    ///
    /// # Safety
    /// Both sides have four quarters. `to` and `quarter` are multiples of 64, and `quarter` is not 0.
    pub unsafe fn copy(from: *const u8, to: *mut u8, quarter: usize, ahead: isize) {
        // SAFETY: the caller's promise, and a prefetch never faults. It is assembly so that unoptimised builds are
        // as quick.
        unsafe {
            std::arch::asm!(
                "2:",
                ".irp offset, 0, rdx, rdx*2, r8",
                "prefetcht1 [r9 + \\offset]",
                "vmovdqu ymm0, [rsi + \\offset]",
                "vmovdqu ymm1, [rsi + \\offset + 32]",
                "vmovntdq [rdi + \\offset], ymm0",
                "vmovntdq [rdi + \\offset + 32], ymm1",
                ".endr",
                "add rsi, 64",
                "add rdi, 64",
                "add r9, 64",
                "dec rcx",
                "jnz 2b",
                "vzeroupper",
                inout("rsi") from => _,
                inout("rdi") to => _,
                inout("r9") from.wrapping_offset(ahead) => _,
                inout("rcx") quarter / 64 => _,
                in("rdx") quarter,
                in("r8") 3 * quarter,
                clobber_abi("sysv64"),
                options(nostack),
            );
        }
    }

    pub fn fence() {
        // SAFETY: every x86-64 processor has it.
        unsafe { std::arch::x86_64::_mm_sfence() }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod streaming {
    pub fn is_available() -> bool {
        false
    }

    pub unsafe fn copy(from: *const u8, to: *mut u8, quarter: usize, _ahead: isize) {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, 4 * quarter) }
    }

    pub fn fence() {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_past_the_cache_is_exact_at_every_alignment() {
        let from: Vec<u8> = (0..60_000).map(|i| (i % 251 + 1) as u8).collect();
        for offset in 0..64 {
            for bytes in [0, 1, 63, 1024, 1300, 16_383, 16_384, 16_447, 16_448, 50_000] {
                let (mut actual, mut expected) = (vec![0; from.len()], vec![0; from.len()]);
                expected[offset..offset + bytes].copy_from_slice(&from[3..3 + bytes]);
                // SAFETY: both ranges are inside their vectors.
                unsafe {
                    super::RowCopier::new(true, -7).copy(
                        from.as_ptr().add(3),
                        actual.as_mut_ptr().add(offset),
                        bytes,
                    )
                };
                assert!(actual == expected, "{bytes} bytes at {offset}");
            }
        }
    }
}
