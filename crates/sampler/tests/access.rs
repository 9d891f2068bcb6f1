//! What cannot be recorded from CUDA C++: faults, offsets, and arbitrary operands.

use mooring_sampler::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const GEOMETRIES: [Geometry; 7] = {
    use Geometry::*;
    [D1, D2, D3, Layered1D, Layered2D, Cube, LayeredCube]
};

/// An image of 32-bit texels that count up from 0, in every level.
fn image(channel: Channel, geometry: Geometry, size: [usize; 3], levels: usize) -> Image {
    let data = Vec::from_iter(0..size.iter().product::<usize>() as u32).leak().as_mut_ptr().cast();
    let level = |level| Level { data, size: geometry.level_size(size, level), pitch: 4 * size[0] };
    // SAFETY: the texels are leaked, and no level is larger than the first.
    unsafe { Image::new(Format { channel, channels: 1 }, geometry, (0..levels).map(level).collect()) }
}

fn fetch(geometry: Geometry, coordinates: Coordinates) -> Fetch {
    Fetch { geometry, coordinates, layer: 0, lod: Lod::Base, offset: [0; 3] }
}

#[test]
fn a_fetch_that_the_hardware_would_answer_with_nonsense_is_a_fault() {
    let row = image(Channel::U32, Geometry::D1, [4, 1, 1], 1);
    let (array, linear) = (
        Texture::new(row.clone(), Sampling::default()),
        Texture::over_linear_memory(row, Sampling::default()),
    );
    let (position, index) = (Coordinates::Float([1.0; 3]), Coordinates::Integer([1; 3]));
    assert_eq!(
        array.fetch(&fetch(Geometry::D2, position)),
        Err(Fault::WrongGeometry { asked: Geometry::D2, actual: Geometry::D1 })
    );
    assert_eq!(array.fetch(&fetch(Geometry::D1, index)), Err(Fault::IndexedArray));
    assert_eq!(linear.fetch(&fetch(Geometry::D1, position)), Err(Fault::SampledLinearMemory));
}

#[test]
fn an_offset_moves_by_whole_texels() {
    let texture = Texture::new(image(Channel::U32, Geometry::D2, [4, 4, 1], 1), Sampling::default());
    for coordinates in [Coordinates::Float([1.5, 2.5, 0.0]), Coordinates::Integer([1, 2, 0])] {
        assert_eq!(
            texture.fetch(&Fetch { offset: [2, -1, 0], ..fetch(Geometry::D2, coordinates) }),
            Ok([7, 0, 0, 0])
        );
    }
}

#[test]
fn a_misaligned_or_trapping_surface_access_is_a_fault() {
    let surface = Surface::new(image(Channel::U32, Geometry::D2, [4, 4, 1], 1));
    let store = |x, y| {
        surface.store(
            &Place { geometry: Geometry::D2, coordinates: [x, y, 0], layer: 0, boundary: Boundary::Trap },
            &[0; 4],
        )
    };
    assert_eq!(store(12, 3), Ok(()));
    assert_eq!(store(2, 0), Err(Fault::Misaligned { x: 2, bytes: 4 }));
    assert_eq!(store(16, 0), Err(Fault::OutOfRange([16, 0, 0])));
    assert_eq!(store(0, -1), Err(Fault::OutOfRange([0, -1, 0])));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

    /// The image panics if it is read out of bounds.
    #[test]
    fn any_operands_read_within_the_image(kind in 0..7usize, modes: [u8; 3], flags: [bool; 4], bits: [[u32; 3]; 4], offset: [i32; 3], layer: u32) {
        let geometry = GEOMETRIES[kind];
        let size = [[5, 1, 1], [5, 4, 1], [5, 4, 6], [5, 1, 2], [5, 4, 2], [4, 4, 6], [4, 4, 12]][kind];
        let [at, dx, dy, [lod, mip_bias, highest]] = bits.map(|bits| bits.map(f32::from_bits));
        let filter = |linear| if linear { Filter::Linear } else { Filter::Point };
        let sampling = Sampling {
            address: modes.map(|mode| [Address::Wrap, Address::Clamp, Address::Mirror, Address::Border][mode as usize % 4]),
            filter: filter(flags[0]),
            mip_filter: filter(flags[1]),
            normalized_coordinates: flags[2],
            mip_bias,
            mip_clamp: [lod, highest],
            ..Sampling::default()
        };
        let texture = Texture::new(image(Channel::F32, geometry, size, 3), sampling);
        let lod = if flags[3] { Lod::Level(lod) } else { Lod::Gradient(dx, dy) };
        let fetch = Fetch { geometry, coordinates: Coordinates::Float(at), layer, lod, offset };
        prop_assert!(texture.fetch(&fetch).is_ok() && texture.gather(0, &fetch).is_ok());
    }
}
