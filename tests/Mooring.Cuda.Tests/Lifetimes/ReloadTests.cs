namespace Mooring.Cuda.Tests;

public sealed class ReloadTests
{
    [Fact(Timeout = 1_800_000)]
    [Exclusive]
    public void ReloadsWithWorkInFlightAndNothingDisposedLeaveNothing()
    {
        int rounds = TestHost.Count(8, 1000);
        int processes = TestHost.Soak && TestHost.OnMono && !TestHost.OnEmulator ? 10 : 1;
        if (processes == 1)
        {
            var memory = MemoryWatch.After(() => Reload(1));
            Reload(rounds);
            memory.RequireFlat($"{rounds} {Sandbox.Kind} reloads");
            return;
        }

        // A new domain takes Mono a tenth of a second, too long to hold a GPU for. The children pause together for each reading.
        Child[] children = [.. Enumerable.Range(0, processes).Select(_ => Child.Start(ReloadInStep, null, $"{rounds / processes}"))];
        try
        {
            var memory = MemoryWatch.After(() => Assert.All(children, child => Assert.Equal("ready", child.ReadLine())));
            Assert.All(children, child => child.Proceed());
            Assert.All(children, child => Assert.Contains("reloads changed", child.ReadLine()));
            memory.RequireFlat($"{rounds} {Sandbox.Kind} reloads in {processes} processes");
            Assert.All(children, child => child.Proceed());
            Assert.All(children, child => Assert.Equal((0, ""), child.Wait()));
        }
        finally
        {
            Assert.All(children, child => child.Dispose());
        }
    }

    [Fact]
    [Exclusive]
    public void ReloadsThatEachBringACopyInANewFolderShareOneLibrary()
    {
        static void Round(int seed)
        {
            using TemporaryFolder folder = Sandbox.Deploy();
            var sandbox = new Sandbox(folder.Path);
            long before = CudaDiagnostics.Snapshot().LiveInstances;
            sandbox.Call(Plugin.RunAndLeaveWorkInFlight, seed, 50);
            Assert.Equal(before + 1, CudaDiagnostics.Snapshot().LiveInstances);
            sandbox.Unload();
        }

        int rounds = TestHost.Count(2, 20);
        var memory = MemoryWatch.After(() => Round(0));
        for (int round = 1; round <= rounds; round++)
        {
            Round(round);
        }

        memory.RequireFlat($"{rounds} {Sandbox.Kind} reloads from new folders");
    }

    [Fact]
    [EmulatorOnly("needs work that is held back for as long as the test likes")]
    public void AnUnloadDoesNotWaitForARunningKernelOrForAThreadThatDoes()
    {
        long before = CudaDiagnostics.Snapshot().LiveInstances;
        using (var emulator = new Emulator())
        {
            emulator.HoldCompute();
            Sandbox.Once(null, Plugin.LeaveAThreadInSynchronize, 0);
            Sandbox.Once(TestHost.Folder, Plugin.LeaveAThreadInSynchronize, 0);
            Assert.True(emulator.Waiting > 0);
            Assert.Equal(before, CudaDiagnostics.Snapshot().LiveInstances);
        }

        Sandbox.Once(null, Plugin.Run, 1);
    }

    [Fact]
    public void UnloadingOnePluginLeavesAnotherAlone()
    {
        var stays = new Sandbox();
        stays.Call(Plugin.Run, 4);
        Sandbox.Once(null, Plugin.LeaveAThreadInSynchronize, 200);
        stays.Call(Plugin.RunAgain);
        stays.Unload();
    }

    [Fact]
    public void NoHandlerHookOrMeterKeepsAPluginLoaded()
    {
        long before = CudaDiagnostics.Snapshot().LiveInstances;
        Sandbox.Once(null, Plugin.SubscribeToEverything);
        Sandbox.Once(TestHost.Folder, Plugin.SubscribeToEverything);
        Assert.Equal(before, CudaDiagnostics.Snapshot().LiveInstances);
    }

#if NET
    [Fact]
    public void AnInstanceThatAPluginHandsToItsHostStillClosesWithThePlugin()
    {
        var sandbox = new Sandbox();
        using var gpu = (CudaInstance)sandbox.Call(Plugin.OnlyOpen)!;
        gpu.Synchronize();
        sandbox.Unload();
        Assert.Throws<ObjectDisposedException>(gpu.Synchronize);
    }

    [Fact]
    public void UnloadingClosesTheInstanceAtOnceWhereverMooringWasLoaded()
    {
        // The last is the netstandard2.0 build, which finds load contexts by reflection.
        foreach (string? folder in new[] { null, TestHost.Folder, Path.Combine(TestHost.Folder, "..", "net472") })
        {
            Skip.Unless(folder is null || File.Exists(Path.Combine(folder, "Mooring.Cuda.dll")), "the suite was not built for net472");
            long before = CudaDiagnostics.Snapshot().LiveInstances;
            var sandbox = new Sandbox(folder);
            sandbox.Call(Plugin.RunAndLeaveWorkInFlight, 1, 20);
            sandbox.BeginUnload();
            Assert.Equal(before, CudaDiagnostics.Snapshot().LiveInstances);
            sandbox.Unload();
        }
    }

    [Fact]
    public void AHostCanOpenAnInstanceThatAPluginOwns()
    {
        var context = new System.Runtime.Loader.AssemblyLoadContext("owner", isCollectible: true);
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { Owner = context });
        gpu.Synchronize();
        context.Unload();
        Assert.Throws<ObjectDisposedException>(gpu.Synchronize);
    }
#else
    [Fact]
    public void ADomainsInstancesLastUntilItsHandlersHaveRunAndItsThreadsAreAborted() => Child.Run(UnloadUnderAThread, Child.Preemptive);

    private static void UnloadUnderAThread()
    {
        using var folder = new TemporaryFolder();
        string evidence = Path.Combine(folder.Path, "evidence");
        Sandbox.Once(null, Plugin.ComputeUntilTheEnd, evidence);
        Assert.Equal("computed", File.ReadAllText(evidence));
        Assert.Equal(0, CudaDiagnostics.Snapshot().LiveInstances);
    }

    [Fact]
    public void ExceptionsCrossADomainBoundaryIntact()
    {
        var sandbox = new Sandbox();
        Assert.Contains("undeclared", Assert.Throws<CudaCompileException>(() => sandbox.Call(Fail, true)).Message);
        Assert.Contains("limit", Assert.Throws<CudaOutOfMemoryException>(() => sandbox.Call(Fail, false)).Message);
        sandbox.Unload();
    }

    private static object Fail(bool compile)
    {
        CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = 10 });
        return compile ? gpu.Compile("__global__ void k() { undeclared(); }") : gpu.Allocate<byte>(11);
    }
#endif

    private static void Reload(int rounds)
    {
        for (int round = 0; round < rounds; round++)
        {
            Sandbox.Once(null, Plugin.RunAndLeaveWorkInFlight, round, 5);
        }
    }

    private static void ReloadInStep(string rounds)
    {
        var memory = MemoryWatch.After(() => Reload(1), sharesTheGpu: true);
        Console.WriteLine("ready");
        Console.ReadLine();
        Reload(int.Parse(rounds));
        memory.RequireFlat($"{rounds} reloads");
        Console.ReadLine();
    }
}
