namespace Mooring.Cuda.Tests;

public sealed class FormatTests : InstanceTest
{
    private const int Width = 5;

    [Fact]
    public void EveryIntegerFormatIsReadAsItIsWithItsBorder()
    {
        Integers<sbyte, Char2, Char4>("signed char", "char", [.. Values(-128, 127).Select(value => (sbyte)value)], -128);
        Integers<byte, UChar2, UChar4>("unsigned char", "uchar", [.. Values(0, 255).Select(value => (byte)value)], 255);
        Integers<short, Short2, Short4>("short", "short", [.. Values(-32768, 32767).Select(value => (short)value)], -300);
        Integers<ushort, UShort2, UShort4>("unsigned short", "ushort", [.. Values(0, 65535).Select(value => (ushort)value)], 65535);
        Integers<int, Int2, Int4>("int", "int", [.. Values(int.MinValue, int.MaxValue).Select(value => (int)value)], -1);
        Integers<uint, UInt2, UInt4>("unsigned", "uint", [.. Values(0, uint.MaxValue).Select(value => (uint)value)], 3_000_000_000u);
    }

    [Fact]
    public void SmallIntegersAreReadAsFractionsOfTheirRange()
    {
        Normalized<sbyte, Char2, Char4>("signed char", "char", -128, 127, value => (sbyte)value);
        Normalized<byte, UChar2, UChar4>("unsigned char", "uchar", 0, 255, value => (byte)value);
        Normalized<short, Short2, Short4>("short", "short", -32768, 32767, value => (short)value);
        Normalized<ushort, UShort2, UShort4>("unsigned short", "ushort", 0, 65535, value => (ushort)value);
    }

    [Fact]
    public void FloatsAndHalvesAreReadAsFloats()
    {
        float[] values = [.. Values(-1000, 1000).Select(value => value / 8f)];
        var options = new TextureOptions { Address = TextureAddress.Border, BorderColor = new(0.5f, 0.5f, 0.5f, 0.5f) };
        Lanes<float, Float2, Float4, float>("float", "float", values, options, values, 0.5f);
        Lanes<Float16, Half2, Half4, float>("float", "float", [.. values.Select(value => (Float16)value)], options, values, 0.5f);
    }

    [Fact]
    public void SrgbDecodesColourButNotAlpha()
    {
        byte[] codes = [.. Values(0, 255).Select(value => (byte)value)];
        static float Decode(double value) => (float)(value <= 0.04045 ? value / 12.92 : Math.Pow((value + 0.055) / 1.055, 2.4));
        var options = new TextureOptions { Srgb = true, ReadMode = TextureReadMode.NormalizedFloat };
        float[] read = Read<UChar4, float>(Compile("unsigned char", "uchar", options), 4, Cast<byte, UChar4>(codes), options);
        Assert.Equal([.. codes.Select((code, i) => i % 4 == 3 ? code / 255f : Decode(code / 255.0))], [.. read.Take(codes.Length)], 0.004);
    }

    [Fact]
    public void AFilteredSixteenBitRampKeepsAllItsBits()
    {
        CudaModule module = Gpu.Compile("""
            __global__ void ramp(float* output, cudaTextureObject_t source) {
                output[threadIdx.x] = 65535 * tex1D<float>(source, 0.5f + threadIdx.x / 256.0f);
            }
            """);
        var options = new TextureOptions { Filter = TextureFilter.Linear, ReadMode = TextureReadMode.NormalizedFloat };
        DeviceBuffer<float> output = Gpu.Allocate<float>(257);
        module.GetKernel("ramp").Launch(new LaunchShape(1, 257), output, Gpu.CreateTexture<ushort>([60_000, 60_256], TextureShape.Of1D(2), options));
        Assert.Equal([.. Enumerable.Range(60_000, 257).Select(value => (float)value)], output.ToArray(), 0.01);
    }

    /// <summary>Enough for four channels, from the lowest to the highest.</summary>
    private static IEnumerable<long> Values(long lowest, long highest) => Enumerable.Range(0, 4 * Width).Select(i => lowest + ((highest - lowest) * i / ((4 * Width) - 1)));

    private static unsafe TTo[] Cast<TFrom, TTo>(TFrom[] values)
        where TFrom : unmanaged
        where TTo : unmanaged
    {
        var cast = new TTo[values.Length * sizeof(TFrom) / sizeof(TTo)];
        fixed (void* from = values, to = cast)
        {
            Buffer.MemoryCopy(from, to, cast.Length * sizeof(TTo), cast.Length * sizeof(TTo));
        }

        return cast;
    }

    private void Integers<T, T2, T4>(string scalar, string stem, T[] values, T border)
        where T : unmanaged, IConvertible
        where T2 : unmanaged
        where T4 : unmanaged
    {
        float colour = border.ToSingle(null);
        Lanes<T, T2, T4, T>(scalar, stem, values, new() { Address = TextureAddress.Border, BorderColor = new(colour, colour, colour, colour) }, values, border);
    }

    private void Normalized<T, T2, T4>(string scalar, string stem, int lowest, int highest, Func<long, T> convert)
        where T : unmanaged
        where T2 : unmanaged
        where T4 : unmanaged
    {
        var options = new TextureOptions { ReadMode = TextureReadMode.NormalizedFloat, Address = TextureAddress.Border, BorderColor = new(1, 1, 1, 1) };
        float[] expected = [.. Values(lowest, highest).Select(value => Math.Max(-1, (float)((double)value / highest)))];
        Lanes<T, T2, T4, float>(scalar, stem, [.. Values(lowest, highest).Select(convert)], options, expected, 1);
    }

    /// <summary>Reads <paramref name="values"/> as texels of one, two and four channels, and then one texel past them.</summary>
    private void Lanes<T, T2, T4, TResult>(string scalar, string stem, T[] values, TextureOptions options, TResult[] expected, TResult border)
        where T : unmanaged
        where T2 : unmanaged
        where T4 : unmanaged
        where TResult : unmanaged
    {
        CudaModule module = Compile(scalar, stem, options);
        Assert.Equal([.. expected, border], Read<T, TResult>(module, 1, values, options));
        Assert.Equal([.. expected, border, border], Read<T2, TResult>(module, 2, Cast<T, T2>(values), options));
        Assert.Equal([.. expected, border, border, border, border], Read<T4, TResult>(module, 4, Cast<T, T4>(values), options));
    }

    private CudaModule Compile(string scalar, string stem, TextureOptions options) => Gpu.Compile($$"""
        #define KERNEL(lanes, type) \
            texture<type, 2, cudaReadMode{{options.ReadMode}}> source##lanes; \
            __global__ void read##lanes(void* output) { \
                auto texel = tex2D(source##lanes, threadIdx.x + 0.5f, 0.5f); \
                ((decltype(texel)*)output)[threadIdx.x] = texel; \
            }
        KERNEL(1, {{scalar}})
        KERNEL(2, {{stem}}2)
        KERNEL(4, {{stem}}4)
        """);

    private TResult[] Read<T, TResult>(CudaModule module, int lanes, T[] texels, TextureOptions options)
        where T : unmanaged
        where TResult : unmanaged
    {
        DeviceBuffer<TResult> output = Gpu.Allocate<TResult>((texels.Length + 1) * lanes);
        module.BindTexture($"source{lanes}", Gpu.CreateTexture(texels, TextureShape.Of2D(texels.Length, 1), options));
        module.GetKernel($"read{lanes}").Launch(new LaunchShape(1, texels.Length + 1), output);
        return output.ToArray();
    }
}
