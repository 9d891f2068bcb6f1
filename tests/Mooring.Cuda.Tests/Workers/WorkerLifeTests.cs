using System.Diagnostics;
using System.Globalization;

namespace Mooring.Cuda.Tests;

/// <summary>When a worker's process starts and ends, and who shares it.</summary>
[Isolated]
public sealed class WorkerLifeTests
{
    [Theory]
    [InlineData("return")]
    [InlineData("exit")]
    [InlineData("kill")]
    public static void AWorkerEndsWithItsApplicationEvenInAKernel(string how)
    {
        using var child = Child.Start(WorkUntilToldToEnd, null, how);
        int worker = int.Parse(child.ReadLine()!, CultureInfo.InvariantCulture);
        Assert.True(Mishaps.IsRunning(worker));
        if (how == "kill")
        {
            using var process = Process.GetProcessById(child.Id);
            process.Kill();
        }
        else
        {
            child.Proceed();
        }

        // This returns only once nothing has the child's output open any more, not even a standby.
        Assert.Equal(how != "kill", child.Wait().ExitCode == 0);
        TestHost.Eventually(() => !Mishaps.IsRunning(worker), "the worker ends");
    }

    [Fact]
    [EmulatorOnly("runs a kernel that outlasts the test")]
    public static void AWorkerWithNoNameStopsAfterItsInstanceWhateverItRunsAndServesTheNext()
    {
        int worker;
        using (CudaInstance gpu = Mishaps.Open())
        {
            gpu.Upload(Work.Ramp(1 << 20));
            new Mishaps(gpu).Sleep(600_000);
            worker = gpu.WorkerProcessId!.Value;
        }

        TestHost.Eventually(() => !Mishaps.IsRunning(worker), "the worker stops");
        CudaDevice.Default.Trim();
        Assert.Equal(0, CudaDiagnostics.Snapshot().PendingReleases);
        using CudaInstance next = Mishaps.Open();
        new MainJob(next, 3).Run();
        next.Synchronize();
    }

    [Theory]
    [InlineData("launch")]
    [InlineData("copy")]
    [EmulatorOnly("runs a kernel that outlasts the test")]
    public static void ClosingEndsACallThatItsWorkerHoldsUp(string call)
    {
        using CudaInstance gpu = Mishaps.Open(), other = Mishaps.Open();
        var work = new Work(gpu);
        DeviceBuffer<int> values = gpu.Allocate<int>(1), copy = other.Allocate<int>(1);
        work.Sleep(600_000);
        work.Add(values, values, 1);
        Task held = OwnThread.Start(() =>
        {
            while (call == "launch")
            {
                work.Add(values, values, 1);
            }

            copy.CopyFrom(values);
        });
        Assert.False(held.Wait(500));

        gpu.Dispose();

        Assert.Throws<ObjectDisposedException>(() => OwnThread.Join(held, "the call ends"));
    }

    [Fact]
    [EmulatorOnly("repeats kills")]
    public static void AWorkerWithNoNamePassesNothingOnToTheNextInstance()
    {
        for (int round = 0; round < 10; round++)
        {
            using CudaInstance gpu = Mishaps.Open();
            Assert.Equal([round], gpu.GetOrKeep("round", "1", () => gpu.Upload([round])).ToArray());
            using var worker = Process.GetProcessById(gpu.WorkerProcessId!.Value);
            if (round % 5 > 0)
            {
                worker.Kill();
                TestHost.Eventually(() => !Mishaps.IsRunning(worker.Id), "the worker dies");
            }
        }

        Assert.Empty(CudaDevice.Default.ListKept());
    }

    [Fact]
    public static void AWorkerHoldsNoneOfTheApplicationsPipesOpen()
    {
        Skip.If(TestHost.OnWindows || TestHost.OnMono, "Windows' workers inherit handles, and Mono has no anonymous pipes");
        using var pipe = new System.IO.Pipes.AnonymousPipeServerStream(System.IO.Pipes.PipeDirection.In, HandleInheritability.Inheritable);
        using CudaInstance gpu = Mishaps.Open();
        pipe.DisposeLocalCopyOfClientHandle();
        OwnThread.Run(() => Assert.Equal(-1, pipe.ReadByte()), "the pipe ends");
    }

    [Fact]
    public static void ANamedWorkerAndWhatIsKeptThereOutliveAReload()
    {
        int worker = (int)Sandbox.Once(TestHost.Folder, Keep)!;

        using CudaInstance same = Mishaps.Open("shared"), other = Mishaps.Open("other"), own = Mishaps.Open();
        Assert.Equal(worker, same.WorkerProcessId);
        Assert.Equal(3, new[] { same, other, own }.Select(gpu => gpu.WorkerProcessId).Distinct().Count());
        Assert.Equal(Work.Ramp(4, 7), same.GetOrKeep("ramp", "1", () => same.Allocate<int>(4)).ToArray());
        Assert.Equal(new int[4], other.GetOrKeep("ramp", "1", () => other.Allocate<int>(4)).ToArray());
        CudaDevice.Default.Forget("ramp");
    }

    [Fact]
    public static void WhatNeedsTheContextInThisProcessIsRefusedByName()
    {
        using CudaInstance gpu = Mishaps.Open();
        DeviceBuffer<int> values = gpu.Upload(Work.Ramp(4));
        Refusal.Says(() => values.Lend(), "Lending", "worker");
        Refusal.Says(() => gpu.CreateStream().Lend(), "Lending", "worker");
        Refusal.Says(() => gpu.BorrowBuffer<int>((IntPtr)(long)values.Address, 4), "Borrowing", "worker");
        Refusal.Says(() => gpu.BorrowStream(IntPtr.Zero), "Borrowing", "worker");
        Refusal.Says(() => gpu.RunInContext(() => Assert.Fail("it ran")), "RunInContext", "worker");
        Refusal.Says<ArgumentOutOfRangeException>(() => Mishaps.Open(limit: TimeSpan.Zero), "TimeLimit");
        Assert.Equal(Work.Ramp(4), values.ToArray());
    }

    [Fact]
    public static void TheApplicationMakesNoContextOfItsOwn()
    {
        using CudaInstance gpu = Mishaps.Open();
        new MainJob(gpu, 4).Run();
        Assert.InRange(gpu.Device.GetFreeMemory(), 1, gpu.Device.TotalMemory);
        gpu.Device.Trim();
        Assert.Contains("worker", CudaDiagnostics.Describe());
        Assert.False(Neighbour.PrimaryContextIsAlive);
    }

    private static int Keep()
    {
        CudaInstance gpu = Mishaps.Open("shared");
        gpu.GetOrKeep("ramp", "1", () => gpu.Upload(Work.Ramp(4, 7)));
        return gpu.WorkerProcessId!.Value;
    }

    [UncheckedExit("it ends while its kernel runs")]
    private static void WorkUntilToldToEnd(string how)
    {
        CudaInstance gpu = Mishaps.Open(standby: true);
        new Mishaps(gpu).Sleep(TestHost.OnEmulator ? 600_000 : how == "kill" ? 3000 : 0);
        Console.WriteLine(gpu.WorkerProcessId);
        Console.ReadLine();
        if (how == "exit")
        {
            Environment.Exit(0);
        }
    }
}
