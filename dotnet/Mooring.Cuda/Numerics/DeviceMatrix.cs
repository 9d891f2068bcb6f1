using System.Runtime.CompilerServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda;

/// <summary>A view of a buffer as a matrix, or as a batch of matrices of one shape. It owns and copies nothing.</summary>
/// <typeparam name="T">The element type.</typeparam>
public readonly struct DeviceMatrix<T>
    where T : unmanaged
{
    internal readonly DeviceBuffer<T>? Buffer;
    internal readonly MatrixView View;

    internal DeviceMatrix(DeviceBuffer<T>? buffer, in MatrixView view)
    {
        Buffer = buffer;
        View = view;
    }

    /// <summary>The number of rows.</summary>
    public long Rows => View.Rows;

    /// <summary>The number of columns.</summary>
    public long Columns => View.Columns;

    /// <summary>The number of matrices: 1, unless the view is <see cref="Batched(long)"/>.</summary>
    public long BatchCount => View.Count;

    /// <summary>The transpose, over the same memory.</summary>
    public DeviceMatrix<T> Transposed => With(View.Transposed);

    /// <summary>The transpose with each element conjugated, over the same memory. A complex one can only be an input.</summary>
    public DeviceMatrix<T> ConjugateTransposed => With(View.Transposed with { Conjugated = !View.Conjugated });

    /// <summary>The elements whose row and column are equal.</summary>
    public DeviceVector<T> Diagonal => Line(0, 0, Math.Min(Rows, Columns), View.RowStep + View.ColumnStep);

    /// <summary>A block of the matrix, or of each matrix of a batch.</summary>
    /// <param name="row">The block's first row.</param>
    /// <param name="column">The block's first column.</param>
    /// <param name="rows">The block's number of rows.</param>
    /// <param name="columns">The block's number of columns.</param>
    public DeviceMatrix<T> Slice(long row, long column, long rows, long columns) => With(View with
    {
        Offset = View.OffsetOf(Require.InRange(row, Rows), Require.InRange(column, Columns)),
        Rows = Require.InRange(rows, Rows - row),
        Columns = Require.InRange(columns, Columns - column),
    });

    /// <summary>One row, counted from zero.</summary>
    public DeviceVector<T> Row(long row) => Line(Index(row, Rows, nameof(row)), 0, Columns, View.ColumnStep);

    /// <summary>One column, counted from zero.</summary>
    public DeviceVector<T> Column(long column) => Line(0, Index(column, Columns, nameof(column)), Rows, View.RowStep);

    /// <summary>A batch of <paramref name="count"/> matrices like this one, each directly after the last.</summary>
    /// <exception cref="ArgumentException">The batch reaches past the buffer or slice.</exception>
    public DeviceMatrix<T> Batched(long count) => Batched(count, View.Lines * View.Leading);

    /// <summary>A batch of <paramref name="count"/> matrices like this one.</summary>
    /// <param name="count">The number of matrices.</param>
    /// <param name="stride">The number of elements from the start of one matrix to the start of the next.</param>
    /// <exception cref="ArgumentException">The batch reaches past the buffer or slice.</exception>
    public DeviceMatrix<T> Batched(long count, long stride) =>
        With((View with { Count = Require.NotNegative(count), Step = Require.NotNegative(stride) }).Within(Buffer?.Offset + Buffer?.Length ?? 0));

    /// <inheritdoc/>
    public override string ToString() => View.ToString();

    // A default view becomes an absent operand, which native code refuses by name if the routine needs it.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal void Describe(ref MooringMatrix native)
    {
        native.buffer = Buffer?.Id ?? 0;
        native.offset = (ulong)View.Offset;
        native.rows = (ulong)View.Rows;
        native.columns = (ulong)View.Columns;
        native.leading = (ulong)View.Leading;
        native.count = (ulong)View.Count;
        native.step = (ulong)View.Step;
        native.flags = (View.ColumnMajor ? NativeMethods.MOORING_MATRIX_COLUMN_MAJOR : 0) | (View.Conjugated ? NativeMethods.MOORING_MATRIX_CONJUGATED : 0);
    }

    private static long Index(long index, long count, string name) =>
        (ulong)index < (ulong)count ? index : throw Require.OutOfRange(name, $"an index below {count}", index);

    private DeviceMatrix<T> With(in MatrixView other) => new(Buffer, other);

    private DeviceVector<T> Line(long row, long column, long length, long stride) => BatchCount == 1
        ? new(With(View with { Offset = View.OffsetOf(row, column), Rows = length, Columns = 1, Leading = stride, ColumnMajor = false }))
        : throw new InvalidOperationException($"Expected one matrix, got {this}.");
}
