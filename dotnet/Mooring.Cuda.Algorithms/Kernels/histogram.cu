// Counts in bins of equal width.
#include "blocks.cuh"

constexpr int THREADS = 512;

// A block's own counts, where they fit.
extern __shared__ u32 block_counts[];

__device__ __forceinline__ void add_count(void* counts, bool are_wide, u32 bin, u32 count) {
    if (are_wide) atomicAdd((u64*)counts + bin, count);
    else atomicAdd((u32*)counts + bin, count);
}

// This defines the bins. It is slow, so it gets only the values that an estimate can't place.
__device__ __noinline__ void count_exactly(double value, double lower, double upper, u32 bins, u32 shared_bins, void* counts, bool are_wide) {
    if (!(value >= lower && value <= upper)) return;
    u32 bin = value == upper ? bins - 1 : min(u32(__dmul_rn(value - lower, bins) / (upper - lower)), bins - 1);
    if (bin < shared_bins) atomicAdd(block_counts + bin, 1);
    else add_count(counts, are_wide, bin, 1);
}

// value * scale + shift is near a bin's number at its middle. It names the bin if it is less than `reach` from that.
struct Estimate {
    float scale, shift, reach;
};

// Adds to `counts`. `shared_bins` is `bins`, or else it is 0 and so is the estimate's reach.
template <typename T>
__global__ void __launch_bounds__(THREADS, 2) histogram(
    const void* input, u64 length, double lower, double upper, Estimate estimate, u32 bins, u32 shared_bins, void* counts, bool are_wide) {
    for (u32 bin = threadIdx.x; bin < shared_bins; bin += THREADS) block_counts[bin] = 0;
    __syncthreads();

    for_each<THREADS>((const T*)input, length, [&](const auto& items, u64 first) {
        // Adding this rounds a float to an integer, which is then in its low bits.
        constexpr float ROUNDER = 3 << 22;
        u32 doubtful = 0;
#pragma unroll
        for (int i = 0; i < sizeof(items) / sizeof(T); i++) {
            float place = fmaf(float(items[i]), estimate.scale, estimate.shift), rounded = place + ROUNDER;
            u32 bin = __float_as_uint(rounded) - __float_as_uint(ROUNDER);
            // An estimate for integers may put `upper` well inside the bin after the last.
            bool is_sure = fabsf(place - (rounded - ROUNDER)) < estimate.reach && !(IS_INTEGER<T> && bin == bins);
            if (is_sure && bin < bins) atomicAdd(block_counts + bin, 1);
            doubtful |= u32(!is_sure) << i;
        }
#pragma unroll 1
        for (; doubtful != 0; doubtful &= doubtful - 1) {
            count_exactly(((const T*)input)[first + __ffs(doubtful) - 1], lower, upper, bins, shared_bins, counts, are_wide);
        }
    });

    __syncthreads();
    for (u32 bin = threadIdx.x; bin < shared_bins; bin += THREADS) {
        if (block_counts[bin] != 0) add_count(counts, are_wide, bin, block_counts[bin]);
    }
}
