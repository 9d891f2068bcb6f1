//! The files that are generated and committed: bindings for the exports in `src/ffi`, and C#'s vector types.

mod csharp;
#[cfg(feature = "hosts")]
mod hosts;
mod vectors;

use anyhow::Result;

/// Each generated file's path in the checkout, and what it should hold.
pub fn generate() -> Result<Vec<(&'static str, String)>> {
    Ok(vec![
        ("dotnet/Mooring.Cuda/Interop/NativeMethods.g.cs", csharp::imports()?),
        ("dotnet/Mooring.Cuda/Elements/Vectors.g.cs", vectors::structs()),
        #[cfg(feature = "hosts")]
        ("bindings/mooring.h", hosts::c_header()?),
        #[cfg(feature = "hosts")]
        ("bindings/mooring.py", hosts::python_module()?),
    ])
}

/// Drops trailing spaces and runs of more than `blank_lines` empty lines, which all the generators leave.
fn tidy(text: &str, blank_lines: usize) -> String {
    let mut tidied = String::new();
    let mut blanks = 0;
    for line in text.trim().lines().map(str::trim_end) {
        blanks = if line.is_empty() { blanks + 1 } else { 0 };
        if blanks <= blank_lines {
            tidied += line;
            tidied += "\n";
        }
    }
    tidied
}
