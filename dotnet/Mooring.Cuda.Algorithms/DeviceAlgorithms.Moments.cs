namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    /// <summary>
    /// Waits for the mean and the population variance, which are computed in double precision. For a sample's variance, multiply
    /// by n / (n - 1).
    /// </summary>
    /// <exception cref="InvalidOperationException">There are no elements.</exception>
    public static (double Mean, double Variance) MeanAndVariance<T>(this DeviceBuffer<T> values, CudaStream? stream = null)
        where T : unmanaged
    {
        Operand input = Operand.Read(values).NotEmpty();
        return Split(Scratch.Return<Double2>(input.Instance, stream, result => EnqueueMoments(values, input, result, stream)));
    }

    /// <summary>Enqueues the mean and then the population variance into a buffer of two elements.</summary>
    /// <inheritdoc cref="MeanAndVariance{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static void MeanAndVariance<T>(this DeviceBuffer<T> values, DeviceBuffer<double> result, CudaStream? stream = null)
        where T : unmanaged
    {
        Operand input = Operand.Read(values).NotEmpty();
        Operand.Written(result).ApartFrom(input).OfLength(2);
        EnqueueMoments(values, input, result, stream);
    }

    /// <summary>Enqueues the mean and the population variance, and gives a task for them.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    /// <inheritdoc cref="MeanAndVariance{T}(DeviceBuffer{T}, CudaStream?)"/>
    public static Task<(double Mean, double Variance)> MeanAndVarianceAsync<T>(
        this DeviceBuffer<T> values, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged
    {
        Operand input = Operand.Read(values).NotEmpty();
        return Scratch.ReturnAsync<Double2, (double, double)>(input.Instance, stream, result => EnqueueMoments(values, input, result, stream), Split, cancellation);
    }

    /// <inheritdoc cref="MeanAndVarianceAsync{T}(DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<(double Mean, double Variance)> MeanAndVarianceAsync<T>(
        this DeviceBuffer<T> values, CancellationToken cancellation = default)
        where T : unmanaged => values.MeanAndVarianceAsync(null, cancellation);

    private static (double, double) Split(Double2 both) => (both.X, both.Y);

    private static void EnqueueMoments<T>(DeviceBuffer<T> values, Operand input, KernelArg result, CudaStream? stream)
        where T : unmanaged
    {
        Kernel moments = Kernels.Moments.Get(input.Instance, $"moments<{Number.Of<T>(nameof(values)).Name}>");
        int blocks = moments.LoopingBlocks(input);
        if (blocks == 1)
        {
            moments.Launch(stream, moments.Blocks(1), values, input.Length, result);
            return;
        }

        using DeviceBuffer<double> partials = input.Instance.AllocateScratch<double>(3 * blocks, stream);
        moments.Launch(stream, moments.Blocks(blocks), values, input.Length, partials);
        Kernels.Moments.Get(input.Instance, "finish_moments").Launch(stream, moments.Blocks(1), partials, blocks, result);
    }
}
