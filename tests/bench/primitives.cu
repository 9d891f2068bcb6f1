// CUB and cuRAND as a C++ program would call them, with their temporary storage and generator made beforehand.
// The `algorithms` row builds this with nvcc. A function gives null, or else the text of an error.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <curand.h>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C"
#endif

#define TRY(call) \
    if (cudaError_t error = (call)) return cudaGetErrorString(error)

// As in Rows/Primitives.cs.
enum Work { SUM, SUM_TO_HOST, SCAN, HISTOGRAM, SORT, UNIFORM };

static cudaStream_t stream;
static curandGenerator_t generator;
static void* storage;
static size_t storage_bytes;

static cudaError_t enqueue(Work work, void* temporary, size_t& bytes, float* input, float* output, int length) {
    cub::DoubleBuffer<float> keys(input, output);
    switch (work) {
        case SCAN: return cub::DeviceScan::InclusiveSum(temporary, bytes, input, output, length, stream);
        case HISTOGRAM: return cub::DeviceHistogram::HistogramEven(temporary, bytes, input, (int*)output, 257, 0.0f, 1.0f, length, stream);
        case SORT: return cub::DeviceRadixSort::SortKeys(temporary, bytes, keys, length, 0, 32, stream);
        case UNIFORM: return curandGenerateUniform(generator, output, length) ? cudaErrorUnknown : cudaSuccess;
        default: return cub::DeviceReduce::Sum(temporary, bytes, input, output, length, stream);
    }
}

EXPORT const char* primitives_start(int ordinal, int length) {
    TRY(cudaSetDevice(ordinal));
    TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    if (curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10) || curandSetStream(generator, stream)) return "cuRAND did not start";
    for (Work work : {SUM, SCAN, HISTOGRAM, SORT}) {
        size_t bytes = 0;
        TRY(enqueue(work, nullptr, bytes, nullptr, nullptr, length));
        storage_bytes = bytes > storage_bytes ? bytes : storage_bytes;
    }
    TRY(cudaMalloc(&storage, storage_bytes));
    return nullptr;
}

// Does the work `repeats` times, and waits for the last.
EXPORT const char* primitives_run(Work work, float* input, float* output, int length, int repeats, float* sum) {
    for (int i = 0; i < repeats; i++) {
        TRY(enqueue(work, storage, storage_bytes, input, output, length));
        // A copy to pageable memory returns with the data.
        if (work == SUM_TO_HOST) TRY(cudaMemcpyAsync(sum, output, sizeof(float), cudaMemcpyDeviceToHost, stream));
    }
    TRY(cudaStreamSynchronize(stream));
    return nullptr;
}
