//! NVRTC and nvJitLink with the headers that the tests include, and the numerical libraries where there is a GPU.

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
        Some(_) => {
            (format!("cuda-kit-{version}"), "NVRTC, nvJitLink, CUDA's headers, cuBLAS, cuFFT and cuSOLVER", 9)
        }
        None => (format!("nvrtc-kit-{version}"), "NVRTC, nvJitLink and CUDA's headers", 6),
    };
    let platform = match env::consts::ARCH {
        _ if cfg!(windows) => "win-64",
        "aarch64" => "linux-aarch64",
        _ => "linux-64",
    };
    let (crt, cccl) = (format!("cuda-crt-dev_{platform}"), format!("cuda-cccl_{platform}"));
    // Each as conda's package and as an extra of pip's cuda-toolkit. Those for a GPU come last.
    let packages = [
        ("cuda-nvrtc", "nvrtc"),
        ("libnvjitlink", "nvjitlink"),
        ("cuda-cudart-dev", "cudart"),
        (&crt, if driver == Some(12) { "nvcc" } else { "crt" }),
        (&cccl, "cccl"),
        ("libcurand-dev", "curand"),
        ("libcublas", "cublas"),
        ("libcufft", "cufft"),
        ("libcusolver", "cusolver"),
    ];
    let (for_conda, for_pip): (Vec<_>, Vec<_>) = packages[..count].iter().copied().unzip();
    let prefix = install::once(&name, what, |prefix| {
        if install::conda_program().is_some() {
            let pin = format!("cuda-version={version}");
            return install::conda(prefix, &[&[pin.as_str()], &*for_conda].concat());
        }
        install::pip(prefix, &[&format!("cuda-toolkit[{}]=={version}.*", for_pip.join(","))])
    })?;
    Ok(Some(prefix.into()))
}
