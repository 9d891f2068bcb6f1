using System.Diagnostics;
using System.Runtime.InteropServices;
using Mooring.Cuda.Interop;

namespace Mooring.Cuda.Tests;

/// <summary>Workers that can't start, keep dying, or go wrong by themselves.</summary>
[Isolated]
[EmulatorOnly("repeats kills")]
public sealed class FailingWorkerTests
{
    private const int OpenFiles = 7;

    [Fact]
    public static void AWorkerThatCannotStartGivesTheReason()
    {
        Skip.If(TestHost.OnWindows, "Windows does not let a loaded library be deleted");
        using TemporaryFolder folder = Sandbox.Deploy();
        Child.Run(OpenWithoutTheLibrarysFile, new Dictionary<string, string?> { ["MOORING_TEST_WORKER"] = null }, folder.Path, "before");
    }

    [Fact]
    public static void AnUpdateThatRemovesTheLibrarysFileDoesNotStopLaterWorkers()
    {
        Skip.If(TestHost.OnWindows, "Windows does not let a loaded library be deleted");
        using TemporaryFolder folder = Sandbox.Deploy();
        Child.Run(OpenWithoutTheLibrarysFile, new Dictionary<string, string?> { ["MOORING_TEST_WORKER"] = null }, folder.Path, "after");
    }

    [Fact]
    public static void AWorkerThatKeepsDyingIsRestartedAfterAPauseInWhichMemoryIsStillFreed()
    {
        using CudaInstance gpu = Mishaps.Open();
        DeviceBuffer<int> kept = gpu.Upload(Work.Ramp(8));
        PinnedBuffer<int> pinned = gpu.AllocatePinned<int>(1 << 20);
        gpu.Synchronize();
        gpu.Device.Trim();
        int handles = Handles.OfSharedMemory();
        var clock = Stopwatch.StartNew();
        CudaDeviceFaultedException? refusal = null;

        // The fourth pause is over three seconds long.
        for (int pauses = 0; pauses < 4 || refusal is null;)
        {
            Assert.True(clock.Elapsed.TotalSeconds < 120, "the worker is always restarted at once");
            Mishaps.Kill(gpu);
            TestHost.Eventually(() => gpu.IsFaulted || gpu.WorkerProcessId is not null, "a pause or a process begins");
            refusal = gpu.IsFaulted && ++pauses >= 4 ? Assert.Throws<CudaDeviceFaultedException>(() => kept.ToArray()) : null;
        }

        Assert.False(refusal.Recovered);
        Assert.Contains("keeps ending at once", refusal.Message);
        pinned.Dispose();
        gpu.Device.Trim();
        Assert.Equal(TestHost.OnWindows ? 0 : handles - 1, Handles.OfSharedMemory());
        TestHost.Eventually(() => !gpu.IsFaulted, "the pause ends");
        Assert.Equal(Work.Ramp(8), kept.ToArray());
    }

    [Fact]
    public static void RunningOutOfDescriptorsIsNamedAndPooledMemoryMakesWayForTheNextWorker()
    {
        Skip.If(TestHost.OnWindows, "Windows has no such limit");
        using CudaInstance gpu = Mishaps.Open();
        var buffers = new List<DeviceBuffer<byte>>();
        void Fill()
        {
            while (true)
            {
                buffers.Add(gpu.AllocateUninitialized<byte>(2 << 20));
            }
        }

        // The runtime opens files on first use of each of these.
        using var worker = Process.GetProcessById(gpu.WorkerProcessId!.Value);
        Refusal.Says<CudaOutOfMemoryException>(() => gpu.Allocate<byte>(1L << 40), "Out of memory");
        Assert.False(worker.HasExited);
        ulong open = (ulong)Directory.GetFileSystemEntries("/proc/self/fd").Length;
        Assert.Equal(0, setrlimit(OpenFiles, [open + 200, open + 200]));

        Refusal.Says<CudaOutOfMemoryException>(Fill, "file descriptors");
        Assert.InRange(buffers.Count, 40, 100);
        buffers.ForEach(buffer => buffer.Dispose());
        Assert.Equal(0, setrlimit(OpenFiles, [open + 30, open + 200]));
        Assert.Equal(0, kill(worker.Id, 9));

        TestHost.Eventually(() => gpu.WorkerProcessId is int next && next != worker.Id, "the next worker starts");
    }

    [Fact]
    public static void NoiseInSharedMemoryEndsTheWorkerAndNotTheApplication() => Child.Run(Scribble, Mishaps.WithCommands);

    [Theory]
    [InlineData("fail cuLaunchKernel with 701", "cuLaunchKernel failed with CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES")]
    [InlineData("fail cuEventRecord", "cuEventRecord failed with CUDA_ERROR_UNKNOWN")]
    [InlineData("fault 702", "CUDA_ERROR_LAUNCH_TIMEOUT")]
    [InlineData("fault 999", "CUDA_ERROR_UNKNOWN")]
    public static void AFailureWithNoCallerToTellIsReportedByTheNextWait(string command, string cause) => Child.Run(FailUnheard, Mishaps.WithCommands, command, cause);

    [Fact]
    public static void AReductionThatIsCutShortLeavesCublasInItsUsualMode() => Child.Run(CutAReductionShort, Mishaps.WithCommands);

    private static void OpenWithoutTheLibrarysFile(string folder, string when)
    {
        string library = Path.Combine(folder, LibrarySearch.FileName);
        Assert.NotEqual(IntPtr.Zero, dlopen(System.Text.Encoding.UTF8.GetBytes(library + "\0"), 2));
        using CudaInstance? early = when == "after" ? Mishaps.Open() : null;
        File.Delete(library);
        if (early is null)
        {
            Refusal.Says<CudaDeviceFaultedException>(() => Mishaps.Open(), "could not start", library, "deleted or replaced");
            return;
        }

        Mishaps.Kill(early);
        Mishaps.Settle(early);
        new MainJob(early, 2).Run();
    }

    private static void Scribble()
    {
        using CudaInstance gpu = CudaInstance.Open();
        var work = new Work(gpu);
        DeviceBuffer<int> input = gpu.Upload(Work.Ramp(8)), output = gpu.Allocate<int>(8);
        gpu.Synchronize();
        for (int seed = 0; seed < TestHost.Count(quick: 20, soak: 1000); seed++)
        {
            int? worker = gpu.WorkerProcessId;
            work.Sleep(60_000);
            work.Add(output, input, 1);
            new Emulator().Command($"scribble {seed}");

            Refusal.Says<CudaDeviceFaultedException>(gpu.Synchronize, "was overwritten");

            Assert.True(output.IsDamaged);
            output.Clear();
            work.Add(output, input, seed);
            Assert.Equal(Work.Ramp(8, seed), output.ToArray());
            Assert.NotEqual(worker, gpu.WorkerProcessId);
        }
    }

    private static void FailUnheard(string command, string cause)
    {
        using CudaInstance gpu = CudaInstance.Open();
        var (work, emulator) = (new Work(gpu), new Emulator());
        DeviceBuffer<int> input = gpu.Upload(Work.Ramp(8)), output = gpu.Allocate<int>(8);
        gpu.Synchronize();
        work.Sleep(60_000);
        Action failing = () => emulator.Command(command);
        failing += () => work.Add(output, input, 1);

        Refusal.Says<CudaDeviceFaultedException>(failing + (Action)gpu.Synchronize, cause);

        Mishaps.Settle(gpu);
        new MainJob(gpu, 6).Run();
        Assert.Equal(Work.Ramp(8), input.ToArray());
    }

    private static void CutAReductionShort()
    {
        using CudaInstance gpu = CudaInstance.Open();
        using var emulator = new Emulator();
        DeviceBuffer<float> values = gpu.Upload<float>([3, 4]), length = gpu.Allocate<float>(1);
        gpu.Blas.Scal(1f, values.AsVector());
        gpu.Synchronize();
        emulator.Stall("cublasNrm2", 60_000);
        Task reduction = OwnThread.Start(() => gpu.Blas.Nrm2(values.AsVector(), length.AsVector()));
        emulator.UntilWaiting();

        Mishaps.Kill(gpu);

        Assert.Throws<CudaDeviceFaultedException>(() => OwnThread.Join(reduction, "the reduction ends"));
        Assert.True(length.IsDamaged);
        gpu.Blas.Scal(2f, values.AsVector());
        Assert.Equal([6f, 8], values.ToArray());
    }

    [DllImport("libc", ExactSpelling = true)]
    private static extern int setrlimit(int resource, ulong[] limits);

    [DllImport("libc", ExactSpelling = true)]
    private static extern int kill(int process, int signal);

    [DllImport("libdl.so.2", ExactSpelling = true)]
    private static extern IntPtr dlopen(byte[] path, int flags);
}
