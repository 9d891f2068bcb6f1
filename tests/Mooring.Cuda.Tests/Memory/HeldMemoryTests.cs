using Mooring.Cuda.Lifetime;

namespace Mooring.Cuda.Tests;

/// <summary>Memory that no buffer's handle stands for.</summary>
[Isolated]
[Exclusive]
public sealed class HeldMemoryTests : InstanceTest
{
    private const int Rounds = 20;
    private const long Bytes = 100 << 20;

    [Fact]
    public void TheCollectorKnowsOfMemoryThatOnlyKernelsHold()
    {
        Kernel[] kernels = [.. Enumerable.Range(0, Rounds / 4).Select(_ => Round())];
        Assert.InRange(MemoryPressure.Reported, (kernels.Length - 1) * Bytes, (kernels.Length + 1) * Bytes);
        GC.KeepAlive(kernels);
    }

    [Fact]
    public void TheSnapshotCountsMemoryThatOnlyKernelsHoldUntilTheyAreCollected()
    {
        long held = 0;
        var thread = new Thread(() =>
        {
            Kernel[] kernels = [.. Enumerable.Range(0, Rounds / 4).Select(_ => Round())];
            Gpu.Device.Trim();
            held = CudaDiagnostics.Snapshot().DeviceBytes / kernels.Length;
            GC.KeepAlive(kernels);
        });
        thread.Start();
        thread.Join();
        Assert.Equal(Bytes, held);
        TestHost.Eventually(
            () =>
            {
                TestHost.Collect();
                Gpu.Device.Trim();
                return CudaDiagnostics.Snapshot().DeviceBytes == 0;
            },
            "the kernels' memory is freed");
    }

    [Fact]
    public void RoundsThatAbandonTheirKernelsStartCollections()
    {
        Skip.If(TestHost.OnMono, "Mono's collector does not act on memory pressure");
        Round();
        int before = GC.CollectionCount(2);
        for (int round = 0; round < Rounds && GC.CollectionCount(2) < before + 2; round++)
        {
            Round();
        }

        Assert.InRange(GC.CollectionCount(2) - before, 2, int.MaxValue);
    }

    [Fact]
    public void RoundsThatUnloadHoldNothing()
    {
        Round(module => module.Unload());
        Gpu.Device.Trim();
        long free = Gpu.Device.GetFreeMemory();
        Kernel[] kernels = [.. Enumerable.Range(0, Rounds).Select(_ => Round(module => module.Unload()))];
        Gpu.Device.Trim();
        Assert.Equal(0, CudaDiagnostics.Snapshot().DeviceBytes);
        Assert.InRange(free - Gpu.Device.GetFreeMemory(), long.MinValue, Bytes - 1);
        GC.KeepAlive(kernels);
    }

    [Fact]
    public void ABlasWorkspaceCountsAsScratchUntilATrim()
    {
        using (CudaInstance gpu = CudaInstance.Open())
        {
            (DeviceBuffer<float> a, DeviceBuffer<float> b) = (gpu.Allocate<float>(4), gpu.Allocate<float>(4));
            Assert.Equal(0, CudaDiagnostics.Snapshot().ScratchBytes);
            gpu.Blas.Gemm(a.AsMatrix(2, 2), a.AsMatrix(2, 2), b.AsMatrix(2, 2));
            gpu.Synchronize();
            Assert.InRange(CudaDiagnostics.Snapshot().ScratchBytes, 1, long.MaxValue);
        }

        Gpu.Device.Trim();
        Assert.Equal(0, CudaDiagnostics.Snapshot().ScratchBytes);
    }

    private Kernel Round(Action<CudaModule>? last = null)
    {
        using CudaModule module = Gpu.Compile("__device__ char* table; __global__ void touch() { table[0] = 1; }");
        using DeviceBuffer<byte> table = Gpu.AllocateUninitialized<byte>(Bytes);
        module.BindBuffer("table", table);
        Kernel kernel = module.GetKernel("touch");
        kernel.Launch(new LaunchShape(1, 1));
        Gpu.Synchronize();
        last?.Invoke(module);
        return kernel;
    }
}
