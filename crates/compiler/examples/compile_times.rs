//! Times compiles and cache hits, each in a new process, for a small source and for larger ones.
//!
//! `cargo run --release -p mooring-compiler --example compile_times`

use std::error::Error;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use mooring_compiler::{compile, CodeKind, Request, Source, Target};

const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    if let Some(kernels) = env::args().nth(1) {
        return measure(kernels.parse()?);
    }
    let cache = env::temp_dir().join(format!("mooring-compile-times-{}", std::process::id()));
    println!(
        "| Kernels | Compile | Disk cache | Process cache | Peak memory |\n| --- | --- | --- | --- | --- |"
    );
    for kernels in [1, 10, 100] {
        let run = || -> Result<Vec<f64>, Box<dyn Error>> {
            let mut child = Command::new(env::current_exe()?);
            child.arg(kernels.to_string()).env("MOORING_CACHE_DIR", &cache).env_remove("MOORING_CACHE");
            let output = child.stderr(std::process::Stdio::inherit()).output()?;
            Ok(String::from_utf8(output.stdout)?
                .split(' ')
                .map(|it| it.trim().parse())
                .collect::<Result<_, _>>()?)
        };
        let mut rows = Vec::new();
        for _ in 0..RUNS {
            let (miss, hit) = (run()?, run()?);
            rows.push([miss[0], hit[0], hit[1], miss[2]]);
            fs::remove_dir_all(&cache)?;
        }
        let [miss, disk, memory, peak] = [0, 1, 2, 3].map(|column| {
            rows.sort_by(|a, b| a[column].total_cmp(&b[column]));
            rows[RUNS / 2][column]
        });
        println!("| {kernels} | {miss:.0} ms | {disk:.2} ms | {memory:.3} ms | {peak:.0} MiB |");
    }
    Ok(())
}

/// Prints the milliseconds of a first and a second request, and the peak memory in MiB.
fn measure(kernels: usize) -> Result<(), Box<dyn Error>> {
    let kernel = |index| {
        format!(
            "__constant__ float taps{index}[9];
             extern \"C\" __global__ void blur{index}(float* out, const float* in, int n) {{
                 int i = blockIdx.x * blockDim.x + threadIdx.x;
                 float sum = 0;
                 for (int k = 0; k < 9; k++) sum += taps{index}[k] * in[min(i + k, n - 1)];
                 if (i < n) out[i] = sum;
             }}\n"
        )
    };
    let source =
        Source::Text { name: "blur.cu".into(), bytes: (0..kernels).map(kernel).collect::<String>().into() };
    let request = Request::new(source, Target { compute: 90, driver_version: 13000, code: CodeKind::Native });
    for _ in 0..2 {
        let start = Instant::now();
        let image = compile(&request)?;
        print!("{} ", start.elapsed().as_secs_f64() * 1e3);
        assert_eq!(image.kernels.len(), kernels);
    }
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok());
    println!("{}", peak.unwrap_or(f64::NAN) / 1024.0);
    Ok(())
}
