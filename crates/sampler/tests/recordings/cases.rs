//! The recorded cases. After changing one, record again: see record.rs.

use mooring_sampler::{Address, Boundary, Channel, Filter, Format, Geometry, Sampling};

use crate::case::{Case, Memory, Operation, Random, Shape};

const ADDRESSES: [Address; 4] = [Address::Wrap, Address::Clamp, Address::Mirror, Address::Border];
const FILTERS: [Filter; 2] = [Filter::Point, Filter::Linear];
const FLOAT4: Format = Format { channel: Channel::F32, channels: 4 };
const ARRAYS: [Shape; 7] = [
    array(Geometry::D1, [37, 1, 1]),
    array(Geometry::D2, [13, 9, 1]),
    array(Geometry::D3, [11, 6, 9]),
    array(Geometry::Layered1D, [19, 1, 3]),
    array(Geometry::Layered2D, [16, 8, 3]),
    array(Geometry::Cube, [8, 8, 6]),
    array(Geometry::LayeredCube, [10, 10, 12]),
];
const PITCHED: Shape = Shape { memory: Memory::Pitched, ..ARRAYS[1] };
const LINEAR: Shape = Shape { memory: Memory::Linear, ..ARRAYS[0] };

const fn array(geometry: Geometry, size: [usize; 3]) -> Shape {
    Shape { geometry, memory: Memory::Array, size }
}

pub fn all() -> Vec<Case> {
    let mut cases = vec![];
    for group in [formats, conversions, addressing, mipmaps, gathers, surfaces, long_axes] {
        group(&mut cases);
    }
    cases
}

fn label(shape: Shape) -> String {
    format!("{:?} {:?}", shape.geometry, shape.memory)
}

/// Each format with each way to read it that the driver accepts.
fn readings() -> Vec<(String, Format, Sampling)> {
    use Channel::*;
    let mut readings = vec![];
    for channel in [U8, U16, U32, I8, I16, I32, F16, F32] {
        for channels in [1, 2, 4] {
            let format = Format { channel, channels };
            let mut add = |how: &str, sampling| {
                readings.push((format!("{channel:?}x{channels} {how}"), format, sampling))
            };
            if !channel.is_float() {
                add("Raw", Sampling { read_as_integer: true, ..Sampling::default() });
            }
            for filter in FILTERS {
                if !matches!(channel, U32 | I32) {
                    add(&format!("{filter:?}"), Sampling { filter, ..Sampling::default() });
                }
                if channel == U8 {
                    add(&format!("sRGB {filter:?}"), Sampling { filter, srgb: true, ..Sampling::default() });
                }
            }
        }
    }
    readings
}

/// `sampling`, with address modes and a border colour that depend on `name`.
fn varied(name: &str, sampling: Sampling) -> Sampling {
    let mut random = Random::named(&format!("settings {name}"));
    Sampling {
        normalized_coordinates: random.pick(&[true, true, false]),
        address: [(); 3].map(|()| random.pick(&ADDRESSES)),
        border: [(); 4].map(|()| random.between(-0.5, 1.5)),
        ..sampling
    }
}

fn formats(cases: &mut Vec<Case>) {
    for (reading, format, sampling) in readings() {
        for shape in ARRAYS.into_iter().chain([PITCHED]) {
            let name = format!("format {} {reading}", label(shape));
            let sampling = varied(&name, sampling);
            cases.push(Case::random(name, shape, format, sampling, Operation::Sample, 32));
        }
        if sampling.filter == Filter::Point {
            let name = format!("format {} {reading}", label(LINEAR));
            cases.push(Case::random(name, LINEAR, format, sampling, Operation::Index, 32));
        }
    }
}

/// Every value of the 8-bit formats, and a spread of the others' bit patterns.
fn conversions(cases: &mut Vec<Case>) {
    for (reading, format, sampling) in readings() {
        if format.channels == 4 && sampling.filter == Filter::Point && !sampling.read_as_integer {
            let shape = array(Geometry::D1, [256, 1, 1]);
            let mut case = Case::random(
                format!("conversion {reading}"),
                shape,
                format,
                sampling,
                Operation::Sample,
                256,
            );
            let shift = 8 * format.channel.bytes() - 8;
            case.fill(|_, texel, channel| {
                (texel << shift | (channel * 0x55_5555) & ((1 << shift) - 1)) as u32
            });
            case.queries.iter_mut().zip(0u16..).for_each(|(query, x)| query.at[0] = f32::from(x) + 0.5);
            cases.push(case);
        }
    }
}

fn addressing(cases: &mut Vec<Case>) {
    const ODD: [f32; 12] =
        [0.0, -0.0, 0.25, 0.5, 1.0, -1.0, 2.0, 1e9, -1e9, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    for shape in ARRAYS.into_iter().chain([PITCHED]) {
        for (address, filter) in ADDRESSES.into_iter().flat_map(|a| FILTERS.map(|f| (a, f))) {
            for normalized_coordinates in [false, true] {
                let name = format!(
                    "address {} {address:?} {filter:?} normalized={normalized_coordinates}",
                    label(shape)
                );
                let sampling = Sampling {
                    address: [address; 3],
                    filter,
                    normalized_coordinates,
                    border: [7.5, -3.0, 0.1, 250.0],
                    ..Sampling::default()
                };
                let mut random = Random::named(&name);
                let mut case = Case::random(name, shape, FLOAT4, sampling, Operation::Sample, 96);
                // A direction must be finite.
                let odd = if shape.geometry.is_cube() { &ODD[2..7] } else { &ODD };
                for query in &mut case.queries[..32] {
                    query.at = query.at.map(|x| if random.below(3) > 0 { random.pick(odd) } else { x });
                }
                cases.push(case);
            }
        }
    }
}

fn mipmaps(cases: &mut Vec<Case>) {
    for shape in ARRAYS.map(|shape| Shape { memory: Memory::Mipmapped(4), ..shape }) {
        for (filter, mip_filter) in FILTERS.into_iter().flat_map(|a| FILTERS.map(|b| (a, b))) {
            for operation in [Operation::Sample, Operation::SampleLevel, Operation::SampleGradient] {
                for (channel, mip_bias, mip_clamp) in [
                    (Channel::F32, 0.0, [0.0, 3.0]),
                    (Channel::F32, 0.7, [0.3, 2.4]),
                    (Channel::U8, 0.0, [0.0, 3.0]),
                ] {
                    let name = format!(
                        "mipmap {} {operation:?} {channel:?} {filter:?} {mip_filter:?} bias={mip_bias}",
                        label(shape)
                    );
                    let sampling =
                        Sampling { filter, mip_filter, mip_bias, mip_clamp, ..Sampling::default() };
                    let sampling = Sampling { normalized_coordinates: true, ..varied(&name, sampling) };
                    let count = if operation == Operation::Sample { 8 } else { 48 };
                    cases.push(Case::random(
                        name,
                        shape,
                        Format { channel, channels: 4 },
                        sampling,
                        operation,
                        count,
                    ));
                }
            }
        }
    }
}

fn gathers(cases: &mut Vec<Case>) {
    for (reading, format, sampling) in readings() {
        for component in 0..format.channels {
            let name = format!("gather {reading} component={component}");
            let sampling = varied(&name, sampling);
            cases.push(Case::random(name, ARRAYS[1], format, sampling, Operation::Gather(component), 16));
        }
    }
}

fn surfaces(cases: &mut Vec<Case>) {
    use Channel::*;
    for shape in ARRAYS {
        for boundary in [Boundary::Clamp, Boundary::Zero] {
            for (channel, channels, bytes) in
                [(U8, 1, 1), (I16, 1, 2), (U8, 4, 4), (F16, 4, 8), (F32, 4, 16), (F32, 4, 4), (U8, 1, 4)]
            {
                let name =
                    format!("surface {} {channel:?}x{channels} {boundary:?} bytes={bytes}", label(shape));
                let operation = Operation::Surface { bytes, boundary };
                cases.push(Case::random(
                    name,
                    shape,
                    Format { channel, channels },
                    Sampling::default(),
                    operation,
                    64,
                ));
            }
        }
    }
}

/// Normalized coordinates keep more bits in a long texture.
fn long_axes(cases: &mut Vec<Case>) {
    use Geometry::*;
    let format = Format { channel: Channel::U8, channels: 1 };
    let sampling = Sampling {
        filter: Filter::Linear,
        normalized_coordinates: true,
        address: [Address::Wrap; 3],
        mip_clamp: [0.0, 2.0],
        ..Sampling::default()
    };
    for (geometry, size, levels) in [
        (D1, [8191, 1, 1], 0),
        (D1, [8193, 1, 1], 0),
        (D1, [30001, 1, 1], 0),
        (D1, [30001, 1, 1], 3),
        (D2, [9001, 301, 1], 0),
        (D3, [3, 3, 2049], 0),
        (D3, [3, 3, 9001], 0),
    ] {
        let (memory, operation) = match levels {
            0 => (Memory::Array, Operation::Sample),
            _ => (Memory::Mipmapped(levels), Operation::SampleLevel),
        };
        let name = format!("precision {geometry:?} {size:?} {levels}");
        cases.push(Case::random(name, Shape { geometry, memory, size }, format, sampling, operation, 512));
    }
}
