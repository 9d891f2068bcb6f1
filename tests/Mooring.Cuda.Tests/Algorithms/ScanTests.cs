using Mooring.Cuda.Algorithms;
using static Mooring.Cuda.Tests.Algorithms.Numbers;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class ScanTests
{
    private const int TileBytes = 32 << 10;
    private const int SelectTile = 8192;

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ScansMatchARunningSum(bool isChecked) => Trial.ForEachType(isChecked, Scans<int>);

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void SelectionKeepsTheFlaggedValuesInOrder(bool isChecked)
    {
        using var trial = new Trial(isChecked);
        trial.Run(Selections<int, byte>, typeof(float), typeof(byte));
        trial.Run(Selections<int, byte>, typeof(byte), typeof(bool));
        trial.Run(Selections<int, byte>, typeof(double), typeof(int));
        trial.Run(Selections<int, byte>, typeof(Float16), typeof(long));
        trial.Run(Selections<int, byte>, typeof(Int3), typeof(short));
    }

    // 1,024 tiles make a node of the tree's third level.
    [Fact]
    public void AScanIsRightAcrossTheLevelsOfItsTree()
    {
        using var trial = new Trial(isChecked: false);
        int tiles = trial.IsExhaustive ? 1024 + 32 + 2 : 64 + 2;
        long[] values = [.. Enumerable.Range(0, tiles * TileBytes / sizeof(long)).Select(_ => (long)trial.Random.Next())];
        using DeviceBuffer<long> sums = trial.Gpu.Upload(values);
        sums.InclusiveScan(sums);
        long sum = 0;
        SameBits(Array.ConvertAll(values, value => sum += value), sums.ToArray());
    }

    private static unsafe void Scans<T>(Trial trial)
        where T : unmanaged
    {
        if (sizeof(T) < 4)
        {
            Assert.Contains("ConvertTo", Assert.Throws<ArgumentException>(() => trial.Room<T>(1).InclusiveScan(trial.Room<T>(1))).Message);
            return;
        }

        int tile = TileBytes / sizeof(T);
        foreach (int length in trial.Lengths([128, tile / 8, tile, 2 * tile, .. trial.IsExhaustive || typeof(T) == typeof(long) ? [33 * tile] : Array.Empty<int>()]))
        {
            T[] values = trial.Random.Tame<T>(length);
            DeviceBuffer<T> placed = trial.Place(values), inclusive = trial.Room<T>(length);
            placed.InclusiveScan(inclusive);
            placed.ExclusiveScan(placed);
            (T[] through, T[] before) = (inclusive.ToArray(), placed.ToArray());
            if (IsInteger<T>())
            {
                ulong sum = 0;
                T[] sums = [default, .. values.Select(value => FromBits<T>(sum += Extended(value)))];
                SameBits([.. sums.Skip(1)], through);
                SameBits([.. sums.Take(length)], before);
                continue;
            }

            double real = 0, error = 0;
            for (int i = 0; i < length; i++)
            {
                Assert.True(Math.Abs(real - Real(before[i])) <= error, "an exclusive sum is wrong");
                real += Real(values[i]);
                error += Math.Abs(Real(values[i])) * (sizeof(T) == 4 ? 1e-6 : 1e-13);
                Assert.True(Math.Abs(real - Real(through[i])) <= error, "an inclusive sum is wrong");
            }
        }
    }

    private static unsafe void Selections<T, TFlag>(Trial trial)
        where T : unmanaged
        where TFlag : unmanaged
    {
        foreach (int length in trial.Lengths(32, SelectTile / 8, SelectTile, 2 * SelectTile))
        {
            byte[] bytes = new byte[length * sizeof(T)];
            trial.Random.NextBytes(bytes);
            DeviceBuffer<T> placed = trial.Room<T>(length);
            placed.Cast<byte>().CopyFrom(bytes);

            // Only a flag's highest bit is set.
            double share = new[] { 0, 0.01, 0.5, 0.5, 1 }[trial.Random.Next(5)];
            TFlag set = FromBits<TFlag>(typeof(TFlag) == typeof(bool) ? 1 : 1ul << ((8 * sizeof(TFlag)) - 1));
            TFlag[] flags = [.. Enumerable.Range(0, length).Select(_ => trial.Random.NextDouble() < share ? set : default)];
            T[] expected = [.. placed.ToArray().Where((_, i) => Bits(flags[i]) != 0)];

            DeviceBuffer<T> all = trial.Room<T>(expected.Length), some = trial.Room<T>(expected.Length / 2);
            DeviceBuffer<long> count = trial.Room<long>(1);
            Assert.Equal(expected.Length, placed.SelectFlagged(trial.Place(flags), all));
            placed.SelectFlagged(trial.Place(flags), some, count);
            SameBits(expected, all.ToArray());
            SameBits([.. expected.Take(expected.Length / 2)], some.ToArray());
            Assert.Equal(expected.Length, count.ToArray()[0]);
        }
    }
}
