using System.Diagnostics;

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

    [Fact]
    [Exclusive]
    public void AWarmReloadUploadsNothingAndCompilesNothing()
    {
        // A process of its own, so that the first load is a true first load.
        Console.Write(Child.Run(LoadColdThenWarm, new Dictionary<string, string?> { ["MOORING_CACHE"] = "off" }));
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
    [Isolated]
    public void ADomainsInstancesLastUntilItsHandlersHaveRunAndItsThreadsAreAborted()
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

    private static void LoadColdThenWarm()
    {
        int depth = TestHost.OnEmulator ? 2 : 1024;
        double first = (double)Sandbox.Once(null, SampleKeptVolume, depth, true)!;
        long compiles = CudaDiagnostics.Snapshot().Compilations;
        TestHost.Report($"a first load with a {depth} MiB volume takes {first:F0} ms");
        foreach (bool newFolder in new[] { false, true })
        {
            double[][] reloads = [.. Enumerable.Range(0, TestHost.Count(1, 5)).Select(_ => LoadWarm(depth, newFolder))];
            string Median(int run) => reloads.Select(times => times[run]).OrderBy(time => time).ElementAt(reloads.Length / 2) is var time ? $"{time:F2} ms ({time / first:P2})" : "";
            TestHost.Report($"each {Sandbox.Kind} reload{(newFolder ? " from a new folder" : "")} takes {Median(0)}, or {Median(1)} without the JIT");
        }

        Assert.Equal(compiles, CudaDiagnostics.Snapshot().Compilations);
    }

    // The second run does the same work with a new instance, and finds its methods compiled.
    private static double[] LoadWarm(int depth, bool newFolder)
    {
        using TemporaryFolder? folder = newFolder ? Sandbox.Deploy() : null;
        var sandbox = new Sandbox(folder?.Path);
        double[] times = [(double)sandbox.Call(SampleKeptVolume, depth, false)!, (double)sandbox.Call(SampleKeptVolume, depth, false)!];
        sandbox.Unload();
        return times;
    }

    // Gives the time from the first call into Mooring to the first result, less the making of the volume's data. A first
    // load also starts the driver, its context, NVRTC (with no disk cache) and cuBLAS.
    private static double SampleKeptVolume(int depth, bool cold)
    {
        const int Side = 512;
        float[]? voxels = cold ? new float[Side * Side * depth] : null;
        for (int i = 0; i < voxels?.Length; i++)
        {
            voxels[i] = i / (Side * Side);
        }

        var clock = Stopwatch.StartNew();
        CudaInstance gpu = CudaInstance.Open();
        Texture<float> volume = gpu.GetOrKeep("volume", "1", () =>
            gpu.CreateTexture(voxels ?? throw new AssertionException("the factory ran again"), TextureShape.Of3D(Side, Side, depth)));
        CudaModule module = gpu.Compile("texture<float, 3> volume; __global__ void sample(float* output, float z) { *output = tex3D(volume, 9.5f, 9.5f, z); }");
        module.BindTexture("volume", volume);
        DeviceBuffer<float> output = gpu.Allocate<float>(1);
        module.GetKernel("sample").Launch(new LaunchShape(1, 1), output, depth - 0.5f);
        DeviceBuffer<float> square = gpu.Allocate<float>(1);
        gpu.Blas.Gemm(output.AsMatrix(1, 1), output.AsMatrix(1, 1), square.AsMatrix(1, 1));
        float[] result = square.ToArray();
        clock.Stop();
        Assert.Equal([(depth - 1f) * (depth - 1f)], result);
        return clock.Elapsed.TotalMilliseconds;
    }
}
