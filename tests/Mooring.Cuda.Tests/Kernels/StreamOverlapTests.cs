namespace Mooring.Cuda.Tests;

/// <summary>What must not wait for another stream's kernel. That kernel runs until the test lets it go, or for 5 seconds.</summary>
public sealed class StreamOverlapTests : InstanceTest
{
    private const string Source = """
        __constant__ int value;
        texture<int, 2> image;

        __global__ void look(int* seen) { *seen = value + tex2D(image, 0, 0); }

        __global__ void hold(volatile int* gate) {
            unsigned long long start, now;
            asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
            do {
                __nanosleep(200000);
                asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
            } while (!gate[0] && now - start < 5000000000ull);
            gate[1] = gate[0];
        }
        """;

    private static readonly LaunchShape One = new(1, 1);
    private readonly CudaStream first, second, third;
    private readonly DeviceBuffer<int> gate, early, late;
    private readonly Kernel open;

    public StreamOverlapTests()
    {
        (first, second, third) = (Gpu.CreateStream(), Gpu.CreateStream(), Gpu.CreateStream());
        (gate, early, late) = (Gpu.Allocate<int>(2), Gpu.Allocate<int>(1), Gpu.Allocate<int>(1));
        open = Gpu.Compile("__global__ void open(volatile int* gate) { *gate = 1; }").GetKernel("open");
    }

    [Fact]
    public void AnotherStreamWaitsForAValueButNotForTheKernelThatItWasSentWith()
    {
        CudaModule module = Load(Source);
        module.SetConstant("value", 5);
        module.GetKernel("hold").Launch(first, One, gate);
        module.GetKernel("look").Launch(second, One, late);
        Assert.Equal([105], late.ToArray(second));
        LetGo();
    }

    [Fact]
    public void AValueIsNotSentBehindTheEarlierWorkOfTheFirstStreamToUseIt()
    {
        CudaModule module = Load(Source), holder = Load(Source);
        module.SetConstant("value", 5);
        holder.GetKernel("hold").Launch(first, One, gate);
        module.GetKernel("look").Launch(first, One, early);
        module.GetKernel("look").Launch(second, One, late);
        Assert.Equal([105], late.ToArray(second));
        LetGo();
        Assert.Equal([105], early.ToArray());
    }

    [Fact]
    public void ADownloadOnAnotherStreamWaitsForItsWriterButNotForALaterKernel()
    {
        CudaModule module = Load(Source);
        module.GetKernel("look").Launch(first, One, early);
        module.GetKernel("hold").Launch(first, One, gate);
        Assert.Equal([100], early.ToArray(second));
        LetGo();
    }

    [Fact]
    public void OnceWarmLaunchesWithDifferentValuesOverlap()
    {
        CudaModule module = Load(Source);
        for (int round = 1; round <= 3; round++)
        {
            module.SetConstant("value", round);
            module.GetKernel("hold").Launch(first, One, gate);
            module.GetKernel("look").Launch(first, One, early);
            module.SetConstant("value", -round);
            module.GetKernel("look").Launch(second, One, late);
            if (round > 1)
            {
                second.Synchronize();
            }

            LetGo();
            Assert.Equal((100 + round, 100 - round), (early.ToArray()[0], late.ToArray()[0]));
        }
    }

    [Fact]
    public void ReadingAConstantFollowsTheLaunchesOfEveryLoad()
    {
        var work = new Work(Gpu);
        for (int round = 1; round <= 3; round++)
        {
            work.Module.SetConstant("offset", -round);
            work.Sleep(100, first);
            work.Add(early, gate, 0, first);
            work.Module.SetConstant("offset", round);
            Assert.Equal(round, work.Module.GetConstant<int>("offset"));
            work.Add(late, early, 0, second);
            Assert.Equal([0], late.ToArray());
            Gpu.Synchronize();
        }
    }

    [Fact]
    [InProcess("it borrows memory")]
    public void AValueDoesNotGoToALoadInWhichAClosedInstancesKernelStillRuns()
    {
        string source = $"{Source}\n__global__ void nap() {{ for (int i = 0; i < 100; i++) __nanosleep(1000000); }}";
        CudaModule module = Load(source);
        using (var other = CudaInstance.Open(Gpu.Device))
        {
            other.Compile(source).GetKernel("hold").Launch(One, other.BorrowBuffer<int>((IntPtr)(long)gate.Address, 2));
        }

        module.GetKernel("nap").Launch(first, One);
        module.SetConstant("value", 5);
        module.GetKernel("look").Launch(second, One, late);
        Assert.Equal([105], late.ToArray(second));

        // The gate's own copies are not ordered with the borrower's kernel, but a trim waits for it.
        open.Launch(third, One, gate);
        Gpu.Device.Trim();
        LetGo();
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls the driver's calls")]
    [InProcess("a worker's calls are not counted here")]
    public void FurtherLoadsStopWhenAnotherThreadStartsAKernel()
    {
        using var emulator = new Emulator();
        (Work work, CudaModule holder) = (new Work(Gpu), Load(Source));
        emulator.HoldCompute();
        Array.ForEach([first, second, third], stream => work.Sleep(0, stream));
        work.Module.SetConstant("offset", 1);
        work.Sleep(0);
        emulator.Resume();
        Gpu.Synchronize();

        // Three loads are wanted. The other thread's kernel starts at the end of the first.
        long before = emulator.Calls("cuModuleLoad");
        Kernel hold = holder.GetKernel("hold");
        emulator.Stall("cuModuleGetFunction", 2000, nth: 1);
        var other = new Thread(() =>
        {
            emulator.UntilWaiting();
            hold.Launch(first, One, gate);
        });
        other.Start();
        work.Module.SetConstant("offset", 2);
        work.Sleep(0);
        other.Join();
        Assert.Equal(1, emulator.Calls("cuModuleLoad") - before);
        LetGo();
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void AStoredAddressOfAConstantAndAGraphKeepSeeingNewValues(bool isRecorded)
    {
        CudaModule module = Load($$"""
            {{Source}}
            __global__ void point(size_t* address) { *address = {{(isRecorded ? "0" : "(size_t)&value")}}; }
            __global__ void read(size_t* address, int* seen) { *seen = {{(isRecorded ? "value" : "*(int*)*address")}}; }
            """);
        using DeviceBuffer<ulong> address = Gpu.Allocate<ulong>(1);
        module.GetKernel("point").Launch(One, address);
        Gpu.Synchronize();
        void Read(CudaStream stream) => module.GetKernel("read").Launch(stream, One, address, late);
        using CudaGraph? graph = isRecorded ? Gpu.Record(Read) : null;
        for (int round = 1; round <= 3; round++)
        {
            module.SetConstant("value", -round);
            module.GetKernel("hold").Launch(first, One, gate);
            module.SetConstant("value", round);
            (graph is null ? Read : (Action<CudaStream>)graph.Launch)(second);
            LetGo();
            Assert.Equal([round], late.ToArray());
        }
    }

    private CudaModule Load(string source)
    {
        CudaModule module = Gpu.Compile(source);
        using Texture<int> image = Gpu.CreateTexture([100], TextureShape.Of2D(1, 1));
        module.BindTexture("image", image);
        Gpu.Synchronize();
        return module;
    }

    private void LetGo()
    {
        open.Launch(third, One, gate);
        Assert.True(gate.ToArray(third)[1] == 1, "something waited for the kernel that was being held");
        gate.Clear();
        Gpu.Synchronize();
    }
}
