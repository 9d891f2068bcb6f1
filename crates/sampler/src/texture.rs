//! Filtered reads: `tex` and `tld4`.

use std::array::from_fn;

use crate::axis::{centred, normalized_bits, share, weights, Axis, Span};
use crate::reading::{Reading, WHOLE};
use crate::{cube, lod, Address, Coordinates, Fault, Fetch, Filter, Geometry, Image, Sampling};

/// An image and the way it is read. Results are the bits of four floats or 32-bit integers,
/// whichever the texture yields: as on the hardware, the instruction's type converts nothing.
#[derive(Clone, Debug)]
pub struct Texture {
    image: Image,
    sampling: Sampling,
    linear_memory: bool,
    readings: [Reading; 4],
    border: [u32; 4],
    /// The coordinates below which [`Self::interior`] applies, if it does at all.
    interior: Option<[f32; 2]>,
}

impl Texture {
    /// A texture over an array or over pitched memory.
    pub fn new(image: Image, mut sampling: Sampling) -> Self {
        let readings: [Reading; 4] = from_fn(|index| Reading::of(image.format, index, &sampling));
        if matches!(readings[0], Reading::Integer(_)) {
            (sampling.filter, sampling.mip_filter) = (Filter::Point, Filter::Point);
        }
        sampling.normalized_coordinates |= image.geometry.is_cube();
        if !sampling.normalized_coordinates {
            sampling.address =
                sampling.address.map(|mode| if mode == Address::Border { mode } else { Address::Clamp });
        }
        let is_plain =
            image.geometry == Geometry::D2 && image.level_count() == 1 && !sampling.normalized_coordinates;
        Self {
            interior: is_plain.then(|| from_fn(|axis| (image.size(0)[axis] - 1) as f32)),
            border: from_fn(|index| readings[index].border(sampling.border[index])),
            linear_memory: false,
            image,
            sampling,
            readings,
        }
    }

    /// A texture over linear memory, which is read by index and is zero outside.
    pub fn over_linear_memory(image: Image, sampling: Sampling) -> Self {
        Self { linear_memory: true, ..Self::new(image, sampling) }
    }

    /// Width, height and slices of level 0, and the number of levels: what `txq` asks for.
    pub fn extent(&self) -> ([usize; 3], usize) {
        (self.image.size(0), self.image.level_count())
    }

    pub fn fetch(&self, fetch: &Fetch) -> Result<[u32; 4], Fault> {
        self.check(fetch)?;
        let at = match fetch.coordinates {
            Coordinates::Float(at) => at,
            Coordinates::Integer(index) => return Ok(self.by_index(fetch, index)),
        };
        if fetch.offset == [0; 3] && self.is_interior([at[0], at[1]]) {
            return Ok(self.result(|channel| self.interior(self.readings[channel], channel, [at[0], at[1]])));
        }
        Ok(self.sample(fetch, at))
    }

    /// Does a warp's plain 2D fetches at once, as far as they are inside the image. It gives `keep` the
    /// channel, the index and the result of each, and returns the mask of the indices that it did.
    /// Channels that the format lacks, which are zero, are left out.
    #[inline]
    pub fn fetch_inside(&self, points: &[[f32; 2]; 32], mut keep: impl FnMut(usize, usize, u32)) -> u32 {
        let mut done = 0;
        for channel in 0..self.image.format.channels {
            let inside = points.iter().enumerate().filter(|(_, &at)| self.is_interior(at));
            let inside = inside.inspect(|(index, _)| done |= 1 << index);
            // The commonest reading gets a loop of its own, with no test of the format in it.
            match self.readings[channel] {
                Reading::Float => {
                    inside.for_each(|(i, &at)| keep(channel, i, self.interior(Reading::Float, channel, at)))
                }
                reading => inside.for_each(|(i, &at)| keep(channel, i, self.interior(reading, channel, at))),
            }
        }
        done
    }

    #[inline(always)]
    fn is_interior(&self, [x, y]: [f32; 2]) -> bool {
        self.interior.is_some_and(|[width, height]| 1.0 <= x && x < width && 1.0 <= y && y < height)
    }

    /// A short cut for what most fetches are: inside a 2D image, in texels, with no address mode to apply.
    #[inline(always)]
    fn interior(&self, reading: Reading, channel: usize, [x, y]: [f32; 2]) -> u32 {
        if self.sampling.filter == Filter::Point {
            return reading.convert(self.image.channel(
                0,
                [x as u32 as usize, y as u32 as usize, 0],
                channel,
            ));
        }
        let (x, y) = (centred(i64::from((x * 512.0) as i32)), centred(i64::from((y * 512.0) as i32)));
        let weights = weights(WHOLE, x as u32 % WHOLE, y as u32 % WHOLE);
        let mut stored = self.image.square([x as usize >> 8, y as usize >> 8], channel);
        for corner in 0..4 {
            stored[corner] *= u32::from(weights[corner] != 0);
        }
        reading.finish(reading.weigh(stored, weights))
    }

    #[inline(never)]
    fn sample(&self, fetch: &Fetch, at: [f32; 3]) -> [u32; 4] {
        let (level, fraction) = lod::levels(&self.image, &self.sampling, fetch, at);
        let filter = self.sampling.filter;
        let spans = self.spans(level, fetch, at, filter);
        if filter == Filter::Point && fraction == 0 {
            return self.unfiltered(level, spans.map(|span| span.texels[0]));
        }
        let mut sums = [0.0; 4];
        self.blend(level, spans, WHOLE - fraction, &mut sums);
        if fraction != 0 {
            self.blend(level + 1, self.spans(level + 1, fetch, at, filter), fraction, &mut sums);
        }
        self.result(|channel| self.readings[channel].finish(sums[channel]))
    }

    /// Channel `component` of the four texels that linear filtering would blend.
    pub fn gather(&self, component: usize, fetch: &Fetch) -> Result<[u32; 4], Fault> {
        self.check(fetch)?;
        let at = match fetch.coordinates {
            Coordinates::Float(at) => at,
            Coordinates::Integer(index) => index.map(|x| x as f32),
        };
        let [x, y, z] = self.spans(0, fetch, at, Filter::Linear).map(|span| span.texels);
        let gathered = |at| {
            self.result(|channel| self.readings[channel].gathered(self.stored(0, at, channel)))[component]
        };
        Ok([(0, 1), (1, 1), (1, 0), (0, 0)].map(|(i, j)| gathered([x[i], y[j], z[0]])))
    }

    fn check(&self, fetch: &Fetch) -> Result<(), Fault> {
        match fetch.coordinates {
            _ if fetch.geometry != self.image.geometry => {
                Err(Fault::WrongGeometry { asked: fetch.geometry, actual: self.image.geometry })
            }
            Coordinates::Float(_) if self.linear_memory => Err(Fault::SampledLinearMemory),
            Coordinates::Integer(_) if fetch.geometry == Geometry::D1 && !self.linear_memory => {
                Err(Fault::IndexedArray)
            }
            _ => Ok(()),
        }
    }

    fn by_index(&self, fetch: &Fetch, index: [i32; 3]) -> [u32; 4] {
        let size = self.image.size(0);
        let at: [Option<usize>; 3] = from_fn(|axis| match axis {
            _ if axis < fetch.geometry.axes() => {
                usize::try_from(i64::from(index[axis]) + i64::from(fetch.offset[axis]))
                    .ok()
                    .filter(|&i| i < size[axis])
            }
            2 => Some(self.layer(fetch, size[2])),
            _ => Some(0),
        });
        if at.contains(&None) {
            return [0; 4];
        }
        self.unfiltered(0, at)
    }

    fn layer(&self, fetch: &Fetch, layers: usize) -> usize {
        if fetch.geometry.is_layered() {
            (fetch.layer as usize).min(layers - 1)
        } else {
            0
        }
    }

    #[inline(always)]
    fn spans(&self, level: usize, fetch: &Fetch, at: [f32; 3], filter: Filter) -> [Span; 3] {
        let size = self.image.size(level);
        let normalized_bits = self
            .sampling
            .normalized_coordinates
            .then(|| normalized_bits(&size[..fetch.geometry.axes()], self.image.level_count() > 1));
        let axis = |axis: usize| Axis {
            length: size[axis],
            address: self.sampling.address[axis],
            normalized_bits,
            offset: fetch.offset[axis],
        };
        let (mut position, mut slice) = (at.map(f64::from), self.layer(fetch, size[2]));
        match fetch.geometry {
            // The hardware samples row 0 at y = 0, so a border in y is blended in.
            Geometry::D1 => position[1] = 0.0,
            Geometry::Cube | Geometry::LayeredCube => {
                let (face, [x, y]) = cube::project(at);
                (position, slice) = ([x, y, 0.0], self.layer(fetch, size[2] / 6) * 6 + face);
            }
            _ => {}
        }
        [
            axis(0).span(position[0], filter),
            if fetch.geometry == Geometry::Layered1D {
                Span::at(0)
            } else {
                axis(1).span(position[1], filter)
            },
            if fetch.geometry == Geometry::D3 { axis(2).span(position[2], filter) } else { Span::at(slice) },
        ]
    }

    /// Adds one level's texels to `sums`. Its `weight` is first shared out along z.
    #[inline(always)]
    fn blend(&self, level: usize, [x, y, z]: [Span; 3], weight: u32, sums: &mut [f64; 4]) {
        let near = share(weight, WHOLE - z.fraction);
        for slice in 0..2 {
            let weight = [near, weight - near][slice];
            if weight == 0 {
                continue;
            }
            let weights = weights(weight, x.fraction, y.fraction);
            for (channel, sum) in sums.iter_mut().enumerate().take(self.image.format.channels) {
                let mut stored = [0; 4];
                // A texel without weight is not read, so a NaN in it has no effect.
                for corner in 0..4 {
                    if weights[corner] != 0 {
                        stored[corner] = self.stored(
                            level,
                            [x.texels[corner & 1], y.texels[corner >> 1], z.texels[slice]],
                            channel,
                        );
                    }
                }
                *sum += self.readings[channel].weigh(stored, weights);
            }
        }
    }

    #[inline(always)]
    fn stored(&self, level: usize, at: [Option<usize>; 3], channel: usize) -> u32 {
        match at {
            [Some(x), Some(y), Some(z)] => self.image.channel(level, [x, y, z], channel),
            _ => self.border[channel],
        }
    }

    #[inline(always)]
    fn unfiltered(&self, level: usize, at: [Option<usize>; 3]) -> [u32; 4] {
        self.result(|channel| self.readings[channel].convert(self.stored(level, at, channel)))
    }

    /// Channels that the format lacks are zero.
    #[inline(always)]
    fn result(&self, value: impl Fn(usize) -> u32) -> [u32; 4] {
        let mut result = [0; 4];
        for (channel, slot) in result.iter_mut().enumerate().take(self.image.format.channels) {
            *slot = value(channel);
        }
        result
    }
}
