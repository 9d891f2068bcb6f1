namespace Mooring.Cuda.Tests;

/// <summary>Kernels that change shared memory in place, so that a result shows both that they read it and that they wrote it.</summary>
public sealed class Painter(CudaInstance gpu)
{
    private const string Source = Work.Source + """

        __device__ int* bound;
        __global__ void add_to_bound(int amount) { bound[threadIdx.x] += amount; }

        __global__ void brighten(cudaSurfaceObject_t image, int width, int height, int amount) {
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            if (x < width && y < height) surf2Dwrite(surf2Dread<int>(image, 4 * x, y) + amount, image, 4 * x, y);
        }

        texture<uchar4, 2> source;
        __global__ void reds(int* output) { output[threadIdx.x] = tex2D(source, threadIdx.x + 0.5f, 0.5f).x; }
        """;

    public static TextureOptions Writable => new() { AllowSurface = true };

    public CudaModule Module { get; } = gpu.Compile(Source);

    public static int[] Noise(long length, int seed = 1)
    {
        var random = new Random(seed);
        return [.. Enumerable.Range(0, (int)length).Select(_ => random.Next())];
    }

    public static int[] Plus(int[] values, int amount) => [.. values.Select(value => value + amount)];

    public void Sleep(int milliseconds, CudaStream? stream = null) => Module.GetKernel("sleep_for").Launch(stream, new LaunchShape(1, 1), milliseconds);

    public void Add(DeviceBuffer<int> values, int amount, CudaStream? stream = null) =>
        Module.GetKernel("add").Launch(stream, LaunchShape.Cover(values.Length), values, values, amount, values.Length);

    public void Add(Texture<UChar4> image, int amount, CudaStream? stream = null) =>
        Module.GetKernel("brighten").Launch(stream, LaunchShape.Cover(image.Shape.Width, image.Shape.Height), image.AsSurface(), image.Shape.Width, image.Shape.Height, amount);
}
