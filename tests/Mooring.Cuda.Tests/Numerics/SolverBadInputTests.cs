namespace Mooring.Cuda.Tests;

public sealed class SolverBadInputTests : NumericsTest
{
    private readonly DeviceBuffer<float> input;
    private readonly DeviceBuffer<float> output;

    public SolverBadInputTests() => (input, output) = (Gpu.Upload(Ramp(24)), Gpu.Upload(Ramp(24)));

    [Fact]
    public void ShapesTypesAndOverlapsAreRefusedByName()
    {
        Solver solver = Gpu.Solver;
        DeviceMatrix<float> square = input.AsMatrix(2, 2), tall = input.AsMatrix(3, 2);
        using DeviceBuffer<double> doubles = Gpu.Allocate<double>(2);
        using DeviceBuffer<int> ints = Gpu.Allocate<int>(4);
        using DeviceBuffer<ComplexF> complex = Gpu.Allocate<ComplexF>(4);
        using DeviceBuffer<float> frozen = input.ToReadOnly();
        Refused<ArgumentException>(() => solver.Solve(tall, tall, output.AsMatrix(3, 2)), "Solve: a: expected a square matrix, got 3 x 2");
        Refused<ArgumentException>(() => solver.Solve(square, tall, output.AsMatrix(2, 2)), "a is 2 x 2", "b is 3 x 2 (expected 2 x 2)");
        Refused<ArgumentException>(() => solver.LeastSquares(tall, tall, output.AsMatrix(3, 2)), "x is 3 x 2 (expected 2 x 2)");
        Refused<ArgumentException>(() => solver.Svd(tall, output.AsVector(3, 1)), "values is a vector of 3 (expected 2)");
        Refused<ArgumentException>(() => solver.Svd(tall, doubles.AsVector()), "values: expected elements of float, got double");
        Refused<ArgumentException>(() => solver.Svd(tall, default, output.AsVector(2, 1), default), "u is missing");
        Refused<ArgumentException>(() => solver.Svd(square, output.AsMatrix(2, 2), output.Slice(3).AsVector(2, 1), input.AsMatrix(2, 2)), "the output u overlaps values");
        Refused<ArgumentException>(() => solver.Cholesky(MatrixTriangle.Lower, square.Batched(2), output.AsMatrix(2, 2)), "a: expected one matrix");
        Refused<ArgumentException>(() => solver.Cholesky(MatrixTriangle.UnitLower, square, output.AsMatrix(2, 2)), "Lower or Upper");
        Refused<ArgumentException>(() => solver.Cholesky(MatrixTriangle.Lower, ints.AsMatrix(2, 2), ints.AsMatrix(2, 2)), "float, double or a complex type");
        Refused<ArgumentException>(() => solver.Cholesky(MatrixTriangle.Lower, complex.AsMatrix(2, 2), complex.AsMatrix(2, 2).ConjugateTransposed), "factor is conjugated");
        Refused<ArgumentException>(() => solver.Solve(square, square, frozen.AsMatrix(2, 2)), "x", "read-only");
        Refused<ArgumentException>(() => solver.LeastSquares(input.AsMatrix(1L << 32, 0), input.AsMatrix(1L << 32, 0), output.AsMatrix(0, 0)), "fewer than 2^31");
        Refused<ArgumentException>(() => Gpu.Record(stream => stream.Solver.Solve(square, square, output.AsMatrix(2, 2))), "cannot be recorded");
    }

    [Theory]
    [InlineData(-1)]
    [InlineData(2)]
    [InlineData(int.MaxValue)]
    public void APivotThatIsNoRowIsRefused(int row)
    {
        using DeviceBuffer<int> pivots = Gpu.Upload([0, row]);
        Refused<ArgumentException>(() => Gpu.Solver.SolveLu(input.AsMatrix(2, 2), pivots.AsVector(), input.AsMatrix(2, 1), output.AsMatrix(2, 1)), $"SolveLu: pivots: expected rows from 0 to 1, got {row} at index 1");
    }

    [Theory]
    [InlineData(float.NaN)]
    [InlineData(float.NegativeInfinity)]
    public void AMatrixThatIsNotFiniteIsRefused(float bad)
    {
        using DeviceBuffer<float> values = Gpu.Upload([2, 0, bad, 2]);
        DeviceMatrix<float> a = values.AsMatrix(2, 2), x = output.AsMatrix(2, 2);
        Action[] calls =
        [
            () => Gpu.Solver.Solve(a, x, x), () => Gpu.Solver.LeastSquares(a, x, x), () => Gpu.Solver.Cholesky(MatrixTriangle.Lower, a, x),
            () => Gpu.Solver.Svd(a, x.Diagonal), () => Gpu.Solver.SymmetricEigen(MatrixTriangle.Lower, a, x.Diagonal),
        ];
        Assert.All(calls, call => Refused<ArgumentException>(call, "a has a NaN or an infinity"));
    }

    [Fact]
    public void AMatrixWithNoAnswerIsReportedWithItsPlace()
    {
        using DeviceBuffer<float> singular = Gpu.Upload<float>([1, 2, 0, 2, 4, 0, 4, 8, 1]), indefinite = Gpu.Upload<float>([4, 0, 0, 3, 1, 0, 0, 0, 1]);
        DeviceMatrix<float> a = singular.AsMatrix(3, 3), x = output.AsMatrix(3, 3);
        Refused<CudaSingularMatrixException>(() => Gpu.Solver.Solve(a, x, x), "a is singular", "column 1");
        Refused<CudaSingularMatrixException>(() => Gpu.Solver.SolveAsync(a, x, x).GetAwaiter().GetResult(), "a is singular");
        Refused<CudaSingularMatrixException>(() => Gpu.Solver.Cholesky(MatrixTriangle.Lower, indefinite.AsMatrix(3, 3), x), "not positive definite", "2 x 2");

        // Each column of a ramp is the mean of its neighbours, which rounding hides from an exact test.
        Refused<CudaSingularMatrixException>(() => Gpu.Solver.LeastSquares(input.AsMatrix(6, 4), input.AsMatrix(6, 1), output.AsMatrix(4, 1)), "not of full rank", "column 2");
        Refused<CudaSingularMatrixException>(() => Gpu.Solver.LeastSquares(input.AsMatrix(6, 4).Transposed, input.AsMatrix(4, 1), output.AsMatrix(6, 1)), "row 2");
    }

    [Theory]
    [InlineData(0f)]
    [InlineData(0d)]
    public void DependentColumnsOfATallMatrixAreFound<T>(T _)
        where T : unmanaged
    {
        // A constant, and an indicator for each of two groups.
        int rows = TestHost.OnEmulator ? 3000 : 1_000_000;
        using DeviceBuffer<T> a = Gpu.Upload(Enumerable.Range(0, 3 * rows).Select(at => Numbers<T>.Narrow(at % 3 == 0 || at % 3 == 1 + (at / 3 % 2) ? 1 : 0)).ToArray());
        using DeviceBuffer<T> b = Gpu.Allocate<T>(rows);
        Refused<CudaSingularMatrixException>(() => Gpu.Solver.LeastSquares(a.AsMatrix(rows, 3), b.AsVector(), b.AsVector(3, 1)), "column 2");
    }

    [Fact]
    public void ColumnsOfVeryDifferentSizesAreNotTakenForDependent()
    {
        using DeviceBuffer<float> a = Gpu.Upload([1e10f, 1e-10f, 1e10f, 2e-10f, 1e10f, 3e-10f]), b = Gpu.Upload<float>([5, 7, 9]);
        Gpu.Solver.LeastSquares(a.AsMatrix(3, 2), b.AsMatrix(3, 1), b.AsMatrix(2, 1));
        float[] x = b.ToArray();
        Assert.Equal([3f, 2f], [x[0] * 1e10f, x[1] * 1e-10f], 1e-4);
    }

    private void Refused<TException>(Action call, params string[] parts)
        where TException : Exception
    {
        string message = Assert.ThrowsAny<TException>(call).Message;
        Assert.All(parts, part => Assert.Contains(part, message));
        Assert.All([input, output], buffer => Assert.Equal(Ramp(24), buffer.ToArray()));
    }
}
