using System.Numerics;

namespace Mooring.Cuda.Tests;

public sealed class BlasMatrixTests : NumericsTest
{
    public static IEnumerable<object[]> Types => AllTypes;

    [Theory]
    [MemberData(nameof(Types))]
    public void GemvMatchesTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n, alpha, beta) = (trial.Size(), trial.Size(), trial.Factor(), trial.Factor());
        var (a, x, y) = (trial.Input(m, n), trial.InputVector(n), trial.Output(m));
        Gpu.Blas.Gemv(alpha, a.View, x.Vector, beta, y.Vector);
        y.Expect(n + 1, (_, i, _) => n == 0 ? y[i] : (alpha * Sum(n, j => a[i, j] * x[j])) + (beta * y[i]));
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void GerMatchesTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n, alpha) = (trial.Size(), trial.Size(), trial.Factor());
        var (x, y, a) = (trial.InputVector(m), trial.InputVector(n), trial.Output(m, n));
        Gpu.Blas.Ger(alpha, x.Vector, y.Vector, a.View);
        a.Expect(2, (_, i, j) => (alpha * x[i] * y[j]) + a[i, j]);
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void SymvMatchesTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, alpha, beta, triangle) = (trial.Size(), trial.Factor(), trial.Factor(), trial.Pick<MatrixTriangle>(2));
        var (a, x, y) = (trial.Input(n, n), trial.InputVector(n), trial.Output(n));
        Gpu.Blas.Symv(triangle, alpha, a.View, x.Vector, beta, y.Vector);
        y.Expect(n + 1, (_, i, _) => (alpha * Sum(n, j => Symmetric(a, triangle, i, j) * x[j])) + (beta * y[i]));
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void TrsvSolvesItsSystem<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, triangle) = (trial.Size(), trial.Pick<MatrixTriangle>(4));
        var (a, b) = (WellConditioned(trial, n), trial.Output(n));
        Gpu.Blas.Trsv(triangle, a.View, b.Vector);
        Func<int, int, int, Complex> x = b.Download();
        Assert.All(Enumerable.Range(0, n), i => Numbers<T>.Near(b[i], Sum(n, j => Triangular(a, triangle, i, j) * x(0, j, 0)), n));
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void SymmMatchesTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n, alpha, beta) = (trial.Size(), trial.Size(), trial.Factor(), trial.Factor());
        var (side, triangle) = (trial.Pick<MatrixSide>(2), trial.Pick<MatrixTriangle>(2));
        int k = side == MatrixSide.Left ? m : n;
        var (a, b, c) = (trial.Input(k, k), trial.Input(m, n), trial.Output(m, n));
        Gpu.Blas.Symm(side, triangle, alpha, a.View, b.View, beta, c.View);
        Complex Term(int i, int j, int l) => side == MatrixSide.Left ? Symmetric(a, triangle, i, l) * b[l, j] : b[i, l] * Symmetric(a, triangle, l, j);
        c.Expect(k + 1, (_, i, j) => (alpha * Sum(k, l => Term(i, j, l))) + (beta * c[i, j]));
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void SyrkWritesOnlyItsTriangle<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, k, alpha, beta, triangle) = (trial.Size(), trial.Size(), trial.Factor(), trial.Factor(), trial.Pick<MatrixTriangle>(2));
        var (a, c) = (trial.Input(n, k), trial.Output(n, n));
        Gpu.Blas.Syrk(triangle, alpha, a.View, beta, c.View);
        c.Expect(k + 1, (_, i, j) => Holds(triangle, i, j) ? (alpha * Sum(k, l => a[i, l] * a[j, l])) + (beta * c[i, j]) : c[i, j]);
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void TrsmSolvesItsSystems<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n, alpha, side, triangle) = (trial.Size(), trial.Size(), trial.Factor(), trial.Pick<MatrixSide>(2), trial.Pick<MatrixTriangle>(4));
        int k = side == MatrixSide.Left ? m : n;
        var (a, b) = (WellConditioned(trial, k), trial.Output(m, n));
        Gpu.Blas.Trsm(side, triangle, alpha, a.View, b.View);
        Func<int, int, int, Complex> x = b.Download();
        Complex Term(int i, int j, int l) => side == MatrixSide.Left ? Triangular(a, triangle, i, l) * x(0, l, j) : x(0, i, l) * Triangular(a, triangle, l, j);
        Assert.All(b.Indices(), at => Numbers<T>.Near(alpha * b[at.I, at.J], Sum(k, l => Term(at.I, at.J, l)), k));
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void GeamMatchesTheReferenceAlsoInPlace<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (m, n, alpha, beta) = (trial.Size(), trial.Size(), trial.Factor(), trial.Factor());
        Placed<T> c = trial.Output(m, n);
        Placed<T> Operand() => trial.Random.Next(4) == 0 ? c : trial.Input(m, n);
        var (a, b) = (Operand(), Operand());
        Gpu.Blas.Geam(alpha, a.View, beta, b.View, c.View);
        c.Expect(2, (_, i, j) => (alpha * a[i, j]) + (beta * b[i, j]));
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void SolveSolvesEverySystemOfABatch<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, columns, count, shift) = (trial.Size(), trial.Size(), trial.Random.Next(4), trial.Random.Next(5));

        // The large elements are off the diagonal, so that rows must be exchanged.
        Placed<T> a = trial.Input(n, n, count, (i, j, value) => j == (i + shift) % n ? value + 4 : value / n);
        Placed<T> x = trial.Output(n, columns, count), b = trial.Random.Next(4) == 0 ? x : trial.Input(n, columns, count);
        Gpu.Blas.Solve(a.View, b.View, x.View);
        Func<int, int, int, Complex> solved = x.Download();
        Assert.All(b.Indices(), at => Numbers<T>.Near(b[at.M, at.I, at.J], Sum(n, l => a[at.M, at.I, l] * solved(at.M, l, at.J)), n));
    });

    [Fact]
    public void SolveTakesMoreSystemsThanAGridDimensionHolds()
    {
        const int Count = 66_000;
        using DeviceBuffer<float> a = Gpu.Upload(Ramp(Count)), x = Gpu.Upload(Ramp(Count).Select(value => 3 * value).ToArray());
        DeviceMatrix<float> sides = x.AsMatrix(1, 1).Batched(Count);
        Gpu.Blas.Solve(a.AsMatrix(1, 1).Batched(Count), sides, sides);
        Assert.Equal(Enumerable.Repeat(3f, Count).ToArray(), x.ToArray(), 1e-5);
    }

    private static bool Holds(MatrixTriangle triangle, int i, int j) => triangle is MatrixTriangle.Lower or MatrixTriangle.UnitLower ? i >= j : i <= j;

    private static Complex Symmetric<T>(Placed<T> a, MatrixTriangle triangle, int i, int j)
        where T : unmanaged => Holds(triangle, i, j) ? a[i, j] : a[j, i];

    private static Complex Triangular<T>(Placed<T> a, MatrixTriangle triangle, int i, int j)
        where T : unmanaged => i == j && triangle >= MatrixTriangle.UnitLower ? 1 : Holds(triangle, i, j) ? a[i, j] : 0;

    private static Placed<T> WellConditioned<T>(Trial<T> trial, int n)
        where T : unmanaged => trial.Input(n, n, adjust: (i, j, value) => i == j ? value + 3 : value / n);
}
