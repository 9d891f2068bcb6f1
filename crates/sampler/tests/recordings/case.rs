//! One texture and the questions put to it. Inputs come from the case's name, so only answers are stored.

use half::f16;
use mooring_sampler::{Boundary, Channel, Format, Geometry, Sampling};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    Array,
    Mipmapped(usize),
    Pitched,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Sample,
    SampleLevel,
    SampleGradient,
    Gather(usize),
    Index,
    /// Stores `bytes` at the first half of the queries, and then loads at all of them.
    Surface {
        bytes: usize,
        boundary: Boundary,
    },
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Query {
    pub at: [f32; 3],
    pub lod: f32,
    pub dx: [f32; 3],
    pub dy: [f32; 3],
    pub index: [i32; 3],
    pub layer: i32,
    pub value: [u32; 4],
}

pub struct Case {
    pub name: String,
    pub geometry: Geometry,
    pub memory: Memory,
    pub format: Format,
    pub size: [usize; 3],
    pub sampling: Sampling,
    pub operation: Operation,
    /// Each level's texels, tightly packed.
    pub levels: Vec<Vec<u8>>,
    pub queries: Vec<Query>,
}

/// A linear congruential generator: the recording depends on its never changing.
pub struct Random(u64);

impl Random {
    pub fn named(name: &str) -> Self {
        Self(name.bytes().fold(1, |seed, byte| seed.wrapping_mul(1_000_003).wrapping_add(byte.into())))
    }

    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 32) as u32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.bits()) * limit as u64) >> 32) as usize
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        (f64::from(low) + f64::from(high - low) * f64::from(self.bits()) / 4_294_967_296.0) as f32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn channel(&mut self, channel: Channel) -> u32 {
        match channel {
            Channel::F32 => self.between(-100.0, 100.0).to_bits(),
            Channel::F16 => f16::from_f32(self.between(-100.0, 100.0)).to_bits().into(),
            _ => self.bits(),
        }
    }
}

impl Case {
    /// Random texels, and `count` queries in and around them.
    pub fn random(
        name: String,
        shape: Shape,
        format: Format,
        sampling: Sampling,
        operation: Operation,
        count: usize,
    ) -> Self {
        let Shape { geometry, memory, size } = shape;
        let mut random = Random::named(&name);
        let mut case = Self {
            name,
            geometry,
            memory,
            format,
            size,
            sampling,
            operation,
            levels: vec![],
            queries: vec![],
        };
        case.fill(|_, _, _| random.channel(format.channel));
        case.queries = (0..count).map(|_| case.query(&mut random)).collect();
        case
    }

    /// Sets each channel's bits from its level, texel number and channel number.
    pub fn fill(&mut self, mut bits: impl FnMut(usize, usize, usize) -> u32) {
        let count = if let Memory::Mipmapped(count) = self.memory { count } else { 1 };
        let Format { channel, channels } = self.format;
        self.levels = vec![vec![]; count];
        for (level, bytes) in self.levels.iter_mut().enumerate() {
            for i in 0..self.geometry.level_size(self.size, level).iter().product::<usize>() * channels {
                bytes.extend(&bits(level, i / channels, i % channels).to_le_bytes()[..channel.bytes()]);
            }
        }
    }

    fn query(&self, random: &mut Random) -> Query {
        let mut query = Query { lod: random.between(-1.0, 5.0), ..Query::default() };
        let reach = random.pick(&[0.02, 0.1, 0.3, 0.8]);
        for axis in 0..3 {
            let length = self.size[axis];
            let scale = if self.sampling.normalized_coordinates { 1.0 } else { length as f32 };
            let (low, high) = random.pick(&[(0.0, 1.0), (0.0, 1.0), (-0.2, 1.2), (-2.5, 3.5)]);
            let cube = self.geometry.is_cube();
            query.at[axis] = if cube { random.between(-2.0, 2.0) } else { random.between(low, high) * scale };
            query.dx[axis] = random.between(-reach, reach);
            query.dy[axis] = random.between(-reach, reach);
            query.index[axis] = random.below(length + 3) as i32 - 1;
        }
        query.layer = query.index[2];
        match self.operation {
            Operation::Surface { bytes, .. } => {
                let steps = self.size[0] * self.format.bytes() / bytes;
                query.index[0] = (random.below(steps + 3) as i32 - 1) * bytes as i32;
                query.value = [(); 4].map(|()| random.bits());
            }
            _ if self.geometry.is_cube() => query.layer = random.below(self.size[2] / 6 + 2) as i32 - 1,
            _ => {}
        }
        query
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub geometry: Geometry,
    pub memory: Memory,
    pub size: [usize; 3],
}
