use mooring_compiler::{compile, Geometry, Request, Scalar, Type};

use crate::{assert_says, compiled, request, HOPPER};

const EVERY_FORM: &str = r#"
    typedef texture<uchar4, cudaTextureType2D, cudaReadModeNormalizedFloat> Photo;
    Photo photo;
    texture<int2> linear;
    static texture<float, 1> line;
    namespace ct { texture<unsigned short, 3, cudaReadModeNormalizedFloat> volume; }
    texture<float2, cudaTextureType1DLayered> lines;
    texture<short, cudaTextureType2DLayered> sheets;
    texture<float4, cudaTextureTypeCubemap> sky;
    texture<char, cudaTextureTypeCubemapLayered> skies;
    surface<void, 1> s1;
    surface<void, cudaSurfaceType2D> s2;
    surface<void, 3> s3;
    surface<void, cudaSurfaceType1DLayered> s1l;
    surface<void, cudaSurfaceType2DLayered> s2l;
    surface<void, cudaSurfaceTypeCubemap> sc;
    surface<void, cudaSurfaceTypeCubemapLayered> scl;

    __device__ float4 passed(Photo from, float x) { return tex2D(from, x, x); }

    __global__ void all(float* out, float x, int i, float2 d2, float4 d4, cudaTextureObject_t modern) {
        *out = passed(photo, x).w + tex2DLod(photo, x, x, x).x + tex2DGrad(photo, x, x, d2, d2).y
            + tex2Dgather(photo, x, x).x + tex2Dgather(photo, x, x, 2).x + tex1Dfetch(linear, i).y
            + tex1D(line, x) + tex1D<float>(line, i) + tex1DLod(line, x, x) + tex1DGrad(line, x, x, x)
            + tex3D(ct::volume, x, x, x) + tex3DLod(ct::volume, x, x, x, x) + tex3DGrad(ct::volume, x, x, x, d4, d4)
            + tex1DLayered(lines, x, i).y + tex1DLayeredLod(lines, x, i, x).x + tex1DLayeredGrad(lines, x, i, x, x).x
            + tex2DLayered(sheets, x, x, i) + tex2DLayeredLod(sheets, x, x, i, x)
            + tex2DLayeredGrad(sheets, x, x, i, d2, d2)
            + texCubemap(sky, x, x, x).z + texCubemapLod(sky, x, x, x, x).z + texCubemapGrad(sky, x, x, x, d4, d4).z
            + texCubemapLayered(skies, x, x, x, i) + texCubemapLayeredLod(skies, x, x, x, i, x)
            + texCubemapLayeredGrad(skies, x, x, x, i, d4, d4) + tex2D<float>(modern, x, x);
        float value;
        surf1Dread(&value, s1, i);
        surf1Dwrite(value, s1, i, cudaBoundaryModeClamp);
        surf2Dwrite(surf2Dread<uchar4>(s2, i, i), s2, i, i);
        surf3Dwrite(surf3Dread<int>(s3, i, i, i, cudaBoundaryModeZero), s3, i, i, i);
        surf1DLayeredwrite(surf1DLayeredread<short>(s1l, i, i), s1l, i, i);
        surf2DLayeredwrite(surf2DLayeredread<float4>(s2l, i, i, i), s2l, i, i, i);
        surfCubemapwrite(surfCubemapread<float>(sc, i, i, i), sc, i, i, i);
        surfCubemapLayeredwrite(surfCubemapLayeredread<float>(scl, i, i, i), scl, i, i, i);
    }
"#;

#[test]
fn every_form_of_reference_compiles_and_is_typed() {
    let image = compiled(&Request { target: HOPPER, ..request(EVERY_FORM) });
    assert_eq!(image.diagnostics, []);
    let ty = |name| image.variables[image.find_variable(name).unwrap()].ty.clone();
    let texture =
        |scalar, lanes, geometry, normalized| Type::TextureReference { scalar, lanes, geometry, normalized };
    assert_eq!(ty("photo"), texture(Scalar::U8, 4, Geometry::D2, true));
    assert_eq!(ty("linear"), texture(Scalar::I32, 2, Geometry::D1, false));
    assert_eq!(ty("line"), texture(Scalar::F32, 1, Geometry::D1, false));
    assert_eq!(ty("volume"), texture(Scalar::U16, 1, Geometry::D3, true));
    assert_eq!(ty("lines"), texture(Scalar::F32, 2, Geometry::Layered1D, false));
    assert_eq!(ty("sheets"), texture(Scalar::I16, 1, Geometry::Layered2D, false));
    assert_eq!(ty("sky"), texture(Scalar::F32, 4, Geometry::Cubemap, false));
    assert_eq!(ty("skies"), texture(Scalar::I8, 1, Geometry::LayeredCubemap, false));
    assert_eq!(ty("s2"), Type::SurfaceReference(Geometry::D2));
    assert_eq!(ty("scl"), Type::SurfaceReference(Geometry::LayeredCubemap));
    assert!(image.variables.iter().all(|variable| variable.size == 8));
}

#[test]
fn an_error_in_legacy_source_has_the_users_line() {
    let source = "texture<float, 2> t;\n\n__global__ void k(float* o) { *o = tex2D(t, 0, nope); }";
    assert_says(compile(&request(source)), &["test.cu(3): error", "nope"]);
}

#[test]
fn source_with_its_own_meaning_for_the_old_names_is_left_alone() {
    for source in [
        "template <class T> struct texture { T v; }; __device__ texture<int> t; __global__ void k() { t.v = 1; }",
        "__device__ int texture, surface; __global__ void k() { texture = texture < 3 ? surface : 0; }",
        "texture<float> t; __device__ float surface; __global__ void k() { surface = tex1Dfetch(t, 0); }",
        "typedef long long uint; __device__ float M_PI; __global__ void k(uint* o) { *o = M_PI; }",
        "__device__ int __shfl_down(int v, int) { return v; } __global__ void k(int* o) { *o = __shfl_down(*o, 1); }",
    ] {
        assert_eq!(compiled(&request(source)).kernels[0].name, "k");
    }
}

#[test]
fn warp_functions_without_a_mask_and_nvccs_implicit_names_compile() {
    let source = "__global__ void k(uint* o) {
        *o = __shfl_down(*o, 1) + __shfl(*o, 0, 16) + __ballot(*o) + __any(*o) + umul24(*o, INT_MAX) * M_PI; }";
    let image = compiled(&Request { target: HOPPER, ..request(source) });
    assert_eq!(crate::symbols::signature(&image, "k"), "unsigned int* 0+8");
}
