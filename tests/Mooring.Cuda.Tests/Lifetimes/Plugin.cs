namespace Mooring.Cuda.Tests;

/// <summary>What the reload tests run inside a <see cref="Sandbox"/>. It disposes nothing, and static fields hold it all.</summary>
internal static class Plugin
{
    private static CudaInstance? gpu;
    private static MainJob? job;
    private static Task? pending;

    private static bool InAppDomain => !AppDomain.CurrentDomain.IsDefaultAppDomain();

    public static void Run(int seed)
    {
        gpu = CudaInstance.Open();
        job = new MainJob(gpu, seed);
        job.Run();
    }

    // Optimised, this is a tail call, which leaves no frame of the plug-in on the stack.
    public static CudaInstance OnlyOpen() => CudaInstance.Open();

    public static void RunAgain() => job!.Run();

    /// <summary>Runs the job, and leaves a kernel running with a download awaited behind it.</summary>
    public static void RunAndLeaveWorkInFlight(int seed, int milliseconds)
    {
        Run(seed);
        DeviceBuffer<int> values = gpu!.Upload(Work.Ramp(5000));
        new Work(gpu).Sleep(milliseconds);
        job!.Enqueue();
        pending = AwaitDownload(values);
    }

    /// <summary>Leaves a thread waiting for a kernel.</summary>
    public static void LeaveAThreadInSynchronize(int milliseconds)
    {
        gpu = CudaInstance.Open();
        new Work(gpu).Sleep(milliseconds);
        new Thread(() =>
        {
            try
            {
                gpu.Synchronize();
            }
            catch (ObjectDisposedException) when (!InAppDomain)
            {
                // A load context's unload ends the wait in this way. A domain's aborts the thread, which needs no handler.
            }
        })
        { IsBackground = true }.Start();
        Thread.Sleep(20);
    }

#if !NET
    /// <summary>Uses the instance from the plug-in's own unload handler, slowly, while a thread goes on using it too.</summary>
    public static void ComputeUntilTheEnd(string evidence)
    {
        Run(1);
        var other = new MainJob(gpu!, 2);
        new Thread(() =>
        {
            while (true)
            {
                other.Run();
            }
        })
        { IsBackground = true }.Start();
        AppDomain.CurrentDomain.DomainUnload += (_, _) =>
        {
            Thread.Sleep(50);
            RunAgain();
            File.WriteAllText(evidence, "computed");
        };
    }
#endif

    public static void SubscribeToEverything()
    {
        CudaDiagnostics.Log += _ => GC.KeepAlive(pending);
        gpu = CudaInstance.Open(new InstanceOptions { ReportLeaks = true });
        gpu.DeviceLost += (_, _) => RunAgain();
        job = new MainJob(gpu, 1);
    }

    private static async Task AwaitDownload(DeviceBuffer<int> values) => Assert.Equal(4999, (await values.ToArrayAsync())[4999]);
}
