namespace Mooring.Cuda.Tests;

public sealed class StridedCopyTests : InstanceTest
{
    private static readonly StridedLayout Upright = StridedLayout.Of2D<int>(2, 2);
    private static readonly StridedLayout BottomUp = StridedLayout.Of2D<int>(2, 2, -8);

    [Fact]
    public void ABottomUpBitmapOfThreeChannelsReachesARestorableTexture()
    {
        using var emulator = new Emulator();
        byte[] bitmap = [7, 8, 9, 99, 1, 2, 3];
        Texture<UChar4> texture = Gpu.CreateTexture<UChar4>(TextureShape.Of2D(2, 2), new TextureOptions { Restorable = true });
        Gpu.Copy(StridedLayout.Of2D<UChar3>(1, 2, -4).Over(bitmap), texture.Slice(new TextureRegion(1, 0, 1, 2)));
        if (Gpu.Device.IsEmulator && !TestHost.InWorkers)
        {
            emulator.Reset();
        }

        Assert.Equal([default, new(1, 2, 3, 255), default, new(7, 8, 9, 255)], texture.ToArray());
    }

    [Fact]
    public void AWholeTextureStandsForItsFirstLevel()
    {
        TextureShape shape = TextureShape.Of2D(2, 2).WithMipmaps();
        Texture<int> texture = Gpu.CreateTexture([1, 2, 3, 4, 5], shape, new TextureOptions { NormalizedCoordinates = true });
        Gpu.Copy(texture.Slice(shape.Level(1)), ((StridedView)texture).Slice(0, 1, 1, 1));
        int[,] first = new int[2, 2];
        Gpu.Copy(texture, Upright.Over(first));
        Assert.Equal([1, 2, 5, 4], first.Cast<int>());
    }

    [Fact]
    public async Task AnAsyncDownloadGivesThePixelsAsTheyWereAtTheCall()
    {
        const int Side = 1100;
        int[] values = Work.Ramp(Side * Side), turned = new int[values.Length];
        DeviceBuffer<int> buffer = Gpu.Upload(values);
        new Work(Gpu).Sleep(30);
        Task copy = Gpu.CopyAsync(StridedLayout.Of2D<int>(Side - 1, Side, Side * 4).Over(buffer), StridedLayout.Of2D<int>(Side - 1, Side, -Side * 4).Over(turned));
        buffer.Clear();
        buffer.Dispose();
        await copy;
        Assert.Equal(Array.ConvertAll(values, i => i % Side == Side - 1 ? 0 : ((Side - 1 - (i / Side)) * Side) + (i % Side)), turned);
    }

    [Fact]
    [EmulatorOnly("holds the device's copies")]
    public async Task ACancelledDownloadWritesNothing()
    {
        using var emulator = new Emulator();
        using var cancellation = new CancellationTokenSource();
        (DeviceBuffer<int> buffer, int[] host) = (Gpu.Upload([1, 2, 3, 4]), new int[4]);
        Gpu.Synchronize();
        emulator.HoldCopies();
        Task copy = Gpu.CopyAsync(Upright.Over(buffer), BottomUp.Over(host), cancellation.Token);
        cancellation.Cancel();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => copy);
        emulator.Resume();
        Gpu.Synchronize();
        Assert.Equal(new int[4], host);
    }

    [Fact]
    public void ACopyIsOrderedWithKernelsOnOtherStreams()
    {
        (var work, CudaStream slow, CudaStream other) = (new Work(Gpu), Gpu.CreateStream(), Gpu.CreateStream());
        (DeviceBuffer<int> source, DeviceBuffer<int> turned) = (Gpu.Upload([1, 2, 3, 4]), Gpu.Allocate<int>(4));
        Gpu.Copy(Upright.Over(source), BottomUp.Over(turned), other);
        work.Sleep(30, slow);
        work.Add(source, source, 10, slow);
        Gpu.Copy(Upright.Over(source), BottomUp.Over(turned), other);
        work.Add(turned, turned, 100);
        Assert.Equal([113, 114, 111, 112], turned.ToArray());
    }

    [Fact]
    public void AGraphKeepsItsKernelAndTemporaryMemoryThroughATrim()
    {
        (PinnedBuffer<int> pinned, Texture<int> texture) = (Gpu.AllocatePinned<int>(4), Gpu.CreateTexture<int>(TextureShape.Of2D(2, 2)));
        CudaGraph graph = Gpu.Record(stream => Gpu.Copy(BottomUp.Over(pinned), texture, stream));
        for (int round = 0; round < 2; round++)
        {
            Gpu.Device.Trim();
            pinned.CopyFrom(Work.Ramp(4, round));
            graph.Launch();
            Assert.Equal([round + 2, round + 3, round, round + 1], texture.ToArray());
        }
    }

    [Fact]
    public void AGraphsStepsShareTheirTemporaryMemory()
    {
        // The device has room for a few dozen copies of the image.
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.CreateEmulator(new EmulatorOptions { MemoryLimit = 8 << 20 }));
        const int Side = 256;
        (DeviceBuffer<int> small, DeviceBuffer<int> large) = (gpu.Upload([1, 2, 3, 4]), gpu.Upload(Work.Ramp(Side * Side)));
        StridedView image = StridedLayout.Of2D<int>(Side, Side).Over(large);
        gpu.Record(stream =>
        {
            for (int step = 0; step < 51; step++)
            {
                gpu.Copy(Upright.Over(small), BottomUp.Over(small), stream);
                gpu.Copy(image.Slice(1, 0, Side - 1, Side), image.Slice(0, 0, Side - 1, Side), stream);
            }
        }).Launch();
        Assert.Equal([3, 4, 1, 2], small.ToArray());
        Assert.Equal(Array.ConvertAll(Work.Ramp(Side * Side), i => i - (i % Side) + Math.Min((i % Side) + 51, Side - 1)), large.ToArray());
    }

    [Fact]
    [EmulatorOnly("resets the context")]
    [InProcess("a worker has no neighbours")]
    public void TheKernelsAreLoadedAgainAfterALostContext()
    {
        using var emulator = new Emulator();
        DeviceBuffer<int> lost = Gpu.Upload([1, 2, 3, 4]);
        Gpu.Copy(Upright.Over(lost), BottomUp.Over(lost));
        Gpu.Synchronize();
        emulator.Reset();

        DeviceBuffer<int> fresh = Gpu.Upload([5, 6, 7, 8]);
        Assert.Throws<CudaDeviceLostException>(() => Gpu.Copy(Upright.Over(lost), BottomUp.Over(fresh)));
        Gpu.Copy(Upright.Over(fresh), BottomUp.Over(fresh));
        Assert.Equal([7, 8, 5, 6], fresh.ToArray());
    }

    [Fact]
    public void ACheckingEmulatorFindsNothingInMooringsKernels()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.CreateEmulator());
        TextureShape shape = TextureShape.Of2D(1, 2).WithMipmaps();
        Texture<Float4> texture = gpu.CreateTexture<Float4>(shape, new TextureOptions { NormalizedCoordinates = true });
        gpu.Copy(StridedLayout.Of2D<Float3>(1, 2, -16).Over(gpu.Upload(new float[] { 1, 2, 3, 0, 5, 6, 7 })), texture);
        texture.GenerateMipmaps(gpu.CreateStream());
        Assert.Equal([new(5, 6, 7, 1), new(1, 2, 3, 1), new(3, 4, 5, 1)], texture.ToArray());
    }

    [Fact]
    public void ACheckingEmulatorLetsAFlipMoveUnwrittenBytes()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.CreateEmulator());
        (DeviceBuffer<int> half, DeviceBuffer<int> turned, DeviceBuffer<int> read) = (gpu.AllocateUninitialized<int>(4), gpu.AllocateUninitialized<int>(4), gpu.Allocate<int>(1));
        half.Slice(0, 2).Fill(7);
        gpu.Copy(BottomUp.Over(half), Upright.Over(turned));
        gpu.Compile("__global__ void last(int* output, const int* input) { *output = input[3] + 1; }").GetKernel("last").Launch(new LaunchShape(1, 1), read, turned);
        Assert.Equal([8], read.ToArray());
    }

    [Fact]
    public void APitchedAllocationSuitsKernelsAndTextures()
    {
        DeviceBuffer<int> image = Gpu.AllocatePitched<int>(3, 2, out StridedLayout layout);
        Assert.Equal((512L, 128L, 256L), (layout.RowPitchBytes, layout.RowPitchElements, image.Length));
        Gpu.Copy(StridedLayout.Of2D<int>(3, 2).Over(new[,] { { 1, 2, 3 }, { 4, 5, 6 } }), layout.Over(image));
        Assert.Equal([0, 4, 5, 6, 0], image.Slice(127, 5).ToArray());

        DeviceBuffer<int> read = Gpu.Allocate<int>(1);
        Gpu.Compile("__global__ void last(int* output, cudaTextureObject_t image) { *output = tex2D<int>(image, 2.5f, 1.5f); }")
            .GetKernel("last").Launch(new LaunchShape(1, 1), read, image.CreateTexture(3, 2, (int)layout.RowPitchElements));
        Assert.Equal([6], read.ToArray());

        DeviceBuffer<Float3> volume = Gpu.AllocatePitched<Float3>(129, 2, 3, out layout);
        Assert.Equal(StridedLayout.Of3D<Float3>(129, 2, 3, 160 * 12, 320 * 12), layout);
        Assert.Equal(160L * 6, volume.Length);
        Assert.Equal(0L, Gpu.AllocatePitched<byte>(0, 5, out _).Length);
    }

    [Fact]
    public void APitchedRowIsPaddedByLessThan512Bytes() =>
        Assert.Equal([128L, 16, 3], [Gpu.AllocatePitched<UChar3>(5, 1, out _).Length, Gpu.AllocatePitched<Double4>(1, 1, out _).Length, Gpu.AllocatePitched<Odd>(3, 1, out _).Length]);

    [Fact]
    public void ARectangularArrayTakesAnyLayoutThatFollowsItsRows()
    {
        float[,] wide = { { 1, 2, 3, 9 }, { 4, 5, 6, 9 } };
        Assert.Equal([4f, 5, 6, 1, 2, 3], Read<float>(StridedLayout.Of2D<float>(3, 2, -16).Over(wide)));
        Assert.Equal([1f, 4], Read<float>(StridedLayout.Of3D<float>(1, 1, 2, 16, 16).Over(wide)));
        Assert.Equal([2f, 3, 5, 6], Read<float>(StridedView.Of(wide).Slice(1, 0, 2, 2)));

        byte[,,] cube = { { { 1, 2, 3 }, { 4, 5, 6 } }, { { 7, 8, 9 }, { 10, 11, 12 } } };
        Assert.Equal([new(7, 8, 9, 255), new(1, 2, 3, 255)], Read<UChar4>(StridedLayout.Of2D<UChar3>(1, 2, -6).Over(cube)));
        Assert.Equal<byte>([7, 8, 1, 2], Read<byte>(StridedLayout.Of3D<byte>(2, 1, 2, 3, -6).Over(cube)));
        Assert.Equal<byte>([6, 12], Read<byte>(StridedView.Of(cube).Slice(2, 1, 0, 1, 1, 2)));
        Assert.Empty(Read<int>(StridedView.Of(new int[0, 3])));
    }

    [Fact]
    public void AnEmptyViewCopiesNothing()
    {
        DeviceBuffer<int> buffer = Gpu.Upload([1, 2, 3, 4]);
        Gpu.Copy(StridedLayout.Of2D<int>(0, 2).Over(Array.Empty<int>()), BottomUp.Over(buffer).Slice(2, 0, 0, 2));
        Gpu.Copy(BottomUp.Over(buffer).Slice(0, 2, 2, 0), StridedLayout.Of2D<int>(2, 0).Over(IntPtr.Zero));
        Assert.Equal([1, 2, 3, 4], buffer.ToArray());
    }

#if NET
    [Fact]
    public void MemoryGoesBothWaysAndReadOnlyMemoryOne()
    {
        int[] host = [0, 1, 2, 3, 4, 0, 0, 0, 0];
        ReadOnlyMemory<int> source = host.AsMemory(1, 4);
        Gpu.Copy(Upright.Over(source), BottomUp.Over(host.AsMemory(5)));
        Refusal.Says(() => Gpu.Copy(Upright.Over(new int[4]), Upright.Over(source)), "destination", "ReadOnlyMemory");
        Assert.Equal([0, 1, 2, 3, 4, 3, 4, 1, 2], host);
    }
#endif

    private T[] Read<T>(StridedView view)
        where T : unmanaged
    {
        var pixels = new T[view.Width * view.Height * view.Depth];
        Gpu.Copy(view, StridedLayout.Of3D<T>(view.Width, view.Height, view.Depth).Over(pixels));
        return pixels;
    }

    private unsafe struct Odd
    {
        public fixed byte Bytes[1001];
    }
}
