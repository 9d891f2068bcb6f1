namespace Mooring.Cuda.Tests;

public sealed class TextureCopyTests : InstanceTest
{
    private static readonly TextureOptions Mipmapped = new() { NormalizedCoordinates = true };

    public static IEnumerable<object[]> Kinds => Reference.Kinds;

    [Theory]
    [MemberData(nameof(Kinds))]
    public void ARegionChangesItsOwnTexelsAndNoOthers(TextureKind kind)
    {
        TextureShape shape = Reference.ShapeOf(kind).WithMipmaps();
        int[] model = Work.Ramp((int)shape.Length);
        Texture<int> texture = Gpu.CreateTexture(model, shape, Mipmapped);
        var random = new Random((int)kind);
        for (int round = 1; round <= 24; round++)
        {
            TextureRegion region = Regions.Random(shape, random);
            int[] values = Work.Ramp((int)region.Length, 1000 * round);
            Texels<int> texels = texture.Slice(region);
            DeviceBuffer<int> buffer = Gpu.Allocate<int>(region.Length + 3).Slice(3);
            if (round % 2 == 0)
            {
                texels.CopyFrom(values);
                texels.CopyTo(buffer);
                Assert.Equal(values, buffer.ToArray());
            }
            else
            {
                buffer.CopyFrom(values);
                texels.CopyFrom(buffer);
                Assert.Equal(values, texels.ToArray());
            }

            Regions.Write(model, shape, region, values);
            Assert.Equal(model, texture.ToArray());
        }
    }

    [Theory]
    [InlineData(1001, 37, 33)]
    [InlineData(333, 4001, 1)]
    [InlineData(131072, 9, 1)]
    public async Task ATextureLargerThanTheStagingPiecesArrivesWhole(int width, int height, int depth)
    {
        TextureShape shape = depth == 1 ? TextureShape.Of2D(width, height) : TextureShape.Of3D(width, height, depth).WithMipmaps(3);
        int[] values = Work.Ramp((int)shape.Length);
        using Texture<int> texture = Gpu.CreateTexture(values, shape, Mipmapped);
        Assert.Equal(values, texture.ToArray());

        Task<int[]> earlier = texture.ToArrayAsync();
        texture.CopyFrom(new int[values.Length]);
        Assert.Equal(values, await earlier);
    }

    [Fact]
    public void ANewTextureIsZero()
    {
        TextureShape shape = TextureShape.Of3D(201, 113, 101).WithMipmaps(2);
        Gpu.CreateTexture(Work.Ramp((int)shape.Length, 1), shape, Mipmapped).Dispose();
        Assert.Equal(new int[shape.Length], Gpu.CreateTexture<int>(shape, Mipmapped).ToArray());
    }

    [Fact]
    public void PinnedMemoryGoesBothWays()
    {
        Texture<int> texture = Gpu.CreateTexture<int>(TextureShape.Of2D(3, 2));
        PinnedBuffer<int> pinned = Gpu.AllocatePinned<int>(8);
        pinned.CopyFrom(Work.Ramp(8));
        texture.CopyFrom(pinned.Slice(2));
        texture.Slice(new TextureRegion(2, 0, 1, 2)).CopyTo(pinned.Slice(0, 2));
        Assert.Equal([4, 7, 2, 3, 4, 5, 6, 7], pinned.ToArray());
    }

    [Fact]
    public unsafe void PointersAndSpansGoBothWays()
    {
        short* texels = stackalloc short[] { 1, 2, 3, 4 };
        Texture<short> texture = Gpu.CreateTexture(texels, 4, TextureShape.Of2D(2, 2));
        texture.Slice(new TextureRegion(0, 1, 2, 1)).CopyTo(texels, 2);
        texture.CopyFrom(texels, 4);
        Assert.Equal<short>([3, 4, 3, 4], texture.ToArray());
#if NET
        Span<short> span = [5, 6, 7, 8];
        Gpu.CreateTexture<short>(span[..2], TextureShape.Of1D(2)).CopyTo(span[2..]);
        Assert.Equal<short>([5, 6, 5, 6], span.ToArray());
#endif
    }

    [Fact]
    public void AnEmptyRegionCopiesNothing()
    {
        Texture<int> texture = Gpu.CreateTexture([1, 2], TextureShape.Of1D(2), new TextureOptions { Restorable = true });
        Texels<int> empty = texture.Slice(new TextureRegion(2, 0, 0, 1));
        empty.CopyFrom(Array.Empty<int>());
        empty.CopyTo(Gpu.Allocate<int>(0));
        Assert.Empty(empty.ToArray());
        Assert.Equal([1, 2], texture.ToArray());
    }
}
