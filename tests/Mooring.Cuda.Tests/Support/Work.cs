namespace Mooring.Cuda.Tests;

/// <summary>Small kernels for tests of ordering and lifetimes, loaded in one instance.</summary>
public sealed class Work(CudaInstance gpu)
{
    public const string Source = """
        __constant__ int offset;

        __global__ void sleep_for(unsigned milliseconds) {
            unsigned long long start, now;
            asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
            do {
                __nanosleep(500000);
                asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
            } while (now - start < milliseconds * 1000000ull);
        }

        __global__ void add(int* output, const int* input, int amount, int count) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < count) output[i] = input[i] + amount + offset;
        }

        struct Hidden { const int* input; };
        __global__ void copy_hidden(int* output, Hidden hidden) { output[threadIdx.x] = hidden.input[threadIdx.x]; }
        """;

    public CudaModule Module { get; } = gpu.Compile(Source);

    /// <summary>The numbers from <paramref name="first"/> on.</summary>
    public static int[] Ramp(int count, int first = 0)
    {
        int[] values = new int[count];
        for (int i = 0; i < count; i++)
        {
            values[i] = first + i;
        }

        return values;
    }

    /// <summary>Holds up a stream, or the instance's own, so that what is enqueued next is still waiting.</summary>
    public void Sleep(int milliseconds, CudaStream? stream = null) => Module.GetKernel("sleep_for").Launch(stream, new LaunchShape(1, 1), milliseconds);

    /// <summary>Enqueues <c>output = input + amount + offset</c>, where <c>offset</c> is the module's constant.</summary>
    public void Add(DeviceBuffer<int> output, DeviceBuffer<int> input, int amount, CudaStream? stream = null) =>
        Module.GetKernel("add").Launch(stream, LaunchShape.Cover(output.Length), output, input, amount, output.Length);
}
