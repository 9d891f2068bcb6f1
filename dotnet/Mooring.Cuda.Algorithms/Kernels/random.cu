// Random numbers by Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
// Each counter gives 16 bytes, and so one vector of elements. Every rounding is spelt out, so all devices give the same bits.
#include "blocks.cuh"

constexpr int THREADS = 256;
constexpr int VECTORS = 4;

__device__ __forceinline__ uint4 philox(uint4 counter, u64 seed) {
    u32 low_key = u32(seed), high_key = u32(seed >> 32);
#pragma unroll
    for (int round = 0; round < 10; round++) {
        u64 first = 0xD2511F53ull * counter.x, second = 0xCD9E8D57ull * counter.z;
        counter = {u32(second >> 32) ^ counter.y ^ low_key, u32(second), u32(first >> 32) ^ counter.w ^ high_key, u32(first)};
        low_key += 0x9E3779B9;
        high_key += 0xBB67AE85;
    }
    return counter;
}

// Gives element i the value number `offset + i` of the seed's sequence. `shape` turns a vector of words into elements.
template <typename T, typename Word, typename Shape>
__device__ __forceinline__ void fill(T* output, u64 length, u64 seed, u64 offset, Shape shape) {
    constexpr int LENGTH = Vector<T>::LENGTH;
    constexpr int TILE = VECTORS * THREADS;
    u64 skipped = offset % LENGTH, start = u64(blockIdx.x) * TILE;
    auto values_of = [&](u64 vector) {
        u64 counter = offset / LENGTH + vector;
        union { uint4 block; Vector<Word> words; } both = {philox({u32(counter), u32(counter >> 32), 0, 0}, seed)};
        return shape(both.words);
    };

    // The arithmetic takes about as long as the stores, so a whole tile checks no bounds.
    if (u64(output - skipped) % 16 == 0 && start * LENGTH >= skipped && (start + TILE) * LENGTH <= length + skipped) {
        T* own = output + ((start + threadIdx.x) * LENGTH - skipped);
#pragma unroll
        for (int i = 0; i < VECTORS; i++) store_vector(own + i * THREADS * LENGTH, values_of(start + threadIdx.x + i * THREADS));
        return;
    }
#pragma unroll 1
    for (u64 vector = start + threadIdx.x; vector < start + TILE && vector * LENGTH < length + skipped; vector += THREADS) {
        Vector<T> values = values_of(vector);

        // Before the start, this wraps round to beyond the end.
        u64 first = vector * LENGTH - skipped;
#pragma unroll
        for (int item = 0; item < LENGTH; item++) {
            if (first + item < length) output[first + item] = values.items[item];
        }
    }
}

template <typename Word>
__global__ void __launch_bounds__(THREADS) bits(void* output, u64 length, u64 seed, u64 offset) {
    fill<Word, Word>((Word*)output, length, seed, offset, [](Vector<Word> words) { return words; });
}

template <typename T> struct Real;
template <> struct Real<float> { typedef u32 Word; static constexpr int DIGITS = 24, LOG_TERMS = 5, SINE_TERMS = 5; };
template <> struct Real<double> { typedef u64 Word; static constexpr int DIGITS = 53, LOG_TERMS = 11, SINE_TERMS = 9; };

// The compiler may fuse a plain product with a later sum, on some devices and not on others.
__device__ __forceinline__ float times(float a, float b) { return __fmul_rn(a, b); }
__device__ __forceinline__ double times(double a, double b) { return __dmul_rn(a, b); }

// From 0 up to but not including 1, from the word's highest bits.
template <typename T>
__device__ __forceinline__ T fraction(typename Real<T>::Word word) {
    return times(T(word >> (8 * sizeof(T) - Real<T>::DIGITS)), T(1) / (1ull << Real<T>::DIGITS));
}

// A value that rounds up to `upper` becomes `lower`, which rounding gives only half of its share.
template <typename T>
__global__ void __launch_bounds__(THREADS) uniform(void* output, u64 length, u64 seed, u64 offset, T lower, T upper) {
    fill<T, typename Real<T>::Word>((T*)output, length, seed, offset, [=](auto words) {
        Vector<T> values;
#pragma unroll
        for (int i = 0; i < Vector<T>::LENGTH; i++) {
            T value = fma(fraction<T>(words.items[i]), upper - lower, lower);
            values.items[i] = value < upper ? value : lower;
        }
        return values;
    });
}

// -2 ln((word | 1) / 2^bits), by the series of ln m = 2 atanh((m - 1) / (m + 1)). The maths library's differs between devices.
template <typename T>
__device__ __forceinline__ T squared_radius(typename Real<T>::Word word) {
    typedef typename Real<T>::Word Word;
    constexpr int FRACTION = Real<T>::DIGITS - 1;
    union Both { T value; Word bits; };
    Both number = {T(word | 1)}, least = {T(0.70710678118654752)};
    int exponent = (number.bits - least.bits) >> FRACTION;
    number.bits -= Word(exponent) << FRACTION;

    T ratio = (number.value - 1) / (number.value + 1), square = times(ratio, ratio), series = 0;
#pragma unroll
    for (int term = Real<T>::LOG_TERMS - 1; term >= 0; term--) series = fma(series, square, T(-4.0 / (2 * term + 1)));
    return fma(T(int(8 * sizeof(T)) - exponent), T(1.3862943611198906), times(series, ratio));
}

// The point at word / 2^bits of a turn round a circle, by Taylor's series about the nearest quarter turn.
template <typename T>
__device__ __forceinline__ void on_circle(T radius, typename Real<T>::Word word, T& x, T& y) {
    constexpr int BITS = 8 * sizeof(T);
    decltype(word) eighth = decltype(word)(1) << (BITS - 3);
    int quarters = (word + eighth) >> (BITS - 2);
    T rest = sizeof(T) == 4 ? T(int(word << 2)) : T(i64(word << 2));
    T angle = times(rest, T(3.14159265358979324 / 16) / eighth), square = times(angle, angle), cosine = 1, sine = 1;
#pragma unroll
    for (int n = 2 * Real<T>::SINE_TERMS; n > 0; n -= 2) {
        cosine = fma(times(square, T(-1.0 / (n * (n - 1)))), cosine, T(1));
        sine = fma(times(square, T(-1.0 / (n * (n + 1)))), sine, T(1));
    }
    sine = times(sine, angle);
    radius = quarters & 2 ? -radius : radius;
    x = times(radius, quarters & 1 ? -sine : cosine);
    y = times(radius, quarters & 1 ? cosine : sine);
}

// Box and Muller's transform makes two numbers of each two words.
template <typename T>
__global__ void __launch_bounds__(THREADS) normal(void* output, u64 length, u64 seed, u64 offset, T mean, T deviation) {
    fill<T, typename Real<T>::Word>((T*)output, length, seed, offset, [=](auto words) {
        Vector<T> values;
#pragma unroll
        for (int i = 0; i < Vector<T>::LENGTH; i += 2) {
            on_circle<T>(sqrt(squared_radius<T>(words.items[i])), words.items[i + 1], values.items[i], values.items[i + 1]);
        }
#pragma unroll
        for (T& value : values.items) value = fma(value, deviation, mean);
        return values;
    });
}
