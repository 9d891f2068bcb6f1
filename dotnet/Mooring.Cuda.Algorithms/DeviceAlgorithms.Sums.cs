namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    /// <summary>
    /// Waits for the sum, which is 0 for no elements. An integer sum wraps round. A floating-point sum has the same bits on
    /// each run on one device.
    /// </summary>
    public static T Sum<T>(this DeviceBuffer<T> values, CudaStream? stream = null)
        where T : unmanaged => SumAs<T, T>(values, stream);

    /// <summary>Enqueues the sum into a buffer of one element: any integer for integers, and any floating-point type for others.</summary>
    public static void Sum<T, TSum>(this DeviceBuffer<T> values, DeviceBuffer<TSum> result, CudaStream? stream = null)
        where T : unmanaged
        where TSum : unmanaged
    {
        Operand input = Operand.Read(values);
        Operand.Written(result).ApartFrom(input).OfLength(1);
        EnqueueSum(values, input, result, stream);
    }

    /// <summary>Enqueues the sum, and gives a task for it. Cancelling ends the wait, and not the work.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    public static Task<T> SumAsync<T>(this DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged => SumAsAsync<T, T>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<T> SumAsync<T>(this DeviceBuffer<T> values, CancellationToken cancellation = default)
        where T : unmanaged => values.SumAsync(null, cancellation);

    /// <summary>Waits for the sum, in a wider type than the elements have.</summary>
    public static long Sum(this DeviceBuffer<byte> values, CudaStream? stream = null) => SumAs<byte, long>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static long Sum(this DeviceBuffer<sbyte> values, CudaStream? stream = null) => SumAs<sbyte, long>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static long Sum(this DeviceBuffer<short> values, CudaStream? stream = null) => SumAs<short, long>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static long Sum(this DeviceBuffer<ushort> values, CudaStream? stream = null) => SumAs<ushort, long>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static long Sum(this DeviceBuffer<int> values, CudaStream? stream = null) => SumAs<int, long>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static long Sum(this DeviceBuffer<uint> values, CudaStream? stream = null) => SumAs<uint, long>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static float Sum(this DeviceBuffer<Float16> values, CudaStream? stream = null) => SumAs<Float16, float>(values, stream);

    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static float Sum(this DeviceBuffer<BFloat16> values, CudaStream? stream = null) => SumAs<BFloat16, float>(values, stream);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<byte> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<byte, long>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<byte> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<sbyte> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<sbyte, long>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<sbyte> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<short> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<short, long>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<short> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<ushort> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<ushort, long>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<ushort> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<int> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<int, long>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<int> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<uint> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<uint, long>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SumAsync(this DeviceBuffer<uint> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<float> SumAsync(this DeviceBuffer<Float16> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<Float16, float>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<float> SumAsync(this DeviceBuffer<Float16> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<float> SumAsync(this DeviceBuffer<BFloat16> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<BFloat16, float>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<float> SumAsync(this DeviceBuffer<BFloat16> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);

#if NET
    /// <inheritdoc cref="Sum(DeviceBuffer{byte}, CudaStream?)"/>
    public static float Sum(this DeviceBuffer<Half> values, CudaStream? stream = null) => SumAs<Half, float>(values, stream);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<float> SumAsync(this DeviceBuffer<Half> values, CudaStream? stream, CancellationToken cancellation = default) =>
        SumAsAsync<Half, float>(values, stream, cancellation);

    /// <inheritdoc cref="SumAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<float> SumAsync(this DeviceBuffer<Half> values, CancellationToken cancellation = default) => values.SumAsync(null, cancellation);
#endif

    private static TSum SumAs<T, TSum>(DeviceBuffer<T> values, CudaStream? stream)
        where T : unmanaged
        where TSum : unmanaged
    {
        Operand input = Operand.Read(values);
        return Scratch.Return<TSum>(input.Instance, stream, result => EnqueueSum(values, input, result, stream));
    }

    private static Task<TSum> SumAsAsync<T, TSum>(DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation)
        where T : unmanaged
        where TSum : unmanaged
    {
        Operand input = Operand.Read(values);
        return Scratch.ReturnAsync<TSum>(input.Instance, stream, result => EnqueueSum(values, input, result, stream), cancellation);
    }

    private static void EnqueueSum<T, TSum>(DeviceBuffer<T> values, Operand input, DeviceBuffer<TSum> result, CudaStream? stream)
        where T : unmanaged
        where TSum : unmanaged
    {
        Number number = Number.Of<T>(nameof(values)), total = Number.Of<TSum>(nameof(result));
        if (number.IsInteger != total.IsInteger)
        {
            throw Refuse.Elements<TSum>(nameof(result), number.IsInteger ? "integers" : "floating-point numbers");
        }

        Kernel sum = Kernels.Reduce.Get(input.Instance, $"sum<{number.Name}>");
        int blocks = sum.LoopingBlocks(input);
        if (blocks == 1)
        {
            sum.Launch(stream, sum.Blocks(1), values, input.Length, result, total);
            return;
        }

        Number partial = number.IsInteger ? Number.Find<ulong>()! : Number.Find<double>()!;
        using DeviceBuffer<ulong> partials = input.Instance.AllocateScratch<ulong>(blocks, stream);
        sum.Launch(stream, sum.Blocks(blocks), values, input.Length, partials, partial);
        Kernels.Reduce.Get(input.Instance, $"sum<{partial.Name}>").Launch(stream, sum.Blocks(1), partials, blocks, result, total);
    }
}
