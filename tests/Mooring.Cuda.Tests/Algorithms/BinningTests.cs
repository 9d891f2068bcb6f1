using Mooring.Cuda.Algorithms;
using static Mooring.Cuda.Tests.Algorithms.Numbers;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class BinningTests : InstanceTest
{
    private const int ConvertTile = 2048;

    // Whole and broken widths, a narrow range far from zero, the most bins in shared memory and one more, and extreme scales.
    private static readonly (int Bins, double Lower, double Upper)[] Ranges =
    [
        (256, 0, 256), (49, -49, 49), (7, 0.1, 99.3), (1, -1, 1), (100, 1e9, 1e9 + 100), (12288, -100, 300), (12289, 0, 12289),
        (10, -1e300, 1e300), (3, 0, 1e-40), (1000, -4e18, 9e18), (4096, -1024, 3072), (1024, 0, 256),
    ];

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void AHistogramFollowsItsFormulaAlsoAtTheEdgesOfBins(bool isChecked) => Trial.ForEachType(isChecked, Histograms<int>);

    [Fact]
    public void AHistogramFromTheLeastToTheGreatestCountsEveryValue()
    {
        Assert.Equal([1, 0, 1, 2], Counts([10, 15, 17, 18], 4));
        Assert.Equal([1, 2], Counts([0, 3, 5], 2));
        Assert.Equal([0, 0, 4], Counts([7, 7, 7, 7], 3));

        using DeviceBuffer<byte> all = Gpu.Upload(Enumerable.Range(0, 256).Select(value => (byte)value).ToArray());
        using DeviceBuffer<int> each = Gpu.Allocate<int>(256);
        all.Histogram(each, 0, 256);
        Assert.Equal(Enumerable.Repeat(1, 256), each.ToArray());
        all.Histogram(each, 9, 9);
        Assert.Equal([.. new int[255], 1], each.ToArray());

        int[] Counts(short[] pixels, int bins)
        {
            using DeviceBuffer<short> image = Gpu.Upload(pixels);
            using DeviceBuffer<int> counts = Gpu.Allocate<int>(bins);
            image.Histogram(counts, image.Min(), image.Max());
            return counts.ToArray();
        }
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ConversionRoundsAndSaturatesBetweenAllTypes(bool isChecked)
    {
        using var trial = new Trial(isChecked);
        foreach ((Type from, Type to) in Trial.Types.SelectMany(from => Trial.Types.Select(to => (from, to))))
        {
            if (!isChecked || from == to)
            {
                trial.Run(Conversions<int, int>, from, to);
            }
        }
    }

    private static unsafe void Histograms<T>(Trial trial)
        where T : unmanaged
    {
        int turn = trial.Random.Next(Ranges.Length);
        foreach (int length in trial.Lengths([16, 300, 301, 302, (32 << 10) / sizeof(T), .. trial.IsExhaustive || sizeof(T) == 8 ? [(544 << 10) / sizeof(T)] : Array.Empty<int>()]))
        {
            (int bins, double lower, double upper) = Ranges[turn++ % Ranges.Length];
            T[] values = trial.Random.Wild<T>(length);
            for (int i = 0; i < length; i += 1 + trial.Random.Next(2))
            {
                // On an edge or a step beside it, or anywhere in the range.
                double place = trial.Random.Next(bins + 1) + (trial.Random.Next(2) * trial.Random.NextDouble());
                values[i] = FromBits<T>(Bits(Nearest<T>(lower + (place * (upper - lower) / bins))) + (ulong)trial.Random.Next(-1, 2));
            }

            long[] expected = new long[bins];
            foreach (double value in values.Select(Real).Where(value => value >= lower && value <= upper))
            {
                expected[Math.Min((int)((value - lower) * bins / (upper - lower)), bins - 1)]++;
            }

            if (trial.Random.Next(2) == 0)
            {
                DeviceBuffer<long> counts = trial.Room<long>(bins);
                trial.Place(values).Histogram(counts, lower, upper);
                SameBits(expected, counts.ToArray());
            }
            else
            {
                DeviceBuffer<int> counts = trial.Room<int>(bins);
                trial.Place(values).Histogram(counts, lower, upper);
                SameBits(Array.ConvertAll(expected, count => (int)count), counts.ToArray());
            }
        }
    }

    private static void Conversions<T, TOther>(Trial trial)
        where T : unmanaged
        where TOther : unmanaged
    {
        foreach (int length in trial.Lengths(typeof(T) == typeof(TOther) || trial.IsExhaustive ? [256, ConvertTile] : [100]))
        {
            T[] values = [.. trial.Random.Wild<T>(length / 2), .. trial.Random.Tame<T>(length - (length / 2))];
            (DeviceBuffer<T> placed, DeviceBuffer<TOther> converted) = (trial.Place(values), trial.Room<TOther>(length));
            placed.ConvertTo(converted);
            Expect(value => IsInteger<T>() && IsInteger<TOther>() ? Saturate<TOther>(Whole(value)) : Nearest<TOther>(Real(value)));

            placed.ConvertTo(converted, scale: 2);
            Expect(value => Nearest<TOther>(Real(value) * 2));

            // Halving makes ties.
            (double scale, double offset) = trial.Random.Next(2) == 0 ? (0.5, 0) : (-1 / 3.0, 7.25);
            converted = placed as DeviceBuffer<TOther> ?? converted;
            placed.ConvertTo(converted, scale, offset);
            Expect(value => Nearest<TOther>((Real(value) * scale) + offset));

            void Expect(Func<T, TOther> convert) => SameBits([.. values.Select(convert).Select(OneNaN)], Array.ConvertAll(converted.ToArray(), OneNaN));
        }

        static TOther OneNaN(TOther value) => double.IsNaN(Real(value)) ? Nearest<TOther>(double.NaN) : value;
    }
}
