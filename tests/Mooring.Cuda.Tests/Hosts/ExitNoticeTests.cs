using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda.Tests;

/// <summary>Opening an instance subscribes on Windows only, so elsewhere these scenarios subscribe by themselves.</summary>
[Exclusive]
public static class ExitNoticeTests
{
    [Fact]
    public static void AfterTheNoticeTheHostsExitHandlersStillComputeAndNothingIsFreed() => Assert.Equal("computed, kept", Child.Run(ComputeAtExit).Trim());

    [Fact]
    public static void APluginsUnloadGivesNoNotice() => Child.Run(UnloadAPlugin);

    [UncheckedExit("its instance stays open for the exit handler")]
    private static void ComputeAtExit()
    {
        CudaInstance gpu = Open();
        AppDomain.CurrentDomain.ProcessExit += (_, _) =>
        {
            new MainJob(gpu, 5).Run();
            Assert.Equal(Work.Ramp(3 << 20), gpu.Upload(Work.Ramp(3 << 20)).ToArrayAsync().Result);
            Console.WriteLine($"computed, {(IsFreed(gpu) ? "freed" : "kept")}");
        };
    }

    private static void UnloadAPlugin()
    {
        Sandbox.Once(TestHost.Folder, OpenAndAbandon);
        using CudaInstance gpu = CudaInstance.Open();
        Assert.True(IsFreed(gpu));
    }

    private static void OpenAndAbandon() => Open().Synchronize();

    private static CudaInstance Open()
    {
        CudaInstance gpu = CudaInstance.Open();
        if (!TestHost.OnWindows)
        {
            ExitNotice.Subscribe();
        }

        return gpu;
    }

    // Freeing is the work of one of Mooring's own threads.
    private static bool IsFreed(CudaInstance gpu)
    {
        const long Bytes = 256 << 20;
        DeviceBuffer<byte> buffer = gpu.AllocateUninitialized<byte>(Bytes);
        long before = gpu.Device.GetFreeMemory();
        buffer.Dispose();
        gpu.Device.Trim();
        return gpu.Device.GetFreeMemory() - before >= Bytes;
    }
}
