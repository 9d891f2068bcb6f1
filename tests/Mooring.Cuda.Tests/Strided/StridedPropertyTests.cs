namespace Mooring.Cuda.Tests;

public sealed class StridedPropertyTests : InstanceTest
{
    // Three channels and four. Where there is no such pair, both are the same.
    private static readonly (PixelType Narrow, PixelType Wide)[] Families =
    [
        (PixelType.Of<UChar3>(), PixelType.Of<UChar4>(0xFF)),
        (PixelType.Of<Char3>(), PixelType.Of<Char4>(0x7F)),
        (PixelType.Of<UShort3>(), PixelType.Of<UShort4>(0xFF, 0xFF)),
        (PixelType.Of<Short3>(), PixelType.Of<Short4>(0xFF, 0x7F)),
        (PixelType.Of<Int3>(), PixelType.Of<Int4>(1, 0, 0, 0)),
        (PixelType.Of<Float3>(), PixelType.Of<Float4>(BitConverter.GetBytes(1f))),
        (PixelType.Of<byte>(), PixelType.Of<byte>()),
        (PixelType.Of<Half2>(), PixelType.Of<Half2>()),
        (PixelType.Of<Double3>(), PixelType.Of<Double4>(BitConverter.GetBytes(1d))),
    ];

    private static readonly MemoryKind[] Places = [MemoryKind.Array, MemoryKind.Pointer, MemoryKind.Pinned, MemoryKind.Buffer, MemoryKind.Texture];

    public static IEnumerable<object[]> Pairs => from source in Places from destination in Places select new object[] { source, destination };

    public static IEnumerable<object[]> Kinds => Reference.Kinds;

    public static IEnumerable<object[]> EachPlace => Places.Select(place => new object[] { place });

    [Theory]
    [MemberData(nameof(Pairs))]
    public async Task ACopyMatchesPlainLoopsAndLeavesThePaddingAlone(MemoryKind from, MemoryKind to)
    {
        CudaStream stream = Gpu.CreateStream();
        for (int seed = 0; seed < TestHost.Count(24, 400); seed++)
        {
            var random = new Random((seed * 100) + ((int)from * 10) + (int)to);

            // No texture has doubles, which come last, or three channels.
            (PixelType narrow, PixelType wide) = Families[random.Next(Families.Length - (from == MemoryKind.Texture || to == MemoryKind.Texture ? 1 : 0))];
            PixelType Pixel(MemoryKind place) => place == MemoryKind.Texture || random.Next(2) == 0 ? wide : narrow;
            var size = new Dim3(random.Next(1, 40), random.Next(1, 9), random.Next(2) == 0 ? 1 : random.Next(1, 5));
            Dim3 Margin() => random.Next(2) == 0 ? new Dim3(0, 0, 0) : new Dim3(random.Next(4), random.Next(4), random.Next(2));
            (Dim3 fromCorner, Dim3 toCorner) = (Margin(), Margin());
            using var source = new Picture(Gpu, from, Pixel(from), Sum(size, fromCorner, Margin()), random);
            using var destination = new Picture(Gpu, to, Pixel(to), Sum(size, toCorner, Margin()), random);

            bool isRecordable = from >= MemoryKind.Pinned && to >= MemoryKind.Pinned && (from, to) != (MemoryKind.Pinned, MemoryKind.Pinned);
            await Copy(Box(source, fromCorner, size), Box(destination, toCorner, size), random.Next(2) == 0 ? stream : null, random, isRecordable);
            destination.Expect(toCorner, source, fromCorner, size);
            string context = $"seed {seed}, {size} at {fromCorner} in {source.Description}, to {toCorner}";
            destination.Check(context);
            source.Check(context);
        }
    }

    [Theory]
    [MemberData(nameof(EachPlace))]
    public void AnOverlappingCopyReadsBeforeItWrites(MemoryKind place)
    {
        for (int seed = 0; seed < TestHost.Count(12, 200); seed++)
        {
            var random = new Random(seed);
            using var picture = new Picture(Gpu, place, Families[seed % 7].Wide, (24, 9, 3), random);
            var size = new Dim3(random.Next(8, 20), random.Next(3, 7), random.Next(1, 3));
            Dim3 Corner() => (random.Next(25 - size.X), random.Next(10 - size.Y), random.Next(4 - size.Z));
            (Dim3 from, Dim3 to) = (Corner(), Corner());
            Gpu.Copy(Box(picture, from, size), Box(picture, to, size));
            picture.Expect(to, picture, from, size);
            picture.Check($"seed {seed}");
        }
    }

    [Theory]
    [MemberData(nameof(Kinds))]
    public void ABoxGoesFromAnyLevelOfOneKindOfTextureToAnyOfEachKind(TextureKind kind)
    {
        var random = new Random((int)kind);
        (TextureShape Shape, int[] Model, Texture<int> Texture) Make(TextureKind each, int first)
        {
            TextureShape shape = random.Next(2) == 0 ? Reference.ShapeOf(each) : Reference.ShapeOf(each).WithMipmaps();
            int[] model = Work.Ramp((int)shape.Length, first);
            return (shape, model, Gpu.CreateTexture(model, shape, new TextureOptions { NormalizedCoordinates = true }));
        }

        for (int round = 0; round < TestHost.Count(16, 320); round++)
        {
            var source = Make(kind, 0);
            var target = round % 8 == 7 ? source : Make((TextureKind)(round % 8), 1_000_000);
            (TextureRegion from, TextureRegion to) = (Regions.Random(source.Shape, random), Regions.Random(target.Shape, random));
            TextureRegion Common(TextureRegion it) =>
                new(it.X, it.Y, it.Z, Math.Min(from.Width, to.Width), Math.Min(from.Height, to.Height), Math.Min(from.Depth, to.Depth), it.Level);

            Regions.Write(target.Model, target.Shape, Common(to), source.Texture.Slice(Common(from)).ToArray());
            Gpu.Copy(source.Texture.Slice(Common(from)), target.Texture.Slice(Common(to)));
            Assert.Equal(target.Model, target.Texture.ToArray());
        }
    }

    // These go through several staging slots. The rows are long enough to bypass the cache, or longer than a slot's unit.
    [Theory]
    [InlineData(MemoryKind.Buffer, 1201, 131, 2)]
    [InlineData(MemoryKind.Texture, 1201, 131, 2)]
    [InlineData(MemoryKind.Buffer, 50_001, 5, 1)]
    [InlineData(MemoryKind.Texture, 50_001, 5, 1)]
    public async Task ALargeCopyArrivesWholeAlsoBehindOtherWork(MemoryKind place, int width, int height, int depth)
    {
        var work = new Work(Gpu);
        var random = new Random(width + (int)place);
        (Dim3 size, Dim3 zero) = ((width * TestHost.Count(1, 2), height * TestHost.Count(1, 20), depth), (0, 0, 0));
        (PixelType narrow, PixelType wide) = Families[0];
        foreach (PixelType pixel in new[] { narrow, wide })
        {
            using var source = new Picture(Gpu, MemoryKind.Pointer, pixel, size, random);
            using var middle = new Picture(Gpu, place, place == MemoryKind.Buffer && pixel == wide ? narrow : wide, size, random);
            using var destination = new Picture(Gpu, MemoryKind.Pointer, pixel, size, random);
            middle.Expect(zero, source, zero, size);
            destination.Expect(zero, middle, zero, size);

            work.Sleep(20);
            await Gpu.CopyAsync(source.View, middle.View);
            await Gpu.CopyAsync(middle.View, destination.View);
            middle.Check("up");
            destination.Check("down");
        }
    }

    [Fact]
    public void MoreRowsThanOneLaunchTakesAreTurnedOver()
    {
        const int Height = 70_000;
        int[] rows = Work.Ramp(Height);
        DeviceBuffer<int> turned = Gpu.Allocate<int>(Height);
        Gpu.Copy(StridedLayout.Of2D<int>(1, Height, -4).Over(Gpu.Upload(rows)), StridedLayout.Of2D<int>(1, Height).Over(turned));
        Assert.Equal(Enumerable.Reverse(rows), turned.ToArray());
    }

    [Fact]
    [GpuOnly("takes 4 GiB")]
    public void APitchMayBeLongerThanTheDriverTakes()
    {
        const long Pitch = (1L << 31) + 5;
        DeviceBuffer<byte> buffer = Gpu.AllocateUninitialized<byte>((2 * Pitch) + 2);
        Gpu.Copy(StridedLayout.Of2D<byte>(2, 3).Over(new byte[] { 1, 2, 3, 4, 5, 6 }), StridedLayout.Of2D<byte>(2, 3, Pitch).Over(buffer));
        Assert.Equal<byte>([3, 4], buffer.Slice(Pitch, 2).ToArray());

        DeviceBuffer<byte> turned = Gpu.Allocate<byte>(6);
        Gpu.Copy(StridedLayout.Of2D<byte>(2, 3, -Pitch).Over(buffer), StridedLayout.Of2D<byte>(2, 3).Over(turned));
        Assert.Equal<byte>([5, 6, 3, 4, 1, 2], turned.ToArray());
    }

    private static Dim3 Sum(Dim3 a, Dim3 b, Dim3 c) => (a.X + b.X + c.X, a.Y + b.Y + c.Y, a.Z + b.Z + c.Z);

    private static StridedView Box(Picture picture, Dim3 corner, Dim3 size) => picture.View.Slice(corner.X, corner.Y, corner.Z, size.X, size.Y, size.Z);

    // Copies at once, awaited, or by replaying a graph.
    private async Task Copy(StridedView source, StridedView destination, CudaStream? stream, Random random, bool isRecordable)
    {
        switch (random.Next(isRecordable ? 3 : 2))
        {
            case 0:
                Gpu.Copy(source, destination, stream);
                break;
            case 1:
                await Gpu.CopyAsync(source, destination, stream);
                break;
            default:
                using (CudaGraph graph = Gpu.Record(recording => Gpu.Copy(source, destination, recording)))
                {
                    graph.Launch(stream);
                }

                break;
        }
    }
}
