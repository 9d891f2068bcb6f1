using System.Diagnostics;

namespace Mooring.Cuda.Tests;

public sealed class WarmReloadTests
{
#if NET
    private static double JitMilliseconds => System.Runtime.JitInfo.GetCompilationTime(currentThread: true).TotalMilliseconds;
#else
    private static double JitMilliseconds => 0;
#endif

    [Fact]
    [Exclusive]
    public void AWarmReloadUploadsNothingAndCompilesNothing()
    {
        // A process of its own, so that the first load is a true first load.
        Console.Write(Child.Run(LoadColdThenWarm, new Dictionary<string, string?> { ["MOORING_CACHE"] = "off" }));
    }

    private static void LoadColdThenWarm()
    {
        int depth = TestHost.OnEmulator ? 2 : 1024;
        double first = ((double[])Sandbox.Once(null, SampleKeptVolume, depth, true)!)[0];
        long compiles = CudaDiagnostics.Snapshot().Compilations;
        TestHost.Report($"a first load with a {depth} MiB volume takes {first:F0} ms");
        foreach (bool newFolder in new[] { false, true })
        {
            double[][] reloads = [.. Enumerable.Range(0, TestHost.Count(1, 9)).Select(_ => LoadWarm(depth, newFolder))];
            string Median(Func<double[], double> part) => reloads.Select(part).OrderBy(time => time).ElementAt(reloads.Length / 2) is var time ? $"{time:F2} ms ({time / first:P2})" : "";
            string withoutJit = JitMilliseconds > 0 ? $", or {Median(times => times[0] - times[1])} outside the JIT" : "";
            TestHost.Report($"each {Sandbox.Kind} reload{(newFolder ? " from a new folder" : "")} takes {Median(times => times[0])}{withoutJit}");
        }

        Assert.Equal(compiles, CudaDiagnostics.Snapshot().Compilations);
        CudaDevice.Default.Forget("volume");
    }

    private static double[] LoadWarm(int depth, bool newFolder)
    {
        using TemporaryFolder? folder = newFolder ? Sandbox.Deploy() : null;
        return (double[])Sandbox.Once(folder?.Path, SampleKeptVolume, depth, false)!;
    }

    // Gives the time from the first call into Mooring to the first result, and the JIT's part of it. A first load also
    // starts the driver, its context, NVRTC (with no disk cache) and cuBLAS. Making the volume's data is not timed.
    private static double[] SampleKeptVolume(int depth, bool cold)
    {
        const int Side = 512;
        float[]? voxels = cold ? new float[Side * Side * depth] : null;
        for (int i = 0; i < voxels?.Length; i++)
        {
            voxels[i] = i / (Side * Side);
        }

        double jit = JitMilliseconds;
        var clock = Stopwatch.StartNew();
        CudaInstance gpu = CudaInstance.Open();
        Texture<float> volume = gpu.GetOrKeep("volume", "1", () =>
            gpu.CreateTexture(voxels ?? throw new AssertionException("the factory ran again"), TextureShape.Of3D(Side, Side, depth)));
        CudaModule module = gpu.Compile("texture<float, 3> volume; __global__ void sample(float* output, float z) { *output = tex3D(volume, 9.5f, 9.5f, z); }");
        module.BindTexture("volume", volume);
        DeviceBuffer<float> output = gpu.Allocate<float>(1);
        module.GetKernel("sample").Launch(new LaunchShape(1, 1), output, depth - 0.5f);
        DeviceBuffer<float> square = gpu.Allocate<float>(1);
        gpu.Blas.Gemm(output.AsMatrix(1, 1), output.AsMatrix(1, 1), square.AsMatrix(1, 1));
        float[] result = square.ToArray();
        double[] times = [clock.Elapsed.TotalMilliseconds, JitMilliseconds - jit];
        Assert.Equal([(depth - 1f) * (depth - 1f)], result);
        return times;
    }
}
