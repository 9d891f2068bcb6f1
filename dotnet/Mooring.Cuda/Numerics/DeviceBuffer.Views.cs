using System.Runtime.CompilerServices;

namespace Mooring.Cuda;

public sealed partial class DeviceBuffer<T>
{
    // Where a slice starts in the native buffer, in elements.
    internal unsafe long Offset
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get => ByteOffset % (ulong)sizeof(T) == 0 ? (long)(ByteOffset / (ulong)sizeof(T)) : throw Misaligned();
    }

    /// <summary>All the elements, as a vector.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public DeviceVector<T> AsVector() => new(new(this, MatrixView.Packed(Offset, Length, 1)));

    /// <summary>A vector of <paramref name="length"/> elements that are <paramref name="stride"/> apart, from the first on.</summary>
    /// <exception cref="ArgumentException">The view reaches past the buffer or slice.</exception>
    public DeviceVector<T> AsVector(long length, long stride) => new(AsMatrix(Require.NotNegative(length), 1, MatrixLayout.RowMajor, stride));

    /// <summary>A row-major matrix without gaps, from the first element on.</summary>
    /// <exception cref="ArgumentException">The view reaches past the buffer or slice.</exception>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public DeviceMatrix<T> AsMatrix(long rows, long columns) =>
        (ulong)(rows | columns) <= int.MaxValue && rows * columns <= Length
            ? new(this, MatrixView.Packed(Offset, rows, columns))
            : AsMatrix(rows, columns, MatrixLayout.RowMajor, columns);

    /// <summary>A matrix without gaps, from the first element on.</summary>
    /// <exception cref="ArgumentException">The view reaches past the buffer or slice.</exception>
    public DeviceMatrix<T> AsMatrix(long rows, long columns, MatrixLayout layout) =>
        AsMatrix(rows, columns, layout, layout == MatrixLayout.RowMajor ? columns : rows);

    /// <summary>A matrix whose rows, or in column-major layout whose columns, start <paramref name="stride"/> elements apart.</summary>
    /// <exception cref="ArgumentException">The view reaches past the buffer or slice.</exception>
    public DeviceMatrix<T> AsMatrix(long rows, long columns, MatrixLayout layout, long stride)
    {
        var view = new MatrixView
        {
            Offset = Offset,
            Rows = Require.NotNegative(rows),
            Columns = Require.NotNegative(columns),
            Leading = stride,
            Count = 1,
            ColumnMajor = layout is MatrixLayout.RowMajor or MatrixLayout.ColumnMajor
                ? layout == MatrixLayout.ColumnMajor
                : throw Require.OutOfRange(nameof(layout), $"a {nameof(MatrixLayout)}", layout),
        };
        return stride >= view.LineLength
            ? new DeviceMatrix<T>(this, view.Within(Offset + Length))
            : throw Require.OutOfRange(nameof(stride), $"{view.LineLength} or more", stride);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private unsafe ArgumentException Misaligned() =>
        new($"This cast starts at byte {ByteOffset} of its buffer, which is not a multiple of the {sizeof(T)} bytes of {typeof(T).Name}.");
}
