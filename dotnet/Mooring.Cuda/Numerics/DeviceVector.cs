namespace Mooring.Cuda;

/// <summary>A view of equally spaced elements of a buffer. It owns and copies nothing.</summary>
/// <typeparam name="T">The element type.</typeparam>
public readonly struct DeviceVector<T>
    where T : unmanaged
{
    internal readonly DeviceMatrix<T> Column;

    internal DeviceVector(in DeviceMatrix<T> column) => Column = column;

    /// <summary>The number of elements.</summary>
    public long Length => Column.Rows;

    /// <summary>The vector as a matrix of one column, such as the only right-hand side of a system.</summary>
    public static implicit operator DeviceMatrix<T>(DeviceVector<T> vector) => vector.Column;

    /// <summary>A part of the vector.</summary>
    /// <param name="start">The part's first element.</param>
    /// <param name="length">The part's number of elements.</param>
    public DeviceVector<T> Slice(long start, long length) =>
        new(Column.Slice(Require.InRange(start, Length), 0, Require.InRange(length, Length - start), Column.Columns));

    /// <inheritdoc/>
    public override string ToString() => FormattableString.Invariant($"a vector of {Length}");
}
