namespace Mooring.Cuda.Tests;

public sealed class KeptTests : InstanceTest
{
    private readonly string name = Guid.NewGuid().ToString();

    public override void Dispose()
    {
        Gpu.Device.Forget(name);
        base.Dispose();
    }

    [Fact]
    public void AKeptBufferOutlivesItsInstanceUntilItsVersionChanges()
    {
        int[] Read(string version, int first)
        {
            using CudaInstance gpu = CudaInstance.Open();
            return gpu.GetOrKeep(name, version, () => gpu.Upload(Work.Ramp(50, first))).ToArray();
        }

        Assert.Equal(Work.Ramp(50, 1), Read("one", 1));
        Assert.Equal(Work.Ramp(50, 1), Read("one", 2));
        Assert.Equal(Work.Ramp(50, 3), Read("two", 3));
    }

    [Fact]
    public void KeptResourcesAreListedCountedAndSafeToForgetWhileInUse()
    {
        long before = CudaDiagnostics.Snapshot().KeptBytes;
        DeviceBuffer<int> kept = Gpu.GetOrKeep(name, "é 1", () => Gpu.Upload(Work.Ramp(50)));
        KeptResource listed = Assert.Single(Gpu.Device.ListKept().Where(entry => entry.Name == name));
        Assert.Equal(("é 1", 200L), (listed.Version, listed.Bytes));
        Assert.Equal(before + 200, CudaDiagnostics.Snapshot().KeptBytes);

        Assert.True(Gpu.Device.Forget(name));
        Assert.False(Gpu.Device.Forget(name));
        Assert.Equal(before, CudaDiagnostics.Snapshot().KeptBytes);
        Assert.Equal(Work.Ramp(50), kept.ToArray());
    }

    [Fact]
    public void OfRacingFactoriesTheFirstToFinishWins()
    {
        DeviceBuffer<int> slow = Gpu.GetOrKeep(name, "1", () =>
        {
            Task.Run(() => Gpu.GetOrKeep(name, "1", () => Gpu.Upload([1])).Dispose()).Wait();
            return Gpu.Upload([2]);
        });
        Assert.Equal([1], slow.ToArray());
    }

    [Fact]
    public void AnotherElementTypeOrKindIsRefused()
    {
        Gpu.GetOrKeep(name, "1", () => Gpu.Allocate<int>(4));
        Assert.Contains("buffer of int, but a buffer of float", Assert.Throws<ArgumentException>(() => Gpu.GetOrKeep(name, "1", () => Gpu.Allocate<float>(4))).Message);
        Assert.Contains("texture", Assert.Throws<ArgumentException>(() => Gpu.GetOrKeep(name, "1", () => Gpu.CreateTexture(new int[1], TextureShape.Of2D(1, 1)))).Message);
    }

    [Fact]
    public void AFactoryThatFailsOrGivesASliceKeepsNothing()
    {
        Assert.Throws<FormatException>(() => Gpu.GetOrKeep<int>(name, "1", new Func<DeviceBuffer<int>>(() => throw new FormatException())));
        Assert.Contains("slice", Assert.Throws<ArgumentException>(() => Gpu.GetOrKeep(name, "1", () => Gpu.Allocate<int>(4).Slice(1))).Message);
        Assert.False(Gpu.Device.Forget(name));
    }
}
