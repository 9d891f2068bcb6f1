//! Puts a case to the sampler.

use mooring_sampler::{Coordinates, Fetch, Image, Level, Lod, Place, Surface, Texture};

use crate::case::{Case, Memory, Operation, Query};

pub fn answer(case: &Case) -> Vec<[u32; 4]> {
    let mut storage = case.levels.clone();
    let levels = storage.iter_mut().enumerate().map(|(level, bytes)| {
        let size = case.geometry.level_size(case.size, level);
        Level { data: bytes.as_mut_ptr(), size, pitch: size[0] * case.format.bytes() }
    });
    // SAFETY: `storage` holds each level tightly packed, and outlives every use of the image.
    let image = unsafe { Image::new(case.format, case.geometry, levels.collect()) };
    if let Operation::Surface { bytes, boundary } = case.operation {
        let surface = Surface::new(image);
        let place = |query: &Query| Place {
            geometry: case.geometry,
            coordinates: query.index,
            layer: query.layer as u32,
            boundary,
        };
        for query in &case.queries[..case.queries.len() / 2] {
            surface.store(&place(query), &query.value.map(u32::to_le_bytes).as_flattened()[..bytes]).unwrap();
        }
        let load = |query| {
            let mut words = [[0; 4]; 4];
            surface.load(&place(query), &mut words.as_flattened_mut()[..bytes]).unwrap();
            words.map(u32::from_le_bytes)
        };
        return case.queries.iter().map(load).collect();
    }
    let texture = match case.memory {
        Memory::Linear => Texture::over_linear_memory(image, case.sampling),
        _ => Texture::new(image, case.sampling),
    };
    let ask = |query: &Query| {
        let fetch = Fetch {
            geometry: case.geometry,
            coordinates: Coordinates::Float(query.at),
            layer: query.layer as u32,
            lod: Lod::Base,
            offset: [0; 3],
        };
        match case.operation {
            Operation::SampleLevel => texture.fetch(&Fetch { lod: Lod::Level(query.lod), ..fetch }),
            Operation::SampleGradient => {
                texture.fetch(&Fetch { lod: Lod::Gradient(query.dx, query.dy), ..fetch })
            }
            Operation::Gather(component) => texture.gather(component, &fetch),
            Operation::Index => {
                texture.fetch(&Fetch { coordinates: Coordinates::Integer(query.index), ..fetch })
            }
            _ => texture.fetch(&fetch),
        }
    };
    case.queries.iter().map(|query| ask(query).unwrap()).collect()
}
