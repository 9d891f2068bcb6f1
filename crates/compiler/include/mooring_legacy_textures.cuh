// texture<> and surface<> references, which CUDA 12 removed, on top of texture and surface objects.
//
// Mooring's compiler adds this header by itself. With nvcc 12 or later, include it first (nvcc -include), and
// put __device__ before each reference that is declared at file scope:
//
//     __device__ texture<float, 2> source;
//
// A reference holds one object, which CudaModule.BindTexture sets. Filtering and addressing belong to that object.
//
// Licence: MIT OR Apache-2.0.

#ifndef MOORING_LEGACY_TEXTURES_CUH
#define MOORING_LEGACY_TEXTURES_CUH

namespace mooring_legacy {

template <class T, int Shape = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct texture {
    cudaTextureObject_t object;
};

template <class T, int Shape = cudaSurfaceType1D>
struct surface {
    cudaSurfaceObject_t object;
};

// What a fetch (`one`) and a gather (`four`) return for a texel type and a read mode.
template <class T, cudaTextureReadMode Mode>
struct result;

#define MOORING_RESULT(texel, mode, fetched, gathered) \
    template <>                                        \
    struct result<texel, mode> {                       \
        typedef fetched one;                           \
        typedef gathered four;                         \
    };
#define MOORING_ELEMENTS(scalar, stem)                                 \
    MOORING_RESULT(scalar, cudaReadModeElementType, scalar, stem##4)   \
    MOORING_RESULT(stem##1, cudaReadModeElementType, stem##1, stem##4) \
    MOORING_RESULT(stem##2, cudaReadModeElementType, stem##2, stem##4) \
    MOORING_RESULT(stem##4, cudaReadModeElementType, stem##4, stem##4)
#define MOORING_NORMALIZED(scalar, stem)                                 \
    MOORING_ELEMENTS(scalar, stem)                                       \
    MOORING_RESULT(scalar, cudaReadModeNormalizedFloat, float, float4)   \
    MOORING_RESULT(stem##1, cudaReadModeNormalizedFloat, float1, float4) \
    MOORING_RESULT(stem##2, cudaReadModeNormalizedFloat, float2, float4) \
    MOORING_RESULT(stem##4, cudaReadModeNormalizedFloat, float4, float4)

MOORING_RESULT(char, cudaReadModeElementType, char, char4)
MOORING_RESULT(char, cudaReadModeNormalizedFloat, float, float4)
MOORING_NORMALIZED(signed char, char)
MOORING_NORMALIZED(unsigned char, uchar)
MOORING_NORMALIZED(short, short)
MOORING_NORMALIZED(unsigned short, ushort)
MOORING_ELEMENTS(int, int)
MOORING_ELEMENTS(unsigned int, uint)
MOORING_ELEMENTS(float, float)

}  // namespace mooring_legacy

// A file that has its own use for one of the two names can do without it.
#ifndef MOORING_WITHOUT_TEXTURE
using mooring_legacy::texture;
#endif
#ifndef MOORING_WITHOUT_SURFACE
using mooring_legacy::surface;
#endif

#define MOORING_LIST(...) __VA_ARGS__

#define MOORING_FETCH(name, shape, returned, parameters, arguments)                                       \
    template <class T, cudaTextureReadMode Mode>                                                          \
    __device__ __forceinline__ typename mooring_legacy::result<T, Mode>::returned name(                   \
        mooring_legacy::texture<T, shape, Mode> reference, MOORING_LIST parameters) {                     \
        return name<typename mooring_legacy::result<T, Mode>::returned>(reference.object,                 \
                                                                        MOORING_LIST arguments);          \
    }
#define MOORING_FETCHES(name, shape, slope, parameters, arguments)                                        \
    MOORING_FETCH(name, shape, one, parameters, arguments)                                                \
    MOORING_FETCH(name##Lod, shape, one, (MOORING_LIST parameters, float level),                          \
                  (MOORING_LIST arguments, level))                                                        \
    MOORING_FETCH(name##Grad, shape, one, (MOORING_LIST parameters, slope dx, slope dy),                  \
                  (MOORING_LIST arguments, dx, dy))

MOORING_FETCH(tex1Dfetch, cudaTextureType1D, one, (int x), (x))
MOORING_FETCH(tex2Dgather, cudaTextureType2D, four, (float x, float y, int channel = 0), (x, y, channel))
MOORING_FETCHES(tex1D, cudaTextureType1D, float, (float x), (x))
MOORING_FETCHES(tex2D, cudaTextureType2D, float2, (float x, float y), (x, y))
MOORING_FETCHES(tex3D, cudaTextureType3D, float4, (float x, float y, float z), (x, y, z))
MOORING_FETCHES(tex1DLayered, cudaTextureType1DLayered, float, (float x, int layer), (x, layer))
MOORING_FETCHES(tex2DLayered, cudaTextureType2DLayered, float2, (float x, float y, int layer), (x, y, layer))
MOORING_FETCHES(texCubemap, cudaTextureTypeCubemap, float4, (float x, float y, float z), (x, y, z))
MOORING_FETCHES(texCubemapLayered, cudaTextureTypeCubemapLayered, float4, (float x, float y, float z, int layer),
                (x, y, z, layer))

#define MOORING_ACCESS(name, shape, parameters, arguments)                                               \
    template <class T>                                                                                   \
    __device__ __forceinline__ T name##read(                                                             \
        mooring_legacy::surface<void, shape> reference, MOORING_LIST parameters,                         \
        cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                           \
        return name##read<T>(reference.object, MOORING_LIST arguments, mode);                            \
    }                                                                                                    \
    template <class T>                                                                                   \
    __device__ __forceinline__ void name##read(                                                          \
        T* value, mooring_legacy::surface<void, shape> reference, MOORING_LIST parameters,               \
        cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                           \
        *value = name##read<T>(reference.object, MOORING_LIST arguments, mode);                          \
    }                                                                                                    \
    template <class T>                                                                                   \
    __device__ __forceinline__ void name##write(                                                         \
        T value, mooring_legacy::surface<void, shape> reference, MOORING_LIST parameters,                \
        cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                           \
        name##write(value, reference.object, MOORING_LIST arguments, mode);                              \
    }

MOORING_ACCESS(surf1D, cudaSurfaceType1D, (int x), (x))
MOORING_ACCESS(surf2D, cudaSurfaceType2D, (int x, int y), (x, y))
MOORING_ACCESS(surf3D, cudaSurfaceType3D, (int x, int y, int z), (x, y, z))
MOORING_ACCESS(surf1DLayered, cudaSurfaceType1DLayered, (int x, int layer), (x, layer))
MOORING_ACCESS(surf2DLayered, cudaSurfaceType2DLayered, (int x, int y, int layer), (x, y, layer))
MOORING_ACCESS(surfCubemap, cudaSurfaceTypeCubemap, (int x, int y, int face), (x, y, face))
MOORING_ACCESS(surfCubemapLayered, cudaSurfaceTypeCubemapLayered, (int x, int y, int face), (x, y, face))

#undef MOORING_ACCESS
#undef MOORING_ELEMENTS
#undef MOORING_FETCH
#undef MOORING_FETCHES
#undef MOORING_LIST
#undef MOORING_NORMALIZED
#undef MOORING_RESULT

#endif
