using System.Numerics;

namespace Mooring.Cuda.Tests;

/// <summary>Each routine's answer is checked against its definition, in plain C# and double precision.</summary>
public sealed class SolverTests : NumericsTest
{
    private const int Seeds = 10;

    public static IEnumerable<object[]> Types => AllTypes;

    public static IEnumerable<object[]> TypesAndTheirParts => [[0f, 0f], [0d, 0d], [default(ComplexF), 0f], [Complex.Zero, 0d]];

    [Theory]
    [MemberData(nameof(Types))]
    public void SolveAndLuSolveASystemThatNeedsRowExchanges<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, sides, shift) = (Size(trial), trial.Random.Next(4), trial.Random.Next(5));
        Placed<T> a = trial.Input(n, n, adjust: (i, j, value) => j == (i + shift) % n ? value + (2 * n) + 1 : value), b = trial.Input(n, sides);
        Placed<T> x = trial.Output(n, sides), again = trial.Output(n, sides), factors = trial.Output(n, n);
        using DeviceBuffer<int> pivots = Gpu.Allocate<int>(3 * n);
        DeviceVector<int> exchanges = pivots.AsVector(n, trial.Random.Next(1, 4));
        using DeviceBuffer<int> packed = Gpu.Allocate<int>(n);

        Gpu.Solver.Solve(a.View, b.View, x.View);
        Gpu.Solver.Lu(a.View, factors.View, exchanges);
        Gpu.Solver.SolveLu(factors.View, exchanges, b.View, again.View);
        Assert.All([x, again], solution => Same<T>(Of(b), Product(Of(a), Read(solution)), 4 * n));

        Gpu.Solver.Lu(a.View, factors.View, packed.AsVector());
        int[] order = [.. Enumerable.Range(0, n)], with = packed.ToArray();
        for (int i = 0; i < n; i++)
        {
            (order[i], order[with[i]]) = (order[with[i]], order[i]);
        }

        Complex[,] both = Read(factors);
        Same<T>(Make(n, n, (i, j) => a[order[i], j]), Product(Make(n, n, (i, j) => i > j ? both[i, j] : i == j ? 1 : 0), Make(n, n, (i, j) => i <= j ? both[i, j] : 0)), 4 * n);
    }, Seeds);

    [Theory]
    [MemberData(nameof(Types))]
    public void CholeskyFactorsOneTriangleAndSolvesWithIt<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, sides, triangle) = (Size(trial), trial.Random.Next(4), trial.Pick<MatrixTriangle>(2));
        Placed<T> a = trial.Input(n, n, adjust: (i, j, value) => i == j ? value.Real + (2 * n) + 1 : value), b = trial.Input(n, sides);
        Placed<T> factor = trial.Output(n, n), x = trial.Output(n, sides);
        Gpu.Solver.Cholesky(triangle, a.View, factor.View);
        Gpu.Solver.SolveCholesky(triangle, factor.View, b.View, x.View);

        Complex[,] whole = Hermitian(a, triangle), lower = triangle == MatrixTriangle.Lower ? Read(factor) : Adjoint(Read(factor));
        Assert.Empty(a.Indices().Where(at => at.I < at.J ? lower[at.I, at.J] != 0 : at.I == at.J && !(lower[at.I, at.J].Real > 0)));
        Same<T>(whole, Product(lower, Adjoint(lower)), 4 * n);
        Same<T>(Of(b), Product(whole, Read(x)), 4 * n);
    }, Seeds);

    [Theory]
    [MemberData(nameof(Types))]
    public void LeastSquaresMatchesTheNormalEquations<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n, sides) = (Size(trial), Size(trial), trial.Random.Next(4));
        Placed<T> a = trial.Input(m, n, adjust: (i, j, value) => i == j ? value + 2 + Math.Sqrt(4 * (m + n)) : value), b = trial.Input(m, sides), x = trial.Output(n, sides);
        Gpu.Solver.LeastSquares(a.View, b.View, x.View);

        Complex[,] matrix = Of(a), adjoint = Adjoint(matrix);
        Same<T>(m >= n ? Divide(Product(adjoint, matrix), Product(adjoint, Of(b))) : Product(adjoint, Divide(Product(matrix, adjoint), Of(b))), Read(x), m + n);
    }, 2 * Seeds);

    [Theory]
    [MemberData(nameof(TypesAndTheirParts))]
    public void SvdGivesOrthonormalFactorsAndFallingValues<T, TReal>(T _, TReal __)
        where T : unmanaged
        where TReal : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n) = (Size(trial), Size(trial));
        int k = Math.Min(m, n), terms = 8 * (m + n);
        Placed<T> a = trial.Input(m, n, adjust: Structure(trial)), u = trial.Output(m, k), vh = trial.Output(k, n);
        Placed<TReal> values = trial.Place<TReal>(k, 1, 1, false, null), alone = trial.Place<TReal>(k, 1, 1, false, null);
        Gpu.Solver.Svd(a.View, u.View, values.Vector, vh.View);
        Gpu.Solver.Svd(a.View, alone.Vector);

        Complex[,] left = Read(u), right = Read(vh), s = Read(values);
        Assert.Empty(Enumerable.Range(0, k).Where(i => !(s[i, 0].Real >= (i + 1 < k ? s[i + 1, 0].Real : 0))));
        Same<T>(Of(a), Product(Make(m, k, (i, j) => left[i, j] * s[j, 0]), right), terms);
        Assert.All([Product(Adjoint(left), left), Product(right, Adjoint(right))], gram => Same<T>(Identity(k), gram, terms));
        Same<T>(s, Read(alone), terms * Math.Max(1, k));
    }, 2 * Seeds);

    [Theory]
    [MemberData(nameof(TypesAndTheirParts))]
    public void SymmetricEigenGivesOrthonormalVectorsAndRisingValues<T, TReal>(T _, TReal __)
        where T : unmanaged
        where TReal : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, triangle, structure) = (Size(trial), trial.Pick<MatrixTriangle>(2), Structure(trial));
        Placed<T> a = trial.Input(n, n, adjust: (i, j, value) => i == j ? structure(i, j, value).Real : structure(i, j, value)), vectors = trial.Output(n, n);
        Placed<TReal> values = trial.Place<TReal>(n, 1, 1, false, null), alone = trial.Place<TReal>(n, 1, 1, false, null);
        Gpu.Solver.SymmetricEigen(triangle, a.View, values.Vector, vectors.View);
        Gpu.Solver.SymmetricEigen(triangle, a.View, alone.Vector);

        Complex[,] v = Read(vectors), w = Read(values);
        Assert.Empty(Enumerable.Range(1, Math.Max(0, n - 1)).Where(i => !(w[i - 1, 0].Real <= w[i, 0].Real)));
        Same<T>(Hermitian(a, triangle), Product(Make(n, n, (i, j) => v[i, j] * w[j, 0]), Adjoint(v)), 16 * n);
        Same<T>(Identity(n), Product(Adjoint(v), v), 16 * n);
        Same<T>(w, Read(alone), 16 * n * n);
    }, 2 * Seeds);

    [Fact]
    public async Task ALargeMatrixHasTheAnswersThatAreKnownInClosedForm()
    {
        // Second differences: 2 on the diagonal and -1 beside it. The other triangle must not be read.
        int n = TestHost.OnEmulator ? 24 : 1500;
        double[] Entries(double above) => [.. Enumerable.Range(0, n * n).Select(at => ((at / n) - (at % n)) switch { 0 => 2, 1 => -1, -1 => double.IsNaN(above) ? above : -1, < 0 => above, _ => 0 })];
        using DeviceBuffer<double> whole = Gpu.Upload(Entries(0)), half = Gpu.Upload(Entries(double.NaN)), factor = Gpu.Allocate<double>(n * n);
        using DeviceBuffer<double> ones = Gpu.Upload(Enumerable.Repeat(1.0, n).ToArray()), result = Gpu.Allocate<double>(n);
        using DeviceBuffer<int> pivots = Gpu.Allocate<int>(n);
        using CudaStream stream = Gpu.CreateStream();
        DeviceMatrix<double> a = whole.AsMatrix(n, n), lower = half.AsMatrix(n, n), f = factor.AsMatrix(n, n), b = ones.AsMatrix(n, 1), x = result.AsMatrix(n, 1);
        async Task Expect(Task call, IEnumerable<double> expected, double tolerance)
        {
            await call;
            Assert.Equal([.. expected], result.ToArray(), tolerance);
            result.Clear();
        }

        double[] parabola = [.. Enumerable.Range(1, n).Select(i => i * (n + 1.0 - i) / 2)];
        double[] spectrum = [.. Enumerable.Range(1, n).Select(i => 2 - (2 * Math.Cos(i * Math.PI / (n + 1))))];
        await Expect(stream.Solver.SolveAsync(a, b, x), parabola, 1e-3);
        await Expect(stream.Solver.LeastSquaresAsync(a, b, x), parabola, 1e-3);
        await stream.Solver.LuAsync(a, f, pivots.AsVector());
        await Expect(stream.Solver.SolveLuAsync(f, pivots.AsVector(), b, x), parabola, 1e-3);
        await stream.Solver.CholeskyAsync(MatrixTriangle.Lower, lower, f);
        await Expect(stream.Solver.SolveCholeskyAsync(MatrixTriangle.Lower, f, b, x), parabola, 1e-3);
        await Expect(stream.Solver.SymmetricEigenAsync(MatrixTriangle.Lower, lower, result.AsVector()), spectrum, 1e-12);
        await Expect(stream.Solver.SymmetricEigenAsync(MatrixTriangle.Upper, lower.Transposed, result.AsVector(), f), spectrum, 1e-12);
        await Expect(stream.Solver.SvdAsync(a, result.AsVector()), Enumerable.Reverse(spectrum), 1e-12);
        await Expect(stream.Solver.SvdAsync(a, a, result.AsVector(), f), Enumerable.Reverse(spectrum), 1e-12);
    }

    /// <summary>The emulator factors slowly in a debug build.</summary>
    private static int Size<T>(Trial<T> trial)
        where T : unmanaged => TestHost.OnEmulator ? Math.Min(trial.Size(), 12) : trial.Size();

    /// <summary>Dense matrices, and those with repeated values, zeros or low rank, on which iterations go wrong.</summary>
    private static Func<int, int, Complex, Complex> Structure<T>(Trial<T> trial)
        where T : unmanaged => trial.Random.Next(9) switch
        {
            0 => (_, _, _) => 0,
            1 => (_, _, _) => 1,
            2 => (i, j, _) => i == j ? i % 2 : 0,
            3 => (i, j, _) => Math.Sin(i + 1) * Math.Sin(j + 1) + (Math.Cos(3 * i) * Math.Cos(3 * j)),
            4 => (i, j, value) => i / 2 == j / 2 ? value : 0,
            5 => (i, j, value) => value * Math.Pow(0.01, i + j),
            _ => (_, _, value) => value,
        };

    private static Complex[,] Make(int rows, int columns, Func<int, int, Complex> element)
    {
        var matrix = new Complex[rows, columns];
        for (int at = 0; at < rows * columns; at++)
        {
            matrix[at / columns, at % columns] = element(at / columns, at % columns);
        }

        return matrix;
    }

    private static Complex[,] Of<T>(Placed<T> placed)
        where T : unmanaged => Make(placed.Rows, placed.Columns, (i, j) => placed[i, j]);

    private static Complex[,] Read<T>(Placed<T> placed)
        where T : unmanaged
    {
        Func<int, int, int, Complex> now = placed.Download();
        return Make(placed.Rows, placed.Columns, (i, j) => now(0, i, j));
    }

    private static Complex[,] Hermitian<T>(Placed<T> a, MatrixTriangle triangle)
        where T : unmanaged => Make(a.Rows, a.Rows, (i, j) => i == j || (i > j) == (triangle == MatrixTriangle.Lower) ? a[i, j] : Complex.Conjugate(a[j, i]));

    private static Complex[,] Identity(int n) => Make(n, n, (i, j) => i == j ? 1 : 0);

    private static Complex[,] Adjoint(Complex[,] a) => Make(a.GetLength(1), a.GetLength(0), (i, j) => Complex.Conjugate(a[j, i]));

    private static Complex[,] Product(Complex[,] a, Complex[,] b) => Make(a.GetLength(0), b.GetLength(1), (i, j) => Sum(a.GetLength(1), k => a[i, k] * b[k, j]));

    /// <summary>Gauss and Jordan's elimination, which needs no exchanges for a positive definite matrix.</summary>
    private static Complex[,] Divide(Complex[,] a, Complex[,] b)
    {
        for (int k = 0; k < a.GetLength(0); k++)
        {
            Complex[,] pivots = a;
            Complex[,] Step(Complex[,] c) => Make(c.GetLength(0), c.GetLength(1), (i, j) => i == k ? c[k, j] / pivots[k, k] : c[i, j] - (pivots[i, k] * c[k, j] / pivots[k, k]));
            (a, b) = (Step(a), Step(b));
        }

        return b;
    }

    private static void Same<T>(Complex[,] expected, Complex[,] actual, double terms)
        where T : unmanaged
    {
        int columns = expected.GetLength(1);
        for (int at = 0; at < expected.Length; at++)
        {
            Numbers<T>.Near(expected[at / columns, at % columns], actual[at / columns, at % columns], terms, $"element {at} of {expected.GetLength(0)} x {columns}");
        }
    }
}
