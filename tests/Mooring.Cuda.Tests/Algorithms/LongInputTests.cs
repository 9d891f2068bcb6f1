using Mooring.Cuda.Algorithms;

namespace Mooring.Cuda.Tests.Algorithms;

/// <summary>Inputs that no .NET array could hold, so each has a pattern whose results are known.</summary>
[GpuOnly("takes billions of elements")]
[Exclusive]
public sealed class LongInputTests : InstanceTest
{
    private const long Rounds = (1 << 24) + 50;
    private const long Length = 256 * Rounds;

    [Fact]
    public void LengthsPast32BitsWork()
    {
        Skip.If(Gpu.Device.GetFreeMemory() < 9 * Length, "needs 40 GB of device memory");
        using DeviceBuffer<byte> bytes = Gpu.AllocateUninitialized<byte>(Length), other = Gpu.AllocateUninitialized<byte>(Length);
        using DeviceBuffer<long> counts = Gpu.Allocate<long>(256);

        // Each value comes once in every 256 elements.
        bytes.Map(bytes, "i * 37 % 256");
        Assert.Equal(Rounds * 255 * 128, bytes.Sum());
        Assert.Equal([127.5, 65535 / 12.0], [bytes.MeanAndVariance().Mean, bytes.MeanAndVariance().Variance], 1e-6);
        bytes.Histogram(counts, 0, 256);
        Assert.Equal(Enumerable.Repeat(Rounds, 256), counts.ToArray());
        Assert.Contains("64 bits", Assert.Throws<ArgumentException>(() => bytes.Histogram(counts.Cast<uint>(), 0, 256)).Message);

        Assert.Equal(255 * Rounds, bytes.SelectFlagged(bytes, other));
        Assert.Equal(0, Mismatches(other.Slice(0, 255 * Rounds), "(i % 255 + 1) * 37 % 256"));

        using (DeviceBuffer<uint> wide = Gpu.AllocateUninitialized<uint>(Length))
        {
            bytes.ConvertTo(wide, 0, 3);
            wide.ExclusiveScan(wide);
            Assert.Equal(0, Mismatches(wide, "unsigned(3 * i)"));
        }

        // The values show that the sort is stable.
        other.Map(other, "i / 256 % 251");
        bytes.Sort(other);
        Assert.Equal(0, Mismatches(bytes, $"i / {Rounds}"));
        Assert.Equal(0, Mismatches(other, $"i % {Rounds} % 251"));
        bytes.SortDescending();
        Assert.Equal(0, Mismatches(bytes, $"255 - i / {Rounds}"));

        bytes.Clear();
        bytes.Slice(Length - 3).CopyFrom(new byte[] { 8, 9, 8 });
        bytes.TopK(other.Slice(0, 4), counts.Slice(0, 4));
        Assert.Equal([Length - 2, Length - 3, Length - 1, 0], counts.Slice(0, 4).ToArray());
        Assert.Equal((Length - 2, 9), (bytes.ArgMax(), (int)bytes.Max()));

        bytes.FillRandomBits(5);
        other.Slice(0, 1000).FillRandomBits(new RandomSeed(5, Length - 1000));
        Assert.Equal(other.Slice(0, 1000).ToArray(), bytes.Slice(Length - 1000).ToArray());
    }

    [Fact]
    public void ASortOfManyTilesMatchesArraySort()
    {
        using DeviceBuffer<float> keys = Gpu.AllocateUninitialized<float>(8_000_001);
        using DeviceBuffer<int> places = Gpu.AllocateUninitialized<int>(keys.Length);
        keys.FillNormal(9);
        places.Map(places, "i");
        float[] original = keys.ToArray(), expected = [.. original];
        Array.Sort(expected);
        keys.Sort(places);
        Numbers.SameBits(expected, keys.ToArray());
        Numbers.SameBits(expected, Array.ConvertAll(places.ToArray(), place => original[place]));
        keys.CopyFrom(original);
        keys.Sort();
        Numbers.SameBits(expected, keys.ToArray());
    }

    private static long Mismatches<T>(DeviceBuffer<T> values, string expected)
        where T : unmanaged => values.Reduce($"x != ({expected})", "a + b", 0L);
}
