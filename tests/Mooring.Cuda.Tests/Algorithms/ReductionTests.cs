using Mooring.Cuda.Algorithms;
using static Mooring.Cuda.Tests.Algorithms.Numbers;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class ReductionTests : InstanceTest
{
    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void SumsAndMomentsMatchPlainLoops(bool isChecked) => Trial.ForEachType(isChecked, SumsAndMoments<int>);

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ExtremesAreTheFirstThatMathMinAndMaxWouldPick(bool isChecked) => Trial.ForEachType(isChecked, Extremes<int>);

    [Fact]
    public async Task NarrowTypesSumInWiderOnes()
    {
        Assert.Equal(510L, Twice(byte.MaxValue).Sum());
        Assert.Equal(-256L, Twice(sbyte.MinValue).Sum());
        Assert.Equal(-65536L, Twice(short.MinValue).Sum());
        Assert.Equal(131070L, Twice(ushort.MaxValue).Sum());
        Assert.Equal(2L * int.MinValue, Twice(int.MinValue).Sum());
        Assert.Equal(2L * uint.MaxValue, await Twice(uint.MaxValue).SumAsync());
        Assert.Equal(120000f, await Twice((Float16)60000f).SumAsync());
#if NET
        Assert.Equal((120000f, 120000f), (Twice((Half)60000f).Sum(), await Twice((Half)60000f).SumAsync()));
#endif
        Assert.Equal(6f, Twice((BFloat16)3f).Sum());
        Assert.Equal(-2L, await Twice(long.MaxValue).SumAsync());

        DeviceBuffer<T> Twice<T>(T value)
            where T : unmanaged => Gpu.Upload(new[] { value, value });
    }

    [Fact]
    public async Task AResultCanBeAwaitedOrLeftOnTheDevice()
    {
        using DeviceBuffer<float> values = Gpu.Upload(new float[] { 4, 9, 1, 2 }), found = Gpu.Allocate<float>(2);
        using DeviceBuffer<long> indices = Gpu.Allocate<long>(2);
        using DeviceBuffer<double> moments = Gpu.Allocate<double>(2);
        values.Min(found.Slice(0, 1));
        values.Max(found.Slice(1));
        values.ArgMin(indices.Slice(0, 1));
        values.ArgMax(indices.Slice(1));
        values.MeanAndVariance(moments);
        Assert.Equal([1f, 9f], found.ToArray());
        Assert.Equal([2L, 1L], indices.ToArray());
        Assert.Equal([4, 9.5], moments.ToArray(), 1e-14);

        (Task<float> least, Task<float> greatest, Task<long> first, Task<long> last) = (values.MinAsync(), values.MaxAsync(), values.ArgMinAsync(), values.ArgMaxAsync());
        Task<(double Mean, double Variance)> both = values.MeanAndVarianceAsync();
        values.Clear();
        Assert.Equal((1f, 9f, 2L, 1L), (await least, await greatest, await first, await last));
        Assert.Equal(9.5, (await both).Variance, 1e-14);
    }

    [Fact]
    public void EveryAsyncMethodTakesATokenWithoutAStream()
    {
        using DeviceBuffer<float> values = Gpu.Allocate<float>(4), kept = Gpu.Allocate<float>(4);
        var token = new CancellationToken(canceled: true);
        Task<long> wide = values.Cast<int>().SumAsync(token);
        Task[] tasks =
        [
            wide, values.SumAsync(token), values.MinAsync(token), values.MaxAsync(token), values.ArgMinAsync(token), values.ArgMaxAsync(token),
            values.MeanAndVarianceAsync(token), values.SelectFlaggedAsync(values.Cast<int>(), kept, token), values.ReduceAsync("x", "a + b", 0f, token),
        ];
        Assert.All(tasks, task => Assert.True(task.IsCanceled));
    }

    [Fact]
    public void NaNAndInfinityPassThroughSumsAndMoments()
    {
        const double Infinity = double.PositiveInfinity;
        foreach ((double first, double last, double mean) in new[] { (Infinity, 1, Infinity), (1, -Infinity, -Infinity), (Infinity, -Infinity, double.NaN), (1, double.NaN, double.NaN) })
        {
            using DeviceBuffer<double> values = Gpu.Upload<double>([first, .. new double[10_000], last]);
            Assert.Equal((mean, (mean, double.NaN)), (values.Sum(), values.MeanAndVariance()));
        }
    }

    // Half of the values are the first and half the second. In the last row only the sum of the squares is too large.
    [Theory]
    [InlineData(1e308, -1e308, 0.0, double.PositiveInfinity)]
    [InlineData(1e200, 2e200, 1.5e200, double.PositiveInfinity)]
    [InlineData(1.7e308, 1.7e308, 1.7e308, 0.0)]
    [InlineData(1e154, -1e154, 0.0, 1e308)]
    public void MomentsOverflowOnlyIfTheirTrueValuesDo(double first, double second, double mean, double variance)
    {
        foreach (int length in new[] { 2, 10_000 })
        {
            using DeviceBuffer<double> values = Gpu.Upload(Enumerable.Range(0, length).Select(i => i % 2 == 0 ? first : second).ToArray());
            (double Mean, double Variance) found = values.MeanAndVariance();
            Assert.Equal(mean, found.Mean, 1e-14 * first);
            Assert.True(found.Variance == variance || Math.Abs((found.Variance / variance) - 1) < 1e-14, $"the variance is {found.Variance}");
        }
    }

    [Fact]
    public void ALargeMeanDoesNotSwallowASmallVariance()
    {
        using DeviceBuffer<double> steps = Gpu.Upload(Enumerable.Range(0, 30_000).Select(i => 1e9 + (i % 3)).ToArray());
        Assert.Equal(2 / 3.0, steps.MeanAndVariance().Variance, 1e-6);
        using DeviceBuffer<double> constant = Gpu.Upload(Enumerable.Repeat(0.1, 30_000).ToArray());
        Assert.Equal((0.1, 0.0), constant.MeanAndVariance());
    }

    [Fact]
    public void FloatingPointSumsHaveTheSameBitsOnEachRun()
    {
        using DeviceBuffer<double> values = Gpu.AllocateUninitialized<double>(TestHost.OnEmulator ? 150_000 : 5_000_000), running = Gpu.Allocate<double>(values.Length);
        values.FillNormal(1);
        values.InclusiveScan(running);
        (double sum, double[] sums) = (values.Sum(), running.ToArray());
        for (int run = 0; run < (TestHost.OnEmulator ? 1 : 10); run++)
        {
            values.InclusiveScan(running);
            SameBits(sums, running.ToArray());
            Assert.Equal(sum, values.Sum());
        }
    }

    // A vector, a tile, the most for one block, and on the emulator the most for one round of the grid.
    private static unsafe IEnumerable<int> Lengths<T>(Trial trial)
        where T : unmanaged
    {
        int[] bytes = sizeof(T) == 8 || trial.IsExhaustive ? [16, 16 << 10, 64 << 10, 528 << 10] : [16, 16 << 10, 65 << 10];
        return trial.Lengths([.. bytes.Select(count => count / sizeof(T))]);
    }

    private static void SumsAndMoments<T>(Trial trial)
        where T : unmanaged
    {
        foreach (int length in Lengths<T>(trial))
        {
            T[] values = trial.Random.Tame<T>(length);
            double[] reals = Array.ConvertAll(values, Real);
            DeviceBuffer<T> placed = trial.Place(values);
            if (IsInteger<T>())
            {
                ulong sum = values.Aggregate(0ul, (total, value) => total + Extended(value));
                DeviceBuffer<long> result = trial.Room<long>(1);
                placed.Sum(result);
                Assert.Equal(((long)sum, FromBits<T>(sum)), (result.ToArray()[0], placed.Sum()));
            }
            else
            {
                DeviceBuffer<double> result = trial.Room<double>(1);
                placed.Sum(result);
                Assert.Equal(reals.Sum(), result.ToArray()[0], (typeof(T) == typeof(double) ? 1e-13 : 2e-7) * reals.Sum(Math.Abs));
                SameBits([Nearest<T>(result.ToArray()[0])], [placed.Sum()]);
            }

            if (length > 0)
            {
                double mean = reals.Average(), variance = reals.Average(value => (value - mean) * (value - mean));
                (double Mean, double Variance) found = placed.MeanAndVariance();
                Assert.Equal(mean, found.Mean, 1e-11 * reals.Average(Math.Abs));
                Assert.Equal(variance, found.Variance, 1e-11 * variance);
            }
        }
    }

    private static void Extremes<T>(Trial trial)
        where T : unmanaged
    {
        foreach (int length in Lengths<T>(trial).Where(length => length > 0))
        {
            // A NaN decides alone, so most rounds have none. Some have only zeros, and some their extreme at the very end.
            int kind = trial.Random.Next(5);
            T[] values = kind switch
            {
                0 => trial.Random.Wild<T>(length),
                1 => [.. Enumerable.Range(0, length).Select(_ => Nearest<T>(trial.Random.Next(9) == 0 ? -0.0 : 0.0))],
                2 => [.. new T[length - 1], Nearest<T>(1)],
                _ => trial.Random.Tame<T>(length),
            };
            DeviceBuffer<T> placed = trial.Place(values);
            (int least, int greatest) = (FirstExtreme(values, -1), FirstExtreme(values, 1));
            Assert.Equal(((long)least, (long)greatest), (placed.ArgMin(), placed.ArgMax()));
            SameBits([values[least], values[greatest]], [placed.Min(), placed.Max()]);
        }
    }

    private static int FirstExtreme<T>(T[] values, int direction)
    {
        int best = 0;
        for (int i = 0; i < values.Length; i++)
        {
            if (double.IsNaN(Real(values[i])))
            {
                return i;
            }

            int order = Compare(values[i], values[best]) is not 0 and int unequal ? unequal : (1 / Real(values[i])).CompareTo(1 / Real(values[best]));
            best = Math.Sign(order) == direction ? i : best;
        }

        return best;
    }
}
