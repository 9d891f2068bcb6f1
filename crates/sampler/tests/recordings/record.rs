//! Records a GPU's answers to every case:
//!
//! ```sh
//! nvcc -cubin -arch=native probe.cu
//! cargo run -p mooring-sampler --example record -- probe.cubin h100.bin
//! ```
//!
//! For each case the file has the name and then the answers, each after its length as a little-endian `u32`.

mod case;
mod cases;
mod gpu;

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, cubin, output] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: record <probe.cubin> <output>".into());
    };
    let driver = mooring_driver::driver().map_err(|missing| missing.to_string())?;
    let gpu = gpu::Gpu::open(driver, &fs::read(cubin)?)?;
    let mut recording = vec![];
    for case in cases::all() {
        let answers = gpu.answer(&case).map_err(|error| format!("{}: {error}", case.name))?;
        for field in [case.name.as_bytes(), &answers] {
            recording.extend(u32::try_from(field.len())?.to_le_bytes());
            recording.extend(field);
        }
    }
    Ok(fs::write(output, recording)?)
}
