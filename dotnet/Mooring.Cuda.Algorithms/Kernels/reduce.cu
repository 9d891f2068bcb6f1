// Sums and extremes. Each block leaves a partial result, and one block of a second launch combines those in a fixed order.
// A lone block writes the result itself.
#include "blocks.cuh"
#include "order.cuh"

constexpr int THREADS = 256;

template <bool INTEGER> struct Total { typedef u64 Type; };
template <> struct Total<false> { typedef double Type; };

// Adds neighbours in the narrowest type that suits them. Most GPUs are slow at doubles.
template <typename T, int N>
__device__ __forceinline__ auto add_up(const T (&items)[N]) {
    auto first = +items[0];
    auto sum = [&] { if constexpr (IS_INTEGER<T> && sizeof(T) == 4) return i64(first); else return first; }();
#pragma unroll
    for (int i = 1; i < N; i++) sum += items[i];
    return sum;
}

// Block b writes output[b]. The second launch is this kernel too, for u64 or double.
template <typename T>
__global__ void __launch_bounds__(THREADS) sum(const void* input, u64 length, void* output, NumberType output_type) {
    typename Total<IS_INTEGER<T>>::Type total = 0;
    for_each<THREADS>((const T*)input, length, [&](const auto& items, u64) { total += add_up(items); });
    total = reduce_block<THREADS>(total, Plus());
    if (threadIdx.x == 0) {
        with_type(output_type, [&](auto zero) {
            typedef decltype(zero) Output;
            if constexpr (IS_INTEGER<Output> == IS_INTEGER<T>) ((Output*)output)[blockIdx.x] = Output(total);
        });
    }
}

struct Extreme {
    u64 key, index;
};

__device__ __forceinline__ Extreme earlier_of(Extreme a, Extreme b) {
    return b.key < a.key || (b.key == a.key && b.index < a.index) ? b : a;
}

__device__ __forceinline__ void report(u64 index, const void* input, int bytes, void* output, bool wants_index) {
    if (wants_index) *(u64*)output = index;
    else with_word(bytes, [&](auto word) { *(decltype(word)*)output = ((const decltype(word)*)input)[index]; });
}

// Finds the first element with the lowest key. `output` gets it or its index, or else an Extreme from each block.
template <typename Key>
__global__ void __launch_bounds__(THREADS) extreme(const void* input, u64 length, NumberType type, bool greatest, void* output, bool wants_index) {
    Order<Key> order(type, greatest);
    // If no key is lower than this, all are equal, and index 0 is right.
    Key lowest = Order<Key>::ONES;
    u64 index = 0;
    for_each<THREADS>((const Key*)input, length, [&](const auto& items, u64 first) {
        int found = -1;
#pragma unroll
        for (int i = 0; i < sizeof(items) / sizeof(Key); i++) {
            Key key = order.for_extremes(items[i]);
            if (key < lowest) lowest = key, found = i;
        }
        if (found >= 0) index = first + found;
    });
    Extreme best = reduce_block<THREADS>(Extreme{lowest, index}, earlier_of);
    if (threadIdx.x == 0) {
        if (gridDim.x == 1) report(best.index, input, sizeof(Key), output, wants_index);
        else ((Extreme*)output)[blockIdx.x] = best;
    }
}

__global__ void __launch_bounds__(THREADS) finish_extreme(const void* partials, int count, const void* input, int bytes, void* output, bool wants_index) {
    Extreme best = {~0ull, 0};
    for (int i = threadIdx.x; i < count; i += THREADS) best = earlier_of(best, ((const Extreme*)partials)[i]);
    best = reduce_block<THREADS>(best, earlier_of);
    if (threadIdx.x == 0) report(best.index, input, bytes, output, wants_index);
}
