namespace Mooring.Cuda.Tests;

/// <summary>Large jobs cost in proportion to their size. The cost is counted in driver calls, live objects and native allocations.</summary>
[Isolated]
public sealed class GrowthTests : IDisposable
{
    private readonly CudaInstance gpu = CudaInstance.Open(CudaDevice.Emulator);
    private readonly Emulator emulator = new();

    public void Dispose()
    {
        emulator.Dispose();
        gpu.Dispose();
    }

    [Theory]
    [InlineData(1000)]
    [InlineData(10_000)]
    public void ListingKeptNamesCostsTheSameForEach(int count)
    {
        string[] names = [.. Enumerable.Range(100_000, count).Select(number => $"kept {number}")];
        try
        {
            Assert.All(names, name => gpu.GetOrKeep(name, "1", () => gpu.AllocateUninitialized<int>(1)).Dispose());
            long bytes = NativeHeap.Turnover(() => Assert.Equal(names, gpu.Device.ListKept().Select(kept => kept.Name)));
            Assert.InRange(bytes / count, 0, 4096);
        }
        finally
        {
            Assert.All(names, name => gpu.Device.Forget(name));
        }
    }

    // Each stream is created, given work that is held until all have some, waited for and released.
    [Theory]
    [InlineData(4000)]
    [InlineData(40_000)]
    public void ManyStreamsCostTheSameEach(int count)
    {
        long calls = emulator.Calls();
        long bytes = NativeHeap.Turnover(() =>
        {
            DeviceBuffer<int>[] values = [.. Enumerable.Range(0, count).Select(_ => gpu.AllocateUninitialized<int>(1))];
            CudaStream[] streams = [.. values.Select(_ => gpu.CreateStream())];
            emulator.HoldCompute();
            for (int i = 0; i < count; i++)
            {
                values[i].Clear(streams[i]);
            }

            TestHost.Eventually(() => emulator.Waiting == count, "every stream reaches its work");
            emulator.Resume();
            gpu.Synchronize();
            Assert.Equal([0], values[count - 1].ToArray());
            Assert.All(streams.Concat<IDisposable>(values), resource => resource.Dispose());
            gpu.Device.Trim();
        });
        calls = emulator.Calls() - calls;
        TestHost.Report($"each of {count} streams costs {calls / count} driver calls and {bytes / count} bytes of allocations");
        Assert.InRange(calls / count, 0, 200);
        Assert.InRange(bytes / count, 0, 16 << 10);
        Assert.InRange(emulator.Alive("stream").Count, 1, 16);
    }

    [Fact]
    [InProcess(InProcessAttribute.Refused)]
    public void LeasesBehindASlowKernelCostTheSameEachAndHoldBoundedEvents()
    {
        DeviceBuffer<int> values = gpu.Upload(Work.Ramp(4));
        var work = new Work(gpu);
        gpu.Synchronize();
        emulator.HoldCompute();
        work.Add(values, values, 1);

        long events = EventsAfterThreeThousandLeases(values);
        Assert.InRange(EventsAfterThreeThousandLeases(values), 0, events + 16);
        emulator.Resume();
        Assert.Equal(Work.Ramp(4, 1), values.ToArray());
    }

    [Fact]
    public void LaunchesThatOutrunTheEmulatorWaitForIt()
    {
        const int Launches = 3000;
        var work = new Work(gpu);
        DeviceBuffer<int> total = gpu.Upload([0]);
        work.Sleep(1500);
        using CudaEvent slept = gpu.RecordEvent();
        for (int i = 0; i < Launches; i++)
        {
            work.Add(total, total, 1);
        }

        Assert.True(slept.IsComplete, "the launches did not all fit behind the first kernel");
        Assert.Equal([Launches], total.ToArray());
    }

    private long EventsAfterThreeThousandLeases(DeviceBuffer<int> values)
    {
        const int Batch = 100, Batches = 30;

        // Polls are left out, because their number depends on how long the work is held.
        long Orderings() => emulator.Calls("cuStreamWaitEvent") + emulator.Calls("cuEventRecord");
        for (int batch = 0; batch < Batches; batch++)
        {
            long before = Orderings();
            for (int i = 0; i < Batch; i++)
            {
                values.Lend().Dispose();
            }

            Assert.InRange(Orderings() - before, 0, 8 * Batch);
        }

        return emulator.Alive("event").Count;
    }
}
