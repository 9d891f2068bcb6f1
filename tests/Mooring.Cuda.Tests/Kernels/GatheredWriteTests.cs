namespace Mooring.Cuda.Tests;

/// <summary>Constants and bindings reach the device with the module's next use, and only if they have changed.</summary>
public sealed class GatheredWriteTests : InstanceTest
{
    private const int TableLength = 300, Seen = TableLength + 6;

    private const string Source = """
        __constant__ unsigned char tiny = 9;
        __constant__ long long wide;
        __constant__ int untouched = 77;
        __constant__ short pair[2];
        __constant__ int table[300];
        texture<int, 2> image;

        __global__ void look(int* seen) {
            for (int i = 0; i < 300; i++) *seen++ = table[i];
            seen[0] = tiny, seen[1] = wide, seen[2] = untouched, seen[3] = pair[0], seen[4] = pair[1], seen[5] = tex2D(image, 0, 0);
        }

        __global__ void dawdle(unsigned nanoseconds) { __nanosleep(nanoseconds); }
        """;

    private static readonly LaunchShape One = new(1, 1);
    private readonly Texture<int>[] textures;
    private CudaModule module;

    public GatheredWriteTests()
    {
        (module, textures) = (Gpu.Compile(Source), [.. Enumerable.Range(0, 3).Select(value => Gpu.CreateTexture([value], TextureShape.Of2D(1, 1)))]);
        module.BindTexture("image", textures[0]);
    }

    [Fact]
    public void EachLaunchAndReplaySeesTheValuesThatItWasEnqueuedWith()
    {
        var random = new Random(1);
        CudaStream?[] streams = [null, Gpu.CreateStream(), Gpu.CreateStream()];
        int[] model = [.. new int[TableLength], 9, 0, 77, 0, 0, 0];
        var looks = new List<(DeviceBuffer<int> Output, int[] Expected)>();
        for (int step = 0; step < TestHost.Count(1500, 100_000); step++)
        {
            (CudaStream? stream, int value) = (streams[random.Next(streams.Length)], random.Next(3));
            switch (random.Next(20))
            {
                case < 2:
                    module.SetConstant("tiny", model[TableLength] = value, stream);
                    break;
                case < 4:
                    module.SetConstant("wide", model[TableLength + 1] = -value, stream);
                    break;
                case < 6:
                    module.SetConstant("pair", step % 2, [(short)(model[TableLength + 3 + (step % 2)] = value)], stream);
                    break;
                case < 8:
                    module.BindTexture("image", textures[model[TableLength + 5] = value], stream);
                    break;
                case < 14:
                    // A few elements, a great many, or more scattered ones than are kept.
                    for (int run = random.Next(20) == 0 ? 40 : 1; run > 0; run--)
                    {
                        int length = run == 1 && random.Next(6) == 0 ? random.Next(120, TableLength) : 1, start = random.Next(TableLength - length + 1);
                        int[] values = [.. Enumerable.Range(0, length).Select(_ => random.Next(2))];
                        values.CopyTo(model, start);
                        module.SetConstant("table", start, values, stream);
                    }

                    break;
                case 14:
                    Assert.Equal(model.Take(TableLength), module.GetConstantArray<int>("table", stream));
                    break;
                case 15 when step % 8 == 0:
                    CudaModule old = module;
                    module = old.Clone();
                    old.Unload();
                    break;
                default:
                    // A sleeper keeps the load busy, so that the next change goes to another. A recording ends that.
                    looks.Add((Look(stream, isRecorded: step % 64 == 0), [.. model]));
                    module.GetKernel("dawdle").Launch(stream, One, value * 200_000);
                    break;
            }
        }

        Assert.All(looks, look => Assert.Equal(look.Expected, look.Output.ToArray()));
    }

    [Fact]
    public void ValuesThatALongLoopSendsAreOrderedWithAnotherStreamsLaunches()
    {
        module = Gpu.Compile("""
            __constant__ int value;
            __global__ void note(int* seen, int at, unsigned nanoseconds) { __nanosleep(nanoseconds); seen[at] = *(volatile int*)&value; }
            """);
        const int Rounds = 200;
        Kernel note = module.GetKernel("note");
        using CudaStream other = Gpu.CreateStream();
        using DeviceBuffer<int> seen = Gpu.Allocate<int>(Rounds), seenElsewhere = Gpu.Allocate<int>(Rounds);
        for (int round = 0; round < Rounds; round++)
        {
            module.SetConstant("value", round);
            note.Launch(One, seen, round, 50_000);
            if (round % 20 == 19)
            {
                note.Launch(other, One, seenElsewhere, round, 900_000);
                note.Launch(One, seen, round, 0);
                if (round % 40 == 39)
                {
                    other.Synchronize();
                }
            }
        }

        Assert.Equal(Enumerable.Range(0, Rounds), seen.ToArray());
        Assert.Equal(Enumerable.Range(0, Rounds).Select(round => round % 20 == 19 ? round : 0), seenElsewhere.ToArray());
    }

    [Fact]
    public void AnotherModuleSeesANewValueThroughTheConstantsAddress()
    {
        module = Gpu.Compile("__constant__ int value; __global__ void point(size_t* address) { *address = (size_t)&value; }");
        Kernel read = Gpu.Compile("__global__ void read(size_t* address, int* seen) { *seen = *(int*)*address; }").GetKernel("read");
        using DeviceBuffer<ulong> address = Gpu.Allocate<ulong>(1);
        using DeviceBuffer<int> seen = Gpu.Allocate<int>(1);
        module.GetKernel("point").Launch(One, address);
        module.SetConstant("value", 2);
        read.Launch(One, address, seen);
        Assert.Equal([2], seen.ToArray());
    }

    [Fact]
    public void AVariableThatKernelsWriteIsSetEvenToTheSameValue()
    {
        module = Gpu.Compile("__device__ int counter; __global__ void count() { counter++; }");
        for (int round = 0; round < 2; round++)
        {
            module.SetConstant("counter", 5);
            module.GetKernel("count").Launch(One);
            Assert.Equal(6, module.GetConstant<int>("counter"));
        }
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("counts the driver's calls")]
    public void OnlyWhatHasChangedIsSentAndOnlyOnce()
    {
        using var emulator = new Emulator();
        using DeviceBuffer<int> seen = Gpu.Allocate<int>(Seen);
        long WritesOf(params int[] values)
        {
            long Writes() => emulator.Calls("cuMemcpyHtoD") + emulator.Calls("cuMemset");
            Gpu.Synchronize();
            long before = Writes();
            for (int at = 0; at < values.Length; at++)
            {
                module.SetConstant("table", at, [-1]);
                module.SetConstant("table", at, [values[at]]);
            }

            module.SetConstant("wide", 4);
            module.BindTexture("image", textures[0]);
            module.GetKernel("look").Launch(One, seen);
            Assert.Equal(values, seen.Slice(0, values.Length).ToArray());
            return Writes() - before;
        }

        Assert.Equal([3, 1, 0], new[] { WritesOf(1, 2, 3, 4, 5, 6, 7, 8), WritesOf(8, 7, 6, 5), WritesOf() });
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("fails the driver's calls")]
    [InProcess("a worker ends when a call that only enqueues fails")]
    public void AValueThatCouldNotBeSentGoesWithTheNextLaunch()
    {
        using var emulator = new Emulator();
        using DeviceBuffer<int> seen = Gpu.Allocate<int>(Seen);
        module.SetConstant("table", [1, 2, 3]);
        emulator.Fail("cuMemcpyHtoD", 1);
        Assert.Throws<CudaException>(() => module.GetKernel("look").Launch(One, seen));
        module.GetKernel("look").Launch(One, seen);
        Assert.Equal([1, 2, 3], seen.Slice(0, 3).ToArray());
    }

#if NET
    [Fact]
    public void SettingAndBindingByNameAllocateNothing()
    {
        long Allocated()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            module.SetConstant("wide", before);
            module.BindTexture("image", textures[1]);
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }

        Allocated();
        Assert.Equal(0, Allocated());
    }
#endif

    private DeviceBuffer<int> Look(CudaStream? stream, bool isRecorded)
    {
        DeviceBuffer<int> seen = Gpu.Allocate<int>(Seen, stream);
        Kernel look = module.GetKernel("look");
        if (isRecorded)
        {
            using CudaGraph graph = Gpu.Record(recording => look.Launch(recording, One, seen));
            graph.Launch(stream);
        }
        else
        {
            look.Launch(stream, One, seen);
        }

        return seen;
    }
}
