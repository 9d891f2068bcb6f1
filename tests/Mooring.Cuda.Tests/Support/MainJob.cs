namespace Mooring.Cuda.Tests;

/// <summary>A bound texture, constants and a matrix product, small enough to check exactly. It disposes nothing.</summary>
public sealed class MainJob
{
    private const int Width = 8;
    private const int Height = 5;
    private const string Source = """
        texture<float, 2, cudaReadModeElementType> source;
        __constant__ float taps[2];

        __global__ void blend(float* output, int width, int height) {
            int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
            if (x < width && y < height)
                output[y * width + x] = taps[0] * tex2D(source, x + 0.5f, y + 0.5f) + taps[1] * tex2D(source, x + 1.5f, y + 0.5f);
        }
        """;

    private readonly CudaInstance gpu;
    private readonly int seed;
    private DeviceBuffer<float> blended = null!;
    private DeviceBuffer<float> weights = null!;
    private DeviceBuffer<float> product = null!;

    /// <summary>Loads the module, and gives it a texture and taps that depend on <paramref name="seed"/>.</summary>
    public MainJob(CudaInstance gpu, int seed, bool restorable = false)
    {
        (this.gpu, this.seed) = (gpu, seed % 97);
        Module = gpu.Compile(Source);
        Image = gpu.CreateTexture(Pixels(), TextureShape.Of2D(Width, Height), new TextureOptions { Address = TextureAddress.Clamp, Restorable = restorable });
        Module.SetConstant("taps", new float[] { this.seed, 2 });
        Module.BindTexture("source", Image);
        Allocate();
    }

    public CudaModule Module { get; }

    public Texture<float> Image { get; }

    /// <summary>Replaces the buffers, as a program does after a lost context.</summary>
    public void Allocate()
    {
        blended = gpu.Allocate<float>(Width * Height);
        weights = gpu.Upload(Enumerable.Range(1, Width).Select(x => (float)x).ToArray());
        product = gpu.Allocate<float>(Height);
    }

    public void Enqueue()
    {
        Module.GetKernel("blend").Launch(LaunchShape.Cover(Width, Height), blended, Width, Height);
        gpu.Blas.Gemm(blended.AsMatrix(Height, Width), weights.AsMatrix(Width, 1), product.AsMatrix(Height, 1));
    }

    /// <summary>Compares the last result with plain C#.</summary>
    public void Check()
    {
        float[] pixels = Pixels();
        float Row(int y) => Enumerable.Range(0, Width).Sum(x => (x + 1) * ((seed * pixels[(y * Width) + x]) + (2 * pixels[(y * Width) + Math.Min(x + 1, Width - 1)])));
        Assert.Equal(Enumerable.Range(0, Height).Select(Row).ToArray(), product.ToArray());
    }

    public void Run()
    {
        Enqueue();
        Check();
    }

    private float[] Pixels() => [.. Enumerable.Range(0, Width * Height).Select(i => (float)(((i * 7) + seed) % 31))];
}
