/* The benchmarks' work as a C programmer would write it, straight on the driver and cuBLAS.
 *
 * It needs no CUDA toolkit: the harness supplies each function's address from the libraries that Mooring
 * uses. Every repeated call loops here, so no timed loop includes a transition from managed code. Exports
 * return null on success, and otherwise a description of the call that failed. */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport) const char *
#else
#define EXPORT const char *
#endif

typedef void *Handle;
typedef uint64_t Address;

#define DRIVER(X)                                                                                       \
    X(cuDeviceGet, int *, int)                                                                          \
    X(cuDeviceGetAttribute, int *, int, int)                                                            \
    X(cuDevicePrimaryCtxRetain, Handle *, int)                                                          \
    X(cuCtxPushCurrent_v2, Handle)                                                                      \
    X(cuCtxPopCurrent_v2, Handle *)                                                                     \
    X(cuDeviceGetDefaultMemPool, Handle *, int)                                                         \
    X(cuMemPoolSetAttribute, Handle, int, void *)                                                       \
    X(cuMemAllocAsync, Address *, size_t, Handle)                                                       \
    X(cuMemFreeAsync, Address, Handle)                                                                  \
    X(cuMemAlloc_v2, Address *, size_t)                                                                 \
    X(cuMemFree_v2, Address)                                                                            \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                        \
    X(cuMemFreeHost, void *)                                                                            \
    X(cuMemcpyHtoDAsync_v2, Address, const void *, size_t, Handle)                                      \
    X(cuMemcpyDtoHAsync_v2, void *, Address, size_t, Handle)                                            \
    X(cuStreamCreate, Handle *, unsigned)                                                               \
    X(cuStreamDestroy_v2, Handle)                                                                       \
    X(cuStreamSynchronize, Handle)                                                                      \
    X(cuStreamWaitEvent, Handle, Handle, unsigned)                                                      \
    X(cuEventCreate, Handle *, unsigned)                                                                \
    X(cuEventRecord, Handle, Handle)                                                                    \
    X(cuEventDestroy_v2, Handle)                                                                        \
    X(cuStreamBeginCapture_v2, Handle, int)                                                             \
    X(cuStreamEndCapture, Handle, Handle *)                                                             \
    X(cuGraphInstantiateWithFlags, Handle *, Handle, uint64_t)                                          \
    X(cuGraphDestroy, Handle)                                                                           \
    X(cuGraphLaunch, Handle, Handle)                                                                    \
    X(cuGraphExecDestroy, Handle)                                                                       \
    X(cuModuleLoadData, Handle *, const void *)                                                         \
    X(cuModuleUnload, Handle)                                                                           \
    X(cuModuleGetFunction, Handle *, Handle, const char *)                                              \
    X(cuModuleGetGlobal_v2, Address *, size_t *, Handle, const char *)                                  \
    X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,     \
      Handle, void **, void **)

#define NVRTC(X)                                                                                        \
    X(nvrtcCreateProgram, Handle *, const char *, const char *, int, const char *const *,               \
      const char *const *)                                                                              \
    X(nvrtcCompileProgram, Handle, int, const char *const *)                                            \
    X(nvrtcGetCUBINSize, Handle, size_t *)                                                              \
    X(nvrtcGetCUBIN, Handle, char *)                                                                    \
    X(nvrtcDestroyProgram, Handle *)

#define BLAS(X)                                                                                         \
    X(cublasCreate_v2, Handle *)                                                                        \
    X(cublasDestroy_v2, Handle)                                                                         \
    X(cublasSetStream_v2, Handle, Handle)                                                               \
    X(cublasSaxpy_v2, Handle, int, const float *, Address, int, Address, int)                           \
    X(cublasSgemm_v2, Handle, int, int, int, int, int, const float *, const float *, int,               \
      const float *, int, const float *, float *, int)

#define FFT(X)                                                                                          \
    X(cufftPlan2d, int *, int, int, int)                                                                \
    X(cufftSetStream, int, Handle)                                                                      \
    X(cufftExecC2C, int, Address, Address, int)                                                         \
    X(cufftDestroy, int)

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
DRIVER(DECLARE) NVRTC(DECLARE) BLAS(DECLARE) FFT(DECLARE)

typedef void *(*Find)(const char *name);
#define FIND(name, ...) if (!(*(void **)&name = find(#name))) return #name " was not found";

enum { COMPUTE_MAJOR = 75, COMPUTE_MINOR = 76, RELEASE_THRESHOLD = 4, NON_BLOCKING = 1, CAPTURE_RELAXED = 2 };
enum { WITHOUT_TIMING = 2, COMPLEX_TO_COMPLEX = 0x29, FORWARD = -1 };

static _Thread_local char failure[256];

#define TRY(call)                                                              \
    do {                                                                       \
        int code = (call);                                                     \
        if (code) {                                                            \
            snprintf(failure, sizeof failure, "%s returned %d", #call, code);  \
            return failure;                                                    \
        }                                                                      \
    } while (0)

/* The calling thread's own context is put back, because ILGPU keeps another one current on it. */
#define ENTER TRY(cuCtxPushCurrent_v2(context))
#define LEAVE                              \
    do {                                   \
        Handle left;                       \
        TRY(cuCtxPopCurrent_v2(&left));    \
        return NULL;                       \
    } while (0)

static int device;
static Handle context, accumulate;
enum { MOST_CUBIN = 1 << 16 };
static char image[MOST_CUBIN];

static const char *compile(const char *source, char cubin[static MOST_CUBIN], size_t *bytes)
{
    int major, minor;
    TRY(cuDeviceGetAttribute(&major, COMPUTE_MAJOR, device));
    TRY(cuDeviceGetAttribute(&minor, COMPUTE_MINOR, device));

    char architecture[32];
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
    const char *options[] = {architecture};
    Handle program;
    TRY(nvrtcCreateProgram(&program, source, "kernels.cu", 0, NULL, NULL));
    TRY(nvrtcCompileProgram(program, 1, options));
    TRY(nvrtcGetCUBINSize(program, bytes));
    if (*bytes > MOST_CUBIN) return "the cubin is larger than its buffer";
    TRY(nvrtcGetCUBIN(program, cubin));
    TRY(nvrtcDestroyProgram(&program));
    return NULL;
}

/* Compiles `source` for the device, and gives the cubin, which stays valid. */
EXPORT baseline_start(Find find, int ordinal, const char *source, const char **cubin, size_t *bytes)
{
    DRIVER(FIND) NVRTC(FIND)
    Handle module, pool;
    TRY(cuDeviceGet(&device, ordinal));
    const char *failed = compile(source, image, bytes);
    if (failed) return failed;
    *cubin = image;

    TRY(cuDevicePrimaryCtxRetain(&context, device));
    ENTER;
    TRY(cuModuleLoadData(&module, image));
    TRY(cuModuleGetFunction(&accumulate, module, "accumulate"));
    /* By default the pool returns its memory at every wait, which would make the baseline slow. */
    uint64_t keep = UINT64_MAX;
    TRY(cuDeviceGetDefaultMemPool(&pool, device));
    TRY(cuMemPoolSetAttribute(pool, RELEASE_THRESHOLD, &keep));
    LEAVE;
}

EXPORT baseline_stream_create(Handle *stream) { ENTER; TRY(cuStreamCreate(stream, NON_BLOCKING)); LEAVE; }
EXPORT baseline_stream_destroy(Handle stream) { ENTER; TRY(cuStreamDestroy_v2(stream)); LEAVE; }
EXPORT baseline_wait(Handle stream) { ENTER; TRY(cuStreamSynchronize(stream)); LEAVE; }
EXPORT baseline_allocate(size_t bytes, Address *address) { ENTER; TRY(cuMemAlloc_v2(address, bytes)); LEAVE; }
EXPORT baseline_free(Address address) { ENTER; TRY(cuMemFree_v2(address)); LEAVE; }
EXPORT baseline_pin(size_t bytes, void **host) { ENTER; TRY(cuMemHostAlloc(host, bytes, 0)); LEAVE; }
EXPORT baseline_unpin(void *host) { ENTER; TRY(cuMemFreeHost(host)); LEAVE; }
EXPORT baseline_graph_destroy(Handle graph) { ENTER; TRY(cuGraphExecDestroy(graph)); LEAVE; }
EXPORT baseline_blas_destroy(Handle blas) { ENTER; TRY(cublasDestroy_v2(blas)); LEAVE; }

EXPORT baseline_upload(Handle stream, Address to, const void *from, size_t bytes, int repeats)
{
    ENTER;
    while (repeats--) {
        TRY(cuMemcpyHtoDAsync_v2(to, from, bytes, stream));
        TRY(cuStreamSynchronize(stream));
    }
    LEAVE;
}

EXPORT baseline_download(Handle stream, void *to, Address from, size_t bytes, int repeats)
{
    ENTER;
    while (repeats--) {
        TRY(cuMemcpyDtoHAsync_v2(to, from, bytes, stream));
        TRY(cuStreamSynchronize(stream));
    }
    LEAVE;
}

EXPORT baseline_launch(Handle stream, Address sums, Address terms, int factor, int count, int repeats)
{
    void *arguments[] = {&sums, &terms, &factor, &count};
    ENTER;
    while (repeats--) TRY(cuLaunchKernel(accumulate, 1, 1, 1, count, 1, 1, 0, stream, arguments, NULL));
    LEAVE;
}

EXPORT baseline_record(Handle stream, Address sums, Address terms, int factor, int count, int launches, Handle *graph)
{
    Handle recorded;
    ENTER;
    TRY(cuStreamBeginCapture_v2(stream, CAPTURE_RELAXED));
    const char *failed = baseline_launch(stream, sums, terms, factor, count, launches);
    TRY(cuStreamEndCapture(stream, &recorded));
    if (failed) return failed;
    TRY(cuGraphInstantiateWithFlags(graph, recorded, 0));
    TRY(cuGraphDestroy(recorded));
    LEAVE;
}

EXPORT baseline_replay(Handle stream, Handle graph, int repeats)
{
    ENTER;
    while (repeats--) {
        TRY(cuGraphLaunch(graph, stream));
        TRY(cuStreamSynchronize(stream));
    }
    LEAVE;
}

EXPORT baseline_axpy(Handle blas, Address x, Address y, int count, int repeats)
{
    const float two = 2;
    ENTER;
    while (repeats--) TRY(cublasSaxpy_v2(blas, count, &two, x, 1, y, 1));
    LEAVE;
}

EXPORT baseline_plan(Find find, Handle stream, int side, int *plan)
{
    FFT(FIND)
    ENTER;
    TRY(cufftPlan2d(plan, side, side, COMPLEX_TO_COMPLEX));
    TRY(cufftSetStream(*plan, stream));
    LEAVE;
}

EXPORT baseline_transform(int plan, Address input, Address output, int repeats)
{
    ENTER;
    while (repeats--) TRY(cufftExecC2C(plan, input, output, FORWARD));
    LEAVE;
}

EXPORT baseline_plan_destroy(int plan) { ENTER; TRY(cufftDestroy(plan)); LEAVE; }

#include "baseline_loops.h"
#include "baseline_opengl.h"

/* What an instance's life comes to when the context is kept. */
EXPORT baseline_cycle(int offset, int *result, int count, int repeats)
{
    size_t bytes = count * sizeof *result;
    ENTER;
    while (repeats--) {
        Handle stream, module, ramp;
        Address constant, values;
        size_t constant_bytes;
        void *arguments[] = {&values};
        TRY(cuStreamCreate(&stream, NON_BLOCKING));
        TRY(cuModuleLoadData(&module, image));
        TRY(cuModuleGetGlobal_v2(&constant, &constant_bytes, module, "offset"));
        TRY(cuMemcpyHtoDAsync_v2(constant, &offset, sizeof offset, stream));
        TRY(cuMemAllocAsync(&values, bytes, stream));
        TRY(cuModuleGetFunction(&ramp, module, "ramp"));
        TRY(cuLaunchKernel(ramp, 1, 1, 1, count, 1, 1, 0, stream, arguments, NULL));
        TRY(cuMemcpyDtoHAsync_v2(result, values, bytes, stream));
        TRY(cuStreamSynchronize(stream));
        TRY(cuMemFreeAsync(values, stream));
        TRY(cuModuleUnload(module));
        TRY(cuStreamDestroy_v2(stream));
    }
    LEAVE;
}

EXPORT baseline_allocate_and_free(Handle stream, size_t bytes, int repeats)
{
    ENTER;
    while (repeats--) {
        Address address;
        TRY(cuMemAllocAsync(&address, bytes, stream));
        TRY(cuMemFreeAsync(address, stream));
    }
    LEAVE;
}

EXPORT baseline_blas_create(Find find, Handle stream, Handle *blas)
{
    BLAS(FIND)
    ENTER;
    TRY(cublasCreate_v2(blas));
    TRY(cublasSetStream_v2(*blas, stream));
    LEAVE;
}

/* c = a * b for row-major squares, which in cuBLAS's column-major terms is b * a. */
EXPORT baseline_multiply(Handle blas, Address a, Address b, Address c, int order, int repeats)
{
    const float one = 1, zero = 0;
    ENTER;
    while (repeats--)
        TRY(cublasSgemm_v2(blas, 0, 0, order, order, order, &one, (const float *)b, order, (const float *)a, order,
                           &zero, (float *)c, order));
    LEAVE;
}
