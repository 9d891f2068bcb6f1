// Sums across the blocks of one launch, each of which takes one tile of the input.
//
// The tiles' totals are the leaves of a tree in which a node has 32 children. A tile publishes its leaf, and each node whose
// last leaf it is. All that precedes a tile is then the earlier siblings of its leaf and of that leaf's ancestors. Unlike a
// look-back that stops at whichever tile happens to be ready, this adds the same numbers in the same order on every run.
#pragma once

#include "blocks.cuh"

// Numbers the blocks in the order in which they start, so that a block only ever waits for one that is running.
// `tickets` starts at zero. A lone block needs none.
__device__ __forceinline__ u32 take_tile(u64* tickets) {
    __shared__ u32 tile;
    if (gridDim.x == 1) return 0;
    if (threadIdx.x == 0) tile = atomicAdd((u32*)tickets, 1);
    __syncthreads();
    return tile;
}

// Starts as zeros. Each word has 32 bits of the value and its own mark, so no fence is needed.
template <typename T>
struct Node {
    static constexpr int WORDS = sizeof(T) / 4;
    static constexpr u64 PUBLISHED = 1ull << 32;
    union Parts { T value; u32 halves[WORDS]; };
    volatile u64 words[WORDS];

    __device__ void publish(T value) {
        Parts parts = {value};
#pragma unroll
        for (int i = 0; i < WORDS; i++) words[i] = PUBLISHED | parts.halves[i];
    }

    __device__ T await() const {
        Parts parts;
        for (;;) {
            u64 marks = PUBLISHED;
#pragma unroll
            for (int i = 0; i < WORDS; i++) {
                u64 word = words[i];
                marks &= word;
                parts.halves[i] = u32(word);
            }
            if (marks) return parts.value;
        }
    }
};

// The tree has at most tiles + tiles / 31 nodes, and is stored level after level.
template <typename T>
__device__ __forceinline__ Node<T>* level_of(Node<T>* tree, int level) {
#pragma unroll 1
    for (int lower = 0; lower < level; lower++) tree += gridDim.x >> 5 * lower;
    return tree;
}

// The sum of `total` over all earlier warps, of this tile and of those before it. The whole block calls it, and lane 0 has
// each warp's total.
template <int THREADS, typename T>
__device__ __forceinline__ T sum_of_earlier_warps(T total, u32 tile, Node<T>* tree) {
    constexpr int LEVELS = 6;
    static_assert(THREADS / 32 >= LEVELS, "each level takes a warp");
    __shared__ T of_warps[THREADS / 32], of_levels[LEVELS];
    if (lane() == 0) of_warps[warp()] = total;
    __syncthreads();

    T before = 0, of_node = 0;
#pragma unroll
    for (int other = 0; other < THREADS / 32; other++) {
        if (other == warp()) before = of_node;
        of_node += of_warps[other];
    }
    if (gridDim.x == 1) return before;

    if (threadIdx.x == 0) tree[tile].publish(of_node);
    if (int level = warp(); level < LEVELS) {
        bool ends_parent = (tile + 1) % (32u << 5 * level) == 0;
        T siblings = 0;
        // The parent's total takes the lower levels too.
#pragma unroll 1
        for (int at = ends_parent ? 0 : level; at <= level && tile >> 5 * at != 0; at++) {
            u32 node = tile >> 5 * at;
            siblings = reduce_warp(lane() < node % 32 ? level_of(tree, at)[node / 32 * 32 + lane()].await() : T(0), Plus());
            of_node += siblings;
        }
        if (lane() == 0) {
            if (ends_parent) level_of(tree, level + 1)[tile >> 5 * (level + 1)].publish(of_node);
            of_levels[level] = siblings;
        }
    }
    __syncthreads();
#pragma unroll
    for (int level = 0; level < LEVELS; level++) before += of_levels[level];
    return before;
}

// A tile in which a warp has ROWS rows of 32 neighbouring elements, and some elements are chosen.
template <int THREADS, int ROWS>
struct Rows {
    static constexpr int TILE = THREADS * ROWS;
    u32 tile;

    __device__ u64 index(int row) const { return u64(tile) * TILE + (warp() * ROWS * 32 + lane()) + row * 32; }

    // Calls `keep(index, place)` for the rows whose bits are set in `chosen`, where `place` counts the grid's earlier
    // choices. Gives the count up to this warp's end. The whole block calls it.
    template <typename Keep>
    __device__ __forceinline__ u64 compact(u32 chosen, Node<u64>* tree, Keep keep) const {
        u64 place = sum_of_earlier_warps<THREADS, u64>(reduce_warp(__popc(chosen), Plus()), tile, tree);
        if (__any_sync(ALL_LANES, chosen)) {
#pragma unroll 4
            for (int row = 0; row < ROWS; row++) {
                u32 lanes = __ballot_sync(ALL_LANES, chosen >> row & 1);
                if (chosen >> row & 1) keep(index(row), place + __popc(lanes & lower_lanes()));
                place += __popc(lanes);
            }
        }
        return place;
    }
};
