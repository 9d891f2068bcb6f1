using System.ComponentModel;
using Mooring.Cuda.Interop;
using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda;

/// <summary>
/// How the pixels of an image or a volume lie in memory: their type, their number, and the pitch, or stride, from one row
/// and one slice to the next. <c>Over</c> lays it over some memory, for <see cref="CudaInstance.Copy"/>.
/// </summary>
/// <remarks>With a negative pitch the first row, or slice, is the last in memory, as in a bottom-up bitmap.</remarks>
public readonly unsafe struct StridedLayout : IEquatable<StridedLayout>
{
    // More than any memory, and little enough that sums of a few such sizes do not overflow.
    private const long MostBytes = 1L << 56;

    internal readonly MooringElement Pixel;

    private StridedLayout(MooringElement pixel, int width, int height, int depth, long? rowPitchBytes, long? slicePitchBytes)
    {
        Pixel = pixel;
        (Width, Height, Depth) = ((int)Require.NotNegative(width), (int)Require.NotNegative(height), (int)Require.NotNegative(depth));
        long row = Reach(width, pixel.size, pixel.size, nameof(width));
        RowPitchBytes = AtLeast(rowPitchBytes ?? row, row, $"a row of {width} pixels", nameof(rowPitchBytes));
        long slice = Reach(height, RowPitchBytes, row, nameof(height));
        SlicePitchBytes = AtLeast(slicePitchBytes ?? (height * Math.Abs(RowPitchBytes)), slice, $"a slice of {height} rows", nameof(slicePitchBytes));
        Bytes = Reach(depth, SlicePitchBytes, slice, nameof(depth));
    }

    /// <summary>The pixels in a row.</summary>
    public int Width { get; }

    /// <summary>The rows in a slice.</summary>
    public int Height { get; }

    /// <summary>The slices, which is 1 for an image.</summary>
    public int Depth { get; }

    /// <summary>The bytes from the start of one row to the start of the next.</summary>
    public long RowPitchBytes { get; }

    /// <summary>The bytes from the start of one slice to the start of the next.</summary>
    public long SlicePitchBytes { get; }

    /// <summary>The row pitch in pixels, for a kernel that indexes an array of them.</summary>
    /// <exception cref="InvalidOperationException">It is not a whole number of pixels.</exception>
    public long RowPitchElements => Math.DivRem(RowPitchBytes, Math.Max(Pixel.size, 1), out long rest) is long whole && rest == 0
        ? whole
        : throw new InvalidOperationException($"A row pitch of {RowPitchBytes} bytes is not a whole number of elements of {Pixel.size} bytes.");

    /// <summary>The least memory that holds it: from its lowest byte to its highest, with no padding after the last row.</summary>
    public long Bytes { get; }

    // From the lowest byte to the first row.
    internal long FirstRow => Bytes == 0 ? 0 : -Math.Min((Height - 1) * RowPitchBytes, 0) - Math.Min((Depth - 1) * SlicePitchBytes, 0);

    /// <summary>Compares the types of pixel, the sizes and the pitches.</summary>
    public static bool operator ==(StridedLayout left, StridedLayout right) => left.Equals(right);

    /// <summary>The opposite of <c>==</c>.</summary>
    public static bool operator !=(StridedLayout left, StridedLayout right) => !left.Equals(right);

    /// <summary>An image without gaps.</summary>
    public static StridedLayout Of2D<TPixel>(int width, int height)
        where TPixel : unmanaged => new(Element<TPixel>.Value, width, height, 1, null, null);

    /// <summary>An image whose rows start <paramref name="rowPitchBytes"/> apart.</summary>
    /// <exception cref="ArgumentOutOfRangeException">The pitch is shorter than a row.</exception>
    public static StridedLayout Of2D<TPixel>(int width, int height, long rowPitchBytes)
        where TPixel : unmanaged => new(Element<TPixel>.Value, width, height, 1, rowPitchBytes, null);

    /// <summary>A volume, or layers, without gaps.</summary>
    public static StridedLayout Of3D<TPixel>(int width, int height, int depth)
        where TPixel : unmanaged => new(Element<TPixel>.Value, width, height, depth, null, null);

    /// <summary>A volume, or layers, whose rows start <paramref name="rowPitchBytes"/> apart and whose slices <paramref name="slicePitchBytes"/>.</summary>
    /// <exception cref="ArgumentOutOfRangeException">A pitch is shorter than a row or a slice.</exception>
    public static StridedLayout Of3D<TPixel>(int width, int height, int depth, long rowPitchBytes, long slicePitchBytes)
        where TPixel : unmanaged => new(Element<TPixel>.Value, width, height, depth, rowPitchBytes, slicePitchBytes);

    /// <summary>The pixels in an array, from its start on. Its elements need not be pixels: they may be bytes, for example.</summary>
    /// <exception cref="ArgumentException">The memory has fewer than <see cref="Bytes"/>.</exception>
    public StridedView Over<T>(T[] memory)
        where T : unmanaged => OnHost(Require.NotNull(memory).LongLength * sizeof(T), transfer => HostMemory.Over(memory, transfer));

    /// <summary>The pixels in an array, from its start on. Each row of pixels starts a row of the array, whose elements need not be pixels.</summary>
    /// <exception cref="ArgumentException">A pitch does not match the array's rows, or the array has fewer than <see cref="Bytes"/>.</exception>
    public StridedView Over<T>(T[,] memory)
        where T : unmanaged => OverRectangular<T>(memory);

    /// <summary>The pixels in an array that is indexed <c>[z, y, x]</c>, or for an image <c>[y, x, channel]</c>, from its start on.</summary>
    /// <exception cref="ArgumentException">A pitch does not match the array's rows or slices, or the array has fewer than <see cref="Bytes"/>.</exception>
    public StridedView Over<T>(T[,,] memory)
        where T : unmanaged => OverRectangular<T>(memory);

#if NET
    /// <inheritdoc cref="Over{T}(T[])"/>
    public StridedView Over<T>(Memory<T> memory)
        where T : unmanaged => OnHost((long)memory.Length * sizeof(T), transfer => HostMemory.Over<T>(memory, transfer));

    /// <summary>The pixels in memory that a copy may only read.</summary>
    /// <exception cref="ArgumentException">The memory has fewer than <see cref="Bytes"/>.</exception>
    public StridedView Over<T>(ReadOnlyMemory<T> memory)
        where T : unmanaged => OnHost((long)memory.Length * sizeof(T), transfer => HostMemory.Over(memory, transfer), isReadOnly: true);
#endif

    /// <summary>
    /// The pixels in native or fixed memory, such as a locked bitmap's. It must stay valid until each copy has returned, or
    /// its task has ended.
    /// </summary>
    /// <param name="firstRow">The first pixel of the first row. With a negative pitch, the other rows are at lower addresses.</param>
    public StridedView Over(IntPtr firstRow)
    {
        long lowest = (long)HostMemory.RequireAddress(firstRow, Bytes, FirstRow) - FirstRow, bytes = Bytes;
        return OnHost(bytes, transfer => wait => transfer((void*)lowest, (ulong)bytes, wait));
    }

    /// <summary>Does not compile: a number is not an address, though C# would convert it to an <see cref="IntPtr"/>.</summary>
    [Obsolete(HostMemory.NotAnAddress, error: true)]
    [EditorBrowsable(EditorBrowsableState.Never)]
    public StridedView Over(int firstRow) => throw new NotSupportedException(HostMemory.NotAnAddress);

    /// <summary>The pixels in a buffer or a slice, from its start on. Its elements need not be pixels.</summary>
    /// <exception cref="ArgumentException">The memory has fewer than <see cref="Bytes"/>.</exception>
    public StridedView Over<T>(DeviceBuffer<T> memory)
        where T : unmanaged => new(Within(Require.NotNull(memory).Length * sizeof(T)), memory, memory.ByteOffset, isPinned: false);

    /// <inheritdoc cref="Over{T}(DeviceBuffer{T})"/>
    public StridedView Over<T>(PinnedBuffer<T> memory)
        where T : unmanaged => new(Within(Require.NotNull(memory).Length * sizeof(T)), memory, memory.ByteOffset, isPinned: true);

    /// <inheritdoc/>
    public bool Equals(StridedLayout other) => Parts().Equals(other.Parts());

    /// <inheritdoc/>
    public override bool Equals(object? obj) => obj is StridedLayout other && Equals(other);

    /// <inheritdoc/>
    public override int GetHashCode() => Parts().GetHashCode();

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant(
        $"{Width} x {Height} x {Depth} pixels of {Pixel.size} bytes, with pitches of {RowPitchBytes} and {SlicePitchBytes} bytes");

    // The bytes from the start of the lowest of `count` parts to the end of the highest.
    private static long Reach(int count, long pitch, long part, string name) =>
        (double)count * Math.Abs(pitch) > MostBytes ? throw Require.OutOfRange(name, "a size that does not overflow", $"{count} times {Math.Abs(pitch)} bytes")
        : count == 0 || part == 0 ? 0
        : ((count - 1) * Math.Abs(pitch)) + part;

    private static long AtLeast(long pitch, long least, string what, string name) =>
        pitch is > MostBytes or < -MostBytes ? throw Require.OutOfRange(name, "a pitch that does not overflow", $"{pitch} bytes")
        : Math.Abs(pitch) < least ? throw Require.OutOfRange(name, $"at least the {least} bytes of {what}, with either sign", $"{pitch} bytes")
        : pitch;

    private (ushort, ushort, uint, (int, int, int), long, long) Parts() =>
        (Pixel.scalar, Pixel.lanes, Pixel.size, (Width, Height, Depth), RowPitchBytes, SlicePitchBytes);

    private StridedLayout Within(long bytes) => Bytes <= bytes ? this : throw Require.Refusal("memory", $"at least {Bytes} bytes, for {this}", $"{bytes} bytes");

    // An array with other sides may well be large enough, and would shear the picture.
    private StridedView OverRectangular<T>(Array memory)
        where T : unmanaged
    {
        (int width, int height, int depth) = HostMemory.SizeOf(Require.NotNull(memory));
        (long row, long rowPitch, long slicePitch) = ((long)width * sizeof(T), Math.Abs(RowPitchBytes), Math.Abs(SlicePitchBytes));
        bool matches = Bytes == 0 || (memory.Rank == 2
            ? rowPitch == row && (Depth == 1 || slicePitch % row == 0)
            : (rowPitch == row && Height <= height && (Depth == 1 || slicePitch == row * height)) || (Depth == 1 && Pixel.size == row && rowPitch == row * height));
        if (!matches)
        {
            string got = memory.Rank == 2
                ? $"[{height}, {width}], with rows of {row} bytes"
                : $"[{depth}, {height}, {width}], with rows of {row} bytes and slices of {row * height} bytes";
            throw Require.Refusal(nameof(memory), $"an array whose sides match {this}", $"{got}. For a part of an array, use StridedView.Of(array).Slice");
        }

        return OnHost(memory.LongLength * sizeof(T), transfer => HostMemory.OverRectangular<T>(memory, transfer));
    }

    private StridedView OnHost(long bytes, Func<NativeTransfer, NativeCall> pin, bool isReadOnly = false) => new(Within(bytes), pin, isReadOnly);
}
