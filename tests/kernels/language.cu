// C++ as kernels use it: calls of every kind, the heap, locks, printf and assert.

#include <assert.h>
#include <stdio.h>

__device__ int paths(int across, int down)
{
    return across == 0 || down == 0 ? 1 : paths(across - 1, down) + paths(across, down - 1);
}

__global__ void recurse(int* counts) { counts[threadIdx.x] = paths(threadIdx.x % 4, threadIdx.x / 4 % 5); }

__device__ int negated(int x) { return -x; }
__device__ int squared(int x) { return x * x; }
__device__ int halved(int x) { return x / 2; }
__device__ int (*operations[])(int) = {negated, squared, halved};
__device__ int primes[] = {2, 3, 5, 7, 11};
__device__ int* odd_primes = primes + 1;

__global__ void call_through_table(int* values)
{
    values[threadIdx.x] = operations[threadIdx.x % 3](values[threadIdx.x]) + odd_primes[threadIdx.x % 4];
}

struct Shape {
    __device__ virtual ~Shape() {}
    __device__ virtual int area() const = 0;
};

struct Square : Shape {
    int side;
    __device__ explicit Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};

struct Strip : Shape {
    short length;
    __device__ explicit Strip(int length) : length(length) {}
    __device__ int area() const override { return 3 * length; }
};

__global__ void call_virtually(int* values)
{
    const int size = values[threadIdx.x];
    Shape* shape = size % 2 ? static_cast<Shape*>(new Square(size)) : new Strip(size);
    values[threadIdx.x] = shape->area();
    delete shape;
}

// Each thread runs the same program from its own first step.
__global__ void interpret(const unsigned char* program, int length, unsigned* results)
{
    unsigned value = threadIdx.x;
    for (int step = threadIdx.x % length; step < length; step++) {
        switch (program[step] % 10) {
        case 0: value += step; break;
        case 1: value *= 31; break;
        case 2: value ^= value >> 7; break;
        case 3: value = ~value;  // Falls through.
        case 4: value -= 5; break;
        case 5: value = __byte_perm(value, 0, 0x0123); break;
        case 6: step += value & 1; break;
        case 7: value = value << 3 | value >> 29; break;
        case 8: if (value % 16 == 0) goto done; break;
        default: value /= 3;
        }
    }
done:
    results[threadIdx.x] = value;
}

struct Summary {
    signed char least;
    long long sum;
};

// The pointer is generic: it may be to global, shared, local or constant memory.
__device__ __noinline__ Summary summarize(Summary so_far, const signed char* values, int count)
{
    for (int i = 0; i < count; i++) so_far = {(signed char)min(so_far.least, values[i]), so_far.sum + values[i]};
    return so_far;
}

__constant__ signed char fixed[4] = {-3, 1, 4, -1};

__global__ void mix_address_spaces(const signed char* global, long long* results)
{
    __shared__ signed char shared[64];
    signed char local[4];
    shared[threadIdx.x] = global[threadIdx.x] / 2;
    for (int i = 0; i < 4; i++) local[i] = threadIdx.x - i;
    __syncthreads();
    const signed char* places[] = {global + threadIdx.x / 2, shared + threadIdx.x / 2, local, fixed};
    const Summary summary = summarize({100, 1ll << 40}, places[threadIdx.x % 4], 4);
    results[threadIdx.x] = summary.sum * summary.least;
}

// `state` is the lock, then what it guards.
__global__ void take_turns(int* state)
{
    while (atomicCAS(state, 0, 1) != 0) __nanosleep(20);
    __threadfence();
    volatile int* total = state + 1;
    *total = *total + threadIdx.x;
    __threadfence();
    atomicExch(state, 0);
}

__global__ void report(int number, double real)
{
    printf("%d|%5d|%-5d|%+05d|%.3u|%#x|%X|%#o|%hd|%lld|%llx\n", -number, number, number, number, 7u, 255u, 0xabcu, 8u,
           (short)-2, -(1ll << 40), ~0ull);
    printf("%f|%8.2f|%-8.1f|%08.3f|%.0f|%e|%.2E|%g|%g|%g|%G\n", real, real, real, -real, 2.5, real, real / 1e6, real,
           real * 1e6, 100000.0f, 1e-5);
    printf("%s|%6s|%-6s|%.2s|%c|%%\n", "text", "ab", "ab", "abc", 'z');
}

__global__ void insist(int limit) { assert(threadIdx.x < limit); }
