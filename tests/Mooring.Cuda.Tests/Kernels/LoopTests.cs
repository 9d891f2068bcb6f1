namespace Mooring.Cuda.Tests;

/// <summary>
/// A call that a thread keeps making skips its checks. Whatever changes in between must still count. Each test has a
/// process to itself, because any other test's Dispose would make the calls start afresh.
/// </summary>
public sealed class LoopTests : InstanceTest
{
    // More than the launches after a wait that record a fence.
    private const int Rounds = 24;

    private const string Source = """
        __constant__ int offset;
        __constant__ int pair[2];
        __constant__ const int* table;
        texture<int, 2> image;
        struct Wide { int values[16]; };
        struct Large { int values[20]; };

        __global__ void tally(int* sum, const int* input, int amount) { *sum += *input + amount + offset; }
        __global__ void look(int* sum) { *sum += tex2D(image, 0, 0) + pair[0] + 100 * pair[1]; }
        __global__ void follow(int* sum) { *sum += table ? *table : -1000; }
        __global__ void mixed(double* sum, char a, double b, float2 c, size_t d, Wide e, const int* none) {
            *sum += a + b + c.x * c.y + d + e.values[15] + (none ? 1e9 : 0);
        }
        __global__ void large(int* sum, Large e) { *sum += e.values[19]; }
        """;

    private static readonly LaunchShape One = new(1, 1);
    private readonly CudaModule module;
    private readonly Kernel tally;
    private readonly DeviceBuffer<int> sum, input;

    public LoopTests()
    {
        (module, sum, input) = (Gpu.Compile(Source), Gpu.Allocate<int>(1), Gpu.Upload([1]));
        tally = module.GetKernel("tally");
    }

    [Fact]
    [Isolated]
    public unsafe void EachRoundPassesItsOwnValuesAndABadOneIsRefused()
    {
        (Kernel mixed, Kernel large, DeviceBuffer<double> total) = (module.GetKernel("mixed"), module.GetKernel("large"), Gpu.Allocate<double>(1));
        void Mix(int a, int i)
        {
            Wide wide = default;
            wide.Values[15] = 1000 * i;
            mixed.Launch(One, total, a, KernelArg.Uses(input), 0.5f * i, KernelArg.Of(new Float2(i, 4)), 7 * i, KernelArg.Of(wide), KernelArg.Null);
        }

        Loop(i =>
        {
            Large value = default;
            value.Values[19] = i;
            Mix(-i, i);
            large.Launch(One, sum, KernelArg.Of(value));
        });
        Refusal.Says(() => Mix(300, 0), "Argument 2", "300");
        Refusal.Says(() => Mix(0, -1), "Argument 5", "-7");
        Assert.Equal([1010.5 * Total(i => i)], total.ToArray());
        Assert.Equal([Total(i => i)], sum.ToArray());
    }

    [Fact]
    [Isolated]
    public void EachRoundSeesItsOwnConstantsAndBindings()
    {
        Kernel look = module.GetKernel("look");
        Texture<int>[] images = [.. Enumerable.Range(1, 3).Select(value => Gpu.CreateTexture([10_000 * value], TextureShape.Of2D(1, 1)))];
        Loop(i =>
        {
            module.SetConstant("pair", 0, [i / 4]);
            module.SetConstant("pair", 1, [i / 6]);
            module.BindTexture("image", images[i / 2 % 3]);
            look.Launch(One, sum);
        });
        Assert.Equal([Total(i => (i / 4) + (100 * (i / 6)) + (10_000 * (1 + (i / 2 % 3))))], sum.ToArray());
    }

    [Fact]
    [Isolated]
    public void AValueOrBindingComesBackAfterAnotherCallHasChangedIt()
    {
        (Kernel follow, DeviceBuffer<int> other) = (module.GetKernel("follow"), Gpu.Upload([50]));
        Loop(i =>
        {
            module.SetConstant("offset", 5);
            module.BindBuffer("table", input);
            tally.Launch(One, sum, input, 0);
            follow.Launch(One, sum);
            if (i % 4 == 3)
            {
                Task.Factory.StartNew(() => module.SetConstant("offset", 900), TaskCreationOptions.LongRunning).Wait();
                module.BindBuffer("table", other);
                follow.Launch(One, sum);
            }
        });
        Assert.Equal([Total(i => i % 4 == 3 ? 57 : 7)], sum.ToArray());
    }

    [Theory]
    [InlineData("buffer")]
    [InlineData("stream")]
    [InlineData("module")]
    [InlineData("instance")]
    [Isolated]
    public void ALoopEndsWithWhatItUses(string what)
    {
        CudaInstance gpu = CudaInstance.Open();
        (CudaModule own, CudaStream stream, DeviceBuffer<int> values) = (gpu.Compile(Source), gpu.CreateStream(), gpu.Allocate<int>(1));
        Kernel kernel = own.GetKernel("tally");
        Action[] calls = [() => kernel.Launch(stream, One, values, values, 1), () => own.BindBuffer("table", values, stream), () => own.SetConstant("offset", 0, stream)];
        Loop(_ => Array.ForEach(calls, call => call()));

        (what switch { "buffer" => values.Dispose, "stream" => stream.Dispose, "module" => own.Unload, _ => (Action)gpu.Dispose })();
        Assert.All(calls.Take(what == "buffer" ? 2 : 3), call => Assert.Throws<ObjectDisposedException>(call));
        gpu.Dispose();
    }

    [Fact]
    [Isolated]
    public void ALoopFollowsACopyOnAnotherStream()
    {
        (var work, CudaStream other, DeviceBuffer<int> newer) = (new Work(Gpu), Gpu.CreateStream(), Gpu.Upload([1000]));
        Loop(_ => tally.Launch(One, sum, input, 0));
        work.Sleep(50, other);
        input.CopyFrom(newer, other);
        Loop(_ => tally.Launch(One, sum, input, 0));
        Assert.Equal([Rounds * 1001], sum.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls a copy inside the driver")]
    [InProcess("a worker's copies do not stall their caller")]
    public void ALoopFollowsACopyThatWasBeingEnqueuedWhenItBegan()
    {
        (CudaStream other, DeviceBuffer<int> newer) = (Gpu.CreateStream(), Gpu.Upload([1000]));
        Gpu.Synchronize();
        using var emulator = new Emulator();
        emulator.Stall("cuMemcpyDtoD", 700, nth: 1);
        emulator.Stall("work:copy", 200);
        var copier = new Thread(() => input.CopyFrom(newer, other));
        copier.Start();
        emulator.UntilWaiting();
        Loop(_ => tally.Launch(One, sum, input, 0));
        copier.Join();

        // The earlier launches ran beside the copy, so only the last one's share is known.
        tally.Launch(One, sum, input, 0);
        Assert.True(sum.ToArray()[0] >= 1000, "the launch read the buffer before the copy");
    }

    [Fact]
    [Isolated]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ALoopFollowsForeignWorkOnALentBuffer()
    {
        using var foreign = new Foreign();
        using CudaStream stream = Gpu.BorrowStream(foreign.Stream);
        Loop(_ => tally.Launch(One, sum, input, 0));
        using CudaLease lease = input.Lend(stream);
        foreign.IncrementLate(lease.Pointer, 1, foreign.Stream);
        Loop(_ => tally.Launch(One, sum, input, 0));
        Assert.Equal([Rounds * 3], sum.ToArray());
    }

    [Fact]
    [Isolated]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ALoopLeavesAnotherCurrentContextAsItIs()
    {
        using IDisposable own = Neighbour.UseOwnContext();
        long current = Neighbour.CurrentContext;
        Kernel look = module.GetKernel("look");
        module.BindTexture("image", Gpu.CreateTexture([0], TextureShape.Of2D(1, 1)));
        Loop(i =>
        {
            module.SetConstant("offset", i);
            tally.Launch(One, sum, input, 0);
            module.SetConstant("pair", [i, i]);
            look.Launch(One, sum);
        });
        Assert.Equal(current, Neighbour.CurrentContext);
        Assert.Equal([Total(i => 1 + (102 * i))], sum.ToArray());
    }

    [Fact]
    [Isolated]
    public void ATimerThatStartsInALoopCountsEachLaterLaunch()
    {
        Loop(_ => tally.Launch(One, sum, input, 0));
        using LaunchTimer timer = Gpu.TimeLaunches();
        Loop(_ => tally.Launch(One, sum, input, 0));
        Assert.Equal(Rounds, (int)Assert.Single(timer.Report().Rows).Count);
    }

    [Fact]
    [Isolated]
    public void LibraryCallsTakeEachRoundsFactorsAndEndWithTheirBuffers()
    {
        (DeviceBuffer<float> x, DeviceBuffer<float> y) = (Gpu.Upload([1f, 2f, 3f, 4f]), Gpu.Allocate<float>(4));
        DeviceBuffer<ComplexF> signal = Gpu.Upload([new ComplexF(1, 0), new ComplexF(0, 0)]);
        void Axpy(int i) => Gpu.Blas.Axpy(i, x.AsVector(), y.AsVector());
        void Transform(int i) => Gpu.Fft.Forward(signal, signal, FftShape.Of1D(2));
        Loop(Axpy);
        Refusal.Says(() => Gpu.Blas.Axpy(new System.Numerics.Complex(1, 1), x.AsVector(), y.AsVector()), "imaginary");
        Assert.Equal([.. Enumerable.Range(1, 4).Select(term => (float)(term * Total(i => i)))], y.ToArray());

        // Two transforms of two points double them.
        Loop(Transform);
        Assert.Equal([new ComplexF(1 << (Rounds / 2), 0), new ComplexF(0, 0)], signal.ToArray());

        Loop(Axpy);
        x.Dispose();
        Assert.Throws<ObjectDisposedException>(() => Axpy(1));
        Loop(Transform);
        signal.Dispose();
        Assert.Throws<ObjectDisposedException>(() => Transform(0));
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("resets the device")]
    [InProcess(InProcessAttribute.Neighbours)]
    public void ALoopNoticesALostContextAtOnce()
    {
        using var emulator = new Emulator();
        Loop(_ => tally.Launch(One, sum, input, 0));
        emulator.Reset();
        Assert.Throws<CudaDeviceLostException>(() => tally.Launch(One, sum, input, 0));
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("imitates a driver that needs a current context")]
    [InProcess("a worker has its context current")]
    public void ADriverThatNeedsACurrentContextGetsOne()
    {
        const int InvalidContext = 201;
        using var emulator = new Emulator();
        long Pushes()
        {
            long before = emulator.Calls("cuCtxPushCurrent");
            Loop(_ => tally.Launch(One, sum, input, 0));
            return emulator.Calls("cuCtxPushCurrent") - before;
        }

        Pushes();
        Assert.InRange(Pushes(), 0, Rounds / 2);
        emulator.Fail("cuLaunchKernel", nth: 1, InvalidContext);
        Assert.InRange(Pushes(), Rounds, long.MaxValue);
        Assert.Equal([3 * Rounds], sum.ToArray());
    }

    private static void Loop(Action<int> round) => Array.ForEach(Work.Ramp(Rounds), round);

    private static int Total(Func<int, int> term) => Work.Ramp(Rounds).Sum(term);

    private unsafe struct Wide
    {
        public fixed int Values[16];
    }

    private unsafe struct Large
    {
        public fixed int Values[20];
    }
}
