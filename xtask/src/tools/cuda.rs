//! NVRTC with the runtime's headers, and cuBLAS and cuFFT where there is a GPU to run them.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use super::install;
use crate::process::Run;

/// The newest major version of CUDA that the driver runs, if there is a driver and a GPU.
pub fn driver_major() -> Option<u32> {
    let report = Command::new("nvidia-smi").read().ok()?;
    report.split("CUDA Version:").nth(1)?.trim_start().split('.').next()?.parse().ok()
}

/// The value for `MOORING_CUDA_PATH`; `None` when a toolkit is installed, which the library finds by itself.
pub fn libraries() -> Result<Option<OsString>> {
    if let Some(path) = env::var_os("MOORING_CUDA_PATH") {
        return Ok(Some(path));
    }
    let mut toolkits =
        ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os).chain(["/usr/local/cuda".into()]);
    if toolkits.any(|root| PathBuf::from(root).join("include/nvrtc.h").is_file()) {
        return Ok(None);
    }

    let driver = driver_major();
    let version = if driver == Some(12) { "12.9" } else { "13.0" };
    let (name, what, count) = match driver {
        Some(_) => (format!("cuda-{version}"), "NVRTC, cuBLAS and cuFFT", 4),
        None => (format!("nvrtc-{version}"), "NVRTC", 2),
    };
    let prefix = install::once(&name, what, |prefix| {
        if install::conda_program().is_some() {
            let pin = format!("cuda-version={version}");
            let packages = ["cuda-nvrtc", "cuda-cudart-dev", "libcublas", "libcufft"];
            return install::conda(prefix, &[&[pin.as_str()], &packages[..count]].concat());
        }
        let extras = ["nvrtc", "cudart", "cublas", "cufft"][..count].join(",");
        install::pip(prefix, &[&format!("cuda-toolkit[{extras}]=={version}.*")])
    })?;
    Ok(Some(prefix.into()))
}
