//! The threads that copy the host's side of a large transfer. One thread cannot keep up with the bus.

use std::time::Duration;

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::runtime::context::Context;
use crate::runtime::error::Result;
use crate::runtime::wait::Deadline;

const MOST_THREADS: usize = 12;
/// Waking a thread costs about as much as copying this.
const BYTES_PER_THREAD: usize = 1 << 20;
/// The crew is shared, so no transfer keeps it for longer at a time.
const SHIFT: Duration = Duration::from_millis(20);

/// The callers' helpers. Without threads to be had, callers work alone.
static POOL: Lazy<Option<ThreadPool>> = Lazy::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = (cores * 3 / 4).clamp(2, MOST_THREADS) - 1;
    ThreadPoolBuilder::new().num_threads(helpers).thread_name(|_| "mooring-copy".into()).build().ok()
});

/// How many threads, the caller's included, should share `bytes`.
pub fn size_for(bytes: usize) -> usize {
    match bytes / BYTES_PER_THREAD {
        0 | 1 => 1,
        wanted => POOL.as_ref().map_or(1, |pool| wanted.min(pool.current_num_threads() + 1)),
    }
}

/// Runs `work` on `size` threads at once, this one among them, and returns when all have. Each is to stop
/// at the deadline that it is given.
pub fn run(
    context: &'static Context,
    size: usize,
    deadline: Deadline,
    work: impl Fn(Deadline) -> Result<()> + Sync,
) -> Result<()> {
    let deadline = deadline.at_most(SHIFT);
    let Some(pool) = (size > 1).then(|| POOL.as_ref()).flatten() else { return work(deadline) };
    let failure = Mutex::new(Ok(()));
    pool.in_place_scope(|scope| {
        for _ in 1..size {
            scope.spawn(|_| {
                if let Err(error) = context.enter().and_then(|_scope| work(deadline)) {
                    *failure.lock() = Err(error);
                }
            });
        }
        work(deadline)
    })?;
    failure.into_inner()
}

/// Copies one piece of a transfer of `total` bytes.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize, total: usize) {
    /// A transfer this large does not fit the cache anyway.
    const STREAMING_FROM: usize = 16 << 20;
    // SAFETY: the caller's promise is all that either needs.
    unsafe {
        if total > STREAMING_FROM {
            copy_past_cache(from, to, bytes);
        } else {
            to.copy_from_nonoverlapping(from, bytes);
        }
    }
}

/// Stores that bypass the cache do not read the destination first, which saves a third of the traffic.
/// The C library chooses them only for single copies much larger than a piece.
#[cfg(target_arch = "x86_64")]
unsafe fn copy_past_cache(from: *const u8, to: *mut u8, bytes: usize) {
    let head = to.align_offset(64).min(bytes);
    let body = (bytes - head) / 64 * 64;
    // SAFETY: the three parts lie within the caller's ranges, the body's stores are aligned, and the fence
    // orders them before anything that follows. It is assembly so that unoptimised builds are as quick.
    unsafe {
        to.copy_from_nonoverlapping(from, head);
        if body > 0 {
            std::arch::asm!(
                "2:",
                "prefetcht1 [{from} + 2048]",
                "movdqu {a}, [{from}]",
                "movdqu {b}, [{from} + 16]",
                "movdqu {c}, [{from} + 32]",
                "movdqu {d}, [{from} + 48]",
                "movntdq [{to}], {a}",
                "movntdq [{to} + 16], {b}",
                "movntdq [{to} + 32], {c}",
                "movntdq [{to} + 48], {d}",
                "add {from}, 64",
                "add {to}, 64",
                "sub {left}, 64",
                "jnz 2b",
                "sfence",
                from = inout(reg) from.add(head) => _,
                to = inout(reg) to.add(head) => _,
                left = inout(reg) body => _,
                a = out(xmm_reg) _, b = out(xmm_reg) _, c = out(xmm_reg) _, d = out(xmm_reg) _,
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
        let from: Vec<u8> = (0..400).map(|i| (i % 251 + 1) as u8).collect();
        for offset in 0..64 {
            for bytes in [0, 1, 63, 64, 65, 127, 128, 300] {
                let (mut actual, mut expected) = (vec![0; 400], vec![0; 400]);
                expected[offset..offset + bytes].copy_from_slice(&from[3..3 + bytes]);
                // SAFETY: both ranges are inside their vectors.
                unsafe {
                    super::copy_past_cache(from.as_ptr().add(3), actual.as_mut_ptr().add(offset), bytes)
                };
                assert_eq!(actual, expected, "{bytes} bytes at {offset}");
            }
        }
    }
}
