namespace Mooring.Cuda.Tests;

public sealed class SolverLifetimeTests : NumericsTest
{
    private const int OwnCode = 23;

    [Fact]
    public void ThreadsSolveAtOnceOnOneStreamAndOnTheirOwn() => Task.WaitAll([.. Enumerable.Range(1, 6).Select(scale => Task.Factory.StartNew(
        () =>
        {
            using CudaStream stream = Gpu.CreateStream();
            for (int round = 0; round < TestHost.Count(3, 300); round++)
            {
                Check(Gpu, scale % 2 == 0 ? Gpu.Solver : stream.Solver, scale + round);
            }
        },
        TaskCreationOptions.LongRunning))]);

    [Fact]
    [Isolated]
    public async Task CancelledRoutinesThatWaitedForTheirStreamNeverStart()
    {
        var work = new Work(Gpu);
        using DeviceBuffer<double> a = Gpu.Upload<double>([3, 0, 0, 4]), values = Gpu.Upload<double>([7, 7]);
        using var source = new CancellationTokenSource();
        work.Sleep(1000);
        Task[] calls = [.. Enumerable.Range(0, 50).Select(_ => Gpu.Solver.SvdAsync(a.AsMatrix(2, 2), values.AsVector(), source.Token))];
        source.Cancel();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => Task.WhenAll(calls));

        Check(Gpu, Gpu.Solver, 2);
        Assert.Equal([7.0, 7.0], values.ToArray());
        Assert.Equal((1, 1), TestHost.OnEmulator ? (new Emulator().Calls("cusolverDnCreate"), new Emulator().Calls("cusolverDnGesvd")) : (1, 1));
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls the library's calls")]
    public async Task AKernelOnAnyStreamSeesTheAnswerOnceTheTaskHasEnded()
    {
        var work = new Work(Gpu);
        using var emulator = new Emulator();
        using CudaStream other = Gpu.CreateStream();
        using DeviceBuffer<double> a = Gpu.Upload([2.0]), x = Gpu.Upload([6.0]);
        emulator.Stall("cusolverDnGetrs", 600_000);
        Task call = Gpu.Solver.SolveAsync(a.AsMatrix(1, 1), x.AsVector(), x.AsVector());
        emulator.UntilWaiting();

        // The copy to x queues behind this.
        work.Sleep(500);
        emulator.Clear();
        await call;
        Assert.Equal(3, other.Blas.Asum(x.AsVector()));
    }

    [Fact]
    [Isolated]
    public async Task ACancelledRoutineLeavesAWorkersFaultForTheNextWait()
    {
        using CudaInstance gpu = Mishaps.Open();
        using DeviceBuffer<double> x = gpu.Upload([2.0]);
        using var source = new CancellationTokenSource();
        Check(gpu, gpu.Solver, 2);
        new Mishaps(gpu).Sleep(3000);
        Task call = gpu.Solver.SolveAsync(x.AsMatrix(1, 1), x.AsVector(), x.AsVector(), source.Token);
        source.CancelAfter(100);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => call);
        Mishaps.Kill(gpu);
        Assert.True(Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize).Recovered, "the fault was not recovered from");
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls the library's calls")]
    public void ARoutineThatBlocksInTheLibraryCanBeInterruptedAndHoldsUpNoBlasCall()
    {
        using var emulator = new Emulator();
        using DeviceBuffer<double> x = Gpu.Upload<double>([3, 4]);
        emulator.Stall("cusolverDnGesvd", 600_000);
        Exception? thrown = null;
        var caller = new Thread(() => thrown = Assert.ThrowsAny<Exception>(() => Gpu.Solver.Svd(x.AsMatrix(2, 1), x.AsVector(1, 1))));
        caller.Start();
        emulator.UntilWaiting();
        Assert.Equal(7, Gpu.Blas.Asum(x.AsVector()));
        caller.Interrupt();
        Assert.True(caller.Join(120_000), "the interrupt did not get through");
        Assert.IsType<ThreadInterruptedException>(thrown);

        emulator.Clear();
        Check(Gpu, Gpu.Solver, 2);
        Assert.Equal([3.0, 4.0], x.ToArray());
    }

    [Fact]
    [Isolated]
    public void OneHandleServesManyInstancesUntilATrim()
    {
        Gpu.Dispose();
        for (int round = 1; round <= 5; round++)
        {
            using CudaInstance gpu = CudaInstance.Open();
            using CudaStream stream = gpu.CreateStream();
            Check(gpu, stream.Solver, round);
        }

        Gpu.Device.Trim();
        if (TestHost.OnEmulator)
        {
            using var emulator = new Emulator();
            Assert.Equal(1, emulator.Calls("cusolverDnCreate"));
            Assert.Empty(emulator.Ledger().Keys.Intersect(["solver-handle", "memory"]));
        }

        using CudaInstance later = CudaInstance.Open();
        Check(later, later.Solver, 6);
    }

    [Fact]
    [Isolated]
    [InProcess(InProcessAttribute.Neighbours)]
    public void TheSolverComesBackAfterALostContext()
    {
        Check(Gpu, Gpu.Solver, 2);
        Neighbour.DestroyPrimaryContext();
        Check(Gpu, Gpu.Solver, 3);
        Assert.Empty(TestHost.OnEmulator ? new Emulator().TakeMisuses() : []);
    }

    [Fact]
    [Isolated]
    public void TheSolverComesBackAfterItsWorkerIsKilled()
    {
        using CudaInstance gpu = Mishaps.Open();
        Check(gpu, gpu.Solver, 2);
        Mishaps.Kill(gpu);
        Mishaps.Settle(gpu);
        Check(gpu, gpu.Solver, 3);
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("fails the library's calls")]
    public void AFailureOfEachLibraryCallLeavesTheStreamUsable()
    {
        using var emulator = new Emulator();
        int nth = 0;
        for (bool failed = true; failed; Check(Gpu, Gpu.Solver, nth))
        {
            Gpu.Device.Trim();
            emulator.Fail("cusolver", ++nth);
            try
            {
                Check(Gpu, Gpu.Solver, nth);
            }
            catch (CudaException error)
            {
                Assert.Contains("cuSOLVER failed in", error.Message);
            }

            failed = emulator.Injected.Count > 0;
            emulator.Clear();
        }

        Assert.InRange(nth, 8, 30);
        Assert.Empty(emulator.TakeMisuses());
    }

    [Fact]
    public void AProcessThatExitsWhileThreadsFactorKeepsItsExitCode()
    {
        for (int round = 0; round < TestHost.Count(TestHost.OnEmulator ? 1 : 3, 20); round++)
        {
            using var child = Child.Start(Factor, null);
            (int code, string output) = child.Wait(60_000);
            Assert.True(code == OwnCode, $"exit code {code}: {output}");
        }
    }

    [UncheckedExit("it ends while its threads compute")]
    private static int Factor()
    {
        using var started = new CountdownEvent(3);
        for (int thread = 0; thread < started.InitialCount; thread++)
        {
            new Thread(() =>
            {
                CudaInstance gpu = CudaInstance.Open();
                Check(gpu, gpu.Solver, 1);
                started.Signal();
                while (true)
                {
                    Check(gpu, gpu.Solver, 2);
                }
            })
            { IsBackground = true }.Start();
        }

        started.Wait();
        return OwnCode;
    }

    /// <summary>A system, a decomposition and a fit, whose answers all depend on a scale.</summary>
    private static void Check(CudaInstance gpu, Solver solver, double scale)
    {
        using DeviceBuffer<double> a = gpu.Upload([0, 2 * scale, scale, 0]), b = gpu.Upload<double>([4, 3]), results = gpu.Allocate<double>(6);
        solver.Solve(a.AsMatrix(2, 2), b.AsMatrix(2, 1), results.AsMatrix(2, 1));
        solver.Svd(a.AsMatrix(2, 2), results.Slice(2, 2).AsVector());
        solver.LeastSquares(a.AsMatrix(2, 2), b.AsMatrix(2, 1), results.Slice(4).AsMatrix(2, 1));
        Assert.Equal([3 / scale, 2 / scale, 2 * scale, scale, 3 / scale, 2 / scale], results.ToArray(), 1e-12);
    }
}
