// A stable radix sort from the lowest byte up, by the method of Adinets and Merrill, "Onesweep" (2022). One launch counts
// every digit, and then each pass reads and writes the keys once.
#include "order.cuh"
#include "tiles.cuh"

constexpr int DIGITS = 256;
constexpr int COUNT_THREADS = 512;
constexpr int THREADS = 384;

// A thread's rows: as many as fit in 48 KiB of shared memory, at 4 bytes each or at 8.
constexpr int NARROW_ROWS = 20;
constexpr int WIDE_ROWS = 11;

// How many blocks to leave registers for. Turing runs at most 1,024 threads on a multiprocessor.
constexpr int KEY_BLOCKS = __CUDA_ARCH__ >= 800 ? 3 : 2;

// Starts as zeros. DIGITS words for each tile follow it.
struct State {
    u64 tickets[8];
    u64 counts[8][DIGITS];
};

template <typename Key>
__global__ void __launch_bounds__(COUNT_THREADS) count_digits(const void* keys, u64 length, NumberType type, bool descending, u64* state) {
    __shared__ u32 counts[sizeof(Key) * DIGITS];
    for (int i = threadIdx.x; i < sizeof(Key) * DIGITS; i += COUNT_THREADS) counts[i] = 0;
    __syncthreads();

    Order<Key> order(type, descending);
    for_each<COUNT_THREADS>((const Key*)keys, length, [&](const auto& items, u64) {
#pragma unroll
        for (Key item : items) {
            Key key = order.for_sorting(item);
#pragma unroll
            for (int pass = 0; pass < sizeof(Key); pass++) atomicAdd(&counts[pass * DIGITS + u8(key >> 8 * pass)], 1);
        }
    });

    __syncthreads();
    for (int i = threadIdx.x; i < sizeof(Key) * DIGITS; i += COUNT_THREADS) {
        if (counts[i] != 0) atomicAdd(&((State*)state)->counts[i / DIGITS][i % DIGITS], counts[i]);
    }
}

// In one instruction, where the compiler would take two.
__device__ __forceinline__ u32 all_of(u32 a, u32 b, u32 c) {
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
}

// The lanes that have this lane's digit, from a vote on each bit.
__device__ __forceinline__ u32 lanes_with(u32 digit) {
    u32 alike[8];
#pragma unroll
    for (int bit = 0; bit < 8; bit++) {
        asm volatile("{\n.reg .pred is_set;\n"
            "setp.ne.u32 is_set, %1, 0;\n"
            "vote.sync.ballot.b32 %0, is_set, 0xFFFFFFFF;\n"
            "@!is_set not.b32 %0, %0;\n}"
            : "=r"(alike[bit]) : "r"(digit & 1 << bit));
    }
    return all_of(all_of(alike[0], alike[1], alike[2]), all_of(alike[3], alike[4], alike[5]), alike[6] & alike[7]);
}

// What a tile tells later ones about a digit: first its own count, and then where its keys with that digit end in the output.
// The top byte says which, and rises from pass to pass, so that the words need zeroing only once.
struct Chain {
    static constexpr u64 STEP = 1ull << 56;
    volatile u64* own;
    u64 counted;

    __device__ Chain(u64* state, u32 tile, int pass)
        : own((u64*)((State*)state + 1) + u64(tile) * DIGITS + threadIdx.x), counted((2 * pass + 1) * STEP) {}

    __device__ void publish_count(u32 count) { *own = counted + count; }
    __device__ void publish_end(u64 end) { *own = counted + STEP + end; }

    // Where the tile before this one ends. The first tile never publishes a mere count.
    __device__ u64 look_back(u32 tile) const {
        constexpr int AT_ONCE = 2;
        u64 sum = 0;
        for (u32 back = 1;;) {
            u64 words[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) words[i] = *(own - u64(min(back + i, tile)) * DIGITS);
#pragma unroll
            for (u64 word : words) {
                if (word < counted) break;
                sum += word % STEP;
                if (word >= counted + STEP) return sum;
                back++;
            }
        }
    }
};

template <int BYTES> struct Unsigned { typedef u32 Type; };
template <> struct Unsigned<8> { typedef u64 Type; };

// One pass. A warp takes rows of 32 keys. The block puts its tile in order in shared memory, so that it writes runs.
// The values' words have at most WORD_BYTES, which is 0 if there are no values.
template <typename Key, int WORD_BYTES>
__global__ void __launch_bounds__(THREADS, WORD_BYTES > 0 || sizeof(Key) == 8 ? 2 : KEY_BLOCKS) sweep(
    const void* __restrict__ keys, void* __restrict__ sorted_keys, const void* __restrict__ values, void* __restrict__ sorted_values,
    Cargo cargo, u64 length, NumberType type, bool descending, int pass, u64* state) {
    constexpr bool IS_WIDE = WORD_BYTES == 8 || sizeof(Key) == 8;
    constexpr int WARPS = THREADS / 32, ROWS = IS_WIDE ? WIDE_ROWS : NARROW_ROWS, TILE = THREADS * ROWS;
    // For each warp and digit: first a count, and then the next place in the tile.
    __shared__ u32 places[WARPS][DIGITS];
    // Added to a key's place in the tile, this gives its place in the output.
    __shared__ u64 shifts[DIGITS];
    __shared__ u64 stage[TILE * (WORD_BYTES > sizeof(Key) ? WORD_BYTES : sizeof(Key)) / 8];

#pragma unroll
    for (int digit = 0; digit < DIGITS; digit += 32) places[warp()][digit + lane()] = 0;
    __syncwarp();
    u32 tile = take_tile(((State*)state)->tickets + pass);
    u64 start = u64(tile) * TILE;
    int count = min(u64(TILE), length - start), first = warp() * ROWS * 32 + lane();
    Order<Key> order(type, descending);
    auto digit_of = [&](Key key) { return u32(order.for_sorting(key) >> 8 * pass) % DIGITS; };

    // Rows past the end get the highest digit, and so the tile's last places. Digits and places are packed, to save registers.
    Key own[ROWS];
    u32 digits[(ROWS + 3) / 4] = {};
    const Key* from = (const Key*)keys + start + first;
    if (count == TILE) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) own[row] = from[row * 32];
    } else {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            own[row] = row * 32 < count - first ? from[row * 32] : 0;
            if (row * 32 >= count - first) digits[row / 4] |= (DIGITS - 1u) << row % 4 * 8;
        }
    }
    auto digit_at = [&](int row) { return __byte_perm(digits[row / 4], 0, 0x4440 + row % 4); };
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        digits[row / 4] |= digit_of(own[row]) << row % 4 * 8;
        atomicAdd(&places[warp()][digit_at(row)], 1);
    }
    __syncthreads();

    // Each of the first threads looks after one digit.
    bool has_digit = threadIdx.x < DIGITS;
    Chain chain(state, tile, pass);
    u32 of_digit = 0;
    if (has_digit) {
#pragma unroll
        for (int other = 0; other < WARPS; other++) of_digit += places[other][threadIdx.x];
        if (tile != 0) chain.publish_count(of_digit);
    }
    u32 in_tile = sum_of_lower_threads(of_digit);
    u64 in_output = tile == 0 ? sum_of_lower_threads(has_digit ? ((State*)state)->counts[pass][threadIdx.x] : 0) : 0;
    if (has_digit) {
        u32 next = in_tile;
#pragma unroll
        for (int other = 0; other < WARPS; other++) {
            u32 of_warp = places[other][threadIdx.x];
            places[other][threadIdx.x] = next;
            next += of_warp;
        }
    }
    __syncthreads();

    u32 own_places[(ROWS + 1) / 2] = {};
    auto place_at = [&](int row) { return __byte_perm(own_places[row / 2], 0, row % 2 == 0 ? 0x4410 : 0x4432); };
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        u32 digit = digit_at(row), lanes = lanes_with(digit);
        u32 place = places[warp()][digit] + __popc(lanes & lower_lanes());
        __syncwarp();
        if (lanes >> lane() == 1) places[warp()][digit] = place + 1;
        __syncwarp();
        ((Key*)stage)[place] = own[row];
        own_places[row / 2] |= place << row % 2 * 16;
    }

    // This comes as late as it can, so that the earlier tiles have had time.
    if (has_digit) {
        if (tile != 0) in_output = chain.look_back(tile);
        chain.publish_end(in_output + of_digit);
        // If the keys have changed since count_digits read them, a run could pass the output's end. It then moves back.
        shifts[threadIdx.x] = min(in_output, length - min(of_digit, count - in_tile)) - in_tile;
    }
    __syncthreads();

    // Calls `moved(row, digit)` for the key at each of this thread's places in the tile.
    auto write_keys = [&](int count, auto moved) {
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            Key key = ((Key*)stage)[row * THREADS + threadIdx.x];
            u32 digit = digit_of(key);
            moved(row, digit);
            if (count == TILE || row * THREADS + threadIdx.x < count) ((Key*)sorted_keys + threadIdx.x + shifts[digit])[row * THREADS] = key;
        }
    };

    // The values take the keys' way through shared memory. The common case has no branches, and stays in registers.
    if (count == TILE && (WORD_BYTES == 0 || (cargo.word_bytes == WORD_BYTES && cargo.words == 1))) {
        write_keys(TILE, [&](int row, u32 digit) { digits[row / 4] = __byte_perm(digits[row / 4], digit, 0x3210 + ((4 - row % 4) << row % 4 * 4)); });
        if constexpr (WORD_BYTES > 0) {
            typedef typename Unsigned<WORD_BYTES>::Type Word;
            Word carried[ROWS];
#pragma unroll
            for (int row = 0; row < ROWS; row++) carried[row] = ((const Word*)values + start + first)[row * 32];
            __syncthreads();
#pragma unroll
            for (int row = 0; row < ROWS; row++) ((Word*)stage)[place_at(row)] = carried[row];
            __syncthreads();
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                ((Word*)sorted_values + threadIdx.x + shifts[digit_at(row)])[row * THREADS] = ((Word*)stage)[row * THREADS + threadIdx.x];
            }
        }
        return;
    }

    struct { u16 place, digit; } rows[ROWS];
    write_keys(count, [&](int row, u32 digit) { rows[row] = {u16(place_at(row)), u16(digit)}; });
    with_word(cargo.word_bytes, [&](auto zero) {
        typedef decltype(zero) Word;
#pragma unroll 1
        for (int word = 0; sizeof(Word) <= WORD_BYTES && word < cargo.words; word++) {
            __syncthreads();
#pragma unroll 4
            for (int row = 0; row < ROWS; row++) {
                // Rows past the end repeat the last value, which goes nowhere.
                ((Word*)stage)[rows[row].place] = ((const Word*)values)[(start + min(first + row * 32, count - 1)) * cargo.words + word];
            }
            __syncthreads();
#pragma unroll 1
            for (int row = 0, place = threadIdx.x; place < count; row++, place += THREADS) {
                ((Word*)sorted_values)[(shifts[rows[row].digit] + place) * cargo.words + word] = ((Word*)stage)[place];
            }
        }
    });
}
