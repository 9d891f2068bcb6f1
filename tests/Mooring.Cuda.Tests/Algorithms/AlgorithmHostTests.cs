using System.Runtime.CompilerServices;
using Mooring.Cuda.Algorithms;

namespace Mooring.Cuda.Tests.Algorithms;

/// <summary>The algorithms among streams, graphs, threads, faults and plug-ins.</summary>
public sealed class AlgorithmHostTests : InstanceTest
{
    [Fact]
    public void AGraphReplaysEveryFamilyOnNewInputAlsoWhenItsRecordingLoadedThem()
    {
        var job = new Job(Gpu);
        using CudaGraph graph = Gpu.Record(job.Enqueue);
        for (int seed = 0; seed < 2; seed++)
        {
            job.Prepare(seed);

            // Other work must not get the graph's scratch memory from the pool.
            using DeviceBuffer<int> other = Gpu.Upload(Enumerable.Repeat(7, Job.Length).ToArray());
            graph.Launch();
            job.Check();
            Assert.Equal(7L * Job.Length, other.Sum());
        }

        Assert.Contains("cannot be recorded", Assert.Throws<ArgumentException>(() => Gpu.Record(stream => Gpu.AllocateScratch<int>(1, stream).Sum(stream))).Message);
    }

    [Fact]
    public void ThreadsShareAnInstanceWithStreamsOfTheirOwnOrWithout()
    {
        using CudaInstance gpu = TestHost.OnEmulator && Trial.IsMainRun ? Checks.Checked.Open() : CudaInstance.Open();
        Parallel.For(0, TestHost.OnEmulator ? 3 : 16, thread =>
        {
            using CudaStream? stream = thread % 3 == 0 ? null : gpu.CreateStream();
            var job = new Job(gpu);
            for (int round = 0; round < (TestHost.OnEmulator ? 1 : 20); round++)
            {
                job.Prepare((100 * thread) + round);
                job.Enqueue(stream);
                job.Check();
            }
        });
    }

    [Fact]
    [Exclusive]
    [InProcess(InProcessAttribute.Neighbours)]
    [EmulatorOnly("resets the device")]
    public void TheyWorkAgainAfterALostContext()
    {
        for (int life = 0; life < 2; life++)
        {
            using DeviceBuffer<int> values = Gpu.Upload(Work.Ramp(20_000));
            Assert.Equal(Work.Ramp(20_000).Sum(), values.Sum());
            new Emulator().Reset();
            Assert.Throws<CudaDeviceLostException>(() => values.Sum());
        }
    }

    [Fact]
    [Isolated]
    public static void AfterAWorkersFaultInputsAreIntactAndAGraphRunsAgain()
    {
        using CudaInstance gpu = Mishaps.Open();
        var (mishaps, job) = (new Mishaps(gpu), new Job(gpu));
        using CudaGraph graph = gpu.Record(job.Enqueue);
        job.Prepare(1);
        gpu.Synchronize();

        mishaps.Sleep(6000);
        graph.Launch();
        Mishaps.Kill(gpu);
        Mishaps.Settle(gpu);
        Assert.False(job.Input.IsDamaged);
        Assert.All(job.Outputs, output => Assert.True(output.IsDamaged));
        Assert.All(job.Outputs, output => output.AcceptContents());

        graph.Launch();
        job.Check();
        job.Prepare(2);
        job.Enqueue(null);
        job.Check();
    }

    [Fact]
    [Exclusive]
    [EmulatorOnly("holds work back")]
    public async Task AfterLoadAlgorithmsAnAsyncMethodReturnsWhileTheDeviceIsBusy()
    {
        using var emulator = new Emulator();
        using var source = new CancellationTokenSource();
        using DeviceBuffer<int> values = Gpu.Upload(new[] { 1, 2 });
        Gpu.LoadAlgorithms();
        emulator.HoldCompute();
        values.Sort();
        emulator.UntilWaiting();
        (Task<long> cancelled, Task<(double Mean, double Variance)> moments) = (values.SumAsync(source.Token), values.MeanAndVarianceAsync());
        source.Cancel();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => cancelled);
        emulator.Resume();
        Assert.Equal((1.5, 0.25), await moments);
    }

    [Fact]
    [Exclusive]
    public void NothingIsLeftButTheKernelsAndNoLeakIsReported()
    {
        using var log = new LogWatch();
        using (CudaInstance gpu = CudaInstance.Open(new InstanceOptions { ReportLeaks = true }))
        {
            using DeviceBuffer<int> values = gpu.Upload(Work.Ramp(20_000));
            TestHost.Collect();
            long before = CudaDiagnostics.Snapshot().DeviceBytes;
            values.SortDescending();
            Assert.Equal(0L, values.ArgMax());
            Assert.Equal(before, CudaDiagnostics.Snapshot().DeviceBytes);
        }

        Assert.Empty(log.With("never disposed"));
    }

    [Fact]
    public static void AnAbandonedInstanceIsCollected()
    {
        WeakReference? abandoned = null;
        var thread = new Thread(() => abandoned = UseAndAbandon());
        thread.Start();
        thread.Join();
        TestHost.Eventually(() => IsCollected(abandoned!), "the instance is collected");
    }

    [Fact]
    public static void TheBuiltInKernelsNeedNoNvrtc()
    {
        Skip.Unless(Trial.IsMainRun, "one run is enough");
        using var empty = new TemporaryFolder();
        Child.Run(WithoutNvrtc, new Dictionary<string, string?> { ["MOORING_CUDA_PATH"] = empty.Path, ["MOORING_CUDA_SEARCH"] = "only" });
    }

#if NET
    // The host has the core and the instance, and only the plug-in has the algorithms.
    [Fact]
    public void APlugInThatUsedTheHostsInstanceUnloads()
    {
        using DeviceBuffer<int> values = Gpu.Upload(new[] { 3, 1, 2 });
        WeakReference context = UseInPlugIn(values);
        TestHost.Eventually(() => IsCollected(context), "the load context is collected");
        Assert.Equal([2, 4, 6], values.ToArray());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference UseInPlugIn(DeviceBuffer<int> values)
    {
        var context = new System.Runtime.Loader.AssemblyLoadContext("plug-in", isCollectible: true);
        context.LoadFromAssemblyPath(typeof(DeviceAlgorithms).Assembly.Location);
        System.Reflection.Assembly plugin = context.LoadFromAssemblyPath(typeof(AlgorithmHostTests).Assembly.Location);
        object? algorithms = plugin.ManifestModule.ResolveMethod(new Func<DeviceBuffer<int>, Type>(SortAndDouble).Method.MetadataToken)!.Invoke(null, [values]);
        Assert.True(((Type)algorithms!).IsCollectible);
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    private static Type SortAndDouble(DeviceBuffer<int> values)
    {
        values.Sort();
        values.Map(values, "2 * x");
        Assert.Equal(12L, values.SumAsync().GetAwaiter().GetResult());
        return typeof(DeviceAlgorithms);
    }
#endif

    private static bool IsCollected(WeakReference watch)
    {
        TestHost.Collect();
        return !watch.IsAlive;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static WeakReference UseAndAbandon()
    {
        CudaInstance gpu = CudaInstance.Open();
        Assert.Equal(3L, gpu.Upload(new[] { 1, 2 }).Sum());
        return new WeakReference(gpu);
    }

    private static void WithoutNvrtc()
    {
        using CudaInstance gpu = CudaInstance.Open(CudaDevice.Emulator);
        gpu.LoadAlgorithms();
        var job = new Job(gpu);
        job.Prepare(0);
        job.Enqueue(null);
        job.Check();
        Assert.Throws<CudaLibraryMissingException>(() => job.Input.Map(job.Input, "x + 1"));
    }

    /// <summary>A chain of algorithms, long enough that each needs scratch memory.</summary>
    private sealed class Job(CudaInstance gpu)
    {
        public const int Length = 17_000;

        private readonly DeviceBuffer<int> sorted = gpu.Allocate<int>(Length), running = gpu.Allocate<int>(Length), chosen = gpu.Allocate<int>(Length);
        private readonly DeviceBuffer<int> best = gpu.Allocate<int>(3), indices = gpu.Allocate<int>(3), counts = gpu.Allocate<int>(2), results = gpu.Allocate<int>(4);
        private int[] values = [];

        public DeviceBuffer<int> Input { get; } = gpu.Allocate<int>(Length);

        public DeviceBuffer<int>[] Outputs => [sorted, running, chosen, best, indices, counts, results];

        public void Prepare(int seed)
        {
            var random = new Random(seed);
            Input.CopyFrom(values = [.. Enumerable.Range(0, Length).Select(_ => random.Next(1000))]);
        }

        public void Enqueue(CudaStream? stream)
        {
            Input.ConvertTo(sorted, stream);
            sorted.Slice(0, 1000).Sort(stream);
            Input.InclusiveScan(running, stream);
            Input.SelectFlagged(Input, chosen, results.Slice(0, 2).Cast<long>(), stream);
            Input.TopK(best, indices, stream);
            Input.Histogram(counts, 0, 1000, stream);
            Input.Sum(results.Slice(2, 1), stream);
            running.Max(results.Slice(3, 1), stream);
        }

        public void Check()
        {
            int sum = 0, flagged = values.Count(value => value != 0);
            Assert.Equal(values.Take(1000).OrderBy(value => value), sorted.Slice(0, 1000).ToArray());
            Assert.Equal(Array.ConvertAll(values, value => sum += value), running.ToArray());
            Assert.Equal(values.Where(value => value != 0), chosen.Slice(0, flagged).ToArray());
            Assert.Equal(Enumerable.Range(0, Length).OrderByDescending(i => values[i]).Take(3), indices.ToArray());
            Assert.Equal([values.Count(value => value < 500), values.Count(value => value >= 500)], counts.ToArray());
            Assert.Equal([flagged, 0, sum, sum], results.ToArray());
        }
    }
}
