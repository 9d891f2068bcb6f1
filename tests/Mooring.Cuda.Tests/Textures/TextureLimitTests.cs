namespace Mooring.Cuda.Tests;

/// <summary>What cuda.h asks of textures that are gathered from, or that lie over a buffer.</summary>
[Exclusive]
public sealed class TextureLimitTests : InstanceTest
{
    private const int GatherFlag = 8, Bytes = 0x01, Floats = 0x20;

    [Theory]
    [InlineData(false, false)]
    [InlineData(true, false)]
    [InlineData(false, true)]
    public void ATextureThatCanBeGatheredFromHasTheFlag(bool surface, bool mipmaps)
    {
        TextureShape shape = mipmaps ? TextureShape.Of2D(13, 2).WithMipmaps() : TextureShape.Of2D(13, 2);
        using Texture<int> texture = Gpu.CreateTexture(Work.Ramp((int)shape.Length), shape, new TextureOptions { AllowSurface = surface, NormalizedCoordinates = true });
        DeviceBuffer<Int4> output = Gpu.Allocate<Int4>(1);
        Gpu.Compile("__global__ void gather(int4* output, cudaTextureObject_t source) { *output = tex2Dgather<int4>(source, 2.0f / 13, 0.5f); }")
            .GetKernel("gather").Launch(new LaunchShape(1, 1), output, texture);
        Assert.Equal<Int4>([new(14, 15, 2, 1)], output.ToArray());
        if (TestHost.OnEmulator)
        {
            long[] flags = [.. new Emulator(Neighbour.Device).Arrays().Where(array => array is (13, 2, 1, _)).Select(array => array.Flags & GatherFlag)];
            Assert.Equal([GatherFlag], flags.Distinct().ToArray());
        }
    }

    [Theory]
    [InlineData(40_000, 1)]
    [InlineData(1, 40_000)]
    public void ATextureTooLargeToGatherFromIsStillCreated(int width, int height) =>
        Assert.Equal(Work.Ramp(40_000), Gpu.CreateTexture(Work.Ramp(40_000), TextureShape.Of2D(width, height)).ToArray());

    [Fact]
    public void ATextureOverBytesIsAsLongAsTheDriverAllows() => RequireLongest<byte>("unsigned char", Bytes, 1, 7);

    [Fact]
    public void ATextureOverWideTexelsIsAsLongAsTheDriverAllows() => RequireLongest("float4", Floats, 4, new Float4(1, 2, 3, 4));

    private unsafe void RequireLongest<T>(string type, int format, int channels, T last)
        where T : unmanaged
    {
        long most = Neighbour.Get("cuDeviceGetTexture1DLinearMaxWidth", format, channels, Neighbour.Device);
        Skip.If(most * sizeof(T) > Gpu.Device.GetFreeMemory() / 2, $"needs room for {most} texels");
        using (DeviceBuffer<T> buffer = Gpu.AllocateUninitialized<T>(most + 1), output = Gpu.Allocate<T>(1))
        {
            Refusal.Says(() => buffer.CreateTexture(), $"{most}", $"{most + 1}");

            buffer.Slice(most - 1, 1).CopyFrom([last]);
            using Texture<T> texture = buffer.Slice(0, most).CreateTexture();
            Gpu.Compile($"__global__ void fetch({type}* output, cudaTextureObject_t line, int at) {{ *output = tex1Dfetch<{type}>(line, at); }}")
                .GetKernel("fetch").Launch(new LaunchShape(1, 1), output, texture, most - 1);
            Assert.Equal([last], output.ToArray());
        }

        Gpu.Device.Trim();
    }
}
