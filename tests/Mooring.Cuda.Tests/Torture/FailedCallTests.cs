namespace Mooring.Cuda.Tests;

[EmulatorOnly("injects failures")]
public sealed class FailedCallTests
{
    [Fact]
    [Isolated]
    public void FailingEachDriverCallOfTheMainJobInTurnLeaksNothing()
    {
        // Each poll of a wait makes the same few calls again, so there is no last one.
        int most = TestHost.Count(quick: 80, soak: 400);
        using var emulator = new Emulator();
        RunTheMainJob();
        int rounds = 0;
        string[] functions = [.. emulator.CallCounts().Keys];
        foreach (string function in functions)
        {
            for (int nth = 1; nth <= most; nth++, rounds++)
            {
                emulator.Fail(function, nth);
                bool failed = RunTheMainJob() || emulator.Injected.Count > 0;
                emulator.Clear();
                string left = string.Join(", ", emulator.Ledger().Keys.Concat(emulator.TakeMisuses()));
                Assert.True(left == "context", $"after call {nth} of {function} failed, the driver has: {left}");
                Assert.Equal((0L, 0L), (Neighbour.CurrentContext, CudaDiagnostics.Snapshot().LiveResources));
                if (!failed)
                {
                    break;
                }
            }
        }

        Assert.All(["cuTexObjectCreate", "cuLaunchKernel", "cublasCreate_v2", "cuMemFree_v2"], function => Assert.Contains(function, functions));
        TestHost.Report($"{rounds} rounds over {functions.Length} functions");
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    [Isolated]
    public void FailingEachDriverCallOfTheFirstOpenLeavesItPossible(bool privateContext)
    {
        using var emulator = new Emulator();
        CudaInstance? gpu = null;
        int nth = 0;
        long failures = 0;
        while (gpu is null)
        {
            emulator.Fail("cu", ++nth);
            try
            {
                gpu = CudaInstance.Open(new InstanceOptions { PrivateContext = privateContext });
            }
            catch (CudaException error)
            {
                Assert.Contains("CUDA_ERROR_UNKNOWN", error.Message);
            }

            failures += emulator.Injected.Count;
            emulator.Clear();
            Assert.Equal(0, Neighbour.CurrentContext);
        }

        using (gpu)
        {
            Assert.True(failures > 0);
            new MainJob(gpu, nth).Run();
            Assert.Equal(privateContext && !TestHost.InWorkers ? 2 : 1, emulator.Ledger()["context"].Count);
        }

        // A release that was still pending would take the failure that the next row means for its own call.
        CudaDevice.Default.Trim();
    }

    // One call fails at most, so the second attempt at any step must succeed, on the same instance. Gives whether there
    // was one, since a failure that ends a worker also resets its emulator's counts.
    private static bool RunTheMainJob()
    {
        CudaInstance? gpu = null;
        bool Twice(Action step)
        {
            try
            {
                step();
                return false;
            }
            catch (CudaException error)
            {
                if (error is CudaDeviceFaultedException && gpu is not null)
                {
                    Mishaps.Settle(gpu);
                }

                step();
                return true;
            }
        }

        bool wasRepeated = Twice(() => gpu = CudaInstance.Open());
        using (gpu)
        {
            wasRepeated |= Twice(() => new MainJob(gpu!, 9).Run());
        }

        CudaDevice.Default.Trim();
        return wasRepeated;
    }
}
