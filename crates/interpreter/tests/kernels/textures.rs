//! That each operand of a texture or surface instruction reaches the sampler. Its own tests cover the rest.

use std::sync::atomic::AtomicU32;

use mooring_sampler::{Channel, Filter, Format, Geometry, Image, Level, Sampling, Surface, Texture};

use crate::host::Host;

/// 4 × 4 floats in each of `slices`, with a second level. A texel holds its level, slice, row and column as digits.
pub fn image(geometry: Geometry, slices: usize) -> Image {
    let level = |level: usize| {
        let size = geometry.level_size([4, if geometry.axes() == 1 { 1 } else { 4 }, slices], level);
        let digits =
            |i| level * 1000 + i / size[0] / size[1] * 100 + i / size[0] % size[1] * 10 + i % size[0];
        let texels = (0..size.iter().product()).map(|i| AtomicU32::new((digits(i) as f32).to_bits()));
        Level { data: texels.collect::<Vec<_>>().leak().as_mut_ptr().cast(), size, pitch: size[0] * 4 }
    };
    // SAFETY: each level is leaked, and has the size that it states.
    unsafe { Image::new(Format { channel: Channel::F32, channels: 1 }, geometry, vec![level(0), level(1)]) }
}

/// Runs `body` with a texture and a surface as object 1, and returns `%r0` to `%r3`.
fn registers(geometry: Geometry, slices: usize, body: &str) -> [u32; 4] {
    let mut host =
        Host::new("", &format!("mov.u64 %d0, 1; {body}; st.v4.u32 [%out], {{%r0, %r1, %r2, %r3}};"), &[0; 2]);
    let (image, sampling) =
        (image(geometry, slices), Sampling { mip_clamp: [0.0, 1.0], ..Sampling::default() });
    let normalized_coordinates = body.contains("cube") || body.contains("level") || body.contains("grad");
    host.textures.push(Texture::new(image.clone(), Sampling { normalized_coordinates, ..sampling }));
    host.surfaces.push(Surface::new(image));
    let words = host.run(1, 1).unwrap_or_else(|fault| panic!("{body}: {fault}"));
    [words[0], words[0] >> 32, words[1], words[1] >> 32].map(|word| word as u32)
}

#[test]
fn each_form_of_tex_reads_the_texel_that_it_names() {
    use Geometry::*;
    for (geometry, slices, form, operands, texel) in [
        (D1, 1, "1d.v4.f32.f32", "{3.5}]", 3),
        (D2, 1, "2d.v4.f32.f32", "{1.5, 2.5}]", 21),
        (D2, 1, "2d.v4.f32.f32", "{1.5, 2.5}], {2, -1}", 13),
        (D3, 4, "base.3d.v4.f32.f32", "{1.5, 2.5, 3.5, 0.0}]", 321),
        (Layered1D, 3, "a1d.v4.f32.f32", "{2, 1.5}]", 201),
        (Layered2D, 3, "a2d.v4.f32.f32", "{1, 3.5, 2.5, 0.0}]", 123),
        (Cube, 6, "cube.v4.f32.f32", "{0.3, -0.8, 1.0, 0.0}]", 432),
        (LayeredCube, 12, "acube.v4.f32.f32", "{1, 0.3, -0.8, 1.0}]", 1032),
        (D2, 1, "level.2d.v4.f32.f32", "{0.8, 0.2}], 1.0", 1001),
        (D2, 1, "grad.2d.v4.f32.f32", "{0.2, 0.8}], {0.5, 0.0}, {0.0, 0.5}", 1010),
    ] {
        let body = format!("tex.{form} {{%r0, %r1, %r2, %r3}}, [%d0, {operands}");
        assert_eq!(f32::from_bits(registers(geometry, slices, &body)[0]), texel as f32, "{body}");
    }
}

#[test]
fn gathers_halves_and_queries_fill_their_registers() {
    let gathered = registers(Geometry::D2, 1, "tld4.r.2d.v4.f32.f32 {%r0, %r1, %r2, %r3}, [%d0, {2.0, 3.0}]");
    assert_eq!(gathered.map(f32::from_bits), [31.0, 32.0, 22.0, 21.0]);
    let halves = "tex.2d.v2.f16x2.s32 {%r0, %r1}|%p0, [%d0, {2, 0}]; selp.u32 %r2, 7, 0, %p0";
    let [red_and_green, _, resident, _] = registers(Geometry::D2, 1, halves);
    assert_eq!((red_and_green, resident), (0x4000, 7));
    let queries = "txq.level.width.b32 %r0, [%d0], 1; txq.height.b32 %r1, [%d0]; \
                   txq.num_mipmap_levels.b32 %r2, [%d0]; suq.array_size.b32 %r3, [%d0]";
    assert_eq!(registers(Geometry::Layered2D, 3, queries), [2, 4, 2, 3]);
}

#[test]
fn surfaces_are_read_and_written_by_bytes() {
    let body = "sust.b.a2d.v2.b16.trap [%d0, {1, 4, 2, 0}], {0x5678, 0x1234}; sust.b.a2d.b32.zero [%d0, {1, 16, 2, 0}], {9}; \
                suld.b.a2d.v2.b32.trap {%r0, %r1}, [%d0, {1, 0, 2, 0}]; suld.b.a2d.b32.clamp {%r2}, [%d0, {1, 64, 2, 0}]; \
                suld.b.a2d.b8.zero {%r3}, [%d0, {1, -1, 2, 0}]";
    assert_eq!(registers(Geometry::Layered2D, 2, body), [120f32.to_bits(), 0x1234_5678, 123f32.to_bits(), 0]);
}

#[test]
fn a_warp_fetches_what_its_threads_would_alone() {
    let body = "cvt.rn.f32.u32 %r1, %t; mul.f32 %r2, %r1, 0.11; fma.rn.f32 %r1, %r1, -0.07, 3.6; and.b32 %r3, %t, 1; \
                setp.lt.u32 %p0, %t, 32; selp.b32 %r3, 0, %r3, %p0; cvt.u64.u32 %d0, %r3; add.u64 %d0, %d0, 1; \
                tex.2d.v4.f32.f32 {%r0, _, _, _}, [%d0, {%r1, %r2}]; \
                tex.2d.v4.f32.f32 {%r4, _, _, _}, [%d0, {%r1, %r2}], {0, 0}; st.v2.u32 [%mine], {%r0, %r4};";
    let mut host = Host::new("", body, &[0; 45]);
    for filter in [Filter::Linear, Filter::Point] {
        host.textures.push(Texture::new(image(Geometry::D2, 1), Sampling { filter, ..Sampling::default() }));
    }
    for (thread, word) in host.run(1, 45).unwrap().into_iter().enumerate() {
        assert!(word != 0 && word >> 32 == word & 0xffff_ffff, "thread {thread}: {word:x}");
    }
}
