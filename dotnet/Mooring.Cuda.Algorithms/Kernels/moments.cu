// The mean and the variance in one pass, with the two launches of reduce.cu.
#include "blocks.cuh"

constexpr int THREADS = 256;

// `squares` is the sum of the squared distances from the mean. It and `count` are scaled by a power of two that keeps the
// whole input's count below 1, so they overflow only if the variance does.
struct Moments {
    double count, mean, squares;
};

// The pairwise update of Chan, Golub and LeVeque.
__device__ __noinline__ Moments merge(Moments a, Moments b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    double count = a.count + b.count, share = b.count / count, gap = b.mean - a.mean;
    double mean = isfinite(gap) ? a.mean + gap * share : a.mean * (1 - share) + b.mean * share;
    return {count, mean, a.squares + b.squares + gap * (a.count * share) * gap};
}

__device__ __forceinline__ void report(Moments moments, double* output) {
    moments = reduce_block<THREADS>(moments, merge);
    if (threadIdx.x == 0) {
        if (gridDim.x == 1) output[0] = moments.mean, output[1] = moments.squares / moments.count;
        else ((Moments*)output)[blockIdx.x] = moments;
    }
}

// `output` gets the mean and the variance, or else Moments from each block.
template <typename T>
__global__ void __launch_bounds__(THREADS) moments(const void* input, u64 length, double* output) {
    // Distances are from the thread's first element, so that a large mean does not swallow a small variance.
    double origin = 0, distances = 0, squares = 0;
    u32 count = 0;
    for_each<THREADS>((const T*)input, length, [&](const auto& items, u64) {
        if (count == 0 && isfinite(double(items[0]))) origin = items[0];
#pragma unroll
        for (T item : items) {
            double distance = double(item) - origin;
            distances += distance;
            squares = fma(distance, distance, squares);
            count++;
        }
    });
    double scale = 1.0 / (2ull << (63 - __clzll(length))), shift = distances / max(count, 1), spread = squares - distances * shift;
    Moments own = {count * scale, origin + shift, spread < 0 ? 0 : spread * scale};

    // Only doubles can overflow those sums. Merging them one by one is slow, but does not. An infinity's `squares` is NaN.
    if constexpr (sizeof(T) == 8 && !IS_INTEGER<T>) {
        if (isinf(squares)) {
            own = {};
            for_each<THREADS>((const T*)input, length, [&](const auto& items, u64) {
#pragma unroll
                for (T item : items) own = merge(own, {scale, item, item - item});
            });
        }
    }
    report(own, output);
}

__global__ void __launch_bounds__(THREADS) finish_moments(const double* partials, int count, double* output) {
    Moments moments = {};
    for (int i = threadIdx.x; i < count; i += THREADS) moments = merge(moments, ((const Moments*)partials)[i]);
    report(moments, output);
}
