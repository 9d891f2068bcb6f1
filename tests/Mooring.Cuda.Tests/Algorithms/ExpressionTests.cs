using Mooring.Cuda.Algorithms;
using static Mooring.Cuda.Tests.Algorithms.Numbers;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class ExpressionTests : InstanceTest
{
    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void MapsAndReductionsMatchPlainLoops(bool isChecked)
    {
        using var trial = new Trial(isChecked);
        foreach (int length in trial.Lengths(256, 1024, 16384, 40_000))
        {
            (int[] x, short[] y, int gain) = (trial.Random.Wild<int>(length), trial.Random.Wild<short>(length), trial.Random.Next(100));
            (DeviceBuffer<int> placed, DeviceBuffer<long> mapped) = (trial.Place(x), trial.Room<long>(length));
            DeviceExpression line = new DeviceExpression("gain * x + y - i").With("gain", (long)gain).With("y", trial.Place(y));
            long[] expected = [.. x.Select((value, i) => ((long)gain * value) + y[i] - i)];
            placed.Map(mapped, line);
            SameBits(expected, mapped.ToArray());
            Assert.Equal(expected.Aggregate(long.MinValue, Math.Max), placed.Reduce(line, "max(a, b)", long.MinValue));
            Assert.Equal((byte)x.Aggregate(0, (a, b) => a ^ b), placed.Reduce("x", "a ^ b", (byte)0));
            Assert.Equal(expected.Aggregate(1000L, (a, b) => a + b), placed.Reduce(line, "a + b", 1000L));
        }
    }

    [Fact]
    public async Task HalvesAreFloatsInAnExpressionAndTheDestinationMayBeAnInput()
    {
        using DeviceBuffer<Float16> values = Gpu.Upload(new[] { (Float16)1f, (Float16)4f, (Float16)9f });
        using DeviceBuffer<float> least = Gpu.Allocate<float>(1);
        values.Map(values, new DeviceExpression("sqrtf(x) * lane  // a name of the kernels' own").With("lane", (Float16)0.5f));
        Assert.Equal([0.5f, 1, 1.5f], Array.ConvertAll(values.ToArray(), value => (float)value));
        Assert.True(await values.ReduceAsync("x < INFINITY", "a && b", true));
        values.Reduce("x", "fminf(a, b)", float.MaxValue, least);
        Assert.Equal([0.5f], least.ToArray());
    }

    [Fact]
    [Exclusive]
    public void AnotherNumberNeedsNoNewModule()
    {
        using DeviceBuffer<float> values = Gpu.Upload(new float[] { 1 });
        var scaled = new DeviceExpression("x * by");
        values.Map(values, scaled.With("by", 2f));
        TestHost.Collect();
        long before = CudaDiagnostics.Snapshot().LiveResources;
        values.Map(values, scaled.With("by", 3f));
        values.Map(values, scaled.With("by", 7f));
        Assert.Equal((42f, before), (values.ToArray()[0], CudaDiagnostics.Snapshot().LiveResources));
    }

    [Fact]
    public void AnIntegerResultOfAFloatingPointExpressionNeedsACast()
    {
        using DeviceBuffer<float> values = Gpu.Upload(new[] { 0.5f, 1.5f, 2.5f });
        Assert.Contains("such as 0f", Assert.Throws<CudaCompileException>(() => values.Reduce("x * x", "a + b", 0)).Message);
        Assert.Equal(8, values.Reduce("int(x * x)", "a + b", 0));
    }

    [Fact]
    public async Task ACancelledReductionCompilesNothing()
    {
        using DeviceBuffer<float> values = Gpu.Allocate<float>(1);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => values.ReduceAsync("a mistake", "a + b", 0f, null, new CancellationToken(canceled: true)));
    }

    [Fact]
    public void AMistakeIsNamed()
    {
        using DeviceBuffer<float> values = Gpu.Allocate<float>(4);
        Assert.Contains("expression(1)", Assert.Throws<CudaCompileException>(() => values.Map(values, "x * gain")).Message);
        Assert.Contains("combine(1)", Assert.Throws<CudaCompileException>(() => values.Reduce("x", "a + c", 0f)).Message);
        var sum = new DeviceExpression("x + y");
        Assert.Contains("y: expected a length of 4, got 3", Assert.Throws<ArgumentException>(() => values.Map(values, sum.With("y", values.Slice(1)))).Message);
        Assert.Contains("overlap", Assert.Throws<ArgumentException>(() => values.Slice(1).Map(values.Slice(1), sum.With("y", values.Slice(0, 3)))).Message);
        Assert.All(["", "1y", "a b", "x", "i", "y"], name => Assert.Throws<ArgumentException>(() => sum.With("y", 1).With(name, 1)));
        Assert.Throws<ArgumentException>(() => sum.With("y", 1m));
    }
}
