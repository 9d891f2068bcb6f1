//! Prints the figures in docs/emulator.md: what loading costs at three sizes, and how fast kernels run.

#[allow(dead_code)] // The tests use the rest.
#[path = "../tests/kernels/host.rs"]
mod host;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use host::{module, Host};
use mooring_interpreter::Program;
use mooring_sampler::{Channel, Filter, Format, Geometry, Image, Level, Sampling, Texture};

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it passes every request on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Prints the best time of five, and the most memory taken.
fn measure<T>(name: &str, work: impl Fn() -> T) {
    let (before, mut best) = (LIVE.load(Relaxed), Duration::MAX);
    PEAK.store(before, Relaxed);
    for _ in 0..5 {
        let start = Instant::now();
        std::hint::black_box(work());
        best = best.min(start.elapsed());
    }
    println!("{name:<44} {best:>9.1?} {:>8.1} MB", (PEAK.load(Relaxed) - before) as f64 / 1e6);
}

fn main() {
    for steps in [1_000, 10_000, 100_000] {
        let step = |i| {
            format!("L{i}:\nld.global.f32 %f{i}, [%out+{i}];\nfma.rn.f32 %r0, %f{i}, {i}.5, %r0;\n@%p0 bra L{};\n", i / 2)
        };
        let text =
            module("", &format!(".reg .f32 %f<{steps}>;\n{}", (0..steps).map(step).collect::<String>()));
        let size = format!("{} instructions, {:.1} MB", steps * 3, text.len() as f64 / 1e6);
        measure(&format!("outline {size}"), || mooring_ptx::outline(&text).unwrap());
        measure(&format!("load    {size}"), || Program::load(&text).unwrap());
    }

    let buffer = vec![0; 512 * 512 + 4 * 513];
    let taps = |fetch: &dyn Fn(i32, i32) -> String| {
        let tap = |n| {
            format!(
                "{} ld.const.f32 %r4, [taps+{}]; fma.rn.f32 %r0, %r3, %r4, %r0;",
                fetch(n % 5, n / 5),
                n * 4
            )
        };
        let body = format!(
            "and.b32 %r1, %t, 511; shr.u32 %r2, %t, 9; cvt.rn.f32.u32 %r1, %r1; cvt.rn.f32.u32 %r2, %r2; mov.f32 %r0, 0.0; \
             {} st.global.f32 [%mine+4], %r0;",
            (0..25).map(tap).collect::<String>()
        );
        Host::new(".const .f32 taps[25];", &body, &buffer)
    };
    let host = taps(&|x, y| format!("ld.global.f32 %r3, [%mine+{}];", (y * 512 + x) * 8));
    measure("5x5 filter, 512x512, from a buffer", || host.run(1024, 256).unwrap());
    for filter in [Filter::Point, Filter::Linear] {
        let mut host = taps(&|x, y| {
            format!("add.f32 %r5, %r1, {x}.25; add.f32 %r6, %r2, {y}.25; tex.2d.v4.f32.f32 {{%r3, _, _, _}}, [1, {{%r5, %r6}}];")
        });
        let level = Level {
            data: vec![0.5f32; 512 * 512].leak().as_mut_ptr().cast(),
            size: [512, 512, 1],
            pitch: 2048,
        };
        // SAFETY: the level is leaked, and has the size that it states.
        let image =
            unsafe { Image::new(Format { channel: Channel::F32, channels: 1 }, Geometry::D2, vec![level]) };
        host.textures.push(Texture::new(image, Sampling { filter, ..Sampling::default() }));
        measure(&format!("5x5 filter, 512x512, from a {filter:?} texture"), || host.run(1024, 256).unwrap());
    }
    let host = Host::new("", "", &[]);
    measure("an empty kernel", || host.run(1, 32).unwrap());
}
