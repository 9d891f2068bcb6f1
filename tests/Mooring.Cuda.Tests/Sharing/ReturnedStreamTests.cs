using System.Collections.Concurrent;

namespace Mooring.Cuda.Tests;

/// <summary>The owner of a borrowed stream may destroy it as soon as it has it back. A GPU's driver crashes on a dead stream.</summary>
[Isolated]
[InProcess(InProcessAttribute.Refused)]
public sealed class ReturnedStreamTests : InstanceTest
{
    private const int Count = 32, NonBlocking = 1;
    private readonly Emulator? emulator = TestHost.OnEmulator ? new Emulator(Neighbour.Device) : null;

    public override void Dispose()
    {
        emulator?.Clear();
        base.Dispose();
        RequireNoMisuse();
        OwnThread.Run(Gpu.Device.Trim, "the releases end");
        RequireNoMisuse();
    }

    [Fact]
    [EmulatorOnly("stalls a call inside the driver")]
    public void ASynchronisationThatIsInsideTheDriverDoesNotOutliveTheStream()
    {
        using IDisposable context = Neighbour.UsePrimaryContext();
        long raw = Neighbour.Get("cuStreamCreate", NonBlocking);
        CudaStream stream = Gpu.BorrowStream((IntPtr)raw);
        emulator!.Stall("cuEventRecord", 500, nth: 1);
        Task synchronising = OwnThread.Start(Gpu.Synchronize);
        TestHost.Eventually(() => emulator.Injected.Count > 0, "the synchronisation records an event");

        stream.Dispose();
        Neighbour.Call("cuStreamDestroy_v2", raw);
        OwnThread.Join(synchronising, "the synchronisation ends");
    }

    [Theory]
    [InlineData("synchronise")]
    [InlineData("trim")]
    [InlineData("dispose buffers")]
    public void NoOtherThreadUsesAStreamThatHasBeenGivenBack(string rivalry)
    {
        using IDisposable context = Neighbour.UsePrimaryContext();
        var work = new Work(Gpu);
        DeviceBuffer<int> total = Gpu.Allocate<int>(1);
        var used = new ConcurrentQueue<DeviceBuffer<int>>();
        Action rival = rivalry switch
        {
            "synchronise" => Gpu.Synchronize,
            "trim" => Gpu.Device.Trim,
            _ => () => (used.TryDequeue(out DeviceBuffer<int>? buffer) ? buffer : Gpu.Allocate<int>(Count)).Dispose(),
        };

        emulator?.Command("stall cuEventRecord 2000 random 1 3");
        int rounds = TestHost.Count(150, 5000);
        using var turns = new SemaphoreSlim(0);
        Task rivalling = OwnThread.Start(() =>
        {
            for (int round = 0; round < rounds; round++)
            {
                turns.Wait();
                rival();
            }
        });
        for (int round = 0; round < rounds; round++)
        {
            long raw = Neighbour.Get("cuStreamCreate", NonBlocking);
            using (CudaStream stream = Gpu.BorrowStream((IntPtr)raw))
            {
                DeviceBuffer<int> next = Gpu.Allocate<int>(1, stream);
                work.Add(next, total, 1, stream);
                total.CopyFrom(next, stream);
                used.Enqueue(next);
                turns.Release();
                Thread.Sleep(round % 2);
            }

            Neighbour.Call("cuStreamDestroy_v2", raw);
        }

        OwnThread.Join(rivalling, "the other thread ends");
        Assert.Equal([rounds], total.ToArray());
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void TheBorrowersLastWorkEndsBeforeTheMemoryIsUsedAgain(bool disposeTheBuffer)
    {
        using var foreign = new Foreign();
        DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(Count));
        CudaStream stream = Gpu.BorrowStream(foreign.Stream);
        CudaLease lease = values.Lend(stream);
        foreign.IncrementLate(lease.Pointer, Count, foreign.Stream);

        // A fence that is left to another thread then comes after the stream's destruction.
        emulator?.Stall("cuEventRecord", 20);
        stream.Dispose();
        lease.Dispose();
        foreign.DestroyStream();
        if (disposeTheBuffer)
        {
            values.Dispose();
            values = Gpu.Allocate<int>(Count);
            OwnThread.Run(Gpu.Device.Trim, "the buffer is freed");
        }

        Assert.Equal(disposeTheBuffer ? new int[Count] : Work.Ramp(Count, 1), values.ToArray());
    }

    private void RequireNoMisuse() => Assert.Empty(emulator?.TakeMisuses().Take(3) ?? []);
}
