namespace Mooring.Cuda.Tests;

/// <summary>The owner of borrowed memory may free it once the instance is gone, so it can't be kept.</summary>
[InProcess(InProcessAttribute.Refused)]
public sealed class KeptBorrowingTests : InstanceTest
{
    private const int Count = 256;
    private readonly string name = Guid.NewGuid().ToString();
    private readonly IDisposable context = Neighbour.UsePrimaryContext();
    private readonly long address = Neighbour.Upload(Work.Ramp(Count));

    public override void Dispose()
    {
        Gpu.Device.Forget(name);
        Gpu.Synchronize();
        base.Dispose();
        Gpu.Device.Trim();
        Neighbour.Call("cuMemFree_v2", address);
        context.Dispose();
    }

    [Fact]
    public void BorrowedMemoryAndItsSlicesAreRefused()
    {
        RequireRefused(() => Gpu.GetOrKeep(name, "1", Borrow));
        RequireRefused(() => Gpu.GetOrKeep(name, "1", () => Borrow().Slice(0)));
        RequireRefused(() => Gpu.GetOrKeep(name, "1", () => Borrow().Slice(128, 8)));
    }

    [Fact]
    public void TexturesOverBorrowedMemoryAreRefused()
    {
        RequireRefused(() => Gpu.GetOrKeep(name, "1", () => Borrow().CreateTexture()));
        RequireRefused(() => Gpu.GetOrKeep(name, "1", () => Borrow().Slice(128).CreateTexture()));
        RequireRefused(() => Gpu.GetOrKeep(name, "1", () => Borrow().CreateTexture(16, 4, 16)));
    }

    [Fact]
    public void ACopyOfBorrowedMemoryIsKeptAndARefusalLeavesItThere()
    {
        Gpu.GetOrKeep(name, "1", () =>
        {
            DeviceBuffer<int> copy = Gpu.Allocate<int>(Count);
            copy.CopyFrom(Borrow());
            return copy;
        });
        Assert.Throws<ArgumentException>(() => Gpu.GetOrKeep(name, "2", Borrow));
        Assert.Equal(Work.Ramp(Count), Gpu.GetOrKeep(name, "1", () => Gpu.Allocate<int>(Count)).ToArray());
    }

    private DeviceBuffer<int> Borrow() => Gpu.BorrowBuffer<int>((IntPtr)address, Count);

    private void RequireRefused(Action keep)
    {
        Assert.Throws<ArgumentException>(keep);
        Assert.False(Gpu.Device.Forget(name));
    }
}
