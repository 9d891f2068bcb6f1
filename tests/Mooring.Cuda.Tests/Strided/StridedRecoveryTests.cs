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
}
