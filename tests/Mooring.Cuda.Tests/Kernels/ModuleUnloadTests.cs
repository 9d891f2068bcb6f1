namespace Mooring.Cuda.Tests;

[Exclusive]
public sealed class ModuleUnloadTests : InstanceTest
{
    private const string Source = "__device__ int* table; __global__ void first(int* output) { *output = table[0]; }";

    private static readonly LaunchShape One = new(1, 1);

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void UnloadEndsEveryKernelAndFreesWhatWasBound(bool disposedFirst)
    {
        const int Length = 4 << 20;
        using CudaInstance gpu = CudaInstance.Open(new InstanceOptions { MemoryLimit = Length * sizeof(int) * 3 / 2 });
        DeviceBuffer<int> output = gpu.Allocate<int>(1);
        CudaModule module = gpu.Compile(Source);
        Kernel[] kernels = [module.GetKernel("first"), module.Kernels[0]];
        using (DeviceBuffer<int> table = gpu.Upload(Work.Ramp(Length, 9)))
        {
            module.BindBuffer("table", table);
        }

        if (disposedFirst)
        {
            module.Dispose();
        }

        kernels[0].Launch(One, output);
        module.Unload();
        module.Unload();
        Assert.All(kernels, kernel => Assert.Throws<ObjectDisposedException>(() => kernel.Launch(One, output)));
        Assert.Throws<ObjectDisposedException>(() => module.GetKernel("first"));
        Assert.Equal([9], output.ToArray());

        gpu.Device.Trim();
        Assert.InRange(CudaDiagnostics.Snapshot().DeviceBytes, 0, Length);
        gpu.Allocate<int>(Length).Dispose();
        GC.KeepAlive(kernels);
    }

    [Fact]
    public void GraphsAndClonesOutliveAnUnload()
    {
        DeviceBuffer<int> output = Gpu.Allocate<int>(2);
        CudaModule module = Gpu.Compile(Source);
        module.BindBuffer("table", Gpu.Upload([6]));
        CudaModule clone = module.Clone();
        CudaGraph graph = Gpu.Record(stream => module.GetKernel("first").Launch(stream, One, output));
        module.Unload();
        graph.Launch();
        clone.GetKernel("first").Launch(One, output.Slice(1));
        Assert.Equal([6, 6], output.ToArray());
    }

    [Fact]
    public void NoKernelEscapesAnUnloadOnAnotherThread()
    {
        for (int round = 0; round < 50; round++)
        {
            CudaModule module = Gpu.Compile(Source);
            Task unload = Task.Run(module.Unload);
            Assert.Throws<ObjectDisposedException>(() =>
            {
                Kernel kernel = module.GetKernel("first");
                unload.Wait();
                kernel.GetBlocksPerMultiprocessor(32);
            });
        }
    }
}
