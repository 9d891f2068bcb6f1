using System.Numerics;

namespace Mooring.Cuda.Tests;

public sealed class BlasVectorTests : NumericsTest
{
    public static IEnumerable<object[]> Types => AllTypes;

    [Theory]
    [MemberData(nameof(Types))]
    public void AxpyMatchesTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (n, alpha) = (trial.Size(), trial.Factor());
        var (x, y) = (trial.InputVector(n), trial.Output(n));
        Gpu.Blas.Axpy(alpha, x.Vector, y.Vector);
        y.Expect(2, (_, i, _) => (alpha * x[i]) + y[i]);
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void ScalMatchesTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        var (x, alpha) = (trial.Output(trial.Size()), trial.Factor());
        Gpu.Blas.Scal(alpha, x.Vector);
        x.Expect(1, (_, i, _) => alpha * x[i]);
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void CopyAndSwapMoveEveryElement<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        int n = trial.Size();
        var (source, copy, x, y) = (trial.InputVector(n), trial.Output(n), trial.Output(n), trial.Output(n));
        Gpu.Blas.Copy(source.Vector, copy.Vector);
        Gpu.Blas.Swap(x.Vector, y.Vector);
        copy.Expect(0, (_, i, _) => source[i]);
        x.Expect(0, (_, i, _) => y[i]);
        y.Expect(0, (_, i, _) => x[i]);
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void DotProductsMatchTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        int n = trial.Size();
        var (x, y, results) = (trial.InputVector(n), trial.InputVector(n), trial.Output(2));
        Complex[] expected = [Sum(n, i => x[i] * y[i]), Sum(n, i => Complex.Conjugate(x[i]) * y[i])];
        Numbers<T>.Near(expected[0], Numbers<T>.Widen(Gpu.Blas.Dot(x.Vector, y.Vector)), n);
        Numbers<T>.Near(expected[1], Numbers<T>.Widen(Gpu.Blas.Dotc(x.Vector, y.Vector)), n);
        Gpu.Blas.Dot(x.Vector, y.Vector, results.Vector.Slice(0, 1));
        Gpu.Blas.Dotc(x.Vector, y.Vector, results.Vector.Slice(1, 1));
        results.Expect(n, (_, i, _) => expected[i]);
    });

    [Theory]
    [MemberData(nameof(Types))]
    public void NormsAndTheLargestElementMatchTheReference<T>(T _)
        where T : unmanaged => ForEachSeed<T>(trial =>
    {
        int n = trial.Size();
        Placed<T> x = trial.InputVector(n);
        double[] sizes = [.. Enumerable.Range(0, n).Select(i => Math.Abs(x[i].Real) + Math.Abs(x[i].Imaginary))];
        Numbers<T>.Near(Complex.Sqrt(Sum(n, i => x[i] * Complex.Conjugate(x[i]))), Gpu.Blas.Nrm2(x.Vector), n);
        Numbers<T>.Near(sizes.Sum(), Gpu.Blas.Asum(x.Vector), n);
        Assert.Equal(n == 0 ? -1 : Array.IndexOf(sizes, sizes.Max()), Gpu.Blas.Iamax(x.Vector));
    });

    [Fact]
    public void ReductionsCanStayOnTheDevice()
    {
        using DeviceBuffer<ComplexF> x = Gpu.Upload<ComplexF>([new(0, 1), new(-4, 3), new(3, 4), new(2, -3)]);
        using DeviceBuffer<float> norms = Gpu.Allocate<float>(2);
        using DeviceBuffer<long> indices = Gpu.Upload([7L, 7, 7]);
        Gpu.Blas.Nrm2(x.AsVector(), norms.Slice(0, 1).AsVector());
        Gpu.Blas.Asum(x.AsVector(), norms.Slice(1, 1).AsVector());
        Gpu.Blas.Iamax(x.AsVector(), indices.Slice(0, 1).AsVector());
        Gpu.Blas.Iamax(x.AsVector().Slice(2, 2), indices.Slice(1, 1).AsVector());
        Assert.Equal([8f, 20f], norms.ToArray(), 1e-5);
        Assert.Equal([1L, 0, 7], indices.ToArray());
    }

    [Fact]
    public void RowsColumnsDiagonalsAndStridesPickTheirElements()
    {
        using DeviceBuffer<float> values = Gpu.Upload(Ramp(12));
        DeviceMatrix<float> matrix = values.AsMatrix(3, 4);
        Assert.Equal(5 + 6 + 7 + 8, Gpu.Blas.Asum(matrix.Row(1)));
        Assert.Equal(2 + 6 + 10, Gpu.Blas.Asum(matrix.Transposed.Row(1)));
        Assert.Equal(2 + 7 + 12, Gpu.Blas.Asum(matrix.Slice(0, 1, 3, 3).Diagonal));
        Assert.Equal(4 + 5 + 6, Gpu.Blas.Asum(values.AsMatrix(3, 4, MatrixLayout.ColumnMajor).Column(1)));
        Assert.Equal(6 + 11, Gpu.Blas.Asum(values.AsVector(3, 5).Slice(1, 2)));
    }

    [Fact]
    [GpuOnly("needs 17 GB of device memory")]
    public void AVectorPast32BitsIsNotTruncated()
    {
        const long Length = (1L << 32) + 5;
        Skip.If(Gpu.Device.TotalMemory < 8 * Length, "needs 17 GB of device memory");
        using DeviceBuffer<float> x = Gpu.Allocate<float>(Length);
        x.Slice(Length - 2, 2).CopyFrom([3f, -4f]);
        Gpu.Blas.Scal(2, x.AsVector());
        Assert.Equal(Length - 1, Gpu.Blas.Iamax(x.AsVector()));
        Assert.Equal(14, Gpu.Blas.Asum(x.AsVector()));
        Assert.Equal(8, Gpu.Blas.Asum(x.AsVector(2, Length - 1)));
    }
}
