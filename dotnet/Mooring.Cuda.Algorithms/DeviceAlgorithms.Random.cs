namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    // What a thread of random.cu makes.
    private const int RandomVectors = 4;

    /// <summary>Enqueues a fill with uniform random numbers from 0 up to but not including 1, as <see cref="float"/> or <see cref="double"/>.</summary>
    /// <param name="destination">The buffer to fill.</param>
    /// <param name="seed">Chooses a sequence of Philox4x32-10, which is the same on every device.</param>
    /// <param name="offset">How many of the sequence's elements to skip. To go on from an earlier fill, add that one's length.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public static void FillUniform<T>(this DeviceBuffer<T> destination, ulong seed, ulong offset, CudaStream? stream = null)
        where T : unmanaged => Fill(destination, $"uniform<{RealName<T>(nameof(destination))}>", seed, offset, stream);

    /// <summary>Enqueues a fill with uniform random numbers from 0 up to but not including 1, as <see cref="float"/> or <see cref="double"/>, from the start of a seed's sequence.</summary>
    public static void FillUniform<T>(this DeviceBuffer<T> destination, ulong seed, CudaStream? stream = null)
        where T : unmanaged => destination.FillUniform(seed, 0, stream);

    /// <summary>Enqueues a fill with normal random numbers with mean 0 and variance 1, as <see cref="float"/> or <see cref="double"/>.</summary>
    /// <param name="destination">The buffer to fill.</param>
    /// <param name="seed">Chooses a sequence of Philox4x32-10, which is the same on every device.</param>
    /// <param name="offset">How many of the sequence's elements to skip. To go on from an earlier fill, add that one's length.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public static void FillNormal<T>(this DeviceBuffer<T> destination, ulong seed, ulong offset, CudaStream? stream = null)
        where T : unmanaged => Fill(destination, $"normal<{RealName<T>(nameof(destination))}>", seed, offset, stream);

    /// <summary>Enqueues a fill with normal random numbers with mean 0 and variance 1, as <see cref="float"/> or <see cref="double"/>, from the start of a seed's sequence.</summary>
    public static void FillNormal<T>(this DeviceBuffer<T> destination, ulong seed, CudaStream? stream = null)
        where T : unmanaged => destination.FillNormal(seed, 0, stream);

    /// <summary>Enqueues a fill with integers whose bits are all random.</summary>
    /// <param name="destination">The buffer to fill.</param>
    /// <param name="seed">Chooses a sequence of Philox4x32-10, which is the same on every device.</param>
    /// <param name="offset">How many of the sequence's elements to skip. To go on from an earlier fill, add that one's length.</param>
    /// <param name="stream">The stream, or null for the instance's own.</param>
    public static void FillRandomBits<T>(this DeviceBuffer<T> destination, ulong seed, ulong offset, CudaStream? stream = null)
        where T : unmanaged => Fill(destination, $"bits<{Number.Of<T>(nameof(destination), "integers", static number => number.IsInteger).Word}>", seed, offset, stream);

    /// <summary>Enqueues a fill with integers whose bits are all random, from the start of a seed's sequence.</summary>
    public static void FillRandomBits<T>(this DeviceBuffer<T> destination, ulong seed, CudaStream? stream = null)
        where T : unmanaged => destination.FillRandomBits(seed, 0, stream);

    private static string RealName<T>(string parameter) =>
        Number.Of<T>(parameter, "float or double", static number => number is { IsInteger: false, Bytes: >= 4 }).Name;

    private static unsafe void Fill<T>(DeviceBuffer<T> destination, string name, ulong seed, ulong offset, CudaStream? stream)
        where T : unmanaged
    {
        Operand output = Operand.Written(destination);
        Kernel fill = Kernels.Random.Get(output.Instance, name);
        int perVector = 16 / sizeof(T);
        long tiles = fill.Tiles(output.Length + (long)(offset % (uint)perVector), RandomVectors * perVector);
        fill.Launch(stream, fill.Blocks(tiles), destination, output.Length, seed, offset);
    }
}
