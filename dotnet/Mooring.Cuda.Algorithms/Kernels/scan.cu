// Running sums and selection, each in one pass over the input. `state` is zeros: a ticket, and then the tree of tiles.cuh.
#include "tiles.cuh"

constexpr int THREADS = 256;
constexpr int SCAN_ROWS = 8;
constexpr int SCAN_BLOCKS = 4;
constexpr int SELECT_ROWS = 32;

// A warp takes SCAN_ROWS rows of 32 vectors. The output may be the input.
template <typename T>
__global__ void __launch_bounds__(THREADS, SCAN_BLOCKS) scan(const void* input, void* output, u64 length, bool inclusive, u64* state) {
    constexpr int LENGTH = Vector<T>::LENGTH, ROW = 32 * LENGTH, TILE = THREADS * SCAN_ROWS * LENGTH;
    // Blocks start nearly in order, so this fetches the block's own tile, or a neighbour's, while its ticket is on the way.
    u64 likely = u64(blockIdx.x) * TILE + threadIdx.x * (TILE / THREADS);
    if (likely < length) asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global((const T*)input + likely)));
    u32 tile = take_tile(state);
    int first = warp() * SCAN_ROWS * ROW + lane() * LENGTH, count = min(u64(TILE), length - u64(tile) * TILE);
    const T* from = (const T*)input + u64(tile) * TILE + first;
    T* to = (T*)output + u64(tile) * TILE + first;

    Vector<T> rows[SCAN_ROWS];
    if (count == TILE && (u64)input % 16 == 0) {
#pragma unroll
        for (int row = 0; row < SCAN_ROWS; row++) rows[row] = load_vector(from + row * ROW);
    } else {
#pragma unroll
        for (int i = 0; i < SCAN_ROWS * LENGTH; i++) {
            int at = i / LENGTH * ROW + i % LENGTH;
            rows[i / LENGTH].items[i % LENGTH] = at < count - first ? from[at] : T(0);
        }
    }

    T of_warp = 0;
#pragma unroll
    for (Vector<T>& row : rows) {
        T of_vector = 0;
#pragma unroll
        for (T& item : row.items) {
            T next = of_vector + item;
            item = inclusive ? next : of_vector;
            of_vector = next;
        }
        T through = scan_warp(of_vector), lower = __shfl_up_sync(ALL_LANES, through, 1);
        T before = lane() == 0 ? of_warp : of_warp + lower;
#pragma unroll
        for (T& item : row.items) item += before;
        of_warp += __shfl_sync(ALL_LANES, through, 31);
    }

    T before = sum_of_earlier_warps<THREADS>(of_warp, tile, (Node<T>*)(state + 1));
#pragma unroll
    for (int i = 0; i < SCAN_ROWS * LENGTH; i++) rows[i / LENGTH].items[i % LENGTH] += before;

    if (count == TILE && (u64)output % 16 == 0) {
#pragma unroll
        for (int row = 0; row < SCAN_ROWS; row++) store_vector(to + row * ROW, rows[row]);
    } else {
#pragma unroll
        for (int i = 0; i < SCAN_ROWS * LENGTH; i++) {
            int at = i / LENGTH * ROW + i % LENGTH;
            if (at < count - first) to[at] = rows[i / LENGTH].items[i % LENGTH];
        }
    }
}

// Copies the flagged elements that `room` has places for, and counts them all.
__global__ void __launch_bounds__(THREADS) select_flagged(
    const void* __restrict__ input, Cargo cargo, const void* __restrict__ flags, int flag_bytes, u64 length,
    void* __restrict__ output, u64 room, u64* count, u64* state) {
    Rows<THREADS, SELECT_ROWS> rows = {take_tile(state)};
    u32 chosen = 0;
    if (length > 0) {
        with_word(flag_bytes, [&](auto flag) {
#pragma unroll 16
            for (int row = 0; row < SELECT_ROWS; row++) {
                // A load with no condition lets the rows' loads overlap.
                flag = ((const decltype(flag)*)flags)[min(rows.index(row), length - 1)];
                chosen |= u32(flag != 0 && rows.index(row) < length) << row;
            }
        });
    }

    u64 through = rows.compact(chosen, (Node<u64>*)(state + 1), [&](u64 index, u64 place) {
        if (place >= room) return;
        with_word(cargo.word_bytes, [&](auto word) {
            typedef decltype(word) Word;
#pragma unroll 1
            for (int i = 0; i < cargo.words; i++) ((Word*)output)[place * cargo.words + i] = ((const Word*)input)[index * cargo.words + i];
        });
    });
    if (rows.tile == gridDim.x - 1 && threadIdx.x == THREADS - 1) *count = through;
}
