using static Mooring.Cuda.Tests.Corpus.Trial;

namespace Mooring.Cuda.Tests.Corpus;

public sealed class AlgebraKernelTests
{
    private const string File = "algebra.cu";
    private const string Halves = "halves.cu";

    [Fact]
    public void ScalesAndAddsFourAtATime() => Run(File, t =>
    {
        float[] x = t.Floats(1200), y = t.Floats(1200);
        double[] expected = Table(1200, i => (2.5 * x[i]) + y[i]);
        t.Launch("saxpy", 2, 64, 2.5f, x, y, 300);
        t.Close(expected, y, 3e-7);
    });

    [Fact]
    public void TransposesByTiles() => Run(File, t =>
    {
        float[] matrix = t.Floats(21 * 40), result = new float[matrix.Length];
        t.Launch("transpose", (3, 2), (16, 16), matrix, result, 21, 40);
        t.Exact(Table(matrix.Length, i => matrix[(i % 21 * 40) + (i / 21)]), result);
    });

    [Fact]
    public void MultipliesByTiles() => Run(File, t =>
    {
        float[] a = t.Floats(20 * 37), b = t.Floats(37 * 33), c = new float[20 * 33];
        t.Launch("multiply", (3, 2), (16, 16), a, b, c, 20, 33, 37);
        t.Close(Table(c.Length, i => Sum(37, k => (double)a[(i / 33 * 37) + k] * b[(k * 33) + (i % 33)])), c, 2e-6);
    });

    [Fact]
    public void MultipliesPackedBytes() => Run(File, t =>
    {
        int[] matrix = t.Integers(40 * 9, int.MinValue, int.MaxValue), vector = t.Integers(9, int.MinValue, int.MaxValue), result = new int[40];
        t.Launch("quantized_product", 1, 40, matrix, vector, result, 9);
        static int Entry(int[] words, int index) => (sbyte)(words[index / 4] >> (index % 4 * 8));
        t.Exact(Table(40, row => (int)Sum(36, k => Entry(matrix, (row * 36) + k) * Entry(vector, k))), result);
    });

    [Fact]
    public void MultipliesASparseMatrix() => Run(File, t =>
    {
        int[] starts = [.. t.Integers(71, 0, 500).OrderBy(start => start)], columns = t.Integers(500, 0, 30);
        double[] entries = t.Doubles(500), x = t.Doubles(30), y = new double[70];
        t.Launch("sparse_product", 1, 70, starts, columns, entries, x, y);
        t.Close(Table(70, row => Sum(starts[row + 1] - starts[row], k => entries[starts[row] + k] * x[columns[starts[row] + k]])), y, 1e-14);
    });

    [Fact]
    public void SolvesTridiagonalSystems() => Run(File, t =>
    {
        double[] x = t.Doubles(35 * 50), systems = Table(x.Length, i => (4 * x[i]) - (i % 50 > 0 ? x[i - 1] : 0) - (i % 50 < 49 ? x[i + 1] : 0));
        t.Launch("tridiagonal", 1, 35, systems, 50);
        t.Close(x, systems, 1e-14);
    });

    [Fact]
    public void TakesAFourierTransform() => Run(File, t =>
    {
        float[] signal = t.Floats(256, -1, 1);
        double Term(int i, int n)
        {
            double angle = (2 * Math.PI * (i / 2) * n / 128) + (i % 2 * Math.PI / 2);
            return (signal[2 * n] * Math.Cos(angle)) + (signal[(2 * n) + 1] * Math.Sin(angle));
        }

        double[] expected = Table(256, i => Sum(128, n => Term(i, n)));
        t.Launch("fourier", 1, 64, signal);
        t.Close(expected, signal, 2e-5);
    });

    [Fact]
    public void ComputesInPairsOfHalves() => Run(Halves, t =>
    {
        float[] x = t.Floats(256, -1, 1), y = t.Floats(256, -1, 1);
        double[] sums = Table(256, i => (1.5 * x[i]) + y[i]);
        t.Launch("half_leaky_axpy", 2, 64, x, y);
        t.Close(sums.Select(sum => sum < 0 ? sum / 4 : sum), y, 2e-3);
    });

    [Fact]
    public void TakesSigmoidsInHalves() => Run(Halves, t =>
    {
        float[] values = t.Floats(100, -6, 6);
        double[] expected = Array.ConvertAll(values, value => 1 / (1 + Math.Exp(-value)));
        t.Launch("half_sigmoid", 1, 100, values);
        t.Close(expected, values, 2e-3);
    });

    [Fact]
    public void AddsHalvesAtomically() => Run(Halves, t =>
    {
        int[] keys = t.Integers(200, 0, 8);
        float[] counts = new float[8];
        t.Launch("half_count", 1, 200, keys, counts);
        t.Exact(Table(8, bin => keys.Count(key => key == bin) / 2f), counts);
    });

    [Fact]
    public void MultipliesBFloat16s() => Run(Halves, t =>
    {
        float[] x = t.Floats(100, -9, 9), y = t.Floats(100, -9, 9);
        static float Rounded(float value) => (float)(BFloat16)value;
        float[] expected = Table(100, i => Rounded(Rounded(x[i]) * Rounded(y[i])));
        t.Launch("bfloat_product", 1, 100, x, y);
        t.Exact(expected, y);
    });
}
