//! Which mipmap levels a fetch reads.

use crate::reading::WHOLE;
use crate::{cube, Fetch, Filter, Image, Lod, Sampling};

/// The first level to read, and the weight of the one after it.
pub(crate) fn levels(image: &Image, sampling: &Sampling, fetch: &Fetch, at: [f32; 3]) -> (usize, u32) {
    let last = (image.level_count() as i32 - 1) * WHOLE as i32;
    if last == 0 {
        return (0, 0);
    }
    let fixed = |lod: f32| (lod.clamp(-64.0, 64.0) * WHOLE as f32) as i32;
    let lod = match fetch.lod {
        Lod::Base => i32::MIN / 2,
        Lod::Level(level) => fixed(level),
        Lod::Gradient(dx, dy) => {
            let [dx, dy] = [dx, dy].map(|step| in_texels(image, at, step));
            fixed(footprint(dx, dy).log2().max(-64.0) + 0.25 / WHOLE as f32)
        }
    };
    let [lowest, highest] = sampling.mip_clamp.map(fixed);
    let lod = (lod + fixed(sampling.mip_bias)).max(lowest).min(highest).clamp(0, last) as u32;
    match sampling.mip_filter {
        Filter::Point => (((lod + WHOLE / 2) / WHOLE) as usize, 0),
        Filter::Linear => ((lod / WHOLE) as usize, lod % WHOLE),
    }
}

fn in_texels(image: &Image, at: [f32; 3], step: [f32; 3]) -> [f32; 3] {
    let size = image.size(0);
    if image.geometry.is_cube() {
        return cube::gradient(at, step).map(|x| x * size[0] as f32);
    }
    std::array::from_fn(
        |axis| if axis < image.geometry.axes() { step[axis] * size[axis] as f32 } else { 0.0 },
    )
}

/// The longest of a pixel's sides and diagonals, with the hardware's stand-ins for square roots.
fn footprint(dx: [f32; 3], dy: [f32; 3]) -> f32 {
    let length = |vector: [f32; 3]| {
        let mut sides = vector.map(f32::abs);
        sides.sort_by(f32::total_cmp);
        sides[2] + sides[1] * (11.0 / 32.0) + sides[0] / 4.0
    };
    let diagonal = |sign: f32| length(std::array::from_fn(|axis| dx[axis] + sign * dy[axis])) * (11.0 / 16.0);
    length(dx).max(length(dy)).max(diagonal(1.0)).max(diagonal(-1.0))
}
