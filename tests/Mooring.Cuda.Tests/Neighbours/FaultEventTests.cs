namespace Mooring.Cuda.Tests;

/// <summary>Each test faults the device, which spoils its process for good.</summary>
[Isolated]
[FaultsTheDevice]
[InProcess(InProcessAttribute.Final)]
public sealed class FaultEventTests : InstanceTest
{
    private const int IllegalAddress = 700;

    [Fact]
    public async Task AFaultThatAnAwaitFindsIsRaisedOnceForEachInstanceWhateverItsHandlersDo()
    {
        using var log = new LogWatch();
        using CudaInstance idle = CudaInstance.Open(), unheard = CudaInstance.Open(), closed = CudaInstance.Open();
        using var reported = new ManualResetEventSlim();
        int own = 0, others = 0, never = 0;
        Gpu.Faulted += (_, _) => reported.Wait();
        Gpu.Faulted += (sender, _) => Interlocked.Add(ref own, sender == Gpu ? 1 : 100);
        idle.Faulted += (_, _) => idle.Allocate<int>(1);
        idle.Faulted += (sender, _) => Interlocked.Add(ref others, sender == idle && idle.IsFaulted ? 1 : 100);
        EventHandler unwanted = (_, _) => Interlocked.Increment(ref never);
        closed.Faulted += unwanted;
        idle.Faulted += unwanted;
        idle.Faulted -= unwanted;
        closed.Dispose();
        Assert.False(Gpu.IsFaulted || idle.IsFaulted);

        Scribble();
        Assert.Equal(IllegalAddress, (await Assert.ThrowsAsync<CudaDeviceFaultedException>(() => Gpu.SynchronizeAsync())).DriverCode);
        TestHost.Eventually(() => Volatile.Read(ref others) > 0, "an instance that makes no call hears of the fault");
        reported.Set();
        TestHost.Eventually(() => Volatile.Read(ref own) > 0, "the handler behind the blocked one runs");

        Parallel.For(0, 8, i => Assert.Throws<CudaDeviceFaultedException>(() => (i % 2 == 0 ? Gpu : idle).Allocate<int>(1)));
        Assert.Equal((1, 1, 0), (own, others, never));
        Assert.Equal((true, true, true, false), (Gpu.IsFaulted, idle.IsFaulted, unheard.IsFaulted, closed.IsFaulted));
        Assert.Contains("CudaDeviceFaultedException", log.Single("A handler of Faulted threw"));
        Assert.NotEmpty(log.With("scribble").Except(log.With("threw")));
    }

    [Fact]
    public void AskingFindsAFaultThatNothingHasWaitedFor()
    {
        int raised = 0;
        Gpu.Faulted += (_, _) => Interlocked.Increment(ref raised);
        using CudaInstance idle = CudaInstance.Open();
        Scribble();
        TestHost.Eventually(() => idle.IsFaulted, "the fault is seen");
        TestHost.Eventually(() => Volatile.Read(ref raised) == 1, "the event is raised");
        Gpu.Dispose();
        Assert.True(Gpu.IsFaulted);
    }

    private void Scribble() =>
        Gpu.Compile("__global__ void scribble(size_t address) { *(int*)address = 1; }").GetKernel("scribble").Launch(new LaunchShape(1, 1), 256);
}
