using Mooring.Cuda.Algorithms;
using static Mooring.Cuda.Tests.Algorithms.Numbers;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class SortTests
{
    private const int Few = 512;
    private const int NarrowTile = 7680;
    private const int WideTile = 4224;
    private const int TakeTile = 4096;

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void KeysEndAsOrderByLeavesThem(bool isChecked) => Trial.ForEachType(isChecked, Keys<int>);

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ValuesMoveWithTheirKeysAndEqualKeysKeepTheirOrder(bool isChecked)
    {
        using var trial = new Trial(isChecked);

        // A value's type for each key's type, so that each kernel moves one word and several, and words of each size.
        Type[] values =
        [
            typeof(int), typeof(Int3), typeof(byte), typeof(double), typeof(long), typeof(long),
            typeof(short), typeof(int), typeof(UChar3), typeof(Double2), typeof(int), typeof(Double2),
        ];
        foreach ((Type key, Type value) in Trial.Types.Zip(values, (key, value) => (key, value)))
        {
            trial.Run(Pairs<int, int>, key, value);
        }
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void TopAndBottomAreTheStartOfAStableSort(bool isChecked) => Trial.ForEachType(isChecked, Tops<int>);

    private static int[] Order<T>(T[] keys, bool descending)
    {
        IEnumerable<int> indices = Enumerable.Range(0, keys.Length);
        return [.. IsInteger<T>() ? By(keys) : By(Array.ConvertAll(keys, Real))];

        IEnumerable<int> By<TKey>(TKey[] sorted) => descending ? indices.OrderByDescending(i => sorted[i]) : indices.OrderBy(i => sorted[i]);
    }

    // Now and then there are only a few different keys.
    private static T[] Unsorted<T>(Trial trial, int length)
        where T : unmanaged
    {
        T[] keys = trial.Random.Wild<T>(length);
        int kinds = Math.Min(length, trial.Random.Next(1, 4));
        return trial.Random.Next(4) > 0 ? keys : Array.ConvertAll(keys, _ => keys[trial.Random.Next(kinds)]);
    }

    private static unsafe void Keys<T>(Trial trial)
        where T : unmanaged
    {
        int tile = sizeof(T) == 8 ? WideTile : NarrowTile;
        foreach (int length in trial.Lengths([32, Few, tile, .. trial.IsExhaustive || typeof(T) == typeof(float) ? [5 * tile] : Array.Empty<int>()]))
        {
            T[] keys = Unsorted<T>(trial, length);
            DeviceBuffer<T> placed = trial.Place(keys);
            bool descending = trial.Random.Next(2) == 0;
            (descending ? new Action<CudaStream?>(placed.SortDescending) : placed.Sort)(null);
            SameBits(Array.ConvertAll(Order(keys, descending), i => keys[i]), placed.ToArray());
        }
    }

    private static unsafe void Pairs<TKey, TValue>(Trial trial)
        where TKey : unmanaged
        where TValue : unmanaged
    {
        int tile = sizeof(TKey) == 8 || (sizeof(TKey) == 4 && sizeof(TValue) % 8 == 0) ? WideTile : NarrowTile;
        foreach (int length in trial.Lengths([Few, tile, .. trial.IsExhaustive || sizeof(TKey) == 1 ? [3 * tile] : Array.Empty<int>()]))
        {
            TKey[] keys = Unsorted<TKey>(trial, length);
            byte[] bytes = new byte[length * sizeof(TValue)];
            trial.Random.NextBytes(bytes);
            (DeviceBuffer<TKey> placed, DeviceBuffer<TValue> cargo) = (trial.Place(keys), trial.Room<TValue>(length));
            cargo.Cast<byte>().CopyFrom(bytes);
            TValue[] values = cargo.ToArray();

            bool descending = trial.Random.Next(2) == 0;
            (descending ? new Action<DeviceBuffer<TValue>, CudaStream?>(placed.SortDescending) : placed.Sort)(cargo, null);
            int[] order = Order(keys, descending);
            SameBits(Array.ConvertAll(order, i => keys[i]), placed.ToArray());
            SameBits(Array.ConvertAll(order, i => values[i]), cargo.ToArray());
        }
    }

    private static unsafe void Tops<T>(Trial trial)
        where T : unmanaged
    {
        foreach (int length in trial.Lengths([32, TakeTile, .. trial.IsExhaustive || sizeof(T) >= 4 ? [(65 << 10) / sizeof(T)] : Array.Empty<int>()]))
        {
            T[] values = Unsorted<T>(trial, length);
            int k = Math.Min(length, new[] { 1, 10, 10, 100, Few + 1, length }[trial.Random.Next(length > 2 * TakeTile && !trial.IsExhaustive ? 4 : 6)]);
            DeviceBuffer<T> placed = trial.Place(values), best = trial.Room<T>(k);
            bool descending = trial.Random.Next(2) == 0;
            int[] order = [.. Order(values, descending).Take(k)];
            if (descending)
            {
                DeviceBuffer<int> indices = trial.Room<int>(k);
                placed.TopK(best, indices);
                Assert.Equal(order, indices.ToArray());
            }
            else
            {
                DeviceBuffer<long> indices = trial.Room<long>(k);
                placed.BottomK(best, indices);
                Assert.Equal(Array.ConvertAll(order, i => (long)i), indices.ToArray());
            }

            SameBits(Array.ConvertAll(order, i => values[i]), best.ToArray());
            SameBits(values, placed.ToArray());
        }
    }
}
