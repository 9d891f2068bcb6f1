namespace Mooring.Cuda.Tests;

/// <summary>One texture of each kind, each with texels of its own, and a kernel that samples them.</summary>
public sealed class EveryTexture
{
    // Each reads the texture's last texel.
    private static readonly (TextureShape Shape, string Read)[] Kinds =
    [
        (TextureShape.Of1D(4), "tex1D<float>(t, 3.5f)"),
        (TextureShape.Of2D(4, 3), "tex2D<float>(t, 3.5f, 2.5f)"),
        (TextureShape.Of3D(4, 3, 2), "tex3D<float>(t, 3.5f, 2.5f, 1.5f)"),
        (TextureShape.OfLayered1D(4, 2), "tex1DLayered<float>(t, 3.5f, 1)"),
        (TextureShape.OfLayered2D(4, 3, 2), "tex2DLayered<float>(t, 3.5f, 2.5f, 1)"),
        (TextureShape.OfCubemap(1), "texCubemap<float>(t, 0, 0, -1)"),
        (TextureShape.OfLayeredCubemap(1, 2), "texCubemapLayered<float>(t, 0, 0, -1, 1)"),
        (TextureShape.Of2D(4, 4).WithMipmaps(), "tex2DLod<float>(t, 0.5f, 0.5f, 2)"),
    ];

    private readonly List<(KernelArg Texture, float Last)> all = [];
    private readonly List<Texture<float>> arrays = [];
    private readonly CudaModule module;
    private readonly DeviceBuffer<float> samples;

    public EveryTexture(CudaInstance gpu)
    {
        foreach (TextureShape shape in Kinds.Select(kind => kind.Shape))
        {
            // One that is gone leaves a gap in the driver's numbers.
            gpu.CreateTexture(Texels(1, 0), TextureShape.Of1D(1)).Dispose();
            float[] texels = Texels(shape.Length, all.Count);
            arrays.Add(gpu.CreateTexture(texels, shape, new TextureOptions { NormalizedCoordinates = shape.Levels > 1, AllowSurface = shape.Kind == TextureKind.Texture2D }));
            all.Add((arrays[all.Count], texels[texels.Length - 1]));
        }

        DeviceBuffer<float> linear = gpu.Upload(Texels(256, 20));
        all.AddRange([(linear.CreateTexture(), 20255), (linear.CreateTexture(4, 2, 128), 20131), (gpu.CreateTexture(Texels(4, 30), TextureShape.Of1D(4), new TextureOptions { AllowSurface = true }).AsSurface(), 30003)]);
        string[] reads = [.. Kinds.Select(kind => kind.Read), "tex1Dfetch<float>(t, 255)", "tex2D<float>(t, 3.5f, 1.5f)", "surf1Dread<float>(t, 12)"];
        module = gpu.Compile(string.Concat(reads.Select((read, at) => $"__global__ void read{at}(float* output, cudaTextureObject_t t) {{ output[{at}] = {read}; }}\n")));
        samples = gpu.Allocate<float>(all.Count);
        gpu.Device.Trim();
    }

    public void Check()
    {
        samples.Clear();
        for (int at = 0; at < all.Count; at++)
        {
            module.GetKernel($"read{at}").Launch(new LaunchShape(1, 1), samples, all[at].Texture);
        }

        Assert.Equal(all.Select(entry => entry.Last).ToArray(), samples.ToArray());
        Assert.All(Enumerable.Range(0, arrays.Count), at => Assert.Equal(Texels(arrays[at].Length, at), arrays[at].ToArray()));
    }

    private static float[] Texels(long count, int seed) => [.. Work.Ramp((int)count, 1000 * seed).Select(value => (float)value)];
}
