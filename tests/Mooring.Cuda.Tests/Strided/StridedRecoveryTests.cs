namespace Mooring.Cuda.Tests;

[Isolated]
public sealed class StridedRecoveryTests
{
    [Fact]
    public static void LostCopiesDamageTheirDestinationsAndTheNextWorkerHasTheKernels()
    {
        using CudaInstance gpu = Mishaps.Open();
        var mishaps = new Mishaps(gpu);
        (StridedLayout upright, StridedLayout bottomUp) = (StridedLayout.Of2D<int>(2, 2), StridedLayout.Of2D<int>(2, 2, -8));
        (DeviceBuffer<int> source, DeviceBuffer<int> target) = (gpu.Upload([2, 4, 6, 8]), gpu.Allocate<int>(4));
        Texture<int> texture = gpu.CreateTexture<int>(TextureShape.Of2D(2, 2).WithMipmaps(), new TextureOptions { NormalizedCoordinates = true });
        CudaGraph graph = gpu.Record(stream =>
        {
            gpu.Copy(bottomUp.Over(source), texture, stream);
            texture.GenerateMipmaps(stream);
        });
        gpu.Synchronize();

        mishaps.Sleep(3000);
        gpu.Copy(upright.Over(source), bottomUp.Over(target));
        texture.GenerateMipmaps();
        Mishaps.Kill(gpu);
        Mishaps.Settle(gpu);
        Assert.Equal((false, true, true), (source.IsDamaged, target.IsDamaged, texture.IsDamaged));
        Refusal.Says<CudaDeviceFaultedException>(() => gpu.Copy(upright.Over(target), upright.Over(source)), "is damaged");
        Refusal.Says<CudaDeviceFaultedException>(() => texture.GenerateMipmaps(), "is damaged");

        // Rows with gaps leave the gaps in doubt.
        gpu.Copy(StridedLayout.Of2D<int>(1, 2).Over(source), StridedLayout.Of2D<int>(1, 2, 12).Over(target));
        Assert.True(target.IsDamaged);
        gpu.Copy(upright.Over(source), bottomUp.Over(target));
        Assert.Equal([6, 8, 2, 4], target.ToArray());

        texture.AcceptContents();
        graph.Launch();
        Assert.Equal([6, 8, 2, 4, 5], texture.ToArray());
    }

    [Fact]
    public static void ACopyOnTheHostWithoutGapsMendsAPinnedBuffer()
    {
        using CudaInstance gpu = Mishaps.Open();
        (var mishaps, StridedLayout row, int[] host) = (new Mishaps(gpu), StridedLayout.Of2D<int>(2, 1), [1, 2, 3, 4]);
        (DeviceBuffer<int> source, PinnedBuffer<int> whole, PinnedBuffer<int> parts) = (gpu.Allocate<int>(4), gpu.AllocatePinned<int>(4), gpu.AllocatePinned<int>(4));
        gpu.Synchronize();
        mishaps.Sleep(3000);
        source.CopyTo(whole);
        source.CopyTo(parts);
        Mishaps.Kill(gpu);
        Mishaps.Settle(gpu);
        Assert.True(whole.IsDamaged && parts.IsDamaged);
        Refusal.Says<CudaDeviceFaultedException>(() => gpu.Copy(row.Over(whole), row.Over(whole)), "is damaged");

        gpu.Copy(StridedLayout.Of2D<int>(2, 2).Over(host), StridedLayout.Of2D<int>(2, 2, -8).Over(whole));
        Assert.Equal([3, 4, 1, 2], whole.ToArray());

        gpu.Copy(StridedLayout.Of2D<int>(1, 2).Over(host), StridedLayout.Of2D<int>(1, 2, 12).Over(parts));
        gpu.Copy(row.Over(host), row.Over(parts));
        Assert.True(parts.IsDamaged);
        gpu.Copy(row.Over(whole), row.Over(parts.Slice(2)));
        Assert.Equal([1, 2, 3, 4], parts.ToArray());
    }
}
