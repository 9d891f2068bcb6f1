// The kernels of Map and Reduce, which are compiled at run time. Before this text come blocks.cuh, the type Result, the
// macros PARAMETERS and ARGUMENTS for the operands, and the functions `element(i, ARGUMENTS)` and `combine(a, b)`.

constexpr int THREADS = 256;
constexpr int ITEMS = 4;

#ifdef REDUCES

// Only threads that have an element take part, so no identity is needed. Of several blocks, each has an element.
template <typename Read>
__device__ __forceinline__ void reduce(u64 length, Result initial, Result* output, Read read) {
    __shared__ Result totals[THREADS];
    u64 start = u64(blockIdx.x) * THREADS, step = u64(gridDim.x) * THREADS;
    u32 count = min(length - start, u64(THREADS));
    if (threadIdx.x < count) {
        u64 at = start + threadIdx.x;
        Result total = read(at);
        for (at += step; at + (ITEMS - 1) * step < length; at += ITEMS * step) {
            Result items[ITEMS];
#pragma unroll
            for (int i = 0; i < ITEMS; i++) items[i] = read(at + i * step);
#pragma unroll
            for (Result item : items) total = combine(total, item);
        }
        for (; at < length; at += step) total = combine(total, read(at));
        totals[threadIdx.x] = total;
    }
#pragma unroll 1
    for (u32 distance = THREADS / 2; distance > 0; distance /= 2) {
        __syncthreads();
        if (threadIdx.x < distance && threadIdx.x + distance < count) totals[threadIdx.x] = combine(totals[threadIdx.x], totals[threadIdx.x + distance]);
    }
    if (threadIdx.x == 0) output[blockIdx.x] = count == 0 ? initial : gridDim.x == 1 ? combine(initial, totals[0]) : totals[0];
}

// With `partials`, this is the second launch, which combines what the blocks of the first have left.
__global__ void __launch_bounds__(THREADS) apply(void* output, u64 length, const void* partials, Result initial, PARAMETERS) {
    if (partials) reduce(length, initial, (Result*)output, [&](u64 at) { return ((const Result*)partials)[at]; });
    else reduce(length, initial, (Result*)output, [&](u64 at) { return element(at, ARGUMENTS); });
}

#else

// The output may be an operand, so a thread's loads can overlap only if they all come before its stores.
__global__ void __launch_bounds__(THREADS) apply(void* output, u64 length, PARAMETERS) {
    u64 first = u64(blockIdx.x) * THREADS * ITEMS + threadIdx.x;
    if (first + (ITEMS - 1) * THREADS < length) {
        Result items[ITEMS];
#pragma unroll
        for (int i = 0; i < ITEMS; i++) items[i] = element(first + i * THREADS, ARGUMENTS);
#pragma unroll
        for (int i = 0; i < ITEMS; i++) ((Result*)output)[first + i * THREADS] = items[i];
    } else {
        for (u64 at = first; at < length; at += THREADS) ((Result*)output)[at] = element(at, ARGUMENTS);
    }
}

#endif
