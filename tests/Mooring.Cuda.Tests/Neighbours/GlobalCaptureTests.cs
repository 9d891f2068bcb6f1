namespace Mooring.Cuda.Tests;

/// <summary>
/// While a capture in global mode is open, the driver spoils it when any thread that is not relaxed allocates, frees or
/// waits. The tests are isolated because a trim destroys other tests' cuBLAS handles, which spoils a capture in any mode.
/// </summary>
[Isolated]
public sealed class GlobalCaptureTests : InstanceTest
{
    private const int Large = 3 << 20;

    [Fact]
    public void ACaptureSurvivesReleasesOnMooringsOwnThread()
    {
        Texture<int> texture = Gpu.CreateTexture(new int[4], TextureShape.Of2D(2, 2));
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(4);
        Gpu.Synchronize();
        NeighbourCapture.Survives(() =>
        {
            texture.Dispose();
            pinned.Dispose();
            TestHost.Eventually(() => CudaDiagnostics.Snapshot().PendingReleases == 0, "the releases end");
        });
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ACaptureSurvivesAllocationsAndTrims(bool onTheCapturingThread) => During(onTheCapturingThread, () =>
    {
        using (DeviceBuffer<int> buffer = Gpu.Upload(Work.Ramp(1234)))
        using (Texture<int> texture = Gpu.CreateTexture(Work.Ramp(6), TextureShape.Of2D(3, 2)))
        using (PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(1234))
        {
            buffer.CopyTo(pinned);
            Assert.Equal(Work.Ramp(1234), pinned.ToArray());
            Assert.Equal(Work.Ramp(6), texture.ToArray());
        }

        Gpu.Device.Trim();
    });

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ACaptureSurvivesQueriesAndWaits(bool onTheCapturingThread)
    {
        var work = new Work(Gpu);
        CudaStream stream = Gpu.CreateStream();
        During(onTheCapturingThread, () =>
        {
            work.Sleep(20, stream);
            CudaEvent point = stream.RecordEvent();
            TestHost.Eventually(() => point.IsComplete, "the event is passed");
            work.Sleep(20, stream);
            stream.RecordEvent().Synchronize();
            work.Sleep(20, stream);
            stream.SynchronizeAsync().Wait();
            work.Sleep(20, stream);
            Gpu.Synchronize();
        });
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ACaptureSurvivesAModulesLoadItsLaunchesAndLargeCopies(bool onTheCapturingThread) => During(onTheCapturingThread, () =>
    {
        using CudaInstance gpu = CudaInstance.Open();
        DeviceBuffer<int> values = gpu.Upload(Work.Ramp(Large));
        new Work(gpu).Add(values.Slice(0, 100), values.Slice(100, 100), -100);
        Assert.Equal(Work.Ramp(Large), values.ToArray());
        Assert.Equal(Work.Ramp(Large), values.ToArrayAsync().Result);
    });

    [Theory]
    [InlineData(NeighbourCapture.Global)]
    [InlineData(NeighbourCapture.ThreadLocal)]
    [InProcess(InProcessAttribute.Refused)]
    public void ACallersThreadKeepsItsOwnMode(int mode)
    {
        NeighbourCapture.ExchangeMode(mode);
        Assert.Equal([1], Gpu.Upload([1]).ToArray());
        Assert.Throws<CudaOutOfMemoryException>(() => Gpu.Allocate<byte>(Gpu.Device.TotalMemory * 2));
        Gpu.Device.Trim();
        Assert.Equal(mode, Gpu.RunInContext(() => NeighbourCapture.ExchangeMode(mode)));
        Assert.Equal(mode, NeighbourCapture.ExchangeMode(NeighbourCapture.Global));
    }

    private static void During(bool onTheCapturingThread, Action calls) =>
        NeighbourCapture.Survives(onTheCapturingThread ? calls : () => OwnThread.Run(calls, "the calls end during the capture"));
}
