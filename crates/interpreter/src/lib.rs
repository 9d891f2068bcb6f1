//! Runs PTX kernels on the CPU, a warp at a time.
