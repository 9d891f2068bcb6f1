using Mooring.Cuda.Algorithms;

namespace Mooring.Cuda.Tests.Algorithms;

public sealed class AlgorithmRefusalTests : InstanceTest
{
    [Fact]
    public void AWrongArgumentIsNamedAndNothingChanges()
    {
        int[] original = [5, 3, 8, 1, 9, 2, 7, 4];
        using CudaInstance other = CudaInstance.Open();
        using CudaStream foreignStream = other.CreateStream();
        using DeviceBuffer<int> values = Gpu.Upload(original), output = Gpu.Upload(original), fixedValues = values.ToReadOnly(), foreign = other.Allocate<int>(8);
        DeviceBuffer<int> start = values.Slice(0, 4), middle = values.Slice(2, 4), two = output.Slice(0, 2);
        (string Words, Action Call)[] refusals =
        [
            ("keys: expected a buffer that can be written", () => fixedValues.Slice(1).Cast<float>().Sort()),
            ("destination: expected a buffer that can be written", () => fixedValues.FillRandomBits(1)),
            ("counts: expected a buffer that can be written", () => values.Histogram(fixedValues, 0, 8)),
            ("values: expected a length of 8, got 2", () => values.Sort(two)),
            ("values: expected memory that no other argument has", () => start.Sort(middle)),
            ("destination: expected the very bytes of the input", () => start.InclusiveScan(middle)),
            ("destination: expected the very bytes of the input", () => start.ConvertTo(values.Cast<double>())),
            ("destination: expected memory that no other argument has", () => values.SelectFlagged(output, values)),
            ("flags: expected a buffer of integers or bool", () => values.SelectFlagged(values.Cast<float>(), output)),
            ("destination: expected a buffer of the same instance", () => values.ExclusiveScan(foreign)),
            ("values: expected a buffer of integers or floating-point numbers, got one of Int2", () => values.Cast<Int2>().Max()),
            ("values: expected a buffer that starts at a multiple of 4 bytes", () => values.Cast<byte>().Slice(1, 8).Cast<int>().Sum()),
            ("result: expected a length of 1, got 2", () => values.Min(two)),
            ("result: expected a buffer of integers", () => values.Sum(output.Slice(0, 1).Cast<float>())),
            ("best: expected a length of at most 1, got 2", () => values.Slice(0, 1).TopK(two, output.Slice(2, 2))),
            ("indices: expected a buffer of integers of 32 or 64 bits", () => values.TopK(two, output.Slice(2, 1).Cast<short>())),
            ("counts: expected 1 to", () => values.Histogram(output.Slice(0, 0), 0, 1)),
            ("upper: expected a finite range", () => values.Histogram(output, 2, 1)),
            ("upper: expected a finite range", () => values.Histogram(output, double.NaN, 1)),
            ("upper: expected a finite range", () => values.Histogram(output, 0, double.PositiveInfinity)),
            ("upper: expected a finite range", () => values.Histogram(output, double.PositiveInfinity, double.PositiveInfinity)),
            ("destination: expected a buffer of float or double", () => output.FillNormal(1)),
            ("destination: expected a buffer of integers", () => output.Cast<float>().FillRandomBits(1)),
            ("offset: expected 0 or more, got -1", () => output.FillRandomBits(new RandomSeed(1, -1))),
            ("upper: expected a finite range", () => output.Cast<float>().FillUniform(1, 2, 1)),
            ("upper: expected a finite range", () => output.Cast<float>().FillUniform(1, -3e38, 3e38)),
            ("mean: expected a finite float", () => output.Cast<float>().FillNormal(1, 1e39, 1)),
            ("standardDeviation: expected a finite double of 0 or more", () => output.Cast<double>().FillNormal(1, 0, -1)),
            ("standardDeviation: expected a finite double of 0 or more", () => output.Cast<double>().FillNormal(1, 0, double.NaN)),
            ("stream", () => values.Histogram(output, 0, 8, foreignStream)),
        ];
        Assert.All(refusals, refusal => Assert.Contains(refusal.Words, Assert.Throws<ArgumentException>(refusal.Call).Message));
        Assert.Equal("values", Assert.Throws<ArgumentNullException>(() => ((DeviceBuffer<float>)null!).Sum()).ParamName);
        Assert.Equal(original, values.ToArray());
        Assert.Equal(original, output.ToArray());
        Assert.Equal(39L, fixedValues.Sum());

        output.Dispose();
        Assert.Throws<ObjectDisposedException>(() => values.Sort(output));
    }

    [Fact]
    public void AResultMayNotOverlapAnInput()
    {
        using DeviceBuffer<long> values = Gpu.Upload(new long[] { 5, 3, 8 }), weights = Gpu.Upload(new long[] { 1, 2, 3 });
        DeviceBuffer<long> first = values.Slice(0, 1);
        Action[] calls =
        [
            () => values.Sum(first), () => values.Min(first), () => values.ArgMax(first), () => values.MeanAndVariance(values.Slice(1).Cast<double>()),
            () => values.Reduce("x", "a + b", 0L, first), () => weights.Reduce(new DeviceExpression("x * y").With("y", values), "a + b", 0L, first),
        ];
        Assert.All(calls, call => Assert.Contains("result: expected memory that no other argument has", Assert.Throws<ArgumentException>(call).Message));
        Assert.Equal([5L, 3, 8], values.ToArray());
    }

    [Fact]
    public void EmptyInputHasNoExtremeAndNoMean()
    {
        using DeviceBuffer<float> none = Gpu.Allocate<float>(0), result = Gpu.Allocate<float>(1);
        Action[] calls = [() => none.Min(), () => none.Max(result), () => none.ArgMinAsync(), () => none.MeanAndVariance()];
        Assert.All(calls, call => Assert.Contains("values is empty", Assert.Throws<InvalidOperationException>(call).Message));
        none.Sort();
        none.InclusiveScan(none);
        Assert.Equal(0f, none.Sum());
    }

    [Fact]
    public static void ASortWithNoRoomForItsScratchMemoryLeavesTheKeys()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = 6000 });
        using DeviceBuffer<int> keys = gpu.Upload(Work.Ramp(1000));
        Assert.Throws<CudaOutOfMemoryException>(() => keys.SortDescending());
        Assert.Equal(Work.Ramp(1000), keys.ToArray());
    }

    // There is room to choose the values, and none to sort them.
    [Fact]
    public static void ATopKWithNoRoomForItsScratchMemoryLeavesItsOutputs()
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = 70_000 });
        using DeviceBuffer<int> values = gpu.Upload(Work.Ramp(4000)), best = gpu.Allocate<int>(4000), indices = gpu.Allocate<int>(4000);
        Assert.Throws<CudaOutOfMemoryException>(() => values.TopK(best, indices));
        Assert.Equal(new int[4000], best.ToArray());
        Assert.Equal(new int[4000], indices.ToArray());
    }
}
