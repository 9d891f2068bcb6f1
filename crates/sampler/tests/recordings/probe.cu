// Answers the queries of one case. `Query` and the numbering match case.rs.

enum Geometry { D1, D2, D3, Layered1D, Layered2D, Cube, LayeredCube };
enum Operation { Sample, SampleLevel, SampleGradient, Gather, Index };

struct Query {
    float at[3], lod, dx[3], dy[3];
    int index[3], layer;
    unsigned value[4];
};

__device__ float4 sample(cudaTextureObject_t t, int geometry, const Query& q) {
    float x = q.at[0], y = q.at[1], z = q.at[2];
    switch (geometry) {
    case D1: return tex1D<float4>(t, x);
    case D2: return tex2D<float4>(t, x, y);
    case D3: return tex3D<float4>(t, x, y, z);
    case Layered1D: return tex1DLayered<float4>(t, x, q.layer);
    case Layered2D: return tex2DLayered<float4>(t, x, y, q.layer);
    case Cube: return texCubemap<float4>(t, x, y, z);
    default: return texCubemapLayered<float4>(t, x, y, z, q.layer);
    }
}

__device__ float4 sampleLevel(cudaTextureObject_t t, int geometry, const Query& q) {
    float x = q.at[0], y = q.at[1], z = q.at[2];
    switch (geometry) {
    case D1: return tex1DLod<float4>(t, x, q.lod);
    case D2: return tex2DLod<float4>(t, x, y, q.lod);
    case D3: return tex3DLod<float4>(t, x, y, z, q.lod);
    case Layered1D: return tex1DLayeredLod<float4>(t, x, q.layer, q.lod);
    case Layered2D: return tex2DLayeredLod<float4>(t, x, y, q.layer, q.lod);
    case Cube: return texCubemapLod<float4>(t, x, y, z, q.lod);
    default: return texCubemapLayeredLod<float4>(t, x, y, z, q.layer, q.lod);
    }
}

__device__ float4 sampleGradient(cudaTextureObject_t t, int geometry, const Query& q) {
    float x = q.at[0], y = q.at[1], z = q.at[2];
    float2 dx2 = {q.dx[0], q.dx[1]}, dy2 = {q.dy[0], q.dy[1]};
    float4 dx = {q.dx[0], q.dx[1], q.dx[2], 0}, dy = {q.dy[0], q.dy[1], q.dy[2], 0};
    switch (geometry) {
    case D1: return tex1DGrad<float4>(t, x, dx.x, dy.x);
    case D2: return tex2DGrad<float4>(t, x, y, dx2, dy2);
    case D3: return tex3DGrad<float4>(t, x, y, z, dx, dy);
    case Layered1D: return tex1DLayeredGrad<float4>(t, x, q.layer, dx.x, dy.x);
    case Layered2D: return tex2DLayeredGrad<float4>(t, x, y, q.layer, dx2, dy2);
    case Cube: return texCubemapGrad<float4>(t, x, y, z, dx, dy);
    default: return texCubemapLayeredGrad<float4>(t, x, y, z, q.layer, dx, dy);
    }
}

// The type of a fetch converts nothing, so float4 carries the bits of integer texels too.
extern "C" __global__ void fetch(cudaTextureObject_t t, int geometry, int operation, int detail, int,
                                 const Query* queries, float4* results, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    Query q = queries[i];
    switch (operation) {
    case Sample: results[i] = sample(t, geometry, q); break;
    case SampleLevel: results[i] = sampleLevel(t, geometry, q); break;
    case SampleGradient: results[i] = sampleGradient(t, geometry, q); break;
    case Gather: results[i] = tex2Dgather<float4>(t, q.at[0], q.at[1], detail); break;
    case Index: results[i] = tex1Dfetch<float4>(t, q.index[0]); break;
    }
}

template <class T, cudaSurfaceBoundaryMode mode>
__device__ void touch(cudaSurfaceObject_t s, int geometry, bool store, const Query& q, T* result) {
    int x = q.index[0], y = q.index[1], z = q.index[2], layer = q.layer;
    T v;
    memcpy(&v, q.value, sizeof v);
    switch (geometry * 2 + store) {
    case D1 * 2: *result = surf1Dread<T>(s, x, mode); break;
    case D2 * 2: *result = surf2Dread<T>(s, x, y, mode); break;
    case D3 * 2: *result = surf3Dread<T>(s, x, y, z, mode); break;
    case Layered1D * 2: *result = surf1DLayeredread<T>(s, x, layer, mode); break;
    case Layered2D * 2: *result = surf2DLayeredread<T>(s, x, y, layer, mode); break;
    case Cube * 2: *result = surfCubemapread<T>(s, x, y, layer, mode); break;
    case LayeredCube * 2: *result = surfCubemapLayeredread<T>(s, x, y, layer, mode); break;
    case D1 * 2 + 1: surf1Dwrite(v, s, x, mode); break;
    case D2 * 2 + 1: surf2Dwrite(v, s, x, y, mode); break;
    case D3 * 2 + 1: surf3Dwrite(v, s, x, y, z, mode); break;
    case Layered1D * 2 + 1: surf1DLayeredwrite(v, s, x, layer, mode); break;
    case Layered2D * 2 + 1: surf2DLayeredwrite(v, s, x, y, layer, mode); break;
    case Cube * 2 + 1: surfCubemapwrite(v, s, x, y, layer, mode); break;
    case LayeredCube * 2 + 1: surfCubemapLayeredwrite(v, s, x, y, layer, mode); break;
    }
}

template <cudaSurfaceBoundaryMode mode>
__device__ void touch(cudaSurfaceObject_t s, int geometry, bool store, int bytes, const Query& q, uint4* result) {
    switch (bytes) {
    case 1: touch<unsigned char, mode>(s, geometry, store, q, (unsigned char*)result); break;
    case 2: touch<unsigned short, mode>(s, geometry, store, q, (unsigned short*)result); break;
    case 4: touch<unsigned, mode>(s, geometry, store, q, (unsigned*)result); break;
    case 8: touch<uint2, mode>(s, geometry, store, q, (uint2*)result); break;
    case 16: touch<uint4, mode>(s, geometry, store, q, result); break;
    }
}

// One thread, so that stores to one place land in order.
extern "C" __global__ void surface(cudaSurfaceObject_t s, int geometry, int store, int bytes, int clamp,
                                   const Query* queries, uint4* results, int count) {
    if (blockIdx.x || threadIdx.x) return;
    for (int i = 0; i < count; i++) {
        results[i] = make_uint4(0, 0, 0, 0);
        if (clamp) touch<cudaBoundaryModeClamp>(s, geometry, store, bytes, queries[i], results + i);
        else touch<cudaBoundaryModeZero>(s, geometry, store, bytes, queries[i], results + i);
    }
}
