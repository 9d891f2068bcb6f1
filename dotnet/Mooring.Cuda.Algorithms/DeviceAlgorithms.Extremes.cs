namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    /// <summary>Waits for the least element. As with <see cref="Math.Min(float, float)"/>, any NaN wins, and -0 is less than +0.</summary>
    /// <exception cref="InvalidOperationException">There are no elements.</exception>
    public static T Min<T>(this DeviceBuffer<T> values, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, T>(values, greatest: false, wantsIndex: false, stream).Return();

    /// <summary>Enqueues a search for the least element, into a buffer of one element.</summary>
    /// <inheritdoc cref="Min{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static void Min<T>(this DeviceBuffer<T> values, DeviceBuffer<T> result, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, T>(values, greatest: false, wantsIndex: false, stream).Into(result);

    /// <summary>Enqueues a search for the least element, and gives a task for it.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    /// <inheritdoc cref="Min{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static Task<T> MinAsync<T>(this DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged => new Extreme<T, T>(values, greatest: false, wantsIndex: false, stream).ReturnAsync(cancellation);

    /// <inheritdoc cref="MinAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<T> MinAsync<T>(this DeviceBuffer<T> values, CancellationToken cancellation = default)
        where T : unmanaged => values.MinAsync(null, cancellation);

    /// <summary>Waits for the greatest element. As with <see cref="Math.Max(float, float)"/>, any NaN wins, and +0 is greater than -0.</summary>
    /// <exception cref="InvalidOperationException">There are no elements.</exception>
    public static T Max<T>(this DeviceBuffer<T> values, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, T>(values, greatest: true, wantsIndex: false, stream).Return();

    /// <summary>Enqueues a search for the greatest element, into a buffer of one element.</summary>
    /// <inheritdoc cref="Max{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static void Max<T>(this DeviceBuffer<T> values, DeviceBuffer<T> result, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, T>(values, greatest: true, wantsIndex: false, stream).Into(result);

    /// <summary>Enqueues a search for the greatest element, and gives a task for it.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    /// <inheritdoc cref="Max{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static Task<T> MaxAsync<T>(this DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged => new Extreme<T, T>(values, greatest: true, wantsIndex: false, stream).ReturnAsync(cancellation);

    /// <inheritdoc cref="MaxAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<T> MaxAsync<T>(this DeviceBuffer<T> values, CancellationToken cancellation = default)
        where T : unmanaged => values.MaxAsync(null, cancellation);

    /// <summary>Waits for the index of the first least element, or of the first NaN.</summary>
    /// <exception cref="InvalidOperationException">There are no elements.</exception>
    public static long ArgMin<T>(this DeviceBuffer<T> values, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, long>(values, greatest: false, wantsIndex: true, stream).Return();

    /// <summary>Enqueues a search for the index of the first least element, into a buffer of one element.</summary>
    /// <inheritdoc cref="ArgMin{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static void ArgMin<T>(this DeviceBuffer<T> values, DeviceBuffer<long> result, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, long>(values, greatest: false, wantsIndex: true, stream).Into(result);

    /// <summary>Enqueues a search for the index of the first least element, and gives a task for it.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    /// <inheritdoc cref="ArgMin{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static Task<long> ArgMinAsync<T>(this DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged => new Extreme<T, long>(values, greatest: false, wantsIndex: true, stream).ReturnAsync(cancellation);

    /// <inheritdoc cref="ArgMinAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> ArgMinAsync<T>(this DeviceBuffer<T> values, CancellationToken cancellation = default)
        where T : unmanaged => values.ArgMinAsync(null, cancellation);

    /// <summary>Waits for the index of the first greatest element, or of the first NaN.</summary>
    /// <exception cref="InvalidOperationException">There are no elements.</exception>
    public static long ArgMax<T>(this DeviceBuffer<T> values, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, long>(values, greatest: true, wantsIndex: true, stream).Return();

    /// <summary>Enqueues a search for the index of the first greatest element, into a buffer of one element.</summary>
    /// <inheritdoc cref="ArgMax{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static void ArgMax<T>(this DeviceBuffer<T> values, DeviceBuffer<long> result, CudaStream? stream = null)
        where T : unmanaged => new Extreme<T, long>(values, greatest: true, wantsIndex: true, stream).Into(result);

    /// <summary>Enqueues a search for the index of the first greatest element, and gives a task for it.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    /// <inheritdoc cref="ArgMax{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static Task<long> ArgMaxAsync<T>(this DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged => new Extreme<T, long>(values, greatest: true, wantsIndex: true, stream).ReturnAsync(cancellation);

    /// <inheritdoc cref="ArgMaxAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> ArgMaxAsync<T>(this DeviceBuffer<T> values, CancellationToken cancellation = default)
        where T : unmanaged => values.ArgMaxAsync(null, cancellation);

    private sealed class Extreme<T, TResult>(DeviceBuffer<T> values, bool greatest, bool wantsIndex, CudaStream? stream)
        where T : unmanaged
        where TResult : unmanaged
    {
        private readonly Number number = Number.Of<T>(nameof(values));
        private readonly Operand input = Operand.Read(values).NotEmpty();

        public TResult Return() => Scratch.Return<TResult>(input.Instance, stream, Enqueue);

        public Task<TResult> ReturnAsync(CancellationToken cancellation) => Scratch.ReturnAsync<TResult>(input.Instance, stream, Enqueue, cancellation);

        public void Into(DeviceBuffer<TResult> result)
        {
            Operand.Written(result).ApartFrom(input).OfLength(1);
            Enqueue(result);
        }

        private void Enqueue(DeviceBuffer<TResult> result)
        {
            Kernel search = Kernels.Reduce.Get(input.Instance, $"extreme<{number.Word}>");
            int blocks = search.LoopingBlocks(input);
            if (blocks == 1)
            {
                search.Launch(stream, search.Blocks(1), values, input.Length, number, greatest, result, wantsIndex);
                return;
            }

            using DeviceBuffer<ulong> partials = input.Instance.AllocateScratch<ulong>(2 * blocks, stream);
            search.Launch(stream, search.Blocks(blocks), values, input.Length, number, greatest, partials, wantsIndex);
            Kernels.Reduce.Get(input.Instance, "finish_extreme").Launch(stream, search.Blocks(1), partials, blocks, values, number.Bytes, result, wantsIndex);
        }
    }
}
