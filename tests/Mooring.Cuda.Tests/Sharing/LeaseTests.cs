namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class LeaseTests : InstanceTest
{
    private const int Count = 32;

    [Fact]
    public void ForeignWorkOnTheDefaultStreamComesBetweenEarlierAndLaterUses()
    {
        using var foreign = new Foreign();
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Allocate<int>(Count), ramp = Gpu.Upload(Work.Ramp(Count));
        CudaStream other = Gpu.CreateStream();
        work.Sleep(150, other);
        work.Add(values, ramp, 10, other);

        using (CudaLease lease = values.Lend())
        {
            foreign.IncrementLate(lease.Pointer, Count, IntPtr.Zero);
            Assert.Equal(Work.Ramp(Count, 11), values.ToArray());
            foreign.IncrementLate(lease.Pointer, Count, IntPtr.Zero);
        }

        work.Add(ramp, values, 100, other);
        Assert.Equal(Work.Ramp(Count, 112), ramp.ToArray());
    }

    [Fact]
    public void ALaunchFollowsForeignWorkWhileTheLeaseIsHeld()
    {
        using var foreign = new Foreign();
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(Count)), sums = Gpu.Allocate<int>(Count);
        using CudaLease lease = values.Lend(Gpu.BorrowStream(IntPtr.Zero));
        for (int round = 1; round <= 2; round++)
        {
            foreign.IncrementLate(lease.Pointer, Count, IntPtr.Zero);
            work.Add(sums, values, 0);
            Assert.Equal(Work.Ramp(Count, round), sums.ToArray());
        }
    }

    [Fact]
    public void AWaitOnALentStreamCoversForeignWork()
    {
        using var foreign = new Foreign();
        long values = Neighbour.Upload(Work.Ramp(Count));
        CudaStream stream = Gpu.CreateStream();
        using CudaLease own = Gpu.LendStream(), created = stream.Lend();

        foreign.IncrementLate((IntPtr)values, Count, created.Pointer);
        stream.Synchronize();
        Assert.Equal(Work.Ramp(Count, 1), Neighbour.Download<int>(values, Count));

        foreign.IncrementLate((IntPtr)values, Count, own.Pointer);
        Gpu.Synchronize();
        Assert.Equal(Work.Ramp(Count, 2), Neighbour.Download<int>(values, Count));
        Neighbour.Call("cuMemFree_v2", values);
    }

    [Fact]
    public void ALentSliceAndStreamOutliveTheirInstance()
    {
        using var foreign = new Foreign();
        using CudaLease slice = Gpu.Upload(Work.Ramp(2 * Count)).Slice(Count).Lend(), stream = Gpu.LendStream();
        Gpu.Dispose();

        using CudaInstance next = CudaInstance.Open();
        next.Allocate<int>(2 * Count);
        next.Synchronize();
        foreign.IncrementLate(slice.Pointer, Count, stream.Pointer);
        Neighbour.Call("cuStreamSynchronize", (long)stream.Pointer);
        Assert.Equal(Work.Ramp(Count, Count + 1), Neighbour.Download<int>((long)slice.Pointer, Count));
    }

    [Fact]
    public void MemoryIsNotReusedUnderForeignWorkOnAStreamThatWasNeverNamed()
    {
        const int Unusual = 1237;
        using var foreign = new Foreign();
        using (DeviceBuffer<int> values = Gpu.Allocate<int>(Unusual))
        using (CudaLease lease = values.Lend())
        {
            Gpu.Synchronize();
            foreign.IncrementLate(lease.Pointer, Count, foreign.Stream);
        }

        Thread.Sleep(10);
        DeviceBuffer<int> next = Gpu.Allocate<int>(Unusual);
        Neighbour.Call("cuStreamSynchronize", (long)foreign.Stream);
        Assert.Equal(new int[Unusual], next.ToArray());
    }

    [Fact]
    [Exclusive]
    public void ADisposedOrAbandonedLeaseLetsGo()
    {
        TestHost.Collect();
        long before = CudaDiagnostics.Snapshot().LiveResources;
        CudaLease lease = Gpu.LendStream();
        Assert.Equal(before + 1, CudaDiagnostics.Snapshot().LiveResources);
        lease.Dispose();
        Assert.Throws<ObjectDisposedException>(() => lease.Pointer);

        var abandon = new Thread(() => Gpu.Allocate<int>(Count).Lend());
        abandon.Start();
        abandon.Join();
        TestHost.Eventually(
            () =>
            {
                TestHost.Collect();
                return CudaDiagnostics.Snapshot().LiveResources <= before;
            },
            "the lease is released");
    }

    [Fact]
    public void NothingIsLentToARecording()
    {
        DeviceBuffer<int> values = Gpu.Allocate<int>(Count);
        Gpu.Record(stream =>
        {
            Assert.Contains("cannot be recorded", Assert.Throws<ArgumentException>(() => stream.Lend()).Message);
            Assert.Contains("cannot be recorded", Assert.Throws<ArgumentException>(() => values.Lend(stream)).Message);
        });
    }

    [Fact]
    [Isolated]
    public void ALeaseGivesNoStalePointerAfterTheContextIsLost()
    {
        using CudaLease buffer = Gpu.Allocate<int>(Count).Lend(), stream = Gpu.LendStream();
        Gpu.Synchronize();
        Gpu.Device.Trim();
        Neighbour.DestroyPrimaryContext();

        Assert.Throws<CudaDeviceLostException>(() => buffer.Pointer);
        Assert.Throws<CudaDeviceLostException>(() => stream.Pointer);
        using CudaLease fresh = Gpu.Upload(Work.Ramp(Count)).Lend();
        Assert.Equal(Work.Ramp(Count), Gpu.RunInContext(() => Neighbour.Download<int>((long)fresh.Pointer, Count)));
    }
}
