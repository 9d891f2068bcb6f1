namespace Mooring.Cuda.Tests;

public sealed class CompileAsyncTests : InstanceTest
{
    [Fact]
    public async Task EveryOverloadGivesAModuleThatRuns()
    {
        using var folder = new TemporaryFolder();
        using var source = new CancellationTokenSource();
        var options = new CompileOptions { Defines = { ["VALUE"] = "7" } };
        string plain = Source("3"), defined = Source("VALUE");
        (string plainFile, string definedFile) = (folder.Write("plain.cu", plain), folder.Write("defined.cu", defined));
        CudaModule[] modules = await Task.WhenAll(
            Gpu.CompileAsync(plain), Gpu.CompileAsync(plain, source.Token), Gpu.CompileAsync(defined, options), Gpu.CompileAsync(defined, options, source.Token),
            Gpu.CompileFileAsync(plainFile), Gpu.CompileFileAsync(plainFile, source.Token), Gpu.CompileFileAsync(definedFile, options), Gpu.CompileFileAsync(definedFile, options, source.Token));
        Assert.Equal([3, 3, 7, 7, 3, 3, 7, 7], modules.Select(Run).ToArray());
    }

    [Fact]
    public async Task ErrorsInTheSourceComeThroughTheTaskAndBadArgumentsAtOnce()
    {
        Task<CudaModule> broken = Gpu.CompileAsync("\n__global__ void k() { undeclared(); }", new CompileOptions { FileName = "broken.cu" });
        CompileDiagnostic error = (await Assert.ThrowsAsync<CudaCompileException>(() => broken)).Diagnostics[0];
        Assert.Equal(("broken.cu", 2), (error.File, error.Line));
        Assert.Throws<ArgumentNullException>(() => Gpu.CompileAsync(null!));
        Assert.Throws<ArgumentNullException>(() => Gpu.CompileFileAsync(null!));
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => Gpu.CompileAsync(Source("1"), new CancellationToken(canceled: true)));
    }

    // Loading a module waits for running kernels, so a held kernel keeps every compilation pending.
    [Fact]
    [Isolated]
    [EmulatorOnly("holds work back")]
    public async Task PendingCompilationsHoldNoPoolThreadAndKeepTheirOptionsAndCanBeCancelled()
    {
        using var emulator = new Emulator();
        using var source = new CancellationTokenSource();
        var work = new Work(Gpu);
        Gpu.Synchronize();
        emulator.HoldCompute();
        work.Sleep(0);
        emulator.UntilWaiting();
        int threads = Environment.ProcessorCount;
        Assert.True(ThreadPool.SetMaxThreads(threads, threads));

        var options = new CompileOptions();
        string text = Source("VALUE");
        Task<CudaModule> Start(int value, CancellationToken cancellation)
        {
            options.Defines["VALUE"] = $"{value}";
            return Gpu.CompileAsync(text, options, cancellation);
        }

        Task<CudaModule> cancelled = Start(-1, source.Token);
        Task<CudaModule>[] pending = [.. Enumerable.Range(0, threads + 2).Select(value => Start(value, CancellationToken.None))];
        options.Defines["VALUE"] = "\0";
        await Task.Run(source.Cancel);
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled);
        Assert.False(pending.Any(task => task.IsCompleted));
        emulator.Resume();
        Assert.Equal(Work.Ramp(pending.Length), (await Task.WhenAll(pending)).Select(Run).ToArray());
    }

    [Fact]
    [EmulatorOnly("makes the driver fail")]
    public async Task RunningOutOfMemoryIsRetriedAfterACollection()
    {
        const int OutOfMemory = 2;
        using var emulator = new Emulator();
        bool collected = false;
        using var log = new LogWatch(message =>
        {
            collected |= message.Contains("out of memory");
            emulator.Clear();
        });
        emulator.Fail("cuModuleLoad", code: OutOfMemory);
        Assert.Equal(90125, Run(await Gpu.CompileAsync(Source("90125"))));
        Assert.True(collected);
    }

    private static string Source(string value) => $"__global__ void put(int* output) {{ *output = {value}; }}";

    private int Run(CudaModule module)
    {
        using DeviceBuffer<int> output = Gpu.Allocate<int>(1);
        module.GetKernel("put").Launch(new LaunchShape(1, 1), output);
        return output.ToArray()[0];
    }
}
