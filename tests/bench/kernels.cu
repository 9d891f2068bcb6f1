// The kernels that Mooring and the C baseline both run.

__constant__ int offset;

// Integers, so that the result of any number of launches is known exactly.
extern "C" __global__ void accumulate(int* sums, const int* terms, int factor, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) sums[i] += factor * terms[i];
}

extern "C" __global__ void ramp(int* values)
{
    values[threadIdx.x] = offset + threadIdx.x;
}

// Keeps one thread of the device busy for a known time.
extern "C" __global__ void linger(int* finished, unsigned long long nanoseconds)
{
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < nanoseconds);
    ++*finished;
}
