// The kernels of the loops that set constants, bind textures and launch. Each adds what it is given to 16 sums.

struct Settings { int values[16]; };

__constant__ Settings settings;
__constant__ int c0, c1, c2, c3, c4, c5, c6, c7;

__device__ int eight() { return c0 + c1 + c2 + c3 + c4 + c5 + c6 + c7; }

extern "C" __global__ void add_index(int* sums) { sums[threadIdx.x] += threadIdx.x; }
extern "C" __global__ void add_word(int* sums) { sums[threadIdx.x] += c0; }
extern "C" __global__ void add_settings(int* sums) { sums[threadIdx.x] += settings.values[threadIdx.x]; }
extern "C" __global__ void add_eight(int* sums) { sums[threadIdx.x] += eight(); }
extern "C" __global__ void add_struct(int* sums, Settings given) { sums[threadIdx.x] += given.values[threadIdx.x]; }
extern "C" __global__ void add_texel(int* sums, cudaTextureObject_t image) { sums[threadIdx.x] += tex2D<int>(image, threadIdx.x, 0); }

extern "C" __global__ void brighten(int* output, const int* input, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) output[i] = input[i] + c0;
}

// Adds c0 once the time has passed.
extern "C" __global__ void add_word_late(int* sums, unsigned long long nanoseconds)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < nanoseconds);
    *sums += c0;
}

// Plain CUDA no longer has texture references.
#ifdef REFERENCES
texture<int, 2> first, second;

extern "C" __global__ void add_first(int* sums) { sums[threadIdx.x] += tex2D(first, threadIdx.x, 0); }

extern "C" __global__ void add_all(int* sums)
{
    sums[threadIdx.x] += eight() + tex2D(first, threadIdx.x, 0) + tex2D(second, threadIdx.x, 0);
}
#endif
