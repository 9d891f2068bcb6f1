namespace Mooring.Cuda.Tests;

public sealed class TextureLifetimeTests : InstanceTest
{
    private const string Source = """
        texture<int, 2> bound;
        __global__ void read(int* output) { *output = tex2D(bound, 0.0f, 0.0f); }
        __global__ void read_argument(int* output, cudaTextureObject_t argument) { *output = tex2D<int>(argument, 0.0f, 0.0f); }
        """;

    private static readonly TextureShape Single = TextureShape.Of2D(1, 1);
    private static readonly LaunchShape Once = new(1, 1);

    [Fact]
    public void QueuedLaunchesSeeTheirOwnTextureThroughRebindsUpdatesAndDisposal()
    {
        const int Rounds = 6;
        CudaModule module = Gpu.Compile(Source);
        CudaStream slow = Gpu.CreateStream();
        DeviceBuffer<int> output = Gpu.Allocate<int>(2 * Rounds);
        var work = new Work(Gpu);
        work.Sleep(50, slow);
        for (int round = 0; round < Rounds; round++)
        {
            using Texture<int> texture = Gpu.CreateTexture([2 * round], Single);
            module.BindTexture("bound", texture);
            module.GetKernel("read").Launch(slow, Once, output.Slice(2 * round));
            texture.CopyFrom([(2 * round) + 1]);
            module.GetKernel("read_argument").Launch(slow, Once, output.Slice((2 * round) + 1), texture);
        }

        // Only the module holds the last texture, and this launch is still queued when the module goes.
        DeviceBuffer<int> last = Gpu.Allocate<int>(1);
        work.Sleep(100, slow);
        module.GetKernel("read").Launch(slow, Once, last);
        module.Unload();
        Gpu.Device.Trim();
        Assert.Equal([(2 * Rounds) - 1], last.ToArray());
        Assert.Equal(Work.Ramp(2 * Rounds), output.ToArray());
    }

    [Fact]
    public void AGraphReplaysACopyIntoATextureThatItKeepsAlive()
    {
        Kernel read = Gpu.Compile(Source).GetKernel("read_argument");
        DeviceBuffer<int> input = Gpu.Allocate<int>(1), output = Gpu.Allocate<int>(1);
        Texture<int> texture = Gpu.CreateTexture<int>(Single);
        CudaGraph graph = Gpu.Record(stream =>
        {
            texture.CopyFrom(input, stream);
            read.Launch(stream, Once, output, texture);
        });
        texture.Dispose();
        foreach (int value in new[] { 5, 6 })
        {
            input.CopyFrom([value]);
            graph.Launch();
            Assert.Equal([value], output.ToArray());
        }
    }

    [Fact]
    public void AKeptTextureComesBackInAnotherInstanceWithItsShape()
    {
        string name = Guid.NewGuid().ToString();
        TextureShape shape = TextureShape.OfLayeredCubemap(4, 2).WithMipmaps();
        using (CudaInstance first = CudaInstance.Open())
        {
            first.GetOrKeep(name, "1", () => first.CreateTexture(Work.Ramp((int)shape.Length), shape));
        }

        Texture<int> kept = Gpu.GetOrKeep(name, "1", Texture<int> () => throw new InvalidOperationException("The factory ran again."));
        Assert.Throws<ArgumentException>(() => Gpu.GetOrKeep(name, "1", () => Gpu.Allocate<int>(1)));
        Assert.True(Gpu.Device.Forget(name));
        Assert.Equal(shape, kept.Shape);
        Assert.Equal(Work.Ramp((int)shape.Length), kept.ToArray());
    }

    [Fact]
    public void TexturesCountAgainstTheMemoryLimit()
    {
        using CudaInstance limited = CudaInstance.Open(new InstanceOptions { MemoryLimit = 100 });
        Texture<int> first = limited.CreateTexture<int>(TextureShape.Of2D(4, 4));
        Assert.Throws<CudaOutOfMemoryException>(() => limited.CreateTexture<int>(TextureShape.Of2D(4, 4)));
        first.Dispose();
        Assert.Equal(new int[16], limited.CreateTexture<int>(TextureShape.Of2D(4, 4)).ToArray());
    }

    [Fact]
    [Isolated]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ARestorableTextureComesBackWithItsUpdatesAndItsBinding() => UpdateAndLose(TextureShape.Of3D(7, 5, 9));

    [Fact]
    [Isolated]
    [InProcess(InProcessAttribute.Neighbours)]
    [EmulatorOnly("destroys a context that holds a mipmapped array, which can crash driver 580")]
    public void ARestorableTextureComesBackWithEveryLevel() => UpdateAndLose(TextureShape.Of3D(7, 5, 9).WithMipmaps());

    private void UpdateAndLose(TextureShape shape)
    {
        var options = new TextureOptions { Restorable = true, NormalizedCoordinates = true };
        int[] model = new int[shape.Length];
        Texture<int> volume = Gpu.CreateTexture<int>(shape, options), ordinary = Gpu.CreateTexture([1], Single);
        CudaModule module = Gpu.Compile(Source);
        using (Texture<int> bound = Gpu.CreateTexture([42], Single, options))
        {
            module.BindTexture("bound", bound);
        }

        var random = new Random(1);
        for (int round = 0; round < 2; round++)
        {
            for (int update = 1; update <= 8; update++)
            {
                TextureRegion region = Regions.Random(shape, random);
                int[] values = Work.Ramp((int)region.Length, random.Next(1 << 20));
                volume.Slice(region).CopyFrom(values);
                Regions.Write(model, shape, region, values);
            }

            Gpu.Synchronize();
            Neighbour.DestroyPrimaryContext();
            DeviceBuffer<int> output = Gpu.Allocate<int>(1);
            module.GetKernel("read").Launch(Once, output);
            Assert.Equal([42], output.ToArray());
            Assert.Equal(model, volume.ToArray());
            Assert.Throws<CudaDeviceLostException>(() => ordinary.ToArray());
            Assert.Throws<CudaDeviceLostException>(() => module.BindTexture("bound", ordinary));
        }
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("fails driver calls")]
    public void AFailureAtAnyStepOfCreationLeaksNothing()
    {
        using var emulator = new Emulator();
        void Create() => Gpu.CreateTexture<int>(TextureShape.Of2D(4, 4).WithMipmaps(), new() { AllowSurface = true, NormalizedCoordinates = true }).Dispose();
        foreach ((string call, int nth) in new[] { ("cuMipmappedArrayCreate", 1), ("cuMipmappedArrayGetLevel", 2), ("cuSurfObjectCreate", 3), ("cuTexObjectCreate", 1), ("cuMemcpy3D", 2) })
        {
            emulator.Fail(call, nth);
            Assert.Contains(call, Assert.ThrowsAny<CudaException>(Create + (Action)Gpu.Synchronize).Message);
            emulator.Clear();
        }

        Create();
        Gpu.Device.Trim();
        Assert.Empty(emulator.Ledger().Keys.Intersect(["memory", "mipmapped array", "mipmap level", "surface object", "texture object"]));
        Assert.Empty(emulator.TakeMisuses());
    }
}
