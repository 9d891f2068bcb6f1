//! Copies between the caller's memory and a staging slot.
//!
//! Stores that bypass the cache do not read their destination first, which saves a third of the traffic. The C
//! library chooses them only for single copies much larger than a slot.

/// A download this large would not stay in the cache for its reader anyway.
const PAST_CACHE_FROM: usize = 16 << 20;

/// # Safety
/// `slot` has room for `from`, and nothing else is using it.
pub unsafe fn to_slot(from: &[u8], slot: *mut u8) {
    // SAFETY: the caller's promise. Only the device reads the slot, so the cache is of no use.
    unsafe { copy_past_cache(from.as_ptr(), slot, from.len()) }
}

/// Copies one piece of a download of `total` bytes.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn from_slot(slot: *const u8, to: *mut u8, bytes: usize, total: usize) {
    // SAFETY: the caller's promise is all that either needs.
    unsafe {
        if total > PAST_CACHE_FROM {
            copy_past_cache(slot, to, bytes);
        } else {
            to.copy_from_nonoverlapping(slot, bytes);
        }
    }
}

/// Copies four pages side by side, because the processor's prefetcher follows each page separately.
#[cfg(target_arch = "x86_64")]
unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
    const GROUP: usize = 4 * 4096;
    let head = to.align_offset(64).min(bytes);
    let body = if is_x86_feature_detected!("avx") { (bytes - head) / GROUP * GROUP } else { 0 };
    // SAFETY: the three parts lie within the caller's ranges, the body's stores are aligned, and the fence
    // orders them before anything that follows. It is assembly so that unoptimised builds are as quick.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        if body > 0 {
            std::arch::asm!(
                "2:",
                "mov ecx, 64",
                "3:",
                ".irp page, 0, 4096, 8192, 12288",
                "prefetcht1 [rsi + \\page + 16384]",
                "vmovdqu ymm0, [rsi + \\page]",
                "vmovdqu ymm1, [rsi + \\page + 32]",
                "vmovntdq [rdi + \\page], ymm0",
                "vmovntdq [rdi + \\page + 32], ymm1",
                ".endr",
                "add rsi, 64",
                "add rdi, 64",
                "dec ecx",
                "jnz 3b",
                "add rsi, 12288",
                "add rdi, 12288",
                "dec rdx",
                "jnz 2b",
                "sfence",
                "vzeroupper",
                inout("rsi") from.add(head) => _,
                inout("rdi") to.add(head) => _,
                inout("rdx") body / GROUP => _,
                clobber_abi("sysv64"),
                options(nostack),
            );
        }
        to.add(head + body).copy_from_nonoverlapping(from.add(head + body), bytes - head - body);
    }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from_nonoverlapping(from, bytes) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_past_the_cache_is_exact_at_every_alignment() {
        let from: Vec<u8> = (0..60_000).map(|i| (i % 251 + 1) as u8).collect();
        for offset in 0..64 {
            for bytes in [0, 1, 63, 16_383, 16_384, 16_447, 16_448, 50_000] {
                let (mut actual, mut expected) = (vec![0; from.len()], vec![0; from.len()]);
                expected[offset..offset + bytes].copy_from_slice(&from[3..3 + bytes]);
                // SAFETY: both ranges are inside their vectors.
                unsafe {
                    super::copy_past_cache(from.as_ptr().add(3), actual.as_mut_ptr().add(offset), bytes)
                };
                assert!(actual == expected, "{bytes} bytes at {offset}");
            }
        }
    }
}
