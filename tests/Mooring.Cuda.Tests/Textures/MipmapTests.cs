namespace Mooring.Cuda.Tests;

public sealed class MipmapTests : InstanceTest
{
    private static readonly TextureOptions Plain = new() { NormalizedCoordinates = true };
    private static readonly TextureOptions Srgb = new() { NormalizedCoordinates = true, ReadMode = TextureReadMode.NormalizedFloat, Srgb = true };

    public static IEnumerable<object[]> Kinds => Reference.Kinds;

    [Theory]
    [MemberData(nameof(Kinds))]
    public void EachLevelIsTheMeanOfTheOneBeforeInEveryShape(TextureKind kind) =>
        Compare(Reference.ShapeOf(kind), 1, random => (float)random.NextDouble(), texel => [texel], 1e-7);

    [Theory]
    [InlineData(16, 8, 4)]
    [InlineData(21, 7, 3)]
    [InlineData(1, 45, 2)]
    [InlineData(70, 1, 1)]
    public void EvenAndOddSidesAreWeighedByArea(int width, int height, int depth) =>
        Compare(TextureShape.Of3D(width, height, depth), 2, random => new Float2(random.Next(-99, 99), random.Next(9)), texel => [texel.X, texel.Y], 1e-5);

    [Fact]
    public void EveryChannelTypeIsRoundedToTheNearest()
    {
        const double Half = 0.500001;
        TextureShape shape = TextureShape.Of2D(14, 9);
        static int Any(Random random) => random.Next(int.MinValue, int.MaxValue);
        Compare(shape, 4, r => new UChar4((byte)Any(r), (byte)Any(r), 255, 0), t => [t.X, t.Y, t.Z, t.W], Half);
        Compare(shape, 2, r => new Char2((sbyte)Any(r), sbyte.MinValue), t => [t.X, t.Y], Half);
        Compare(shape, 1, r => (ushort)Any(r), t => [t], Half);
        Compare(shape, 1, r => (short)Any(r), t => [t], Half);
        Compare(shape, 2, r => new UInt2((uint)Any(r), uint.MaxValue), t => [t.X, t.Y], 0.5001);
        Compare(shape, 4, r => new Int4(Any(r), int.MinValue, int.MaxValue, -1), t => [t.X, t.Y, t.Z, t.W], 0.5001);
        Compare(shape, 2, r => new Half2((Float16)(float)r.NextDouble(), (Float16)(-60000f)), t => [t.X, t.Y], 1.001 / 4096);
    }

    [Fact]
    public void SrgbColoursAreAveragedAsLightAndAlphaAsItIs()
    {
        Compare(TextureShape.Of2D(22, 9), 4, r => new UChar4((byte)r.Next(256), (byte)r.Next(16), 77, (byte)r.Next(256)), t => [t.X, t.Y, t.Z, t.W], 0.501, srgbChannels: 3);
        Compare(TextureShape.Of2D(6, 5), 1, r => (byte)r.Next(256), t => [t], 0.501, srgbChannels: 1);

        Texture<UChar2> texture = Gpu.CreateTexture<UChar2>([new(0, 0), new(255, 254), default], TextureShape.Of1D(2).WithMipmaps(), Srgb);
        texture.GenerateMipmaps();
        Assert.Equal(new UChar2(188, 127), texture.ToArray()[2]);
    }

    [Fact]
    public void AGraphGeneratesThemAtEachReplay()
    {
        TextureShape shape = TextureShape.Of2D(2, 2).WithMipmaps();
        Texture<float> texture = Gpu.CreateTexture<float>(shape, Plain);
        CudaGraph graph = Gpu.Record(texture.GenerateMipmaps);
        foreach (float last in new[] { 6f, 10f })
        {
            texture.Slice(shape.Level(0)).CopyFrom([1, 2, 3, last]);
            graph.Launch();
            Assert.Equal([1, 2, 3, last, (6 + last) / 4], texture.ToArray());
        }
    }

    [Fact]
    public void OneLevelNeedsNothingAndARestorableTextureIsRefused()
    {
        Texture<int> single = Gpu.CreateTexture([1, 3], TextureShape.Of1D(2));
        single.GenerateMipmaps();
        Assert.Equal([1, 3], single.ToArray());

        Texture<int> restorable = Gpu.CreateTexture([1, 3, 9], TextureShape.Of1D(2).WithMipmaps(), new TextureOptions { NormalizedCoordinates = true, Restorable = true });
        Refusal.Says(() => restorable.GenerateMipmaps(), "mipmaps", "Restorable");
        Assert.Equal([1, 3, 9], restorable.ToArray());
    }

    // The share of new texel `at` that old texel `under` covers, where `from` texels become `to`.
    private static double Share(int at, int under, int from, int to) =>
        Math.Max(0, Math.Min((at + 1.0) / to, (under + 1.0) / from) - Math.Max((double)at / to, (double)under / from)) * to;

    private static double ToLight(double code) => code / 255 <= 0.04045 ? code / 255 / 12.92 : Math.Pow(((code / 255) + 0.055) / 1.055, 2.4);

    private static double ToCode(double light) => 255 * (light <= 0.0031308 ? light * 12.92 : (1.055 * Math.Pow(light, 1 / 2.4)) - 0.055);

    private static IEnumerable<(int X, int Y, int Z)> Points(TextureRegion level) =>
        from z in Enumerable.Range(0, level.Depth) from y in Enumerable.Range(0, level.Height) from x in Enumerable.Range(0, level.Width) select (x, y, z);

    private void Compare<T>(TextureShape first, int channels, Func<Random, T> next, Func<T, double[]> lanes, double tolerance, int srgbChannels = 0)
        where T : unmanaged
    {
        (TextureShape shape, var random) = (first.WithMipmaps(), new Random(first.Width));
        T[] values = [.. Enumerable.Range(0, (int)shape.Length).Select(_ => next(random))];
        using Texture<T> texture = Gpu.CreateTexture(values, shape, srgbChannels > 0 ? Srgb : Plain);
        texture.GenerateMipmaps();
        Assert.Equal(values.Take((int)first.Length), texture.Slice(shape.Level(0)).ToArray());

        for (int level = 1; level < shape.Levels; level++)
        {
            (TextureRegion from, TextureRegion to) = (shape.Level(level - 1), shape.Level(level));
            (double[][] old, T[] made) = (Array.ConvertAll(texture.Slice(from).ToArray(), texel => lanes(texel)), texture.Slice(to).ToArray());
            foreach (((int x, int y, int z), T texel) in Points(to).Zip(made, (point, texel) => (point, texel)))
            {
                double[] weights = [.. Points(from).Select(it => Share(x, it.X, from.Width, to.Width) * Share(y, it.Y, from.Height, to.Height) * Share(z, it.Z, from.Depth, to.Depth))];
                for (int channel = 0; channel < channels; channel++)
                {
                    bool isSrgb = channel < srgbChannels;
                    double mean = weights.Zip(old, (weight, under) => weight * (isSrgb ? ToLight(under[channel]) : under[channel])).Sum();
                    Assert.Equal(isSrgb ? ToCode(mean) : mean, lanes(texel)[channel], tolerance);
                }
            }
        }
    }
}
