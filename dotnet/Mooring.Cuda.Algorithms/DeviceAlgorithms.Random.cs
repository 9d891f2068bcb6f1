namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    // What a thread of random.cu makes.
    private const int RandomVectors = 4;

    /// <summary>Enqueues a fill with uniform random numbers from 0 up to but not including 1, as <see cref="float"/> or <see cref="double"/>.</summary>
    public static void FillUniform<T>(this DeviceBuffer<T> destination, RandomSeed seed, CudaStream? stream = null)
        where T : unmanaged => destination.FillUniform(seed, 0, 1, stream);

    /// <summary>
    /// Enqueues a fill with uniform random numbers from <paramref name="lower"/> up to but not including <paramref name="upper"/>.
    /// Both are first rounded to the elements' type. If they are equal, so is every element.
    /// </summary>
    public static void FillUniform<T>(this DeviceBuffer<T> destination, RandomSeed seed, double lower, double upper, CudaStream? stream = null)
        where T : unmanaged
    {
        Number real = Real<T>(nameof(destination));
        if (!(lower <= upper) || !IsFinite<T>(Rounded<T>(upper) - Rounded<T>(lower)))
        {
            throw Refuse.Range(nameof(upper), lower, upper);
        }

        Fill(destination, $"uniform<{real.Name}>", seed, stream, [RealArgument<T>(lower), RealArgument<T>(upper)]);
    }

    /// <summary>Enqueues a fill with normal random numbers with mean 0 and standard deviation 1, as <see cref="float"/> or <see cref="double"/>.</summary>
    public static void FillNormal<T>(this DeviceBuffer<T> destination, RandomSeed seed, CudaStream? stream = null)
        where T : unmanaged => destination.FillNormal(seed, 0, 1, stream);

    /// <summary>Enqueues a fill with normal random numbers with a mean and a standard deviation. Both are first rounded to the elements' type.</summary>
    public static void FillNormal<T>(this DeviceBuffer<T> destination, RandomSeed seed, double mean, double standardDeviation, CudaStream? stream = null)
        where T : unmanaged
    {
        Number real = Real<T>(nameof(destination));
        if (!IsFinite<T>(mean))
        {
            throw Refuse.Argument(nameof(mean), $"a finite {real.Name}", mean);
        }

        if (standardDeviation < 0 || !IsFinite<T>(standardDeviation))
        {
            throw Refuse.Argument(nameof(standardDeviation), $"a finite {real.Name} of 0 or more", standardDeviation);
        }

        Fill(destination, $"normal<{real.Name}>", seed, stream, [RealArgument<T>(mean), RealArgument<T>(standardDeviation)]);
    }

    /// <summary>Enqueues a fill with integers whose bits are all random.</summary>
    public static void FillRandomBits<T>(this DeviceBuffer<T> destination, RandomSeed seed, CudaStream? stream = null)
        where T : unmanaged => Fill(destination, $"bits<{Number.Of<T>(nameof(destination), "integers", static number => number.IsInteger).Word}>", seed, stream, []);

    private static Number Real<T>(string parameter) => Number.Of<T>(parameter, "float or double", static number => number is { IsInteger: false, Bytes: >= 4 });

    private static double Rounded<T>(double value) => typeof(T) == typeof(float) ? (float)value : value;

    private static bool IsFinite<T>(double value) => Math.Abs(Rounded<T>(value)) < double.PositiveInfinity;

    private static KernelArg RealArgument<T>(double value) => typeof(T) == typeof(float) ? (KernelArg)(float)value : (KernelArg)value;

    private static unsafe void Fill<T>(DeviceBuffer<T> destination, string name, RandomSeed seed, CudaStream? stream, KernelArg[] distribution)
        where T : unmanaged
    {
        Operand output = Operand.Written(destination);
        Kernel fill = Kernels.Random.Get(output.Instance, name);
        int perVector = 16 / sizeof(T);
        long tiles = fill.Tiles(output.Length + (seed.Offset % perVector), RandomVectors * perVector);
        fill.Launch(stream, fill.Blocks(tiles), [destination, output.Length, unchecked((ulong)seed.Value), seed.Offset, .. distribution]);
    }
}
