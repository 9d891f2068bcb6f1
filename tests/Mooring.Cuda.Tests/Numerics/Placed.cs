using System.Numerics;

namespace Mooring.Cuda.Tests;

/// <summary>
/// A batch of matrices placed at random in a buffer of random numbers, with a host copy. Its layout, gaps, offset
/// and the way that its view is derived all vary. It finds elements by its own arithmetic.
/// </summary>
internal sealed class Placed<T> : IDisposable
    where T : unmanaged
{
    private readonly DeviceBuffer<T> buffer;
    private readonly Complex[] values;
    private readonly int first;
    private readonly int rowStep;
    private readonly int columnStep;
    private readonly int step;
    private readonly bool conjugated;

    public Placed(CudaInstance gpu, Random random, int rows, int columns, int count, bool input, Func<int, int, Complex, Complex>? adjust)
    {
        int Gap() => random.Next(2) * random.Next(4);
        (Rows, Columns, Count) = (rows, columns, count);
        bool transposed = random.Next(2) == 0, rowMajor = random.Next(2) == 0, plain = random.Next(3) == 0;
        conjugated = input && transposed && random.Next(2) == 0;
        var (storedRows, storedColumns) = transposed ? (columns, rows) : (rows, columns);
        var (top, left, offset) = plain ? (0, 0, 0) : (Gap(), Gap(), Gap());
        var (outerRows, outerColumns) = (top + storedRows, left + storedColumns);
        int leading = Math.Max(1, rowMajor ? outerColumns : outerRows) + (plain ? 0 : Gap());
        var (down, across) = rowMajor ? (leading, 1) : (1, leading);
        step = (leading * (rowMajor ? outerRows : outerColumns)) + (plain ? 0 : Gap());
        first = offset + (top * down) + (left * across);
        (rowStep, columnStep) = transposed ? (across, down) : (down, across);

        values = [.. Enumerable.Range(0, offset + (Math.Max(1, count) * step) + 2).Select(_ => Numbers<T>.Draw(random))];
        foreach (var (m, i, j) in adjust is null ? [] : Indices())
        {
            values[At(m, i, j)] = Numbers<T>.Widen(Numbers<T>.Narrow(adjust!(i, j, values[At(m, i, j)])));
        }

        buffer = gpu.Upload(values.Select(Numbers<T>.Narrow).ToArray());
        DeviceMatrix<T> stored = buffer.Slice(offset, values.Length - offset)
            .AsMatrix(outerRows, outerColumns, rowMajor ? MatrixLayout.RowMajor : MatrixLayout.ColumnMajor, leading)
            .Batched(count, step)
            .Slice(top, left, storedRows, storedColumns);
        View = conjugated ? stored.ConjugateTransposed : transposed ? stored.Transposed : stored;
    }

    public int Rows { get; }

    public int Columns { get; }

    public int Count { get; }

    public DeviceMatrix<T> View { get; }

    public DeviceVector<T> Vector => View.Column(0);

    public Complex this[int i] => this[0, i, 0];

    public Complex this[int i, int j] => this[0, i, j];

    /// <summary>An element as it was placed. One matrix stands for every matrix of a batch.</summary>
    public Complex this[int m, int i, int j] => conjugated ? Complex.Conjugate(values[At(m % Count, i, j)]) : values[At(m % Count, i, j)];

    /// <summary>Reads the view back, and requires that nothing outside it has changed.</summary>
    public Func<int, int, int, Complex> Download()
    {
        Complex[] now = [.. buffer.ToArray().Select(Numbers<T>.Widen)];
        var inside = new HashSet<int>(Indices().Select(index => At(index.M, index.I, index.J)));
        Assert.Empty(Enumerable.Range(0, now.Length).Where(at => !inside.Contains(at) && !now[at].Equals(values[at])));
        return (m, i, j) => now[At(m, i, j)];
    }

    /// <summary>Requires the view to hold what <paramref name="expected"/> gives for each matrix, row and column.</summary>
    public void Expect(double terms, Func<int, int, int, Complex> expected)
    {
        Func<int, int, int, Complex> actual = Download();
        foreach (var (m, i, j) in Indices())
        {
            Numbers<T>.Near(expected(m, i, j), actual(m, i, j), terms, $"element {m}, {i}, {j} of {View}");
        }
    }

    public void ExpectUnchanged() => Assert.Equal(values, buffer.ToArray().Select(Numbers<T>.Widen).ToArray());

    public IEnumerable<(int M, int I, int J)> Indices() =>
        from m in Enumerable.Range(0, Count) from i in Enumerable.Range(0, Rows) from j in Enumerable.Range(0, Columns) select (m, i, j);

    public void Dispose() => buffer.Dispose();

    private int At(int m, int i, int j) => first + (m * step) + (i * rowStep) + (j * columnStep);
}
