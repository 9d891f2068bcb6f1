// 16-bit floating point, through the toolkit's headers.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

__global__ void half_leaky_axpy(const float* x, float* y)
{
    const int i = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
    const __half2 sum = __hfma2(__float2half2_rn(1.5f), __floats2half2_rn(x[i], x[i + 1]), __floats2half2_rn(y[i], y[i + 1]));
    const __half2 negative = __hlt2(sum, __float2half2_rn(0));
    const __half2 result = __hmul2(sum, __hfma2(negative, __float2half2_rn(-0.75f), __float2half2_rn(1)));
    y[i] = __low2float(result);
    y[i + 1] = __high2float(result);
}

__global__ void half_sigmoid(float* values)
{
    const __half one = __int2half_rn(1);
    values[threadIdx.x] = __hdiv(one, one + hexp(-__float2half(values[threadIdx.x])));
}

__global__ void half_count(const int* keys, float* counts)
{
    __shared__ __half bins[8];
    if (threadIdx.x < 8) bins[threadIdx.x] = __float2half(0);
    __syncthreads();
    atomicAdd(&bins[keys[threadIdx.x]], __float2half(0.5f));
    __syncthreads();
    if (threadIdx.x < 8) counts[threadIdx.x] = bins[threadIdx.x];
}

__global__ void bfloat_product(const float* x, float* y)
{
    y[threadIdx.x] = __float2bfloat16(x[threadIdx.x]) * __float2bfloat16(y[threadIdx.x]);
}
