namespace Mooring.Cuda.Tests;

public sealed class ReadOnlyTests : InstanceTest
{
    [Theory]
    [InlineData(0)]
    [InlineData(5)]
    [InlineData(3 << 20)]
    public void TheCopyHasTheValuesAndOutlivesItsSource(int count)
    {
        DeviceBuffer<int> source = Gpu.Upload(Work.Ramp(count + 1));
        using DeviceBuffer<int> readOnly = source.Slice(1).ToReadOnly();
        source.Clear();
        source.Dispose();
        Assert.Equal(Work.Ramp(count, 1), readOnly.ToArray());
    }

    [Fact]
    public void KernelsAndCopiesReadItAndEveryWriteFromTheHostIsRefused()
    {
        DeviceBuffer<int> other = Gpu.Upload(Work.Ramp(4)), readOnly = other.ToReadOnly();
        DeviceBuffer<float> factor = Gpu.Upload<float>([3]).ToReadOnly();
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(4);
        Texture<int> image = Gpu.CreateTexture<int>(TextureShape.Of2D(2, 2));
        Action[] writes =
        [
            () => readOnly.Clear(),
            () => readOnly.Slice(1).CopyFrom(new int[3]),
            () => readOnly.CopyFrom(other),
            () => readOnly.CopyFrom(pinned),
            () => image.CopyTo(readOnly),
            () => Gpu.Blas.Scal(2f, factor.AsVector()),
        ];
        Assert.All(writes, write => Refusal.Says(write, "read-only"));

        new Work(Gpu).Add(other, readOnly, 10);
        Assert.Equal(Work.Ramp(4, 10), other.ToArray());
        Assert.Equal([3f], factor.ToArray());
    }

    [Fact]
    public void ItCountsAgainstTheMemoryLimit()
    {
        using CudaInstance limited = CudaInstance.Open(new InstanceOptions { MemoryLimit = 1000 });
        DeviceBuffer<byte> source = limited.Allocate<byte>(400);
        source.ToReadOnly().Dispose();
        using DeviceBuffer<byte> kept = source.ToReadOnly();
        Assert.Throws<CudaOutOfMemoryException>(() => source.ToReadOnly());
    }

    [Fact]
    [Isolated]
    [FaultsTheDevice]
    [InProcess(InProcessAttribute.Final)]
    public void WithoutAWorkerAKernelsWriteIsAFault()
    {
        new Mishaps(Gpu).Module.GetKernel("poke").Launch(new LaunchShape(1, 1), Gpu.Upload(Work.Ramp(8)).ToReadOnly());
        Assert.False(Assert.Throws<CudaDeviceFaultedException>(Gpu.Synchronize).Recovered);
    }

    [Fact]
    [Isolated]
    public static void InAWorkerAKernelsWriteIsAFaultAndChangesNothing()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        DeviceBuffer<int> readOnly = gpu.Upload(Work.Ramp(8)).ToReadOnly();

        // The second round is in a process that has mapped it anew.
        for (int round = 0; round < (TestHost.OnEmulator ? 2 : 1); round++)
        {
            mishaps.Module.GetKernel("poke").Launch(new LaunchShape(1, 1), readOnly);

            Assert.True(Assert.Throws<CudaDeviceFaultedException>(gpu.Synchronize).Recovered);
            Assert.Equal(Work.Ramp(8), readOnly.ToArray());
        }
    }
}
