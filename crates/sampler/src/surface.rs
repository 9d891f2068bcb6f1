//! Unformatted loads and stores: `suld.b` and `sust.b`.

use crate::{Fault, Geometry, Image};

/// What an access outside the surface does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Trap,
    Clamp,
    /// Loads give zero, and stores are dropped.
    Zero,
}

/// The address operands of a surface instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// A cubemap is accessed as `Layered2D`, with a layer for each face.
    pub geometry: Geometry,
    /// The first counts bytes. Entries past the geometry's own are ignored.
    pub coordinates: [i32; 3],
    /// Ignored unless the geometry is layered.
    pub layer: u32,
    pub boundary: Boundary,
}

/// Level 0 of an image, as bytes.
#[derive(Clone, Debug)]
pub struct Surface(Image);

impl Surface {
    pub fn new(image: Image) -> Self {
        Self(image)
    }

    /// Width, height and slices: what `suq` asks for.
    pub fn size(&self) -> [usize; 3] {
        self.0.size(0)
    }

    /// Fills `into`, whose length is the access's: 1, 2, 4, 8 or 16.
    pub fn load(&self, place: &Place, into: &mut [u8]) -> Result<(), Fault> {
        match self.resolve(place, into.len())? {
            Some(at) => self.0.read(0, at, into),
            None => into.fill(0),
        }
        Ok(())
    }

    pub fn store(&self, place: &Place, from: &[u8]) -> Result<(), Fault> {
        if let Some(at) = self.resolve(place, from.len())? {
            self.0.write(at, from);
        }
        Ok(())
    }

    /// Where the access lands, if anywhere.
    fn resolve(&self, place: &Place, bytes: usize) -> Result<Option<[usize; 3]>, Fault> {
        let flat = |geometry: Geometry| if geometry.is_cube() { Geometry::Layered2D } else { geometry };
        let (asked, actual) = (place.geometry, self.0.geometry);
        if flat(asked) != flat(actual) {
            return Err(Fault::WrongGeometry { asked, actual });
        }
        let (x, step) = (place.coordinates[0], bytes as i64);
        if i64::from(x) % step != 0 {
            return Err(Fault::Misaligned { x, bytes });
        }
        let mut at = [0; 3];
        for (to, from) in at.iter_mut().zip(place.coordinates).take(asked.axes()) {
            *to = i64::from(from);
        }
        if flat(asked).is_layered() {
            at[2] = i64::from(place.layer);
        }
        let [width, height, slices] = self.0.size(0).map(|length| length as i64);
        let last = [(width * self.0.format.bytes() as i64 / step - 1) * step, height - 1, slices - 1];
        let nearest: [i64; 3] = std::array::from_fn(|axis| at[axis].min(last[axis]).max(0));
        match place.boundary {
            _ if last[0] >= 0 && (nearest == at || place.boundary == Boundary::Clamp) => {
                Ok(Some(nearest.map(|index| index as usize)))
            }
            Boundary::Trap => Err(Fault::OutOfRange(at)),
            Boundary::Clamp | Boundary::Zero => Ok(None),
        }
    }
}
