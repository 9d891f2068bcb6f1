using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>
/// One end of <see cref="CudaInstance.Copy"/>: a box of pixels in host memory, a pinned buffer, a buffer or a texture. It owns
/// and copies nothing. A <see cref="StridedLayout"/> makes one, as <c>Of</c> does for a rectangular array, and a
/// texture or a slice of one converts to one.
/// </summary>
public readonly unsafe struct StridedView
{
    private readonly MooringStridedView native;

    // One of these two, unless the view is a default.
    private readonly CudaResource? resource;
    private readonly Func<NativeTransfer, NativeCall>? pin;

    internal StridedView(in StridedLayout layout, CudaResource memory, ulong byteOffset, bool isPinned)
        : this(RowsOf(layout, byteOffset), memory, null, isReadOnly: false, isOnHost: isPinned)
    {
    }

    // `pin` binds a transfer to the caller's memory.
    internal StridedView(in StridedLayout layout, Func<NativeTransfer, NativeCall> pin, bool isReadOnly)
        : this(RowsOf(layout, 0), null, pin, isReadOnly, isOnHost: true)
    {
    }

    internal StridedView(CudaResource texture, MooringElement texel, MooringTextureRegion box)
        : this(new() { pixel = texel, x = box.x, y = box.y, z = box.z, width = box.width, height = box.height, depth = box.depth, level = box.level }, texture, null, false, false)
    {
    }

    private StridedView(MooringStridedView native, CudaResource? resource, Func<NativeTransfer, NativeCall>? pin, bool isReadOnly, bool isOnHost)
    {
        native.size = (uint)sizeof(MooringStridedView);
        (this.native, this.resource, this.pin, IsReadOnly, IsOnHost) = (native, resource, pin, isReadOnly, isOnHost);
    }

    /// <summary>The pixels in a row.</summary>
    public int Width => (int)native.width;

    /// <summary>The rows in a slice.</summary>
    public int Height => (int)native.height;

    /// <summary>The slices: depth, layers or faces.</summary>
    public int Depth => (int)native.depth;

    internal bool IsReadOnly { get; }

    // The caller's memory, or a pinned buffer.
    internal bool IsOnHost { get; }

    internal bool IsCallersMemory => pin is not null;

    internal bool IsDefault => native.size == 0;

    /// <summary>All of an array that is indexed <c>[y, x]</c>, whose elements are the pixels.</summary>
    public static StridedView Of<T>(T[,] pixels)
        where T : unmanaged => StridedLayout.Of2D<T>(Require.NotNull(pixels).GetLength(1), pixels.GetLength(0)).Over(pixels);

    /// <summary>All of an array that is indexed <c>[z, y, x]</c>, whose elements are the pixels.</summary>
    public static StridedView Of<T>(T[,,] pixels)
        where T : unmanaged => StridedLayout.Of3D<T>(Require.NotNull(pixels).GetLength(2), pixels.GetLength(1), pixels.GetLength(0)).Over(pixels);

    /// <summary>A rectangle in the first slice.</summary>
    /// <exception cref="ArgumentOutOfRangeException">It reaches past this view.</exception>
    public StridedView Slice(int x, int y, int width, int height) => Slice(x, y, 0, width, height, 1);

    /// <summary>A box.</summary>
    /// <exception cref="ArgumentOutOfRangeException">It reaches past this view.</exception>
    public StridedView Slice(int x, int y, int z, int width, int height, int depth)
    {
        MooringStridedView part = native;
        part.x += (uint)Require.InRange(x, Width);
        part.y += (uint)Require.InRange(y, Height);
        part.z += (uint)Require.InRange(z, Depth);
        part.width = (uint)Require.InRange(width, Width - x);
        part.height = (uint)Require.InRange(height, Height - y);
        part.depth = (uint)Require.InRange(depth, Depth - z);

        // Native code takes the corner for a texture, and the offset for anything else.
        part.offset += (ulong)((x * part.pixel.size) + (y * part.row_pitch_bytes) + (z * part.slice_pitch_bytes));
        return IsDefault ? this : new(part, resource, pin, IsReadOnly, IsOnHost);
    }

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"{Width} x {Height} x {Depth} pixels in {resource?.ToString() ?? "host memory"}");

    // Binds a transfer to the caller's memory, which is pinned only while a slice runs. Any other view gives it none.
    internal NativeCall Bind(NativeTransfer transfer) => pin is null ? wait => transfer(null, 0, wait) : pin(transfer);

    // The caller keeps this view alive for as long as it uses the id.
    internal MooringStridedView ToNative(void* host, ulong bytes) => native with { memory = resource?.Handle.Id ?? 0, host = host, host_bytes = bytes };

    internal void KeepAlive() => GC.KeepAlive(resource);

    private static MooringStridedView RowsOf(in StridedLayout layout, ulong byteOffset) => new()
    {
        pixel = layout.Pixel.size > 0 ? layout.Pixel : throw new InvalidOperationException("The layout is a default. Make one with Of2D or Of3D."),
        width = (uint)layout.Width,
        height = (uint)layout.Height,
        depth = (uint)layout.Depth,
        offset = byteOffset + (ulong)layout.FirstRow,
        row_pitch_bytes = layout.RowPitchBytes,
        slice_pitch_bytes = layout.SlicePitchBytes,
    };
}
