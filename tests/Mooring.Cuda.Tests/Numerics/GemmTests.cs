namespace Mooring.Cuda.Tests;

public sealed class GemmTests : NumericsTest
{
    public static IEnumerable<object[]> TypePairs =>
    [
        .. AllTypes.Select(row => new[] { row[0], row[0] }),
        [default(Float16), default(Float16)], [default(Float16), 0f], [default(BFloat16), default(BFloat16)], [default(BFloat16), 0f],
    ];

    [Theory]
    [MemberData(nameof(TypePairs))]
    public void ProductsAndBatchesMatchTheReference<TInput, TOutput>(TInput _, TOutput __)
        where TInput : unmanaged
        where TOutput : unmanaged => ForEachSeed<TInput>(count: 50, property: trial =>
    {
        var (m, n, k, alpha, beta) = (trial.Size(), trial.Size(), trial.Size(), trial.Factor(), trial.Factor());
        int count = trial.Random.Next(2) == 0 ? 1 : trial.Random.Next(4);
        int InputCount() => trial.Random.Next(4) == 0 ? 1 : count;
        var (a, b, c) = (trial.Input(m, k, InputCount()), trial.Input(k, n, InputCount()), trial.Place<TOutput>(m, n, count, input: false, null));
        Gpu.Blas.Gemm(alpha, a.View, b.View, beta, c.View);

        // A 16-bit output is rounded once, however many terms it has.
        double terms = Numbers<TOutput>.Epsilon > 1e-4 ? 0.1 : k + 1;
        c.Expect(terms, (at, i, j) => (alpha * Sum(k, l => a[at, i, l] * b[at, l, j])) + (beta * c[at, i, j]));
    });

    [Fact]
    public void TheShortFormIgnoresWhatTheOutputHeld()
    {
        using DeviceBuffer<double> a = Gpu.Upload([1d, 2, 3, 4, 5, 6]), c = Gpu.Upload(Enumerable.Repeat(double.NaN, 10).ToArray());
        Gpu.Blas.Gemm(a.AsMatrix(2, 3), a.AsMatrix(3, 2), c.AsMatrix(2, 2));
        Gpu.Blas.Gemm(a.AsMatrix(2, 0), a.AsMatrix(0, 2), c.Slice(4, 4).AsMatrix(2, 2));
        Gpu.Blas.Gemv(a.AsMatrix(2, 3), a.AsVector(3, 2), c.Slice(8, 2).AsVector());
        Assert.Equal([22d, 28, 49, 64, 0, 0, 0, 0, 22, 49], c.ToArray());
    }

#if NET
    [Fact]
    public void AProductAllocatesNoManagedMemory()
    {
        using DeviceBuffer<float> a = Gpu.Upload(Ramp(4)), c = Gpu.Allocate<float>(4);
        long Allocated()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            Gpu.Blas.Gemm(a.AsMatrix(2, 2), a.AsMatrix(2, 2).Transposed, c.AsMatrix(2, 2));
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Allocated();
        Assert.Equal(0, Allocated());
        Assert.Equal([5f, 11, 11, 25], c.ToArray());
    }
#endif

    [Fact]
    public void HalfProductsAreAddedUpInFloat()
    {
        // Added in half precision, the sum would stop growing at 2,048.
        const int Length = 6000;
        using DeviceBuffer<Float16> ones = Gpu.Upload(Enumerable.Repeat((Float16)1f, 2 * Length).ToArray()), sums = Gpu.Allocate<Float16>(4);
        Gpu.Blas.Gemm(ones.AsMatrix(2, Length), ones.AsMatrix(Length, 2), sums.AsMatrix(2, 2));
        Assert.All(sums.ToArray(), sum => Assert.Equal<float>(Length, sum));
    }

    [Fact]
    public void Tf32IsUsedOnlyByTheCallThatAsksForIt()
    {
        const int Size = 256;
        const float Fine = 1 + (1f / 8192);
        using DeviceBuffer<float> a = Gpu.Upload(Enumerable.Repeat(Fine, Size * Size).ToArray()), c = Gpu.Allocate<float>(Size * Size);
        using DeviceBuffer<float> identity = Gpu.Upload(Enumerable.Range(0, Size * Size).Select(at => at % (Size + 1) == 0 ? 1f : 0).ToArray());
        float Product(Blas blas)
        {
            blas.Gemm(a.AsMatrix(Size, Size), identity.AsMatrix(Size, Size), c.AsMatrix(Size, Size));
            return Assert.Single(c.ToArray().Distinct());
        }

        float coarse = Product(Gpu.Blas.WithTf32());
        Assert.Equal(Fine, Product(Gpu.Blas));
        Skip.If(coarse == Fine && !TestHost.OnEmulator, "cuBLAS chose not to use TF32 on this GPU");
        Assert.Equal(1f, coarse);
    }

    [Fact]
    public void InterleavedMatricesOfABatchAreMultiplied()
    {
        // Two 2 x 2 matrices side by side, as the heads of an attention layer are.
        using DeviceBuffer<float> a = Gpu.Upload(Ramp(8)), c = Gpu.Allocate<float>(8);
        static DeviceMatrix<float> Heads(DeviceBuffer<float> buffer) => buffer.AsMatrix(2, 4).Slice(0, 0, 2, 2).Batched(2, 2);
        Gpu.Blas.Gemm(Heads(a), Heads(a), Heads(c));
        Assert.Equal([11f, 14, 37, 44, 35, 46, 77, 92], c.ToArray());
    }

    [Fact]
    public void SeparateBlocksOfOneMatrixAreNotAnOverlap()
    {
        using DeviceBuffer<float> values = Gpu.Upload(Ramp(12));
        DeviceMatrix<float> matrix = values.AsMatrix(2, 6);
        Gpu.Blas.Gemm(matrix.Slice(0, 0, 2, 2), matrix.Slice(0, 4, 2, 2), matrix.Slice(0, 2, 2, 2));
        Gpu.Blas.Swap(matrix.Column(0), matrix.Column(1));
        Assert.Equal([2f, 1, 27, 30, 5, 6, 8, 7, 123, 138, 11, 12], values.ToArray());
    }
}
