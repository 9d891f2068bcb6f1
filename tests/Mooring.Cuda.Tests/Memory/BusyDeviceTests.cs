namespace Mooring.Cuda.Tests;

/// <summary>Reclaiming memory while an emulated device runs work that does not end until the test does.</summary>
[Isolated]
public sealed class BusyDeviceTests : IDisposable
{
    private const int Block = 4 << 20;
    private readonly CudaInstance idle = CudaInstance.Open(CudaDevice.Emulated(0)), busy = CudaInstance.Open(CudaDevice.Emulated(1));
    private readonly Emulator idleEmulator = new(0), busyEmulator = new(1);

    public void Dispose()
    {
        Assert.All<IDisposable>([idleEmulator, busyEmulator, idle, busy], owned => owned.Dispose());
        idle.Device.Trim();
        busy.Device.Trim();
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void ATrimDoesNotWaitForAnotherDevice(bool insideTheDriver)
    {
        BlockARelease(insideTheDriver);
        idle.AllocateUninitialized<byte>(Block).Dispose();
        OwnThread.Run(idle.Device.Trim, "the trim ends");
        Assert.Equal(0, idleEmulator.Alive("memory").Bytes);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void AnAllocationReclaimsMemoryWithoutWaitingForAnotherDevice(bool insideTheDriver)
    {
        BlockARelease(insideTheDriver);
        idle.AllocateUninitialized<byte>(Block).Dispose();
        idleEmulator.CapMemory(2 * Block);
        OwnThread.Run(() => Assert.Equal([0], idle.Allocate<byte>(2 * Block).Slice((2 * Block) - 1).ToArray()), "the allocation ends");
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void AnAllocationGivesUpOnMemoryThatItsOwnDeviceDoesNotRelease(bool insideTheDriver)
    {
        BlockARelease(insideTheDriver);
        busyEmulator.CapMemory(2 * Block);
        OwnThread.Run(() => Assert.Throws<CudaOutOfMemoryException>(() => busy.AllocateUninitialized<byte>(3 * Block / 2)), "the allocation gives up");

        busyEmulator.Clear();
        busyEmulator.CapMemory(2 * Block);
        Assert.Equal([0], busy.Allocate<byte>(3 * Block / 2).Slice(0, 1).ToArray());
    }

    // The release either waits for the texture's work, or sits in the driver, as a free does behind a neighbour's kernel.
    private void BlockARelease(bool insideTheDriver)
    {
        if (insideTheDriver)
        {
            busyEmulator.Stall(TestHost.InWorkers ? "cuMipmappedArrayDestroy" : "cuArrayDestroy", 600_000);
        }
        else
        {
            busyEmulator.HoldCopies();
        }

        using (DeviceBuffer<byte> texels = busy.AllocateUninitialized<byte>(1))
        using (Texture<byte> texture = busy.CreateTexture<byte>(TextureShape.Of2D(2048, Block / 2048)))
        {
            texture.Slice(new TextureRegion(0, 0, 1, 1)).CopyFrom(texels);
        }

        busyEmulator.UntilWaiting();
    }
}
