// What a warp or a block does together.
#pragma once

#include "numbers.cuh"

constexpr u32 ALL_LANES = 0xFFFFFFFF;

__device__ __forceinline__ u32 lane() { return threadIdx.x % 32; }
__device__ __forceinline__ u32 warp() { return threadIdx.x / 32; }
__device__ __forceinline__ u32 lower_lanes() { return (1u << lane()) - 1; }

// The widest access that a thread can make.
template <typename T>
struct alignas(16) Vector {
    static constexpr int LENGTH = 16 / sizeof(T);
    T items[LENGTH];
};

template <typename T>
__device__ __forceinline__ Vector<T> load_vector(const T* address) {
    union { uint4 words; Vector<T> vector; } both = {*(const uint4*)address};
    return both.vector;
}

template <typename T>
__device__ __forceinline__ void store_vector(T* address, const Vector<T>& vector) {
    union { Vector<T> vector; uint4 words; } both = {vector};
    *(uint4*)address = both.words;
}

// Calls `visit(items, index)` on arrays of neighbouring elements, so that the grid covers the input once. An array has one
// element or a vector's worth, and `index` is that of its first. Each thread gets rising indices.
template <int THREADS, typename T, typename Visit>
__device__ __forceinline__ void for_each(const T* input, u64 length, Visit visit) {
    constexpr int LENGTH = Vector<T>::LENGTH, IN_FLIGHT = 4, TILE = THREADS * IN_FLIGHT * LENGTH;
    u64 thread = u64(blockIdx.x) * THREADS + threadIdx.x, threads = u64(gridDim.x) * THREADS;
    u64 head = min(length, (0 - (u64)input) % 16 / sizeof(T));
    u64 tiles_end = length - (length - head) % TILE, vectors_end = length - (length - head) % LENGTH;
    auto visit_one = [&](u64 index) {
        const T one[1] = {input[index]};
        visit(one, index);
    };

    if (thread < head) visit_one(thread);
#pragma unroll 1
    for (u64 at = head + u64(blockIdx.x) * TILE + threadIdx.x * LENGTH; at < tiles_end; at += u64(gridDim.x) * TILE) {
        Vector<T> vectors[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) vectors[i] = load_vector(input + at + i * THREADS * LENGTH);
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) visit(vectors[i].items, at + i * THREADS * LENGTH);
    }
#pragma unroll 1
    for (u64 at = tiles_end + thread * LENGTH; at < vectors_end; at += threads * LENGTH) visit(load_vector(input + at).items, at);
    if (vectors_end + thread < length) visit_one(vectors_end + thread);
}

// The value of the lane that is `distance` higher.
template <typename T>
__device__ __forceinline__ T shuffle_down(T value, int distance) {
    constexpr int WORDS = (sizeof(T) + 3) / 4;
    u32 words[WORDS] = {};
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int i = 0; i < WORDS; i++) words[i] = __shfl_down_sync(ALL_LANES, words[i], distance);
    memcpy(&value, words, sizeof(T));
    return value;
}

// Combines the values of the first `lanes` lanes, a power of two, always in the same order. Lane 0 gets the result.
template <typename T, typename Combine>
__device__ __forceinline__ T reduce_warp(T value, Combine combine, int lanes = 32) {
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2) value = combine(value, shuffle_down(value, distance));
    return value;
}

// The same for a block, whose thread 0 gets the result.
template <int THREADS, typename T, typename Combine>
__device__ __forceinline__ T reduce_block(T value, Combine combine) {
    __shared__ T of_warps[THREADS / 32];
    value = reduce_warp(value, combine);
    if (lane() == 0) of_warps[warp()] = value;
    __syncthreads();
    return warp() == 0 ? reduce_warp(of_warps[lane() % (THREADS / 32)], combine, THREADS / 32) : value;
}

struct Plus {
    template <typename T>
    __device__ T operator()(T a, T b) const { return a + b; }
};

// The sum of this lane's value and those of the lower lanes.
template <typename T>
__device__ __forceinline__ T scan_warp(T value) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        T lower = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane() >= distance) value += lower;
    }
    return value;
}

// The sum of the lower threads' integers, for the first 256 threads. The whole block calls it.
template <typename T>
__device__ __forceinline__ T sum_of_lower_threads(T value) {
    __shared__ T of_warps[8];
    T through = scan_warp(value), before = through - value;
    if (lane() == 31 && warp() < 8) of_warps[warp()] = through;
    __syncthreads();
#pragma unroll
    for (int lower = 0; lower < 7; lower++) before += lower < warp() ? of_warps[lower] : 0;
    return before;
}
