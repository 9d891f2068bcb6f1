// The first k elements in sorted order, without sorting the rest. Each launch of `narrow` finds one more byte of the k-th key,
// from the highest down. Then `take` copies what precedes that key, and the first of the elements that equal it.
#include "order.cuh"
#include "tiles.cuh"

constexpr int DIGITS = 256;
constexpr int THREADS = DIGITS;
constexpr int ROWS = 16;
constexpr int FEW = 512;

// The k-th key starts with the bytes of `prefix`, and is number `rank`, from 1, among the keys that do.
struct Bound {
    u64 prefix, rank;
};

// Starts as zeros. Two trees of tiles.cuh follow it.
struct State {
    u64 tickets;
    Bound bounds[8];
    u64 counts[8][DIGITS];
};

// The bound after this many passes. The whole block calls it.
__device__ __forceinline__ Bound bound_after(int passes, u64 k, const State* state) {
    __shared__ Bound found;
    if (passes == 0) return {0, k};
    Bound last = state->bounds[passes - 1];
    u64 count = state->counts[passes - 1][threadIdx.x], before = sum_of_lower_threads(count);
    // If the input has changed between passes, the counts may fall short of the rank. The last digit then takes it.
    if (before < last.rank && (last.rank <= before + count || threadIdx.x == DIGITS - 1)) found = {last.prefix << 8 | threadIdx.x, last.rank - before};
    __syncthreads();
    return found;
}

template <typename Key>
__global__ void __launch_bounds__(THREADS) narrow(const void* input, u64 length, NumberType type, bool descending, u64 k, int pass, u64* words) {
    __shared__ u32 counts[DIGITS];
    State* state = (State*)words;
    Bound bound = bound_after(pass, k, state);
    if (blockIdx.x == 0 && threadIdx.x == 0) state->bounds[pass] = bound;
    counts[threadIdx.x] = 0;
    __syncthreads();

    Order<Key> order(type, descending);
    for_each<THREADS>((const Key*)input, length, [&](const auto& items, u64) {
#pragma unroll
        for (Key item : items) {
            Key digit = Key(order.for_sorting(item) >> 8 * (sizeof(Key) - 1 - pass)) ^ Key(bound.prefix << 8);
            if (digit < DIGITS) atomicAdd(&counts[digit], 1);
        }
    });
    __syncthreads();
    if (counts[threadIdx.x] != 0) atomicAdd(&state->counts[pass][threadIdx.x], counts[threadIdx.x]);
}

// Equal keys keep their order, so a stable sort of the output finishes the job.
template <typename Key>
__global__ void __launch_bounds__(THREADS) take(
    const void* input, u64 length, NumberType type, bool descending, u64 k, void* output, void* indices, int index_bytes, u64* words) {
    State* state = (State*)words;
    Rows<THREADS, ROWS> rows = {take_tile(&state->tickets)};
    Key items[ROWS];
#pragma unroll
    for (int row = 0; row < ROWS; row++) items[row] = rows.index(row) < length ? ((const Key*)input)[rows.index(row)] : 0;

    Bound bound = bound_after(sizeof(Key), k, state);
    Order<Key> order(type, descending);
    u32 earlier = 0, equal = 0;
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        Key key = order.for_sorting(items[row]);
        earlier |= u32(rows.index(row) < length && key < Key(bound.prefix)) << row;
        equal |= u32(rows.index(row) < length && key == Key(bound.prefix)) << row;
    }

#pragma unroll 1
    for (int kind = 0; kind < 2; kind++) {
        Node<u64>* tree = (Node<u64>*)(state + 1) + kind * (gridDim.x + gridDim.x / 31);
        rows.compact(kind == 0 ? earlier : equal, tree, [&](u64 index, u64 place) {
            place += kind == 0 ? 0 : k - bound.rank;
            if (place >= k) return;
            ((Key*)output)[place] = ((const Key*)input)[index];
            if (index_bytes == 8) ((u64*)indices)[place] = index;
            else ((u32*)indices)[place] = index;
        });
        __syncthreads();
    }
}

// Sorts up to FEW keys in place, with one block. Each thread counts the keys that precede its own.
template <typename Key>
__global__ void __launch_bounds__(FEW) sort_few(void* keys, void* values, Cargo cargo, int length, NumberType type, bool descending) {
    __shared__ Key all[FEW];
    int own = threadIdx.x, place = 0;
    bool has_key = own < length;
    Key bits = has_key ? ((Key*)keys)[own] : 0, key = Order<Key>(type, descending).for_sorting(bits);
    all[own] = key;
    __syncthreads();
#pragma unroll 4
    for (int other = 0; other < length; other++) place += other < own ? all[other] <= key : all[other] < key;
    if (has_key) ((Key*)keys)[place] = bits;

    with_word(cargo.word_bytes, [&](auto word) {
#pragma unroll 1
        for (int i = 0; i < cargo.words; i++) {
            if (has_key) word = ((decltype(word)*)values)[u64(own) * cargo.words + i];
            __syncthreads();
            if (has_key) ((decltype(word)*)values)[u64(place) * cargo.words + i] = word;
        }
    });
}
