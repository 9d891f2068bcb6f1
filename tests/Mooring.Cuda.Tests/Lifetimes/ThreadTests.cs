using System.Runtime.CompilerServices;

namespace Mooring.Cuda.Tests;

public sealed class ThreadTests : InstanceTest
{
    [Fact]
    public void EachCallMayBeANewThreadsFirst()
    {
        using CudaInstance gpu = OnNewThread(() => CudaInstance.Open());
        Work work = OnNewThread(() => new Work(gpu));
        CudaStream stream = OnNewThread(gpu.CreateStream);
        DeviceBuffer<int> values = OnNewThread(() => gpu.Upload(Work.Ramp(300)));
        OnNewThread(() => work.Module.SetConstant("offset", 100));
        OnNewThread(() => work.Add(values, values, 1, stream));
        OnNewThread(stream.Synchronize);
        Assert.Equal(Work.Ramp(300, 101), OnNewThread(() => values.ToArray()));
        OnNewThread(values.Dispose);

        MainJob job = OnNewThread(() => new MainJob(gpu, 3));
        OnNewThread(job.Enqueue);
        OnNewThread(job.Check);
    }

    [Fact]
    public async Task CallsWorkAfterAnAwait()
    {
        var work = new Work(Gpu);
        DeviceBuffer<int> values = Gpu.Allocate<int>(64);
        for (int round = 1; round <= 5; round++)
        {
            work.Sleep(5);
            work.Add(values, values, 2);
            Assert.Equal(2 * round, (await values.ToArrayAsync())[63]);
        }
    }

    [Fact]
    public void ManyThreadsOpenInstancesAndAbandonTheirChildrenUnderForcedCollections()
    {
        Task[] threads = [.. Enumerable.Range(0, 8).Select(thread => Start(() =>
        {
            for (int round = 0; round < TestHost.Count(8, 100); round++)
            {
                CudaInstance gpu = CudaInstance.Open();
                new MainJob(gpu, (thread * 10) + round).Run();
                if (round % 2 == 0)
                {
                    gpu.Dispose();
                }
            }
        }))];
        while (!Task.WaitAll(threads, 5))
        {
            GC.Collect();
        }

        TestHost.Collect();
        Assert.Equal(1, CudaDiagnostics.Snapshot().LiveInstances);
    }

    [Fact]
    public void AChildKeepsItsAbandonedInstanceOpen()
    {
        (DeviceBuffer<int> values, Kernel add) = OnNewThread(() =>
        {
            CudaInstance gpu = CudaInstance.Open();
            return (gpu.Upload(Work.Ramp(10)), new Work(gpu).Module.GetKernel("add"));
        });
        TestHost.Collect();
        add.Launch(LaunchShape.Cover(10), values, values, 7, 10);
        Assert.Equal(Work.Ramp(10, 7), values.ToArray());
    }

    [Fact]
    public void ThreadsWithClonesKeepTheirOwnConstants()
    {
        CudaModule shared = new Work(Gpu).Module;
        shared.SetConstant("offset", -1);
        Task.WaitAll([.. Enumerable.Range(1, 4).Select(thread => Start(() =>
        {
            using CudaModule module = shared.Clone();
            using CudaStream stream = Gpu.CreateStream();
            using DeviceBuffer<int> total = Gpu.Allocate<int>(1);
            for (int round = 0; round < 20; round++)
            {
                module.SetConstant("offset", thread);
                module.GetKernel("add").Launch(stream, LaunchShape.Cover(1), total, total, 0, 1);
            }

            Assert.Equal([20 * thread], total.ToArray());
        }))]);
    }

    [Fact]
    public void ClosingAnInstanceWhileThreadsUseItOnlyEverThrowsObjectDisposed()
    {
        for (int round = 0; round < TestHost.Count(10, 200); round++)
        {
            CudaInstance gpu = CudaInstance.Open();
            var work = new Work(gpu);
            Task[] threads = [.. Enumerable.Range(0, 4).Select(_ => Start(() => Assert.Throws<ObjectDisposedException>(() => UseForEver(gpu, work))))];
            Thread.Sleep(round % 10);
            gpu.Dispose();
            Task.WaitAll(threads);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void UseForEver(CudaInstance gpu, Work work)
    {
        while (true)
        {
            using CudaStream stream = gpu.CreateStream();
            using DeviceBuffer<int> values = gpu.Upload(Work.Ramp(8));
            work.Add(values, values, 1, stream);
            Assert.Equal(Work.Ramp(8, 1), values.ToArrayAsync().GetAwaiter().GetResult());
        }
    }

    private static Task Start(Action action) => Task.Factory.StartNew(action, TaskCreationOptions.LongRunning);

    private static void OnNewThread(Action action) => Start(() =>
    {
        action();
        Assert.Equal(0, Neighbour.CurrentContext);
    }).Wait();

    private static T OnNewThread<T>(Func<T> function)
    {
        var results = new List<T>();
        OnNewThread(() => results.Add(function()));
        return results[0];
    }
}
