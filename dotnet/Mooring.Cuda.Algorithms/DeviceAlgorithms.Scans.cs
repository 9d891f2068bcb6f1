namespace Mooring.Cuda.Algorithms;

public static partial class DeviceAlgorithms
{
    // What a thread of scan.cu takes.
    private const int ScanVectors = 8;
    private const int SelectRows = 32;

    /// <summary>
    /// Enqueues running sums: element i of the destination gets the sum of the values 0 to i. The elements have 32 or 64 bits,
    /// and integers wrap round. The destination may be the values themselves.
    /// </summary>
    public static void InclusiveScan<T>(this DeviceBuffer<T> values, DeviceBuffer<T> destination, CudaStream? stream = null)
        where T : unmanaged => Scan(values, destination, inclusive: true, stream);

    /// <summary>
    /// Enqueues running sums: element i of the destination gets the sum of the values before i. The elements have 32 or 64 bits,
    /// and integers wrap round. The destination may be the values themselves.
    /// </summary>
    public static void ExclusiveScan<T>(this DeviceBuffer<T> values, DeviceBuffer<T> destination, CudaStream? stream = null)
        where T : unmanaged => Scan(values, destination, inclusive: false, stream);

    /// <summary>
    /// Copies the values whose flags are not zero to the start of the destination, in order, and waits for their number. Those
    /// that the destination has no room for are counted, but not copied. The values may have any type, and a flag is an
    /// integer or a <see cref="bool"/>.
    /// </summary>
    public static long SelectFlagged<T, TFlag>(this DeviceBuffer<T> values, DeviceBuffer<TFlag> flags, DeviceBuffer<T> destination, CudaStream? stream = null)
        where T : unmanaged
        where TFlag : unmanaged
    {
        Action<DeviceBuffer<long>> select = Selection(values, flags, destination, stream);
        return Scratch.Return(values.Instance, stream, select);
    }

    /// <summary>Enqueues a selection by flags, and leaves the number of flagged values in a buffer of one element.</summary>
    public static void SelectFlagged<T, TFlag>(
        this DeviceBuffer<T> values, DeviceBuffer<TFlag> flags, DeviceBuffer<T> destination, DeviceBuffer<long> count, CudaStream? stream = null)
        where T : unmanaged
        where TFlag : unmanaged
    {
        Action<DeviceBuffer<long>> select = Selection(values, flags, destination, stream);
        Operand.Written(count).OfLength(1).ApartFrom(Operand.Read(values)).ApartFrom(Operand.Read(flags)).ApartFrom(Operand.Read(destination));
        select(count);
    }

    /// <summary>Enqueues a selection by flags, and gives a task for the number of flagged values.</summary>
    /// <remarks>Without <see cref="LoadAlgorithms"/>, the first use blocks while its kernels load, and can't be cancelled meanwhile.</remarks>
    public static Task<long> SelectFlaggedAsync<T, TFlag>(
        this DeviceBuffer<T> values, DeviceBuffer<TFlag> flags, DeviceBuffer<T> destination, CudaStream? stream, CancellationToken cancellation = default)
        where T : unmanaged
        where TFlag : unmanaged
    {
        Action<DeviceBuffer<long>> select = Selection(values, flags, destination, stream);
        return Scratch.ReturnAsync(values.Instance, stream, select, cancellation);
    }

    /// <inheritdoc cref="SelectFlaggedAsync{T, TFlag}(DeviceBuffer{T}, DeviceBuffer{TFlag}, DeviceBuffer{T}, CudaStream?, CancellationToken)"/>
    public static Task<long> SelectFlaggedAsync<T, TFlag>(
        this DeviceBuffer<T> values, DeviceBuffer<TFlag> flags, DeviceBuffer<T> destination, CancellationToken cancellation = default)
        where T : unmanaged
        where TFlag : unmanaged => values.SelectFlaggedAsync(flags, destination, null, cancellation);

    private static void Scan<T>(DeviceBuffer<T> values, DeviceBuffer<T> destination, bool inclusive, CudaStream? stream)
        where T : unmanaged
    {
        Number number = Number.Of<T>(nameof(values), "numbers of 32 or 64 bits, which ConvertTo can make", static number => number.Bytes >= 4);
        Operand input = Operand.Read(values);
        Operand.Written(destination).OfLength(input.Length).SameAsOrApartFrom(input);

        Kernel scan = Kernels.Scan.Get(input.Instance, $"scan<{(number.IsInteger ? number.Word : number.Name)}>");
        long tiles = scan.Tiles(input.Length, ScanVectors * 16 / number.Bytes);
        using DeviceBuffer<ulong>? state = Tree(input, tiles, number.Bytes, stream);
        scan.Launch(stream, scan.Blocks(tiles), values, destination, input.Length, inclusive, state);
    }

    // Checks the arguments, and gives what enqueues the work.
    private static Action<DeviceBuffer<long>> Selection<T, TFlag>(DeviceBuffer<T> values, DeviceBuffer<TFlag> flags, DeviceBuffer<T> destination, CudaStream? stream)
        where T : unmanaged
        where TFlag : unmanaged
    {
        int flagBytes = typeof(TFlag) == typeof(bool) ? 1 : Number.Of<TFlag>(nameof(flags), "integers or bool", static number => number.IsInteger).Bytes;
        Operand input = Operand.Read(values);
        Operand output = Operand.Written(destination).ApartFrom(input).ApartFrom(Operand.Read(flags).Beside(input).OfLength(input.Length));
        KernelArg cargo = KernelArg.Of(input.CargoTo(output, sizeof(long)));
        return count =>
        {
            Kernel select = Kernels.Scan.Get(input.Instance, "select_flagged");
            long tiles = Math.Max(1, select.Tiles(input.Length, SelectRows));
            using DeviceBuffer<ulong>? state = Tree(input, tiles, sizeof(long), stream);
            select.Launch(stream, select.Blocks(tiles), values, cargo, flags, flagBytes, input.Length, destination, output.Length, count, state);
        };
    }

    // A ticket and a tree, which one tile does not need.
    private static DeviceBuffer<ulong>? Tree(Operand input, long tiles, int sumBytes, CudaStream? stream) =>
        tiles <= 1 ? null : Scratch.Zeroed(input.Instance, 1 + (Shapes.TreeNodes(tiles) * sumBytes / 4), stream);
}
