using System.Collections.Concurrent;
using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Tests;

/// <summary>The host's code may call Mooring again, throw or block, wherever Mooring calls it.</summary>
[Isolated]
public sealed class CallbackTests
{
    private const int Limit = 1 << 20;
    private const int Hung = 60_000;

    [Fact]
    public void ALogHandlerMayAllocateWhileMemoryIsAtItsLimit()
    {
        using CudaInstance gpu = Limited();
        using DeviceBuffer<byte> all = gpu.Allocate<byte>(Limit);
        var outcomes = new List<Exception>();
        using var log = new LogWatch(_ => outcomes.Add(Assert.ThrowsAny<Exception>(() => gpu.Allocate<byte>(1))));
        Assert.Throws<CudaOutOfMemoryException>(() => gpu.Allocate<byte>(1));

        // The handler hears of the caller's failure and of its own first one.
        Assert.Equal(2, outcomes.Count);
        Assert.All(outcomes, outcome => Assert.IsType<CudaOutOfMemoryException>(outcome));
    }

    [Fact(Timeout = Hung)]
    public void RunningOutOfMemoryUnderALockThatAFinalizerWantsThrows()
    {
        using CudaInstance gpu = Limited();
        object gate = new();
        lock (gate)
        {
            OnAnotherThread(() => _ = new TakesLock(gate));
            Assert.Throws<CudaOutOfMemoryException>(() => gpu.Allocate<byte>(Limit + 1));
        }

        OnAnotherThread(() => gpu.Allocate<byte>(Limit));
        Assert.Equal(new byte[Limit], gpu.Allocate<byte>(Limit).ToArray());
    }

    [Fact(Timeout = Hung)]
    public void ALeakReportsHandlerMayWaitForTheThreadThatIsAllocating()
    {
        using CudaInstance gpu = Limited(reportLeaks: true);
        using var allocated = new ManualResetEventSlim();
        var reports = new ConcurrentQueue<string>();
        using var log = new LogWatch(message =>
        {
            if (message.Contains("never disposed"))
            {
                allocated.Wait();
                reports.Enqueue(message);
            }
        });
        OnAnotherThread(() => Assert.Equal(4, Enumerable.Range(0, 4).Select(_ => gpu.Allocate<byte>(Limit / 4)).ToArray().Length));
        Assert.Throws<CudaOutOfMemoryException>(() => gpu.Allocate<byte>(Limit + 1));

        // The handler is still waiting, and holds up no finalizer.
        TestHost.Collect();
        gpu.Allocate<byte>(Limit).Dispose();
        allocated.Set();
        TestHost.Eventually(() => reports.Count == 4, "every leak is reported");
    }

    [Fact]
    public void ALeakReportsHandlerThatNeverReturnsDoesNotStopTheExit()
    {
        using var child = Child.Start(ExitBehindABlockedHandler);
        Assert.Equal((42, ""), child.Wait(Hung));
    }

    [Fact]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ADeviceLostHandlersExceptionIsLoggedAndTheNextHandlerMayUseTheInstance()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var log = new LogWatch();
        DeviceBuffer<int> lost = gpu.Upload([1]);
        int[]? again = null;
        gpu.DeviceLost += (_, _) => throw new FormatException("from the handler");
        gpu.DeviceLost += (_, _) => again = gpu.Upload([7]).ToArray();
        gpu.Synchronize();
        Neighbour.DestroyPrimaryContext();

        Assert.Throws<CudaDeviceLostException>(() => lost.ToArray());
        Assert.Equal([7], again!);
        Assert.Contains("DeviceLost threw System.FormatException: from the handler", log.Single("threw"));
    }

    [Fact(Timeout = Hung)]
    public void AKeptResourcesFactoryMayThrowOrWaitForAnotherThatKeepsTheSameName()
    {
        using CudaInstance gpu = CudaInstance.Open();
        Assert.Throws<FormatException>(() => gpu.GetOrKeep("shared", "1", DeviceBuffer<int> () => throw new FormatException()));
        DeviceBuffer<int> kept = gpu.GetOrKeep("shared", "1", () =>
        {
            OnAnotherThread(() => gpu.GetOrKeep("shared", "1", () => gpu.Upload([1])).Dispose());
            return gpu.Upload([2]);
        });
        Assert.Equal([1], kept.ToArray());
        Assert.True(gpu.Device.Forget("shared"));
    }

    [Fact(Timeout = Hung)]
    [EmulatorOnly("holds work back")]
    public async Task ContinuationsAndCancellationCallbacksThatBlockOrThrowHoldUpNoOtherAwait()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        using var source = new CancellationTokenSource();
        DeviceBuffer<int> values = gpu.Upload(Work.Ramp(8));
        emulator.HoldCompute();
        new Work(gpu).Add(values, values, 1);
        Task cancelled = gpu.SynchronizeAsync(source.Token);
        source.Token.Register(() => throw new FormatException());
        Task<int[]> blocking = gpu.SynchronizeAsync().ContinueWith(_ => values.ToArrayAsync().Result, TaskContinuationOptions.ExecuteSynchronously);

        Assert.Throws<AggregateException>(source.Cancel);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled);
        emulator.Resume();
        Assert.Equal(Work.Ramp(8, 1), await blocking);
    }

#if NET
    [Fact]
    public void AMetricsListenerMayThrowOrOpenAnInstance()
    {
        using var log = new LogWatch();
        int published = 0;
        using var listener = new System.Diagnostics.Metrics.MeterListener();
        listener.InstrumentPublished = (instrument, _) =>
        {
            if (instrument.Meter.Name == "Mooring.Cuda")
            {
                CudaInstance.Open().Dispose();
                throw new FormatException($"listener {++published}");
            }
        };
        listener.Start();
        using CudaInstance gpu = CudaInstance.Open();
        Assert.Equal([5], gpu.Upload([5]).ToArray());
        Assert.Contains("metrics listener threw", log.Single("listener 4"));
    }
#endif

    private static CudaInstance Limited(bool reportLeaks = false) => CudaInstance.Open(new InstanceOptions { MemoryLimit = Limit, ReportLeaks = reportLeaks });

    // Mono scans stacks conservatively, so what is to be abandoned is made on a thread that ends.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void OnAnotherThread(Action action)
    {
        var thread = new Thread(() => action());
        thread.Start();
        thread.Join();
    }

    [UncheckedExit("it ends while a handler still blocks")]
    private static int ExitBehindABlockedHandler()
    {
        CudaInstance gpu = Limited(reportLeaks: true);
        bool entered = false;
        CudaDiagnostics.Log += _ =>
        {
            Volatile.Write(ref entered, true);
            Thread.Sleep(Timeout.Infinite);
        };
        OnAnotherThread(() => gpu.Allocate<byte>(1));
        TestHost.Eventually(
            () =>
            {
                GC.Collect();
                return Volatile.Read(ref entered);
            },
            "the leak is reported");
        GC.KeepAlive(gpu);
        return 42;
    }

    private sealed class TakesLock(object gate)
    {
        ~TakesLock()
        {
            lock (gate)
            {
            }
        }
    }
}
