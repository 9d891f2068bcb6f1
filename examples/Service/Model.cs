using Mooring.Cuda;

namespace Mooring.Examples;

/// <summary>A table with a row of weights for each token. It is uploaded once, and stays on the device through every fault.</summary>
internal sealed class Model : IDisposable
{
    private const int Rows = 1000;
    private const int Width = 32;

    // `embed` trusts its tokens, which is the bug that the service survives. `pause_for` stands for a long computation.
    private const string Source = """
        __global__ void embed(float* vector, const float* weights, const int* tokens, int count) {
            float sum = 0;
            for (int i = 0; i < count; i++) sum += weights[(long long)tokens[i] * blockDim.x + threadIdx.x];
            vector[threadIdx.x] = sum;
        }

        __global__ void pause_for(int milliseconds) {
            unsigned long long start, now;
            asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
            do {
                __nanosleep(500000);
                asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
            } while (now - start < milliseconds * 1000000ull);
        }
        """;

    private readonly CudaInstance gpu;
    private readonly CudaModule module;
    private readonly DeviceBuffer<float> weights;

    public Model(CudaInstance gpu)
    {
        this.gpu = gpu;
        module = gpu.Compile(Source);

        // A real service would read these from a file. No kernel can write to the read-only copy, however wild it is.
        using DeviceBuffer<float> uploaded = gpu.Upload(Enumerable.Range(0, Rows * Width).Select(i => (i * 37 % 1009) / 8f).ToArray());
        weights = uploaded.ToReadOnly();
    }

    /// <summary>Adds up the tokens' rows. All that it writes is its own, so it can be run again after a fault.</summary>
    public async Task<float[]> EmbedAsync(int[] tokens, int pauseMilliseconds)
    {
        // Not the request's injected stream: after a lost attempt, the next wait on that could report the same loss.
        using CudaStream stream = gpu.CreateStream();
        using DeviceBuffer<int> input = gpu.Upload(tokens, stream);
        using DeviceBuffer<float> vector = gpu.Allocate<float>(Width, stream);
        if (pauseMilliseconds > 0)
        {
            module.GetKernel("pause_for").Launch(stream, new LaunchShape(1, 1), pauseMilliseconds);
        }

        module.GetKernel("embed").Launch(stream, new LaunchShape(1, Width), vector, weights, input, tokens.Length);

        // No cancellation: it would end the wait and not the kernels, and another request would get the blame for them.
        return await vector.ToArrayAsync(stream);
    }

    public void Dispose()
    {
        weights.Dispose();
        module.Dispose();
    }
}
