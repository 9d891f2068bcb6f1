namespace Mooring.Cuda.Tests;

/// <summary>A launch that follows another with the same resources takes a shorter path, which must be as safe.</summary>
public sealed class RepeatedLaunchTests : InstanceTest
{
    private const string Source = """
        texture<float, 2> source;
        __global__ void sample(float* output, int at) { output[at] = tex2D(source, 0.5f, 0.5f); }
        __global__ void mixed(double* output, char a, double b, short c, float2 d, size_t e, float f, bool g) {
            *output += a + b + c + d.x * d.y + e + f + g;
        }
        """;

    private static readonly LaunchShape One = new(1, 1);

    [Fact]
    public void EachRepeatPassesItsOwnValuesAndSlice()
    {
        using CudaModule module = Gpu.Compile(Source);
        using DeviceBuffer<double> sums = Gpu.Allocate<double>(50);
        for (int i = 0; i < 50; i++)
        {
            module.GetKernel("mixed").Launch(One, sums.Slice(i, 1), -i, 0.5f * i, (short)(3 * i), KernelArg.Of(new Float2(i, 4)), 7 * i, i, i % 2 == 1);
        }

        Assert.Equal(Enumerable.Range(0, 50).Select(i => (14.5 * i) + (i % 2)), sums.ToArray());
    }

    [Fact]
    public void ARepeatWithABadArgumentIsRefused()
    {
        using CudaModule module = Gpu.Compile(Source + "__global__ void touch(int* values) {}");
        using CudaInstance other = CudaInstance.Open();
        using DeviceBuffer<float> output = Gpu.Allocate<float>(1), foreign = other.Allocate<float>(1);
        using DeviceBuffer<int> integers = Gpu.Allocate<int>(1);
        using Texture<float> image = Gpu.CreateTexture([5f], TextureShape.Of2D(1, 1));
        DeviceBuffer<float> disposed = Gpu.Allocate<float>(1);
        module.BindTexture("source", image);
        Kernel sample = module.GetKernel("sample");
        module.GetKernel("touch").Launch(One, integers);
        sample.Launch(One, output, 0);
        sample.Launch(One, disposed, 0);
        disposed.Dispose();

        Refusal.Says(() => sample.Launch(One, integers, 0), "Argument 1", "a buffer of float");
        Refusal.Says(() => sample.Launch(One, output, 0f), "Argument 2", "expected int");
        Refusal.Says(() => sample.Launch(One, output, output), "Argument 2");
        Refusal.Says(() => sample.Launch(One, output), "takes 2 arguments");
        Refusal.Says(() => sample.Launch(One, foreign, 0), "another instance");
        Refusal.Says(() => sample.Launch(new LaunchShape(1, 2000), output, 0), "block's x");
        Assert.Throws<ObjectDisposedException>(() => sample.Launch(One, disposed, 0));
        Assert.Equal([5f], output.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls a launch inside the driver")]
    public void MemoryIsNotFreedUnderALaunchThatIsStillBeingEnqueued()
    {
        var work = new Work(Gpu);
        using DeviceBuffer<int> output = Gpu.Allocate<int>(8);
        DeviceBuffer<int> input = Gpu.Upload(Work.Ramp(8));
        work.Add(output, input, 1);
        DuringALaunch(() => work.Add(output, input, 2), () =>
        {
            input.Dispose();
            Gpu.Device.Trim();
        });
        Assert.Equal(Work.Ramp(8, 2), output.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls a launch inside the driver")]
    public void ATextureIsNotReboundUnderALaunchThatIsStillBeingEnqueued()
    {
        using CudaModule module = Gpu.Compile(Source);
        using DeviceBuffer<float> output = Gpu.Allocate<float>(2);
        using Texture<float> first = Gpu.CreateTexture([1f], TextureShape.Of2D(1, 1)), second = Gpu.CreateTexture([2f], TextureShape.Of2D(1, 1));
        module.BindTexture("source", first);
        module.GetKernel("sample").Launch(One, output, 0);
        DuringALaunch(() => module.GetKernel("sample").Launch(One, output, 1), () => module.BindTexture("source", second));
        Assert.Equal([1f, 1f], output.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls a launch inside the driver")]
    public void MemoryIsNotReusedUnderALaunchThatIsStillBeingEnqueued()
    {
        var work = new Work(Gpu);
        (DeviceBuffer<int> input, DeviceBuffer<int> output) = (Gpu.Upload(Work.Ramp(8)), Gpu.Allocate<int>(8));
        DeviceBuffer<int>? next = null;
        work.Add(output, input, 1);
        DuringALaunch(() => work.Add(output, input, 2), () =>
        {
            output.Dispose();
            next = Gpu.Allocate<int>(8);
        });
        Assert.Equal(new int[8], next!.ToArray());
    }

    [Fact]
    [Isolated]
    [EmulatorOnly("stalls a launch inside the driver")]
    public void AModuleIsNotReusedUnderALaunchThatIsStillBeingEnqueued()
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Allocate<int>(1);
        work.Module.SetConstant("offset", 10);
        work.Add(values, values, 0);

        // Asking whether the old load is idle would wait for the launch too, unless another thread is asking already.
        using var emulator = new Emulator();
        emulator.Stall("cuEventQuery", 1500, nth: 1);
        var asker = new Thread(Gpu.Synchronize);
        asker.Start();
        TestHost.Eventually(() => emulator.Injected.Count > 0 || (TestHost.InWorkers && !asker.IsAlive), "the query stalls, or a worker has needed none");

        work.Add(values, values, 0);
        long loads = emulator.Calls("cuModuleLoad");
        DuringALaunch(() => work.Add(values, values, 0), () =>
        {
            work.Module.Unload();
            new Work(Gpu).Module.SetConstant("offset", 500);
        });
        asker.Join();
        Assert.Equal([30], values.ToArray());
        Assert.True(emulator.Calls("cuModuleLoad") == loads, "the second module did not reuse the first one's load, so nothing was tested");
    }

    private static void DuringALaunch(Action launch, Action meanwhile)
    {
        using var emulator = new Emulator();
        long injected = emulator.Injected.Count;
        emulator.Stall("cuLaunchKernel", 500, nth: 1);
        var launcher = new Thread(() => launch());
        launcher.Start();
        TestHost.Eventually(() => emulator.Injected.Count > injected, "the launch stalls");
        meanwhile();
        launcher.Join();
        Assert.Empty(emulator.TakeMisuses());
    }
}
