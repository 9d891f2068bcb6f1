using System.Runtime.InteropServices;

namespace Mooring.Cuda.Tests;

public sealed class HostTypeTests : InstanceTest
{
    [Fact]
    public void RectangularArraysGoRowAfterRow()
    {
        DeviceBuffer<int> buffer = Gpu.Upload(new[,] { { 1, 2, 3 }, { 4, 5, 6 } });
        Assert.Equal([1, 2, 3, 4, 5, 6], buffer.ToArray());

        int[,,] volume = new int[3, 1, 2];
        buffer.CopyTo(volume);
        Assert.Equal((2, 5), (volume[0, 0, 1], volume[2, 0, 0]));
        Assert.Equal([1, 2, 3, 4, 5, 6], Gpu.Upload(volume).ToArray());

        buffer.Slice(2).CopyFrom(new[,] { { 7, 8 }, { 9, 10 } });
        Refusal.Says(() => buffer.CopyFrom(new int[2, 2]), "source", "6 elements");
        Assert.Equal([1, 2, 7, 8, 9, 10], buffer.ToArray());
        Assert.Equal(0L, Gpu.Upload(new int[0, 3]).Length);
        Refusal.Says(() => Gpu.Upload((int[,])null!), "values");
    }

    [Fact]
    public void AnArraysIndicesNeedNotStartAtZero()
    {
        var sheet = (int[,])Array.CreateInstance(typeof(int), [1, 2], [1, 1]);
        (sheet[1, 1], sheet[1, 2]) = (3, 4);
        Assert.Equal([3, 4], Gpu.Upload(sheet).ToArray());
    }

    [Fact]
    public void ATextureTakesItsShapeFromTheArrayAndRefusesAnother()
    {
        Texture<float> image = Gpu.CreateTexture(new float[,] { { 1, 2, 3 }, { 4, 5, 6 } });
        Assert.Equal(TextureShape.Of2D(3, 2), image.Shape);
        float[,] column = new float[2, 1];
        image.Slice(new TextureRegion(2, 0, 1, 2)).CopyTo(column);
        Assert.Equal([3f, 6f], column.Cast<float>());
        Refusal.Says(() => image.CopyFrom(new float[3, 2]), "[2, 3], indexed [y, x]", "got [3, 2]");
        Assert.Equal([1f, 2, 3, 4, 5, 6], image.ToArray());

        Texture<byte> volume = Gpu.CreateTexture(new byte[4, 3, 2]);
        Assert.Equal(TextureShape.Of3D(2, 3, 4), volume.Shape);
        Refusal.Says(() => volume.CopyTo(new byte[2, 3, 4]), "[4, 3, 2], indexed [z, y, x]");

        Texture<int> layers = Gpu.CreateTexture<int>(TextureShape.OfLayered1D(1, 2));
        layers.CopyFrom(new[,] { { 1 }, { 2 } });
        Assert.Equal([1, 2], layers.ToArray());
        Refusal.Says(() => Gpu.CreateTexture<int>(TextureShape.Of2D(2, 2).WithMipmaps(), new() { NormalizedCoordinates = true }).CopyFrom(new int[2, 2]), "Level(0)");
    }

    [Fact]
    public void AnIntPtrGoesBothWays()
    {
        IntPtr native = Marshal.AllocHGlobal(16);
        try
        {
            Gpu.Upload([1, 2, 3, 4]).CopyTo(native, 4);
            Assert.Equal([2, 3], Gpu.Upload<int>(native + 4, 2).ToArray());
            Texture<int> texture = Gpu.CreateTexture<int>(native, 2, TextureShape.Of1D(2));
            Assert.Equal([1, 2], texture.ToArray());
            texture.CopyFrom(native + 8, 2);
            Refusal.Says(() => texture.CopyFrom(native, 3), "2 elements");
            Refusal.Says(() => texture.CopyFrom(IntPtr.Zero, 2), "source");
            Assert.Equal([3, 4], texture.ToArray());
        }
        finally
        {
            Marshal.FreeHGlobal(native);
        }
    }

    [Fact]
    public void ASmallNumberIsNoAddress()
    {
        (DeviceBuffer<int> buffer, var low) = (Gpu.Upload([1, 2]), (IntPtr)65535);
        Refusal.Says(() => StridedLayout.Of2D<int>(2, 1).Over(low), "firstRow", "65536", "got 65535");
        Refusal.Says(() => StridedLayout.Of2D<int>(1, 2, -4).Over(low + 4), "firstRow", "65540");
        Refusal.Says(() => buffer.CopyTo(low, 2), "destination", "65536");
        Refusal.Says(() => buffer.CopyFrom((IntPtr)(-8), 2), "source", "65536");
        Refusal.Says(() => Gpu.Upload<int>(low, 2), "values", "65536");
        Refusal.Says(() => Gpu.CreateTexture<int>(low, 2, TextureShape.Of1D(2)), "texels", "65536");
        Assert.Equal([1, 2], buffer.ToArray());
        Assert.Equal(0L, Gpu.Upload<int>(IntPtr.Zero, 0).Length);
    }

    [Fact]
    public void FillRepeatsAnyValueAtAnyAlignment()
    {
        Fills((byte)7);
        Fills((short)0x0102);
        Fills(new UChar3(1, 2, 3));
        Fills(1.5f);
        Fills(-1L);
        Fills(Math.PI);
        Fills(new Int3(5, 5, 5));
        Fills(new Double3(1, 2, 3));
        Fills(new Guid("00112233-4455-6677-8899-aabbccddeeff"));
    }

    [Fact]
    public void FillIsRecordedAndSparesReadOnlyMemory()
    {
        DeviceBuffer<Float3> buffer = Gpu.Allocate<Float3>(3);
        CudaGraph graph = Gpu.Record(stream => buffer.Fill(new Float3(1, 2, 3), stream));
        Assert.Equal(new Float3[3], buffer.ToArray());
        graph.Launch();
        Assert.Equal(Enumerable.Repeat(new Float3(1, 2, 3), 3), buffer.ToArray());
        Refusal.Says(() => buffer.ToReadOnly().Fill(default), "read-only");
    }

#if NET
    [Fact]
    public void APinnedBufferCopiesSpans()
    {
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(3);
        Span<int> values = [1, 2, 3, 4];
        pinned.CopyFrom(values[1..]);
        pinned.Slice(1).CopyTo(values[..2]);
        Assert.Equal([3, 4, 3, 4], values.ToArray());
        Refusal.Says(() => pinned.CopyFrom(new ReadOnlySpan<int>([1])), "source", "3 elements");
    }
#endif

    private unsafe void Fills<T>(T value)
        where T : unmanaged
    {
        foreach ((int start, int count) in new[] { (0, 0), (0, 1), (4, 2), (1, 7), (2, 64), (8, 1001) })
        {
            DeviceBuffer<byte> bytes = Gpu.Allocate<byte>(start + (count * sizeof(T)) + 5);
            bytes.Slice(start, count * sizeof(T)).Cast<T>().Fill(value);
            byte[] expected = [.. new byte[start], .. PixelType.BytesOf([.. Enumerable.Repeat(value, count)]), .. new byte[5]];
            Assert.Equal(expected, bytes.ToArray());
        }
    }
}
