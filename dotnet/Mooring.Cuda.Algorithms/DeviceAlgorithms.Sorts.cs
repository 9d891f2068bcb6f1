namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    /// <summary>
    /// Enqueues a stable sort in place, least first. The order is that of <c>CompareTo</c>: NaN is below all numbers, and the
    /// two zeros are equal. It takes scratch memory of a little more than the data's size.
    /// </summary>
    public static void Sort<T>(this DeviceBuffer<T> keys, CudaStream? stream = null)
        where T : unmanaged => Sorting.Keys(keys, descending: false, stream);

    /// <summary>Enqueues a stable sort in place, least key first. Each value, of any type, moves with its key.</summary>
    public static void Sort<TKey, TValue>(this DeviceBuffer<TKey> keys, DeviceBuffer<TValue> values, CudaStream? stream = null)
        where TKey : unmanaged
        where TValue : unmanaged => Sorting.Pairs(keys, values, descending: false, stream);

    /// <summary>Enqueues a stable sort in place, greatest first. Equal keys keep their order, and NaN comes last.</summary>
    public static void SortDescending<T>(this DeviceBuffer<T> keys, CudaStream? stream = null)
        where T : unmanaged => Sorting.Keys(keys, descending: true, stream);

    /// <summary>Enqueues a stable sort in place, greatest key first. Each value, of any type, moves with its key.</summary>
    public static void SortDescending<TKey, TValue>(this DeviceBuffer<TKey> keys, DeviceBuffer<TValue> values, CudaStream? stream = null)
        where TKey : unmanaged
        where TValue : unmanaged => Sorting.Pairs(keys, values, descending: true, stream);

    /// <summary>Enqueues a search for the greatest values. It gives what a stable descending sort would put first.</summary>
    /// <param name="values">They stay as they are.</param>
    /// <param name="best">Gets the k values, where k is its length and at most that of <paramref name="values"/>.</param>
    /// <param name="indices">Gets their k indices, as integers of 32 or 64 bits.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public static void TopK<T, TIndex>(this DeviceBuffer<T> values, DeviceBuffer<T> best, DeviceBuffer<TIndex> indices, CudaStream? stream = null)
        where T : unmanaged
        where TIndex : unmanaged => Sorting.First(values, best, indices, descending: true, stream);

    /// <summary>Enqueues a search for the least values. It gives what a stable sort would put first, and so any NaN.</summary>
    /// <inheritdoc cref="TopK"/>
    public static void BottomK<T, TIndex>(this DeviceBuffer<T> values, DeviceBuffer<T> best, DeviceBuffer<TIndex> indices, CudaStream? stream = null)
        where T : unmanaged
        where TIndex : unmanaged => Sorting.First(values, best, indices, descending: false, stream);
}
