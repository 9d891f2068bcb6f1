// The kernels of the row about faults. They are apart from kernels.cu, whose size other rows' times depend on.

// Adds every element of a buffer to sums[0], and every texel of a texture of the same size to sums[1].
extern "C" __global__ void total(unsigned* sums, const unsigned* buffer, cudaTextureObject_t image, int width, int height)
{
    unsigned elements = 0, texels = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < width * height; i += gridDim.x * blockDim.x) {
        elements += buffer[i];
        texels += tex2D<unsigned>(image, i % width + 0.5f, i / width + 0.5f);
    }
    atomicAdd(sums, elements);
    atomicAdd(sums + 1, texels);
}

// Writes 256 GiB past its buffer, where nothing is mapped.
extern "C" __global__ void stray(unsigned* output)
{
    output[1ull << 36] = 1;
}
