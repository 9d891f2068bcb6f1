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
