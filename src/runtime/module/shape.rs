//! Launch shapes, checked against the kernel's and the device's limits.

use super::code::Function;
use crate::runtime::device::LaunchLimits;
use crate::runtime::error::{require, Result};

#[derive(Clone, Copy)]
pub struct Shape {
    /// Blocks. With no `block`, the threads to cover.
    pub grid: [u64; 3],
    pub block: Option<[u32; 3]>,
    pub shared_bytes: u32,
}

/// A shape that the driver will take.
#[derive(Clone, Copy)]
pub struct Checked {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

const AXES: [char; 3] = ['x', 'y', 'z'];

impl Shape {
    #[inline]
    pub fn check(self, function: &Function, limits: &LaunchLimits) -> Result<Checked> {
        let Self { mut grid, block, shared_bytes } = self;
        let block = block.unwrap_or_else(|| {
            let block = covering_block(grid, function.most_threads, limits);
            grid = [0, 1, 2].map(|axis| grid[axis].div_ceil(block[axis].into()));
            block
        });
        for (axis, name) in AXES.into_iter().enumerate() {
            let (most, size) = (limits.block[axis], block[axis]);
            require!(
                (1..=most).contains(&size),
                "the block's {name} must be from 1 to {most}, but is {size}."
            );
            let (most, size) = (limits.grid[axis], grid[axis]);
            require!(size <= most.into(), "the grid's {name} must be at most {most} blocks, but is {size}.");
        }
        let (most, threads) =
            (function.most_threads, block.iter().map(|&size| u64::from(size)).product::<u64>());
        require!(threads <= most.into(), "it takes at most {most} threads in a block, but got {threads}.");
        let most = limits.most_shared_bytes.saturating_sub(function.static_shared_bytes);
        require!(
            shared_bytes <= most,
            "it can have at most {most} bytes of dynamic shared memory on this device, but got {shared_bytes}."
        );
        Ok(Checked { grid: grid.map(|size| size as u32), block, shared_bytes })
    }
}

/// A block of up to 256 threads. It is a warp wide where the range is, so that accesses coalesce.
#[inline]
fn covering_block(range: [u64; 3], most_threads: u32, limits: &LaunchLimits) -> [u32; 3] {
    let fit = |size: u64, most: u32| (size.min(most.into()) as u32).next_power_of_two().min(most);
    let budget = 1 << most_threads.clamp(1, 256).ilog2();
    let x = fit(range[0], budget.min(32));
    let y = fit(range[1], budget / x);
    let z = fit(range[2], (budget / x / y).min(limits.block[2]));
    [fit(range[0], budget / y / z), y, z]
}
