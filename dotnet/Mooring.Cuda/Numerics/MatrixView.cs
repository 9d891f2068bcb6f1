using System.Runtime.CompilerServices;

namespace Mooring.Cuda;

// Where the elements of a batch of matrices are in a buffer. A vector is a row-major matrix of one column.
internal struct MatrixView
{
    public long Offset;
    public long Rows;
    public long Columns;
    public long Leading;
    public long Count;
    public long Step;
    public bool ColumnMajor;
    public bool Conjugated;

    public readonly long RowStep => ColumnMajor ? 1 : Leading;

    public readonly long ColumnStep => ColumnMajor ? Leading : 1;

    // How many runs of adjacent elements a matrix has.
    public readonly long Lines => ColumnMajor ? Columns : Rows;

    public readonly long LineLength => ColumnMajor ? Rows : Columns;

    public readonly MatrixView Transposed => this with { Rows = Columns, Columns = Rows, ColumnMajor = !ColumnMajor };

    public readonly long OffsetOf(long row, long column) => Offset + (row * RowStep) + (column * ColumnStep);

    // A row-major matrix without gaps. With every field named, the JIT builds it in place, where it would otherwise copy it.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static MatrixView Packed(long offset, long rows, long columns) =>
        new() { Offset = offset, Rows = rows, Columns = columns, Leading = columns, Count = 1, Step = 0, ColumnMajor = false, Conjugated = false };

    // How many elements the view spans. A double cannot overflow here, and is exact for every size that a buffer can have.
    private readonly double Span => LineLength + ((Lines - 1.0) * Leading) + ((Count - 1.0) * Step);

    // This view, unless it reaches past element `end` of its buffer.
    public readonly MatrixView Within(long end) => Rows == 0 || Columns == 0 || Count == 0 || Span <= end - Offset
        ? this
        : throw new ArgumentException(FormattableString.Invariant($"The view reaches past its buffer: {this} needs {Span:F0} elements, and there are {end - Offset}."));

    public override readonly string ToString() =>
        Count == 1 ? FormattableString.Invariant($"{Rows} x {Columns}") : FormattableString.Invariant($"a batch of {Count} of {Rows} x {Columns}");
}
