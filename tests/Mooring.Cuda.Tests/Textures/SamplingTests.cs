namespace Mooring.Cuda.Tests;

/// <summary>Every kind of texture, through a <c>texture&lt;&gt;</c> reference and as an object.</summary>
public sealed class SamplingTests : InstanceTest
{
    // Each weight is rounded to 1/256 up to three times, and texels differ by up to 1.
    private const double FilterPrecision = 0.02;
    private const int Count = 128;

    public static IEnumerable<object[]> Kinds => Reference.Kinds;

    [Theory]
    [MemberData(nameof(Kinds))]
    public void EveryFilterAndAddressModeMatchesTheReference(TextureKind kind)
    {
        TextureShape shape = Reference.ShapeOf(kind);
        CudaModule module = Compile(kind);
        foreach (TextureFilter filter in new[] { TextureFilter.Point, TextureFilter.Linear })
        {
            TextureOptions[] cases =
            [
                new(),
                new() { Address = TextureAddress.Border },
                new() { NormalizedCoordinates = true },
                new() { NormalizedCoordinates = true, Address = TextureAddress.Wrap },
                new() { NormalizedCoordinates = true, Address = TextureAddress.Mirror },
                new() { NormalizedCoordinates = true, AddressX = TextureAddress.Wrap, AddressY = TextureAddress.Border, AddressZ = TextureAddress.Mirror },
            ];
            foreach (TextureOptions options in cases)
            {
                (options.Filter, options.BorderColor) = (filter, new(0.75f, 0, 0, 0));
                Check(module, "plain", shape, options, 0, 0);
            }
        }
    }

    [Theory]
    [MemberData(nameof(Kinds))]
    public void MipmapLevelsAreChosenBiasedClampedAndBlended(TextureKind kind)
    {
        TextureShape shape = Reference.ShapeOf(kind).WithMipmaps();
        CudaModule module = Compile(kind);
        foreach (float lod in new[] { -1, 0.25f, 1, 1.75f, 9 })
        {
            Check(module, "level", shape, new() { NormalizedCoordinates = true }, lod, lod);
            Check(module, "level", shape, new() { NormalizedCoordinates = true, Filter = TextureFilter.Linear, MipmapFilter = TextureFilter.Linear }, lod, lod);
            Check(module, "level", shape, new() { NormalizedCoordinates = true, MipmapFilter = TextureFilter.Linear, MipmapBias = -0.5f, MinLevel = 0.25f, MaxLevel = 1.5f }, lod, lod);
        }
    }

    [Theory]
    [MemberData(nameof(Kinds))]
    public void AGradientChoosesTheLevelWhoseTexelsAreItsSize(TextureKind kind)
    {
        TextureShape shape = Reference.ShapeOf(kind).WithMipmaps();
        CudaModule module = Compile(kind);
        var options = new TextureOptions { NormalizedCoordinates = true };
        Check(module, "gradient", shape, options, 0.001f, 0);
        if (Reference.IsCube(kind))
        {
            // Near the centre of the face +z, a face is 2 wide.
            Check(module, "gradient", shape, options, 4f / shape.Width, 1, [new(0.01f, 0.02f, 1, 0), new(-0.3f, 0.1f, 1, 0)]);
        }
        else
        {
            Check(module, "gradient", shape, options, 2f / shape.Width, 1);
            Check(module, "gradient", shape, options, 4f / shape.Width, 2);
        }
    }

    [Fact]
    public void AGatherGivesOneChannelOfFourNeighbours()
    {
        CudaModule module = Gpu.Compile("""
            texture<uchar2, 2> source;
            __global__ void gather(uchar4* output) {
                output[0] = tex2Dgather(source, 2.0f, 1.0f);
                output[1] = tex2Dgather(source, 1.0f, 1.0f, 1);
            }
            """);
        UChar2[] texels = [new(1, 11), new(2, 12), new(3, 13), new(4, 14), new(5, 15), new(6, 16)];
        module.BindTexture("source", Gpu.CreateTexture(texels, TextureShape.Of2D(3, 2)));
        DeviceBuffer<UChar4> output = Gpu.Allocate<UChar4>(2);
        module.GetKernel("gather").Launch(new LaunchShape(1, 1), output);
        Assert.Equal<UChar4>([new(5, 6, 3, 2), new(14, 15, 12, 11)], output.ToArray());
    }

    private CudaModule Compile(TextureKind kind)
    {
        string name = "tex" + Reference.Suffix(kind), at = Reference.Position(kind);
        string slope = Reference.IsCube(kind) || kind == TextureKind.Texture3D ? "float4" : Reference.Axes(kind) == 2 ? "float2" : "float";
        return Gpu.Compile($$"""
            texture<float, cudaTextureType{{Reference.Suffix(kind)}}, cudaReadModeElementType> source;
            __device__ cudaTextureObject_t global;

            #define KERNEL(kernel, fetch, ...) \
                __global__ void kernel(float3* output, const float4* positions, cudaTextureObject_t argument, float detail) { \
                    float4 p = positions[threadIdx.x]; \
                    {{slope}} dx = {detail}, dy = {0}; \
                    output[threadIdx.x] = make_float3(fetch(source, __VA_ARGS__), fetch<float>(global, __VA_ARGS__), fetch<float>(argument, __VA_ARGS__)); \
                }
            KERNEL(plain, {{name}}, {{at}})
            KERNEL(level, {{name}}Lod, {{at}}, detail)
            KERNEL(gradient, {{name}}Grad, {{at}}, dx, dy)
            """);
    }

    private void Check(CudaModule module, string kernel, TextureShape shape, TextureOptions options, float detail, double lod, Float4[]? positions = null)
    {
        float[] texels = Reference.RandomTexels(shape);
        var reference = new Reference(texels, shape, options);
        positions ??= reference.RandomPositions(Count);
        using Texture<float> texture = Gpu.CreateTexture(texels, shape, options);
        using DeviceBuffer<Float3> output = Gpu.Allocate<Float3>(positions.Length);
        module.BindTexture("source", texture);
        module.BindTexture("global", texture);
        module.GetKernel(kernel).Launch(new LaunchShape(1, positions.Length), output, Gpu.Upload(positions), texture, detail);

        Float3[] results = output.ToArray();
        bool blends = options.Filter == TextureFilter.Linear || options.MipmapFilter == TextureFilter.Linear;
        Assert.Equal([.. positions.Select(p => reference.Sample(p, lod))], [.. results.Select(result => result.X)], blends ? FilterPrecision : 0);
        Assert.All(results, result => Assert.Equal(new Float3(result.X, result.X, result.X), result));
    }
}
