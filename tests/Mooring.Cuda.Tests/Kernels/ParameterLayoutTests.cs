namespace Mooring.Cuda.Tests;

/// <summary>The assembler aligns a parameter's absolute address, so offsets past 16 bytes of alignment differ between GPUs.</summary>
public sealed class ParameterLayoutTests : InstanceTest
{
    private const string Source = """
        struct __align__(ALIGNMENT) V { double x[ALIGNMENT / 8]; };

        __device__ __noinline__ void spread(double* o, V v, int n) {
            for (int i = 0; i < ALIGNMENT / 8; i++) o[i] = v.x[(i + n) % (ALIGNMENT / 8)] * n;
        }
        extern "C" __global__ void between(double* o, V v, int n) { spread(o, v, n); }
        __global__ void first(V v, char n, double* o) { spread(o, v, n); }
        """;

    private static readonly LaunchShape One = new(1, 1);

    [Fact]
    public void AStructAlignedTo32BytesArrives() => Arrives(4, KernelArg.Of(Four.From(1)));

    [Fact]
    public void AStructAlignedTo64BytesArrives() => Arrives(8, KernelArg.Of(new Eight(Four.From(1), Four.From(5))));

    [Fact]
    public void AStructAlignedTo128BytesArrives() =>
        Arrives(16, KernelArg.Of(new Sixteen(Four.From(1), Four.From(5), Four.From(9), Four.From(13))));

    /// <summary>The value holds the numbers from 1 to <paramref name="count"/>.</summary>
    private void Arrives(int count, KernelArg value)
    {
        using CudaModule module = Gpu.Compile(Source, new CompileOptions { Defines = { ["ALIGNMENT"] = $"{count * 8}" } });
        using DeviceBuffer<double> output = Gpu.Allocate<double>(count);
        Kernel between = module.GetKernel("between"), first = module.GetKernel("first");
        double[] Expected(int n) => [.. Enumerable.Range(0, count).Select(i => (((i + n) % count) + 1.0) * n)];

        // A launch that follows another takes a shorter path, and one in a graph a third.
        between.Launch(One, output, value, 2);
        Assert.Equal(Expected(2), output.ToArray());
        between.Launch(One, output, value, 2);
        between.Launch(One, output, value, 3);
        Assert.Equal(Expected(3), output.ToArray());
        first.Launch(One, value, 5, output);
        Assert.Equal(Expected(5), output.ToArray());
        using CudaGraph graph = Gpu.Record(stream => between.Launch(stream, One, output, value, 7));
        graph.Launch();
        Assert.Equal(Expected(7), output.ToArray());
    }

    private record struct Four(double X, double Y, double Z, double W)
    {
        public static Four From(double start) => new(start, start + 1, start + 2, start + 3);
    }

    private record struct Eight(Four A, Four B);

    private record struct Sixteen(Four A, Four B, Four C, Four D);
}
