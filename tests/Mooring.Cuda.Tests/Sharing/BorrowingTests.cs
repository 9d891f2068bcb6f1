namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Refused)]
public sealed class BorrowingTests : InstanceTest
{
    private const int Count = 32;

    [Fact]
    public void BorrowedMemoryFollowsTheDefaultStreamAndIsNeverFreed()
    {
        using var foreign = new Foreign();
        var work = new Work(Gpu);
        long address = Neighbour.Upload(Work.Ramp(Count));
        work.Add(Gpu.Allocate<int>(1), Gpu.Allocate<int>(1), 0);
        foreign.IncrementLate((IntPtr)address, Count, IntPtr.Zero);

        DeviceBuffer<int> borrowed = Gpu.BorrowBuffer<int>((IntPtr)address, Count);
        work.Add(borrowed, borrowed, 5);
        Assert.Equal(Work.Ramp(Count, 6), borrowed.ToArray());
        Gpu.Dispose();

        using CudaInstance next = CudaInstance.Open();
        next.Allocate<int>(Count);
        next.Synchronize();
        Assert.Equal(Work.Ramp(Count, 6), Neighbour.Download<int>(address, Count));
        Neighbour.Call("cuMemFree_v2", address);
    }

    [Fact]
    public unsafe void AnAddressThatCannotHoldTheBufferIsRefused()
    {
        using IDisposable context = Neighbour.UsePrimaryContext();
        long address = Neighbour.Upload(new int[Count]);
        int onHost;
        void Refused(long at, long length, string cause) => Refusal.Says(() => Gpu.BorrowBuffer<int>((IntPtr)at, length), cause);

        Refused(address, 1L << 32, "do not fit");
        Refused(address + 2, 1, "not aligned");
        Refused(0, 1, "not in any device allocation");
        Refused((long)&onHost, 1, "device");
        Assert.Throws<ArgumentOutOfRangeException>(() => Gpu.BorrowBuffer<int>((IntPtr)address, -1));
        Assert.Empty(Gpu.BorrowBuffer<int>(IntPtr.Zero, 0).ToArray());
        Neighbour.Call("cuMemFree_v2", address);
    }

    [Fact]
    public void MemoryAndStreamsOfAnotherContextAreRefused()
    {
        using IDisposable context = Neighbour.UseOwnContext();
        (IntPtr address, IntPtr stream) = ((IntPtr)Neighbour.Upload(new int[Count]), (IntPtr)Neighbour.Get("cuStreamCreate", 1));
        Assert.Contains("not in the instance's context", Assert.Throws<ArgumentException>(() => Gpu.BorrowBuffer<int>(address, Count)).Message);
        Assert.Contains("not in the instance's context", Assert.Throws<ArgumentException>(() => Gpu.BorrowStream(stream)).Message);
        Assert.Contains("per-thread", Assert.Throws<ArgumentException>(() => Gpu.BorrowStream((IntPtr)2)).Message);
    }

    [Fact]
    public void ABorrowedStreamOrdersBothSidesAndMayBeDestroyedAsSoonAsItIsGivenBack()
    {
        using var foreign = new Foreign();
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(Count));
        using (CudaStream stream = Gpu.BorrowStream(foreign.Stream))
        using (CudaLease lease = values.Lend(stream))
        {
            foreign.IncrementLate(lease.Pointer, Count, foreign.Stream);
            work.Add(values, values, 10, stream);
            foreign.IncrementLate(lease.Pointer, Count, foreign.Stream);
        }

        foreign.DestroyStream();
        Assert.Equal(Work.Ramp(Count, 12), values.ToArray());
        Gpu.Synchronize();
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ForeignCodeRunsInTheInstancesContextAndTheThreadsOwnComesBack(bool privateContext)
    {
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { PrivateContext = privateContext });
        using CudaLease lease = gpu.Upload(Work.Ramp(Count)).Lend();
        using IDisposable context = Neighbour.UseOwnContext();
        long own = Neighbour.CurrentContext;

        Assert.Equal(Work.Ramp(Count), gpu.RunInContext(() => Neighbour.Download<int>((long)lease.Pointer, Count)));
        Assert.NotEqual(own, gpu.RunInContext(() => Gpu.RunInContext(() => Neighbour.CurrentContext)));
        Assert.Throws<TimeoutException>(() => gpu.RunInContext(() => throw new TimeoutException()));
        Assert.Equal(own, Neighbour.CurrentContext);
    }
}
