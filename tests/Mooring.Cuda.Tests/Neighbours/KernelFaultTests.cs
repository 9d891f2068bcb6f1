namespace Mooring.Cuda.Tests;

[InProcess(InProcessAttribute.Final)]
public sealed class KernelFaultTests
{
    // This is the suite's only deliberate fault. It spoils its process for good.
    [Fact]
    [Isolated]
    [FaultsTheDevice]
    public async Task AFaultEndsEveryWaitNamesTheLaunchesAndSaysToRestart()
    {
        CudaInstance gpu = CudaInstance.Open();
        var work = new Work(gpu);
        CudaModule module = gpu.Compile("__global__ void scribble(size_t address) { *(int*)address = 1; }");
        DeviceBuffer<int> values = gpu.Upload(Work.Ramp(100, 1));
        PinnedBuffer<int> pinned = gpu.AllocatePinned<int>(100);
        (CudaStream faulting, CudaStream behind) = (gpu.CreateStream(), gpu.CreateStream());
        int[] destination = new int[100];
        gpu.Synchronize();

        // The delay lets every wait begin before the fault. One that is late fails at once, in the same way.
        work.Sleep(500, faulting);
        module.GetKernel("scribble").Launch(faulting, new LaunchShape(1, 1), 256);
        Func<Task>[] waits =
        [
            async () =>
            {
                behind.WaitFor(faulting.RecordEvent());
                await values.CopyToAsync(destination, behind);
            },
            async () => await faulting.SynchronizeAsync(),
            () => Task.Run(gpu.Synchronize),
            () => Task.Run(() =>
            {
                values.CopyTo(pinned, faulting);
                pinned.ToArray();
            }),
        ];
        foreach (Task wait in waits.Select(begin => begin()).ToArray())
        {
            string message = (await Assert.ThrowsAsync<CudaDeviceFaultedException>(() => wait)).Message;
            Assert.All(["CUDA_ERROR_ILLEGAL_ADDRESS", "scribble, sleep_for", "restart"], part => Assert.Contains(part, message));
            Assert.True(!TestHost.OnEmulator || (message.Contains("0x100") && message.Contains("thread (0, 0, 0)")), message);
        }

        Assert.Equal(new int[100], destination);
        Assert.Throws<CudaDeviceFaultedException>(() => gpu.Allocate<int>(1));
        Assert.Throws<CudaDeviceFaultedException>(() => CudaInstance.Open());
        Assert.Throws<CudaDeviceFaultedException>(() => CudaInstance.Open(new InstanceOptions { PrivateContext = true }));
        Assert.Contains("scribble", CudaDiagnostics.Describe());

        module.Unload();
        Assert.All<IDisposable>([values, pinned, module, faulting, gpu], resource => resource.Dispose());
        gpu.Device.Trim();
        CudaSnapshot left = CudaDiagnostics.Snapshot();
        Assert.Equal((0L, 0L, 0L), (left.LiveInstances, left.LiveResources, left.PendingReleases));
    }
}
