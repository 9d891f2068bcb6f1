using System.Numerics;

namespace Mooring.Cuda.Tests;

public sealed class BlasBadInputTests : NumericsTest
{
    private readonly DeviceBuffer<float> input;
    private readonly DeviceBuffer<float> output;

    public BlasBadInputTests() => (input, output) = (Gpu.Upload(Ramp(24)), Gpu.Upload(Ramp(24)));

    [Fact]
    public void AShapeMismatchGivesBothShapes()
    {
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix(2, 3), input.AsMatrix(4, 5), output.AsMatrix(2, 5)), "Gemm", "a is 2 x 3", "b is 4 x 5");
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix(2, 3), input.AsMatrix(3, 5), output.AsMatrix(2, 5).Transposed), "a is 2 x 3", "c is 5 x 2");
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix(2, 2).Batched(3), input.AsMatrix(2, 2), output.AsMatrix(2, 2).Batched(4)), "a is a batch of 3", "c is a batch of 4");
        Refused(() => Gpu.Blas.Gemv(input.AsMatrix(2, 3), input.AsVector(4, 1), output.AsVector(2, 1)), "a is 2 x 3", "x is a vector of 4");
        Refused(() => Gpu.Blas.Axpy(1, input.AsVector(3, 1), output.AsVector(4, 1)), "x is a vector of 3", "y is a vector of 4");
        Refused(() => Gpu.Blas.Trsm(MatrixSide.Right, MatrixTriangle.Lower, 1, input.AsMatrix(2, 2), output.AsMatrix(2, 3)), "a is 2 x 2", "b is 2 x 3");
        Refused(() => Gpu.Blas.Trsv(MatrixTriangle.Lower, input.AsMatrix(2, 3), output.AsVector(2, 1)), "a is 2 x 3 (expected n x n)");
        Refused(() => Gpu.Blas.Syrk(MatrixTriangle.Lower, 1, input.AsMatrix(2, 2).Batched(2), 0, output.AsMatrix(2, 2)), "a is a batch of 2");
        Refused(() => Gpu.Blas.Dot(input.AsVector(), input.AsVector(), output.AsVector()), "result is a vector of 24 (expected a vector of 1)");
    }

    [Fact]
    public void AViewPastItsBufferOrSliceIsRefused()
    {
        Refused(() => input.AsMatrix(5, 5), "past its buffer", "5 x 5 needs 25 elements", "there are 24");
        Refused(() => input.Slice(2, 8).AsMatrix(3, 3), "needs 9 elements", "there are 8");
        Refused(() => input.AsVector(3, 12), "needs 25 elements");
        Refused(() => input.Slice(4).AsMatrix(3, 2).Batched(4), "needs 24 elements", "there are 20");
        Refused(() => input.AsMatrix(4, 6).Slice(1, 1, 4, 1), "rows", "0 to 3", "got 4");
        Refused(() => input.AsMatrix(4, 6).Row(4), "row", "below 4");
        Refused(() => input.AsMatrix(2, 3, MatrixLayout.RowMajor, 2), "stride", "3 or more");
        Refused(() => input.AsVector(2, 0), "stride");
        Refused(() => input.AsMatrix(-1, 2), "rows");
    }

    [Fact]
    public void SizesThatOverflowAreRefusedAndNotTruncated()
    {
        Refused(() => input.AsMatrix((1L << 32) + 2, 2), "past its buffer");
        Refused(() => input.AsMatrix(1L << 32, 1L << 32), "past its buffer");
        Refused(() => input.AsVector(5, 1L << 62), "past its buffer");
        Refused(() => input.AsMatrix(1, 1).Batched(long.MaxValue, long.MaxValue), "past its buffer");
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix((1L << 32) + 2, 0), input.AsMatrix(0, 2), output.AsMatrix(2, 2)), "a is 4294967298 x 0");
        using DeviceBuffer<float> wide = Gpu.Allocate<float>(1 << 16);
        Refused(() => Gpu.Blas.Solve(input.AsMatrix(1, 1), wide.AsMatrix(1, 1 << 16), wide.AsMatrix(1, 1 << 16)), "at most 65535 columns", "1 x 65536");
    }

    [Fact]
    public void AnOutputThatOverlapsAnInputIsRefused()
    {
        DeviceMatrix<float> square = output.AsMatrix(4, 4);
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix(4, 4), square, square), "the output c overlaps b");
        Refused(() => Gpu.Blas.Gemm(square.Slice(0, 0, 2, 2), input.AsMatrix(2, 2), square.Slice(1, 1, 2, 2)), "the output c overlaps a");
        Refused(() => Gpu.Blas.Geam(1, square.Transposed, 0, square, square), "the output c overlaps a");
        Refused(() => Gpu.Blas.Swap(square.Row(1), square.Column(2)), "the output y overlaps x");
        Refused(() => Gpu.Blas.Nrm2(output.AsVector(), output.Slice(23).AsVector()), "the output result overlaps x");
        Refused(() => Gpu.Blas.Solve(square, input.AsMatrix(4, 4), square), "the output x overlaps a");
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix(2, 2), input.AsMatrix(2, 2), output.AsMatrix(2, 2).Batched(2, 3)), "overlap each other");
    }

    [Fact]
    public void TypesAndOptionsThatARoutineLacksAreRefused()
    {
        using DeviceBuffer<int> integers = Gpu.Allocate<int>(4);
        using DeviceBuffer<Float16> halves = Gpu.Allocate<Float16>(4);
        using DeviceBuffer<ComplexF> complex = Gpu.Allocate<ComplexF>(8);
        Refused(() => Gpu.Blas.Scal(2, integers.AsVector()), "x: expected elements of float, double or a complex type, got int");
        Refused(() => Gpu.Blas.Scal(2, halves.AsVector()), "x: expected elements of");
        Refused(() => Gpu.Blas.Gemm(input.AsMatrix(2, 2), input.AsMatrix(2, 2), halves.AsMatrix(2, 2)), "c: expected elements of float");
        Refused(() => Gpu.Blas.Asum(input.AsVector(), integers.AsVector(1, 1)), "result: expected elements of float");
        Refused(() => Gpu.Blas.Scal(Complex.ImaginaryOne, output.AsVector()), "alpha: expected a real number");
        Refused(() => Gpu.Blas.Syrk(MatrixTriangle.UnitLower, 1, input.AsMatrix(2, 2), 0, output.AsMatrix(2, 2)), "unit diagonal");
        Refused(() => Gpu.Blas.Trsv((MatrixTriangle)9, input.AsMatrix(2, 2), output.AsVector(2, 1)), "triangle", "got 9");
        Refused(() => Gpu.Blas.Gemm(complex.AsMatrix(2, 2), complex.AsMatrix(2, 2), complex.Slice(4).AsMatrix(2, 2).ConjugateTransposed), "c is conjugated");
        Refused(() => Gpu.Blas.Gemm(default(DeviceMatrix<float>), input.AsMatrix(2, 2), output.AsMatrix(2, 2)), "a is missing");
    }

    [Fact]
    public void DisposedAndForeignBuffersAreRefused()
    {
        using CudaInstance other = CudaInstance.Open();
        DeviceBuffer<float> foreign = other.Upload(Ramp(24)), disposed = Gpu.Upload(Ramp(24));
        DeviceVector<float> stale = disposed.AsVector();
        disposed.Dispose();
        Assert.Contains("x has been disposed", Assert.Throws<ObjectDisposedException>(() => Gpu.Blas.Axpy(1, stale, output.AsVector())).Message);
        Refused(() => Gpu.Blas.Axpy(1, foreign.AsVector(), output.AsVector()), "x belongs to another instance");
    }

    [Fact]
    public void ASingularSystemIsNamedAndTheOthersAreSolved()
    {
        using DeviceBuffer<float> a = Gpu.Upload([2f, 0, 0, 4, 1, 2, 2, 4, 0, 1, 1, 0]);
        using DeviceBuffer<int> status = Gpu.Allocate<int>(3);
        var (systems, b, x) = (a.AsMatrix(2, 2).Batched(3), input.AsMatrix(2, 1).Batched(3), output.AsMatrix(2, 1).Batched(3));
        Assert.Contains("matrix 1 of a is singular (1 of 3", Assert.Throws<CudaSingularMatrixException>(() => Gpu.Blas.Solve(systems, b, x)).Message);
        Assert.Equal([0.5f, 0.5f], output.Slice(0, 2).ToArray());
        Assert.Equal([6f, 5], output.Slice(4, 2).ToArray());

        Gpu.Blas.Solve(systems, b, x, status.AsVector());
        Assert.Equal([false, true, false], status.ToArray().Select(outcome => outcome > 0).ToArray());
        Assert.Equal(Ramp(24), input.ToArray());
    }

    private void Refused(Action call, params string[] parts)
    {
        Refusal.Says(call, parts);
        Assert.Equal(Ramp(24), output.ToArray());
    }
}
