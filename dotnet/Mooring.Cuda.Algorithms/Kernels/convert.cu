// Conversion from any number type to any other, by way of double. The output may be the input, if their sizes are equal.
#include "numbers.cuh"

constexpr int THREADS = 256;
constexpr int ITEMS = 8;

// Rounds to the nearest value, and to even on a tie. An integer saturates, and is 0 for NaN.
template <typename T>
__device__ __forceinline__ T nearest(double value) {
    if constexpr (!IS_INTEGER<T>) {
        return T(value);
    } else {
        constexpr bool IS_SIGNED = T(-1) < T(0);
        constexpr int BITS = 8 * sizeof(T);
        if (value != value) return 0;
        if constexpr (BITS == 64) return IS_SIGNED ? T(__double2ll_rn(value)) : T(__double2ull_rn(value));
        else if constexpr (BITS == 32) return IS_SIGNED ? T(__double2int_rn(value)) : T(__double2uint_rn(value));
        else return max(IS_SIGNED ? -(1 << (BITS - 1)) : 0, min(__double2int_rn(value), (1 << (BITS - IS_SIGNED)) - 1));
    }
}

__global__ void __launch_bounds__(THREADS) convert(
    const void* input, NumberType input_type, void* output, NumberType output_type, u64 length, double scale, double offset) {
    u64 start = u64(blockIdx.x) * THREADS * ITEMS, first = start + threadIdx.x;
    int left = int(min(length - start, u64(THREADS * ITEMS))) - int(threadIdx.x);
    double values[ITEMS];
    with_type(input_type, [&](auto zero) {
        decltype(zero) items[ITEMS];
#pragma unroll
        for (int i = 0; i < ITEMS; i++) items[i] = i * THREADS < left ? ((const decltype(zero)*)input)[first + i * THREADS] : zero;
#pragma unroll
        for (int i = 0; i < ITEMS; i++) values[i] = items[i];
    });

    // Two roundings, as C# makes.
#pragma unroll
    for (double& value : values) value = __dadd_rn(__dmul_rn(value, scale), offset);

    with_type(output_type, [&](auto zero) {
#pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            if (i * THREADS < left) ((decltype(zero)*)output)[first + i * THREADS] = nearest<decltype(zero)>(values[i]);
        }
    });
}

// Between integers of 64 bits, which a double can't hold.
__global__ void __launch_bounds__(THREADS) convert_wide(const u64* input, NumberType input_type, u64* output, NumberType output_type, u64 length) {
    u64 start = u64(blockIdx.x) * THREADS * ITEMS;
    for (u64 at = start + threadIdx.x; at < min(length, start + THREADS * ITEMS); at += THREADS) {
        u64 value = input[at];
        output[at] = input_type == output_type || value >> 63 == 0 ? value : output_type == Int64 ? ~0ull >> 1 : 0;
    }
}
