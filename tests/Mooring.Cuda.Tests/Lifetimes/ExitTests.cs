using System.Diagnostics;

namespace Mooring.Cuda.Tests;

public sealed class ExitTests
{
    private const int OwnCode = 42;
    private const string MidWork = "it ends while its threads compute";

    [Fact]
    public void ProcessesThatExitWhileFourThreadsUseBlasKeepTheirExitCode()
    {
        string[] ways = ["return", "exit"];
        int count = TestHost.Count(ways.Length, TestHost.OnMono ? 20 : 100);
        var failures = new System.Collections.Concurrent.ConcurrentQueue<string>();
        Parallel.For(0, count, new ParallelOptions { MaxDegreeOfParallelism = Math.Max(1, Environment.ProcessorCount / 2) }, i =>
        {
            using var child = Child.Start(Compute, ways[i % ways.Length] == "exit" ? Child.Preemptive : null, ways[i % ways.Length]);
            (int code, string output) = child.Wait(60_000);
            if (code != OwnCode)
            {
                failures.Enqueue($"{ways[i % ways.Length]} gave {code}: {output}");
            }
        });
        TestHost.Report($"{count - failures.Count} of {count} processes ended with their own exit code");
        Assert.Empty(failures);
    }

    [Fact]
    public void SigtermEndsAProcessThatIsComputing()
    {
        Skip.If(TestHost.OnWindows, "Windows has no SIGTERM");
        using var child = Child.Start(Compute, null, "wait");
        Assert.Equal("computing", child.ReadLine());
        Process.Start("sh", $"-c \"kill -TERM {child.Id}\"")!.Dispose();
        Assert.Equal(128 + 15, child.Wait().ExitCode);
    }

    [Fact]
    public void APluginThatIsStillLoadedAtExitDoesNotChangeTheExitCode()
    {
        using var child = Child.Start(ComputeInPlugin);
        (int code, string output) = child.Wait();
        Assert.True(code == OwnCode, $"exit code {code}: {output}");
    }

    [Fact]
    [EmulatorOnly("stalls a launch inside the driver")]
    [InProcess("a worker's launches do not stall their caller")]
    public void ExitWaitsForALaunchInALoop()
    {
        Skip.If(TestHost.OnWindows, "Windows ends other threads before any exit handler runs");
        using var child = Child.Start(StallInALoop, Child.Preemptive);
        var stalled = new DateTime(long.Parse(child.ReadLine()!, System.Globalization.CultureInfo.InvariantCulture));
        Assert.Equal(OwnCode, child.Wait().ExitCode);
        Assert.True(DateTime.UtcNow - stalled >= TimeSpan.FromMilliseconds(1500), "the process ended while a thread was inside the driver");
    }

    [UncheckedExit(MidWork)]
    private static int StallInALoop()
    {
        (CudaInstance gpu, var emulator) = (CudaInstance.Open(), new Emulator());
        (Kernel add, DeviceBuffer<int> values) = (new Work(gpu).Module.GetKernel("add"), gpu.Allocate<int>(1));
        new Thread(() =>
        {
            for (int round = 0; ; round++)
            {
                if (round == 20)
                {
                    Console.WriteLine(DateTime.UtcNow.Ticks);
                    emulator.Stall("cuLaunchKernel", 1500, nth: 1);
                }

                add.Launch(new LaunchShape(1, 1), values, values, 1, 1);
            }
        })
        { IsBackground = true }.Start();
        emulator.UntilWaiting();
        return OwnCode;
    }

    [UncheckedExit(MidWork)]
    private static int ComputeInPlugin()
    {
        var sandbox = new Sandbox();
        sandbox.Call(StartThreads);

        // A slow handler gives the threads time to meet whatever the exit did to their instance.
        AppDomain.CurrentDomain.ProcessExit += (_, _) =>
        {
            Thread.Sleep(200);
            GC.KeepAlive(sandbox);
        };
        return OwnCode;
    }

    [UncheckedExit(MidWork)]
    private static int Compute(string way)
    {
        StartThreads();
        if (way == "exit")
        {
            Environment.Exit(OwnCode);
        }
        else if (way == "wait")
        {
            Console.WriteLine("computing");
            Thread.Sleep(Timeout.Infinite);
        }

        return OwnCode;
    }

    private static void StartThreads()
    {
        const int Size = 32;
        CudaInstance gpu = CudaInstance.Open();
        using var running = new CountdownEvent(4);
        for (int i = 0; i < running.InitialCount; i++)
        {
            new Thread(() =>
            {
                CudaStream stream = gpu.CreateStream();
                DeviceBuffer<float> ones = gpu.Upload(Enumerable.Repeat(1f, Size * Size).ToArray());
                for (long round = 0; ; round++)
                {
                    using DeviceBuffer<float> product = gpu.Allocate<float>(Size * Size, stream);
                    stream.Blas.Gemm(ones.AsMatrix(Size, Size), ones.AsMatrix(Size, Size), product.AsMatrix(Size, Size));
                    Assert.Equal(Size, product.ToArray(stream)[Size]);
                    if (round == 2)
                    {
                        running.Signal();
                    }
                }
            })
            { IsBackground = true }.Start();
        }

        running.Wait();
    }
}
