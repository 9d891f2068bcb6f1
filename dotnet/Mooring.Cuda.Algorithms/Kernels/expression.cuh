// The kernels of Map and Reduce, which are compiled at run time. Before this text come blocks.cuh, the type Result, the
// macros PARAMETERS and ARGUMENTS for the operands, and the functions `element(i, ARGUMENTS)` and `combine(a, b)`.

constexpr int THREADS = 256;
constexpr int ITEMS = 4;

#ifdef REDUCES

template <typename Read>
__device__ __forceinline__ void reduce(u64 length, Result identity, Result* output, Read read) {
    Result total = identity;
    u64 at = u64(blockIdx.x) * THREADS + threadIdx.x, step = u64(gridDim.x) * THREADS;
    for (; at + (ITEMS - 1) * step < length; at += ITEMS * step) {
        Result items[ITEMS];
#pragma unroll
        for (int i = 0; i < ITEMS; i++) items[i] = read(at + i * step);
#pragma unroll
        for (Result item : items) total = combine(total, item);
    }
    for (; at < length; at += step) total = combine(total, read(at));
    total = reduce_block<THREADS>(total, combine);
    if (threadIdx.x == 0) output[blockIdx.x] = total;
}

// With `partials`, this is the second launch, which combines what the blocks of the first have left.
__global__ void __launch_bounds__(THREADS) apply(void* output, u64 length, const void* partials, Result identity, PARAMETERS) {
    if (partials) reduce(length, identity, (Result*)output, [&](u64 at) { return ((const Result*)partials)[at]; });
    else reduce(length, identity, (Result*)output, [&](u64 at) { return element(at, ARGUMENTS); });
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
