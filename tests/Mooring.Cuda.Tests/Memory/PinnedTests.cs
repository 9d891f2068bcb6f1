namespace Mooring.Cuda.Tests;

public sealed class PinnedTests : InstanceTest
{
    [Fact]
    public void APinnedBufferStartsZeroedAndCarriesDataBothWays()
    {
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(1000);
        Assert.Equal(new int[1000], pinned.ToArray());
        DeviceBuffer<int> device = Gpu.Allocate<int>(1000);
        pinned.CopyFrom(Work.Ramp(1000));
        device.CopyFrom(pinned);
        new Work(Gpu).Add(device, device, 3);
        device.Slice(0, 10).CopyTo(pinned.Slice(990));
        Assert.Equal(Work.Ramp(990).Concat(Work.Ramp(10, 3)), pinned.ToArray());
    }

    [Fact]
    public void WritingOrDisposingDuringATransferDoesNotChangeWhatArrives()
    {
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(500);
        DeviceBuffer<int> first = Gpu.Allocate<int>(500);
        DeviceBuffer<int> second = Gpu.Allocate<int>(500);
        var work = new Work(Gpu);
        pinned.CopyFrom(Work.Ramp(500));
        work.Sleep(80);
        first.CopyFrom(pinned);
        pinned.CopyFrom(Work.Ramp(500, 7));
        work.Sleep(80);
        second.CopyFrom(pinned);
        pinned.Dispose();

        Assert.Equal(Work.Ramp(500), first.ToArray());
        Assert.Equal(Work.Ramp(500, 7), second.ToArray());
    }

    [Fact]
    public unsafe void TheMemoryLastsThroughAnAccessThatDisposesIt()
    {
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(1 << 20);
        DeviceBuffer<int> device = Gpu.Allocate<int>(1 << 20);
        pinned.CopyFrom(Work.Ramp(1 << 20));
        int last = 0;
        pinned.AccessPointer((start, length) =>
        {
            Assert.Contains("access", Assert.Throws<ArgumentException>(() => device.CopyFrom(pinned)).Message);
            pinned.Dispose();
            Gpu.Dispose();
            Gpu.Device.Trim();
            last = start[length - 1];
        });
        Assert.Equal((1 << 20) - 1, last);
    }

#if NET
    [Fact]
    public void AnAccessWaitsForTheDownloadAndEndsWhenItThrows()
    {
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(4);
        DeviceBuffer<int> device = Gpu.Upload(Work.Ramp(4));
        new Work(Gpu).Sleep(50);
        device.CopyTo(pinned);
        Assert.Throws<FormatException>(() => pinned.Access(span =>
        {
            span.Reverse();
            throw new FormatException();
        }));
        device.CopyFrom(pinned);
        Assert.Equal([3, 2, 1, 0], device.ToArray());
    }
#endif
}
