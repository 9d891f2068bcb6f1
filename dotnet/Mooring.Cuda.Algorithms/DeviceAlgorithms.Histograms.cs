namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    // With more bins, the counts do not fit in a block's shared memory on every GPU.
    private const int MostSharedBins = 12288;

    /// <summary>
    /// Enqueues a count of the values in bins of equal width. A value's bin is <c>(int)((value - lower) * bins / (upper - lower))</c>,
    /// in double precision, and the last bin also has <paramref name="upper"/>. NaN and the values outside the range are not counted.
    /// </summary>
    /// <param name="values">Numbers of any type.</param>
    /// <param name="counts">Gets one count for each bin, as integers of 32 or 64 bits.</param>
    /// <param name="lower">The least value that is counted.</param>
    /// <param name="upper">The greatest value that is counted. It may equal <paramref name="lower"/>.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public static void Histogram<T, TCount>(this DeviceBuffer<T> values, DeviceBuffer<TCount> counts, double lower, double upper, CudaStream? stream = null)
        where T : unmanaged
        where TCount : unmanaged
    {
        Operand input = Operand.Read(values);
        long bins = Operand.Written(counts).ApartFrom(input).Length;
        Number number = Number.Of<T>(nameof(values)), count = Number.Counting<TCount>(nameof(counts), input.Length);
        if (bins is < 1 or > int.MaxValue)
        {
            throw Refuse.Argument(nameof(counts), $"1 to {int.MaxValue} bins", bins);
        }

        if (!(lower <= upper && (upper - lower) * bins < double.PositiveInfinity))
        {
            throw Refuse.Range(nameof(upper), lower, upper);
        }

        Kernel histogram = Kernels.Histogram.Get(input.Instance, $"histogram<{number.Name}>");
        int sharedBins = bins <= MostSharedBins ? (int)bins : 0;
        var shape = new LaunchShape(histogram.LoopingBlocks(input), histogram.MaxThreadsPerBlock, sharedBins * sizeof(int));
        HistogramModule.Estimate estimate = sharedBins == 0 ? default : EstimateOfBins(number, lower, upper, sharedBins);

        counts.Clear(stream);
        histogram.Launch(stream, shape, values, input.Length, lower, upper, KernelArg.Of(estimate), bins, sharedBins, counts, count.Bytes == 8);
    }

    // The kernel estimates a value's place among the bins in single precision, and trusts that unless it is near an edge.
    private static HistogramModule.Estimate EstimateOfBins(Number number, double lower, double upper, int bins)
    {
        double scale = bins / (upper - lower);

        // Whole numbers would lie on the edges of bins of a whole width. Half a unit more changes no bin.
        bool isWhole = number.IsInteger && lower % 1 == 0 && upper % 1 == 0 && (upper - lower) % bins == 0;
        double shift = (((isWhole ? 0.5 : 0) - lower) * scale) - 0.5;

        // The value, the scale, the shift and the result are each rounded by up to 2^-24 of their size. This is twice as much.
        double error = 3 * (Math.Abs(shift) + bins + 2) / (1 << 23);
        return scale is > 1e-30 and < 1e30 && error < 0.5 ? new() { Scale = (float)scale, Shift = (float)shift, Reach = (float)(0.5 - error) } : default;
    }
}
