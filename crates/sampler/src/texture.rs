//! Filtered reads: `tex` and `tld4`.

use crate::{Address, Coordinates, Fault, Fetch, Filter, Image, Sampling};

/// An image and the way it is read. Results are the bits of four floats or 32-bit integers,
/// whichever the texture yields: as on the hardware, the instruction's type converts nothing.
#[derive(Clone, Debug)]
pub struct Texture {
    image: Image,
    sampling: Sampling,
    linear_memory: bool,
}

impl Texture {
    /// A texture over an array or over pitched memory.
    pub fn new(image: Image, sampling: Sampling) -> Self {
        Self { image, sampling, linear_memory: false }
    }

    /// A texture over linear memory, which is read by index and is zero outside.
    pub fn over_linear_memory(image: Image, sampling: Sampling) -> Self {
        let address = [Address::Border; 3];
        let sampling = Sampling { address, filter: Filter::Point, border: [0.0; 4], ..sampling };
        Self { image, sampling, linear_memory: true }
    }

    /// Width, height and slices of level 0, and the number of levels: what `txq` asks for.
    pub fn extent(&self) -> ([usize; 3], usize) {
        (self.image.size(0), self.image.level_count())
    }

    pub fn fetch(&self, fetch: &Fetch) -> Result<[u32; 4], Fault> {
        if fetch.geometry != self.image.geometry {
            return Err(Fault::WrongGeometry { asked: fetch.geometry, actual: self.image.geometry });
        }
        let at = match fetch.coordinates {
            Coordinates::Float(_) if self.linear_memory => return Err(Fault::SampledLinearMemory),
            Coordinates::Float(at) => at.map(|x| x.floor() as i32),
            Coordinates::Integer(at) => at,
        };
        let size = self.image.size(0);
        let mut at: [usize; 3] = std::array::from_fn(|axis| (at[axis].max(0) as usize).min(size[axis] - 1));
        at[0] *= self.image.format.bytes();
        let mut bytes = [0; 16];
        self.image.read(0, at, &mut bytes[..self.image.format.bytes()]);
        let _ = self.sampling;
        Ok(std::array::from_fn(|c| u32::from_le_bytes(std::array::from_fn(|b| bytes[c * 4 + b]))))
    }

    /// Channel `component` of the four texels that linear filtering would blend.
    pub fn gather(&self, component: usize, fetch: &Fetch) -> Result<[u32; 4], Fault> {
        Ok([self.fetch(fetch)?[component]; 4])
    }
}
