namespace Mooring.Cuda.Tests;

/// <summary>An emulated address means nothing to a GPU's driver, so copies between the two pass through the host.</summary>
[GpuOnly]
[Isolated]
public sealed class EmulatorAndGpuTests : InstanceTest
{
    private readonly CudaInstance emulator = CudaInstance.Open(CudaDevice.Emulated(1));

    public override void Dispose()
    {
        emulator.Dispose();
        base.Dispose();
    }

    [Theory]
    [InlineData(0)]
    [InlineData(1)]
    [InlineData(1000)]
    [InlineData((10 << 20) + 3)]
    public void ValuesArriveInBothDirections(int count) => BothWays((from, to) =>
    {
        using DeviceBuffer<int> source = from.Upload(Work.Ramp(count, 1)), destination = to.Allocate<int>(count);
        source.CopyTo(destination);
        Assert.Equal(Work.Ramp(count, 1), destination.ToArray());
    });

    [Theory]
    [InlineData(5)]
    [InlineData((1 << 20) + 1)]
    public void ASliceArrivesInItsPlaceAndNowhereElse(int count) => BothWays((from, to) =>
    {
        using DeviceBuffer<int> source = from.Upload(Work.Ramp(count + 10)), destination = to.Allocate<int>(count + 10);
        destination.Slice(3, count).CopyFrom(source.Slice(7, count));
        Assert.Equal([.. new int[3], .. Work.Ramp(count, 7), .. new int[7]], destination.ToArray());
    });

    [Fact]
    public void ACopyIsOrderedWithTheKernelsOnBothSides() => BothWays((from, to) =>
    {
        (Work before, Work after) = (new Work(from), new Work(to));
        DeviceBuffer<int> source = from.Upload(Work.Ramp(100)), destination = to.Allocate<int>(100);
        before.Sleep(50);
        before.Add(source, source, 10);
        after.Sleep(100);
        after.Add(destination, destination, 1000);

        destination.CopyFrom(source, to.CreateStream());
        source.Clear();
        source.Dispose();
        after.Add(destination, destination, 1);
        Assert.Equal(Work.Ramp(100, 11), destination.ToArray());
    });

    [Fact]
    public void ARecordingRefusesTheCopy() => BothWays((from, to) =>
    {
        DeviceBuffer<int> source = from.Upload([1]), destination = to.Upload([2]);
        to.Record(stream => Refusal.Says(() => destination.CopyFrom(source, stream), "cannot be recorded"));
        Assert.Equal([2], destination.ToArray());
    });

    private void BothWays(Action<CudaInstance, CudaInstance> copy)
    {
        copy(emulator, Gpu);
        copy(Gpu, emulator);
    }
}
