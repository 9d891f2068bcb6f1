namespace Mooring.Cuda.Tests;

public sealed class StridedRefusalTests : InstanceTest
{
    private static readonly StridedLayout Square = StridedLayout.Of2D<int>(2, 2);

    [Fact]
    public void APitchMustHoldARowOrASlice()
    {
        Refusal.Says(() => StridedLayout.Of2D<Float3>(10, 2, 10), "rowPitchBytes", "120 bytes of a row of 10 pixels", "got 10 bytes");
        Refusal.Says(() => StridedLayout.Of2D<Float3>(10, 2, -119), "rowPitchBytes", "got -119 bytes");
        Refusal.Says(() => StridedLayout.Of3D<byte>(3, 2, 2, -4, 6), "slicePitchBytes", "7 bytes of a slice of 2 rows");
        Refusal.Says(() => StridedLayout.Of2D<byte>(-1, 2), "width");
        Refusal.Says<InvalidOperationException>(() => _ = StridedLayout.Of2D<UChar3>(1, 1, 4).RowPitchElements, "4 bytes", "elements of 3 bytes");
    }

    [Fact]
    public void ASizeMustNotOverflow()
    {
        Refusal.Says(() => StridedLayout.Of2D<byte>(1, 2, long.MinValue), "rowPitchBytes", "overflow");
        Refusal.Says(() => StridedLayout.Of2D<byte>(1, int.MaxValue, 1L << 50), "height", "overflow");
        Refusal.Says(() => StridedLayout.Of3D<Double4>(int.MaxValue, 1 << 10, int.MaxValue), "depth", "overflow");
        Refusal.Says(() => Gpu.AllocatePitched<byte>(int.MaxValue, int.MaxValue, int.MaxValue, out _), "overflow");
        Refusal.Says(() => Gpu.AllocatePitched<byte>(1, int.MaxValue, 1 << 24, out _), "overflow");
        Refusal.Says(() => StridedLayout.Of2D<byte>(1, 2, -4096).Over((IntPtr)64), "firstRow", "4096 bytes");
    }

    [Fact]
    public void AViewMustLieInsideItsMemory()
    {
        StridedLayout padded = StridedLayout.Of2D<int>(2, 2, -12);
        Refusal.Says(() => padded.Over(new int[4]), "memory", "at least 20 bytes", "got 16 bytes");
        Refusal.Says(() => padded.Over(Gpu.Allocate<int>(9).Slice(1, 4)), "at least 20 bytes");
        Refusal.Says(() => padded.Over(Gpu.AllocatePinned<byte>(19)), "got 19 bytes");
        Refusal.Says(() => padded.Over(IntPtr.Zero), "firstRow");
        Refusal.Says(() => padded.Over(new int[5]).Slice(1, 0, 2, 1), "width", "0 to 1");
        Refusal.Says(() => padded.Over(new int[5]).Slice(0, -1, 1, 1), "y");
        Refusal.Says(() => padded.Over(new int[5]).Slice(0, 0, 1, 1, 1, int.MaxValue), "depth");
        Refusal.Says<InvalidOperationException>(() => default(StridedLayout).Over(new int[1]), "Of2D");
    }

    [Fact]
    public void ARectangularArraysSidesMustMatchThePitches()
    {
        (StridedLayout image, StridedLayout volume) = (StridedLayout.Of2D<float>(3, 2), StridedLayout.Of3D<float>(3, 2, 2));
        Refusal.Says(() => image.Over(new float[2, 4]), "memory", "pitches of 12", "[2, 4]", "rows of 16 bytes", "StridedView.Of");
        Refusal.Says(() => image.Over(new float[3, 2]), "[3, 2]", "rows of 8 bytes");
        Refusal.Says(() => image.Over(new double[2, 3]), "rows of 24 bytes");
        Refusal.Says(() => image.Over(new float[1, 3]), "at least 24 bytes");
        Refusal.Says(() => image.Over(new float[2, 1, 3]), "[2, 1, 3]");
        Refusal.Says(() => volume.Over(new float[2, 3, 3]), "slices of 36 bytes");
        Refusal.Says(() => StridedLayout.Of3D<float>(3, 2, 2, 12, 28).Over(new float[9, 3]), "[9, 3]");
        Refusal.Says(() => StridedLayout.Of2D<UChar3>(4, 2).Over(new byte[2, 3, 4]), "[2, 3, 4]");
        Refusal.Says(() => StridedLayout.Of2D<UChar3>(4, 2).Over(new byte[4, 2, 3]), "[4, 2, 3]");
    }

    [Fact]
    public void PixelsOfTheSameSizeAreToldHowToPass()
    {
        (Texture<UChar4> texture, uint[,] packed) = (Gpu.CreateTexture<UChar4>(TextureShape.Of2D(1, 1)), new uint[,] { { 0x04030201 } });
        Refusal.Says(() => Gpu.Copy(StridedLayout.Of2D<uint>(1, 1).Over(packed), texture), "Of2D<UChar4>(width, height).Over(yourArray)");
        Refusal.Says(() => Gpu.Copy(texture, StridedLayout.Of2D<(byte, byte, byte, byte)>(1, 1).Over(packed)), "Of2D<UChar4>(width, height).Over(yourArray)");
        Gpu.Copy(StridedLayout.Of2D<UChar4>(1, 1).Over(packed), texture);
        Assert.Equal([new UChar4(1, 2, 3, 4)], texture.ToArray());
    }

    [Fact]
    public void ARefusedCopyChangesNothing()
    {
        (DeviceBuffer<int> buffer, int[] host) = (Gpu.Upload([1, 2, 3, 4]), [5, 6, 7, 8]);
        Texture<int> texture = Gpu.CreateTexture(host, TextureShape.Of2D(2, 2), new TextureOptions { Restorable = true });
        (StridedView device, PinnedBuffer<int> pinned) = (Square.Over(buffer), Gpu.AllocatePinned<int>(4));

        Refusal.Says(() => Gpu.Copy(StridedLayout.Of2D<int>(4, 1).Over(host), device), "source has 4 x 1 x 1 pixels", "destination has 2 x 2 x 1");
        Refusal.Says(() => Gpu.Copy(device, StridedLayout.Of2D<float>(2, 2).Over(host)), "Pixels of int", "pixels of float");
        Refusal.Says(() => Gpu.Copy(StridedLayout.Of2D<Char3>(2, 2).Over(host), StridedLayout.Of2D<UChar4>(2, 2).Over(buffer)), "char3", "uchar4");
        Refusal.Says(() => Gpu.Copy(StridedLayout.Of2D<UChar2>(2, 2).Over(host), StridedLayout.Of2D<UChar4>(2, 2).Over(buffer)), "three and four");
        Refusal.Says(() => Gpu.Copy(default, device), "source", "a default");
        Refusal.Says(() => Gpu.Copy(device, texture), "Restorable");
        Refusal.Says(() => Gpu.Copy(Square.Over(host), Square.Over(buffer.ToReadOnly())), "read-only");
        Refusal.Says(() => Gpu.Copy(texture, Square.Over(buffer.ToReadOnly())), "read-only");
        Refusal.Says(() => Gpu.Copy(StridedLayout.Of2D<int>(4, 1).Over(host), buffer.CreateTexture()), "over a buffer");
        Refusal.Says(() => Gpu.Record(stream => Gpu.Copy(Square.Over(host), device, stream)), "cannot be recorded");
        Refusal.Says(() => Gpu.Record(stream => Gpu.Copy(Square.Over(pinned), Square.Over(host), stream)), "cannot be recorded");
        Gpu.Record(stream => Refusal.Says(() => Gpu.CopyAsync(texture, device, stream), "cannot be recorded")).Launch();
        Refusal.Says(() => InsideAccess(pinned, () => Gpu.Copy(Square.Over(pinned), device)), "inside its own access");

        Assert.Equal([1, 2, 3, 4], buffer.ToArray());
        Assert.Equal([5, 6, 7, 8], host);
        Assert.Equal(host, texture.ToArray());

        buffer.Dispose();
        Assert.Throws<ObjectDisposedException>(() => Gpu.Copy(device, Square.Over(host)));
    }

    [Fact]
    public void AnotherDevicesResourceIsNamed()
    {
        using CudaInstance other = CudaInstance.Open(CudaDevice.CreateEmulator());
        (DeviceBuffer<int> own, DeviceBuffer<int> foreign) = (Gpu.Upload([1, 2, 3, 4]), other.Allocate<int>(4));
        Refusal.Says(() => Gpu.Copy(Square.Over(foreign), Square.Over(own)), "source belongs to another instance", "device");
        Refusal.Says(() => Gpu.Copy(Square.Over(own), other.CreateTexture<int>(TextureShape.Of2D(2, 2))), "destination belongs to another instance");
        Refusal.Says(() => Gpu.Copy(Square.Over(other.AllocatePinned<int>(4)), Square.Over(own)), "source belongs to another instance");
        Refusal.Says(() => Gpu.Copy(Square.Over(new int[4]), Square.Over(own), other.CreateStream()), "stream belongs to another instance");
        Assert.Equal([1, 2, 3, 4], own.ToArray());
    }

    [Fact]
    public void WithNoRoomForATemporaryCopyNothingChanges()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.CreateEmulator(new EmulatorOptions { MemoryLimit = 6 << 20 }));
        int[] values = Work.Ramp(1 << 20);
        DeviceBuffer<int> buffer = gpu.Upload(values);
        Assert.Throws<CudaOutOfMemoryException>(() => gpu.Copy(StridedLayout.Of2D<int>(1024, 1024).Over(buffer), StridedLayout.Of2D<int>(1024, 1024, -4096).Over(buffer)));
        Assert.Equal(values, buffer.ToArray());
    }

    private static unsafe void InsideAccess(PinnedBuffer<int> pinned, Action action) => pinned.AccessPointer((_, _) => action());
}
