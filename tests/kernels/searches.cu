// Sorting, searching, graphs, strings and number theory.

__device__ void order(int& low, int& high)
{
    const int least = min(low, high);
    high = max(low, high);
    low = least;
}

// Each block sorts as many values as it has threads.
__global__ void bitonic_sort(int* values)
{
    extern __shared__ int keys[];
    const unsigned t = threadIdx.x;
    keys[t] = values[blockIdx.x * blockDim.x + t];
    for (unsigned run = 2; run <= blockDim.x; run *= 2)
        for (unsigned gap = run / 2; gap > 0; gap /= 2) {
            __syncthreads();
            if (t & gap) continue;
            if (t & run) order(keys[t + gap], keys[t]);
            else order(keys[t], keys[t + gap]);
        }
    __syncthreads();
    values[blockIdx.x * blockDim.x + t] = keys[t];
}

// One warp sorts 64 values, until a round changes nothing.
__global__ void odd_even_sort(int* values)
{
    bool changed;
    do {
        changed = false;
        for (int i = 2 * threadIdx.x; i < 2 * threadIdx.x + 2; i++) {
            if (i < 63 && values[i] > values[i + 1]) {
                order(values[i], values[i + 1]);
                changed = true;
            }
            __syncwarp();
        }
    } while (__any_sync(0xffffffff, changed));
}

// One block of 256 threads, one bit at a time.
__global__ void radix_sort(unsigned* values)
{
    __shared__ unsigned ballots[8];
    for (int bit = 0; bit < 32; bit++) {
        const unsigned value = values[threadIdx.x], set = value >> bit & 1, ballot = __ballot_sync(0xffffffff, set);
        if (threadIdx.x % 32 == 0) ballots[threadIdx.x / 32] = ballot;
        const int clear = __syncthreads_count(!set);
        int earlier = __popc(ballot << 1 << (31 - threadIdx.x % 32));
        for (int warp = 0; warp < threadIdx.x / 32; warp++) earlier += __popc(ballots[warp]);
        values[set ? clear + earlier : threadIdx.x - earlier] = value;
        __syncthreads();
    }
}

__device__ __noinline__ int rank_in(const int* sorted, int count, int value, bool after_equals)
{
    int low = 0;
    while (low < count) {
        const int middle = (low + count) / 2;
        if (sorted[middle] < value || (after_equals && sorted[middle] == value)) low = middle + 1;
        else count = middle;
    }
    return low;
}

__global__ void merge(const int* a, int a_count, const int* b, int b_count, int* merged)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < a_count) merged[i + rank_in(b, b_count, a[i], false)] = a[i];
    if (i < b_count) merged[i + rank_in(a, a_count, b[i], true)] = b[i];
}

// An open-addressed set of keys that are not 0.
__global__ void insert_keys(const unsigned* keys, unsigned* table, unsigned slots)
{
    const unsigned key = keys[blockIdx.x * blockDim.x + threadIdx.x];
    for (unsigned slot = __umulhi(key * 2654435761u, slots);; slot = (slot + 1) % slots) {
        const unsigned found = atomicCAS(&table[slot], 0, key);
        if (found == 0 || found == key) return;
    }
}

// One thread for each node, which has two edges. Node 0 is at distance 1; 0 means not reached.
__global__ void breadth_first(const int* edges, volatile int* distances)
{
    if (threadIdx.x == 0) distances[0] = 1;
    __syncthreads();
    for (int level = 1;; level++) {
        const bool on_frontier = distances[threadIdx.x] == level;
        if (on_frontier)
            for (int i = 0; i < 2; i++) atomicCAS((int*)&distances[edges[2 * threadIdx.x + i]], 0, level + 1);
        if (!__syncthreads_or(on_frontier)) break;
    }
}

// Two strings of 48 bytes, one diagonal of the table at a time.
__global__ void edit_distance(const unsigned char* a, const unsigned char* b, int* distance)
{
    __shared__ short table[49][49];
    const int i = threadIdx.x;
    for (int diagonal = 0; diagonal <= 96; diagonal++) {
        const int j = diagonal - i;
        if (j >= 0 && j <= 48)
            table[i][j] = i == 0 || j == 0 ? diagonal
                : min(table[i - 1][j - 1] + (a[i - 1] != b[j - 1]), min(table[i - 1][j], table[i][j - 1]) + 1);
        __syncthreads();
    }
    if (i == 48) *distance = table[48][48];
}

__global__ void block_difference(const unsigned* frame, const unsigned* block, unsigned* costs, int words)
{
    unsigned cost = 0;
    for (int i = 0; i < words; i++) {
        const unsigned* at = frame + threadIdx.x / 4 + i;
        cost += __vsadu4(__funnelshift_r(at[0], at[1], threadIdx.x % 4 * 8), block[i]);
    }
    costs[threadIdx.x] = cost;
}

__global__ void power_modulo(unsigned long long* values, unsigned long long exponent, unsigned long long modulus)
{
    const auto times = [=](unsigned long long a, unsigned long long b) {
        unsigned long long rest = __umul64hi(a, b) % modulus;
        for (int shift = 60; shift >= 0; shift -= 4) rest = (rest << 4 | (a * b >> shift & 15)) % modulus;
        return rest;
    };
    unsigned long long result = 1;
    for (int bit = 63 - __clzll(exponent); bit >= 0; bit--) {
        result = times(result, result);
        if (exponent >> bit & 1) result = times(result, values[threadIdx.x]);
    }
    values[threadIdx.x] = result;
}

__global__ void add_128_bits(unsigned* sums, const unsigned* terms)
{
    unsigned* a = sums + 4 * threadIdx.x;
    const unsigned* b = terms + 4 * threadIdx.x;
    asm("add.cc.u32 %0, %0, %4; addc.cc.u32 %1, %1, %5; addc.cc.u32 %2, %2, %6; addc.u32 %3, %3, %7;"
        : "+r"(a[0]), "+r"(a[1]), "+r"(a[2]), "+r"(a[3])
        : "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]));
}
