// An ordinary library on the CUDA runtime, which knows nothing of Mooring. Exports return a cudaError_t.

#include <cuda_runtime.h>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport) int
#else
#define EXPORT extern "C" int
#endif

__constant__ int coefficients[3];

__global__ void evaluate(int* output, const int* input, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) output[i] = (coefficients[2] * input[i] + coefficients[1]) * input[i] + coefficients[0];
}

EXPORT polynomial_set(const int* values)
{
    cudaError_t error = cudaMemcpyToSymbol(coefficients, values, sizeof coefficients);
    return error != cudaSuccess ? error : cudaStreamSynchronize(0);
}

EXPORT polynomial_evaluate(int* output, const int* input, int count, cudaStream_t stream)
{
    evaluate<<<(count + 255) / 256, 256, 0, stream>>>(output, input, count);
    return cudaGetLastError();
}

// Memory of the library's own, which it allocates once.
EXPORT polynomial_scratch(int count, int** address)
{
    static int* scratch;
    cudaError_t error = scratch ? cudaSuccess : cudaMalloc(&scratch, count * sizeof *scratch);
    *address = scratch;
    return error;
}
