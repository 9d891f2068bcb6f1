// Reductions, scans and histograms. Blocks have 128 threads.

const int BLOCK = 128;
const unsigned WARP = 0xffffffff;

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void sum_by_tree(const float* values, float* sums, int count)
{
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = thread() < count ? values[thread()] : 0;
    for (int half = BLOCK / 2; half > 0; half >>= 1) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// The old way to finish: one warp in lockstep, with no barrier.
__global__ void sum_in_lockstep(const int* values, int* total, int count)
{
    __shared__ volatile int partial[BLOCK];
    const int t = threadIdx.x;
    partial[t] = thread() < count ? values[thread()] : 0;
    __syncthreads();
    if (t < 64) partial[t] += partial[t + 64];
    __syncthreads();
    if (t < 32) {
#pragma unroll
        for (int half = 32; half > 0; half /= 2) partial[t] += partial[t + half];
    }
    if (t == 0) atomicAdd(total, partial[0]);
}

template <typename T, typename Combine>
__device__ T across_warp(T value, Combine combine)
{
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(WARP, value, distance));
    return value;
}

__global__ void dot_by_shuffle(const double* a, const double* b, double* total, int count)
{
    double sum = 0;
    for (int i = thread(); i < count; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
    sum = across_warp(sum, [](double x, double y) { return x + y; });
    if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}

__device__ unsigned finished_blocks;

// The block that finishes last adds up what the others left.
__global__ void sum_in_last_block(const int* values, volatile long long* sums, int count)
{
    __shared__ unsigned long long sum;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    if (thread() < count) atomicAdd(&sum, (unsigned long long)(long long)values[thread()]);
    __syncthreads();
    if (threadIdx.x != 0) return;
    sums[blockIdx.x + 1] = sum;
    __threadfence();
    if (atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1)
        for (int block = 1; block <= gridDim.x; block++) sums[0] = sums[0] + sums[block];
}

// For values that are not negative, whose bits order as they do.
__global__ void arg_max(const float* values, unsigned long long* best, int count)
{
    if (thread() < count) atomicMax(best, (unsigned long long)__float_as_uint(values[thread()]) << 32 | thread());
}

__global__ void count_by_barrier(const int* values, int* results, int limit)
{
    const bool below = values[thread()] < limit;
    const int count = __syncthreads_count(below), all = __syncthreads_and(below), any = __syncthreads_or(below);
    if (threadIdx.x == BLOCK - 1) results[blockIdx.x] = count * 4 + (all != 0) * 2 + (any != 0);
}

__global__ void histogram(const unsigned char* bytes, unsigned* bins, int count)
{
    __shared__ unsigned own[256];
    for (int bin = threadIdx.x; bin < 256; bin += BLOCK) own[bin] = 0;
    __syncthreads();
    for (int i = thread(); i < count; i += gridDim.x * BLOCK) atomicAdd(&own[bytes[i]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += BLOCK)
        if (own[bin]) atomicAdd(&bins[bin], own[bin]);
}

// One thread adds for all in its warp that have the same bin.
__global__ void histogram_by_match(const int* keys, int* bins, int count)
{
    const unsigned busy = __ballot_sync(WARP, thread() < count);
    if (thread() >= count) return;
    const unsigned alike = __match_any_sync(busy, keys[thread()]);
    if (threadIdx.x % 32 == __ffs(alike) - 1) atomicAdd(&bins[keys[thread()]], __popc(alike));
}

// The sum of this thread's value and all earlier ones in the block.
__device__ int inclusive_scan(int value)
{
    __shared__ int warps[BLOCK / 32];
    for (int distance = 1; distance < 32; distance *= 2) {
        const int earlier = __shfl_up_sync(WARP, value, distance);
        if (threadIdx.x % 32 >= distance) value += earlier;
    }
    if (threadIdx.x % 32 == 31) warps[threadIdx.x / 32] = value;
    __syncthreads();
    for (int warp = 0; warp < threadIdx.x / 32; warp++) value += warps[warp];
    return value;
}

// Each block waits for the total of the one that started before it. `state` is a ticket, then totals plus one.
__global__ void scan_chained(int* values, volatile int* state)
{
    __shared__ int ticket, before;
    if (threadIdx.x == 0) ticket = atomicAdd((int*)state, 1);
    __syncthreads();
    const int sum = inclusive_scan(values[ticket * BLOCK + threadIdx.x]);
    if (threadIdx.x == BLOCK - 1) {
        while (ticket > 0 && state[ticket] == 0) {}
        before = ticket > 0 ? state[ticket] - 1 : 0;
        state[ticket + 1] = before + sum + 1;
    }
    __syncthreads();
    values[ticket * BLOCK + threadIdx.x] = before + sum;
}

// An exclusive scan of 256 values, up a tree and down again.
__global__ void scan_by_tree(int* values)
{
    __shared__ int tree[2 * BLOCK];
    int2* pairs = reinterpret_cast<int2*>(values);
    const int t = threadIdx.x;
    tree[2 * t] = pairs[thread()].x;
    tree[2 * t + 1] = pairs[thread()].y;
    for (int span = 1; span <= BLOCK; span *= 2) {
        __syncthreads();
        const int right = span * (2 * t + 2) - 1;
        if (right < 2 * BLOCK) tree[right] = span == BLOCK ? 0 : tree[right] + tree[right - span];
    }
    for (int span = BLOCK; span > 0; span /= 2) {
        __syncthreads();
        const int right = span * (2 * t + 2) - 1;
        if (right < 2 * BLOCK) {
            const int left = tree[right - span];
            tree[right - span] = tree[right];
            tree[right] += left;
        }
    }
    __syncthreads();
    pairs[thread()] = make_int2(tree[2 * t], tree[2 * t + 1]);
}

// One warp keeps the odd values, in order.
__global__ void compact(const int* values, int* kept, int count)
{
    int filled = 0;
    for (int start = 0; start < count; start += 32) {
        const int i = start + threadIdx.x;
        const bool keep = i < count && values[i] & 1;
        const unsigned keepers = __ballot_sync(WARP, keep);
        if (keep) kept[filled + __popc(keepers & ((1u << threadIdx.x) - 1))] = values[i];
        filled += __popc(keepers);
    }
}

// Sums of eight neighbours, through shuffles within eighths of a block.
__global__ void sum_segments(const int* values, int* sums)
{
    int sum = values[thread()];
    for (int distance = 4; distance > 0; distance /= 2) sum += __shfl_down_sync(WARP, sum, distance, 8);
    sums[thread()] = __shfl_sync(WARP, sum, 0, 8);
}

// One warp for each row.
__global__ void softmax(float* rows, int length)
{
    float* row = rows + thread() / 32 * length;
    float largest = -3e38f, sum = 0;
    for (int i = threadIdx.x % 32; i < length; i += 32) largest = fmaxf(largest, row[i]);
    largest = across_warp(largest, [](float x, float y) { return fmaxf(x, y); });
    for (int i = threadIdx.x % 32; i < length; i += 32) sum += row[i] = __expf(row[i] - largest);
    sum = across_warp(sum, [](float x, float y) { return x + y; });
    for (int i = threadIdx.x % 32; i < length; i += 32) row[i] = __fdividef(row[i], sum);
}
