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
    public void WhatALaunchUsesMayBeDisposedRightAfterIt()
    {
        var work = new Work(Gpu);
        var job = new MainJob(Gpu, 11);
        CudaStream stream = Gpu.CreateStream();
        DeviceBuffer<int> input = Gpu.Upload(Work.Ramp(500));
        DeviceBuffer<int> output = Gpu.Allocate<int>(500);
        work.Sleep(100);
        work.Sleep(100, stream);
        job.Enqueue();
        work.Add(output, input, 1, stream);
        Assert.All<IDisposable>([job.Image, job.Module, input, work.Module, stream], resource => resource.Dispose());

        Gpu.Upload(new int[500]);
        job.Check();
        Assert.Equal(Work.Ramp(500, 1), output.ToArray());
    }

    [Fact]
    public void ABufferBehindAHiddenAddressLivesThroughTheLaunchThatNamesIt()
    {
        var work = new Work(Gpu);
        CudaStream stream = Gpu.CreateStream();
        DeviceBuffer<int> hidden = Gpu.Upload(Work.Ramp(32, 9));
        DeviceBuffer<int> output = Gpu.Allocate<int>(32);
        work.Sleep(100, stream);
        work.Module.GetKernel("copy_hidden").Launch(stream, new LaunchShape(1, 32), output, KernelArg.Of(new Hidden { Input = hidden.Address }), KernelArg.Uses(hidden));
        hidden.Dispose();

        Gpu.Upload(new int[32]);
        Assert.Equal(Work.Ramp(32, 9), output.ToArray());
    }

    [Fact]
    public void EachLaunchSeesTheConstantsThatItWasEnqueuedWith()
    {
        var work = new Work(Gpu);
        CudaStream[] streams = [Gpu.CreateStream(), Gpu.CreateStream(), Gpu.CreateStream()];
        DeviceBuffer<int>[] outputs = [.. Enumerable.Range(0, 9).Select(_ => Gpu.Allocate<int>(4))];
        work.Sleep(100, streams[0]);
        for (int i = 0; i < outputs.Length; i++)
        {
            work.Module.SetConstant("offset", i);
            work.Add(outputs[i], outputs[i], 0, streams[i % streams.Length]);
        }

        Assert.Equal(Work.Ramp(9), outputs.Select(output => output.ToArray()[3]));
    }

    [Fact]
    public void EachLaunchSeesTheTextureThatWasBoundWhenItWasEnqueued()
    {
        CudaModule module = Gpu.Compile("texture<float, 2> source; __global__ void fetch(float* output) { *output = tex2D(source, 0.5f, 0.5f); }");
        CudaStream[] streams = [Gpu.CreateStream(), Gpu.CreateStream()];
        Texture<float>[] textures = [.. Enumerable.Range(0, 4).Select(i => Gpu.CreateTexture(new float[] { i }, TextureShape.Of2D(1, 1)))];
        DeviceBuffer<float> output = Gpu.Allocate<float>(4);
        new Work(Gpu).Sleep(100, streams[0]);
        for (int i = 0; i < textures.Length; i++)
        {
            module.BindTexture("source", textures[i]);
            textures[i].Dispose();
            module.GetKernel("fetch").Launch(streams[i % 2], new LaunchShape(1, 1), output.Slice(i, 1));
        }

        Assert.Equal([0f, 1, 2, 3], output.ToArray());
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

    private struct Hidden
    {
        public ulong Input;
    }
}
