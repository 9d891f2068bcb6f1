namespace Mooring.Cuda.Tests;

/// <summary>What the reload tests run inside a <see cref="Sandbox"/>. It disposes nothing, and static fields hold it all.</summary>
internal static class Plugin
{
    private static CudaInstance? gpu;
    private static MainJob? job;
    private static Task? pending;

    public static void Run(int seed)
    {
        gpu = CudaInstance.Open();
        job = new MainJob(gpu, seed);
        job.Run();
    }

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
            catch (ObjectDisposedException)
            {
                // The unload closed the instance, which ends the wait.
            }
        })
        { IsBackground = true }.Start();
        Thread.Sleep(20);
    }

    public static void SubscribeToEverything()
    {
        CudaDiagnostics.Log += _ => GC.KeepAlive(pending);
        gpu = CudaInstance.Open(new InstanceOptions { ReportLeaks = true });
        gpu.DeviceLost += (_, _) => RunAgain();
        job = new MainJob(gpu, 1);
    }

    private static async Task AwaitDownload(DeviceBuffer<int> values) => Assert.Equal(4999, (await values.ToArrayAsync())[4999]);
}
